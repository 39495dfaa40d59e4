"""What the audit asks of a kernel."""

import re
from collections.abc import Iterator

from .budgets import excesses
from .code_object import Instruction, Kernel
from .loops import find_loops, kind_of, mix_of
from .naming import Identity
from .occupancy import resident_blocks
from .waits import barriers_that_race, shortest_flight


def has(code: list[Instruction], pattern: str) -> bool:
    return any(re.match(pattern, instruction.opcode) for instruction in code)


def makes_resource_uniform(loop: list[Instruction]) -> bool:
    """Such a loop takes one lane's resource, runs the lanes that share it, and goes round for the others."""
    return (
        has(loop, "v_readfirstlane")
        and has(loop, "buffer_")
        and has(loop, "s_cbranch_execnz")
        and not has(loop, "s_barrier")
    )


def products_in(code: list[Instruction]) -> int:
    mix = mix_of(code)
    return mix["matrix"] + mix["fma"]


def lacks_immediates(loop: list[Instruction]) -> bool:
    """For a matrix product whose runs of channels have a constant stride."""
    loads = [instruction for instruction in loop if kind_of(instruction) == "load"]
    return mix_of(loop)["matrix"] > 0 and 2 * sum("offset:" in load.operands for load in loads) < len(loads)


def objections(target: str, identity: Identity, kernel: Kernel, loop: list[Instruction]) -> Iterator[str]:
    mix = mix_of(loop)
    if kernel.scratch_bytes > 0:
        yield f"uses {kernel.scratch_bytes} bytes of scratch"
    if (blocks := resident_blocks(target, kernel)) < identity.blocks:
        yield f"fits a compute unit {blocks} times, and the planner counts on {identity.blocks}"
    # The compiler hoists the reciprocal out of a loop, and leaves the rest of an integer division in it. Merging
    # moments is a division of floats.
    merges_moments = identity.name.startswith(("merge_tallies", "condense_tallies", "tally_"))
    division = "v_rcp_iflag|s_swappc" if merges_moments else "v_(s_)?rcp|v_div_|s_swappc"
    if has(loop, division) or (identity.role and has(kernel.instructions, "v_rcp_iflag")):
        yield "divides in its main loop"
    # No buffer resource spans more than 4 GiB.
    if has(loop, "flat_load" if identity.wide else "(flat|global)_load"):
        yield "has a flat or global load in its main loop"
    if any(map(makes_resource_uniform, find_loops(kernel.instructions))):
        yield "loops to make a buffer resource uniform"
    if barriers_that_race(kernel.instructions):
        yield "can reach a barrier before an LDS write is done"
    # The compiler may make one by itself, out of two multiply-adds.
    if target == "gfx90a" and has(kernel.instructions, "v_dot2c?_f32"):
        yield "has a dot product that flushes subnormals"
    if not identity.role and mix["matrix"] == 0:
        return

    products = products_in(loop)
    if mix["barrier"] == 0 or mix["load"] == 0 or products == 0:
        yield "has no main loop with loads, products and a barrier"
        return
    if not identity.wide and (late := products - products_in(shortest_flight(loop))) > products // 8:
        yield f"waits for its loads with {late} of {products} products still to come"
    yield from excesses(target, identity, loop)
