"""Work so small that its launches cost more than it does."""

import operator
from functools import partial
from typing import Any

import torch
from torch import fx

from .convolutions import FUSED, is_dense_and_unpadded
from .graphs import CONVERT, aten, insert, is_backward, is_static, replace, value

MOST_PRODUCTS = 1 << 23
MOST_UPDATED_ELEMENTS = 1 << 13


def _is_small_product(convolution: Any) -> bool:
    image, weight, result = value([*convolution.args[:2], convolution])
    if not is_static(*convolution.args[:2], convolution):
        return False
    pixels = {*image.shape[2:], *weight.shape[2:], *result.shape[2:]}
    return bool(pixels == {1} and is_dense_and_unpadded(convolution) and len(image) * weight.numel() <= MOST_PRODUCTS)


def _as_sums(convolution: Any) -> fx.Node:
    add = partial(insert, convolution)
    image, weight, bias = convolution.args[:3]
    axes = list(range(2, value(image).dim()))
    rows, filters = (add(CONVERT, add(aten.squeeze.dims, each, axes), torch.float32) for each in (image, weight))
    sums = add(aten.sum.dim_IntList, add(aten.mul.Tensor, add(aten.unsqueeze.default, rows, 1), filters), [2])
    if bias is not None:
        sums = add(aten.add.Tensor, sums, add(CONVERT, bias, torch.float32))
    return add(aten.view.default, add(CONVERT, sums, value(image).dtype), list(value(convolution).shape))


def leave_small_products(graph: fx.Graph) -> list[fx.Node]:
    """Restates convolutions of one pixel, as squeeze-and-excitation has them, and returns their results.

    Large layers flush the cache between these, and then fetching a general kernel's code takes longer than Inductor's
    short one runs.
    """
    results = []
    for convolution in graph.find_nodes(op="call_function", target=FUSED):
        if _is_small_product(convolution):
            results.append(_as_sums(convolution))
            replace(convolution, results[-1])
    return results


def join_updates(graph: fx.Graph) -> None:
    """Has Inductor update small inputs, such as running statistics, in a few kernels and not in one for each."""
    updates: list[Any] = [
        each
        for each in graph.find_nodes(op="call_function", target=aten.copy_.default)
        if not is_backward(each)
        and each.args[1].op == "call_function"
        and isinstance(count := value(each).numel(), int)
        and count <= MOST_UPDATED_ELEMENTS
        and value(each.args[1]).dtype == value(each).dtype != torch.bool
        and value(each.args[1]).shape == value(each).shape
    ]
    if len(updates) < 2 or max(each.args[1] for each in updates) > updates[0]:
        return
    joined = insert(updates[0], aten._foreach_mul.Scalar, [each.args[1] for each in updates], 1)
    for place, update in enumerate(updates):
        update.update_arg(1, insert(update, operator.getitem, joined, place))
