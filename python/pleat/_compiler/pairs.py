"""Makes one product of two 1x1 convolutions whose results are added, as a bottleneck's last and its shortcut's are.

It reads both inputs, with the two filters side by side, so the first result is neither written nor read.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, fx

from .convolutions import ACTIVATION, JOINED, PROLOGUE, RESIDUAL, SETTINGS, settings_of
from .epilogues import Outcome
from .graphs import aten, inlined, insert, is_backward, value
from .matrices import LINE_BYTES, affine_map, is_linear, is_matrix_product, scale_for
from .report import name_of

# Of the result. Less would not pay for the kernel that joins the filters.
LEAST_BYTES = 16 << 20


def _pays(main: Any, side: Any) -> bool:
    """Even on a GPU whose kernels need a copy of the two inputs."""
    result = value(main)
    widths = [value(each.args[0]).shape[1] for each in (main, side)]
    pixels = result.numel() // result.shape[1]
    whole_lines = widths[0] * result.itemsize % LINE_BYTES == 0 and widths[1] % 8 == 0
    return bool(whole_lines and sum(widths) <= min(result.shape[1], pixels // 4) and result.nbytes >= LEAST_BYTES)


def _side_of(main: Any) -> Any:
    side = main.args[RESIDUAL]
    if (
        side is None
        or not is_matrix_product(main)
        or not is_matrix_product(side)
        or is_backward(side) != is_backward(main)
    ):
        return None
    alone = len(side.users) == 1 and main.args.count(side) == 1
    return side if alone and is_linear(side) and _pays(main, side) else None


def _side_by_side(weight: Tensor, *others: Any) -> tuple[Tensor, Tensor, Tensor]:
    """From two convolutions' weights, biases, scales and shifts, to one's weight, scale and shift."""
    (first, first_shift), (second, second_shift) = affine_map(weight, *others[:3]), affine_map(*others[3:])
    rows = torch.cat([first, second], 1)
    scale = scale_for(rows.abs().amax(1))
    joined = (rows / scale.unsqueeze(1)).to(weight.dtype)
    return joined.view(*rows.shape, *weight.shape[2:]), scale, first_shift + second_shift


def _pixels_read(convolution: Any, place: fx.Node) -> fx.Node:
    image: fx.Node = convolution.args[0]
    for axis, stride in enumerate(settings_of(convolution).stride, 2):
        if stride > 1:
            image = insert(place, aten.slice.Tensor, image, axis, 0, value(image).shape[axis], stride)
    return image


def _merge(main: Any, side: Any) -> None:
    weight, scale, shift = inlined(main, _side_by_side, *main.args[1:RESIDUAL], *side.args[1:RESIDUAL])
    first, second = _pixels_read(main, main), _pixels_read(side, main)
    settings = settings_of(main)._replace(stride=[1] * (value(main).dim() - 2))
    kept = *main.args[ACTIVATION:JOINED], second, *main.args[PROLOGUE:SETTINGS]
    main.args = first, weight, None, scale, shift, None, *kept, *settings
    side.graph.erase_node(side)


def merge_pairs(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Returns the same outcomes, with a new reason for each convolution that is now part of another."""
    reasons = {}
    for main in sorted(each.convolution for each in outcomes):
        if (side := _side_of(main)) is not None:
            _merge(main, side)
            reasons[side] = f"It is one product with {name_of(main)}."
    return [each._replace(reason=reasons.get(each.convolution, each.reason)) for each in outcomes]
