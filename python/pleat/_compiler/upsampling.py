"""Moves a nearest upsampling into the convolutions that read it, which then make fewer products."""

from typing import Any

import torch
from torch import Tensor, fx
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.fx.experimental.proxy_tensor import disable_proxy_modes_tracing

from .convolutions import FUSED, UPSAMPLE, settings_of
from .graphs import CONVERT, aten, has_tag, insert, prims, value


def _constant(node: Any) -> Tensor | None:
    """The values of a node that depends on no input."""
    if node.target not in (prims.iota.default, aten.unsqueeze.default, CONVERT) and not has_tag(
        node, torch.Tag.pointwise
    ):
        return None
    operands = {each: _constant(each) for each in node.all_input_nodes}
    if any(each is None for each in operands.values()):
        return None
    keywords = {key: torch.device("cpu") if key == "device" else each for key, each in node.kwargs.items()}
    return node.target(*fx.node.map_arg(node.args, operands.__getitem__), **keywords)  # type: ignore[no-any-return]


def _factors(node: Any) -> list[int] | None:
    """Inductor has made an upsampling into indexing, in whatever way, so this looks at the indices themselves."""
    if node.target is not aten._unsafe_index.Tensor:
        return None
    small, indices = value(node.args[0]).shape, node.args[1]
    if len(indices) != len(small) or list(indices[:2]) != [None, None] or None in indices[2:]:
        return None
    factors = []
    for axis, (length, index) in enumerate(zip(small[2:], indices[2:])):
        with unset_fake_temporarily(), disable_proxy_modes_tracing():
            places = _constant(index) if isinstance(length, int) and length > 0 else None
            if places is None:
                return None
            factors.append(places.numel() // length)
            repeated = torch.arange(length, device="cpu").repeat_interleave(factors[-1])
            if not torch.equal(places.long(), repeated.view(-1, *[1] * (len(small) - 3 - axis))):
                return None
    return factors


def _take(convolution: Any) -> None:
    between, node = [], convolution.args[0]
    while node.target in (CONVERT, aten.clone.default) and len(node.users) == 1:
        between.append(node)
        node = node.args[0]
    # If another operator needs the large image, the backward pass among them, it may as well be read.
    if len(node.users) > 1 or (factors := _factors(node)) is None or settings_of(convolution).transposed:
        return
    small = node.args[0]
    for each in reversed(between):
        if each.target is CONVERT:
            small = insert(convolution, CONVERT, small, each.args[1])
    convolution.update_arg(0, small)
    convolution.update_arg(UPSAMPLE, factors)


def fuse_upsampling(graph: fx.Graph) -> None:
    for convolution in graph.find_nodes(op="call_function", target=FUSED):
        _take(convolution)
