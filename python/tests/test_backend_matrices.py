"""What the back end makes of large 1x1 convolutions: folded norms in training, pairs, and pools."""

import copy
from unittest import mock

import pleat
import pytest
import torch
from pleat._compiler import matrices, pairs, statistics, widening
from support import Run, assert_rounded, check_inference, compiled, trained
from torch import nn
from torch.nn import functional as F


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch, uncached):
    monkeypatch.setattr(widening, "LEAST_SAVED_BYTES", 1)
    monkeypatch.setattr(pairs, "LEAST_BYTES", 1)
    monkeypatch.setattr(statistics, "LEAST_POOLED_BYTES", 1)
    monkeypatch.setattr(statistics, "FEWEST_POOLED_PIXELS", 32)


class Widening(nn.Module):
    """A norm and a ReLU, and then a function of that image and the layers."""

    def __init__(self, function, rank=2, bias=False, affine=True):
        super().__init__()
        self.function = function
        convolution, norm = getattr(nn, f"Conv{rank}d"), getattr(nn, f"BatchNorm{rank}d")
        self.first, self.widen, self.other = (
            norm(8),
            convolution(8, 128, 1, bias=bias),
            convolution(8, 128, 1, bias=False),
        )
        self.norm, self.other_norm = norm(128, affine=affine), norm(128)

    def forward(self, x):
        return self.function(self, self.first(x).relu())


def step(model, forward, x, grad):
    """The result, each gradient, and the running statistics."""
    x = x.detach().requires_grad_()
    y = forward(x)
    y.backward(grad.to(y.dtype))
    gradients = [each.grad for name, each in model.named_parameters() if each.grad is not None and name != "widen.bias"]
    return [y, x.grad, *gradients, model.norm.running_mean, model.norm.running_var]


def check_training(model, device, rank=2, dtype=torch.float16, autocast=False, size=1.0):
    """Each error is at most twice PyTorch's own, or that of one rounding. Returns the Run of a compiled step."""
    model = trained(model).train().to(device, torch.float32 if autocast else dtype)
    x = torch.randn(4, 8, *{1: [30], 2: [6, 5], 3: [2, 3, 5]}[rank], device=device).to(model.first.weight.dtype)
    eager, exact = copy.deepcopy(model), copy.deepcopy(model).double()
    with mock.patch.object(F, "relu", lambda z: z):
        y = copy.deepcopy(exact)(x.double()).detach()
    # The norm takes away a part of it. Near zero, rounding decides what a last ReLU lets through.
    grad = ((torch.randn_like(y) + y / 4 + 1) * (y.abs() > 0.05) * size).to(dtype)
    fast = compiled(model)
    with Run() as run:
        ours = step(model, torch.autocast(device, dtype, autocast)(fast), x, grad)
    theirs = step(eager, torch.autocast(device, dtype, autocast)(eager), x, grad)
    for own, usual, expected in zip(ours, theirs, step(exact, exact, x.double(), grad), strict=True):
        assert (own.dtype, own.shape) == (usual.dtype, usual.shape)
        errors = [((each - expected).norm() / expected.norm()).item() for each in (own, usual)]
        assert errors[0] <= max(2 * errors[1], torch.finfo(dtype).eps)
    return run


def is_folded(run):
    """Every norm after a convolution, or else none."""
    folded = any(each.unrounded for each in run.problems)
    assert folded != any("moments" in each for each in run.epilogues)
    return folded


def normed(m, h):
    return m.norm(m.widen(h))


def with_a_shortcut(m, h):
    return F.relu(normed(m, h) + m.other_norm(m.other(h)))


@pytest.mark.parametrize(
    "function, folds",
    [
        (normed, True),
        (lambda m, h: F.silu(normed(m, F.max_pool2d(h, 2, 1))), True),
        pytest.param(with_a_shortcut, True, marks=pytest.mark.kernels),
        (lambda m, h: (lambda x: m.norm(x) * x)(m.widen(h)), False),
        (lambda m, h: normed(m, h.flip(3)), False),  # Nothing says that its mean is small.
        (lambda m, h: m.norm(F.conv2d(h, m.widen.weight, stride=2)), False),
    ],
)
def test_a_widening_layers_norm_is_folded(device, function, folds):
    assert is_folded(check_training(Widening(function), device)) == folds


@pytest.mark.parametrize(
    "layers, conditions",
    [
        ({"rank": 1, "bias": True}, {"rank": 1, "dtype": torch.bfloat16}),
        ({"rank": 3, "affine": False}, {"rank": 3, "autocast": True}),
        ({}, {"size": 1e-4}),
        ({}, {"size": 50.0}),
    ],
)
def test_a_folded_norm_takes_any_rank_type_and_size_of_gradient(device, layers, conditions):
    assert is_folded(check_training(Widening(normed, **layers), device, **conditions))


