"""Trains a small transformer. usage: train.py STEPS [plain|profiled|timed|timed-profiled]"""

import contextlib
import json
import os
import statistics
import sys
import timeit

import torch
from torch import nn


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(100, 32)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(32, 4, 64, batch_first=True), 2)
        self.head = nn.Linear(32, 10)
        self.register_buffer("scale", torch.ones(32))

    def forward(self, tokens):
        return self.head(self.encoder(self.embed(tokens) * self.scale))


def step(model, optimizer):
    optimizer.zero_grad()
    tokens = torch.randint(100, (4, 16))
    with torch.profiler.record_function("forward pass"):
        loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten() % 10)
    loss.backward()
    optimizer.step()
    return loss.item()


steps, mode = int(sys.argv[1]), "".join(sys.argv[2:])
torch.manual_seed(0)
profiler = torch.profiler.profile(
    activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True, with_stack="timed" in mode
)
torch.empty(1)  # The probe's Python half starts with the first tensor.
with profiler if mode == "profiled" else contextlib.nullcontext(), torch.profiler.record_function("training"):
    model = Tagger()
    optimizer = torch.optim.Adam(model.parameters())
    losses = [step(model, optimizer) for _ in range(50 if "timed" in mode else steps)]

if "timed" in mode:
    with profiler if "profiled" in mode else contextlib.nullcontext():
        times = timeit.repeat(lambda: step(model, optimizer), "gc.enable()", repeat=steps // 50, number=50)
        print(statistics.median(times) / 50, flush=True)
        if "profiled" in mode:
            os._exit(0)  # Stopping the profiler takes longer than the steps did, and is not counted.
elif mode == "profiled":
    events = [event for event in profiler.profiler.kineto_results.events() if event.name() == "[memory]"]
    live = peak = 0
    for event in sorted(events, key=lambda event: event.start_ns()):
        live += event.nbytes()
        peak = max(peak, live)
    print(json.dumps({"allocations": sum(event.nbytes() > 0 for event in events), "peak_live_bytes": peak}))
else:
    print(losses)
