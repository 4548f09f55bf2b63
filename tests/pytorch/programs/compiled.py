"""Uses torch.compile and TorchScript with all that the probe hooks."""

import sys

import torch


def scale(x):
    with torch.autograd.profiler.record_function("inside"):
        return x.sin() * 2


weight = torch.nn.Parameter(torch.ones(4))
if hasattr(torch.jit, "script"):
    print(torch.jit.script(scale)(weight).tolist())
compiled = torch.compile(scale, backend=sys.argv[1], fullgraph=True, dynamic=False)
print([compiled(torch.ones(size)).sum().item() for size in (4, 4, 5)])
torch._dynamo.reset_code_caches()
print(compiled(torch.ones(4)).sum().item())

optimizer = torch.optim.Adam([weight])
update = torch.compile(optimizer.step, backend="eager")
for _ in range(3):
    weight.grad = torch.ones(4)
    update()
print(weight.tolist())
