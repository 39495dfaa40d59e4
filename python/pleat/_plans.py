"""Describes tensors to the library, keeps the plans, and runs them on PyTorch's memory and stream."""

import functools
import warnings
from ctypes import c_int64
from typing import NamedTuple

import torch
from torch import Tensor

from ._library import ACTIVATIONS, NO_LIMIT, TYPES, Axis, Convolution, Direction, Operands, Plan, PlanOptions
from ._shapes import Settings

# A network needs three plans for each distinct layer, at each size of input.
MOST_PLANS = 4096


class Fusion(NamedTuple):
    bias: bool = False
    residual: bool = False
    activation: str = "none"
    prepared_filter: bool = False


class Problem(NamedTuple):
    """All that a plan depends on."""

    direction: Direction
    device: torch.device
    dtype: torch.dtype
    tf32: bool
    shapes: tuple[torch.Size, ...]  # Of the input, the weight and the output, as are the strides.
    strides: tuple[tuple[int, ...], ...]
    settings: Settings
    fusion: Fusion


def describe(
    direction: Direction, input: Tensor, weight: Tensor, output: Tensor, settings: Settings, fusion: Fusion = Fusion()
) -> Problem:
    """A gradient takes the place of the tensor that it is the gradient of."""
    stride, dilation, left, right, extra, *rest = settings
    return Problem(
        direction,
        output.device,
        output.dtype,
        output.dtype == torch.float32 and torch.backends.cudnn.conv.fp32_precision == "tf32",  # type: ignore[attr-defined]
        (input.shape, weight.shape, output.shape),
        (input.stride(), weight.stride(), output.stride()),
        Settings._make((tuple(stride), tuple(dilation), tuple(left), tuple(right), tuple(extra), *rest)),
        fusion,
    )


@functools.cache
def _warn_once_of_the_emulator() -> None:
    warnings.warn("Pleat runs CPU tensors on its GPU emulator, which is meant for tests and is very slow.")


def _spelling(device: torch.device) -> str:
    if device.type == "cpu":
        _warn_once_of_the_emulator()
        return "cpu"
    return f"{'hip' if torch.version.hip else 'cuda'}:{device.index}"


@functools.lru_cache(maxsize=MOST_PLANS)
def plan_for(problem: Problem) -> Plan:
    settings, fusion = problem.settings, problem.fusion
    input, weight, output = problem.shapes
    axes = [Axis(*numbers) for numbers in zip(input[2:], weight[2:], *settings[:5], strict=True)]
    input_strides, filter_strides, output_strides = ((c_int64 * len(each))(*each) for each in problem.strides)
    convolution = Convolution(
        batch=input[0],
        in_channels=input[1],
        out_channels=output[1],
        groups=settings.groups,
        type=TYPES[problem.dtype],
        math=problem.tf32,
        transposed=settings.transposed,
        rank=len(axes),
        axes=(Axis * len(axes))(*axes),
        input_strides=input_strides,
        filter_strides=filter_strides,
        output_strides=output_strides,
    )
    options = PlanOptions(
        direction=problem.direction,
        activation=ACTIVATIONS[fusion.activation],
        alpha=1,
        beta=fusion.residual,
        bias=fusion.bias,
        prepared_filter=fusion.prepared_filter,
        specialize=settings.specialize and problem.device.type != "cpu",
        workspace_limit=NO_LIMIT,
    )
    return Plan(convolution, _spelling(problem.device), options)


def current_stream(device: torch.device) -> int:
    return 0 if device.type == "cpu" else torch.cuda.current_stream(device).cuda_stream


def run(plan: Plan, result: Tensor, **tensors: Tensor | None) -> Tensor:
    """The keywords are fields of Operands."""
    if plan.workspace_bytes > 0:
        # PyTorch's allocator reuses it only for later work on this stream, so it can be dropped on return.
        tensors["workspace"] = result.new_empty(plan.workspace_bytes, dtype=torch.uint8)
    pointers = {name: tensor.data_ptr() for name, tensor in tensors.items() if tensor is not None}
    operands = Operands(result=result.data_ptr(), workspace_bytes=plan.workspace_bytes, **pointers)
    plan.run(operands, current_stream(result.device))
    return result
