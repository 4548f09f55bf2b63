"""An evaluation loop. usage: evaluate.py keeps|mended|deep [SNAPSHOT]"""

import contextlib
import sys

import torch
from snapshot_writer import SnapshotWriter
from torch import nn


class Net(nn.Module):
    def __init__(self, depth):
        super().__init__()
        self.first = nn.Linear(64, 64)
        self.layers = nn.ModuleList(nn.Linear(64, 64) for _ in range(depth))

    def forward(self, x):
        x = self.first(x)
        for layer in self.layers:
            x = layer(x)
            x = x.tanh()
        return x.square().mean()


def evaluate(mode):
    # One pass through a deep model piles up activations too, and is no leak.
    model = Net(200 if mode == "deep" else 2)
    losses = []
    for batch in torch.randn(1 if mode == "deep" else 60, 256, 64):
        loss = model(batch)  # The line to blame.
        losses.append(loss.item() if mode == "mended" else loss)


with SnapshotWriter(sys.argv[2]) if sys.argv[2:] else contextlib.nullcontext():
    evaluate(sys.argv[1])
