"""The second version. Its lines have moved, one is reworded, its first filter is wider, and it has a limiter.

Run ../export.py after any change.
"""

import torch
from model import Block
from torch import nn


class Spotter(nn.Module):
    def __init__(self):
        super().__init__()
        self.taps = 5
        self.speakers = nn.Embedding(4, 8)
        self.stem = nn.Conv2d(1, 8, 3, padding=1)
        self.encoder = nn.Sequential(Block(8, 24, 3), Block(8, 24, 3), Block(8, 24, 3))
        self.head = nn.Linear(8, 12)

    def forward(self, energy, speaker):
        x = energy.log()
        x = torch.ops.fleet.smooth(x, self.taps)
        x = self.encoder(torch.relu(self.stem(x)))
        x = torch.ops.fleet.smooth(x, 1)
        y = x.mean(dim=(-1, -2), keepdim=True)
        voice = self.speakers(speaker)
        scores = self.head(y.flatten(1) + voice)
        return torch.ops.fleet.limit(scores)
