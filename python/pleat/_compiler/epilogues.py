"""Moves what follows each convolution into its epilogue: a scale and shift for each channel, a residual, an activation.

The graph is functional, so nothing can write to an operand, and a convolution may wait for its residual.
"""

from typing import Any, NamedTuple

import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .activations import activation_of
from .convolutions import FUSED, SCALE, UPSAMPLE
from .formulas import (
    ADD,
    ARITHMETIC,
    Formula,
    Layer,
    composed,
    formula_of,
    is_affine_step,
    is_small,
    outline_of,
    supply_scales_and_shifts,
)
from .graphs import (
    CONVERT,
    COPIES,
    aten,
    inherit,
    insert,
    is_backward,
    is_part_of_batch_norm,
    is_tensor,
    put_off,
    replace,
    surely_equal,
    value,
)


class Epilogue(NamedTuple):
    """`end` is activation(scale * convolution + shift + residual). Without a scale, the bias is the shift."""

    end: fx.Node
    affine: tuple[Formula, Formula] | None = None
    batch_norm: bool = False
    residual: fx.Node | None = None
    activation: str = "none"
    parameters: tuple[float, ...] = ()

    def parts(self) -> tuple[str, ...]:
        affine = [] if self.affine is None else ["batch norm" if self.batch_norm else "scale and shift"]
        residual = [] if self.residual is None else ["residual"]
        return *affine, *residual, *([] if self.activation == "none" else [self.activation])


def _per_channel(operand: Any, image: fx.Node) -> Formula | None:
    if isinstance(operand, (int, float)):
        return float(operand)
    if not is_small(operand, image) or not surely_equal(outline_of(operand, image)[:1], [1]):
        return None
    return formula_of(operand, int(value(image).shape[1]))


def _affine_step(start: Any, so_far: Epilogue, node: fx.Node, term: Formula) -> Epilogue:
    scale: Formula
    shift: Formula
    if so_far.affine is not None:
        scale, shift = so_far.affine
    else:
        scale, shift = 1.0, 0.0 if start.args[2] is None else formula_of(start.args[2], int(value(start).shape[1]))
    batch_norm = so_far.batch_norm or is_part_of_batch_norm(node)
    return so_far._replace(end=node, affine=composed(scale, shift, node.target, term), batch_norm=batch_norm)


def _arithmetic_step(start: fx.Node, so_far: Epilogue, node: Any) -> Epilogue | str:
    output = value(start)
    other = node.args[node.args[0] is so_far.end]
    if not is_affine_step(node, so_far.end):
        return f"The epilogue lacks this form of {node.target}."
    if so_far.residual is not None:
        return f"The epilogue cannot apply {node.target} after a residual."
    # One image of one pixel is both a residual and a shift. As a residual it needs no kernel.
    whole = is_tensor(other) and surely_equal(value(other).shape, output.shape) and not is_part_of_batch_norm(node)
    if node.target is ADD and whole and (value(other).dtype, value(other).device) == (output.dtype, output.device):
        return so_far._replace(end=node, residual=other)
    if (term := _per_channel(other, start)) is not None:
        return _affine_step(start, so_far, node, term)
    return f"The other operand of {node.target} is neither one number for each channel nor a residual of its size and type."


def _why_shared(users: list[fx.Node]) -> str:
    if any(each.op == "output" for each in users):
        return "Its result leaves the graph."
    nearby = [each for user in users for each in (user, *user.users)]
    if any(is_part_of_batch_norm(each) and each.target is aten.var_mean.correction for each in nearby):
        return "The batch norm that follows takes its statistics from the batch."
    return "Its result has several uses."


