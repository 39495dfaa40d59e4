"""Takes a norm's statistics from the convolution that makes its input, which saves reading that input once."""

import operator
from typing import Any, NamedTuple

import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .._operators import ops
from .convolutions import CHANNELS_LAST, FUSED
from .graphs import CONVERT, aten, insert, is_backward, replace, value


class Statistics(NamedTuple):
    per_image: bool  # As a group norm's are. A batch norm's are of the whole batch.
    reductions: list[fx.Node]


def _source_of(reduction: Any) -> tuple[fx.Node, bool] | None:
    """The convolution of whose result this is each channel's variance and mean, in float32, and if each image's."""
    source, axes = (*reduction.args, reduction.kwargs.get("dim"))[:2]
    if value(source).dtype != torch.float32 or reduction.kwargs.get("correction") != 0 or axes is None:
        return None
    if source.target is CONVERT:
        source = source.args[0]
    while source.target is aten.clone.default:
        source = source.args[0]
    if source.target is not FUSED or is_backward(source) != is_backward(reduction):
        return None
    rank = value(source).dim()
    kept = set(range(rank)) - {axis % rank for axis in axes}
    return (source, 0 in kept) if kept in ({1}, {0, 1}) and statically_known_true(value(source).numel() > 0) else None


def find_statistics(graph: fx.Graph) -> dict[fx.Node, Statistics]:
    """For each convolution that can give them, the reductions that it would replace. It gives only one kind."""
    found: dict[fx.Node, Statistics] = {}
    for reduction in graph.find_nodes(op="call_function", target=aten.var_mean.correction):
        if (match := _source_of(reduction)) is not None:
            source, per_image = match
            if found.setdefault(source, Statistics(per_image, [])).per_image == per_image:
                found[source].reductions.append(reduction)
    return found


def _shaped_like(picked: fx.Node, rows: fx.Node) -> fx.Node:
    if value(picked).dim() == 1:
        return insert(picked, aten.select.int, rows, 0, 0)
    for _ in range(value(picked).dim() - 2):
        rows = insert(picked, aten.unsqueeze.default, rows, -1)
    return rows


def fuse_statistics(found: dict[fx.Node, Statistics]) -> None:
    """It comes after the choice of layouts, which knows only operators with one result."""
    for convolution, (per_image, reductions) in found.items():
        arguments = *convolution.args[:CHANNELS_LAST], per_image, *convolution.args[CHANNELS_LAST:]
        both = insert(convolution, ops.measured_convolution.default, *arguments)
        result, moments = (insert(convolution, operator.getitem, both, place) for place in range(2))
        replace(convolution, result)
        for reduction in reductions:
            picked: Any
            for picked in list(reduction.users):
                rows = _shaped_like(picked, insert(picked, aten.select.int, moments, 0, picked.args[1]))
                # A statistic that leaves the graph must share no memory with the other.
                replace(picked, insert(picked, aten.clone.default, rows))
            reduction.graph.erase_node(reduction)
