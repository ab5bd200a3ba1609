"""GPUs of other generations: with less shared memory, or too old for the build."""
import json
import re
import unittest

from pretend import StandinTest, uuid
from support import settings

SMALL_FILL = ["verify", "field.fill", *settings(n=1000)]


class SharedMemory(StandinTest):
    """The stand-in refuses a launch that asks for more than the card has. A T4 has the least."""

    def test_the_catalogue_fits_a_t4(self):
        done = self.pretend("verify", "grid.*", "rows.*", "field.*", "view.*", "--small",
                            "--strict", *settings(backend="cuda", impl="tuned"), cards=75)
        self.assertGreater(int(re.search(r"(\d+) passed, 0 failed", done.stdout)[1]), 500)

    def test_marches_and_staged_records_fit_each_card(self):
        for card in 70, 75, 86:
            with self.subTest(card=card):
                self.pretend("declared,stepping,field_batches", "cuda", program="fieldmark_tests",
                             cards=card)


class OldCards(StandinTest):
    def test_ranks_take_turns_on_the_others(self):
        done = self.pretend("info", "--json", ranks=3, cards="61+80+52+70", uses="1,3,1")
        seats = json.loads(done.stdout)["rank_list"]
        self.assertEqual([seat["gpu_uuid"] for seat in seats], [uuid(0, 1), uuid(0, 3), uuid(0, 1)])
        done = self.pretend(*SMALL_FILL, *settings(backend="cuda"), cards="61+80", uses=1)
        self.assertNotIn("NOT used", done.stderr)

    def test_a_default_context_passes_one_over(self):
        facts = self.facts(program="default_context", cards="61+80", uses=1)
        self.assertEqual(facts, [{"device": 1}])

    def test_choosing_one_is_a_clear_error_that_does_not_open_it(self):
        words = "device 0 has compute capability 6.1, and this build needs 7.0"
        done = self.pretend(*SMALL_FILL, "--device", 0, cards="61+80", uses="none", code=3)
        self.assertIn(words, done.stderr)
        done = self.pretend(program="default_context", cards=61, uses="none", code=1)
        self.assertIn(words, done.stderr)

    def test_a_run_on_the_host_beside_one_says_that_it_was_not_used(self):
        done = self.pretend(*SMALL_FILL, *settings(backend="host"), "--out", "v.json", cards=61,
                            uses="none")
        self.assertIn("a GPU is present and was NOT used", done.stderr)
        self.assertIn("capability 6.1", self.load("v.json")["context"]["unused_gpu"])

    def test_a_newer_card_without_code_is_a_clear_error(self):
        done = self.pretend(program="default_context", cards=130, code=1)
        self.assertIn("add 130 to CMAKE_CUDA_ARCHITECTURES", done.stderr)


unittest.main()
