"""The backward pass of an activation and the sums of a norm's, in the convolution that makes their gradient."""

import copy

import pytest
import torch
from pleat._compiler import convolutions, norm_gradients, widening
from pleat._library import Per
from support import Run, compiled, trained
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

pytestmark = pytest.mark.usefixtures("on_hopper")


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch, uncached):
    monkeypatch.setattr(norm_gradients, "kernel_for", lambda *_: "_norm")
    monkeypatch.setattr(norm_gradients, "FEWEST_TERMS_FOR_SILU", 72)
    monkeypatch.setattr(widening, "LEAST_SAVED_BYTES", 1)


class Normed(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.a, self.b = nn.Conv2d(8, 16, 1, bias=False), nn.Conv2d(16, 8, 3, padding=1)
        self.norm, self.groups, self.bare = nn.BatchNorm2d(16), nn.GroupNorm(2, 16), nn.BatchNorm2d(16, affine=False)
        self.widen, self.wide_norm = nn.Conv2d(16, 128, 1, bias=False), nn.BatchNorm2d(128)

    def forward(self, x):
        return self.function(self, self.a(x))


def gradients(model, forward, x, grad):
    x = x.detach().requires_grad_()
    y = forward(x)
    y.backward(grad.to(y.dtype))
    return [y, x.grad, *(each.grad for each in model.parameters() if each.grad is not None)]


def norms_of_a_checked_step(function, device, dtype=torch.float16, autocast=False, side=6):
    """Each error is at most twice PyTorch's own, or that of two roundings."""
    model = trained(Normed(function)).train().to(device, torch.float32 if autocast else dtype)
    # Whole numbers keep the norm's input the same in each type, and so the signs after it.
    model.a.weight.detach().copy_(torch.randint(-2, 3, model.a.weight.shape))
    for norm in (model.norm, model.groups):
        norm.weight.detach()[:2] = torch.tensor([0, -1])
    x = torch.randint(-2, 4, (3, 8, side, side + 2), device=device).to(model.a.weight.dtype)
    eager, exact = copy.deepcopy(model), copy.deepcopy(model).double()
    grad = ((torch.randn_like(copy.deepcopy(model)(x)) + 1) * (6 / side)).to(dtype)
    with Run() as run:
        ours = gradients(model, torch.autocast(device, dtype, autocast)(compiled(model)), x, grad)
    theirs = gradients(eager, torch.autocast(device, dtype, autocast)(eager), x, grad)
    for own, usual, expected in zip(ours, theirs, gradients(exact, exact, x.double(), grad), strict=True):
        errors = [((each - expected).norm() / expected.norm()).item() for each in (own, usual)]
        assert errors[0] <= max(2 * errors[1], torch.finfo(dtype).eps)
    return [each.norm for each in run.problems if each.norm.per]


def used_twice(m, y):
    z = m.norm(y).relu()
    return m.b(z) * z[:, :8]


def residual_blocks(m, y):
    """The second ReLU's gradient has two terms, and goes to a folded norm."""
    z = (m.wide_norm(m.widen(m.norm(y).relu())) + y.repeat(1, 8, 1, 1) * 64 + 32).relu()
    return F.conv2d(z, m.widen.weight.transpose(0, 1)).repeat(1, 8, 1, 1) + z


def wide(m, y):
    return F.conv2d(m.wide_norm(F.conv2d(y, m.widen.weight.detach().sign())).relu(), m.widen.weight.transpose(0, 1))


def in_groups(m, y):
    return F.conv2d(m.norm(y).relu(), m.a.weight, groups=2)


CASES = [
    (lambda m, y: m.b(m.norm(y).relu_()), [(Per.BATCH, "relu", 0)]),
    (lambda m, y: m.b(F.leaky_relu(m.norm(y), -0.5)), [(Per.BATCH, "leaky_relu", -0.5)]),
    (lambda m, y: m.b(F.leaky_relu_(m.bare(y), 0.25)), [(Per.BATCH, "leaky_relu", 0.25)]),
    (lambda m, y: m.b(F.silu(m.groups(y))), [(Per.IMAGE, "silu", 0)]),
    (lambda m, y: m.b(m.groups(y)), [(Per.IMAGE, "none", 0)]),
    (lambda m, y: F.conv2d(F.silu(m.norm(y)), m.b.weight, stride=2), [(Per.BATCH, "silu", 0)]),
    (lambda m, y: m.wide_norm(m.widen(m.norm(y).relu())), [(Per.BATCH, "relu", 0)]),
    (lambda m, y: checkpoint(lambda z: m.b(m.groups(z).relu()), y, use_reentrant=False), [(Per.IMAGE, "relu", 0)]),
    (lambda m, y: m.b(F.threshold(m.norm(y), 0.5, 0)), []),
    (lambda m, y: F.conv2d(F.silu(m.norm(y)), m.b.weight[:4]), []),
    (lambda m, y: m.b(F.gelu(m.norm(y))), []),
    (lambda m, y: m.b(F.leaky_relu(F.leaky_relu(m.norm(y), 0.5), 0.5)), []),
    (lambda m, y: m.b((m.norm(y) + y).relu()), [(Per.BATCH, "relu", 0)]),
    (lambda m, y: m.b(F.conv2d(y[:, :8], m.a.weight, m.norm.bias).relu()), [(Per.BATCH, "relu", 0)]),
    (used_twice, [(Per.BATCH, "relu", 0)]),
    (residual_blocks, [(Per.BATCH, "relu", 0)] * 2),
    (lambda m, y: m.b(m.norm(y)) * y[:, :8].relu(), [(Per.BATCH, "none", 0)]),
]


@pytest.mark.parametrize("function, norms", CASES)
def test_the_sums_come_from_the_gradients_kernel(device, function, norms):
    assert norms_of_a_checked_step(function, device) == norms


@pytest.mark.kernels
@pytest.mark.parametrize("case, dtype, autocast", [(0, torch.float16, True), (3, torch.bfloat16, False)])
def test_they_do_under_autocast_and_in_bfloat16(device, case, dtype, autocast):
    function, norms = CASES[case]
    assert norms_of_a_checked_step(function, device, dtype, autocast) == norms


@pytest.mark.parametrize("function, norms", [(wide, [(Per.BATCH, "relu", 0)]), (in_groups, [])])
def test_they_stay_with_inductor_unless_a_kernel_takes_them(device, monkeypatch, function, norms):
    monkeypatch.setattr(norm_gradients, "kernel_for", convolutions.kernel_for)
    assert norms_of_a_checked_step(function, device, side=40 if device == "cpu" else 200) == norms
