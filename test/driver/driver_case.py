"""Runs the real driver, in a scratch folder."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

Record = dict[str, Any]

DRIVER = os.environ["PLEAT"]
SUITES = Path(__file__).resolve().parents[2] / "suites"
SMALL = "-n 2 -c 8 -k 8 -H 6 -W 5"
# With no GPU to see, the default device is the emulator on every machine. The store is in the scratch folder.
ENVIRONMENT = {**os.environ, "CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1", "PLEAT_DB": "usual_store"}


class DriverCase(unittest.TestCase):
    environment = ENVIRONMENT

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def pleat(self, command: str, stdin: "str | bytes" = b"", status: int = 0) -> tuple[str, str]:
        """Returns standard output and standard error."""
        done = subprocess.run(
            [DRIVER, *command.split()],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.folder,
            env=self.environment,
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stderr.decode()}")
        return done.stdout.decode(), done.stderr.decode()

    def records(self, command: str, stdin: "str | bytes" = b"", status: int = 0) -> list[Record]:
        output, _ = self.pleat(command + " --json", stdin, status)
        return [json.loads(line) for line in output.splitlines()]

    def plan(self, command: str) -> Record:
        return self.records(command + " --dry-run")[0]

    def assert_refused(self, command: str, *phrases: str, stdin: "str | bytes" = b"", status: int = 2) -> None:
        with self.subTest(command=command, stdin=stdin[:200]):
            _, errors = self.pleat(command, stdin, status)
            for phrase in phrases:
                self.assertIn(phrase, errors)
