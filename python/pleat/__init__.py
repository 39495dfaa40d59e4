"""Pleat's convolutions for PyTorch.

`torch.compile(model, backend="pleat")` runs a model on them, and fuses what follows each. `fuse(model)` does that to a
copy for inference, `explain(model, x)` reports on it, and `convert(model)` switches a model over without compiling.
"""

from . import _flops as _flops
from ._convert import LeftAloneWarning, convert
from ._explain import explain
from ._functional import conv1d, conv2d, conv3d, conv_transpose1d, conv_transpose2d, conv_transpose3d, scaled_conv
from ._fuse import fuse, revert
from ._library import version as _version
from ._report import Report

__version__ = _version()
__all__ = [
    "LeftAloneWarning",
    "Report",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "convert",
    "explain",
    "fuse",
    "revert",
    "scaled_conv",
]
