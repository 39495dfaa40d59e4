"""Finds the epilogue's activations, in whatever parts this version of Inductor makes of them."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx
from torch._inductor.pattern_matcher import fwd_only
from torch.fx.experimental.proxy_tensor import disable_proxy_modes_tracing
from torch.nn import functional as F

from .graphs import is_backward

# In a pattern these stand for any number, and are the activation's parameters in this order.
_FIRST, _SECOND = _ANY = 0.3125, 0.5625

_SPELLINGS: list[tuple[str, Callable[[Tensor], Tensor]]] = [
    ("relu6", lambda x: F.relu6(x)),
    ("relu", lambda x: F.relu(x)),
    ("gelu", lambda x: F.gelu(x)),
    ("silu", lambda x: F.silu(x)),
    ("silu", lambda x: x * x.sigmoid()),
    ("silu", lambda x: x.sigmoid() * x),
    ("sigmoid", lambda x: x.sigmoid()),
    ("tanh_gelu", lambda x: F.gelu(x, approximate="tanh")),
    ("hardswish", lambda x: F.hardswish(x)),
    ("mish", lambda x: F.mish(x)),
    ("leaky_relu", lambda x: F.leaky_relu(x, _FIRST)),
    ("clamp", lambda x: x.clamp(_FIRST, _SECOND)),
]


@functools.cache
def _patterns() -> list[tuple[str, fx.Graph]]:
    with disable_proxy_modes_tracing():
        example = torch.empty(2, dtype=torch.float32, device="cpu")
        return [(name, fwd_only(function, [example]).graph) for name, function in _SPELLINGS]


def _fits(node: fx.Node, target: Any, arguments: Any, keywords: Any) -> bool:
    def alike(given: Any, wanted: Any) -> bool:
        return type(given) in (int, float) and not math.isnan(given) if wanted in _ANY else bool(given == wanted)

    same_call = (node.target, len(node.args), node.kwargs) == (target, len(arguments), keywords)
    return same_call and all(map(alike, node.args, arguments))


def _match(pattern: fx.Graph, input: fx.Node) -> tuple[tuple[float, ...], list[fx.Node]] | None:
    """The parameters, and the nodes that compute the pattern from this input."""
    first, *steps, _ = pattern.nodes
    found = {first: input}
    parameters: list[float] = []
    for step in steps:
        wanted: Any = fx.node.map_arg((step.args, step.kwargs), found.__getitem__)
        users = found[step.all_input_nodes[0]].users
        match: Any = next((each for each in users if _fits(each, step.target, *wanted)), None)
        if match is None or is_backward(match):
            return None
        found[step] = match
        parameters += [float(given) for given, own in zip(match.args, step.args) if own in _ANY]
    return (tuple(parameters), [found[step] for step in steps]) if parameters == sorted(parameters) else None


def activation_of(input: fx.Node) -> tuple[str, tuple[float, ...], list[fx.Node]] | None:
    """An activation that is applied to this node: its name, its parameters, and its parts. The last is its result."""
    for name, pattern in _patterns():
        if (found := _match(pattern, input)) is not None:
            return name, *found
    return None
