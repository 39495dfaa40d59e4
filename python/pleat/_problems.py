"""Checks each operator's operands, and says what it computes. The arguments are the operator's, with forms for tensors."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from ._library import ACTIVATIONS, PARAMETERS, Direction, Per, Scale
from ._shapes import Form, Settings, check_alike, check_shape, is_channels_last, output_shape, packed, plain_settings


class Fusion(NamedTuple):
    bias: bool = False
    scale_and_shift: bool = False
    residual: bool = False
    activation: str = "none"
    scales: tuple[Scale, ...] = (Scale.NONE,) * 3  # Of an fp8 input, weight and output.
    parameters: Sequence[float] = ()  # The activation's.
    moments: Per = Per.NONE  # Of each channel.


class Prologue(NamedTuple):
    scale_and_shift: Per = Per.NONE
    activation: str = "none"
    slope: float = 0
    joined: Form | None = None  # Its channels follow the input's.


class Norm(NamedTuple):
    """The result goes back through its activation."""

    per: Per = Per.NONE
    activation: str = "none"
    slope: float = 0


class Problem(NamedTuple):
    """A gradient takes the place of the tensor that it is the gradient of."""

    direction: Direction
    input: Form
    weight: Form
    output: Form
    result: Form
    settings: Settings
    fusion: Fusion = Fusion()
    upsample: Sequence[int] = ()  # For each axis, if the input is upsampled.
    prologue: Prologue = Prologue()
    unrounded: bool = False  # A weight gradient in float32, with no TF32.
    norm: Norm = Norm()

    def statistics_shape(self) -> tuple[int, ...] | None:
        """Of its second result: the variances and the means, or each row's two means for a norm."""
        images, channels = self.output.shape[:2]
        if self.norm.per:
            return images if self.norm.per == Per.IMAGE else 1, 2, channels
        return (2, images if self.fusion.moments == Per.IMAGE else 1, channels) if self.fusion.moments else None


def _check_activation(activation: str, parameters: Sequence[float]) -> None:
    if activation not in ACTIVATIONS:
        raise RuntimeError(f"The activation is '{activation}', but must be one of {list(ACTIVATIONS)}.")
    if len(parameters) != len(names := PARAMETERS.get(activation, ())):
        raise RuntimeError(f"The activation '{activation}' takes the parameters {list(names)}, not {list(parameters)}.")


def _check_scale_and_shift(input: Form, scale: Form | None, shift: Form | None, length: int, prefix: str = "") -> None:
    if (scale is None) != (shift is None):
        raise RuntimeError(f"Only one of the {prefix}scale and the {prefix}shift is given, but each needs the other.")
    check_alike(input._replace(dtype=torch.float32), scale, shift)
    check_shape(scale, (length,), f"{prefix}scale")
    check_shape(shift, (length,), f"{prefix}shift")


def _per(image: Form, scale: Form | None, shift: Form | None, prefix: str) -> Per:
    """The scale and the shift have a number for each channel, or for each image and channel."""
    images, channels = image.shape[:2]
    per = Per.NONE if scale is None else Per.BATCH if tuple(scale.shape) == (channels,) else Per.IMAGE
    _check_scale_and_shift(image, scale, shift, images * channels if per == Per.IMAGE else channels, prefix)
    return per


def _prologue(
    input: Form, scale: Form | None, shift: Form | None, activation: str, parameters: Sequence[float]
) -> Prologue:
    _check_activation(activation, parameters)
    return Prologue(_per(input, scale, shift, "input_"), activation, parameters[0] if parameters else 0)


def _concatenation(input: Form, joined: Form) -> Form:
    images, channels, *pixels = input.shape
    check_shape(joined, (images, *joined.shape[1:2], *pixels), "joined input")
    return packed(input, (images, channels + joined.shape[1], *pixels), False)


