"""Has convolutions whose results are joined along the channels write them in place, so that nothing copies them."""

import itertools
import operator
from collections.abc import Container
from typing import Any

from torch import fx
from torch._higher_order_ops.auto_functionalize import auto_functionalized_v2

from .._operators import ops
from .convolutions import CHANNELS_LAST, FUSED, RESIDUAL
from .graphs import aten, insert, is_backward, is_view, value
from .layouts import VECTOR_BYTES, is_packed, watching

_INTO = ops.convolution_into.default


def _can_be_a_slice(piece: Any, watched: Container[fx.Node]) -> bool:
    if piece.target is not FUSED or piece in watched or any(map(is_view, piece.users)):
        return False
    # The library reads a residual with its result's strides, so either would need a copy.
    as_residual = any(each.target is FUSED and each.args[RESIDUAL] is piece for each in piece.users)
    keeps_vectors = value(piece).shape[1] * value(piece).itemsize % VECTOR_BYTES == 0
    return bool(piece.args[RESIDUAL] is None and not as_residual and keeps_vectors)


def _fits(join: Any, watched: Container[fx.Node]) -> bool:
    pieces, axis = (*join.args, join.kwargs.get("dim", 0))[:2]
    whole = value(join)
    if axis % whole.dim() != 1 or not all(isinstance(size, int) and size > 0 for size in whole.shape):
        return False
    alike = len(set(pieces)) == len(pieces) > 1 and all(value(each).dtype == whole.dtype for each in pieces)
    return alike and is_packed(whole, True) and all(_can_be_a_slice(each, watched) for each in pieces)


def _write(piece: fx.Node, whole: fx.Node, start: int, end: int) -> fx.Node:
    """`whole`, with the piece in these channels. The graph stays functional, and Inductor makes the write in place."""
    arguments = dict(zip((each.name for each in _INTO._schema.arguments), piece.args, strict=True))
    del arguments[_INTO._schema.arguments[CHANNELS_LAST].name]
    place = {"_result_base_index": 0, "_result_slice_dim": 1, "_result_slice_start": start, "_result_slice_end": end}
    written = insert(piece, auto_functionalized_v2, _INTO, **arguments, **place, _all_bases=[whole])
    return insert(piece, operator.getitem, written, 1)


def _join_in_place(join: Any) -> None:
    pieces, form = join.args[0], value(join)
    bounds = itertools.pairwise([0, *itertools.accumulate(value(each).shape[1] for each in pieces)])
    channels: dict[Any, tuple[int, int]] = dict(zip(pieces, bounds))
    first = min(channels)
    versions = [insert(first, aten.new_empty_strided.default, first.args[0], list(form.shape), list(form.stride()))]
    for piece in sorted(channels):
        versions.append(_write(piece, versions[-1], *channels[piece]))
    join.replace_all_uses_with(versions[-1])
    join.graph.erase_node(join)
    for piece in sorted(channels, reverse=True):
        for user in list(piece.users):
            # To keep an older version for a user, Inductor would copy it.
            newest = max(each for each in versions if each < user)
            user.replace_input_with(piece, insert(user, aten.slice.Tensor, newest, 1, *channels[piece]))
        piece.graph.erase_node(piece)


def fuse_concatenations(graph: fx.Graph) -> None:
    """It comes last, since it needs the layouts. A backward pass would keep every version of the whole."""
    if any(map(is_backward, graph.nodes)):
        return
    _, watched = watching(graph)
    for join in graph.find_nodes(op="call_function", target=aten.cat.default):
        if _fits(join, watched):
            _join_in_place(join)
