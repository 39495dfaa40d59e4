"""Runs the back end's capture and patterns on a model, without compiling kernels, and reports what they do."""

import types
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import fx
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from ._capture import compiled_caller, strict_capture
from ._operators import ops
from ._report import Fused, Left, Report

_ESCAPED = "It ran outside any graph, as happens beside a graph break or under torch.compiler.disable."


class _Explainer(TorchDispatchMode):
    """A back end that reports each graph when it runs. As a mode, it sees the operators that run between graphs."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.report = Report()

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is ops.convolution.default:
            self.report.fused.append(Fused(f"weight of size {list(args[1].shape)}", (), _ESCAPED))
        elif function in (torch.ops.aten.convolution.default, torch.ops.aten._convolution.default):
            self.report.left.append(Left(f"weight of size {list(args[1].shape)}", "convolution", _ESCAPED))
        elif "batch_norm" in str(function):
            self.report.left.append(Left(f"input of size {list(args[0].shape)}", "batch norm", _ESCAPED))
        return function(*args, **kwargs or {})

    def compile(self, module: fx.GraphModule, inputs: Sequence[Any]) -> Callable[..., Any]:
        from ._compiler.backend import rehearse  # Inductor takes seconds to import.

        ending: Any = module.compile_subgraph_reason
        reports = rehearse(module, inputs)

        def run(*arguments: Any) -> Any:
            for each in reports:
                self.report.fused += each.fused
                self.report.left += each.left
            if ending.graph_break:
                place = "".join(f"{each.filename}:{each.lineno}: " for each in ending.user_stack[-1:])
                self.report.graph_breaks.append(place + ending.reason.splitlines()[0])
            with _disable_current_modes():
                return module(*arguments)

        return run


def explain(model: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Report:
    """Calls a model or a function once, and reports what the back end and fuse() would fuse, what not, and why."""
    if not callable(model):
        raise TypeError(f"The model must be a torch.nn.Module or a function, not {type(model).__name__}.")
    explainer = _Explainer()
    caller = compiled_caller(backend=explainer.compile)
    codes: set[types.CodeType] = set()
    note_code = torch._dynamo.convert_frame.register_bytecode_hook(lambda code, _: codes.add(code))
    try:
        with note_code, strict_capture(), explainer:
            caller(getattr(model, "_orig_mod", model), *args, **kwargs)
    finally:
        # These graphs would count towards PyTorch's limit on the variants of a function.
        for code in codes:
            torch._C._dynamo.eval_frame.reset_code(code)
    return explainer.report
