"""Results know whose they are: --commit, --label, and the commit of a user's project."""
import json
import shutil
import subprocess
import unittest
from pathlib import Path

from support import ProgramTest, settings

ROOT = Path(__file__).parents[3]
TINY = ["stream.copy", *settings(n=64, cache="warm")]
QUICK = ["--no-ceiling", "--repetitions", 1, "--repetition-ms", 0.1]
SOAK = ["soak", "--minutes", 0.0001, "--memory", 0.01]


class Labels(ProgramTest):
    def info(self, *words, **options):
        return json.loads(self.call("info", "--json", *words, **options).stdout)

    def test_every_command_stores_them_and_a_label_replaces_no_key(self):
        words = ["--commit", "v2 ü", "--label", "gpu=mine", "--label", "flags=-DA=1", "--label",
                 "empty=", "--label", "gpu=mine"]
        self.call("bench", *TINY, *QUICK, *words, "--out", "b.json")
        self.call("bench", *TINY, *QUICK, *words, "--runs", 1, "--out", "runs")
        self.call("verify", *TINY, *words, "--out", "v.json")
        self.call(*SOAK, *words, "--out", "s.json")
        files = ["b.json", "runs/run-001.json", "v.json", "s.json"]
        built_from = self.info()["commit"]
        for context in [self.info(*words)] + [self.load(name)["context"] for name in files]:
            self.assertEqual(context["labels"], {"gpu": "mine", "flags": "-DA=1", "empty": ""})
            self.assertEqual((context["commit"], context["library_commit"]), ("v2 ü", built_from))
            self.assertNotIn("gpu", context)

    def test_they_are_shown_as_text(self):
        self.assertRegex(self.call("info", "--label", "a=b").stdout, r"Label +a=b\n")
        self.call("verify", *TINY, "--label", "<i>=<u>", "--out", "v.json")
        self.call("report", "v.json", "--out", "r")
        self.assertIn("&#60;i&#62;=&#60;u&#62;", (self.dir / "r/index.html").read_text())

    def test_what_cannot_be_stored_is_refused_before_anything_runs(self):
        latin_1 = b"caf\xe9".decode(errors="surrogateescape")
        for words, cause in [(["--label", f"a={latin_1}"], "--label number 1 is not valid UTF-8"),
                             (["--commit", latin_1], "--commit is not valid UTF-8"),
                             (["--commit", "abc\r"], "control character"),
                             (["--commit", " "], "blank"),
                             (["--label", "nightly"], "has no '='"),
                             (["--label", "=1"], "has no key"),
                             (["--label", "a = 1"], "blank around its key"),
                             (["--label", "a=1", "--label", "a=2"], "two values")]:
            for command in (["info"], ["verify", *TINY, "--out", "x"], [*SOAK, "--out", "x"],
                            ["bench", *TINY, "--out", "x"],
                            ["bench", *TINY, "--runs", 2, "--out", "x"]):
                done = self.call(*command, *words, code=2)
                self.assertIn(cause, done.stderr)
                self.assertEqual((done.stdout, list(self.dir.iterdir())), ("", []))

    def test_only_a_users_program_has_a_second_commit(self):
        own = self.info()
        self.assertNotIn("library_commit", own)
        users = self.info(program="fieldmark_user_kernels")
        self.assertRegex(users["library_commit"], r"^([0-9a-f]{12,}(-dirty)?|unknown)$")
        self.assertNotEqual(users["build_id"], own["build_id"])


@unittest.skipUnless(shutil.which("git") and shutil.which("cmake"), "it needs git and CMake")
class ProjectsCommit(ProgramTest):
    """The CMake module alone, with an empty harness. test-install.sh tries the real one."""

    def setUp(self):
        super().setUp()
        self.save("repository/project/CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.25)
            project(mine C)
            include("{ROOT}/scripts/cmake/FieldmarkPrograms.cmake")
            add_library(fieldmark::harness INTERFACE IMPORTED)
            add_subdirectory(inner)""")
        self.save("repository/project/inner/CMakeLists.txt", """add_executable(mine main.c)
            target_link_libraries(mine PRIVATE fieldmark::harness)""")
        self.save("repository/project/inner/main.c", """#include <stdio.h>
            extern const char *const fmb_program_facts[];
            int main(void) { printf("%s=%s", fmb_program_facts[0], fmb_program_facts[1]); }""")
        self.save("repository/notes", "one")

    def shell(self, *words):
        return subprocess.check_output(words, cwd=self.dir, text=True).strip()

    def commit(self, path):
        git = ["git", "-C", "repository", "-c", "user.name=test", "-c", "user.email="]
        self.shell(*git, "add", path)
        self.shell(*git, "commit", "--quiet", "--message", "A change")
        return self.shell(*git, "rev-parse", "--short=12", "HEAD")

    def built(self):
        self.shell("cmake", "--build", "the build")
        return self.shell("the build/inner/mine")

    def follow(self, generator):
        self.shell("cmake", "-S", "repository/project", "-B", "the build", "-G", generator)
        self.assertEqual(self.built(), "commit=unknown")
        self.shell("git", "init", "--quiet", "--initial-branch", "main", "repository")
        self.commit("notes")
        self.assertEqual(self.built(), "commit=unknown", "the repository is not the project's")
        first = self.commit("project")
        self.assertEqual(self.built(), f"commit={first}")
        self.save("repository/notes", "two")
        self.assertEqual(self.built(), f"commit={first}-dirty")
        second = self.commit("notes")
        self.assertEqual(self.built(), f"commit={second}")

    @unittest.skipUnless(shutil.which("make"), "it needs make")
    def test_each_build_renews_it_with_make(self):
        self.follow("Unix Makefiles")

    @unittest.skipUnless(shutil.which("ninja"), "it needs Ninja")
    def test_each_build_renews_it_with_ninja(self):
        self.follow("Ninja")


if __name__ == "__main__":
    unittest.main()