def test_an_unrounded_gradient_never_uses_tf32(device, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    first, second = torch.randn(64, 256, device=device), torch.randn(256, 64, device=device)
    assert_rounded(matrices.product(first, second), first.double() @ second.double())


@pytest.mark.parametrize("frozen", ["widen", "norm"])
def test_a_folded_norm_may_have_frozen_weights(device, frozen):
    model = Widening(normed)
    getattr(model, frozen).requires_grad_(False)
    assert is_folded(check_training(model, device))


def test_a_folded_norm_keeps_no_wide_image_and_leaves_its_bias_alone(device):
    model, kept = Widening(normed, bias=True).to(device, torch.float16), []
    x = torch.randn(4, 8, 6, 5, device=device, dtype=torch.float16)
    fast = compiled(model)
    fast(x)
    with torch.autograd.graph.saved_tensors_hooks(lambda each: kept.append(each.shape) or each, lambda each: each):
        y = fast(x)
    y.sum().backward()
    assert kept and y.shape not in kept
    assert not model.widen.bias.grad.any()


class Pair(nn.Module):
    def __init__(self, function, stride=1):
        super().__init__()
        self.function = function
        self.a, self.b = nn.Conv2d(8, 64, 3, stride, 1), nn.Conv2d(64, 72, 1)
        self.shortcut, self.norm, self.other_norm = nn.Conv2d(8, 72, 1, stride), nn.BatchNorm2d(72), nn.BatchNorm2d(72)

    def forward(self, x):
        return self.function(self, self.b(self.a(x)), self.shortcut(x))


def bottleneck_end(m, y, z):
    return (m.norm(y) + m.other_norm(z)).relu()


def in_half(model, device, stride=1):
    x = torch.randn(3, 8, 10 * stride, 11 * stride - 1, device=device)
    return trained(model).to(device, torch.float16), x.to(torch.float16, memory_format=torch.channels_last)


@pytest.mark.parametrize(
    "function, stride, epilogues",
    [
        pytest.param(bottleneck_end, 2, ["", "scale relu"], marks=pytest.mark.kernels),
        (lambda m, y, z: y + z, 1, ["", "scale"]),
        (lambda m, y, z: y + z.relu(), 1, ["", "relu", "residual"]),
        (lambda m, y, z: (y + z, z), 1, ["", "", "residual"]),
    ],
)
def test_two_1x1_layers_that_are_added_are_one_product(device, function, stride, epilogues):
    model, x = in_half(Pair(function, stride), device, stride)
    run = check_inference(model, x)
    assert run.epilogues == epilogues
    with torch.no_grad():
        assert ("It is one product with b." in str(pleat.explain(model, x))) == (len(epilogues) == 2)
    if stride > 1:
        assert run.problems[-1].prologue.joined.strides[-1] == stride * 8


def test_a_pair_keeps_the_side_with_the_far_smaller_scale(device):
    model, x = in_half(Pair(bottleneck_end), device)
    with torch.no_grad():
        model.b.weight.zero_(), model.b.bias.zero_(), model.norm.running_mean.zero_(), model.norm.running_var.zero_()
        model.other_norm.running_var.fill_(6e4)
    assert len(check_inference(model, x * 200).problems) == 2


def excited(y, keeps=True):
    return y * y.mean((2, 3), keeps).view(3, 72, 1, 1).sigmoid()


@pytest.mark.parametrize(
    "function, epilogues, pooled_channels",
    [
        (lambda m, y, z: excited(y), ["", "moments"], []),
        (lambda m, y, z: excited(y.relu(), False), ["", "relu moments"], []),
        (lambda m, y, z: excited(z, False), [""], [8]),
        (lambda m, y, z: excited(m.norm(z)), ["scale"], [8]),
        (lambda m, y, z: excited(z.relu()), ["relu"], [72]),
    ],
)
def test_a_large_pool_does_not_read_the_convolutions_result(device, function, epilogues, pooled_channels):
    model, x = in_half(Pair(function), device)
    pooled = []

    def note_pools(graph):
        pools = graph.find_nodes(op="call_function", target=torch.ops.aten.mean.dim)
        pooled.extend(each.args[0].meta["val"].shape[1] for each in pools)

    with torch._inductor.config.patch(post_grad_custom_pre_pass=note_pools):
        assert check_inference(model, x).epilogues == epilogues
    assert pooled == pooled_channels
