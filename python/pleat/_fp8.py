"""torch.ops.pleat.scaled_convolution: the forward pass over fp8 operands."""

import math

import torch
from torch import Tensor

from ._library import ACTIVATIONS, FP8_TYPES, PARAMETERS, Direction, Scale
from ._operators import define
from ._plans import launcher_for
from ._problems import Fusion, Problem
from ._shapes import SETTINGS_SCHEMA, Form, Settings, check_shape, form_of, is_channels_last, output_shape, packed


def _check(form: Form | None, name: str, dtype: torch.dtype, device: torch.device) -> None:
    if form is not None and form.device != device:
        raise RuntimeError(f"Expected all tensors to be on the same device, but found {device} and {form.device}.")
    if form is not None and form.dtype != dtype:
        raise RuntimeError(f"The {name} has the type {form.dtype}, but must have {dtype}.")


def _scale_of(form: Form | None, name: str, device: torch.device, channels: int = 1) -> Scale:
    if form is None:
        return Scale.NONE
    _check(form, name, torch.float32, device)
    count = math.prod(form.shape)
    if count == 1:
        return Scale.TENSOR
    if count != channels:
        choice = "" if channels == 1 else f", or one for each of the {channels} output channels"
        raise RuntimeError(f"The {name} has the size {list(form.shape)}, but must have one element{choice}.")
    return Scale.CHANNEL


def scaled_convolution(
    input: Form,
    weight: Form,
    bias: Form | None,
    input_scale: Form | None,
    weight_scale: Form | None,
    output_scale: Form | None,
    out_dtype: torch.dtype,
    activation: str,
    settings: Settings,
) -> Problem:
    if input.dtype not in FP8_TYPES:
        raise RuntimeError(f"The input has the type {input.dtype}, but must have one of {list(FP8_TYPES)}.")
    if out_dtype not in (torch.float16, torch.bfloat16, *FP8_TYPES):
        raise RuntimeError(f"The out_dtype is {out_dtype}, but must be float16, bfloat16 or an 8-bit float.")
    if activation not in (plain := [each for each in ACTIVATIONS if each not in PARAMETERS]):
        raise RuntimeError(f"The activation is '{activation}', but must be one of {plain}.")
    _check(weight, "weight", input.dtype, input.device)
    _check(bias, "bias", torch.float16 if out_dtype in FP8_TYPES else out_dtype, input.device)
    shape = output_shape(input.shape, weight.shape, settings)
    check_shape(bias, shape[1:2], "bias")
    scales = (
        _scale_of(input_scale, "input_scale", input.device),
        _scale_of(weight_scale, "weight_scale", input.device, shape[1]),
        _scale_of(output_scale, "output_scale", input.device),
    )
    output = packed(input._replace(dtype=out_dtype), shape, is_channels_last(input) or is_channels_last(weight))
    fusion = Fusion(bias=bias is not None, activation=activation, scales=scales)
    return Problem(Direction.FORWARD, input, weight, output, output, settings, fusion)


def _launch(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    input_scale: Tensor | None,
    weight_scale: Tensor | None,
    output_scale: Tensor | None,
    out_dtype: torch.dtype,
    activation: str,
    settings: Settings,
) -> Tensor:
    scales = [None if each is None else each.contiguous() for each in (input_scale, weight_scale, output_scale)]
    forms = [None if each is None else form_of(each) for each in (weight, bias, *scales)]
    launcher = launcher_for(scaled_convolution, form_of(input), *forms, out_dtype, activation, settings)
    addresses = tuple(0 if each is None else each.data_ptr() for each in scales)
    return launcher.run(input, input, weight, None, bias, scales=addresses)


define(
    scaled_convolution,
    _launch,
    "Tensor input, Tensor weight, Tensor? bias, Tensor? input_scale, Tensor? weight_scale, Tensor? output_scale, "
    f"ScalarType out_dtype, str activation, {SETTINGS_SCHEMA}",
    torch.Tag.needs_fixed_stride_order,
)
