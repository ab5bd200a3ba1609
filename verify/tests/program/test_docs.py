"""Runs the docs' commands. A block marked `sh` runs as it is, after the page's earlier ones. One
marked `bash` needs a GPU, a cluster or a checkout, so only its options are checked."""
import os
import re
import subprocess
import unittest
from pathlib import Path

from support import BIN, CROWDED, ProgramTest, within_little_memory

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", page.read_text(), re.S | re.M)


class Docs(ProgramTest):
    def test_the_commands_run(self):
        env = os.environ | CROWDED | {"PATH": f"{BIN}:{os.environ['PATH']}",
                                      "CUDA_VISIBLE_DEVICES": ""}
        for page in PAGES:
            (self.dir / page.stem).mkdir()
            with self.subTest(page=page.name):
                command = within_little_memory(["bash", "-ec", "".join(blocks(page, "sh"))])
                done = subprocess.run(command, env=env, cwd=self.dir / page.stem,
                                      capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stdout[-1000:] + done.stderr[-1000:])

    def test_other_commands_and_the_helps_examples_have_real_options(self):
        commands = re.findall(r"^  (\w+) ", self.call("--help").stdout, re.M)
        helps = {command: self.call(command, "--help").stdout for command in commands}
        examples = [text.split("Example: ")[1] for text in helps.values()]
        text = "".join(examples + [b for page in PAGES for b in blocks(page, "bash")])
        lines = re.findall(r"fieldmark ([a-z]+)\b(.*)", text.replace("\\\n", ""))
        self.assertGreater(len(lines), 20)
        for command, rest in lines:
            for option in re.findall(r" (--[a-z-]+)", re.sub(r"'[^']*'", "", rest)):
                self.assertIn(f"  {option} ", helps[command])

    def test_the_solver_that_is_shown_is_the_example_that_is_built(self):
        example = (ROOT / "docs/examples/solver/fisher.c").read_text()
        self.assertIn(example, blocks(ROOT / "docs/own-kernels.md", "c"))

    def test_the_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-")
                                               for h in headings])


if __name__ == "__main__":
    unittest.main()
