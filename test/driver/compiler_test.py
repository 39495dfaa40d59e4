"""The run-time compilers take the real kernels. That needs no GPU."""

import contextlib
import subprocess
import time
from pathlib import Path

from driver_case import DRIVER, DriverCase

TENSOR_CORES = "convfp16 -n 8 -c 64 -k 64 -H 14 -W 14 -p 1 -q 1 -F 1 --layout NHWC"


def children_of(parent: int) -> int:
    count = 0
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):  # The process may have ended.
            count += f"\nPPid:\t{parent}\n" in status.read_text()
    return count


class CompilerTest(DriverCase):
    def assert_compiles(self, target: str, commands: list[str]) -> None:
        for count, command in enumerate(commands, start=1):
            why_not = self.plan(f"{command} --specialize --device cpu:{target}")["why_not_specialized"]
            if "no run-time compiler" in why_not:
                self.skipTest(why_not)
            self.assertIn(f"compiled for {target}", why_not)
            self.assertEqual(len(list(self.folder.glob("usual_store/code/*"))), count)

    def test_nvrtc_compiles_each_operation(self) -> None:
        self.assert_compiles("sm_90a", [TENSOR_CORES, "gemv --form T", "elementwise"])

    def test_nvrtc_compiles_each_of_hoppers_feeds(self) -> None:
        image = "-n 2 -c 64 -k 64 -H 16 -W 16"
        commands = [
            f"convfp16 {image} -y 1 -x 1 -F 4 --kernel wgmma_128x128x64_pixels_2d_tma",
            f"convfp16 {image} -y 1 -x 1 -u 2 -v 2 -F 2 --kernel wgmma_128x256x64_pixels8b_0d_spread",
            f"convfp16 {image} -F 4 --kernel wgmma_halo_576x64x64_pixels4b",
            "convfp16 -n 2 -c 16 -k 16 -H 16 -W 16 -F 2 --kernel mma_256x16x16_stencil",
            "convfp16 -n 2 -c 16 -k 16 -H 16 -W 16 -F 4 --kernel mma_576x16x16_stencil",
            "convfp16 -n 2 -c 16 -k 3 -H 16 -W 16 -F 1 --kernel wgmma_128x96x64_runs_col2im",
            f"{TENSOR_CORES} --padding_mode reflect --kernel wgmma_128x64x64_channels_bordered_tma",
            f"{TENSOR_CORES} --moments image --kernel wgmma_256x64x64_channels_shifts_tma",
            f"conv {image} --math tf32x3 -F 1",
            f"convfp8 {image} --layout NHWC --out_dtype fp8 --scales channel --kernel wgmma_128x256x128_channels_tma",
        ]
        self.assert_compiles("sm_90a", commands)

    def test_kernels_compile_side_by_side_in_processes_of_their_own(self) -> None:
        self.assert_compiles("sm_90a", ["elementwise"])
        command = [DRIVER, *f"tune {TENSOR_CORES} --specialize --device cpu:sm_90a --candidates 2 --jobs 2".split()]
        most = 0
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.DEVNULL) as tuner:
            while tuner.poll() is None:
                most = max(most, children_of(tuner.pid))
                time.sleep(0.05)
        self.assertEqual(most, 2)

    def test_a_gpu_that_is_too_new_for_hiprtc_does_no_harm(self) -> None:
        (record,) = self.records("gemv --specialize --device cpu:gfx1201")
        self.assertEqual((record["verified"], record["specialized"]), (True, False))

    def test_hiprtc_compiles_a_product_and_a_conversion(self) -> None:
        self.assert_compiles("gfx90a", ["gemm --dtype fp16", "elementwise --function copy -O NHWC"])
