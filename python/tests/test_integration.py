"""With the rest of PyTorch: opcheck, torch.compile, DistributedDataParallel, streams and CUDA graphs."""

import copy
import ctypes
from concurrent.futures import ThreadPoolExecutor

import pleat
import pytest
import torch
from conftest import NEEDS_GPU
from support import forget_plans, Run, assert_rounded, assert_same_step, bottleneck, compiled, trained
from torch import distributed, nn
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode

SETTINGS = ([2, 1], [1, 1], [1, 0], [1, 0], [0, 0], 1, False, False, "reflect")


def network(device):
    layers = [nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.SiLU(), nn.ConvTranspose2d(8, 4, 2, 2)]
    return nn.Sequential(*layers).to(device).eval()


COMPILERS = ["fused_convolution", "measured_convolution", "convolution_into", "unrounded_weight_gradient"]


@pytest.mark.parametrize("name", ["convolution", "input_gradient", "weight_gradient", "bias_gradient", *COMPILERS])
def test_opcheck(device, name):
    shapes = [(2, 3, 5, 4), (4, 3, 3, 2), (4,), (2, 4, 3, 3)]
    x, w, b, y = (torch.randn(shape, device=device, requires_grad=name not in COMPILERS) for shape in shapes)
    fused = (
        x,
        w,
        None,
        b,
        b + 1,
        y,
        "clamp",
        [-1.0, 2.0],
        [],
        None,
        torch.rand(6, device=device),
        torch.rand(6, device=device),
        "leaky_relu",
        [0.5],
    )
    arguments = {
        "convolution": (x, w, b, *SETTINGS),
        "input_gradient": (y, w, list(x.shape), True, *SETTINGS),
        "weight_gradient": (y, x, list(w.shape), False, *SETTINGS),
        "unrounded_weight_gradient": (y.half(), x.half(), list(w.shape), False, *SETTINGS),
        "bias_gradient": (y,),
        "fused_convolution": (*fused, True, *SETTINGS),
        "measured_convolution": (*fused, True, False, *SETTINGS),
        "convolution_into": (*fused, y.repeat(1, 2, 1, 1)[:, 4:], *SETTINGS),
    }
    torch.library.opcheck(getattr(torch.ops.pleat, name).default, arguments[name])


def test_opcheck_of_a_norms_gradient(device):
    x, w, y = (torch.randn(shape, device=device).half() for shape in [(2, 3, 5, 4), (4, 3, 3, 2), (2, 4, 3, 3)])
    plain = None, None, None, None, "none", [], [], None, None, None, "none", []
    norm = y, *torch.randn(2, 8, device=device), "leaky_relu", [0.5]
    torch.library.opcheck(torch.ops.pleat.norm_gradient.default, (x, w, *plain, *norm, True, *SETTINGS))


def test_an_operator_checks_a_gradients_size():
    with pytest.raises(RuntimeError, match="gradient has the size"):
        torch.ops.pleat.input_gradient(torch.ones(2, 4, 3, 2), torch.ones(4, 3, 3, 2), [2, 3, 5, 4], False, *SETTINGS)


def test_compile_with_dynamic_shapes(device):
    model = network(device)
    exact = copy.deepcopy(model).double()
    # Inductor would spend a long time in the host's compiler.
    backend = "aot_eager" if device == "cpu" else "inductor"
    compiled = torch.compile(pleat.convert(model), fullgraph=True, dynamic=True, backend=backend)
    for size in (5, 6):
        assert_same_step(compiled, exact, torch.randn(2, 3, size, 7, device=device))


def test_compile_under_autocast(device):
    model, x = pleat.convert(network(device)), torch.randn(2, 3, 4, 4, device=device)
    with torch.autocast(device, torch.bfloat16):
        y = torch.compile(model, fullgraph=True, backend="aot_eager")(x)
        assert y.dtype == torch.bfloat16
        assert torch.equal(y, model(x))


@pytest.mark.parametrize("switch", ["convert", "compile outside", "compile inside"])
def test_distributed_data_parallel(device, switch, tmp_path, recwarn, monkeypatch):
    model = trained(bottleneck()).to(device, memory_format=torch.channels_last)
    exact = copy.deepcopy(model).double()
    store = distributed.FileStore(str(tmp_path / "store"), 1)
    distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    try:
        # With such small buckets, PyTorch cuts the graph into several.
        monkeypatch.setattr(distributed, "_DEFAULT_FIRST_BUCKET_BYTES", 100)
        inside = {"convert": pleat.convert, "compile inside": compiled}.get(switch, lambda model: model)
        parallel = nn.parallel.DistributedDataParallel(inside(model), bucket_cap_mb=5e-4)
        parallel = compiled(parallel) if switch == "compile outside" else parallel
        for _ in range(2):
            assert_same_step(parallel, exact, torch.randn(2, 8, 4, 4, device=device))
        with Run() as run:
            parallel(torch.randn(2, 8, 4, 4, device=device)).sum().backward()
        run.assert_only_pleat_convolves()
    finally:
        distributed.destroy_process_group()
    assert not [each for each in recwarn if "strides" in str(each.message)]


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("kind", [nn.Conv2d, nn.ConvTranspose2d])
def test_flops_are_counted_as_pytorch_counts_them(kind, groups):
    def flops(model):
        with FlopCounterMode(display=False) as counter:
            y = model(torch.ones(2, 4, 5, 6, requires_grad=True))
            forward = counter.get_total_flops()
            y.sum().backward()
        return forward, counter.get_total_flops()

    model = kind(4, 6, (2, 3), stride=2, groups=groups)
    assert (0, 0) < flops(model) == flops(pleat.convert(model))


