import copy

import pleat
import pytest
import torch
from support import assert_rounded, assert_same_step, check_inference, compiled, trained
from torch import nn


class Excited(nn.Module):
    def __init__(self, **settings):
        super().__init__()
        self.layer, self.gate = nn.Conv2d(4, 6, 3), nn.Conv2d(6, 6, 1, **settings)

    def forward(self, x):
        y = self.layer(x)
        return y * self.gate(y.mean((2, 3), keepdim=True)).sum((2, 3), keepdim=True).sigmoid()


@pytest.mark.parametrize(
    "settings, on_pleat",
    [({}, 1), ({"bias": False, "stride": 2}, 1), ({"groups": 2}, 2), ({"padding": 1, "stride": 3}, 2)],
)
def test_a_plain_convolution_of_one_pixel_becomes_sums(device, settings, on_pleat):
    model, x = Excited(**settings).to(device), torch.randn(3, 4, 5, 5, device=device)
    assert len(check_inference(model, x).problems) == on_pleat
    assert [each.kind for each in pleat.explain(model, x).left] == ["small product"] * (2 - on_pleat)
    assert_same_step(compiled(model), copy.deepcopy(model).double(), x)


def test_a_large_one_stays_on_pleat(device):
    model = nn.Conv2d(512, 512, 1).to(device)
    assert len(pleat.explain(model, torch.randn(64, 512, 1, 1, device=device)).fused) == 1


@pytest.mark.kernels
def test_running_statistics_stay_right_when_updated_together(device):
    layers = [each for c in (3, 4) for each in (nn.Conv2d(c, c + 1, 1, bias=False), nn.BatchNorm2d(c + 1))]
    model, x = trained(nn.Sequential(*layers)).train().to(device), torch.randn(2, 3, 5, 5, device=device)
    exact, fast = copy.deepcopy(model).double(), compiled(model)
    for _ in range(2):
        fast(x)
        exact(x.double())
    for ours, theirs in zip(model.buffers(), exact.buffers(), strict=True):
        assert_rounded(ours.float(), theirs.double(), roundings=2)
