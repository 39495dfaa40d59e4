"""Which kernels a build gets. These tests configure, and compile nothing of Pleat's."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HAS_GPU = Path("/dev/nvidiactl").exists() or Path("/dev/kfd").exists()
TARGETS = ["sm_80", "sm_90a", "gfx906", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]


def runs_on(needs: str, target: str) -> bool:
    if needs.isdigit():
        return target.startswith("sm_") and int(needs) <= int(target[3:5])
    return needs == "" or target.removeprefix("sm_") in needs.split(",")


@unittest.skipUnless(shutil.which("ninja"), "Ninja was not found")
class ConfigureTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        for path in ROOT.iterdir():
            if not path.name.startswith(("build", ".", "script")):
                (self.folder / path.name).symlink_to(path)
        shutil.copytree(ROOT / "script", self.folder / "script")
        self.stand_in("tools/nvidia-smi", "exit 1")
        self.stand_in("tools/dpkg-query", "printf installed")
        self.stand_in("tools/ninja", f'case "$*" in *pleat_driver) ;; *) exec {shutil.which("ninja")} "$@" ;; esac')
        self.stand_in("build/bin/pleat", "")

    def stand_in(self, name: str, body: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def call(self, command: str, status: int = 0) -> str:
        environment = {**os.environ, "PATH": f"{self.folder}/tools:{os.environ['PATH']}", "PLEAT_GPU": ""}
        done = subprocess.run(
            command.split(), cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr[-2000:])
        return done.stderr

    def configure(self, options: str, status: int = 0) -> str:
        return self.call(f"cmake --preset default -DPLEAT_TESTS=OFF {options}", status)

    def families(self) -> dict[str, str]:
        """Each family's name, with the targets that it needs."""
        table = (self.folder / "build/runtime/instances/families.cpp").read_text()
        return {name: needs for needs, name in re.findall(r'"([\w,]*)", "\w*", list_(\w+)', table)}

    def machine_code_of(self, family: str) -> set[int]:
        """Of its fp16 kernels, whose file may hold the other types too."""
        (rule,) = re.findall(rf"^build \S+/{family}(?:_float16)?\.cpp\.o:.*?\n\n", self.rules(), re.M | re.S)
        return {int(number) for number in re.findall(r"code=sm_(\d+)", rule)}

    def rules(self) -> str:
        return (self.folder / "build/build.ninja").read_text()

    def test_an_emulated_target_gets_all_of_its_kernels(self) -> None:
        self.configure("")
        every = self.families()
        for target in TARGETS:
            with self.subTest(target):
                self.configure(f"-DPLEAT_EMULATED_TARGETS={target}")
                own = {name for name, needs in every.items() if runs_on(needs, target)}
                self.assertLessEqual(own, set(self.families()))
                self.assertLess(set(self.families()), set(every))
        self.assertIn("names 'sm_99'", self.configure("-DPLEAT_EMULATED_TARGETS=sm_99", status=1))

    @unittest.skipIf(HAS_GPU, "There is a GPU")
    def test_script_run_adds_kernels_as_they_are_needed(self) -> None:
        self.call("script/run conv")
        self.assertEqual(set(self.families().values()), {""})
        for device in ["--device cpu:sm_80", "--device=cpu:gfx942", "--device cpu:sm_99"]:
            self.call(f"script/run conv {device}")
        self.assertIn("emulator_mma_float16", self.families())
        self.assertIn("emulator_cdna_float16", self.families())
        self.assertNotIn("gpu_portable_float", self.families())
        if shutil.which("nvcc"):
            self.stand_in("tools/nvidia-smi", "echo 8.6")
            self.call("script/run convfp16")
            self.assertEqual(self.machine_code_of("gpu_mma"), {86})
            self.assertIn("emulator_mma_float16", self.families())

    @unittest.skipUnless(shutil.which("nvcc"), "nvcc was not found")
    def test_with_few_cores_script_run_adds_a_gpus_types_as_they_are_needed(self) -> None:
        def types() -> set[str]:
            return {name.removeprefix("gpu_portable_") for name in self.families() if name.startswith("gpu_portable_")}

        self.stand_in("tools/nvidia-smi", "echo 9.0")
        run = "env CMAKE_BUILD_PARALLEL_LEVEL=2 script/run"
        self.call(f"{run} convfp16")
        self.assertEqual(types(), {"float16"})
        self.call(f"{run} conv")
        self.assertEqual(types(), {"float", "float16"})
        self.assertIn("gpu_wgmma_tma_tfloat32", self.families())
        for command in ["devices", "convfp16"]:
            self.call(f"{run} {command}")
            self.assertLess({"float", "float16", "bfloat16"}, types())
        self.assertIn("names 'half'", self.configure("-DPLEAT_GPU_TYPES=half", status=1))

    @unittest.skipUnless(shutil.which("nvcc"), "nvcc was not found")
    def test_a_build_for_other_machines_has_tensor_cores_for_each_gpu(self) -> None:
        self.configure("-DPLEAT_GPU=cuda")
        everywhere = self.machine_code_of("gpu_mma")
        self.assertIn(everywhere, [{80, 90, 100, 120}, {80, 90}])
        self.assertEqual(self.machine_code_of("gpu_wgmma_tma"), {90})

        self.stand_in("tools/nvidia-smi", "echo 9.0")
        self.configure("-UPLEAT_CUDA_ARCHITECTURES")
        self.assertNotIn("gpu_mma_float16", self.families())
        self.configure("-UPLEAT_CUDA_ARCHITECTURES -DSKBUILD=2")
        self.assertEqual(self.machine_code_of("gpu_mma"), everywhere)
