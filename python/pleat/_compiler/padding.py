"""Moves a padding with zeros into the convolutions that read it, as models from TensorFlow have before each stride."""

from typing import Any

from torch import fx
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .convolutions import FUSED, SETTINGS, settings_of
from .graphs import aten, value


def _only_convolves(user: Any, padded: fx.Node) -> bool:
    if user.target is not FUSED or padded in user.args[1:]:
        return False
    settings = settings_of(user)
    return not settings.transposed and all(isinstance(each, int) for each in (*settings.pad_left, *settings.pad_right))


def _take(padded: Any) -> None:
    source, widths, fill = (*padded.args, padded.kwargs.get("value", 0))[:3]
    rank = value(source).dim() - 2
    if fill != 0 or len(widths) > 2 * rank or not all(isinstance(each, int) and each >= 0 for each in widths):
        return
    # If another operator needs the padded image, the backward pass among them, it may as well be read.
    if not all(_only_convolves(user, padded) for user in padded.users):
        return
    if not statically_known_true(value(source).numel() > 0):
        return
    widths = [*widths, *[0] * (2 * rank - len(widths))]  # They start with the last axis.
    for convolution in list(padded.users):
        settings = settings_of(convolution)
        settings = settings._replace(
            pad_left=[own + more for own, more in zip(settings.pad_left, widths[-2::-2])],
            pad_right=[own + more for own, more in zip(settings.pad_right, widths[::-2])],
        )
        convolution.args = (source, *convolution.args[1:SETTINGS], *settings)
    padded.graph.erase_node(padded)


def fuse_padding(graph: fx.Graph) -> None:
    for padded in reversed(graph.find_nodes(op="call_function", target=aten.constant_pad_nd.default)):
        _take(padded)
