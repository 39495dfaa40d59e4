"""What ROCm's users meet, with stand-ins for its compiler and for MIOpenDriver."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = "name,n,c,k,input,filter,stride,pad,dilation,groups\nodd,2,4,6,11x9,3x2,2x1,1x0,1x2,2\n"


class Rocm(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write_script(self, name: str, body: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    @unittest.skipUnless(shutil.which("clang++-22"), "It needs clang++-22.")
    def test_the_compiler_in_rocm_path_gets_only_targets_that_it_and_pleat_know(self) -> None:
        compiler = self.write_script("rocm/llvm/bin/clang++", 'case "$*" in *gfx950*) exit 1; esac; clang++-22 "$@"')
        script = self.folder / "choose.cmake"
        script.write_text(f"""
            include({ROOT}/cmake/rocm.cmake)
            pleat_find_rocm()
            set(gpus gfx942 gfx950 gfx1100 gfx1250)
            pleat_keep_compilable(gpus)
            message(STATUS "Chose ${{CMAKE_HIP_COMPILER}} in ${{CMAKE_HIP_COMPILER_ROCM_ROOT}} for ${{gpus}}.")
        """)
        environment = {**os.environ, "ROCM_PATH": str(self.folder / "rocm"), "HIPCXX": ""}
        output = subprocess.check_output([os.environ["CMAKE"], "-P", script], env=environment, text=True)
        self.assertIn(f"Chose {compiler} in {self.folder / 'rocm'} for gfx942;gfx1100.", output)
        self.assertIn("Leaving out gfx950", output)

    def test_miopen_is_timed_on_the_lists_own_problems(self) -> None:
        layers = self.folder / "layers.csv"
        layers.write_text(LAYERS)
        log = self.folder / "log"
        miopen = self.write_script(
            "MIOpenDriver",
            f"""echo MIOpenDriver "$@" >>{log}
            case "$*" in *"-F 4"*) exit 1; esac
            echo 'GPU Kernel Time Forward Conv. Elapsed: 250.000000 ms (average)'""",
        )
        pleat = os.environ["PLEAT"]
        command = [sys.executable, ROOT / "script/compare-miopen", layers, "--pleat", pleat, "--miopen", miopen]
        done = subprocess.run([*command, "--device", "cpu"], capture_output=True, text=True, check=False)

        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, "odd +wgrad +MIOpenDriver gave no time")
        own, other, ratio = map(float, done.stdout.splitlines()[1].split()[2:])
        self.assertEqual(other, 250000)
        self.assertAlmostEqual(ratio * own / other, 1, delta=0.05)

        def problems(*words: str) -> list[list[object]]:
            lines = subprocess.check_output([pleat, "run", *words, "--device", "cpu", "--dry-run", "--json"])
            fields = ["direction", "dtype", "layout", "input_shape", "filter_shape", "output_shape"]
            return [[record[field] for field in fields] for record in map(json.loads, lines.splitlines())]

        self.assertEqual(problems(str(log)), problems(str(layers), "--dtype", "fp16", "--layout", "NHWC"))
