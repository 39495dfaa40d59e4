"""Computes the scales and shifts of all layers together, in each call, so that none can be out of date.

A formula is elementwise over vectors with one number for each channel. Layers with the same formula have their vectors
joined, so a network needs a few kernels for them, and not some for each layer.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import fx

from .graphs import CONVERT, aten, has_tag, insert, is_static, is_tensor, stored, surely_equal, value

_RESHAPES = (aten.view.default, aten.reshape.default, aten.unsqueeze.default, aten.alias.default)
_MOST_DEPTH = 8
_BYTES_OF_A_CHANNEL = 16  # A scale, a shift, and the joined vectors that they are made from.
ARITHMETIC = ADD, _SUB, _, _DIV = aten.add.Tensor, aten.sub.Tensor, aten.mul.Tensor, aten.div.Tensor


@dataclass(frozen=True)
class Operation:
    target: Any
    arguments: tuple[Any, ...]  # Formulas, and constants such as a type.


Formula = Operation | fx.Node | float


def _is_vector(node: fx.Node, channels: int) -> bool:
    # A tensor without dimensions has its own rules for types, which would not hold once it was joined to others.
    return is_tensor(node) and value(node).dim() > 0 and surely_equal([value(node).numel()], [channels])


def _from_inputs(node: Any, channels: int, depth: int = _MOST_DEPTH) -> Any:
    """A node as a formula over the graph's inputs, or None."""
    if depth == 0 or node.kwargs or not _is_vector(node, channels):
        return None
    if node.op == "placeholder":
        return node
    if node.target in _RESHAPES:
        return _from_inputs(node.args[0], channels, depth)
    if node.target is not CONVERT and not has_tag(node, torch.Tag.pointwise):
        return None
    operands = {each: _from_inputs(each, channels, depth - 1) for each in node.all_input_nodes}
    if None in operands.values() or has_tag(node, torch.Tag.nondeterministic_seeded):
        return None
    return Operation(node.target, tuple(fx.node.map_arg(node.args, operands.__getitem__)))


def formula_of(node: fx.Node, channels: int) -> Formula:
    """The values, in float32, of a tensor with one number for each channel, or one for all."""
    whole = _from_inputs(node, channels) or node
    return whole if value(node).dtype == torch.float32 else Operation(CONVERT, (whole, torch.float32))


def _times(first: Formula, second: Formula) -> Formula:
    if isinstance(first, float):
        if isinstance(second, float):
            return first * second
        return second if first == 1 else Operation(aten.mul.Tensor, (second, first))
    return Operation(aten.mul.Tensor, (first, second))


def _plus(first: Formula, second: Formula) -> Formula:
    if isinstance(first, float):
        if isinstance(second, float):
            return first + second
        return second if first == 0 else Operation(aten.add.Tensor, (second, first))
    return Operation(aten.add.Tensor, (first, second))


def is_affine_step(node: fx.Node, image: fx.Node) -> bool:
    """Whether this arithmetic scales or shifts the image, if its other operand is small enough."""
    other = node.args[node.args[0] is image]
    in_order = node.args[0] is image or node.target not in (_SUB, _DIV)
    usual = not isinstance(other, (int, float)) or (other != 0 and math.isfinite(other))
    return in_order and usual and other is not image and not node.kwargs


def outline_of(operand: fx.Node, image: fx.Node) -> list[int]:
    return [*[1] * (value(image).dim() - value(operand).dim()), *value(operand).shape]


def is_small(operand: Any, image: fx.Node) -> bool:
    """Whether it is the same for all of an image's pixels."""
    if not is_tensor(operand):
        return isinstance(operand, (int, float))
    pixels = outline_of(operand, image)[2:]
    return value(operand).device == value(image).device and surely_equal(pixels, [1] * (value(image).dim() - 2))


def composed(scale: Formula, shift: Formula, target: Any, term: Formula) -> tuple[Formula, Formula]:
    """The scale and the shift after one more step of arithmetic."""
    if target in (ADD, _SUB):
        return scale, _plus(shift, term if target is ADD else _times(-1.0, term))
    if target is _DIV:
        term = 1 / term if isinstance(term, float) else Operation(aten.reciprocal.default, (term,))
    return _times(scale, term), 0.0 if shift == 0 else _times(shift, term)


class Layer(NamedTuple):
    node: fx.Node
    scale: Formula
    shift: Formula
    length: int  # Of each.
    place: int  # Of the scale among the node's arguments. The shift comes next.


