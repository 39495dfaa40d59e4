"""Linear layers whose neighbours make an epilogue."""

import pytest
import torch
from pleat._compiler import linears
from support import Run, check_inference, compiled, trained
from torch import nn
from torch.nn import functional as F

pytestmark = pytest.mark.usefixtures("on_hopper")


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch, uncached):
    monkeypatch.setattr(linears, "LEAST_BYTES_FOR_GELU", 1024)


class Tokens(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.first, self.wide, self.same = nn.Conv1d(8, 16, 1), nn.Linear(16, 24), nn.Linear(16, 16, bias=False)
        self.odd, self.norm, self.token_norm = nn.Linear(16, 6), nn.BatchNorm1d(16), nn.BatchNorm1d(16)

    def normed(self, x):
        return self.norm(self.same(x).flatten(0, 1)).view(x.shape)

    def forward(self, x):
        return self.function(self, self.first(x).transpose(1, 2).contiguous())


def used_twice(m, x):
    y = m.wide(x)
    return y.relu() * y


def activated_with_a_second_use(m, x):
    y = m.same(x).relu()
    return y * y.float().sigmoid().to(y.dtype), y


CASES = [
    (lambda m, x: F.gelu(m.wide(x)), ["gelu"]),
    (lambda m, x: F.silu(m.same(F.gelu(m.same(x), approximate="tanh"))), ["tanh_gelu", "silu"]),
    (lambda m, x: F.hardswish(m.normed(x)), ["scale hardswish"]),
    (lambda m, x: x + m.normed(x), ["scale residual"]),
    (lambda m, x: (m.same(x) + x).relu(), ["residual relu"]),
    (activated_with_a_second_use, ["relu"]),
    (lambda m, x: m.same(x) + x, []),
    (lambda m, x: m.token_norm(m.same(x)), []),
    (lambda m, x: m.odd(x).relu(), []),
    (lambda m, x: m.wide(x[0, :4]).relu(), []),
    (lambda m, x: F.gelu(m.wide(x[0])), []),
    (used_twice, []),
]


@pytest.mark.parametrize("function, epilogues", CASES)
def test_a_linear_layer_runs_on_pleat_only_with_an_epilogue(device, function, epilogues):
    model = trained(Tokens(function))
    run = check_inference(model.to(device, torch.float16), torch.randn(2, 8, 16, device=device).half())
    assert run.epilogues[1:] == epilogues


def test_a_number_that_varies_is_no_step_of_an_epilogue(device):
    model = Tokens(lambda m, x: m.wide(x)).to(device, torch.float16)
    x, other = torch.randn(2, 8, 16, device=device).half(), torch.ones(5)
    torch._dynamo.mark_dynamic(other, 0)

    def shifted(x, other):
        return (model(x) + len(other)).relu()

    with torch.no_grad():
        torch.testing.assert_close(compiled(shifted)(x, other), shifted(x, other))


def test_training_leaves_linear_layers_alone(device):
    model = Tokens(CASES[0][0]).to(device, torch.float16)
    with Run() as run:
        compiled(model)(torch.randn(2, 8, 16, device=device).half())
    assert run.epilogues == [""]
