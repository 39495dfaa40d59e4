"""torch.ops.pleat: the convolution and its three gradients.

Each operator is a function that checks and allocates, which is all that torch.compile needs, and one that computes.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ._library import Direction
from ._plans import Fusion, describe, plan_for, run
from ._shapes import SETTINGS_SCHEMA, Settings, check_alike, check_shape, empty, is_channels_last
from ._shapes import memory_format, output_format, output_shape

_registry = torch.library.Library("pleat", "DEF")
ops = torch.ops.pleat


def define(name: str, arguments: str, allocate: Callable[..., Tensor], compute: Callable[..., Tensor]) -> None:
    _registry.define(f"{name}({arguments}) -> Tensor", tags=[torch.Tag.pt2_compliant_tag])
    torch.library.register_fake(f"pleat::{name}", allocate, lib=_registry)
    for key in ("CPU", "CUDA"):
        _registry.impl(name, compute, key)


def differentiate(name: str, backward: Callable[..., Any], save: Callable[..., None] | None = None) -> None:
    torch.library.register_autograd(f"pleat::{name}", backward, setup_context=save, lib=_registry)


def new_output(input: Tensor, weight: Tensor, bias: Tensor | None, *settings: Any) -> Tensor:
    check_alike(input, weight, bias)
    shape = output_shape(input.shape, weight.shape, Settings(*settings))
    check_shape(bias, shape[1:2], "bias")
    return empty(input, shape, output_format(input, weight))


def _convolution(input: Tensor, weight: Tensor, bias: Tensor | None, *settings: Any) -> Tensor:
    output = new_output(input, weight, bias, *settings)
    problem = describe(Direction.FORWARD, input, weight, output, Settings(*settings), Fusion(bias=bias is not None))
    return run(plan_for(problem), output, input=input, filter=weight, bias=None if bias is None else bias.contiguous())


def _new_input_gradient(
    grad: Tensor, weight: Tensor, size: Sequence[int], channels_last: bool, *settings: Any
) -> Tensor:
    check_alike(grad, weight)
    check_shape(grad, output_shape(size, weight.shape, Settings(*settings)), "output's gradient")
    return empty(grad, size, memory_format(len(size), channels_last))


def _input_gradient(grad: Tensor, weight: Tensor, size: Sequence[int], channels_last: bool, *settings: Any) -> Tensor:
    result = _new_input_gradient(grad, weight, size, channels_last, *settings)
    problem = describe(Direction.DATA_GRADIENT, result, weight, grad, Settings(*settings))
    return run(plan_for(problem), result, output_gradient=grad, filter=weight)


def _new_weight_gradient(
    grad: Tensor, input: Tensor, size: Sequence[int], channels_last: bool, *settings: Any
) -> Tensor:
    check_alike(grad, input)
    check_shape(grad, output_shape(input.shape, size, Settings(*settings)), "output's gradient")
    return empty(grad, size, memory_format(len(size), channels_last))


def _weight_gradient(grad: Tensor, input: Tensor, size: Sequence[int], channels_last: bool, *settings: Any) -> Tensor:
    result = _new_weight_gradient(grad, input, size, channels_last, *settings)
    problem = describe(Direction.WEIGHT_GRADIENT, input, result, grad, Settings(*settings))
    return run(plan_for(problem), result, output_gradient=grad, input=input)


def _new_bias_gradient(grad: Tensor) -> Tensor:
    check_alike(grad)
    if not 3 <= grad.dim() <= 5:
        raise RuntimeError(f"The output's gradient has {grad.dim()} dimensions, but must have 3 to 5.")
    return grad.new_empty(grad.shape[1])


def _bias_gradient(grad: Tensor) -> Tensor:
    result = _new_bias_gradient(grad)
    # Any convolution with this output will do, and the simplest scales each channel.
    ones, zeros = (1,) * (grad.dim() - 2), (0,) * (grad.dim() - 2)
    settings = Settings(ones, ones, zeros, zeros, zeros, len(result), transposed=False, specialize=False)
    problem = describe(Direction.BIAS_GRADIENT, grad, result.view(-1, 1, *ones), grad, settings)
    return run(plan_for(problem), result, output_gradient=grad)


_GRADIENT_SCHEMA = f"SymInt[] size, bool channels_last, {SETTINGS_SCHEMA}"
define("convolution", f"Tensor input, Tensor weight, Tensor? bias, {SETTINGS_SCHEMA}", new_output, _convolution)
define("input_gradient", f"Tensor grad, Tensor weight, {_GRADIENT_SCHEMA}", _new_input_gradient, _input_gradient)
define("weight_gradient", f"Tensor grad, Tensor input, {_GRADIENT_SCHEMA}", _new_weight_gradient, _weight_gradient)
define("bias_gradient", "Tensor grad", _new_bias_gradient, _bias_gradient)


# The first three operators are bilinear, and the derivatives of each are the other two. So every order works.


def _save(ctx: Any, inputs: Sequence[Any], output: Tensor) -> None:
    first, second = inputs[:2]
    # The gradient of each needs only the other.
    ctx.save_for_backward(first if second.requires_grad else None, second if first.requires_grad else None)
    ctx.forms = [(list(tensor.shape), is_channels_last(tensor)) for tensor in (first, second)]
    ctx.settings = inputs[-len(Settings._fields) :]


def _those_needed(ctx: Any, *gradients: Callable[[], Tensor]) -> tuple[Tensor | None, ...]:
    return tuple(gradients[place]() if needed else None for place, needed in enumerate(ctx.needs_input_grad))


def _convolution_backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
    input, weight = ctx.saved_tensors
    return _those_needed(
        ctx,
        lambda: ops.input_gradient(grad, weight, *ctx.forms[0], *ctx.settings),
        lambda: ops.weight_gradient(grad, input, *ctx.forms[1], *ctx.settings),
        lambda: ops.bias_gradient(grad),
    )


def _input_gradient_backward(ctx: Any, like_input: Tensor) -> tuple[Tensor | None, ...]:
    grad, weight = ctx.saved_tensors
    return _those_needed(
        ctx,
        lambda: ops.convolution(like_input, weight, None, *ctx.settings),
        lambda: ops.weight_gradient(grad, like_input, *ctx.forms[1], *ctx.settings),
    )


def _weight_gradient_backward(ctx: Any, like_weight: Tensor) -> tuple[Tensor | None, ...]:
    grad, input = ctx.saved_tensors
    return _those_needed(
        ctx,
        lambda: ops.convolution(input, like_weight, None, *ctx.settings),
        lambda: ops.input_gradient(grad, like_weight, *ctx.forms[1], *ctx.settings),
    )


def _save_shape(ctx: Any, inputs: Sequence[Tensor], output: Tensor) -> None:
    ctx.shape = list(inputs[0].shape)


def _bias_gradient_backward(ctx: Any, like_bias: Tensor) -> Tensor:
    return like_bias.view(-1, *[1] * (len(ctx.shape) - 2)).expand(ctx.shape)


differentiate("convolution", _convolution_backward, _save)
differentiate("input_gradient", _input_gradient_backward, _save)
differentiate("weight_gradient", _weight_gradient_backward, _save)
differentiate("bias_gradient", _bias_gradient_backward, _save_shape)


def autocast(tensor: Tensor, device_type: str) -> Tensor:
    """What autocast makes of an argument of torch.nn.functional.conv2d."""
    eligible = tensor.is_floating_point() and tensor.dtype != torch.float64 and tensor.device.type == device_type
    return tensor.to(torch.get_autocast_dtype(device_type)) if eligible else tensor


def _convolution_under_autocast(device_type: str, *arguments: Any) -> Any:
    cast = [autocast(each, device_type) if isinstance(each, Tensor) else each for each in arguments]
    with torch.autocast(device_type, enabled=False):
        return ops.convolution(*cast)


# torch.library.register_autocast would fix the type, which is the user's to choose.
_registry.impl("convolution", partial(_convolution_under_autocast, "cpu"), "AutocastCPU")
_registry.impl("convolution", partial(_convolution_under_autocast, "cuda"), "AutocastCUDA")