# Layers that have the same formulas, each with its own leaves.
Group = list[tuple[Layer, list[fx.Node]]]


def _outline(formula: Any, leaves: list[fx.Node]) -> Hashable:
    """The formula with numbers for its tensors, which are added to `leaves`."""
    if isinstance(formula, Operation):
        return formula.target, *(_outline(each, leaves) for each in formula.arguments)
    if not isinstance(formula, fx.Node):
        return repr(formula)
    if formula not in leaves:
        leaves.append(formula)
    return leaves.index(formula), value(formula).dtype


def _vector(leaf: fx.Node, channels: int, place: fx.Node) -> fx.Node:
    if value(leaf).dim() != 1:
        leaf = insert(place, aten.reshape.default, leaf, [-1])
    return leaf if value(leaf).numel() == channels else insert(place, aten.expand.default, leaf, [channels])


def _joined(group: Group, place: fx.Node) -> dict[Any, fx.Node]:
    """For each leaf of the first layer, that leaf of all layers as one vector."""
    rows = {
        leaf: [_vector(leaves[index], layer.length, place) for layer, leaves in group]
        for index, leaf in enumerate(group[0][1])
    }
    if len(group) == 1:
        return {leaf: vector for leaf, (vector,) in rows.items()}
    joined, length = {}, sum(layer.length for layer, _ in group)
    for dtype in dict.fromkeys(value(leaf).dtype for leaf in rows):
        alike = [leaf for leaf in rows if value(leaf).dtype == dtype]
        whole = insert(place, aten.cat.default, [vector for leaf in alike for vector in rows[leaf]])
        # PyTorch's own kernel takes many tensors at once. Inductor would compile a loop for each.
        whole.meta["should_fallback"] = True
        for index, leaf in enumerate(alike):
            joined[leaf] = insert(place, aten.slice.Tensor, whole, 0, index * length, (index + 1) * length)
    return joined


def _compute(group: Group) -> None:
    """Gives each layer its scale and shift."""
    first, _ = group[0]
    place, bounds = first.node, [0, *itertools.accumulate(layer.length for layer, _ in group)]
    known = _joined(group, place)

    def emit(formula: Any) -> Any:
        if isinstance(formula, Operation) and formula not in known:
            known[formula] = insert(place, formula.target, *map(emit, formula.arguments))
        return known[formula] if isinstance(formula, (Operation, fx.Node)) else formula

    for argument, formula in enumerate((first.scale, first.shift), first.place):
        if isinstance(formula, float):
            device = value(first.node).device
            whole = insert(place, aten.full.default, [bounds[-1]], formula, dtype=torch.float32, device=device)
        else:
            whole = emit(formula)
        if len(group) == 1:
            first.node.update_arg(argument, whole)
            continue
        # Otherwise Inductor would compute each slice in a kernel of its own.
        whole = stored(whole, place)
        for (layer, _), (start, end) in zip(group, itertools.pairwise(bounds)):
            layer.node.update_arg(argument, insert(layer.node, aten.slice.Tensor, whole, 0, start, end))


def _count_before_the_peak(group: Group) -> int:
    """Of the first layers. Once those are past, the images are so much smaller that the others' vectors add nothing
    to the peak of memory."""
    layers: list[Any] = [layer.node for layer, _ in group]
    if not all(is_static(each, each.args[0]) for each in layers):
        return len(group)
    loads = [value(each).nbytes + value(each.args[0]).nbytes for each in layers]
    room = max(loads) - _BYTES_OF_A_CHANNEL * sum(layer.length for layer, _ in group)
    return max(place for place, load in enumerate(loads, 1) if load >= room)


def supply_scales_and_shifts(layers: Sequence[Layer]) -> None:
    """The layers are in the graph's order, and have one `place`."""
    groups: dict[Hashable, Group] = defaultdict(list)
    for layer in layers:
        leaves: list[fx.Node] = []
        outlines = _outline(layer.scale, leaves), _outline(layer.shift, leaves), value(layer.node).device
        # Only the graph's inputs are sure to exist before the group's first layer.
        groups[outlines if all(leaf.op == "placeholder" for leaf in leaves) else layer.node].append((layer, leaves))
    for group in groups.values():
        early = _count_before_the_peak(group)
        for part in filter(None, (group[:early], group[early:])):
            _compute(part)
