"""Each case of mistakes.cpp fails with a short message that says what is wrong."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("mistakes.cpp")
CASES = re.findall(r"defined\((\w+)\) +// (\".*\")", SOURCE.read_text())
MOST_BYTES = 5000


def compile_case(case: str) -> subprocess.CompletedProcess[str]:
    compiler = os.environ["COMPILER"]
    with tempfile.TemporaryDirectory() as folder:
        # The paths are short, so that the output's length does not depend on where Pleat lies.
        Path(folder, "pleat").symlink_to(SOURCE.parents[2] / "include")
        Path(folder, SOURCE.name).symlink_to(SOURCE)
        mode = ["-x", "cu", "-ptx"] if Path(compiler).name == "nvcc" else ["-fsyntax-only"]
        macros = [f"-D{case}", *(["-DWITH_PREPARE"] if case.endswith("WITH_PREPARE") else [])]
        command = [compiler, "-std=c++20", "-I.", *mode, *macros, SOURCE.name]
        return subprocess.run(command, cwd=folder, text=True, capture_output=True, check=False)


class MistakesTest(unittest.TestCase):
    def test_the_rest_is_right(self) -> None:
        self.assertEqual(compile_case("NO_MISTAKE").stderr, "")

    def test_each_gives_a_short_message(self) -> None:
        self.assertEqual(len(CASES), SOURCE.read_text().count('// "'))
        for case, phrases in CASES:
            with self.subTest(case=case):
                output = compile_case(case).stderr
                print(f"{case}: {len(output.encode())} bytes")
                self.assertEqual(output.count("error:"), 1, output[:MOST_BYTES])
                self.assertLess(len(output.encode()), MOST_BYTES, output[:MOST_BYTES])
                # The lines that g++ and clang quote from the source hold the names too, and do not count.
                diagnosis = re.sub(r"\n *\d+ \|.*", "", output)
                for phrase in re.findall(r'"([^"]+)"', phrases):
                    self.assertRegex(diagnosis, rf"(?<!\w){re.escape(phrase)}(?!\w)")
