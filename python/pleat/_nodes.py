"""What the nodes of a traced model do. A node that is not recognised may do anything."""

import operator
from typing import Any

import torch
from torch import fx, nn
from torch.nn import functional as F

from ._fused import FusedConvolution
from ._tracing import has_hooks, in_place

NORMS = {nn.BatchNorm1d: (1,), nn.BatchNorm2d: (2,), nn.BatchNorm3d: (3,), nn.SyncBatchNorm: (1, 2, 3)}  # With ranks.
IDENTITIES = (nn.Identity, nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d)
_ACTIVATIONS: dict[object, str] = {
    **dict.fromkeys([nn.ReLU, F.relu, torch.relu, torch.relu_, "relu", "relu_"], "relu"),
    **dict.fromkeys([nn.ReLU6, F.relu6], "relu6"),
    **dict.fromkeys([nn.GELU, F.gelu], "gelu"),
    **dict.fromkeys([nn.SiLU, F.silu], "silu"),
}
# These work alike in any memory format, and pass it on.
_FORMAT_BLIND = {
    *(FusedConvolution, nn.BatchNorm2d, nn.MaxPool2d, nn.AvgPool2d, nn.Upsample, *IDENTITIES),
    *(nn.Sigmoid, nn.Hardsigmoid, nn.Hardswish, nn.LeakyReLU, *_ACTIVATIONS),
    *(F.max_pool2d, F.avg_pool2d, F.interpolate, torch.sigmoid, torch.cat, operator.add, operator.mul, in_place),
}


def plain_module(node: fx.Node) -> Any:
    """The module that a node calls, unless hooks or a replaced forward() could make it do anything else."""
    if node.op != "call_module":
        return None
    module = node.graph.owning_module.get_submodule(node.target)
    return None if has_hooks(module) or "forward" in vars(module) else module


def _kind(node: fx.Node) -> object:
    """A module's class, a function or a method's name."""
    if node.op == "call_module":
        return type(plain_module(node))
    return node.target if node.op in ("call_function", "call_method") else None


def activation_of(node: fx.Node) -> str | None:
    exact = getattr(plain_module(node), "approximate", node.kwargs.get("approximate", "none")) == "none"
    return _ACTIVATIONS.get(_kind(node)) if exact else None


def addition_of(node: fx.Node, value: fx.Node) -> tuple[str, fx.Node] | None:
    """How a node adds another node to `value`, and that other node."""
    if node.kwargs or node.op not in ("call_function", "call_method"):
        return None
    if node.target is in_place and node.args[0] == "iadd":
        terms, updates = node.args[1:], True
    elif node.target in (operator.add, torch.add, "add", "add_") and len(node.args) == 2:
        terms, updates = node.args, node.target == "add_"
    else:
        return None
    first, second = terms
    if first is value and isinstance(second, fx.Node) and second is not value:
        return "y += r" if updates else "y + r", second
    # r += y must change r, which others may see.
    if second is value and isinstance(first, fx.Node) and first is not value and not updates:
        return "r + y", first
    return None


def surely_writes_nothing(node: fx.Node) -> bool:
    if node.op == "call_module":
        module = plain_module(node)
        known = type(module).__module__.startswith("torch.nn.modules.") or isinstance(module, FusedConvolution)
        return known and not getattr(module, "inplace", False)
    if node.op == "call_function":
        reads = node.target in (getattr, operator.getitem, operator.add, operator.mul, torch.cat, F.interpolate)
        return reads and "out" not in node.kwargs
    return node.op == "get_attr"


def _is_global_pool(node: fx.Node) -> bool:
    if _kind(node) is nn.AdaptiveAvgPool2d:
        return plain_module(node).output_size in (1, (1, 1))
    return _kind(node) is F.adaptive_avg_pool2d and node.args[1:] in ((1,), ((1, 1),))


def hides_formats(graph: fx.Graph) -> bool:
    """Whether nothing can tell the convolutions' memory formats, because every path from one ends in a global pool."""
    exposed = set()
    for node in graph.nodes:
        inherits = any(each in exposed for each in node.all_input_nodes) and not _is_global_pool(node)
        if inherits and _kind(node) not in _FORMAT_BLIND:
            return False
        if inherits or _kind(node) is FusedConvolution:
            exposed.add(node)
    return True
