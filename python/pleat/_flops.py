"""Makes FlopCounterMode count Pleat's operators by PyTorch's own formulas, so that converting changes no count."""

from functools import partial
from typing import Any

import torch
from torch.utils.flop_counter import conv_flop_count, flop_registry, register_flop_formula

from . import _fp8 as _fp8
from ._operators import gathered, ops


@register_flop_formula(
    [ops.convolution, ops.fused_convolution, ops.measured_convolution, ops.norm_gradient, ops.scaled_convolution]
)
def _forward(*arguments: Any, out_shape: Any) -> int:
    input, weight, *_, settings = gathered(arguments)
    output: Any = out_shape if isinstance(out_shape, torch.Size) else out_shape[0]
    return conv_flop_count(input, weight, output, settings.transposed)


def _backward(of_weight: bool, *arguments: Any, out_val: torch.Tensor) -> Any:
    grad, other, *_, settings = gathered(arguments)
    input, weight = (other, out_val) if of_weight else (out_val, other)
    unread, mask = [None] * 4, (not of_weight, of_weight, False)
    arguments = grad, input, weight, *unread, settings.transposed, None, settings.groups, mask
    return flop_registry[torch.ops.aten.convolution_backward](*arguments, out_val=(input, weight, None))


register_flop_formula(ops.input_gradient, get_raw=True)(partial(_backward, False))
register_flop_formula([ops.weight_gradient, ops.unrounded_weight_gradient], get_raw=True)(partial(_backward, True))
