"""Rewrites a traced model, so that each convolution takes over the batch norm, add and activation that follow it."""

import warnings

import torch
from torch import fx, nn
from torch.nn import functional as F
from torch.nn.modules.conv import _ConvNd

from ._convert import LeftAloneWarning, objection, require_module, switch_all
from ._functional import convolve
from ._fused import FusedConvolution
from ._nodes import IDENTITIES, NORMS, activation_of, addition_of, hides_formats, plain_module, surely_writes_nothing
from ._tracing import frozen_copy, trace

_FUNCTIONS = (F.conv1d, F.conv2d, F.conv3d, F.conv_transpose1d, F.conv_transpose2d, F.conv_transpose3d)


def _can_wait(convolution: fx.Node, chain: list[fx.Node], until: fx.Node) -> bool:
    """Whether the convolution's input is still the same at a later node."""
    node = convolution.next
    while node is not until:
        if node not in chain and not surely_writes_nothing(node):
            return False
        node = node.next
    return True


def _absorb(start: fx.Node, fused: FusedConvolution) -> tuple[list[fx.Node], fx.Node, tuple[fx.Node, ...]]:
    """Moves what follows into `fused`. Returns the nodes that it replaces, its place, and its residual if any."""
    chain, place, rank = [start], start, fused.weight.dim() - 2
    residual: tuple[fx.Node, ...] = ()
    # A value with several users must exist, so it ends the chain.
    while len(chain[-1].users) == 1 and fused.activation == "none":
        (node,) = chain[-1].users
        module = plain_module(node)
        if rank in NORMS.get(type(module), ()):
            if residual or module.running_var is None or not fused.fold(module):
                break
        elif (addition := addition_of(node, chain[-1])) is not None:
            if residual or not _can_wait(start, chain, node):
                break
            fused.addition, residual, place = addition[0], addition[1:], node
        elif (activation := activation_of(node)) is not None:
            fused.activation = activation
        elif type(module) not in IDENTITIES:
            break
        chain.append(node)
    return chain, place, residual


def _replace(traced: fx.GraphModule, start: fx.Node, fused: FusedConvolution) -> None:
    chain, place, residual = _absorb(start, fused)
    # The name is the call's, since a module that is called twice has two epilogues.
    name = f"{start.name}_fused"
    while hasattr(traced, name):
        name += "_"
    traced.add_module(name, fused)
    with traced.graph.inserting_before(place):
        call = traced.graph.call_module(name, (*start.args, *residual))
    chain[-1].replace_all_uses_with(call)
    for node in reversed(chain):
        traced.graph.erase_node(node)


def _fuse_graph(traced: fx.GraphModule, specialize: bool) -> None:
    for node in list(traced.graph.nodes):
        module = plain_module(node)
        if isinstance(module, _ConvNd) and objection(module) is None and len(node.args) == 1 and not node.kwargs:
            _replace(traced, node, FusedConvolution(module, specialize))
    traced.delete_all_unused_submodules()
    traced.recompile()
    if hides_formats(traced.graph):
        # This format is faster, and an output has its weight's.
        for module in traced.children():
            if isinstance(module, FusedConvolution) and module.weight.dim() == 4:
                module.weight = module.weight.to(memory_format=torch.channels_last)


def _convert_the_rest(traced: fx.GraphModule, specialize: bool) -> dict[str, str]:
    """Returns the reason for each convolution that is not fused."""
    reasons = {}
    for node in traced.graph.nodes:
        if node.target in _FUNCTIONS:
            reasons[node.name] = f"It is a call of torch.nn.functional. Call pleat.{node.target.__name__} instead."
        elif node.target is convolve:
            reasons[node.name] = "It runs on Pleat but is not fused, because it is a function and not a module."
        elif node.op == "call_module":
            for name, module in traced.get_submodule(node.target).named_modules(prefix=node.target):
                if isinstance(module, _ConvNd):
                    reasons[name] = (
                        "It runs on Pleat but is not fused, because it has hooks, is given more than its input, or is "
                        "inside a module that tracing does not enter."
                    )
    return reasons | switch_all(traced, specialize)


def fuse(model: nn.Module, *, specialize: bool = False) -> fx.GraphModule:
    """Returns a copy of a model in eval mode, for inference, in which each convolution has its epilogue.

    Batch norms are folded into filters, and each filter is prepared once for each size of input. A LeftAloneWarning
    names any convolution that is not fused. `specialize` is as in convert().
    """
    require_module(model)
    for name, module in model.named_modules():
        if module.training:
            raise ValueError(f"The module '{name or type(model).__name__}' is in training mode. Call eval() first.")
    if any(nn.parameter.is_lazy(parameter) for parameter in model.parameters()):
        raise ValueError("The model has lazy modules without weights. Run it once first.")
    with torch.inference_mode(False), torch.no_grad():
        traced = trace(frozen_copy(model))
        _fuse_graph(traced, specialize)
    if reasons := _convert_the_rest(traced, specialize):
        warnings.warn(LeftAloneWarning(reasons), stacklevel=2)
    return traced.eval()
