"""torch.ops.pleat: the convolution, its three gradients, and the fused convolutions that the compiler emits."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from . import _launches, _problems
from ._shapes import SETTINGS_SCHEMA, Settings, form_of

registry = torch.library.Library("pleat", "DEF")
ops = torch.ops.pleat
_COUNT = len(Settings._fields)


def gathered(arguments: Sequence[Any]) -> Sequence[Any]:
    """An operator's arguments as Pleat's functions take them: hashable, and with the settings as one."""
    if len(arguments) < _COUNT:
        return arguments
    arguments = [tuple(each) if isinstance(each, list) else each for each in arguments]
    count = _COUNT if isinstance(arguments[-1], str) else _COUNT - 1  # The dispatcher leaves out a default.
    return *arguments[:-count], Settings(*arguments[-count:])


def define(
    describe: Callable[..., _problems.Problem],
    launch: Callable[..., Any],
    schema: str,
    *tags: torch.Tag,
    returns: str = "Tensor",
) -> None:
    def allocate(*arguments: Any) -> Any:
        problem = describe(*[form_of(each) if isinstance(each, Tensor) else each for each in gathered(arguments)])
        if returns == "()":
            return None
        form = problem.result
        result = torch.empty_strided(form.shape, form.strides, dtype=form.dtype, device=form.device)
        shape = problem.statistics_shape()
        return result if shape is None else (result, result.new_empty(shape, dtype=torch.float32))

    name = describe.__name__
    registry.define(f"{name}({schema}) -> {returns}", tags=[torch.Tag.pt2_compliant_tag, *tags])
    torch.library.register_fake(f"pleat::{name}", allocate, lib=registry)
    for key in ("CPU", "CUDA"):
        registry.impl(name, lambda *arguments: launch(*gathered(arguments)), key)


_OPERANDS = "Tensor input, Tensor weight, Tensor? bias"
_EPILOGUE = "Tensor? scale, Tensor? shift, Tensor? residual, str activation, float[] parameters"
_PROLOGUE = "Tensor? joined, Tensor? input_scale, Tensor? input_shift, str input_activation, float[] input_parameters"
_RESULT = f"bool channels_last, {SETTINGS_SCHEMA}"
# Inductor then lays out each operand as the graph has it, which is how the back end chooses layouts.
_ORDERED = torch.Tag.needs_fixed_stride_order

define(_problems.convolution, _launches.convolution, f"{_OPERANDS}, {SETTINGS_SCHEMA}='zeros'")
_FUSED = f"{_OPERANDS}, {_EPILOGUE}, int[] upsample, {_PROLOGUE}"
define(_problems.fused_convolution, _launches.fused_convolution, f"{_FUSED}, {_RESULT}", _ORDERED)
define(
    _problems.measured_convolution,
    _launches.measured_convolution,
    f"{_FUSED}, bool per_image, {_RESULT}",
    _ORDERED,
    returns="(Tensor, Tensor)",
)
_NORM = "Tensor norm_input, Tensor norm_scale, Tensor norm_shift, str norm_activation, float[] norm_parameters"
define(
    _problems.norm_gradient,
    _launches.norm_gradient,
    f"{_FUSED}, {_NORM}, {_RESULT}",
    _ORDERED,
    returns="(Tensor, Tensor)",
)
define(
    _problems.convolution_into,
    _launches.convolution_into,
    f"{_FUSED}, Tensor(a!) result, {SETTINGS_SCHEMA}",
    _ORDERED,
    returns="()",
)
define(
    _problems.input_gradient,
    _launches.input_gradient,
    f"Tensor grad, Tensor weight, SymInt[] size, {_RESULT}",
    _ORDERED,
)
_WEIGHT_GRADIENT = f"Tensor grad, Tensor input, SymInt[] size, {_RESULT}"
define(_problems.weight_gradient, _launches.weight_gradient, _WEIGHT_GRADIENT, _ORDERED)
define(_problems.unrounded_weight_gradient, _launches.unrounded_weight_gradient, _WEIGHT_GRADIENT, _ORDERED)
define(_problems.bias_gradient, _launches.bias_gradient, "Tensor grad", _ORDERED)


def autocast(tensor: Any, device_type: str) -> Any:
    """What autocast makes of an argument of torch.nn.functional.conv2d."""
    eligible = isinstance(tensor, Tensor) and tensor.is_floating_point() and tensor.dtype != torch.float64
    return (
        tensor.to(torch.get_autocast_dtype(device_type)) if eligible and tensor.device.type == device_type else tensor
    )


def _convolution_under_autocast(device_type: str, *arguments: Any) -> Any:
    cast = [autocast(each, device_type) for each in arguments]
    with torch.autocast(device_type, enabled=False):
        return ops.convolution(*cast)


# torch.library.register_autocast would fix the type, which is the user's to choose.
registry.impl("convolution", partial(_convolution_under_autocast, "cpu"), "AutocastCPU")
registry.impl("convolution", partial(_convolution_under_autocast, "cuda"), "AutocastCUDA")
