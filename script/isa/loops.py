"""Finds a kernel's main loop, and sorts its instructions by kind."""

import re
from collections import Counter
from collections.abc import Iterator

from .code_object import Instruction

Graph = dict[int, list[int]]

# The first that matches counts.
KINDS = {
    "matrix": r"v_mfma|v_wmma",
    "fma": r"v_(pk_|dual_)?(fma|fmac|mac|dot\d\w*)_(mix_)?f32|v_dot4|v_mad_i32_i24",
    "valu": r"v_",
    "load": r"(buffer|global|flat|scratch)_load",
    "store": r"(buffer|global|flat|scratch)_(store|atomic)",
    "lds_read": r"ds_(read|load)",
    "lds_write": r"ds_",
    "barrier": r"s_barrier(_wait)?$",
    "wait": r"s_wait|s_nop|s_delay|s_clause|s_barrier",
    "branch": r"s_c?branch",
    "salu": r"",
}


def kind_of(instruction: Instruction) -> str:
    return next(kind for kind, pattern in KINDS.items() if re.match(pattern, instruction.opcode))


def mix_of(instructions: list[Instruction]) -> Counter[str]:
    return Counter(map(kind_of, instructions))


def control_flow(code: list[Instruction]) -> Graph:
    place = {instruction.address: i for i, instruction in enumerate(code)}
    graph: Graph = {}
    for i, instruction in enumerate(code):
        falls_through = instruction.opcode not in ("s_branch", "s_endpgm") and i + 1 < len(code)
        graph[i] = [i + 1] if falls_through else []
        if instruction.target in place:
            graph[i].append(place[instruction.target])
    return graph


def reachable(graph: Graph, start: int, within: set[int]) -> set[int]:
    seen: set[int] = set()
    pending = [start]
    while pending:
        fresh = within.intersection(graph[pending.pop()]) - seen
        seen |= fresh
        pending += fresh
    return seen


def find_loops(code: list[Instruction]) -> Iterator[list[Instruction]]:
    """Every loop, inner ones too. The compiler may have put its blocks anywhere."""
    forward = control_flow(code)
    backward: Graph = {i: [] for i in forward}
    for i, successors in forward.items():
        for successor in successors:
            backward[successor].append(i)

    regions = [set(forward)]
    while regions:
        region = regions.pop()
        for start in sorted(i for i in region if any(before >= i for before in backward[i])):
            if start in region and (loop := reachable(forward, start, region) & reachable(backward, start, region)):
                yield [code[i] for i in sorted(loop)]
                region -= loop
                entries = {i for i in loop if not loop.issuperset(backward[i])}
                regions.append(loop - (entries or {min(loop)}))


def main_loop(code: list[Instruction]) -> list[Instruction]:
    """The loop that loads and computes the most, of those that store no result if there are any.

    On gfx90a, a loop of 16-bit products goes before the one that repeats them in fp32 where they fail.
    """

    def weight(loop: list[Instruction]) -> tuple[bool, bool, bool, int, int]:
        mix = mix_of(loop)
        narrow = any(re.match(r"v_mfma.*f16", instruction.opcode) for instruction in loop)
        return mix["load"] > 0, mix["store"] == 0, narrow, mix["matrix"] + mix["fma"], len(loop)

    return max(find_loops(code), key=weight, default=[])
