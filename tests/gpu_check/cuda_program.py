"""Uses PyTorch's CUDA caching allocator, launching no kernel, and prints its own figures as Tenure names them."""

import contextlib
import ctypes
import json
import random
import sys
import threading

import torch

card = int(sys.argv[1])
torch.cuda.set_device(card)
kept = []


def churn(seed):
    torch.cuda.set_device(card)
    chance = random.Random(seed)
    slots = [None] * 20
    for _ in range(2000):
        slots[chance.randrange(len(slots))] = torch.empty(
            int(2 ** chance.uniform(4, 23)), dtype=torch.uint8, device="cuda"
        )
    kept.append(slots[0])


threads = [threading.Thread(target=churn, args=(seed,)) for seed in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
with contextlib.suppress(torch.cuda.OutOfMemoryError):
    torch.empty(2 * torch.cuda.mem_get_info()[1], dtype=torch.uint8, device="cuda")
churn(2)
torch.cuda.empty_cache()

statistics = torch.cuda.memory_stats(card)
figures = {
    "allocations": statistics["allocation.all.allocated"],
    "peak_live_bytes": statistics["allocated_bytes.all.peak"],
    "peak_reserved_bytes": statistics["reserved_bytes.all.peak"],
    "final_live_bytes": statistics["allocated_bytes.all.current"],
    "final_reserved_bytes": statistics["reserved_bytes.all.current"],
}
segments = sorted([segment["address"], segment["total_size"]] for segment in torch.cuda.memory_snapshot())
contexts = getattr(ctypes.CDLL(None), "fakeContexts", int)()
print(
    json.dumps(
        {
            "figures": figures,
            "segments": segments,
            "new_segments": statistics["segment.all.allocated"],
            "contexts": contexts,
        }
    )
)
