"""Finds the epilogue's activations, in whatever parts this version of Inductor makes of them."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx
from torch._inductor.pattern_matcher import fwd_only
from torch.fx.experimental.proxy_tensor import disable_proxy_modes_tracing
from torch.nn import functional as F

from .graphs import is_backward

_SPELLINGS: list[tuple[str, Callable[[Tensor], Tensor]]] = [
    ("relu6", lambda x: F.relu6(x)),
    ("relu", lambda x: F.relu(x)),
    ("gelu", lambda x: F.gelu(x)),
    ("silu", lambda x: F.silu(x)),
    ("silu", lambda x: x * x.sigmoid()),
    ("silu", lambda x: x.sigmoid() * x),
]


@functools.cache
def _patterns() -> list[tuple[str, fx.Graph]]:
    with disable_proxy_modes_tracing():
        example = torch.empty(2, dtype=torch.float32, device="cpu")
        return [(name, fwd_only(function, [example]).graph) for name, function in _SPELLINGS]


def _match(pattern: fx.Graph, input: fx.Node) -> list[fx.Node] | None:
    """The nodes that compute the pattern from this input."""
    first, *steps, _ = pattern.nodes
    found = {first: input}
    for step in steps:
        wanted: Any = step.target, *fx.node.map_arg((step.args, step.kwargs), found.__getitem__)
        users = found[step.all_input_nodes[0]].users
        match = next((each for each in users if (each.target, each.args, each.kwargs) == wanted), None)
        if match is None or is_backward(match):
            return None
        found[step] = match
    return [found[step] for step in steps]


def activation_of(input: fx.Node) -> tuple[str, list[fx.Node]] | None:
    """The name of an activation that is applied to this node, and its parts, of which the last is its result."""
    for name, pattern in _patterns():
        if (parts := _match(pattern, input)) is not None:
            return name, parts
    return None