def fused_convolution(
    input: Form,
    weight: Form,
    bias: Form | None,
    scale: Form | None,
    shift: Form | None,
    residual: Form | None,
    activation: str,
    parameters: Sequence[float],
    upsample: Sequence[int],
    joined: Form | None,
    input_scale: Form | None,
    input_shift: Form | None,
    input_activation: str,
    input_parameters: Sequence[float],
    channels_last: bool,
    settings: Settings,
) -> Problem:
    check_alike(input, weight, bias, residual, joined)
    whole = input if joined is None else _concatenation(input, joined)
    _check_activation(activation, parameters)
    if upsample and len(upsample) != len(input.shape) - 2:
        raise RuntimeError(f"The upsampling is {list(upsample)}, but must be empty or have a factor for each axis.")
    large = [*whole.shape[:2], *map(operator.mul, whole.shape[2:], upsample)] if upsample else whole.shape
    output = packed(input, output_shape(large, weight.shape, settings), channels_last)
    _check_scale_and_shift(input, scale, shift, output.shape[1])
    check_shape(bias, output.shape[1:2], "bias")
    check_shape(residual, output.shape, "residual")
    fusion = Fusion(bias is not None, scale is not None, residual is not None, activation, parameters=parameters)
    prologue = _prologue(whole, input_scale, input_shift, input_activation, input_parameters)._replace(joined=joined)
    return Problem(Direction.FORWARD, input, weight, output, output, settings, fusion, upsample, prologue)


def measured_convolution(*arguments: Any) -> Problem:
    """The arguments are fused_convolution's, with `per_image` before the last two."""
    *others, per_image, channels_last, settings = arguments
    others += channels_last, settings
    problem = fused_convolution(*others)
    return problem._replace(fusion=problem.fusion._replace(moments=Per.IMAGE if per_image else Per.BATCH))


def norm_gradient(*arguments: Any) -> Problem:
    """The arguments are fused_convolution's, with the norm's five before the last two."""
    *others, input, scale, shift, activation, parameters, channels_last, settings = arguments
    others += channels_last, settings
    problem = fused_convolution(*others)
    check_alike(problem.result, input)
    check_shape(input, problem.result.shape, "norm's input")
    _check_activation(activation, parameters)
    return problem._replace(norm=Norm(_per(input, scale, shift, "norm_"), activation, *parameters[:1]))


def convolution_into(*arguments: Any) -> Problem:
    """The arguments are fused_convolution's, with the result in place of `channels_last`."""
    *others, result, settings = arguments
    others += False, settings
    problem = fused_convolution(*others)
    check_alike(problem.input, result)
    check_shape(result, problem.output.shape, "result")
    return problem._replace(output=result, result=result)


def convolution(input: Form, weight: Form, bias: Form | None, settings: Settings) -> Problem:
    channels_last = is_channels_last(input) or is_channels_last(weight)
    nothing = None, None, None, "none", (), (), None, None, None, "none", ()
    return fused_convolution(input, weight, bias, *nothing, channels_last, settings)


def input_gradient(grad: Form, weight: Form, size: Sequence[int], channels_last: bool, settings: Settings) -> Problem:
    check_alike(grad, weight)
    check_shape(grad, output_shape(size, weight.shape, settings), "output's gradient")
    result = packed(grad, size, channels_last)
    return Problem(Direction.DATA_GRADIENT, result, weight, grad, result, settings)


def weight_gradient(grad: Form, input: Form, size: Sequence[int], channels_last: bool, settings: Settings) -> Problem:
    check_alike(grad, input)
    check_shape(grad, output_shape(input.shape, size, settings), "output's gradient")
    result = packed(grad, size, channels_last)
    return Problem(Direction.WEIGHT_GRADIENT, input, result, grad, result, settings)


def unrounded_weight_gradient(*arguments: Any) -> Problem:
    """The arguments are weight_gradient's."""
    problem = weight_gradient(*arguments)
    return problem._replace(result=problem.result._replace(dtype=torch.float32), unrounded=True)


def bias_gradient(grad: Form) -> Problem:
    check_alike(grad)
    rank = len(grad.shape) - 2
    if not 1 <= rank <= 3:
        raise RuntimeError(f"The output's gradient has {rank + 2} dimensions, but must have 3 to 5.")
    # Any convolution with this output will do, and the simplest scales each channel.
    channels = grad.shape[1]
    settings = plain_settings(rank, groups=channels)
    weight, result = packed(grad, (channels, 1, *[1] * rank), False), packed(grad, (channels,), False)
    return Problem(Direction.BIAS_GRADIENT, grad, weight, grad, result, settings)
