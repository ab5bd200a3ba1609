"""Follows docs/tutorial.md from its own code blocks, against an installation of this build.

No assertion rests on a real time: the slowdown must be judged, but any verdict on it passes.
"""
import os
import re
import subprocess
import unittest

from pages import TUTORIAL, blocks, install, save_tutorial_files
from support import CROWDED, ProgramTest, slow, within_little_memory


@slow
class Tutorial(ProgramTest):
    def follow(self, block):
        env = os.environ | CROWDED | {"HOME": str(self.dir), "CUDA_VISIBLE_DEVICES": "",
                                      "OMP_NUM_THREADS": "1"}
        command = ["bash", "-ec", block]
        if "cmake" not in block:
            command = within_little_memory(command)
        done = subprocess.run(command, cwd=self.dir / "project", env=env, capture_output=True,
                              text=True, stdin=subprocess.DEVNULL)
        self.assertEqual(done.returncode, 0, block + done.stdout[-2000:] + done.stderr[-2000:])
        return done.stdout

    def test_it_leads_to_a_stencil_that_is_verified_timed_and_gated(self):
        install(self.dir / "fieldmark")
        save_tutorial_files(self.dir / "project")
        source = self.dir / "project/fisher.c"
        original = source.read_text()
        outputs = [self.follow(block) for block in blocks(TUTORIAL, "sh")]
        _, verified, timed, _, _, slowed, broken, _ = outputs

        self.assertEqual(len(re.findall(r"^\d\d+ passed, 0 failed, 0 skipped", verified, re.M)), 2)
        self.assertEqual(self.load("project/verify.json")["context"]["ranks"], 2)
        self.assertRegex(timed, r"%  my\.fisher fuse=1")
        self.assertIn("All clear", (self.dir / "project/report/index.html").read_text())

        self.assertRegex(slowed, r"(?m)^(slower|inconclusive|same|not slower|faster) .*my\.fisher")
        is_slower = re.search(r"(?m)^slower ", slowed) is not None
        self.assertEqual(slowed.endswith("exit code 1\n"), is_slower)

        self.assertRegex(broken, r"(?m)^failed .*my\.fisher")
        self.assertIn("ranks=2", broken)
        self.assertTrue(broken.endswith("exit code 1\n"), broken)
        self.assertEqual(source.read_text(), original)


if __name__ == "__main__":
    unittest.main()
