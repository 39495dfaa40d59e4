"""Forward mode, torch.func, and gradients that nobody asked for."""

import pleat
import pytest
import torch
from support import Run, assert_rounded
from torch import func
from torch.autograd import forward_ad
from torch.nn import functional as F
from torch.utils._pytree import tree_leaves


def jvp(f, tensors, tangents):
    return func.jvp(f, tensors, tangents)[1]


def grad(f):
    return func.grad(lambda *given: f(*given).sum(), argnums=(0, 1, 2))


def dual(f, tensors, tangents):
    with forward_ad.dual_level():
        results = f(*map(forward_ad.make_dual, tensors, tangents))
        return [forward_ad.unpack_dual(each).tangent for each in tree_leaves(results)]


def forward_over_backward(f, tensors, tangents):
    leaves = [each.detach().requires_grad_() for each in tensors]
    return dual(lambda *given: torch.autograd.grad(f(*given).sum(), given), leaves, tangents)


def backward_over_forward(f, tensors, tangents):
    leaves = [each.detach().requires_grad_() for each in (*tensors, *tangents)]
    return torch.autograd.grad(dual(f, leaves[:3], leaves[3:])[0].sum(), leaves)


DERIVATIVES = {
    "jvp": jvp,
    "dual tensors": dual,
    "the input alone": lambda f, t, d: jvp(lambda x: f(x, *t[1:]), t[:1], d[:1]),
    "the bias alone": lambda f, t, d: jvp(lambda b: f(*t[:2], b), t[2:], d[2:]),
    "nested jvp": lambda f, t, d: jvp(lambda *given: jvp(f, given, d), t, d),
    "grad": lambda f, t, d: grad(f)(*t),
    "vjp": lambda f, t, d: func.vjp(f, *t)[1](f(*d)),
    "grad of grad": lambda f, t, d: grad(lambda *given: grad(f)(*given)[1])(*t),
    "jvp of grad": lambda f, t, d: jvp(grad(f), t, d),
    "grad of jvp": lambda f, t, d: grad(lambda *given: jvp(f, given, d))(*t),
    "forward over backward": forward_over_backward,
    "backward over forward": backward_over_forward,
    "gradients for each sample": lambda f, t, d: func.vmap(grad(f), (0, None, None))(*t),
    "hessian": lambda f, t, d: func.hessian(lambda b: f(*t[:2], b).sum())(t[2]),
}


def check(derivative, name, device, wrap=lambda function: function):
    def through(library):
        return lambda t, d: derivative(lambda *given: getattr(library, name)(*given, stride=2).pow(3), t, d)

    tensors, tangents = ([torch.randn(each, device=device) for each in [(2, 3, 5), (3, 3, 2), (3,)]] for _ in range(2))
    ours = wrap(through(pleat))(tuple(tensors), tuple(tangents))
    exact = through(F)(*(tuple(each.double() for each in given) for given in (tensors, tangents)))
    for pair in zip(tree_leaves(ours), tree_leaves(exact), strict=True):
        assert pair[1].abs().max() > 0
        assert_rounded(*pair, roundings=4)


@pytest.mark.parametrize("name", ["conv1d", "conv_transpose1d"])
@pytest.mark.parametrize("derivative", DERIVATIVES)
def test_derivatives(device, derivative, name):
    check(DERIVATIVES[derivative], name, device)


@pytest.mark.parametrize("backend", ["inductor", "pleat"])
@pytest.mark.parametrize("derivative", ["jvp", "dual tensors", "nested jvp", "grad", "jvp of grad"])
def test_derivatives_under_compile(derivative, backend):
    check(DERIVATIVES[derivative], "conv1d", "cpu", torch.compile(backend=backend, fullgraph=True))


@pytest.mark.kernels
def test_dual_tensors_given_to_a_compiled_function():
    check(
        lambda f, t, d: dual(f if t[0].dtype == torch.float64 else torch.compile(f, backend="pleat"), t, d),
        "conv1d",
        "cpu",
    )


@pytest.mark.parametrize("leaves", [True, False])
@pytest.mark.parametrize("place, direction", [(0, "DATA_GRADIENT"), (1, "WEIGHT_GRADIENT"), (2, "BIAS_GRADIENT")])
def test_only_the_gradient_that_is_asked_for_is_computed(place, direction, leaves):
    tensors = [torch.randn(shape, requires_grad=True) for shape in [(1, 2, 4), (3, 2, 2), (3,)]]
    tensors = tensors if leaves else [2 * each for each in tensors]
    loss = pleat.conv1d(*tensors).sum()
    with Run() as run:
        (gradient,) = torch.autograd.grad(loss, tensors[place], retain_graph=True)
        loss.backward(inputs=[tensors[place]])
    assert [each.direction.name for each in run.problems] == [direction] * 2
    assert torch.equal(gradient, tensors[place].grad)
