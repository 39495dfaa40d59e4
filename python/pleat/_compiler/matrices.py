"""Convolutions with a 1x1 filter as products of matrices. What takes tensors here is for graphs.inlined()."""

from typing import Any

import torch
from torch import Tensor

from .._operators import ops
from .._shapes import plain_settings
from .convolutions import (
    ACTIVATION,
    FUSED,
    JOINED,
    NO_PROLOGUE,
    PROLOGUE,
    RESIDUAL,
    UPSAMPLE,
    is_dense_and_unpadded,
    settings_of,
)
from .graphs import is_static, value

# Hopper's kernels read two images in place if the first one's pixels have whole lines.
LINE_BYTES = 128


def is_matrix_product(convolution: Any) -> bool:
    """Of one image as it is, in a 16-bit type, with static lengths and any stride."""
    if convolution.target is not FUSED or not is_static(*convolution.args[:2], convolution):
        return False
    if any(each is not None for each in convolution.args[JOINED : PROLOGUE + 1]):
        return False
    weight = value(convolution.args[1])
    plain = is_dense_and_unpadded(convolution) and not convolution.args[UPSAMPLE]
    static = all(isinstance(each, int) for each in settings_of(convolution).stride)
    return bool(plain and static and set(weight.shape[2:]) == {1} and weight.itemsize == 2)


def is_linear(convolution: Any) -> bool:
    return convolution.args[RESIDUAL] is None and convolution.args[ACTIVATION] == "none"


def affine_map(
    weight: Tensor, bias: Tensor | None, scale: Tensor | None, shift: Tensor | None
) -> tuple[Tensor, Tensor]:
    """The matrix and the addend of a linear one with its epilogue, in float32."""
    rows = weight.flatten(1).float()
    if scale is not None and shift is not None:
        return rows * scale.unsqueeze(1), shift
    return rows, rows.new_zeros(len(rows)) if bias is None else bias.float()


def sum_of_outer_products(first: Tensor, second: Tensor) -> Tensor:
    """Of each pixel's channels in two images, in float32."""
    size = [first.shape[1], second.shape[1], *[1] * (first.dim() - 2)]
    sums: Tensor = ops.unrounded_weight_gradient(first, second, size, False, *plain_settings(first.dim() - 2))
    return sums.flatten(1)


def product(first: Tensor, second: Tensor) -> Tensor:
    """Of two matrices in float32. PyTorch's own might round them to TF32."""
    return sum_of_outer_products(first.unsqueeze(0), second.t().unsqueeze(0))


def scale_for(largest: Tensor) -> Tensor:
    """Numbers that are divided by it fill float16's range, so the small ones keep their bits."""
    return largest.clamp_min(2.0**-100) * 2.0**-14


def rounded(numbers: Tensor, dtype: torch.dtype) -> Tensor:
    """To that type's precision, but still in float32. Inductor would drop a conversion there and back."""
    last_place = round(torch.finfo(dtype).eps * 2**23)
    return ((numbers.view(torch.int32) + last_place // 2) & -last_place).view(torch.float32)


def joined_product(
    first: Tensor, second: Tensor, weight: Tensor, scale: Tensor, shift: Tensor, specialize: bool
) -> Any:
    """Convolves two images as one, with no stride or padding."""
    epilogue, prologue = (scale, shift, None, "none", ()), (second, *NO_PROLOGUE[1:])
    settings = plain_settings(first.dim() - 2, specialize=specialize)
    return FUSED(first, weight, None, *epilogue, (), *prologue, False, *settings)
