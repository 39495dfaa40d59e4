import copy

import pleat
import pytest
import torch
from pleat._library import Per
from support import Run, assert_rounded, check_inference, compiled, trained
from torch import nn
from torch.nn import functional as F


pytestmark = pytest.mark.usefixtures("on_hopper")


class Mapping(nn.Module):
    """Puts a function between two convolutions, and has a second use for the first one's result."""

    def __init__(self, function, taps=1):
        super().__init__()
        self.function = function
        self.a, self.b = nn.Conv2d(8, 16, 1), nn.Conv2d(16, 8, taps)
        self.gate, self.norm, self.groups = nn.Conv2d(16, 16, 1), nn.BatchNorm2d(16), nn.GroupNorm(2, 16)

    def forward(self, x):
        y = self.a(x)
        return self.b(self.function(self, y)), y.amax(1)


class Dense(nn.Module):
    def __init__(self, start):
        super().__init__()
        self.start, self.first = start, nn.Conv2d(8, 8, 1)
        widths = 8, 16, 24
        self.layers = nn.ModuleList(nn.Sequential(nn.BatchNorm2d(c), nn.ReLU(), nn.Conv2d(c, 8, 1)) for c in widths)

    def forward(self, x):
        pieces = [self.start(self, x)]
        for layer in self.layers:
            pieces.append(layer(torch.cat(pieces, 1)))
        return torch.cat(pieces, 1).cos()


def in_half(model, device):
    x = torch.randn(2, 8, 8, 8, device=device).to(torch.float16, memory_format=torch.channels_last)
    return trained(model).to(device, torch.float16, memory_format=torch.channels_last), x


def excited(m, y):
    return y * m.gate(y.mean((2, 3), keepdim=True)).sigmoid()


@pytest.mark.parametrize(
    "function, per, activation",
    [
        pytest.param(excited, Per.IMAGE, "none", marks=pytest.mark.kernels),
        (lambda m, y: m.norm(y).relu(), Per.BATCH, "relu"),
        (lambda m, y: F.silu(2 + m.norm(y) / 2), Per.BATCH, "silu"),
        (lambda m, y: m.groups(y), Per.IMAGE, "none"),
    ],
)
def test_a_norm_or_a_gate_becomes_a_prologue(device, function, per, activation):
    model, x = in_half(Mapping(function), device)
    assert check_inference(model, x).problems[-1].prologue[:2] == (per, activation)
    with torch.no_grad():
        assert "b: prologue + convolution" in str(pleat.explain(model, x))


@pytest.mark.parametrize(
    "function, taps",
    [
        (lambda m, y: m.norm(y).relu(), 3),  # Only a pass would serve.
        (lambda m, y: m.norm(y).relu() * 2, 1),
        (lambda m, y: m.norm(y).clamp(-1, 2), 1),
        (lambda m, y: F.leaky_relu(m.norm(y)), 1),
        (lambda m, y: 1 - y, 1),
        (lambda m, y: y * y.mean(1, keepdim=True), 1),
        (lambda m, y: m.norm(y) + y, 1),
    ],
)
def test_anything_else_stays_with_inductor(device, function, taps):
    assert check_inference(*in_half(Mapping(function, taps), device)).problems[-1].prologue.scale_and_shift == Per.NONE


@pytest.mark.parametrize(
    "function, moments",
    [
        (excited, Per.NONE),
        pytest.param(lambda m, y: F.silu(m.norm(y)), Per.BATCH, marks=pytest.mark.kernels),
        (lambda m, y: (m.norm(y) + 9).relu(), Per.BATCH),
        (lambda m, y: m.groups(y), Per.IMAGE),
    ],
)
def test_in_training_only_the_backward_pass_stores_what_a_prologue_makes(device, function, moments):
    model, x = in_half(Mapping(function), device)
    exact, fast, kept = copy.deepcopy(model.train()).double(), compiled(model), []
    fast(x)
    with (
        Run() as run,
        torch.autograd.graph.saved_tensors_hooks(lambda each: kept.append(each) or each, lambda each: each),
    ):
        y = fast(x)[0]
    y.square().sum().backward()
    for _ in range(2):
        expected = exact(x.double())[0]
    expected.square().sum().backward()
    assert run.problems[0].fusion.moments == moments and run.problems[-1].prologue.scale_and_shift
    assert [each.shape for each in kept if each.is_floating_point()].count((2, 16, 8, 8)) == 1
    assert_rounded(model.norm.running_var, exact.norm.running_var, roundings=4)
    for name in ("a", "b"):
        assert_rounded(getattr(model, name).weight.grad, getattr(exact, name).weight.grad, roundings=8)


@pytest.mark.kernels
@pytest.mark.parametrize("start", [lambda m, x: m.first(x), lambda m, x: F.avg_pool2d(x, 3, 1, 1)])
def test_a_dense_block_grows_in_one_tensor(device, start):
    run = check_inference(*in_half(Dense(start), device))
    assert [each.input.strides[-1] for each in run.problems[-2:]] == [32, 32]
    assert [each.prologue.activation for each in run.problems[-2:]] == ["relu", "relu"]
    assert len({each.untyped_storage().data_ptr() for each in run.results[-3:]}) == 1