def _step(start: fx.Node, so_far: Epilogue) -> Epilogue | str:
    """A longer epilogue, or why there is none."""
    end = so_far.end
    found = activation_of(end) if so_far.activation == "none" else None
    name, parameters, parts = found or ("", (), [])
    users = [user for each in (end, *parts[:-1]) for user in each.users if user not in parts]
    later = [each for each in users if is_backward(each) and not is_backward(start)]
    users = [each for each in users if each not in later]
    if len(users) != (0 if found else 1) or any(each.op == "output" for each in users):
        return _why_shared(users)
    step = (
        so_far._replace(end=parts[-1], activation=name, parameters=parameters)
        if found
        else _step_to(start, so_far, users[0])
    )
    # If a norm's own gradient needs its input, the backward pass computes that again.
    if later and isinstance(step, Epilogue) and not is_part_of_batch_norm(step.end):
        return "The backward pass needs its result."
    return step


def _step_to(start: fx.Node, so_far: Epilogue, node: fx.Node) -> Epilogue | str:
    lacking = f"The epilogue has no {node.meta.get('original_aten', node.target)}."
    if not is_tensor(node) or not surely_equal(value(node).shape, value(start).shape):
        return lacking
    if value(node).dtype not in (value(start).dtype, torch.float32):
        return f"What follows has the type {value(node).dtype}."
    if node.target is CONVERT or node.target in COPIES:
        return so_far._replace(end=node)
    if so_far.activation != "none":
        return "An activation ends the epilogue."
    return _arithmetic_step(start, so_far, node) if node.target in ARITHMETIC else lacking


def _longest_epilogue(start: fx.Node, taken: set[fx.Node]) -> tuple[Epilogue, str]:
    """Also returns why it ends there. Its nodes are added to those that are taken."""
    longest = so_far = Epilogue(start)
    path = []
    while not isinstance(step := _step(start, so_far), str):
        if step.end in taken:
            step = "What follows is in another convolution's epilogue."
            break
        so_far = step
        path.append(so_far.end)
        # Parts in float32 count only if their result is rounded to the convolution's type, which is all it can write.
        if value(so_far.end).dtype == value(start).dtype and so_far.parts():
            longest = so_far
            taken.update(path)
    if so_far.parts() != longest.parts():
        return longest, f"What follows keeps its result in float32, and the convolution writes {value(start).dtype}."
    return longest, "" if longest.activation != "none" else step


class Outcome(NamedTuple):
    convolution: fx.Node
    parts: tuple[str, ...]
    reason: str  # Why there are no more.


def _with_epilogue(start: fx.Node, epilogue: Epilogue) -> fx.Node:
    input, weight, bias, *_ = start.args
    operands = input, weight, bias if epilogue.affine is None else None, None, None, epilogue.residual
    fused = insert(epilogue.end, FUSED, *operands, epilogue.activation, epilogue.parameters, *start.args[UPSAMPLE:])
    inherit(fused, start)
    return fused


def _shrinks(convolution: fx.Node) -> bool:
    return statically_known_true(value(convolution.args[0]).numel() > value(convolution).numel())


def fuse_epilogues(graph: fx.Graph) -> list[Outcome]:
    taken: set[fx.Node] = set()
    bare = [each for each in graph.find_nodes(op="call_function", target=FUSED) if each.args[SCALE] is None]
    # Of two layers that are added, the one that takes the sum runs last, and keeps its input until then.
    chosen = {each: _longest_epilogue(each, taken) for each in sorted(bare, key=_shrinks)}
    found = {each: chosen[each] for each in bare}
    fused = {start: _with_epilogue(start, epilogue) for start, (epilogue, _) in found.items() if epilogue.parts()}
    # One layer's formula may read another's result, so formulas become nodes before any result is replaced.
    layers = [
        Layer(fused[start], *epilogue.affine, int(value(start).shape[1]), SCALE)
        for start, (epilogue, _) in found.items()
        if epilogue.affine
    ]
    supply_scales_and_shifts(sorted(layers, key=lambda layer: layer.node))
    for start, node in fused.items():
        replace(found[start][0].end, node)
    graph.eliminate_dead_code()
    for start in fused:
        if start.users:
            put_off(start)
    return [Outcome(fused.get(start, start), epilogue.parts(), reason) for start, (epilogue, reason) in found.items()]
