"""Takes a norm's statistics, or a pool's means, from the convolution that makes its input, which saves reading that."""

import math
import operator
from typing import Any, NamedTuple

import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .._operators import ops
from .convolutions import CHANNELS_LAST, FUSED
from .graphs import CONVERT, aten, insert, is_backward, is_static, replace, value


# For less, tallies and their merging take longer than a pool's own pass.
LEAST_POOLED_BYTES, FEWEST_POOLED_PIXELS = 48 << 20, 512
# In a group. The kernels for fewer take no tallies, and Inductor reads a result again more quickly than the library.
FEWEST_CHANNELS = 32


class Statistics(NamedTuple):
    per_image: bool  # As a group norm's are. A batch norm's are of the whole batch.
    reductions: list[fx.Node]


def is_large_pool(mean: Any) -> bool:
    image = value(mean.args[0])
    if mean.kwargs or not is_static(mean.args[0]) or image.itemsize != 2:
        return False
    return bool(image.nbytes >= LEAST_POOLED_BYTES and math.prod(image.shape[2:]) >= FEWEST_POOLED_PIXELS)


def _is_worth_taking(reduction: Any, convolution: Any) -> bool:
    if reduction.target is aten.var_mean.correction:
        return bool(value(reduction.args[0]).dtype == torch.float32 and reduction.kwargs.get("correction") == 0)
    return is_large_pool(reduction) and statically_known_true(value(convolution.args[1]).shape[1] >= FEWEST_CHANNELS)


def _source_of(reduction: Any) -> tuple[fx.Node, bool] | None:
    """The convolution of whose result this takes each channel's moments, and whether it takes each image's."""
    source, axes = (*reduction.args, reduction.kwargs.get("dim"))[:2]
    if source.target is CONVERT and value(source).dtype == torch.float32:
        source = source.args[0]
    while source.target is aten.clone.default:
        source = source.args[0]
    if source.target is not FUSED or is_backward(source) != is_backward(reduction):
        return None
    if not axes or not _is_worth_taking(reduction, source):
        return None
    rank = value(source).dim()
    kept = set(range(rank)) - {axis % rank for axis in axes}
    return (source, 0 in kept) if kept in ({1}, {0, 1}) and statically_known_true(value(source).numel() > 0) else None


def find_statistics(graph: fx.Graph) -> dict[fx.Node, Statistics]:
    """For each convolution that can give them, the reductions that it would replace. It gives only one kind."""
    found: dict[fx.Node, Statistics] = {}
    kinds = aten.var_mean.correction, aten.mean.dim
    for reduction in (each for kind in kinds for each in graph.find_nodes(op="call_function", target=kind)):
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


def _take_row(picked: fx.Node, moments: fx.Node, row: Any) -> None:
    rows = _shaped_like(picked, insert(picked, aten.select.int, moments, 0, row))
    # A statistic that leaves the graph must share no memory with the other.
    replace(picked, insert(picked, aten.clone.default, insert(picked, CONVERT, rows, value(picked).dtype)))


def fuse_statistics(found: dict[fx.Node, Statistics]) -> None:
    """It comes after the choice of layouts, which knows only operators with one result."""
    for convolution, (per_image, reductions) in found.items():
        arguments = *convolution.args[:CHANNELS_LAST], per_image, *convolution.args[CHANNELS_LAST:]
        both = insert(convolution, ops.measured_convolution.default, *arguments)
        result, moments = (insert(convolution, operator.getitem, both, place) for place in range(2))
        replace(convolution, result)
        for reduction in reductions:
            if reduction.target is aten.mean.dim:
                _take_row(reduction, moments, 1)
                continue
            for picked in list(reduction.users):
                _take_row(picked, moments, picked.args[1])
            reduction.graph.erase_node(reduction)
