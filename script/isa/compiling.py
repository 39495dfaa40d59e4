"""Compiles the library's HIP files to bare code objects, with the flags that its own build gives them."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from .code_object import ROCM_TOOLS

ROOT = Path(__file__).resolve().parents[2]
STATIC = Path(__file__).resolve().with_name("static_convolution.hip")
# Kernels that are not the library's. The examples are written at the block level.
TEMPLATES = [STATIC, ROOT / "example/softmax.cpp", ROOT / "example/two_convolutions.cpp"]


@dataclass(frozen=True)
class Source:
    name: str  # Such as cdna_float16, or reduction.
    command: list[str]
    directory: Path
    targets: list[str] | None  # None: all of them.


def configure(folder: Path) -> list[Source]:
    rocm_clang = ROCM_TOOLS / "clang++"
    if rocm_clang.exists():
        preset = ["--preset", "hip", f"-DCMAKE_HIP_COMPILER={rocm_clang}"]
    else:
        install = 'source script/common.sh; install_missing "${driver_packages[@]}" "${debian_hip_packages[@]}" llvm-22'
        subprocess.run(["bash", "-ec", install], cwd=ROOT, check=True)
        preset = ["--preset", "hip-debian"]
    options = ["-DPLEAT_DRIVER=OFF", "-DPLEAT_TESTS=OFF", "-DCMAKE_HIP_ARCHITECTURES=gfx90a"]
    subprocess.run(["cmake", *preset, "-B", folder, *options], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)

    sources = []
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        if " -x hip " in entry["command"]:
            path = Path(entry["file"])
            name = path.stem.removeprefix("gpu_") if path.stem.startswith("gpu_") else path.parent.name
            needs = re.search(r"PLEAT_KERNELS_FOR=\W*([\w,]+)", entry["command"])
            command = shlex.split(re.sub(r" --(cuda-host-only|offload-arch=\S+)| -o \S+", "", entry["command"]))
            sources.append(Source(name, command, Path(entry["directory"]), needs[1].split(",") if needs else None))
    # It takes the flags of a file that is for every GPU. A command ends in its file.
    model = next(source for source in sources if source.targets is None)
    for path in TEMPLATES:
        sources.append(replace(model, name=path.stem, command=[*model.command[:-1], str(path)], targets=["gfx942"]))
    return sources


def compile_for(target: str, source: Source, output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    cache = ["ccache"] if shutil.which("ccache") else []
    flags = [f"--offload-arch={target}", "--cuda-device-only", "--no-gpu-bundle-output", "-o", str(output)]
    subprocess.run([*cache, *source.command, *flags], cwd=source.directory, check=True)
