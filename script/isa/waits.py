"""Follows loads and LDS writes to the instructions that wait for them. Each counter counts down in order."""

import re

from .code_object import Instruction
from .loops import control_flow, kind_of


def lds_left(instruction: Instruction) -> int | None:
    """How many LDS instructions may still be in flight after this one, if it waits for them."""
    if re.match(r"s_wait_(\w+_)?dscnt", instruction.opcode):
        return int(instruction.operands, 0) & 0x3F
    count = re.search(r"lgkmcnt\((\d+)\)", instruction.operands)
    return int(count[1]) if count else None


def loads_left(instruction: Instruction) -> int | None:
    if instruction.opcode.startswith("s_wait_loadcnt"):
        return int(instruction.operands, 0) >> (8 if instruction.opcode.endswith("dscnt") else 0)
    count = re.search(r"vmcnt\((\d+)\)", instruction.operands)
    return int(count[1]) if count else None


def barriers_that_race(code: list[Instruction]) -> set[int]:
    """The addresses of those that an LDS write can reach, by any path, with nothing that waits for it on the way."""
    graph = control_flow(code)
    racing = set()
    # For each place, the fewest LDS instructions that a path has after a write that is still in flight.
    fewest: dict[int, int] = {}
    paths = [
        (after, 0)
        for i in graph
        if re.match(r"ds_(?!read|load|b?permute|swizzle)", code[i].opcode)
        for after in graph[i]
    ]
    while paths:
        i, since = paths.pop()
        left = lds_left(code[i])
        if fewest.get(i, since + 1) <= since or (left is not None and left <= since):
            continue
        fewest[i] = since
        if re.match(r"s_barrier(_signal)?$", code[i].opcode):
            racing.add(code[i].address)
        paths += [(after, since + code[i].opcode.startswith("ds_")) for after in graph[i]]
    return racing


def shortest_flight(loop: list[Instruction]) -> list[Instruction]:
    """What lies between a load and the wait for it, for the load that has the fewest products there."""
    turns = loop * 4
    kinds = [kind_of(instruction) for instruction in loop] * 4
    flights = []
    for start in (i for i in range(len(loop)) if kinds[i] == "load"):
        later = products = 0
        for end in range(start + 1, len(turns)):
            left = loads_left(turns[end])
            if left is not None and left <= later:
                break
            later += kinds[end] == "load"
            products += kinds[end] in ("matrix", "fma")
        flights.append((products, start, end))
    _, start, end = min(flights)
    return turns[start:end]
