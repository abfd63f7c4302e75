"""The first version of the model that the simulated fleet runs. Run ../export.py after any change."""

import torch
from model import Block
from torch import nn


class Spotter(nn.Module):
    def __init__(self):
        super().__init__()
        self.taps = 3
        self.speakers = nn.Embedding(4, 8)
        self.stem = nn.Conv2d(1, 8, 3, padding=1)
        self.encoder = nn.Sequential(Block(8, 24, 3), Block(8, 24, 3), Block(8, 24, 3))
        self.head = nn.Linear(8, 12)

    def forward(self, energy, speaker):
        x = torch.log(energy)
        x = torch.ops.fleet.smooth(x, self.taps)
        x = self.encoder(torch.relu(self.stem(x)))
        x = torch.ops.fleet.smooth(x, 1)
        y = x.mean(dim=(-1, -2), keepdim=True)
        voice = self.speakers(speaker)
        return self.head(y.flatten(1) + voice)
