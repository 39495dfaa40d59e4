import torch
from torch.utils._python_dispatch import TorchDispatchMode


def assert_rounded(actual, exact, roundings=1):
    """`exact` is float64. Sums are fp32, so they err by more than fp32's rounding, but by far less than fp16's."""
    assert actual.shape == exact.shape
    error = max(torch.finfo(actual.dtype).eps / 2, 2e-6) * roundings
    scale = exact.abs().max().item() if exact.numel() else 0
    torch.testing.assert_close(actual.double(), exact, rtol=0, atol=error * scale)


class Calls(TorchDispatchMode):
    """Lists the operators that run inside it, without views."""

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        if not function.is_view:
            self.names.append(function.name())
        return function(*args, **kwargs or {})
