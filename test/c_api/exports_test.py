"""The shared library exports the header's functions and nothing else."""

import os
import re
import subprocess
import unittest
from pathlib import Path

HEADER = Path(__file__).resolve().parents[2] / "include/runtime/c_api.h"


class ExportsTest(unittest.TestCase):
    def test_the_symbols_are_the_headers_functions(self) -> None:
        command = [os.environ["NM"], "--dynamic", "--defined-only", os.environ["PLEAT_LIBRARY"]]
        exported = {line.split()[-1] for line in subprocess.check_output(command, text=True).splitlines()}
        self.assertEqual(exported, set(re.findall(r"\b(pleat_\w+)\(", HEADER.read_text())))
