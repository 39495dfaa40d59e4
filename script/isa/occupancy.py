"""How many waves fit on a SIMD."""

from dataclasses import dataclass

from .code_object import Kernel

SIMDS = 4  # That share an LDS: those of a compute unit, or on RDNA of a workgroup processor.


@dataclass(frozen=True)
class Limits:
    registers: int  # For each lane of a SIMD.
    granule: int
    waves: int
    lds_kib: int


TARGETS = {
    "gfx906": Limits(256, 4, 10, 64),
    "gfx908": Limits(256, 4, 10, 64),  # Its accumulators have as many again, and a kernel counts the larger part.
    "gfx90a": Limits(512, 8, 8, 64),
    "gfx942": Limits(512, 8, 8, 64),
    "gfx950": Limits(512, 8, 8, 160),
    "gfx1030": Limits(1024, 16, 16, 128),
    "gfx1100": Limits(1536, 24, 16, 128),
    "gfx1201": Limits(1536, 24, 16, 128),
}


def waves_in_block(kernel: Kernel) -> int:
    return -(-kernel.threads // kernel.wave_size)


def resident_blocks(target: str, kernel: Kernel) -> int:
    limits = TARGETS[target]
    allocated = -(-max(kernel.vector_registers, 1) // limits.granule) * limits.granule
    blocks = min(limits.waves, limits.registers // allocated) * SIMDS // waves_in_block(kernel)
    if kernel.lds_bytes > 0:
        blocks = min(blocks, limits.lds_kib * 1024 // kernel.lds_bytes)
    return blocks


def waves_per_simd(target: str, kernel: Kernel) -> float:
    return resident_blocks(target, kernel) * waves_in_block(kernel) / SIMDS
