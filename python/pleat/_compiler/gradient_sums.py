"""Where an input has several uses, as round a residual block, adds the other gradients in a convolution's epilogue.

An input's gradient is the transposed convolution of the output's, and as that it can take a residual.
"""

from typing import Any

from torch import fx

from .._operators import ops
from .._shapes import Settings, output_shape
from .convolutions import FUSED, NO_PROLOGUE
from .graphs import aten, insert, is_tensor, replace, surely_equal, value


def _settings_for(gradient: Any) -> Settings | None:
    """The settings with which the output's gradient and the weight give this, if it has static lengths and pads with zeros."""
    grad, weight, result = value([*gradient.args[:2], gradient])
    own = Settings._make(gradient.args[4:])
    lists = grad.shape[2:], weight.shape, result.shape[2:], *own[:5], [own.groups]
    if own.padding_mode != "zeros" or not all(isinstance(number, int) for numbers in lists for number in numbers):
        return None
    settings = own._replace(transposed=not own.transposed, output_padding=[0] * (grad.dim() - 2))
    if own.transposed:
        reached = output_shape(grad.shape, weight.shape, settings)
        return settings if surely_equal(reached, result.shape) else None
    axes = zip(result.shape[2:], weight.shape[2:], own.stride, own.dilation, own.pad_left, own.pad_right)
    unread = [(size + left + right - gap * (taps - 1) - 1) % stride for size, taps, stride, gap, left, right in axes]
    return settings._replace(output_padding=unread)


def as_fused(gradient: Any, residual: fx.Node | None = None) -> tuple[Any, ...] | None:
    """The arguments with which FUSED gives an input's gradient, if it can."""
    if (settings := _settings_for(gradient)) is None:
        return None
    epilogue = None, None, None, residual, "none", ()
    return *gradient.args[:2], *epilogue, (), *NO_PROLOGUE, gradient.args[3], *settings


def _fuse(gradient: Any) -> None:
    total = next(iter(gradient.users))
    if len(gradient.users) > 1 or total.target is not aten.add.Tensor or total.kwargs:
        return
    other = total.args[total.args[0] is gradient]
    if other is gradient or not is_tensor(other) or not surely_equal(value(other).shape, value(gradient).shape):
        return
    if value(other).dtype == value(gradient).dtype and (arguments := as_fused(gradient, other)) is not None:
        replace(total, insert(total, FUSED, *arguments))
        gradient.graph.erase_node(gradient)


def fuse_gradient_sums(graph: fx.Graph) -> None:
    for gradient in graph.find_nodes(op="call_function", target=ops.input_gradient.default):
        if gradient.users:
            _fuse(gradient)
