"""A training loop that sums its losses. usage: running_total.py keeps|mended"""

import sys

import torch
from torch import nn

model = nn.Sequential(*(layer for _ in range(8) for layer in (nn.Linear(32, 32), nn.ReLU())))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
total = 0
for _ in range(1000):
    optimizer.zero_grad()
    loss = model(torch.randn(16, 32)).square().mean()
    loss.backward()
    optimizer.step()
    total += loss if sys.argv[1] == "keeps" else loss.item()
