"""Whether a call may go round PyTorch's dispatcher, which costs an operator in Python more than all else that it does."""

import functools
import operator

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet, _dispatch_keys, _dispatch_tls_local_include_set
from torch._C._autograd import _profiler_enabled
from torch.autograd import forward_ad
from torch.nn import Parameter
from torch.overrides import has_torch_function_variadic

_USUAL = "CPU CUDA AutogradCPU AutogradCUDA AutocastCPU AutocastCUDA ADInplaceOrView BackendSelect".split()
# Modes, subclasses, torch.func, tracers, lazy negation and other devices each have a key of their own.
_UNUSUAL = ~functools.reduce(operator.or_, (DispatchKeySet(getattr(DispatchKey, name)).raw_repr() for name in _USUAL))


def nothing_intercepts(*tensors: Tensor | None) -> bool:
    """Whether the dispatcher would apply only autocast and backward-mode autograd."""
    if torch.compiler.is_compiling() or has_torch_function_variadic(*tensors):
        return False
    keys = _dispatch_tls_local_include_set().raw_repr()
    for tensor in tensors:
        # Reading keys is slow, and a parameter on the input's device has only one way to be unusual.
        if tensor is not None and (type(tensor) is not Parameter or tensor is tensors[0] or tensor.is_neg()):
            keys |= _dispatch_keys(tensor).raw_repr()
    return not keys & _UNUSUAL and forward_ad._current_level < 0 and not _profiler_enabled()
