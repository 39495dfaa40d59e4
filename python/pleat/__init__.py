"""Pleat's convolutions for PyTorch.

`convert(model)` switches a model to them, and `fuse(model)` goes further for inference.
"""

from ._convert import LeftAloneWarning, convert
from ._functional import conv1d, conv2d, conv3d, conv_transpose1d, conv_transpose2d, conv_transpose3d
from ._fuse import fuse
from ._library import version as _version

__version__ = _version()
__all__ = [
    "LeftAloneWarning",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "convert",
    "fuse",
]
