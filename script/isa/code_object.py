"""The kernels of an AMD GPU code object: their resources and instructions."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROCM_TOOLS = Path(os.environ.get("ROCM_PATH", "/opt/rocm")) / "llvm/bin"


@dataclass(frozen=True)
class Instruction:
    address: int
    opcode: str
    operands: str
    target: int | None  # Of a branch.


@dataclass(frozen=True)
class Kernel:
    symbol: str
    threads: int
    wave_size: int
    vector_registers: int  # With the accumulators.
    scalar_registers: int
    lds_bytes: int
    scratch_bytes: int
    instructions: list[Instruction]


def run_llvm(tool: str, *arguments: str | Path) -> str:
    in_rocm = ROCM_TOOLS / f"llvm-{tool}"
    program = in_rocm if in_rocm.exists() else f"llvm-{tool}-22"
    return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def disassemble(path: Path) -> dict[str, list[Instruction]]:
    functions: dict[str, list[Instruction]] = {}
    for text in run_llvm("objdump", "--disassemble", path).split("\n\n"):
        if heading := re.match(r"([0-9a-f]+) <(\S+)>:", text):
            start = int(heading[1], 16)
            lines = re.findall(r"^\t(\w+) *(.*?) *// ([0-9A-F]+):[^<\n]*(<\S+?(?:\+0x([0-9a-f]+))?>)?$", text, re.M)
            functions[heading[2]] = [
                Instruction(int(address, 16), opcode, operands, start + int(offset or "0", 16) if label else None)
                for opcode, operands, address, label, offset in lines
            ]
    return functions


def read_kernels(path: Path) -> list[Kernel]:
    functions = disassemble(path)
    kernels = []
    for entry in re.split(r"^  - (?=\.)", run_llvm("readelf", "--notes", path), flags=re.M)[1:]:
        notes = dict(re.findall(r"^(?: {4})?\.(\w+): +(\S+)$", entry, re.M))
        kernels.append(
            Kernel(
                symbol=notes["name"],
                threads=int(notes["max_flat_workgroup_size"]),
                wave_size=int(notes["wavefront_size"]),
                vector_registers=int(notes["vgpr_count"]),
                scalar_registers=int(notes["sgpr_count"]),
                lds_bytes=int(notes["group_segment_fixed_size"]),
                scratch_bytes=int(notes["private_segment_fixed_size"]),
                instructions=functions[notes["name"]],
            )
        )
    return kernels


def read_target(path: Path) -> str:
    target = re.search(r"amdhsa\.target: .*(gfx\w+)", run_llvm("readelf", "--notes", path))
    if target is None:
        raise OSError(f"{path} is not a bare code object for an AMD GPU.")
    return target[1]
