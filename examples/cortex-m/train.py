"""Trains the example's network, quantises it to int8, and writes model.c.

The network tells four shapes apart in a noisy 12 by 12 image. model.c also holds one image of each shape,
with the scores that PyTorch gets for it in exact integer arithmetic, which the firmware must reproduce.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

SIDE = 12
SHAPES = ("square", "plus", "cross", "bar")
SHIFT = 16  # A multiplier is a fraction of 2^16, as in network.c.


def draw(shape: int) -> Tensor:
    """An image of values from 0 to 127."""
    radius = int(torch.randint(2, 5, ()))
    y, x = (torch.arange(SIDE) - int(torch.randint(radius, SIDE - radius, ())) for _ in range(2))
    y, x = y[:, None].abs(), x[None, :].abs()
    distance = torch.maximum(y, x)
    ink = (distance == radius, (x == 0) | (y == 0), x == y, y == 0)[shape] & (distance <= radius)
    return (ink * 96 + torch.randint(0, 32, (SIDE, SIDE)))[None].float()


def examples(count: int) -> tuple[Tensor, Tensor]:
    shapes = torch.arange(count) % len(SHAPES)
    return torch.stack([draw(int(shape)) for shape in shapes]), shapes


def train(images: Tensor, shapes: Tensor) -> nn.Sequential:
    network = nn.Sequential(
        *(nn.Conv2d(1, 6, 3), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 8, 3), nn.ReLU()),
        nn.Conv2d(8, len(SHAPES), 3),  # Over a 3 by 3 input, this is a fully connected layer.
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(1500):
        batch = torch.randint(len(images), (64,))
        optimiser.zero_grad()
        functional.cross_entropy(network(images[batch] / 127).flatten(1), shapes[batch]).backward()
        optimiser.step()
    return network.requires_grad_(False)


def array(declaration: str, values: Tensor) -> str:
    return f"{declaration} = {{{', '.join(str(int(value)) for value in values.flatten())}}};\n"


def quantise(network: nn.Sequential, images: Tensor) -> tuple[str, Tensor]:
    """Returns the layers as C, and their integer scores for `images`."""
    source, names = "", iter(("conv1", "conv2", "dense"))
    real, integer, scale = images / 127, images.double(), 1 / 127
    for layer in network:
        real = layer(real)
        if not isinstance(layer, nn.Conv2d):
            integer = layer(integer)
            continue
        name = next(names)
        weight_scale, out_scale = layer.weight.abs().max() / 127, real.abs().max() / 127
        weights = (layer.weight / weight_scale).round().double()
        biases = (layer.bias / (weight_scale * scale)).round().double()
        multiplier = round(float(weight_scale * scale / out_scale) * 2**SHIFT)
        sums = functional.conv2d(integer, weights, biases)
        integer, scale = (sums * multiplier / 2**SHIFT + 0.5).floor().clamp(-128, 127), out_scale
        source += array(f"static const int8_t {name}_weights[]", weights)
        source += array(f"static const int32_t {name}_biases[]", biases)
        source += f"const parameters model_{name} = {{{name}_weights, {name}_biases, {multiplier}}};\n\n"
    return source, integer.flatten(1)


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = train(*examples(4000))
    images, shapes = examples(1000)
    source, scores = quantise(network, images)
    print(f"int8 accuracy on unseen images: {(scores.argmax(1) == shapes).float().mean():.1%}")
    Path(__file__).with_name("model.c").write_text(
        '/* Written by train.py, and laid out by clang-format. */\n#include "model.h"\n\n'
        + source
        + array("const int8_t model_images[]", images[: len(SHAPES)])
        + array("const int8_t model_scores[]", scores[: len(SHAPES)])
    )


if __name__ == "__main__":
    main()
