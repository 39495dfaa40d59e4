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
LARGEST = "mfma_256x256x64_channels_2d_deep (fwd, dgrad)"


def compile_planted(target: str, folder: str) -> subprocess.CompletedProcess[str]:
    Path(folder, "pleat").symlink_to(ROOT / "include")
    flags = f"-x hip -std=c++20 -O3 -nogpulib -nogpuinc --offload-arch={target} --cuda-device-only"
    command = ["clang++-22", *flags.split(), "--no-gpu-bundle-output", f"-I{folder}", str(HERE / "planted.hip")]
    return subprocess.run([*command, "-o", f"{folder}/planted.co"], capture_output=True, text=True, check=False)


class Audit(unittest.TestCase):
    def failures_on(self, target: str, name: str = "planted") -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(compile_planted(target, folder).stderr, "")
            code = Path(folder, "planted.co").rename(f"{folder}/{name}.co")
            command = [sys.executable, str(ROOT / "script/audit"), "--file", str(code)]
            audit = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(audit.returncode, 1)
        self.assertRegex(audit.stdout, r"\n  clean ")
        return [re.sub(r"\b\d+\b", "N", line.split(": ")[1]) for line in audit.stderr.splitlines()]

    def test_catches_each_planted_mistake(self) -> None:
        self.assertCountEqual(
            self.failures_on("gfx942"),
            [
                "scratch uses N bytes of scratch.",
                "division divides in its main loop.",
                "global_pointer has a flat or global load in its main loop.",
                "resource_for_each_lane loops to make a buffer resource uniform.",
                "race can reach a barrier before an LDS write is done.",
                "mfma_32x128x32_channels (fwd, dgrad) has no main loop with loads, products and a barrier.",
                "mfma_64x128x32_channels (fwd, dgrad) waits for its loads with N of N products still to come.",
                "mfma_128x128x32_channels (fwd, dgrad) has N other vector instructions for N cycles of MFMA.",
                "mfma_16x128x32_channels (fwd, dgrad) fits a compute unit N times, and the planner counts on N.",
                f"{LARGEST} has N LDS reads for N cycles of MFMA.",
                f"{LARGEST} waits for a load after N cycles of MFMA.",
                f"{LARGEST} moves accumulators in its main loop.",
            ],
        )

    def test_allows_no_dot_product_where_it_flushes(self) -> None:
        self.assertIn("dot_product has a dot product that flushes subnormals.", self.failures_on("gfx90a"))

    def test_allows_no_lds_write_where_loads_are_direct(self) -> None:
        self.assertIn(f"{LARGEST} has N LDS writes for N cycles of MFMA.", self.failures_on("gfx950"))

    def test_wants_immediates_in_the_static_kernel(self) -> None:
        failures = self.failures_on("gfx942", "static_convolution")
        self.assertIn(f"{LARGEST} has no immediate offset in most of its loads.", failures)

    def test_a_gpu_of_unknown_layout_does_not_compile(self) -> None:
        for target in ("gfx803", "gfx1250", "gfx12-generic"):
            with self.subTest(target), tempfile.TemporaryDirectory() as folder:
                self.assertIn("Pleat does not know this GPU", compile_planted(target, folder).stderr)


if __name__ == "__main__":
    if missing := [tool for tool in ("clang++-22", "lld-22", "llvm-objdump-22") if shutil.which(tool) is None]:
        print(f"Skipped: it needs {', '.join(missing)}.")
        sys.exit(SKIPPED)
    unittest.main()
