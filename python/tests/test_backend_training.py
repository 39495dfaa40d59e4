"""torch.compile(backend="pleat") in training: gradients, norms' statistics, and the loss."""

import copy

import pytest
import torch
from pleat._shapes import is_channels_last
from support import Run, Written, assert_rounded, assert_same_step, compiled, trained
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint


@pytest.mark.kernels
@pytest.mark.parametrize("training", [False, True])
def test_gradients(device, training):
    layers = [nn.Conv2d(3, 4, 3, bias=False), nn.BatchNorm2d(4), nn.ReLU(), nn.ConvTranspose2d(4, 2, 2, 2)]
    model, x = trained(nn.Sequential(*layers)).train(training).to(device), torch.randn(2, 3, 5, 5, device=device)
    exact, fast = copy.deepcopy(model).double(), compiled(model)
    assert_same_step(fast, exact, x)
    assert_rounded(model[1].running_var, exact[1].running_var)
    with Run() as forward:
        y = fast(x)
    with Run() as backward:
        y.sum().backward()
    assert forward.epilogues == ["moments" if training else "scale relu", ""]
    backward.assert_only_pleat_convolves()
    assert all(is_channels_last(each.input) and is_channels_last(each.output) for each in backward.problems)


SHARED_INPUTS = {
    "plain": lambda m, y: m.a(y) + y,
    "strided": lambda m, y: F.conv2d(y, m.a.weight, None, (2, 3), (1, 0), (1, 2)).sum((2, 3), True) + y,
    "transposed": lambda m, y: F.conv_transpose2d(y, m.a.weight, None, 2, 1, 1)[..., :6, :7] + y,
}


@pytest.mark.parametrize("name", SHARED_INPUTS)
def test_an_inputs_other_gradient_is_added_in_an_epilogue(device, name):
    model = Written(lambda m, x: SHARED_INPUTS[name](m, m.b(x)).sin()).to(device)
    fast, x = compiled(model), torch.randn(2, 4, 6, 7, device=device)
    assert_same_step(fast, copy.deepcopy(model).double(), x)
    y = fast(x)
    with Run() as backward:
        y.sum().backward()
    assert backward.epilogues == ["residual"]


def normed_twice(m, x):
    y = m.a(x)
    return m.norm(y) * m.other_norm(y)


def normed_in_both_ways(m, x):
    y = m.a(x)
    return F.group_norm(y, 1) * m.norm(y)


def statistics_returned(m, x):
    variance, mean = torch.var_mean(m.a(x).relu(), (0, -1, -2), correction=0)
    return variance - mean


STATISTICS = [
    (normed_twice, ["moments"]),
    (statistics_returned, ["relu moments"]),
    (lambda m, x: m.norm(m.a(x) + x) * x, ["residual moments"]),
    (lambda m, x: checkpoint(lambda y: m.other_norm(m.b(y)) * y, x, use_reentrant=False), ["moments"]),
    (lambda m, x: torch.add(*torch.var_mean(m.a(x), (0, 2, 3))), [""]),
    (lambda m, x: torch.add(*torch.var_mean(m.a(x), (2, 3), correction=0)), ["moments"]),
    (lambda m, x: torch.add(*torch.var_mean(m.a(x), (1, 2, 3), correction=0)), [""]),
    (lambda m, x: F.group_norm(m.a(x) + x, 2) * x, ["residual moments"]),
    (normed_in_both_ways, ["moments"]),
]


@pytest.mark.parametrize("function, epilogues", STATISTICS)
def test_a_convolution_gives_each_channels_statistics(device, function, epilogues):
    model, x = trained(Written(function)).train().to(device), torch.randn(3, 4, 5, 5, device=device)
    model.a.bias.requires_grad_(False)  # Under a norm its gradient is zero, but for rounding.
    fast = compiled(model)
    assert_same_step(fast, copy.deepcopy(model).double(), x)
    with Run() as run:
        fast(x)
    assert run.epilogues == epilogues


@pytest.mark.kernels
def test_running_statistics_follow_eagers_in_float16_with_any_batch(device):
    model = nn.Sequential(nn.Conv2d(4, 8, 3), nn.BatchNorm2d(8)).to(device)
    model[0].bias.detach().fill_(30)
    eager, fast = copy.deepcopy(model), compiled(model, dynamic=True)
    for batch in (2, 5):
        x = torch.randn(batch, 4, 6, 6, device=device)
        with torch.autocast(device, torch.float16), Run() as run:
            fast(x)
        assert run.epilogues == ["moments"]
        with torch.autocast(device, torch.float16):
            eager(x)
    torch.testing.assert_close(model.state_dict(), eager.state_dict(), rtol=1e-3, atol=0)


