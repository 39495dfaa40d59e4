"""Computes each operator on real tensors, with no regard for autograd."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from . import _problems
from ._plans import Launcher, launcher_for
from ._shapes import Settings, form_of


def convolution(input: Tensor, weight: Tensor, bias: Tensor | None, settings: Settings) -> Tensor:
    forms = form_of(input), form_of(weight), None if bias is None else form_of(bias)
    return launcher_for(_problems.convolution, *forms, settings).run(input, input, weight, None, bias)


def _launcher_of(describe: Callable[..., _problems.Problem], arguments: Sequence[Any]) -> Launcher:
    return launcher_for(describe, *[form_of(each) if isinstance(each, Tensor) else each for each in arguments])


def _as_the_result(image: Tensor, launcher: Launcher) -> Tensor:
    """The library reads it with the result's strides."""
    shape, strides, *_ = launcher.problem.result
    if image.stride() == strides:
        return image
    alike = all(size <= 1 or ours == theirs for size, ours, theirs in zip(shape, strides, image.stride()))
    return image if alike else image.new_empty_strided(shape, strides).copy_(image)


def _fused(launcher: Launcher, arguments: Sequence[Any], **more: Any) -> Tensor:
    input, weight, bias, scale, shift, residual, _, _, _, joined, input_scale, input_shift, *_ = arguments
    residual = None if residual is None else _as_the_result(residual, launcher)
    prologue = joined, input_scale, input_shift
    return launcher.run(input, input, weight, None, bias, residual, scale, shift, *prologue, **more)


def fused_convolution(*arguments: Any) -> Tensor:
    """activation(scale * convolution + shift + residual + bias). The arguments are as _problems has them."""
    return _fused(_launcher_of(_problems.fused_convolution, arguments), arguments)


def measured_convolution(*arguments: Any) -> tuple[Tensor, Tensor]:
    """The same, and each channel's variances and means, with a row for each image or one for the batch."""
    launcher = _launcher_of(_problems.measured_convolution, arguments)
    moments = arguments[0].new_empty(launcher.problem.statistics_shape(), dtype=torch.float32)
    addresses = moments.data_ptr() + moments.nbytes // 2, moments.data_ptr()
    return _fused(launcher, arguments, moments=addresses), moments


def norm_gradient(*arguments: Any) -> tuple[Tensor, Tensor]:
    """Takes the same, as the gradient of activation(scale * x + shift), back through the activation. Gives that, g, and
    each channel's means of g and of g * x."""
    launcher = _launcher_of(_problems.norm_gradient, arguments)
    input, scale, shift = arguments[-7:-4]
    norm = _as_the_result(input, launcher), scale.contiguous(), shift.contiguous()
    means = input.new_empty(launcher.problem.statistics_shape(), dtype=torch.float32)
    addresses = tuple(each.data_ptr() for each in norm)
    return _fused(launcher, arguments, moments=(means.data_ptr(), 0), norm=addresses), means


def convolution_into(*arguments: Any) -> None:
    _fused(_launcher_of(_problems.convolution_into, arguments), arguments, result=arguments[-2])


def input_gradient(
    grad: Tensor, weight: Tensor, size: tuple[int, ...], channels_last: bool, settings: Settings
) -> Tensor:
    launcher = launcher_for(_problems.input_gradient, form_of(grad), form_of(weight), size, channels_last, settings)
    return launcher.run(grad, None, weight, grad)


def weight_gradient(
    grad: Tensor, input: Tensor, size: tuple[int, ...], channels_last: bool, settings: Settings
) -> Tensor:
    launcher = launcher_for(_problems.weight_gradient, form_of(grad), form_of(input), size, channels_last, settings)
    return launcher.run(grad, input, None, grad)


def unrounded_weight_gradient(grad: Tensor, input: Tensor, *others: Any) -> Tensor:
    launcher = launcher_for(_problems.unrounded_weight_gradient, form_of(grad), form_of(input), *others)
    return launcher.run(grad, input, None, grad)


def bias_gradient(grad: Tensor) -> Tensor:
    return launcher_for(_problems.bias_gradient, form_of(grad)).run(grad, None, None, grad)
