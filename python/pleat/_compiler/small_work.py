"""Work so small that its launches cost more than it does."""

import operator
from collections import defaultdict
from functools import partial
from typing import Any

import torch
from torch import fx

from .convolutions import FUSED, is_dense_and_unpadded
from .graphs import CONVERT, aten, has_backward, has_tag, insert, is_backward, is_static, is_view, replace, value

MOST_PRODUCTS = 1 << 23
MOST_UPDATED_ELEMENTS = 1 << 13
MOST_BYTES = 4 << 20


def _is_small(tensor: Any) -> bool:
    return isinstance(count := tensor.numel(), int) and count * tensor.itemsize <= MOST_BYTES


def has_only_small_results(captured: fx.GraphModule) -> bool:
    """Then no product gains as much from being padded as the copies' launches cost."""
    results = (each.meta.get("example_value") for each in captured.graph.nodes if each.op.startswith("call"))
    return all(_is_small(each) for each in results if isinstance(each, torch.Tensor))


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


def _in_one_kernel(tensors: list[fx.Node], before: fx.Node) -> list[fx.Node]:
    joined = insert(before, aten._foreach_mul.Scalar, tensors, 1)
    return [insert(before, operator.getitem, joined, place) for place in range(len(tensors))]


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
    for update, joined in zip(updates, _in_one_kernel([each.args[1] for each in updates], updates[0])):
        update.update_arg(1, joined)


def _way_to(copy: Any) -> list[Any]:
    """From a product, through views and arithmetic with numbers. It is empty if the copy is not of a product."""
    way = [copy]
    while len(way[0].all_input_nodes) == 1 and (is_view(way[0]) or has_tag(way[0], torch.Tag.pointwise)):
        way.insert(0, way[0].all_input_nodes[0])
    is_random = any(has_tag(each, torch.Tag.nondeterministic_seeded) for each in way)
    return way if way[0].target in (aten.mm.default, aten.addmm.default, FUSED) and not is_random else []


def _is_for_batched_products(node: fx.Node) -> bool:
    return all(
        each.target is aten.bmm.default or is_view(each) and _is_for_batched_products(each) for each in node.users
    )


def join_copies(graph: fx.Graph) -> None:
    """Has Inductor copy the small pieces of one product together, as attention's queries, keys and values are."""
    if has_backward(graph):
        return
    siblings = defaultdict(list)
    for copy in graph.find_nodes(op="call_function", target=aten.clone.default):
        if (
            _is_small(value(copy))
            and value(copy).is_contiguous()
            and _is_for_batched_products(copy)
            and (way := _way_to(copy))
        ):
            siblings[way[0]].append(way)
    for first, *others in (each for each in siblings.values() if len(each) > 1):
        for node in (each for way in others for each in way if each > first[-1]):
            first[-1].prepend(node)
        copies, place = [way[-1] for way in (first, *others)], first[-1].next
        # With more dimensions, Inductor may read a result with other strides than it wrote.
        flat = [insert(place, aten.view.default, each, [-1]) for each in copies]
        for copy, own, joined in zip(copies, flat, _in_one_kernel(flat, place)):
            shaped = insert(place, aten.view.default, joined, list(value(copy).shape))
            copy.replace_all_uses_with(shaped, lambda user: user is not own)
