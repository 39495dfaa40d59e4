"""Traces a model with torch.fx, keeping two things that fx's own tracer loses: hooks, and operators such as +=."""

import copy
import inspect
import operator
from collections.abc import Callable
from typing import Any

from torch import Tensor, fx, nn
from torch.nn.modules.conv import _ConvNd

from ._fused import FusedConvolution

_HOOKS = ("_forward_pre_hooks", "_forward_hooks")
_HOOK_OPTIONS = ("_forward_pre_hooks_with_kwargs", "_forward_hooks_with_kwargs", "_forward_hooks_always_called")


def has_hooks(module: nn.Module) -> bool:
    return any(getattr(module, name) for name in _HOOKS)


def in_place(name: str, target: Any, value: Any) -> Any:
    """Such as target += value. fx would write that very statement, which rebinds `target` if it is a number."""
    return getattr(operator, name)(target, value)


def _recorder(name: str) -> Callable[[fx.Proxy, object], fx.Proxy]:
    return lambda target, value: target.tracer.create_proxy("call_function", in_place, (name, target, value), {})


class _Proxy(fx.Proxy):
    __iadd__ = _recorder("iadd")
    __isub__ = _recorder("isub")
    __imul__ = _recorder("imul")
    __itruediv__ = _recorder("itruediv")
    __ifloordiv__ = _recorder("ifloordiv")
    __imod__ = _recorder("imod")
    __ipow__ = _recorder("ipow")
    __iand__ = _recorder("iand")
    __ior__ = _recorder("ior")
    __ixor__ = _recorder("ixor")

    def __setitem__(self, index: object, value: object) -> None:
        self.tracer.create_proxy("call_function", operator.setitem, (self, index, value), {})


class _Tracer(fx.Tracer):
    proxy_buffer_attributes = True  # Otherwise what is computed from a buffer alone would become a constant.

    def proxy(self, node: fx.Node) -> fx.Proxy:
        return _Proxy(node, self)

    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return (
            isinstance(m, (_ConvNd, FusedConvolution))
            or has_hooks(m)
            or super().is_leaf_module(m, module_qualified_name)
        )


def frozen_copy(model: nn.Module) -> nn.Module:
    # The older weight_norm and pruning keep computed tensors as attributes, which deepcopy refuses.
    attributes = [value for module in model.modules() for value in vars(module).values()]
    computed = {id(each): each.detach().clone() for each in attributes if isinstance(each, Tensor) and not each.is_leaf}
    return copy.deepcopy(model, computed).requires_grad_(False)


def trace(model: nn.Module) -> fx.GraphModule:
    tracer = _Tracer()
    if isinstance(model, _ConvNd):
        model = nn.Sequential(model)
    # A proxy is never None, so a test of an optional argument would take the wrong branch. fx checks fixed ones.
    parameters = inspect.signature(model.forward).parameters.values()
    fixed = {each.name: each.default for each in parameters if each.default is None or isinstance(each.default, bool)}
    try:
        graph = tracer.trace(model, fixed)
    except (fx.proxy.TraceError, RuntimeError, TypeError) as error:
        raise fx.proxy.TraceError(
            f"torch.fx cannot trace this {type(model).__name__}, so fuse its parts or use pleat.convert(): {error}"
        ) from error
    traced = fx.GraphModule(model, graph, f"Fused{type(model).__name__}")
    for name in (*_HOOKS, *_HOOK_OPTIONS):
        getattr(traced, name).update(getattr(model, name))
    return traced
