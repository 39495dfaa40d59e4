import pytest
import torch
from pleat import _plans
from support import forget_plans
from torch._inductor import config

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")


def pytest_addoption(parser):
    parser.addoption("--all-kernels", action="store_true", help="have Inductor compile its CPU kernels in every test")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def device(request):
    return request.param


@pytest.fixture
def on_hopper(device, monkeypatch):
    if device == "cpu":
        monkeypatch.setattr(_plans, "_spelling", lambda _: "cpu:sm_90a")
    elif torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("It needs Hopper's kernels.")
    forget_plans()
    yield
    forget_plans()


@pytest.fixture
def uncached():
    """For tests that patch the back end, which the compile cache's key would not show."""
    with config.patch(force_disable_caches=True):
        yield


@pytest.fixture(autouse=True)
def seeded_and_without_tf32():
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False


@pytest.fixture(autouse=True)
def quick_inductor(request):
    """A CPU kernel takes a second to compile. So unless a test is marked, Inductor calls PyTorch's kernels instead."""
    on_gpu = "device" in request.fixturenames and request.getfixturevalue("device") == "cuda"
    wanted = on_gpu or request.node.get_closest_marker("kernels") or request.config.getoption("--all-kernels")
    torch.compiler.reset()
    with config.patch({"fallback_by_default": not wanted, "cpp.vec_isa_ok": False, "compile_threads": 1}):
        yield
