"""Moves a norm or a gate, and an activation after it, into the convolution that reads them.

Inductor would make them one pass, as the library does where that is quicker. So they move only where the library's plan
has a kernel that runs them itself.
"""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import torch
from torch import fx

from .._problems import fused_convolution
from .._shapes import Form, packed
from .activations import activation_of
from .convolutions import CHANNELS_LAST, FUSED, PROLOGUE, UPSAMPLE, forms_of, kernel_for
from .formulas import (
    ARITHMETIC,
    Formula,
    Layer,
    composed,
    formula_of,
    is_affine_step,
    is_small,
    outline_of,
    supply_scales_and_shifts,
)
from .graphs import (
    CONVERT,
    COPIES,
    aten,
    has_tag,
    insert,
    is_backward,
    is_static,
    is_tensor,
    put_off,
    surely_equal,
    value,
)
from .layouts import is_packed


class Prologue(NamedTuple):
    source: fx.Node
    steps: list[tuple[Any, Any]]  # Each is an operator and its other operand.
    activation: str = "none"
    parameters: tuple[float, ...] = ()

    def scale_count(self) -> int:
        images, channels = value(self.source).shape[:2]
        apart = any(is_tensor(each) and outline_of(each, self.source)[0] > 1 for _, each in self.steps)
        return int(images * channels if apart else channels)


def _ancestors(image: fx.Node) -> Iterator[fx.Node]:
    """Of its own size, back through elementwise operators."""
    node: fx.Node | None = image
    while node is not None and (node.target in (CONVERT, *COPIES) or has_tag(node, torch.Tag.pointwise)):
        alike = (each for each in node.all_input_nodes if is_tensor(each))
        node = next((each for each in alike if surely_equal(value(each).shape, value(image).shape)), None)
        if node is not None:
            yield node


def _is_only_for_backward(node: fx.Node) -> bool:
    return is_backward(node) or (node.target is aten.alias.default and all(map(_is_only_for_backward, node.users)))


def _between(path: list[fx.Node], convolution: fx.Node) -> Prologue | None:
    """The path leads from a stored tensor to the convolution's input."""
    prologue, last, inside = Prologue(path[0], []), path[0], []
    while last is not path[-1]:
        node: Any = path[path.index(last) + 1]
        is_open = prologue.activation == "none"
        if is_open and (found := activation_of(last)) is not None and found[2][-1] in path:
            name, parameters, parts = found
            prologue = prologue._replace(activation=name, parameters=parameters)
        elif node.target in (CONVERT, *COPIES) and value(node).dtype in (value(path[0]).dtype, torch.float32):
            parts = [node]
        elif is_open and node.target in ARITHMETIC and is_affine_step(node, last):
            prologue.steps.append((node.target, node.args[node.args[0] is last]))
            parts = [node]
        else:
            return None
        # A norm also takes its statistics from the copies of its input.
        inside += parts if prologue.steps else []
        last = parts[-1]
    users = [user for each in inside for user in each.users if not _is_only_for_backward(user)]
    alone = all(user in inside or user is convolution for user in users)
    small = all(is_small(each, last) for _, each in prologue.steps)
    fits = prologue.steps and prologue.activation != "clamp" and convolution.args.count(last) == 1
    return prologue if alone and small and fits else None


def _prologue_of(convolution: Any, joined: Container[fx.Node]) -> Prologue | None:
    image = convolution.args[0]
    if is_backward(convolution) or convolution.args[UPSAMPLE] or value(image).itemsize != 2:
        return None
    path = [*reversed(list(_ancestors(image))), image]
    source = path[0]
    given = source.op == "placeholder" and is_packed(value(source), True)
    lies_in_memory = (source.target is FUSED or source in joined or given) and value(source).dtype == value(image).dtype
    return _between(path, convolution) if lies_in_memory else None


def _runs_in_the_kernel(convolution: Any, prologue: Prologue) -> bool:
    if not is_static(*convolution.args[:2], convolution):
        return False
    arguments = forms_of(convolution.args)
    image: Form = arguments[0]
    numbers = Form((prologue.scale_count(),), (1,), torch.float32, image.device)
    arguments[0] = packed(image, image.shape, True)
    arguments[PROLOGUE : CHANNELS_LAST + 1] = numbers, numbers, prologue.activation, prologue.parameters, True
    return "_mapped" in kernel_for(fused_convolution, arguments)


def _layer_of(convolution: fx.Node, prologue: Prologue) -> Layer:
    count, shape = prologue.scale_count(), value(prologue.source).shape
    affine: tuple[Formula, Formula] = 1.0, 0.0
    for target, operand in prologue.steps:
        if not is_tensor(operand):
            affine = composed(*affine, target, float(operand))
            continue
        if count > shape[1] and value(operand).numel() < count:
            operand = insert(convolution, aten.expand.default, operand, [*shape[:2], *[1] * (len(shape) - 2)])
        affine = composed(*affine, target, formula_of(operand, count))
    return Layer(convolution, *affine, count, PROLOGUE)


def fuse_prologues(graph: fx.Graph, joined: Container[fx.Node]) -> set[fx.Node]:
    """`joined` are the concatenations that nothing will copy. Returns the convolutions that now have a prologue."""
    layers = []
    inputs: list[Any] = []
    for convolution in graph.find_nodes(op="call_function", target=FUSED):
        if (prologue := _prologue_of(convolution, joined)) and _runs_in_the_kernel(convolution, prologue):
            layers.append(_layer_of(convolution, prologue))
            inputs.append(convolution.args[0])
            convolution.update_arg(0, prologue.source)
            convolution.update_arg(PROLOGUE + 2, prologue.activation)
            convolution.update_arg(PROLOGUE + 3, prologue.parameters)
    supply_scales_and_shifts(layers)
    graph.eliminate_dead_code()
    # The weight's gradient needs the mapped image, so the backward pass makes it.
    for each in inputs:
        if each.users:
            put_off(each)
    return {each.node for each in layers}
