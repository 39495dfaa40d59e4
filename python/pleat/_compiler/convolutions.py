"""Replaces PyTorch's convolutions and their gradients with Pleat's operators."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor, fx
from torch._higher_order_ops.auto_functionalize import auto_functionalized_v2

from .._convert import objection_to_tensor
from .._operators import gathered, ops
from .._plans import Launcher
from .._problems import Problem
from .._shapes import Settings, form_of
from .graphs import aten, insert, replace, sizes_of, value

FUSED = ops.fused_convolution.default
# The places of some of its arguments.
SCALE, RESIDUAL, ACTIVATION, UPSAMPLE, JOINED, PROLOGUE, CHANNELS_LAST, SETTINGS = 3, 5, 6, 8, 9, 10, 14, 15
_NO_EPILOGUE = None, None, None, "none", ()
NO_PROLOGUE = None, None, None, "none", ()


def settings_of(convolution: Any) -> Settings:
    return Settings._make(convolution.args[SETTINGS:])


def is_dense_and_unpadded(convolution: Any) -> bool:
    settings = settings_of(convolution)
    return settings.groups == 1 and not settings.transposed and not any([*settings.pad_left, *settings.pad_right])


def forms_of(arguments: Sequence[Any]) -> list[Any]:
    return [form_of(each) if isinstance(each, Tensor) else each for each in value(arguments)]


def kernel_for(describe: Callable[..., Problem], arguments: Sequence[Any]) -> str:
    """The name of the one that the library would choose for an operator, given forms for its tensors."""
    problem = describe(*gathered(arguments))
    return Launcher(problem._replace(settings=problem.settings._replace(specialize=False)), False).kernel


def written_into(convolution: fx.Node, target: fx.Node, channels: tuple[int, int] | None = None) -> fx.Node:
    """`target` with the result in it, or in these channels of it. The graph stays functional, and Inductor makes the
    write in place."""
    into = ops.convolution_into.default
    arguments = dict(zip((each.name for each in into._schema.arguments), convolution.args, strict=True))
    del arguments[into._schema.arguments[CHANNELS_LAST].name]
    place = {"_result_base_index": 0}
    if channels is not None:
        place |= {"_result_slice_dim": 1, "_result_slice_start": channels[0], "_result_slice_end": channels[1]}
    written = insert(convolution, auto_functionalized_v2, into, **arguments, **place, _all_bases=[target])
    return insert(convolution, operator.getitem, written, 1)


def _settings(rank: int, arguments: Sequence[Any], specialize: bool) -> Settings:
    stride, padding, dilation, transposed, extra, groups = arguments[:6]
    lists = stride, dilation, padding, padding, extra if transposed else [0]
    return Settings._make(
        [*(list(each) * (rank // len(each)) for each in lists), groups, transposed, specialize, "zeros"]
    )


def _objection(input: fx.Node, weight: fx.Node) -> str | None:
    if not 3 <= value(weight).dim() <= 5:
        return "Pleat has only one to three spatial axes."
    if value(weight).numel() == 0:
        return "Its weight is empty."
    return objection_to_tensor(value(input))


def plain_convolution(before: fx.Node, operands: Sequence[Any], settings: Settings) -> fx.Node:
    """The operands are the input, the weight and the bias."""
    return insert(before, FUSED, *operands, *_NO_EPILOGUE, (), *NO_PROLOGUE, False, *settings)


def _take_forward(node: fx.Node, settings: Settings) -> None:
    replace(node, plain_convolution(node, node.args[:3], settings))


def _take_backward(node: Any, settings: Settings) -> None:
    grad, input, weight = node.args[:3]
    for picked in list(node.users):
        if picked.args[1] == 0:
            gradient = insert(node, ops.input_gradient.default, grad, weight, sizes_of(input, node), False, *settings)
        elif picked.args[1] == 1:
            gradient = insert(node, ops.weight_gradient.default, grad, input, sizes_of(weight, node), False, *settings)
        else:
            # Inductor can make this sum in the kernel that makes the gradient.
            gradient = insert(node, aten.sum.dim_IntList, grad, [0, *range(2, value(grad).dim())])
        replace(picked, gradient)
    node.graph.erase_node(node)


def take_convolutions(graph: fx.Graph, specialize: bool) -> dict[fx.Node, str]:
    """Returns the reason for each convolution that stays with PyTorch."""
    left = {}
    node: Any
    for node in list(graph.nodes):
        if node.target is ops.convolution.default:
            own = Settings(*node.args[3:])
            _take_forward(node, own._replace(specialize=own.specialize or specialize))
        elif node.target in (aten.convolution.default, aten._convolution.default):
            if (reason := _objection(*node.args[:2])) is None:
                _take_forward(node, _settings(value(node).dim() - 2, node.args[3:], specialize))
            else:
                left[node] = reason
        elif node.target is aten.convolution_backward.default and _objection(*node.args[1:3]) is None:
            _take_backward(node, _settings(value(node.args[0]).dim() - 2, node.args[4:], specialize))
    return left
