"""Three networks for inference, each with an input. Their weights are random."""

from collections.abc import Callable

import torch
from torch import nn

WIDTH, HEADS = 768, 12


class Transformer(nn.Module):
    """One layer, of GPT-2's and BERT's size. With a past, it decodes one more token."""

    def __init__(self, batch: int = 0, past: int = 0) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2))
        self.split, self.merge = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )
        cache = torch.randn(2, batch, HEADS, past + 1, WIDTH // HEADS) if past else None
        self.register_buffer("cache", cache)

    def attend(self, x: torch.Tensor) -> torch.Tensor:
        parts = self.split(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        query, remembered = parts[0], parts[1:]
        if self.cache is not None:
            self.cache[:, :, :, -1:] = remembered
            remembered = self.cache
        heads = nn.functional.scaled_dot_product_attention(query, *remembered)
        return self.merge(heads.transpose(1, 2).flatten(2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + self.attend(self.norms[0](x))
        return x + self.mlp(self.norms[1](x))


def convolution(inputs: int, outputs: int, taps: int, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, taps, stride, taps // 2, bias=False)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            convolution(inputs, width, 1),
            nn.ReLU(inplace=True),
            convolution(width, width, 3, stride),
            nn.ReLU(inplace=True),
            convolution(width, 4 * width, 1),
        )
        is_same = inputs == 4 * width
        self.shortcut = nn.Identity() if is_same else convolution(inputs, 4 * width, 1, stride)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.path(x) + self.shortcut(x)).relu_()


def decoder() -> tuple[nn.Module, torch.Tensor]:
    """The 256th token of 8 sequences, in six layers and a vocabulary of 32,768."""
    layers = [Transformer(batch=8, past=255) for _ in range(6)]
    head = [nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 32768, bias=False)]
    return nn.Sequential(*layers, *head), torch.randn(8, 1, WIDTH)


def encoder() -> tuple[nn.Module, torch.Tensor]:
    """Four sequences of 128 tokens, in four layers."""
    return nn.Sequential(*(Transformer() for _ in range(4))), torch.randn(4, 128, WIDTH)


def resnet() -> tuple[nn.Module, torch.Tensor]:
    """Four images in NHWC, in ResNet-26: ResNet-50 with two blocks in each stage."""
    layers = [convolution(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
    for inputs, width, stride in ((64, 64, 1), (256, 128, 2), (512, 256, 2), (1024, 512, 2)):
        layers += [Bottleneck(inputs, width, stride), Bottleneck(4 * width, width, 1)]
    layers += [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(2048, 1000)]
    network, images = nn.Sequential(*layers), torch.randn(4, 3, 224, 224)
    layout = torch.channels_last
    return network.to(memory_format=layout), images.to(memory_format=layout)


NETWORKS: dict[str, Callable[[], tuple[nn.Module, torch.Tensor]]] = {
    "decoder": decoder,
    "encoder": encoder,
    "resnet": resnet,
}