@pytest.mark.filterwarnings("error::torch.jit.TracerWarning", "ignore:.*torch.jit.trace", "ignore:Using padding")
def test_jit_trace_of_same_padding():
    exact = nn.Conv2d(2, 3, (2, 3), padding="same")
    traced = torch.jit.trace(pleat.convert(copy.deepcopy(exact)), torch.randn(1, 2, 4, 4))
    x = torch.randn(2, 2, 5, 3)
    assert_rounded(traced(x), exact.double()(x.double()))


@NEEDS_GPU
def test_fp32_follows_the_tf32_setting():
    x, w = torch.randn(32, 128, 28, 28, device="cuda"), torch.randn(128, 128, 3, 3, device="cuda")
    exact = F.conv2d(x.double(), w.double())
    for allowed in (True, False):
        torch.backends.cudnn.allow_tf32 = allowed
        error = (pleat.conv2d(x, w) - exact).norm() / exact.norm()
        assert 1e-5 < error < 2e-3 if allowed else error < 2e-6


@NEEDS_GPU
def test_work_goes_to_the_current_stream():
    x, w = torch.zeros(2, 8, 8, 8, device="cuda"), torch.ones(8, 8, 1, 1, device="cuda")
    pleat.conv2d(x, w)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        assert (pleat.conv2d(x.fill_(1), w) == 8).all()


@NEEDS_GPU
def test_a_thread_whose_first_gpu_work_is_pleats():
    x, w = (torch.randn(shape, device="cuda").half() for shape in [(8, 64, 16, 16), (64, 64, 1, 1)])
    x = x.to(memory_format=torch.channels_last)
    pleat.conv2d(x, w)  # Leaves a block in the allocator's cache, so that allocating calls no CUDA function.
    with ThreadPoolExecutor(1) as pool:
        assert_rounded(pool.submit(pleat.conv2d, x, w).result(), F.conv2d(x.double(), w.double()))


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="There are fewer than two GPUs.")
def test_a_device_that_is_not_current():
    model = network("cuda:1")
    exact = copy.deepcopy(model).double()
    assert_same_step(pleat.convert(model), exact, torch.randn(2, 3, 4, 4, device="cuda:1"))
    assert torch.cuda.current_device() == 0


@NEEDS_GPU
@pytest.mark.kernels
@pytest.mark.parametrize("warm", [True, False])
@pytest.mark.parametrize("switch", [pleat.convert, pleat.fuse])
@torch.no_grad()
def test_a_cuda_graph_outlives_the_caches(switch, warm):
    model, x = network("cuda"), torch.randn(2, 3, 9, 9, device="cuda")
    exact = copy.deepcopy(model).double()
    model = switch(model)
    model(x if warm else x[:1])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = model(x)
    assert_rounded(model(x), exact(x.double()), roundings=4)
    for size in range(10, 30):
        model(torch.randn(1, 3, size, 4, device="cuda"))
    forget_plans()
    x.normal_()
    graph.replay()
    assert_rounded(y, exact(x.double()), roundings=4)
    for each in (model, exact):
        each[0].weight.data.mul_(2)
        each[1].running_mean.data.add_(1)
    graph.replay()
    assert_rounded(y, exact(x.double()), roundings=4)


@NEEDS_GPU
@torch.no_grad()
def test_in_a_cuda_graph_a_kernel_starts_early_only_after_pleats_own():
    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("Hopper is the GPU on which these layers are known to start early.")
    layer = pleat.convert(nn.Conv2d(64, 64, 1, bias=False).to("cuda", torch.float16))
    x = torch.randn(8, 64, 28, 28).to("cuda", torch.float16, memory_format=torch.channels_last)
    layer(x)
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        layer(layer(layer(x).relu()).relu()).relu(), layer(layer(x))
    starts, ends, kinds = ((ctypes.c_uint64 * 16)() for _ in range(3))
    count, handle = ctypes.c_size_t(16), ctypes.c_void_p(graph.raw_cuda_graph())
    assert ctypes.CDLL("libcuda.so.1").cuGraphGetEdges_v2(handle, starts, ends, kinds, ctypes.byref(count)) == 0
    assert (count.value, sum(map(bool, kinds))) == (7, 1)


@NEEDS_GPU
@pytest.mark.kernels
def test_reduce_overhead_replays_graphs_and_follows_the_weights():
    model = network("cuda")
    exact, fast = copy.deepcopy(model).double(), compiled(model, mode="reduce-overhead")
    for gradients in (True, False):
        for _ in range(4):
            torch.compiler.cudagraph_mark_step_begin()
            x = torch.randn(2, 3, 6, 6, device="cuda")
            with Run() as run, torch.set_grad_enabled(gradients):
                assert_same_step(fast, exact, x) if gradients else assert_rounded(fast(x), exact(x.double()), 4)
            for each in (model, exact):
                each[0].weight.data.mul_(2)
                each[1].running_var.data.mul_(4)
        assert not run.problems
