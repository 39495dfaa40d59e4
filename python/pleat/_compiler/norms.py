"""Group norm in parts that suit a channels-last image."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._inductor.decomposition import select_decomp_table

from .graphs import aten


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
