"""Pools in forms that read fewer bytes, or that Inductor makes quicker kernels of where images are channels-last."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx
from torch._inductor import config, inductor_prims

from .convolutions import RESIDUAL, settings_of
from .graphs import CONVERT, aten, inlined, insert, prims, replace, stored, value
from .matrices import affine_map, is_linear, is_matrix_product
from .small_work import MOST_PRODUCTS
from .statistics import is_large_pool


class _Axis(NamedTuple):
    length: int  # The input's.
    taps: int
    stride: int
    padding: int
    windows: int


def _stretched(pooled: fx.Node, axes: Sequence[_Axis], place: fx.Node) -> fx.Node:
    """Channels-last, with each element repeated as often as the strides say. It costs only index arithmetic."""
    add = partial(insert, place)
    rows, columns = axes
    spread = add(
        aten.unsqueeze.default, add(aten.unsqueeze.default, add(aten.permute.default, pooled, [0, 2, 3, 1]), 2), 4
    )
    repeated = add(aten.expand.default, spread, [-1, -1, rows.stride, -1, columns.stride, -1])
    whole = add(aten.clone.default, repeated, memory_format=torch.contiguous_format)
    return add(aten.view.default, whole, [-1, *(each.windows * each.stride for each in axes), value(pooled).shape[1]])


def _taps_along(axis: _Axis, start: int, place: fx.Node) -> fx.Node:
    """For each position, its tap in the window that starts so many positions before the last one that holds it."""
    add = partial(insert, place)
    options = {"step": 1, "dtype": torch.int32, "device": value(place).device, "requires_grad": False}
    positions = add(prims.iota.default, axis.length, start=axis.padding, **options)
    taps = add(aten.add.Tensor, add(aten.remainder.Scalar, positions, axis.stride), start)
    return add(aten.unsqueeze.default, taps, 1)


def _gradient(grad: fx.Node, winners: fx.Node, axes: Sequence[_Axis], place: fx.Node) -> fx.Node:
    add = partial(insert, place)
    grads, winners = (_stretched(each, axes, place) for each in (grad, winners))
    wide = torch.promote_types(value(grad).dtype, torch.float32)
    zero = add(aten.full.default, [], 0.0, dtype=wide, device=value(grad).device)
    total = None
    for starts in itertools.product(*(range(0, each.taps, each.stride) for each in axes)):
        widths = [0, 0]
        for axis, start in reversed(list(zip(axes, starts))):
            widths += start - axis.padding, axis.length - axis.windows * axis.stride - start + axis.padding
        down, across = (_taps_along(*each, place) for each in zip(axes, starts))
        tap = add(aten.add.Tensor, add(aten.unsqueeze.default, add(aten.mul.Tensor, down, axes[1].taps), 2), across)
        won = add(aten.eq.Tensor, add(aten.constant_pad_nd.default, winners, widths, -1), tap)
        won = add(aten.bitwise_and.Tensor, won, add(aten.lt.Scalar, across, axes[1].taps))
        term = add(aten.where.self, won, add(CONVERT, add(aten.constant_pad_nd.default, grads, widths, 0), wide), zero)
        total = term if total is None else add(aten.add.Tensor, total, term)
    return add(aten.permute.default, stored(add(CONVERT, total, value(grad).dtype), place), [0, 3, 1, 2])


def simplify_pool_gradients(graph: fx.Graph) -> None:
    """Takes a max pool's gradient from the taps that won. Inductor would first turn each into an index, in 64 bits."""
    node: Any
    for node in graph.find_nodes(op="call_function", target=aten.max_pool2d_with_indices_backward.default):
        grad, indices = node.args[0], node.args[-1]
        if indices.target is not inductor_prims._low_memory_max_pool_offsets_to_indices or value(node).dim() != 4:
            continue
        winners, taps, lengths, strides, paddings, dilations = indices.args
        numbers = *value(grad).shape[1:], *taps, *lengths, *strides, *paddings
        if value(node).stride(1) == 1 and set(dilations) == {1} and all(isinstance(each, int) for each in numbers):
            axes = [_Axis(*each) for each in zip(lengths, taps, strides, paddings, value(grad).shape[2:], strict=True)]
            replace(node, _gradient(grad, winners, axes, node))


def _mean_of_product(image: Tensor, *others: Any) -> Tensor:
    rows, shift = affine_map(*others)
    means = image.float().mean(list(range(2, image.dim())))
    return ((means.unsqueeze(1) * rows).sum(2) + shift).to(image.dtype)


def pool_before_widening(graph: fx.Graph) -> None:
    """Each image's mean after a linear 1x1 layer is that layer of the input's mean, which is less to read."""
    node: Any
    for node in graph.find_nodes(op="call_function", target=aten.mean.dim):
        layer, axes = node.args[:2]
        if not is_matrix_product(layer) or not is_linear(layer) or not is_large_pool(node):
            continue
        image, weight = value(layer.args[:2])
        of_pixels = sorted(axis % image.dim() for axis in axes or ()) == list(range(2, image.dim()))
        widens = len(weight) >= 2 * image.shape[1] and set(settings_of(layer).stride) == {1}
        if of_pixels and widens and len(image) * weight.numel() <= MOST_PRODUCTS:
            means = inlined(node, _mean_of_product, *layer.args[:RESIDUAL])
            replace(node, insert(node, aten.view.default, means, list(value(node).shape)))


def unroll_small_means(graph: fx.Graph) -> None:
    """Adds up a small image one axis at a time. Inductor unrolls such short sums, and keeps the channels' vectors."""
    node: Any
    for node in graph.find_nodes(op="call_function", target=aten.mean.dim):
        image, axes, keeps = (*node.args, False)[:3]
        own = value(image)
        if node.kwargs or own.dim() != 4 or sorted(axis % 4 for axis in axes or ()) != [2, 3] or own.stride(1) != 1:
            continue
        if all(isinstance(each, int) and 1 < each < config.unroll_reductions_threshold for each in own.shape[2:]):
            total = insert(node, CONVERT, image, torch.promote_types(own.dtype, torch.float32))
            for axis in (3, 2):
                total = insert(node, aten.sum.dim_IntList, total, [axis], bool(keeps))
            mean = insert(node, aten.div.Tensor, total, own.shape[2] * own.shape[3])
            replace(node, insert(node, CONVERT, mean, own.dtype))
