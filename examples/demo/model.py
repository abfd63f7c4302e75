"""A keyword spotter: one second of log-mel spectrogram in, a score for each of twelve words out.

model.etrecord points at these lines, so run export.py after any change.
"""

import torch
from torch import Tensor, nn

BANDS, FRAMES, WORDS = 40, 100, 12


class Gate(nn.Module):  # type: ignore[misc]
    """Squeeze and excitation: scales each channel by what the whole clip looks like."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.squeeze = nn.Conv2d(channels, channels // 8, 1)
        self.excite = nn.Conv2d(channels // 8, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        summary = x.mean(dim=(-1, -2), keepdim=True)
        return x * torch.sigmoid(self.excite(torch.relu(self.squeeze(summary))))


class Block(nn.Module):  # type: ignore[misc]
    """An inverted residual: widen, filter each channel by itself, narrow again."""

    def __init__(self, channels: int, wide: int, kernel: int) -> None:
        super().__init__()
        self.expand = nn.Conv2d(channels, wide, 1)
        self.depthwise = nn.Conv2d(wide, wide, kernel, padding=kernel // 2, groups=wide)
        self.gate = Gate(wide)
        self.project = nn.Conv2d(wide, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        y = torch.relu(self.expand(x))
        y = torch.relu(self.depthwise(y))
        return x + self.project(self.gate(y))


class RunningMean(nn.Module):  # type: ignore[misc]
    """Takes away the mean of the frames so far. XNNPACK has no cumsum, so this splits the model in two."""

    def __init__(self, frames: int) -> None:
        super().__init__()
        self.register_buffer("share", 1 / torch.arange(1.0, frames + 1))

    def forward(self, x: Tensor) -> Tensor:
        total = torch.cumsum(x, dim=-1)
        return x - total * self.share


class KeywordSpotter(nn.Module):  # type: ignore[misc]
    def __init__(self, channels: int = 24) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, channels, 5, stride=2, padding=2)
        self.encoder = nn.Sequential(Block(channels, 72, 3), Block(channels, 72, 3))
        self.normalise = RunningMean(FRAMES // 2)
        self.context = Block(channels, 96, 5)
        self.head = nn.Linear(channels, WORDS)

    def forward(self, spectrogram: Tensor) -> Tensor:
        x = self.encoder(torch.relu(self.stem(spectrogram)))
        x = self.context(self.normalise(x))
        x = x.mean(dim=(-1, -2), keepdim=True).flatten(1)
        return self.head(x).softmax(dim=-1)
