"""Puts a function under torch.compile, apart from all that the program compiles for itself."""

import itertools
import types
from collections.abc import Callable
from typing import Any

import torch

_numbers = itertools.count()


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def compiled_caller(**options: Any) -> Callable[..., Any]:
    """Returns a function that calls its first argument with the others. The options are torch.compile's."""
    # PyTorch keeps graphs, their count and the sizes that vary with a function's code and name.
    code = _call.__code__.replace(co_name=f"call_{next(_numbers)}")
    return torch.compile(types.FunctionType(code, globals()), **options)


def strict_capture() -> Any:
    """By default PyTorch misses hooks that are added later, and stops compiling a function after 8 variants."""
    config = torch._dynamo.config
    most = max(config.recompile_limit, config.accumulated_recompile_limit)
    return config.patch(skip_nnmodule_hook_guards=False, recompile_limit=most)
