"""A convolution with its epilogue, as an operator and as the module that fuse() puts in a graph."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.conv import _ConvNd

from ._functional import is_batched, refuse_tangent, settings_of
from ._library import ACTIVATIONS, Direction
from ._operators import autocast, define, differentiate, ops
from ._plans import Fusion, describe, plan_for, run
from ._prepared import prepared
from ._shapes import SETTINGS_SCHEMA, Settings, check_alike, check_shape, empty, output_format, output_shape

# The ways to write a residual add. They differ in the sum's type and memory format.
ADDITIONS: dict[str, Callable[[Tensor, Any], Tensor]] = {
    "y + r": lambda y, r: y + r,
    "r + y": lambda y, r: r + y,
    "y += r": lambda y, r: y.add_(r),
}


def _new_output(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    activation: str,
    _: bool,
    *settings: Any,
) -> Tensor:
    check_alike(input, residual)
    check_alike(weight, bias)
    if weight.device != input.device:
        check_alike(input, weight)
    if activation not in ACTIVATIONS:
        raise RuntimeError(f"The activation is '{activation}', but must be one of {list(ACTIVATIONS)}.")
    shape = output_shape(input.shape, weight.shape, Settings(*settings))
    check_shape(bias, shape[1:2], "bias")
    check_shape(residual, shape, "residual")
    return empty(input, shape, output_format(input, weight))


def _can_be_prepared(weight: Tensor, bias: Tensor | None) -> bool:
    # A tensor made in inference mode does not count its changes. One with gaps changes its strides when it is rounded.
    counted = not weight.is_inference() and (bias is None or not bias.is_inference())
    return counted and (weight.is_contiguous() or weight.movedim(1, -1).is_contiguous())


def _fused_convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    activation: str,
    prepare: bool,
    *settings: Any,
) -> Tensor:
    """The weight and bias are rounded to the input's type. With `prepare`, that is done once."""
    output = _new_output(input, weight, bias, residual, activation, prepare, *settings)
    if residual is not None:
        residual = residual.contiguous(memory_format=output_format(input, weight))
    fusion = Fusion(bias is not None, residual is not None, activation, prepare and _can_be_prepared(weight, bias))
    if fusion.prepared_filter:
        form = prepared(describe(Direction.FORWARD, input, weight, output, Settings(*settings), fusion), weight, bias)
        plan, weight, bias = form.plan, form.filter, form.bias
    else:
        weight, bias = weight.to(input.dtype), None if bias is None else bias.to(input.dtype).contiguous()
        plan = plan_for(describe(Direction.FORWARD, input, weight, output, Settings(*settings), fusion))
    return run(plan, output, input=input, filter=weight, bias=bias, residual=residual)


def _no_backward(ctx: Any, grad: Tensor) -> None:
    raise RuntimeError("A model from pleat.fuse() is for inference and has no gradients. Use pleat.convert().")


define(
    "fused_convolution",
    f"Tensor input, Tensor weight, Tensor? bias, Tensor? residual, str activation, bool prepare, {SETTINGS_SCHEMA}",
    _new_output,
    _fused_convolution,
)
differentiate("fused_convolution", _no_backward)


class FusedConvolution(nn.Module):
    """activation(batch_norm(convolution(input)) + residual)"""

    weight: Tensor
    bias: Tensor | None

    def __init__(self, convolution: _ConvNd, specialize: bool) -> None:
        super().__init__()
        self.register_buffer("weight", convolution.weight.detach())
        self.register_buffer("bias", None if convolution.bias is None else convolution.bias.detach())
        self.padding_mode = convolution.padding_mode
        self.margins = convolution._reversed_padding_repeated_twice
        self.settings = settings_of(
            convolution.kernel_size,
            convolution.stride,
            convolution.padding if self.padding_mode == "zeros" else 0,
            convolution.dilation,
            convolution.groups,
            convolution.output_padding,
            convolution.transposed,
            specialize,
        )
        self.batch_norm = False
        self.addition: str | None = None  # A key of ADDITIONS.
        self.activation = "none"

    def extra_repr(self) -> str:
        return f"{list(self.weight.shape)}, batch_norm={self.batch_norm}, addition={self.addition!r}, activation={self.activation}"

    def fold(self, norm: Any) -> bool:
        """Folds a batch norm into the weight and bias, unless they would leave their type's range."""
        groups = self.settings.groups
        channels = self.weight.shape[1] * groups if self.settings.transposed else self.weight.shape[0]
        if norm.num_features != channels:
            return False
        scale = (norm.running_var.double() + norm.eps).rsqrt() * (1 if norm.weight is None else norm.weight)
        bias = ((0 if self.bias is None else self.bias) - norm.running_mean.double()) * scale
        bias = (bias + (0 if norm.bias is None else norm.bias)).to(self.weight.dtype)
        if self.settings.transposed:
            scale = scale.view(groups, -1).repeat_interleave(len(self.weight) // groups, dim=0)
        scale = scale.view(*scale.shape, *[1] * (self.weight.dim() - scale.dim()))
        weight = torch.empty_like(self.weight).copy_(self.weight * scale)
        if not (weight.isfinite().all() and bias.isfinite().all()):
            return False
        self.weight, self.bias, self.batch_norm = weight, bias, True
        return True

    def _fits_the_epilogue(self, input: Tensor, residual: object) -> bool:
        return (
            isinstance(residual, Tensor)
            and (residual.dtype, residual.device) == (input.dtype, input.device)
            and list(residual.shape) == output_shape(input.shape, self.weight.shape, self.settings)
            and residual.is_contiguous(memory_format=output_format(input, self.weight))
        )

    def _convolve(self, input: Tensor, residual: Tensor | None, activation: str) -> Tensor:
        refuse_tangent(input, "input")
        if residual is not None:
            refuse_tangent(residual, "residual")
        # torch.compile's CUDA graphs allow an operator to keep no memory between calls.
        prepare = not torch.compiler.is_compiling()
        output: Tensor = ops.fused_convolution(
            input, self.weight, self.bias, residual, activation, prepare, *self.settings
        )
        return output

    def forward(self, input: Tensor, residual: Any = None) -> Tensor:
        batched = is_batched(input, self.weight.dim() - 2)
        if self.batch_norm and not batched:
            raise ValueError(f"The input has the size {list(input.shape)}, but a folded batch norm needs a batch.")
        if self.padding_mode != "zeros":
            input = nn.functional.pad(input, self.margins, self.padding_mode)
        if input.device.type != "meta" and torch.is_autocast_enabled(input.device.type):
            input = autocast(input, input.device.type)
        else:
            check_alike(input, self.weight)

        if self.addition is None or (batched and self._fits_the_epilogue(input, residual)):
            output = self._convolve(input if batched else input.unsqueeze(0), residual, self.activation)
            return output if batched else output.squeeze(0)
        # The residual is a number, is broadcast, or has another type or format.
        output = self._convolve(input if batched else input.unsqueeze(0), None, "none")
        output = ADDITIONS[self.addition](output if batched else output.squeeze(0), residual)
        return output if self.activation == "none" else getattr(nn.functional, self.activation)(output)
