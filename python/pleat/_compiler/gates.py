"""Finds the parts that PyTorch makes of an activation's backward pass, and the sums that a norm's takes after it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import fx

from .formulas import ARITHMETIC, is_affine_step, is_small, outline_of
from .graphs import CONVERT, aten, comes_from, is_tensor, value
from .norms import NORMS

_ACTIVATIONS = {"threshold_backward": "relu", "leaky_relu_backward": "leaky_relu", "silu_backward": "silu"}


class Gate(NamedTuple):
    """The backward pass of an activation."""

    result: fx.Node  # g
    argument: Any = None
    activation: str = "none"
    parameters: tuple[float, ...] = ()


class NormBefore(NamedTuple):
    """A norm that makes a gate's argument."""

    input: Any  # x
    steps: list[Any]  # The arithmetic by which it scales and shifts that.
    dot: fx.Node  # The sum of g times x, less its `mean` if there is one.
    mean: fx.Node | None


def gate_after(gradient: fx.Node) -> Gate | None:
    """One with no activation if none of the known ones follows. None if the gradient itself is needed too."""
    first = min(gradient.users)
    origin = next((each for each in _ACTIVATIONS if comes_from(first, f"aten.{each}")), None)
    if origin is None:
        return Gate(gradient)

    def is_part(node: fx.Node) -> bool:
        return comes_from(node, origin) and node.meta.get("seq_nr") == first.meta.get("seq_nr")

    parts: list[Any] = [first]
    for part in parts:
        parts += [each for each in (*part.users, *part.all_input_nodes) if is_part(each) and each not in parts]
    others = {each for part in parts for each in part.all_input_nodes} - {*parts, gradient}
    arguments = [each for each in others if value(each).dim() > 0]
    has_threshold = any(each.target is aten.le.Scalar and each.args[1] != 0 for each in parts)
    slopes = [each.args[1] for each in parts if each.target is aten.mul.Tensor and comes_from(each, "leaky_relu")]
    if len(arguments) != 1 or has_threshold or not all(isinstance(each, (int, float)) for each in slopes):
        return None
    before_the_last = [gradient, *sorted(parts)[:-1]]
    if not all(user in parts for each in before_the_last for user in each.users):
        return None
    return Gate(max(parts), arguments[0], _ACTIVATIONS[origin], tuple(map(float, slopes)))


def _unconverted(node: Any) -> Any:
    return _unconverted(node.args[0]) if node.target is CONVERT else node


def _in_float32(terms: fx.Node) -> Iterator[fx.Node]:
    converted = (each for each in terms.users if each.target is CONVERT)
    return (each for each in (terms, *converted) if value(each).dtype == torch.float32)


def sums_of(terms: fx.Node) -> list[fx.Node]:
    """Each channel's, over the batch or over each image's pixels."""
    shape, wanted = value(terms).shape, []
    for own in dict.fromkeys([terms, *_in_float32(terms)]):
        views = (each for each in own.users if each.target is aten.view.default and value(each).shape[:-1] == shape[:2])
        wanted += [(own, [0, *range(2, len(shape))]), *((each, [2]) for each in views)]
    users = (user for own, axes in wanted for user in own.users if user.args == (own, axes) and not user.kwargs)
    return [each for each in users if each.target is aten.sum.dim_IntList]


def _steps_between(input: fx.Node, result: Any, rows: int) -> list[Any] | None:
    steps: list[Any] = []
    while (result := _unconverted(result)) is not input:
        if result.target not in ARITHMETIC or not comes_from(result, *NORMS) or value(result).dtype != torch.float32:
            return None
        image, operand = result.args
        has_more_rows = is_tensor(operand) and outline_of(operand, input)[0] > rows
        if not is_affine_step(result, image) or not is_small(operand, input) or has_more_rows:
            return None
        steps.insert(0, result)
        result = image
    return steps or None


def norm_before(gate: Gate) -> NormBefore | None:
    product: Any
    for grad in _in_float32(gate.result):
        for product in (each for each in grad.users if each.target is aten.mul.Tensor and each.args[0] is grad):
            for dot in (each for each in sums_of(product) if comes_from(each, *NORMS)):
                factor = product.args[1]
                input, mean = factor.args if factor.target is aten.sub.Tensor else (factor, None)
                input, rows = _unconverted(input), value(dot).numel() // value(grad).shape[1]
                steps = [] if gate.argument is None else _steps_between(input, gate.argument, rows)
                return None if steps is None else NormBefore(input, steps, dot, mean)
    return None
