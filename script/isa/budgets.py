"""The counts to which the default fp16 and bf16 kernels for a large 3x3 layer are held."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .code_object import Instruction
from .loops import kind_of, mix_of
from .naming import ROLES, Identity
from .waits import shortest_flight

CORRELATION, WEIGHT_GRADIENT = ROLES[:2]


@dataclass(frozen=True)
class Budget:
    """Instructions for each 16 cycles of MFMA in the main loop."""

    vector: float
    lds_reads: float = math.inf
    lds_writes: float = math.inf
    flight_cycles: int = 0  # Of MFMA, at the least, between a load and the wait for it.


LARGEST = "mfma_256x256x64_channels_2d_deep"
BUDGETS = {
    ("gfx90a", LARGEST, CORRELATION): Budget(0.9, lds_reads=0.19, flight_cycles=1024),
    ("gfx942", LARGEST, CORRELATION): Budget(0.9, lds_reads=0.19, flight_cycles=1024),
    ("gfx942", LARGEST, WEIGHT_GRADIENT): Budget(1.5),
    ("gfx942", "mfma_256x256x64_runs_2d_shifts_deep", CORRELATION): Budget(1.5),
    ("gfx942", "mfma_256x256x64_pixels_2d_deep", CORRELATION): Budget(1.5),
    ("gfx942", "mfma_128x128x64_pixels_2d_deep", WEIGHT_GRADIENT): Budget(1.5),
    ("gfx942", "mfma_128x128x32_channels", CORRELATION): Budget(2),
    ("gfx950", LARGEST, CORRELATION): Budget(0.9, lds_writes=0),
}


def mfma_cycles(target: str, code: list[Instruction]) -> int:
    """Of the 16x16 instructions on 16-bit types, which take each GPU the same time whatever their depth."""
    return mix_of(code)["matrix"] * (32 if target == "gfx90a" else 16)


def registers_in(operand: str) -> set[str]:
    named = re.match(r" *([av])\[?(\d+)(?::(\d+))?", operand)
    return {f"{named[1]}{i}" for i in range(int(named[2]), int(named[3] or named[2]) + 1)} if named else set()


def moves_accumulators(loop: list[Instruction]) -> bool:
    sums = {name for each in loop if kind_of(each) == "matrix" for name in registers_in(each.operands)}
    moves = (each for each in loop if re.match(r"v_(pk_)?mov_|v_accvgpr_", each.opcode))
    return any(sums & registers_in(operand) for move in moves for operand in move.operands.split(","))


def excesses(target: str, identity: Identity, loop: list[Instruction]) -> Iterator[str]:
    budget = BUDGETS.get((target, identity.name, identity.role))
    if budget is None or identity.type not in ("fp16", "bf16"):
        return
    mix = mix_of(loop)
    cycles = mfma_cycles(target, loop)
    for count, most, what in [
        (mix["valu"] + mix["fma"], budget.vector, "other vector instructions"),
        (mix["lds_read"], budget.lds_reads, "LDS reads"),
        (mix["lds_write"], budget.lds_writes, "LDS writes"),
    ]:
        if count > most * cycles / 16:
            yield f"has {count} {what} for {cycles} cycles of MFMA"
    if (flight := mfma_cycles(target, shortest_flight(loop))) < budget.flight_cycles:
        yield f"waits for a load after {flight} cycles of MFMA"
    if moves_accumulators(loop):
        yield "moves accumulators in its main loop"
