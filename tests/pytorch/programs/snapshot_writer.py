"""Writes what PyTorch's own snapshot would hold, for tensors on the CPU: allocations and frees, and no steps."""

import pickle
import time
import traceback
import weakref

import torch
from torch.utils._python_dispatch import TorchDispatchMode

BASE, SIZE = 1 << 40, 1 << 36


class SnapshotWriter(TorchDispatchMode):
    def __init__(self, path):
        super().__init__()
        self.path, self.events, self.live, self.end = path, [], set(), BASE
        self.log("segment_alloc", BASE, SIZE)

    def log(self, action, address, size, frames=()):
        self.events.append(
            {
                "action": action,
                "addr": address,
                "size": size,
                "stream": 0,
                "time_us": time.time_ns() // 1000,
                "frames": list(frames),
            }
        )

    def free(self, key, address, size):
        self.live.remove(key)
        self.log("free_completed", address, size)

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        result = operation(*arguments, **keywords or {})
        storage = result.untyped_storage() if isinstance(result, torch.Tensor) else None
        if storage is not None and storage.data_ptr() not in self.live:
            stack = [each for each in reversed(traceback.extract_stack()) if each.filename != __file__]
            self.log(
                "alloc",
                self.end,
                storage.nbytes(),
                ({"name": each.name, "filename": each.filename, "line": each.lineno} for each in stack),
            )
            self.live.add(storage.data_ptr())
            weakref.finalize(storage, self.free, storage.data_ptr(), self.end, storage.nbytes())
            self.end += (storage.nbytes() + 511) // 512 * 512
        return result

    def __exit__(self, *error):
        super().__exit__(*error)
        segment = {"address": BASE, "total_size": SIZE, "stream": 0, "blocks": [{"size": SIZE, "state": "inactive"}]}
        with open(self.path, "wb") as file:
            pickle.dump({"segments": [segment], "device_traces": [self.events]}, file)
