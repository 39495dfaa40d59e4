"""What explain() returns."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Fused(NamedTuple):
    """A convolution that runs on Pleat."""

    name: str
    epilogue: tuple[str, ...]  # Such as ("batch norm", "residual", "relu").
    reason: str  # Why the epilogue ends there. It is empty after an activation, which is the last step there is.
    has_prologue: bool = False


class Left(NamedTuple):
    """What stays with PyTorch."""

    name: str
    kind: str  # "convolution", "small product" or "batch norm".
    reason: str


@dataclass
class Report:
    fused: list[Fused] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)
    graph_breaks: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        sections = {
            "Convolutions on Pleat": [
                f"{name}: {' + '.join([*['prologue'] * has_prologue, 'convolution', *epilogue])}. {reason}".rstrip()
                for name, epilogue, reason, has_prologue in self.fused
            ],
            "Left to PyTorch": [f"{name}: {kind}. {reason}" for name, kind, reason in self.left],
            "Graph breaks": self.graph_breaks,
        }
        return "\n".join("\n  ".join([f"{title}: {len(lines)}", *lines]) for title, lines in sections.items())
