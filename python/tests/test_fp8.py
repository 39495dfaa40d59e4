"""fp8 operands, against PyTorch's convolutions in float64."""

import pleat
import pytest
import torch
import torch.nn.functional as F

E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2


def integers(*shape, dtype=E4M3, device="cpu"):
    """Every format holds these, and sums them exactly."""
    return torch.randint(-3, 4, shape, device=device).float().to(dtype)


def rounded(values, dtype):
    largest = torch.finfo(dtype).max
    return values.clamp(-largest, largest).float().to(dtype).float()


@pytest.mark.parametrize("dtype", [E4M3, E5M2])
@pytest.mark.parametrize(("name", "rank"), [("conv1d", 1), ("conv2d", 2), ("conv3d", 3), ("conv_transpose2d", 2)])
def test_the_functions_take_fp8_and_give_float16(device, dtype, name, rank):
    x, w = (
        integers(2, 4, *[5] * rank, dtype=dtype, device=device),
        integers(4, 4, *[3] * rank, dtype=dtype, device=device),
    )
    y = getattr(pleat, name)(x, w, stride=2, padding=1)
    assert y.dtype == torch.float16
    assert torch.equal(y.double(), getattr(F, name)(x.double(), w.double(), stride=2, padding=1))


@pytest.mark.parametrize("out_dtype", [torch.float16, torch.bfloat16, E4M3, E5M2])
@pytest.mark.parametrize("count", [1, 8])
def test_scales_bias_and_activation(device, out_dtype, count):
    x = integers(2, 16, 5, 5, device=device).contiguous(memory_format=torch.channels_last)
    w = integers(8, 16, 3, 3, device=device)
    bias = integers(8, dtype=torch.bfloat16 if out_dtype == torch.bfloat16 else torch.float16, device=device)
    of_x, of_y = torch.tensor(0.5, device=device), torch.tensor([8.0], device=device)
    of_w = torch.arange(3.0, 3 + 2 * count, device=device)[::2]
    y = pleat.scaled_conv(
        x,
        w,
        bias,
        padding=1,
        input_scale=of_x,
        weight_scale=of_w,
        output_scale=of_y,
        out_dtype=out_dtype,
        activation="relu",
    )
    expected = 8 * F.conv2d(0.5 * x.double(), w.double() * of_w.view(-1, 1, 1, 1), bias.double(), padding=1).relu()
    assert expected.max() > torch.finfo(E4M3).max
    assert y.dtype == out_dtype and y.is_contiguous(memory_format=torch.channels_last)
    assert torch.equal(y.float(), rounded(expected, out_dtype))


@pytest.mark.parametrize("dtype", [E4M3, E5M2])
def test_every_byte_means_what_pytorch_says(device, dtype):
    x = torch.arange(256, dtype=torch.uint8, device=device).view(dtype).view(1, 1, 256)
    y = pleat.conv1d(x, torch.ones(1, 1, 1, device=device).to(dtype))
    torch.testing.assert_close(y.float(), x.float(), rtol=0, atol=0, equal_nan=True)


def test_a_bias_in_bfloat16_sets_the_type():
    assert pleat.conv1d(integers(2, 5), integers(3, 2, 1), torch.ones(3).bfloat16()).dtype == torch.bfloat16


def test_it_compiles_into_one_graph():
    def layer(x, w, scale):
        return pleat.scaled_conv(x, w, weight_scale=scale, out_dtype=torch.bfloat16)

    operands = integers(1, 4, 5, 5), integers(3, 4, 3, 3), torch.tensor([1.0, 2.0, 4.0])
    assert torch.equal(torch.compile(layer, backend="aot_eager", fullgraph=True)(*operands), layer(*operands))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"weight": integers(3, 2, 1, dtype=E5M2)}, "weight has the type"),
        ({"input": torch.ones(1, 2, 5)}, "input has the type"),
        ({"bias": torch.ones(3)}, "bias has the type"),
        ({"input_scale": torch.ones(2)}, "must have one element"),
        ({"weight_scale": torch.ones(2)}, "each of the 3 output channels"),
        ({"output_scale": torch.ones(1).half()}, "must have torch.float32"),
        ({"input_scale": torch.ones(1, requires_grad=True)}, "no gradients"),
        ({"out_dtype": torch.float32}, "out_dtype"),
        ({"out_dtype": torch.float8_e4m3fnuz}, "must be fp16, bf16, e4m3 or e5m2"),
    ],
)
def test_refusals(changes, words):
    with pytest.raises(RuntimeError, match=words):
        pleat.scaled_conv(**{"input": integers(1, 2, 5), "weight": integers(3, 2, 1), **changes})


def test_fnuz_is_not_taken_for_the_other_format():
    x = integers(1, 2, 5, dtype=torch.float8_e4m3fnuz)
    with pytest.raises(RuntimeError, match="only gfx942"):
        pleat.conv1d(x, x)
