import copy
import pickle

import pleat
import pytest
import torch
from pleat import _library, _prepared
from support import Calls, assert_rounded
from torch import nn
from torch.nn import functional as F
from torchvision.models import convnext, mobilenetv2, resnet

FUSED = "pleat::fused_convolution"


class Written(nn.Module):
    """A model whose forward() is a function of it and the input."""

    def __init__(self, function):
        super().__init__()
        self.function = function
        self.a, self.b = nn.Conv2d(4, 4, 3, padding=1), nn.Conv2d(4, 4, 1, bias=False)
        self.norm, self.other_norm = nn.BatchNorm2d(4), nn.BatchNorm2d(4, affine=False)
        self.relu_ = nn.ReLU(inplace=True)
        self.offset = nn.Parameter(torch.randn(4, 1, 1))

    def forward(self, x):
        return self.function(self, x)


def trained(model):
    for module in model.modules():
        if isinstance(module, nn.modules.batchnorm._BatchNorm):
            for tensor in (module.weight, module.bias, module.running_mean, module.running_var):
                if tensor is not None:
                    tensor.detach().uniform_(0.5, 2)
    return model.eval()


def check(model, x):
    """Returns the operators that the fused model runs."""
    before = copy.deepcopy(trained(model).state_dict())
    fused = pleat.fuse(model)
    given, theirs = x.clone(), x.double()
    with Calls() as calls:
        y = fused(given)
    assert_rounded(y, copy.deepcopy(model).double()(theirs), roundings=4)
    assert_rounded(given, theirs, roundings=4)
    assert y.stride() == model(x.clone()).stride()
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    return calls.names


def bottleneck():
    return resnet.Bottleneck(8, 4, 2, nn.Sequential(nn.Conv2d(8, 16, 1, 2, bias=False), nn.BatchNorm2d(16)))


BLOCKS = {
    "resnet": (lambda: resnet.Bottleneck(8, 2), 3),
    "resnet with a shortcut": (bottleneck, 4),
    "mobilenet": (lambda: mobilenetv2.InvertedResidual(8, 8, 1, 2), 3),
    "gelu": (lambda: nn.Sequential(nn.Conv2d(8, 4, 2, padding="same"), nn.Identity(), nn.Dropout(), nn.GELU()), 1),
    "transposed": (lambda: nn.Sequential(nn.ConvTranspose2d(8, 6, 3, 2, groups=2), nn.BatchNorm2d(6), nn.SiLU()), 1),
    "a lone module": (lambda: nn.Conv2d(8, 3, 1), 1),
}


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_becomes_its_convolutions_alone(device, name, layout):
    make, count = BLOCKS[name]
    x = 4 * torch.randn(2, 8, 6, 6, device=device).to(memory_format=layout)
    assert check(make().to(device), x) == [FUSED] * count


@pytest.mark.parametrize("pooled_to, inside", [(1, torch.channels_last), (2, torch.contiguous_format)])
def test_channels_last_inside_only_if_nothing_can_tell(device, pooled_to, inside):
    layers = [nn.Conv2d(3, 8, 1), nn.MaxPool2d(2), bottleneck(), nn.AdaptiveAvgPool2d(pooled_to), nn.Flatten()]
    model, x = nn.Sequential(*layers).to(device), torch.randn(2, 3, 12, 12, device=device)
    assert check(model, x)[2:6] == [FUSED] * 4
    fused, outputs = pleat.fuse(model), []
    fused.get_submodule("1").register_forward_hook(lambda module, inputs, output: outputs.append(output))
    fused(x)
    assert outputs[0].is_contiguous(memory_format=inside)


def test_convnext(device):
    names = check(convnext.CNBlock(4, 0.5, 0.1).to(device), torch.randn(2, 4, 7, 7, device=device))
    assert names.count(FUSED) == 1 and "aten::convolution" not in names


def test_padding_mode_and_other_ranks():
    model = nn.Sequential(nn.Conv1d(2, 3, 3, padding=1, padding_mode="reflect"), nn.BatchNorm1d(3))
    assert check(model, torch.randn(2, 2, 3)) == ["aten::reflection_pad1d", FUSED]
    with pytest.raises(ValueError, match="needs a batch"):
        pleat.fuse(model)(torch.randn(2, 3))
    assert check(nn.Sequential(nn.Conv3d(2, 3, 2), nn.BatchNorm3d(3)), torch.randn(1, 2, 3, 3, 3)) == [FUSED]
    assert check(nn.Sequential(nn.Conv2d(2, 3, 2), nn.ReLU()), torch.randn(2, 3, 3)) == [FUSED]


def two_users(m, x):
    y = m.norm(m.a(x))
    return y.relu() + y


def changed_by_a_statement(m, x):
    y = m.a(x)
    y.relu_()
    return y


def input_changed_before_the_add(m, x):
    y = m.a(x)
    return y + m.relu_(x)


def added_into_the_input(m, x):
    alias = x
    alias += m.a(x)
    return x.relu()


def assigned_before_the_add(m, x):
    y = m.a(x)
    x[:, 0] = 1
    return y + x


def a_number_is_not_changed_in_place(m, x):
    size = larger = x.size(0)
    larger += 1
    return m.a(x) * size + larger


