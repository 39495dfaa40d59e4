"""The networks that bench-torch times, with random weights at a trained network's scales."""

import itertools
from typing import NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(*_normed_convolution(inputs, outputs), *_normed_convolution(outputs, outputs))
        self.shortcut = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(self.shortcut(x), self.body(x))


def _normed_convolution(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.GroupNorm(32, inputs, eps=1e-6), nn.SiLU(), nn.Conv2d(inputs, outputs, 3, padding=1)]


def vae_decoder() -> nn.Module:
    """Stable Diffusion's, without its attention block."""
    layers: list[nn.Module] = [nn.Conv2d(4, 512, 3, padding=1), Residual(512, 512), Residual(512, 512)]
    for inputs, width in itertools.pairwise((512, 512, 512, 256, 128)):
        layers += [Residual(inputs, width), Residual(width, width), Residual(width, width)]
        if width > 128:
            layers += [nn.Upsample(scale_factor=2), nn.Conv2d(width, width, 3, padding=1)]
    return nn.Sequential(*layers, *_normed_convolution(128, 3))


def _two_convolutions(inputs: int, width: int) -> nn.Module:
    layers = [
        (nn.Conv2d(each, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.LeakyReLU())
        for each in (inputs, width)
    ]
    return nn.Sequential(*layers[0], *layers[1])


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = 32, 64, 128, 256, 512
        self.down = nn.ModuleList(_two_convolutions(*pair) for pair in itertools.pairwise((3, *widths)))
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in widths[-2::-1])
        self.merge = nn.ModuleList(_two_convolutions(2 * width, width) for width in widths[-2::-1])
        self.head = nn.Conv2d(32, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for block in self.down:
            skips.append(block(F.max_pool2d(skips[-1], 2) if skips else x))
        x = skips.pop()
        for up, merge in zip(self.up, self.merge):
            x = merge(torch.cat([skips.pop(), up(x)], 1))
        return torch.as_tensor(self.head(x))


class Inputs(NamedTuple):
    batch: int
    image: tuple[int, int, int]


def inputs_of(name: str) -> Inputs:
    return {"vae": Inputs(2, (4, 64, 64)), "unet": Inputs(16, (3, 256, 256))}.get(name, Inputs(128, (3, 224, 224)))


def build(name: str) -> nn.Module:
    """Any other name than vae and unet is timm's. As they are made, fp16 would overflow, and many blocks add nothing."""
    torch.manual_seed(0)
    model: nn.Module = vae_decoder() if name == "vae" else UNet() if name == "unet" else timm.create_model(name)
    model.cuda()
    norms = [module for module in model.modules() if isinstance(module, nn.BatchNorm2d)]
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, benchmark=False):
        for key, parameter in model.named_parameters():
            if key.endswith("bias"):
                parameter.uniform_(-0.2, 0.2)
            elif parameter.abs().max() < 1e-4:
                parameter.uniform_(0.1, 0.3)
        for norm in norms:
            norm.momentum = 1
        if norms:
            model(torch.randn(16, *inputs_of(name).image, device="cuda"))
        for norm in norms:
            norm.momentum = 0.1
    return model