@pytest.mark.kernels
@pytest.mark.parametrize(
    "pool",
    [
        nn.MaxPool2d(3, 2, 1),
        nn.MaxPool2d(2),
        nn.MaxPool2d((2, 3), (3, 1), (0, 1)),
        nn.MaxPool2d(3, 2, ceil_mode=True),
        nn.MaxPool2d(2, 1, dilation=2),
    ],
    ids=str,
)
def test_a_max_pools_gradient(device, pool):
    model = Written(lambda m, x: m.b(pool(m.norm(m.a(x)).relu()))).to(device)
    model.a.bias.requires_grad_(False)
    assert_same_step(compiled(model), copy.deepcopy(model).double(), torch.randn(2, 4, 7, 10, device=device))


@pytest.mark.kernels
@pytest.mark.parametrize("keeps", [False, True])
def test_a_small_images_mean(device, keeps):
    model = Written(lambda m, x: m.a(x).mean((-1, 2), keeps).sin()).to(device)
    assert_same_step(compiled(model), copy.deepcopy(model).double(), torch.randn(2, 4, 7, 3, device=device))


def test_a_norms_gradient_keeps_no_image_for_its_relu(device):
    model, kept = Written(lambda m, x: m.norm(m.b(x)).relu().sum((2, 3))).to(device), []
    x = torch.randn(2, 4, 5, 5, device=device).to(memory_format=torch.channels_last)
    fast = compiled(model)
    assert_same_step(fast, copy.deepcopy(model).double(), x)
    with torch.autograd.graph.saved_tensors_hooks(lambda each: kept.append(each.shape) or each, lambda each: each):
        fast(x)
    assert kept.count(x.shape) == 2  # The convolution's input and its result.


def test_a_concatenations_gradient_is_read_in_place(device):
    model = Written(lambda m, x: F.conv2d(torch.cat([m.a(x), m.b(x)], 1), m.a.weight.repeat(1, 2, 1, 1))).to(device)
    fast, x = compiled(model), torch.randn(2, 4, 5, 5, device=device)
    assert_same_step(fast, copy.deepcopy(model).double(), x)
    y = fast(x)
    with Run() as backward:
        y.sum().backward()
    assert [each.output.strides[3] for each in backward.problems if each.input.shape[1] == 4] == [8, 8]


def losses_of_training(model, forward, x):
    optimizer, losses = torch.optim.SGD(model.parameters(), 0.02, momentum=0.5), []
    for step in range(200):
        optimizer.zero_grad()
        loss = F.mse_loss(forward(x[step % len(x)]), x[step % len(x)].flip(1))
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def test_training_follows_eagers_loss(device):
    model = Written(lambda m, x: m.b(F.silu(m.norm(m.a(x)))) + m.offset).to(device)
    exact, x = copy.deepcopy(model).double(), torch.randn(3, 2, 4, 4, 4, device=device)
    expected = losses_of_training(exact, exact, x.double())
    assert expected[-1] < expected[0] / 2
    assert losses_of_training(model, compiled(model), x) == pytest.approx(expected, rel=1e-4)
    assert_rounded(model.norm.running_var, exact.norm.running_var, roundings=8)


class Reversed(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, grad: -grad)


def with_a_break(m, x):
    y = m.norm(m.a(x)).relu()
    return m.b(y) if y.sum() > 0 else y


def partly_without_gradients(m, x):
    with torch.no_grad():
        y = m.a(x)
    return m.norm(m.b(y))


@pytest.mark.parametrize(
    "function",
    [
        with_a_break,
        partly_without_gradients,
        lambda m, x: m.other_norm(m.norm(m.a(x))) + m.a(x).tanh(),
        lambda m, x: m.b(Reversed.apply(m.a(x))),
        lambda m, x: m.b(checkpoint(lambda y: F.silu(m.norm(m.a(y))), x, use_reentrant=False)),
        lambda m, x: torch.cond(x.sum() > 0, lambda y: m.a(y).relu(), lambda y: m.a(y).sin(), (m.b(x),)),
    ],
)
def test_gradients_through_what_the_capture_keeps(function):
    model, x = trained(Written(function)), torch.randn(2, 4, 3, 3)
    fast = compiled(model)
    assert_same_step(fast, copy.deepcopy(model).double(), x)
    with Run() as run:
        fast(x).sum().backward()
    run.assert_only_pleat_convolves()
