"""Shows that each rule of script/audit can fail, and that it leaves a clean kernel alone."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SKIPPED = 77


class Audit(unittest.TestCase):
    def test_catches_each_planted_mistake(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "pleat").symlink_to(ROOT / "include")
            code = Path(folder, "planted.co")
            flags = "-x hip -std=c++20 -O3 -nogpulib -nogpuinc --offload-arch=gfx942 --cuda-device-only"
            compiler = ["clang++-22", *flags.split(), "--no-gpu-bundle-output", f"-I{folder}"]
            subprocess.run([*compiler, HERE / "planted.hip", "-o", code], check=True)
            command = [sys.executable, str(ROOT / "script/audit"), "--file", str(code)]
            audit = subprocess.run(command, capture_output=True, text=True, check=False)

        self.assertEqual(audit.returncode, 1)
        self.assertRegex(audit.stdout, r"\n  clean ")
        failures = [re.sub(r"\b\d+\b", "N", line.split(": ")[1]) for line in audit.stderr.splitlines()]
        self.assertCountEqual(
            failures,
            [
                "scratch uses N bytes of scratch.",
                "division divides in its main loop.",
                "global_pointer has a flat or global load in its main loop.",
                "resource_for_each_lane loops to make a buffer resource uniform.",
                "mfma_32x128x32_channels (fwd, dgrad) has no main loop with loads, products and one barrier.",
                "mfma_64x128x32_channels (fwd, dgrad) waits for its loads with N of N products still to come.",
                "mfma_128x128x32_channels (fwd, dgrad) has N other vector instructions for N MFMA.",
            ],
        )


if __name__ == "__main__":
    if missing := [tool for tool in ("clang++-22", "lld-22", "llvm-objdump-22") if shutil.which(tool) is None]:
        print(f"Skipped: it needs {', '.join(missing)}.")
        sys.exit(SKIPPED)
    unittest.main()
