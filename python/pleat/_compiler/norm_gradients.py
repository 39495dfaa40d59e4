"""Has the convolution that makes a gradient take it back through an activation, and take the sums of a norm or a bias.

The forward pass made activation(scale * x + shift). With g as the gradient of the activation's argument, the sums are
those of g and of g * x. They move only where the library's plan has a kernel that takes them itself.
"""

import operator
from typing import Any

import torch
from torch import Tensor, fx
from torch.utils.checkpoint import CheckpointPolicy

from .._operators import ops
from .._problems import norm_gradient
from .._shapes import Form
from .convolutions import CHANNELS_LAST, FUSED, forms_of, kernel_for
from .formulas import ADD
from .gates import Gate, NormBefore, gate_after, norm_before, sums_of
from .gradient_sums import as_fused
from .graphs import CONVERT, aten, inlined, insert, is_backward, is_static, replace, stored, value
from .layouts import is_packed

# After a shorter sum, nothing hides SiLU's derivative, and it takes longer than reading the gradient again.
FEWEST_TERMS_FOR_SILU = 1024


def _scale_and_shift(input: Tensor, rows: int, targets: list[Any], *operands: Any) -> tuple[Tensor, Tensor]:
    scale = input.new_ones((rows, input.shape[1], *[1] * (input.dim() - 2)), dtype=torch.float32)
    shift = torch.zeros_like(scale)
    for target, operand in zip(targets, operands, strict=True):
        shift = target(shift, operand)
        scale = scale if target in (ADD, aten.sub.Tensor) else target(scale, operand)
    return scale, shift


def _restate_norm(input: fx.Node, steps: list[Any], rows: int, place: fx.Node) -> list[fx.Node]:
    """Gives the scale and the shift. The forward pass uses them too, so that it makes them beside the statistics, and
    both passes see the same signs."""
    last, targets, operands = steps[-1], [each.target for each in steps], [each.args[1] for each in steps]
    both = [stored(each, last) for each in inlined(last, _scale_and_shift, input, rows, targets, *operands)]
    if not is_backward(last) and "recompute" not in last.meta:
        for each in both:
            each.meta["recompute"] = CheckpointPolicy.MUST_SAVE
    replace(last, insert(last, ADD, insert(last, aten.mul.Tensor, input, both[0]), both[1]))
    return [insert(place, aten.view.default, each, [-1]) for each in both]


def _ones_and_zeros(length: int, place: fx.Node, known: dict[Any, list[fx.Node]]) -> list[fx.Node]:
    """Layers share them, since each takes a launch."""
    device = value(place).device
    if (length, device) not in known:
        both = (insert(place, aten.full.default, [length], each, dtype=torch.float32, device=device) for each in (1, 0))
        known[length, device] = [stored(each, place) for each in both]
    return known[length, device]


def _total(means: Tensor, which: int, centre: Tensor | None, count: int, like: Form) -> Tensor:
    own = means[:, which] if centre is None else means[:, which] - means[:, 0] * centre.flatten()
    return (own * count).view(like.shape).to(like.dtype)


def _pays(convolution: fx.Node, arguments: Any, rows: int, gate: Gate) -> bool:
    (result,) = forms_of([convolution])
    if gate.activation == "silu" and value(arguments[1]).numel() < FEWEST_TERMS_FOR_SILU * result.shape[1]:
        return False
    numbers = Form((rows * result.shape[1],), (1,), torch.float32, result.device)
    forms = forms_of(arguments)
    forms[CHANNELS_LAST:CHANNELS_LAST] = result, numbers, numbers, gate.activation, gate.parameters
    return "_norm" in kernel_for(norm_gradient, forms)


def _lies_alike(input: fx.Node, gradient: fx.Node) -> bool:
    own, other = value([input, gradient])
    same = own.shape == other.shape and own.dtype == other.dtype and own.itemsize == 2
    return same and is_packed(own, True) and is_packed(other, True)


def _input_of(gate: Gate, norm: NormBefore | None) -> fx.Node | None:
    """With no norm, a ReLU's own result serves as x, if it is kept for a weight's gradient anyway."""
    if norm is not None:
        return norm.input  # type: ignore[no-any-return]
    readers = gate.argument.users if gate.activation == "relu" else ()
    is_read = any(
        each.target in (ops.weight_gradient.default, ops.unrounded_weight_gradient.default) for each in readers
    )
    return gate.argument if is_read else None


def _fuse(convolution: Any, constants: dict[Any, list[fx.Node]]) -> None:
    gradient, *others = convolution.users
    # A folded norm's gradient is a view of a product.
    if others or gradient.target is not aten.view.default or value(gradient).shape[:2] != value(convolution).shape[:2]:
        gradient = convolution
    if (gate := gate_after(gradient)) is None or (input := _input_of(gate, norm := norm_before(gate))) is None:
        return
    arguments = convolution.args if convolution.target is FUSED else as_fused(convolution)
    channels = value(gradient).shape[1]
    rows = 1 if norm is None else value(norm.dot).numel() // channels
    if arguments is None or not _lies_alike(input, gradient) or input > convolution:
        return
    if not _pays(convolution, arguments, rows, gate):
        return

    if norm is not None and norm.steps:
        numbers = _restate_norm(input, norm.steps, rows, convolution)
    else:
        numbers = _ones_and_zeros(rows * channels, convolution, constants)
    input = insert(convolution, aten.view.default, input, list(value(convolution).shape))
    own = input, *numbers, gate.activation, gate.parameters
    both = insert(convolution, ops.norm_gradient.default, *arguments[:CHANNELS_LAST], *own, *arguments[CHANNELS_LAST:])
    result, means = (insert(convolution, operator.getitem, both, place) for place in range(2))
    count = value(input).numel() // (rows * channels)
    totals = [(each, 0, None) for each in sums_of(gate.result) if value(each).numel() == rows * channels]
    for total, which, centre in totals + ([] if norm is None else [(norm.dot, 1, norm.mean)]):
        replace(total, inlined(total, _total, means, which, centre, count, *forms_of([total])))
    if gate.result is not gradient:
        dtype = value(gate.result).dtype
        replace(
            gate.result, gradient if dtype == value(gradient).dtype else insert(gate.result, CONVERT, gradient, dtype)
        )
    replace(convolution, result)


def fuse_norm_gradients(graph: fx.Graph) -> None:
    """It comes after the choice of layouts, which knows only operators with one result."""
    constants: dict[Any, list[fx.Node]] = {}
    for convolution in [each for each in graph.nodes if each.target in (ops.input_gradient.default, FUSED)]:
        if is_backward(convolution) and convolution.users and is_static(*convolution.args[:2], convolution):
            _fuse(convolution, constants)
    graph.eliminate_dead_code()
