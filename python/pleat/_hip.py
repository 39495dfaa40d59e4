"""A stream belongs to one copy of the HIP runtime, and PyTorch's ROCm wheels carry a copy of their own."""

import re
from pathlib import Path


def require_one_runtime() -> None:
    """The loader gives Pleat the copy that PyTorch loaded if it has the name that Pleat asks for, and else another."""
    mappings = Path("/proc/self/maps").read_text(errors="replace")
    copies = sorted(set(re.findall(r" (/.*/libamdhip64[^/\n]*)$", mappings, re.MULTILINE)))
    if len(copies) > 1:
        raise RuntimeError(
            f"This process has {len(copies)} copies of the HIP runtime ({', '.join(copies)}), and one cannot use "
            "another's streams. Build Pleat with the major version of ROCm that torch.version.hip shows, and import "
            "torch before any other package that loads HIP."
        )
