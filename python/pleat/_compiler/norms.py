"""Norms in parts that read a channels-last image as seldom as they can."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx
from torch._inductor.decomposition import select_decomp_table

from .graphs import CONVERT, aten, comes_from, has_backward, is_backward, is_static, is_tensor, store_once, value

# A norm's backward pass uses the gradient under its activation twice. Inductor would store that if it read more than
# four tensors. It reads six, but four of them have only a number for each channel.
BACKWARD_OPTIONS = {"realize_reads_threshold": 6}
NORMS = "batch_norm", "group_norm"
_MASKS = aten.le.Scalar, aten.gt.Scalar


def _group_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    batch: int,
    channels: int,
    _: int,
    groups: int,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """PyTorch reduces each group at once, which reads a few channels of every pixel. This first reduces each channel, in
    whole rows, and then combines the channels of a group."""
    values = input.to(torch.promote_types(input.dtype, torch.float32))
    variances, means = torch.var_mean(values, list(range(2, input.dim())), correction=0)
    grouped = batch, groups, channels // groups
    means = means.reshape(grouped)
    mean = means.mean(2, keepdim=True)
    inverse = ((variances.reshape(grouped) + (means - mean).square()).mean(2, keepdim=True) + eps).rsqrt()

    def spread(numbers: Tensor) -> Tensor:
        return numbers.reshape(-1, channels, *[1] * (input.dim() - 2))

    scale = spread(inverse.expand(grouped))
    result = (values - spread(mean.expand(grouped))) * (scale if weight is None else scale * spread(weight))
    if bias is not None:
        result = result + spread(bias)
    # The backward pass takes the statistics in the input's type.
    return result.to(input.dtype), mean.squeeze(2).to(input.dtype), inverse.squeeze(2).to(input.dtype)


def decompositions() -> dict[Any, Callable[..., Any]]:
    """Inductor's, but for the group norm of an image."""
    table = select_decomp_table()
    usual = table[aten.native_group_norm.default]

    def group_norm(input: Tensor, *arguments: Any) -> Any:
        return (_group_norm if input.dim() > 2 and input.numel() > 0 else usual)(input, *arguments)

    return {**table, aten.native_group_norm.default: group_norm}


def _rectified(result: Any) -> Any:
    """What a ReLU or a LeakyReLU made this of, if it has the same sign. Else it is the result itself."""
    if result.target is aten.relu.default:
        return result.args[0]
    chosen = result.args[0] if result.target is CONVERT else result
    if chosen.target is not aten.where.self or not comes_from(chosen, "leaky_relu") or is_backward(chosen):
        return result
    _, positive, negative = chosen.args
    if not isinstance(slope := negative.args[1], (int, float)) or slope < 0:
        return result
    return positive.args[0] if positive.target is CONVERT else positive


def mask_by_norms(graph: fx.Graph) -> None:
    """The gradient of a ReLU or LeakyReLU after a norm gets its mask from the norm's input, which the norm's gradient
    reads anyway."""
    mask: Any
    for mask in (each for kind in _MASKS for each in graph.find_nodes(op="call_function", target=kind)):
        result = mask.args[0].args[0] if mask.args[0].target is CONVERT else mask.args[0]
        normed = _rectified(result)
        if is_backward(mask) and mask.args[1] == 0 and normed is not result and comes_from(normed, *NORMS):
            mask.update_arg(0, normed)


def _is_running_sum(node: Any) -> bool:
    """Of two whole tensors, and a term of a later sum."""
    if node.target is not aten.add.Tensor or not all(map(is_tensor, node.args)) or not is_static(node, *node.args):
        return False
    whole = all(value(each).shape == value(node).shape for each in node.args)
    return whole and any(each.target is aten.add.Tensor for each in node.users)


def store_running_sums(graph: fx.Graph) -> None:
    """Inductor keeps up to four terms of a transformer's running sum, and adds them anew for each layer norm."""
    if has_backward(graph):
        return
    norm: Any
    for norm in graph.find_nodes(op="call_function", target=aten.var_mean.correction):
        total = norm.args[0].args[0] if norm.args[0].target is CONVERT else norm.args[0]
        if comes_from(norm, "layer_norm") and _is_running_sum(total):
            store_once(total)
