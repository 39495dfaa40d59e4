"""Keeps the prepared forms of a weight for as long as the weight lives."""

import threading
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary

from ._library import Plan
from ._plans import Problem, current_stream, plan_for

# A prepared form belongs to one plan, so each size of input has its own.
MOST_FORMS = 8


@dataclass
class Prepared:
    plan: Plan
    filter: Tensor
    bias: Tensor | None
    stamp: object = None  # The state of the weight and bias that it was made from.
    stream: int = 0
    ready: torch.cuda.Event | None = None
    captured: bool = False  # A CUDA graph holds its address, so it must stay.

    def fill(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        rounded = weight.to(dtype)
        self.stream = current_stream(weight.device)
        self.plan.prepare_filter(rounded.data_ptr(), self.filter.data_ptr(), self.stream)
        if self.bias is not None and bias is not None:
            self.bias.copy_(bias)


_forms = WeakTensorKeyDictionary()  # For each weight, its forms by problem, least recently used first.
_lock = threading.Lock()


def _allocate(problem: Problem, bias: Tensor | None) -> Prepared:
    plan = plan_for(problem)
    with torch.inference_mode(False):  # So that it can be filled again in any mode.
        return Prepared(
            plan,
            torch.empty(plan.prepared_filter_bytes, dtype=torch.uint8, device=problem.device),
            None if bias is None else torch.empty(bias.shape, dtype=problem.dtype, device=problem.device),
        )


def prepared(problem: Problem, weight: Tensor, bias: Tensor | None) -> Prepared:
    """The weight and bias in the problem's type, ready for work on the current stream. The weight is dense."""
    stamp = [(tensor.data_ptr(), tensor._version) for tensor in (weight, bias) if tensor is not None]
    capturing = weight.is_cuda and torch.cuda.is_current_stream_capturing()
    with _lock:
        forms: dict[Problem, Prepared] = _forms.setdefault(weight, {})
        form = forms.get(problem)
        if capturing and (form is None or form.stamp != stamp):
            # Captured work runs only at a replay, so this form is the graph's alone.
            form = _allocate(problem, bias)
            form.fill(weight, bias, problem.dtype)
            return form

        form = forms[problem] = forms.pop(problem) if problem in forms else _allocate(problem, bias)
        form.captured |= capturing
        if form.stamp != stamp:
            form.fill(weight, bias, problem.dtype)
            form.stamp = stamp
            form.ready = torch.cuda.current_stream(weight.device).record_event() if weight.is_cuda else None
            for oldest in [key for key, each in forms.items() if not each.captured][:-MOST_FORMS]:
                del forms[oldest]

    if form.ready is not None and not capturing and current_stream(weight.device) != form.stream:
        stream = torch.cuda.current_stream(weight.device)
        stream.wait_event(form.ready)
        for tensor in (form.filter, form.bias):
            if tensor is not None:
                tensor.record_stream(stream)
    return form
