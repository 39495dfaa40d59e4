import copy
from unittest import mock

import pleat
import pytest
import torch
from pleat._compiler import backend, small_work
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


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.all = nn.Conv1d(4, 8, 1), nn.Linear(8, 192)

    def forward(self, x):
        pieces = self.all(self.first(x).transpose(1, 2).contiguous()).unflatten(2, (3, 2, 32)).permute(2, 0, 3, 1, 4)
        queries, keys, values = pieces.unbind(0)
        return ((queries * 0.5) @ keys.transpose(2, 3)).tanh() @ values


@pytest.mark.kernels
def test_small_pieces_of_a_product_are_copied_together(device, uncached):
    model, x = Attention().to(device), torch.randn(3, 4, 49, device=device)
    with mock.patch.object(small_work, "_in_one_kernel", wraps=small_work._in_one_kernel) as joining:
        check_inference(model, x)
    assert [len(call.args[0]) for call in joining.call_args_list] == [3]


@pytest.mark.parametrize("side, options, pads", [(4, {}, False), (4, {"shape_padding": True}, True), (1100, {}, True)])
def test_only_a_graph_with_large_results_has_its_products_padded(side, options, pads):
    with mock.patch.object(backend, "compile_fx", side_effect=lambda module, *_: module) as compiling:
        compiled(lambda x: x + 1, options=options)(torch.ones(side, side))
    assert compiling.call_args.args[3].get("shape_padding", True) == pads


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
