"""A frozen copy of a model, whose forward() goes through the back end."""

import copy
import functools
import inspect
import types
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import is_in_any_mode_without_ignore_compile_internals

from ._capture import compiled_caller, strict_capture
from ._convert import LeftAloneWarning, Model, objection_to_tensor, require_module, switch_all, switch_all_back


def _is_being_transformed() -> bool:
    return (
        torch.compiler.is_compiling()
        or torch._C._is_tracing()
        or torch.fx._symbolic_trace.is_fx_symbolic_tracing()
        or torch._C._are_functorch_transforms_active()
        # Under such a mode as FlopCounterMode, PyTorch would give up compiling for good.
        or is_in_any_mode_without_ignore_compile_internals()
    )


class _FusedForward:
    """An attribute of the model, so that its class, names and hooks stay, and copies and pickles take it along."""

    def __init__(self, model: nn.Module, specialize: bool) -> None:
        self.model, self.specialize = model, specialize
        self.instances_own: Callable[..., Any] | None = vars(model).get("forward")
        self.caller: Callable[..., Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"caller": None}

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self.original())

    @property
    def __code__(self) -> types.CodeType:
        """PyTorch's exporter and compiler expect forward() to have one."""
        return type(self.model).forward.__code__

    def original(self) -> Callable[..., Any]:
        if self.instances_own is not None:
            return self.instances_own
        return functools.partial(type(self.model).forward, self.model)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _is_being_transformed():
            return self.original()(*args, **kwargs)
        if self.caller is None:
            from ._compiler.backend import compile_graph  # Inductor takes seconds to import.

            # Freezing would keep old weights, and Inductor's own random numbers are not the model's.
            options = {"specialize": self.specialize, "freezing": False, "fallback_random": True}
            self.caller = compiled_caller(backend=compile_graph, options=options)
        with strict_capture():
            if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
                # Nothing can be compiled while a CUDA graph is captured.
                with torch.compiler.set_stance("eager_on_recompile"):
                    return self.caller(self.original(), *args, **kwargs)
            return self.caller(self.original(), *args, **kwargs)

    def train(self, mode: bool = True) -> nn.Module:
        if mode:
            raise RuntimeError(
                'A model from pleat.fuse() is for inference. To train, use torch.compile(model, backend="pleat").'
            )
        return type(self.model).train(self.model, mode)

    def install(self) -> None:
        vars(self.model).update(forward=self, train=self.train)


def _unfuse(model: nn.Module) -> None:
    for module in model.modules():
        attributes = vars(module)
        if isinstance(fused := attributes.get("forward"), _FusedForward):
            del attributes["forward"], attributes["train"]
            if fused.instances_own is not None:
                attributes["forward"] = fused.instances_own


def _is_beyond_capture(module: nn.Module) -> bool:
    """The capture sees into any forward() in Python, but neither into TorchScript nor into a quantized operator."""
    opaque = isinstance(module, torch.jit.ScriptModule) or hasattr(module, "_packed_params")
    return opaque or any(map(objection_to_tensor, module.parameters()))


def _frozen_copy(model: Model) -> Model:
    # The older weight_norm and pruning keep computed tensors as attributes, which deepcopy refuses.
    attributes = [value for module in model.modules() for value in vars(module).values()]
    computed = {id(each): each.detach().clone() for each in attributes if isinstance(each, Tensor) and not each.is_leaf}
    with torch.inference_mode(False), torch.no_grad():
        return copy.deepcopy(model, computed).requires_grad_(False)


def fuse(model: Model, *, specialize: bool = False) -> Model:
    """Returns a copy of a model in eval mode, for inference, in which each convolution has its epilogue.

    The first call compiles it, as torch.compile(backend="pleat") would. A LeftAloneWarning names any convolution that
    Pleat cannot run, and explain() reports the rest. `specialize` is as in convert().
    """
    require_module(model)
    if isinstance(model, torch.jit.ScriptModule):
        raise TypeError("PyTorch cannot capture a TorchScript module. Fuse the model that it was made from.")
    for name, module in model.named_modules():
        if module.training:
            raise ValueError(f"The module '{name or type(model).__name__}' is in training mode. Call eval() first.")
    if any(nn.parameter.is_lazy(parameter) for parameter in model.parameters()):
        raise ValueError("The model has lazy modules without weights. Run it once first.")
    fused = _frozen_copy(getattr(model, "_orig_mod", model))
    _unfuse(fused)
    # Whatever escapes the capture then still runs on Pleat.
    unconverted = switch_all(fused, specialize)
    if reasons := {name: why for name, why in unconverted.items() if _is_beyond_capture(fused.get_submodule(name))}:
        warnings.warn(LeftAloneWarning(reasons), stacklevel=2)
    _FusedForward(fused, specialize).install()
    return fused


def revert(model: Model) -> Model:
    """Undoes convert() or fuse(), in place, and returns the model."""
    require_module(model)
    _unfuse(model)
    switch_all_back(model)
    return model
