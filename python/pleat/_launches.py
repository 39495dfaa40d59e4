"""Computes each operator on real tensors, with no regard for autograd."""

from torch import Tensor

from . import _problems
from ._plans import Launcher, launcher_for
from ._shapes import Settings, form_of


def convolution_launcher(input: Tensor, weight: Tensor, bias: Tensor | None, settings: Settings) -> Launcher:
    bias_form = None if bias is None else form_of(bias)
    return launcher_for(_problems.convolution, form_of(input), form_of(weight), bias_form, settings)


def convolution(input: Tensor, weight: Tensor, bias: Tensor | None, settings: Settings) -> Tensor:
    return convolution_launcher(input, weight, bias, settings).run(input, input, weight, None, bias)


def fused_convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    scale: Tensor | None,
    shift: Tensor | None,
    residual: Tensor | None,
    activation: str,
    channels_last: bool,
    settings: Settings,
) -> Tensor:
    """activation(scale * convolution + shift + residual + bias)"""
    forms = [None if each is None else form_of(each) for each in (weight, bias, scale, shift, residual)]
    launcher = launcher_for(_problems.fused_convolution, form_of(input), *forms, activation, channels_last, settings)
    shape, strides, *_ = launcher.problem.result
    if residual is not None and residual.stride() != strides:
        # The library reads it with the result's strides.
        if any(size > 1 and ours != theirs for size, ours, theirs in zip(shape, strides, residual.stride())):
            residual = residual.new_empty_strided(shape, strides).copy_(residual)
    return launcher.run(input, input, weight, None, bias, residual, scale, shift)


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


def bias_gradient(grad: Tensor) -> Tensor:
    return launcher_for(_problems.bias_gradient, form_of(grad)).run(grad, None, None, grad)
