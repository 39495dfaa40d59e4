import copy
import gc
import inspect
import pickle
import types
import weakref

import pleat
import pytest
import torch
from support import Run, Written, assert_rounded, bottleneck, check_inference, compiled, trained
from torch import nn
from torch.utils.flop_counter import FlopCounterMode


def block():
    return trained(nn.Sequential(nn.Conv2d(4, 4, 3), nn.BatchNorm2d(4), nn.ReLU()))


def assert_fused(fast, exact, x):
    fast(x)
    with Run() as run:
        y = fast(x)
    assert run.epilogues == ["scale relu"]
    assert_rounded(y, copy.deepcopy(exact).double()(x.double()), roundings=4)


@pytest.mark.kernels
def test_it_is_a_frozen_copy(device):
    model, x = trained(bottleneck()).to(device), torch.randn(2, 8, 6, 6, device=device)
    assert len(check_inference(model, x, pleat.fuse).epilogues) == 4
    with torch.inference_mode():
        fast = pleat.fuse(model)
    assert type(model.conv1) is nn.Conv2d and model.conv1.weight.requires_grad
    assert fast.state_dict().keys() == model.state_dict().keys()
    assert fast.conv1.weight.data_ptr() != model.conv1.weight.data_ptr()
    assert not fast(x).requires_grad


def accumulate(m, x):
    total = torch.zeros(2, 4, 3, 3)
    total += m.a(x)
    return total


def remember(m, x):
    m.previous = y = m.a(x) + getattr(m, "previous", 0)
    return y


def draw(m, x):
    return m.a(x) + torch.randn(2, 4, 3, 3)


@pytest.mark.parametrize("function", [accumulate, remember, draw, lambda m, x: m.a(x) if x.sum() > 0 else m.b(x)])
@torch.no_grad()
def test_each_call_gives_the_models_own_values(function):
    model, x = Written(function).eval(), torch.rand(2, 4, 3, 3)
    fast = pleat.fuse(model)
    for sign in (1, 1, -1):
        torch.manual_seed(1)
        y = fast(sign * x)
        torch.manual_seed(1)
        torch.testing.assert_close(y, model(sign * x))
    assert hasattr(fast, "previous") == (function is remember)


def test_a_forward_on_the_instance_and_optional_arguments():
    def forward(self, x, mask=None):
        return self.norm(self.a(x)).relu() if mask is None else self.b(x) * mask

    model, x = trained(Written(None)), torch.randn(1, 4, 3, 3)
    model.forward = types.MethodType(forward, model)
    fast = pleat.fuse(model)
    assert_fused(fast, model, x)
    torch.testing.assert_close(fast(x, mask=x), model(x, mask=x))
    assert inspect.signature(fast.forward) == inspect.signature(model.forward)


def double_the_output(module, inputs, output):
    return 2 * output


def test_copies_keep_hooks_and_have_their_own_weights():
    model, x = block(), torch.randn(1, 4, 4, 4)
    model.register_forward_hook(double_the_output)
    fast = pleat.fuse(model)
    assert_fused(fast, model, x)
    copies = copy.deepcopy(fast), pickle.loads(pickle.dumps(fast)), pleat.fuse(fast), pleat.fuse(compiled(model))
    fast[0].weight.zero_()
    for each in copies:
        assert_fused(each, model, x)
        with pytest.raises(RuntimeError, match="for inference"):
            each.eval().train()


def test_a_hook_that_is_added_later_runs():
    model, x = block(), torch.randn(1, 4, 4, 4)
    fast = pleat.fuse(model)
    fast(x)
    for each in (fast, model):
        each[0].register_forward_hook(double_the_output)
    assert_fused(fast, model, x)


def test_no_change_of_a_weight_is_missed(device):
    model, other, x = block().to(device), block().to(device), torch.randn(1, 4, 4, 4, device=device)
    fast = pleat.fuse(model)
    changes = [
        lambda each: each[0].weight.data.mul_(2),
        lambda each: each[1].running_var.data.add_(1),
        lambda each: each.load_state_dict(other.state_dict()),
        lambda each: setattr(each[1].bias, "data", torch.ones(4, device=device)),
        lambda each: setattr(each[1], "eps", 0.5),
    ]
    assert_fused(fast, model, x)
    for change in changes:
        change(fast), change(model)
        assert_fused(fast, model, x)


def test_a_steep_norm_stays_in_range_under_autocast(device):
    model, x = block().to(device), torch.randn(1, 4, 4, 4, device=device) / 1000
    model[0].bias, model[1].eps = None, 1e-12
    model[1].running_var.zero_(), model[1].running_mean.zero_()
    with torch.autocast(device, torch.float16), Run() as run:
        y = pleat.fuse(model)(x)
    assert run.epilogues == ["scale relu"]
    assert_rounded(y, model.double()(x.double()), roundings=4)


def test_many_models_and_sizes_stay_fused():
    model = block()
    with torch._dynamo.config.patch(recompile_limit=1, accumulated_recompile_limit=2):
        for _ in range(2):
            fast = pleat.fuse(model)
            for size in (4, 5):
                assert_fused(fast, model, torch.randn(1, 4, size, size))


def test_transforms_of_a_fused_model():
    model, x = block(), torch.randn(1, 4, 4, 4, requires_grad=True)
    fast, exact = pleat.fuse(model), copy.deepcopy(model).double()
    assert_fused(compiled(fast, fullgraph=True), model, x.detach())
    assert_rounded(torch.compile(fast, fullgraph=True)(x.detach()), exact(x.double()), roundings=4)
    assert_rounded(torch.func.jvp(fast, (x,), (x,))[1], torch.func.jvp(exact, (x.double(),), (x.double(),))[1], 4)
    assert_rounded(
        *torch.autograd.grad(fast(x).sum(), x), torch.autograd.grad(exact(x.double()).sum(), x)[0].double(), 4
    )


def test_tracers_and_modes_see_the_model_and_leave_it_fused():
    model, x = block(), torch.randn(1, 4, 4, 4)
    fast = pleat.fuse(model)
    with FlopCounterMode(display=False) as counter:
        y = fast(x)
    assert counter.get_total_flops() == 2 * y.numel() * 4 * 9
    torch.testing.assert_close(torch.export.export(fast, (x,)).module()(x), model(x))
    assert_fused(fast, model, x)
    assert_fused(pleat.fuse(torch.fx.symbolic_trace(model).eval()), model, x)


def test_each_call_has_its_own_autocast():
    fast, x = pleat.fuse(block()), torch.randn(1, 4, 4, 4)
    for dtype in (torch.float16, torch.bfloat16, torch.float32):
        with torch.autocast("cpu", dtype if dtype.itemsize == 2 else None, enabled=dtype.itemsize == 2):
            assert fast(x).dtype == dtype


def test_weights_die_with_the_model():
    fast = pleat.fuse(block())
    fast(torch.randn(1, 4, 4, 4))
    weight = weakref.ref(fast[0].weight)
    del fast
    gc.collect()
    assert weight() is None


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_refusals():
    with pytest.raises(ValueError, match="eval"):
        pleat.fuse(bottleneck())
    with pytest.raises(ValueError, match="lazy"):
        pleat.fuse(nn.LazyConv2d(1, 1).eval())
    with pytest.raises(TypeError, match="TorchScript"):
        pleat.fuse(torch.jit.script(block()))
    with pytest.raises(RuntimeError, match="same type"):
        pleat.fuse(block())(torch.ones(1, 4, 4, 4).half())
    with pytest.warns(pleat.LeftAloneWarning, match="0: Its type is torch.float64"):
        pleat.fuse(block().double())
