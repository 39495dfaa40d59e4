"""Restates a linear layer as a 1x1 convolution where an epilogue would save a pass over its result.

Each row becomes an image of one pixel. So do the steps that follow, which is how fuse_epilogues() then finds them.
"""

from typing import Any

import torch
from torch import fx

from .._shapes import plain_settings
from .activations import activation_of
from .convolutions import plain_convolution
from .formulas import ADD
from .graphs import CONVERT, aten, has_backward, insert, is_part_of_batch_norm, is_static, is_tensor, replace, value

# Fewer rows make it a product with a vector, whose time goes to reading the weight.
FEWEST_ROWS = 16
# After a longer sum, the pass that is saved is small beside the product, at which PyTorch's kernels are quicker.
MOST_FEATURES = 1024
# A GELU takes longer in an epilogue than in a pass, unless its tensor is too large for the cache.
LEAST_BYTES_FOR_GELU = 16 << 20


def _is_quick_on(device: torch.device) -> bool:
    """Only Hopper's kernels have been timed against PyTorch's products. The emulator stands for them in tests."""
    if device.type != "cuda":
        return device.type == "cpu"
    return not torch.version.hip and torch.cuda.get_device_capability(device) == (9, 0)


def _suits(product: Any) -> bool:
    *bias, rows, columns = product.args
    if product.kwargs or not is_static(*product.args) or value(product).dtype not in (torch.float16, torch.bfloat16):
        return False
    is_weight = (
        columns.target is aten.permute.default and columns.args[1] == [1, 0] and value(columns).t().is_contiguous()
    )
    in_vectors = all(length % 8 == 0 for length in value(columns).shape) and value(rows).is_contiguous()
    has_bias_of_a_row = all(value(each).shape == value(product).shape[1:] for each in bias)
    count, features = value(rows).shape
    is_quick = count >= FEWEST_ROWS and features <= MOST_FEATURES and _is_quick_on(value(rows).device)
    return is_weight and in_vectors and has_bias_of_a_row and is_quick


def _has_rows_of(node: Any, product: fx.Node) -> bool:
    if not is_tensor(node) or not is_static(node):
        return False
    own, rows = value([node, product])
    return bool(own.shape[-1:] == rows.shape[-1:] and own.numel() == rows.numel() and own.is_contiguous())


def _is_step(node: Any, product: fx.Node) -> bool:
    """Its operands have the product's rows, or are one row."""
    row = value(product).shape[1:]
    known = node.target in (aten.view.default, CONVERT, ADD) or is_part_of_batch_norm(node)
    others = [each for each in node.all_input_nodes if not _has_rows_of(each, product)]
    return (
        known and _has_rows_of(node, product) and all(is_tensor(each) and value(each).shape == row for each in others)
    )


def _steps_after(product: fx.Node) -> list[Any]:
    """Up to an activation or a second use. There are none unless they have an activation or a batch norm, since Inductor
    adds a residual in the kernel that reads the sum."""
    steps: list[Any] = [product]
    while (found := activation_of(steps[-1])) is None:
        users = list(steps[-1].users)
        if len(users) != 1 or not _is_step(users[0], product):
            return steps[1:] if any(map(is_part_of_batch_norm, steps)) else []
        steps += users
    name, _, parts = found
    pays = "gelu" not in name or value(product).nbytes >= LEAST_BYTES_FOR_GELU
    if not pays or not all(user in parts for each in (steps[-1], *parts[:-1]) for user in each.users):
        return []
    return [*steps[1:], *parts, *(each for each in parts[-1].users if each.target is CONVERT)]


def _restate(product: Any, steps: list[Any], specialize: bool) -> None:
    def as_images(tensor: fx.Node, before: fx.Node) -> fx.Node:
        return insert(before, aten.view.default, tensor, [-1, value(tensor).shape[-1], 1])

    *bias, rows, columns = product.args
    operands = as_images(rows, product), as_images(columns.args[0], product), *(bias or [None])
    twins = {product: plain_convolution(product, operands, plain_settings(1, specialize=specialize))}
    for step in steps:
        if step.target is aten.view.default:
            twins[step] = twins[step.args[0]]
            continue
        own = {each: twins.get(each) or as_images(each, step) for each in step.all_input_nodes}
        twins[step] = insert(step, step.target, *fx.node.map_arg(step.args, own.__getitem__), **step.kwargs)
        twins[step].meta["original_aten"] = step.meta.get("original_aten")
    for step in reversed(steps):
        replace(step, insert(step, aten.view.default, twins[step], list(value(step).shape)))


def take_linears(graph: fx.Graph, specialize: bool) -> None:
    if has_backward(graph):  # It would need the results that an epilogue does not store.
        return
    for product in [each for each in graph.nodes if each.target in (aten.mm.default, aten.addmm.default)]:
        if _suits(product) and (steps := _steps_after(product)):
            _restate(product, steps, specialize)
    graph.eliminate_dead_code()