# Each with the count of operators that remain.
PATTERNS = [
    (two_users, 3),
    (changed_by_a_statement, 2),
    (input_changed_before_the_add, 3),
    (added_into_the_input, 3),
    (assigned_before_the_add, 3),
    (a_number_is_not_changed_in_place, 3),
    (lambda m, x: m.relu_(x + m.norm(m.a(x))), 1),
    (lambda m, x: m.norm(m.a(x)).add_(m.other_norm(m.a(x))), 2),
    (lambda m, x: m.other_norm(m.norm(m.b(x))), 1),
    (lambda m, x: m.a(x).relu() + x, 2),
    (lambda m, x: m.a(x) + x + x, 2),
    (lambda m, x: m.a(x) * m.a.bias[0], 2),
    (lambda m, x: torch.add(m.a(x), x, alpha=2), 2),
    (lambda m, x: F.gelu(m.a(x), approximate="tanh"), 2),
    (lambda m, x: F.relu(m.a(x) + m.offset), 3),
    (lambda m, x: m.a(x[:1]) + x, 2),
    (lambda m, x: m.a(x) + x.size(0), 2),
    (lambda m, x: m.a(x) + x.transpose(2, 3), 2),
    (lambda m, x: x.contiguous(memory_format=torch.channels_last) + m.a(x), 3),
]


@pytest.mark.parametrize("function, operators", PATTERNS)
def test_patterns(function, operators):
    assert len(check(Written(function), torch.randn(2, 4, 5, 5))) == operators


def test_batch_norms_that_cannot_be_folded():
    x = torch.randn(2, 4, 5, 5)
    assert len(check(Written(lambda m, x: m.norm(m.a(x) + x)), x)) > 1
    assert len(check(nn.Sequential(nn.Conv2d(4, 4, 1), nn.BatchNorm2d(4, track_running_stats=False)), x)) > 1
    steep = nn.Sequential(nn.Conv2d(4, 4, 1, bias=False), nn.BatchNorm2d(4, eps=1e-12)).half().eval()
    steep[1].running_var.zero_()
    assert pleat.fuse(steep)(x.half() / 1000 / 1000).isfinite().all()


@pytest.mark.parametrize("where", ["", "0", "0.0", "0.1"])
def test_hooks_still_run(where, recwarn):
    model = nn.Sequential(nn.Sequential(nn.Conv2d(4, 4, 1), nn.BatchNorm2d(4)), nn.ReLU())
    model.get_submodule(where).register_forward_hook(lambda module, inputs, output: output - output.mean().item())
    assert "aten::convolution" not in check(model, torch.randn(2, 4, 3, 3))
    reports = [list(each.message.reasons) for each in recwarn if each.category is pleat.LeftAloneWarning]
    assert reports == ([["0.0"]] if where in ("0", "0.0") else [])


def test_a_functional_call_is_reported():
    with pytest.warns(pleat.LeftAloneWarning, match="Call pleat.conv2d"):
        pleat.fuse(Written(lambda m, x: F.conv2d(x, m.b.weight)).eval())
    with pytest.warns(pleat.LeftAloneWarning, match="runs on Pleat but is not fused"):
        pleat.fuse(Written(lambda m, x: pleat.conv2d(x, m.b.weight)).eval())


def test_an_optional_argument_keeps_its_default():
    class Masked(Written):
        def forward(self, x, mask=None):
            return self.a(x) if mask is None else self.b(x)

    model, x = Masked(None), torch.randn(1, 4, 3, 3)
    assert check(model, x) == [FUSED]
    with pytest.raises(AssertionError, match="mask"):
        pleat.fuse(model)(x, x)


def test_refusals():
    with pytest.raises(ValueError, match="eval"):
        pleat.fuse(bottleneck())
    with pytest.raises(ValueError, match="lazy"):
        pleat.fuse(nn.LazyConv2d(1, 1).eval())
    with pytest.raises(torch.fx.proxy.TraceError, match="fuse its parts"):
        pleat.fuse(Written(lambda m, x: m.a(x) if x.sum() > 0 else x).eval())
    fused, x = pleat.fuse(bottleneck().eval()), torch.randn(1, 8, 4, 4, requires_grad=True)
    with pytest.raises(RuntimeError, match="for inference"):
        fused(x).sum().backward()
    with pytest.raises(RuntimeError, match="same type"):
        fused(x.half())
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(fused, (x,), (x,))


def test_filters_are_prepared_once_and_follow_the_weights(device, monkeypatch):
    count, prepare = [], _library.Plan.prepare_filter
    monkeypatch.setattr(_library.Plan, "prepare_filter", lambda *given: count.append(prepare(*given)))
    first, second = (trained(bottleneck().to(device)) for _ in range(2))
    x = torch.randn(1, 8, 4, 4, device=device)
    with torch.inference_mode():
        fused = pleat.fuse(first)
        assert torch.equal(fused(x), fused(x)) and len(count) == 4
    fused.load_state_dict(pleat.fuse(second).state_dict())
    assert_rounded(fused(x), second.double()(x.double()), roundings=4)


def test_prepared_filters_are_bounded_and_die_with_the_model():
    fused = pleat.fuse(nn.Conv1d(1, 1, 1).eval())
    for length in range(1, 20):
        fused(torch.ones(1, 1, length))
    (weight, _) = fused.buffers()
    assert len(_prepared._forms[weight]) == _prepared.MOST_FORMS
    before = len(_prepared._forms)
    del weight
    fused.half()
    assert len(_prepared._forms) < before


def test_copies_compile_and_autocast(device):
    model, x = trained(pleat.convert(bottleneck().to(device))), torch.randn(2, 8, 4, 4, device=device)
    fused = pleat.fuse(model)
    y = fused(x)
    compiled = torch.compile(fused, fullgraph=True, backend="aot_eager")
    for each in (copy.deepcopy(fused), pickle.loads(pickle.dumps(fused)), compiled):
        assert_rounded(each(x), y.double(), roundings=4)
    with torch.autocast(device, torch.float16):
        rounded = fused(x)
    assert torch.equal(rounded, fused.half()(x.half()))
