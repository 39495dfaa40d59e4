"""Small configurations of other packages' models, with random weights, through the back end."""

import copy

import pleat
import pytest
import torch
from support import Run, compiled, trained
from torch import nn
from torchvision.models import resnet
from torchvision.ops import FrozenBatchNorm2d


def regnet(timm):
    config = timm.models.regnet.RegNetCfg(depth=4, w0=8, wa=8, wm=1.4, group_size=4, se_ratio=0.25, stem_width=8)
    return timm.models.regnet.RegNet(config, num_classes=3)


def blocks(timm, *specifications):
    return timm.models._efficientnet_builder.decode_arch_def([[each] for each in specifications])


def efficientnet(timm):
    stages = blocks(timm, "ds_r1_k3_s1_e1_c8_se0.25", "ir_r1_k5_s1_e2_c8_se0.25")
    return timm.models.EfficientNet(stages, num_classes=3, num_features=8, stem_size=8, act_layer=nn.SiLU)


def mobilenet(timm):
    stages = blocks(timm, "ds_r1_k3_s1_e1_c8_nre", "ir_r1_k3_s2_e2_c8_se0.25", "cn_r1_k1_s1_c8")
    return timm.models.MobileNetV3(stages, num_classes=3, num_features=8, stem_size=8, act_layer=nn.Hardswish)


def repvgg(timm):
    stage = timm.models.ByoBlockCfg(type="rep", d=2, c=8, s=2, gs=0, br=1.0)
    return timm.models.ByobNet(
        timm.models.ByoModelCfg(blocks=(stage, stage), stem_type="rep", stem_chs=8), num_classes=3
    )


def densenet(timm):
    return timm.models.DenseNet(growth_rate=4, block_config=(2, 1), bn_size=2, num_classes=3)


def frozen_resnet(_):
    shortcut = nn.Sequential(nn.Conv2d(3, 8, 1, 2, bias=False), FrozenBatchNorm2d(8))
    return resnet.Bottleneck(3, 2, 2, shortcut, norm_layer=FrozenBatchNorm2d)


def unet(diffusers):
    kinds = dict(down_block_types=["DownBlock2D"] * 2, up_block_types=["UpBlock2D"] * 2)
    return diffusers.UNet2DModel(
        block_out_channels=[4, 8], layers_per_block=1, norm_num_groups=2, attention_head_dim=4, **kinds
    )


def vae(diffusers):
    kinds = dict(down_block_types=["DownEncoderBlock2D"], up_block_types=["UpDecoderBlock2D"])
    return diffusers.AutoencoderKL(block_out_channels=[4], norm_num_groups=2, latent_channels=2, **kinds)


def whisper(transformers):
    sizes = dict(vocab_size=8, num_mel_bins=3, d_model=8, max_source_positions=4, max_target_positions=4)
    for half in ("encoder", "decoder"):
        sizes |= {f"{half}_layers": 1, f"{half}_attention_heads": 2, f"{half}_ffn_dim": 8}
    tokens = {f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "decoder_start")}
    return transformers.WhisperModel(transformers.WhisperConfig(**sizes, **tokens, use_cache=False, init_std=0.3))


def wav2vec2(transformers):
    encoder = dict(
        hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8, initializer_range=0.3
    )
    features = dict(conv_dim=[4, 4], conv_stride=[3, 2], conv_kernel=[4, 3])
    positions = dict(num_conv_pos_embeddings=4, num_conv_pos_embedding_groups=2)
    return transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**encoder, **features, **positions))


IMAGE = (2, 3, 8, 8)
# The package, the input's size, and the model's other arguments.
MODELS = {
    **{make: ("timm", IMAGE, {}) for make in (regnet, efficientnet, mobilenet, repvgg)},
    densenet: ("timm", (2, 3, 16, 16), {}),
    frozen_resnet: ("torchvision", IMAGE, {}),
    unet: ("diffusers", (2, 3, 4, 4), {"timestep": [3, 7]}),
    vae: ("diffusers", (2, 3, 4, 4), {}),
    whisper: ("transformers", (2, 3, 8), {"decoder_input_ids": [[1, 2], [3, 4]]}),
    wav2vec2: ("transformers", (2, 40), {}),
}


def first(result):
    return result if isinstance(result, torch.Tensor) else result[0]


def step(model, x, others):
    """The output, and all gradients as one vector, since some are zero but for rounding."""
    x = x.detach().requires_grad_()
    y = first(model(x, **others))
    weights = torch.arange(y.numel(), device=y.device).view(y.shape).double().sin().to(y.dtype)
    leaves = [x, *(each for each in model.parameters() if each.requires_grad)]
    return y, torch.cat([each.flatten() for each in torch.autograd.grad(y, leaves, weights, materialize_grads=True)])


def assert_as_good_as_eager(ours, eager, exact):
    assert (ours - exact).norm() <= 3 * (eager - exact).norm() + 1e-6 * exact.norm()


def norms_after_convolutions(model, x, others):
    """Counted in an eager run, with hooks. Convolutions of one pixel become sums, and do not count."""
    results, count = [], []

    def note(module, inputs, output):
        if isinstance(module, nn.modules.conv._ConvNd):
            if module.groups > 1 or {*inputs[0].shape[2:], *module.kernel_size} != {1}:
                results.append(output)
        elif hasattr(module, "running_var"):
            count.append(any(inputs[0] is each for each in results))

    model = copy.deepcopy(model)
    for module in model.modules():
        module.register_forward_hook(note)
    model(x, **others)
    return len(results), sum(count)


@pytest.mark.parametrize("make", MODELS)
def test_outputs_gradients_and_norms(device, make):
    package, size, others = MODELS[make]
    model = trained(make(pytest.importorskip(package))).to(device)
    x, others = (
        torch.randn(size, device=device),
        {key: torch.tensor(each, device=device) for key, each in others.items()},
    )
    exact, eager = step(copy.deepcopy(model).double(), x.double(), others), step(model, x, others)
    convolutions, norms = norms_after_convolutions(model, x, others)
    assert (norms > 0) == (package in ("timm", "torchvision"))

    fast = compiled(model)
    for results in zip(step(fast, x, others), eager, exact):
        assert_as_good_as_eager(*results)
    with Run() as run:
        step(fast, x, others)
    run.assert_only_pleat_convolves()

    for each in (fast, pleat.fuse(model)):
        each(x.clone().requires_grad_(each is fast), **others)
        with Run() as run:
            y = first(each(x.clone().requires_grad_(each is fast), **others))
        assert_as_good_as_eager(y, eager[0], exact[0])
        assert y.stride() == eager[0].stride()
        assert len(run.epilogues) == convolutions
        assert sum("scale" in epilogue for epilogue in run.epilogues) >= norms
