"""Says what became of a graph's convolutions and batch norms."""

import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

import torch
from torch import fx

from .._report import Fused, Left, Report
from .epilogues import Outcome
from .graphs import aten, is_part_of_batch_norm


# What Dynamo's paths have besides the names of modules. Those of a model from fuse() also start with .forward.model.
_NOISE = ("_modules", "__self__", "getattr")
_LIBRARIES = Path(torch.__file__).parent, Path(__file__).parents[1]


def name_of(node: fx.Node) -> str:
    """The path of the module that made it, or else its line of source."""
    for path, _ in reversed((node.meta.get("nn_module_stack") or {}).values()):
        # Such as L['self']._modules['layers'][0].conv
        words = [word for word in re.findall(r"\w+", path.replace(".forward.model", "")) if word not in _NOISE][2:]
        if words:
            return ".".join(words)
    for file, line in reversed(re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")):
        if not any(map(Path(file).is_relative_to, _LIBRARIES)):
            return f"{Path(file).name}:{line}"
    return "the model"


def _batch_norms_left(graph: fx.Graph, outcomes: Sequence[Outcome]) -> Iterator[Left]:
    reasons = {each.convolution: each.reason for each in outcomes}
    # Each norm subtracts a mean from its input, once.
    for node in graph.find_nodes(op="call_function", target=aten.sub.Tensor):
        if is_part_of_batch_norm(node):
            source = node.all_input_nodes[0]
            reason = reasons.get(source) or "Its input is not the result of a convolution on Pleat in this graph."
            yield Left(name_of(node), "batch norm", reason)


def report_of(
    graph: fx.Graph,
    outcomes: Sequence[Outcome],
    mapped: Container[fx.Node],
    measured: Container[fx.Node],
    left: dict[fx.Node, str],
    small: Sequence[str],
) -> Report:
    return Report(
        [
            Fused(name_of(node), (*parts, *["statistics"] * (node in measured)), reason, node in mapped)
            for node, parts, reason in outcomes
        ],
        [
            *(Left(name_of(node), "convolution", why) for node, why in left.items()),
            *(
                Left(name, "small product", "It has one pixel, and Inductor makes a quicker kernel for so little.")
                for name in small
            ),
            *_batch_norms_left(graph, outcomes),
        ],
    )
