"""Makes and keeps the library's plans, and runs them on PyTorch's memory and stream."""

import functools
import warnings
from collections.abc import Callable, Hashable
from ctypes import c_int64
from typing import Any

import torch
from torch import Tensor
from torch._C._dynamo.guards import _empty_strided_cuda  # type: ignore[attr-defined]

from ._hip import require_one_runtime
from ._library import (
    ACTIVATIONS,
    FP8_TYPES,
    NO_LIMIT,
    PADDING_MODES,
    PARAMETERS,
    TYPES,
    Axis,
    Convolution,
    Plan,
    PlanOptions,
)
from ._problems import Problem
from ._shapes import Form

# A network needs three plans for each distinct layer, at each size of input.
MOST_PLANS = 4096
_TYPE_NUMBERS = TYPES | FP8_TYPES


@functools.cache
def _warn_once(sentence: str) -> None:
    warnings.warn(sentence)


def _spelling(device: torch.device) -> str:
    if device.type == "cpu":
        _warn_once("Pleat runs CPU tensors on its GPU emulator, which is meant for tests and is very slow.")
        return "cpu"
    if torch.version.hip:
        require_one_runtime()
        return f"hip:{device.index}"
    return f"cuda:{device.index}"


def _strides_of(form: Form) -> Any:
    return (c_int64 * len(form.strides))(*form.strides)


def _new_plan(problem: Problem, tf32: bool) -> Plan:
    settings, fusion, device = problem.settings, problem.fusion, problem.result.device
    input, weight, output = problem.input, problem.weight, problem.output
    axes = [Axis(*numbers) for numbers in zip(input.shape[2:], weight.shape[2:], *settings[:5], strict=True)]
    joined = problem.prologue.joined
    joined_channels = 0 if joined is None else joined.shape[1]
    convolution = Convolution(
        batch=input.shape[0],
        in_channels=input.shape[1] + joined_channels,
        out_channels=output.shape[1],
        groups=settings.groups,
        type=_TYPE_NUMBERS[input.dtype],
        result_type=_TYPE_NUMBERS[output.dtype] if input.dtype in FP8_TYPES else 0,
        math=tf32 and not problem.unrounded,
        transposed=settings.transposed,
        padding_mode=PADDING_MODES.index(settings.padding_mode),
        rank=len(axes),
        axes=(Axis * len(axes))(*axes),
        input_strides=_strides_of(input),
        filter_strides=_strides_of(weight),
        output_strides=_strides_of(output),
        upsample=(c_int64 * len(axes))(*problem.upsample) if problem.upsample else None,
    )
    options = PlanOptions(
        direction=problem.direction,
        activation=ACTIVATIONS.index(fusion.activation),
        alpha=1,
        beta=fusion.residual,
        bias=fusion.bias,
        scale_and_shift=fusion.scale_and_shift,
        input_scale=fusion.scales[0],
        filter_scale=fusion.scales[1],
        result_scale=fusion.scales[2],
        specialize=settings.specialize and device.type != "cpu",
        workspace_limit=NO_LIMIT,
        joined_channels=joined_channels,
        joined_strides=None if joined is None else _strides_of(joined),
        prologue_scale_and_shift=problem.prologue.scale_and_shift,
        prologue_activation=ACTIVATIONS.index(problem.prologue.activation),
        prologue_slope=problem.prologue.slope,
        moments=fusion.moments,
        fp32_gradient=problem.unrounded,
        norm_gradient=problem.norm.per,
        norm_activation=ACTIVATIONS.index(problem.norm.activation),
        norm_slope=problem.norm.slope,
        **dict(zip(PARAMETERS.get(fusion.activation, ()), fusion.parameters)),
    )
    plan = Plan(convolution, _spelling(device), options)
    if plan.specialize_failure:
        _warn_once(f"Pleat could not specialize a kernel, so it runs a built-in one. {plan.specialize_failure}")
    return plan


def _empty_like(like: Tensor, shape: tuple[int, ...], strides: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    return like.new_empty_strided(shape, strides, dtype=dtype)


class Launcher:
    """A plan, with all else that calls on operands of the same forms have in common."""

    def __init__(self, problem: Problem, tf32: bool) -> None:
        self._plan = _new_plan(problem, tf32)
        self.problem, self.kernel = problem, self._plan.kernel
        self._result = problem.result[:3]  # A plain tuple unpacks quickest.
        self._gpu = None if problem.result.device.type == "cpu" else problem.result.device.index

    def run(
        self,
        like: Tensor,
        input: Tensor | None = None,
        weight: Tensor | None = None,
        grad: Tensor | None = None,
        bias: Tensor | None = None,
        residual: Tensor | None = None,
        scale: Tensor | None = None,
        shift: Tensor | None = None,
        joined: Tensor | None = None,
        input_scale: Tensor | None = None,
        input_shift: Tensor | None = None,
        scales: tuple[int, ...] = (0, 0, 0),
        moments: tuple[int, ...] = (0, 0),
        norm: tuple[int, ...] = (0, 0, 0),
        result: Tensor | None = None,
    ) -> Tensor:
        """A new result has the device of `like`. `scales` are the addresses of fp8's three, `moments` those of the
        means and the variances, and `norm` those of a norm's input, scale and shift."""
        # Inductor's way to allocate goes round the dispatcher.
        is_current = self._gpu is not None and self._gpu == torch._C._cuda_getDevice()
        empty = _empty_strided_cuda if is_current else functools.partial(_empty_like, like)
        if result is None:
            result = empty(*self._result)
        workspace_bytes = self._plan.workspace_bytes
        # PyTorch's allocator reuses it only for later work on this stream, so it can be dropped on return.
        workspace = empty((workspace_bytes,), (1,), torch.uint8) if workspace_bytes else None
        self._plan.run(
            0 if self._gpu is None else torch._C._cuda_getCurrentRawStream(self._gpu),
            0 if input is None else input.data_ptr(),
            0 if weight is None else weight.data_ptr(),
            0 if grad is None else grad.data_ptr(),
            0 if bias is None else (bias := bias.contiguous()).data_ptr(),
            0 if residual is None else residual.data_ptr(),
            result.data_ptr(),
            0 if workspace is None else workspace.data_ptr(),
            workspace_bytes,
            0 if scale is None else (scale := scale.contiguous()).data_ptr(),
            0 if shift is None else (shift := shift.contiguous()).data_ptr(),
            *scales,
            0 if joined is None else joined.data_ptr(),
            0 if input_scale is None else (input_scale := input_scale.contiguous()).data_ptr(),
            0 if input_shift is None else (input_shift := input_shift.contiguous()).data_ptr(),
            *moments,
            *norm,
        )
        return result


@functools.lru_cache(maxsize=MOST_PLANS)
def _launcher(describe: Callable[..., Problem], tf32: bool, *arguments: Any) -> Launcher:
    return Launcher(describe(*arguments), tf32)


def allows_tf32() -> bool:
    return torch._C._get_fp32_precision_getter("cuda", "conv") == "tf32"


def launcher_for(describe: Callable[..., Problem], first: Form, *others: Hashable) -> Launcher:
    """Arguments that were seen before are not checked again."""
    return _launcher(describe, first.dtype is torch.float32 and allows_tf32(), first, *others)
