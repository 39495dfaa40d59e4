"""Takes a batch norm's statistics from the convolution that makes its input, which saves reading that input once."""

import operator
from typing import Any

import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .._operators import ops
from .convolutions import FUSED
from .graphs import CONVERT, aten, insert, is_backward, replace, value


def _source_of(reduction: Any) -> fx.Node | None:
    """The convolution of whose result this is each channel's variance and mean, in float32."""
    source, axes = (*reduction.args, reduction.kwargs.get("dim"))[:2]
    if value(source).dtype != torch.float32 or reduction.kwargs.get("correction") != 0 or axes is None:
        return None
    if source.target is CONVERT:
        source = source.args[0]
    if source.target is not FUSED or is_backward(source) != is_backward(reduction):
        return None
    rank = value(source).dim()
    all_but_channels = sorted(axis % rank for axis in axes) == [0, *range(2, rank)]
    return source if all_but_channels and statically_known_true(value(source).numel() > 0) else None


def find_statistics(graph: fx.Graph) -> dict[fx.Node, list[fx.Node]]:
    """For each convolution that can give them, the reductions that it would replace."""
    found: dict[fx.Node, list[fx.Node]] = {}
    for reduction in graph.find_nodes(op="call_function", target=aten.var_mean.correction):
        if (source := _source_of(reduction)) is not None:
            found.setdefault(source, []).append(reduction)
    return found


def fuse_statistics(found: dict[fx.Node, list[fx.Node]]) -> None:
    """It comes after the choice of layouts, which knows only operators with one result."""
    for convolution, reductions in found.items():
        both = insert(convolution, ops.measured_convolution.default, *convolution.args)
        result, moments = (insert(convolution, operator.getitem, both, place) for place in range(2))
        replace(convolution, result)
        for reduction in reductions:
            picked: Any
            for picked in list(reduction.users):
                row = insert(picked, aten.select.int, moments, 0, picked.args[1])
                if (rank := value(picked).dim()) > 1:
                    row = insert(picked, aten.view.default, row, [1, -1, *[1] * (rank - 2)])
                # A statistic that leaves the graph must share no memory with the other.
                replace(picked, insert(picked, aten.clone.default, row))
            reduction.graph.erase_node(reduction)
