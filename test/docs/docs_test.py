"""The manual's code compiles, its links lead somewhere, and its pictures are today's."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("*/*.md")])
COMPILED = ("driver", "example", "include", "reference", "runtime", "test")


def squeezed(code: str) -> str:
    return " ".join(code.split())


def as_program(block: str) -> str:
    if "int main(" in block:
        return block
    lines = block.splitlines()
    includes = [line for line in lines if line.startswith("#include")]
    return "\n".join([*includes, "int main() {", *(line for line in lines if line not in includes), "}"])


class DocsTest(unittest.TestCase):
    def test_each_block_is_an_excerpt_or_compiles(self) -> None:
        sources = [squeezed(path.read_text()) for folder in COMPILED for path in (ROOT / folder).rglob("*.[ch]pp")]
        blocks = [(page, block) for page in PAGES for block in re.findall(r"```cpp\n(.*?)```", page.read_text(), re.S)]
        self.assertTrue(blocks)
        for page, block in blocks:
            paragraphs = [squeezed(paragraph) for paragraph in block.split("\n\n")]
            if any(all(paragraph in source for paragraph in paragraphs) for source in sources):
                continue
            with self.subTest(page=page.name, block=block[:60]):
                command = [os.environ["CXX"], "-std=c++20", "-fsyntax-only", "-I", os.environ["PLEAT_INCLUDE"]]
                compiler = subprocess.run(
                    [*command, "-xc++", "-"], input=as_program(block), text=True, capture_output=True, check=False
                )
                self.assertEqual(compiler.returncode, 0, compiler.stderr[:2000])

    def test_links_lead_to_files(self) -> None:
        for page in PAGES:
            prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
            for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
                with self.subTest(page=page.name, target=target):
                    self.assertTrue((page.parent / target).exists())

    def test_pictures_are_what_the_tutorial_draws(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([os.environ["TUTORIAL"], folder], check=True)
            drawn = {path.name: path.read_text() for path in Path(folder).iterdir()}
        self.assertTrue(drawn)
        stale = [name for name, svg in drawn.items() if (ROOT / "docs/pictures" / name).read_text() != svg]
        self.assertEqual(stale, [], "Run: build/bin/tutorial docs/pictures")
