"""usage: torch_replay.py MODULE TURNS THREADS. Prints the nanoseconds of a turn of PyTorch's CUDA allocator."""

import ctypes
import sys
from pathlib import Path

import torch

torch.cuda.init()
library = ctypes.CDLL(Path(torch.__file__).parent / "lib" / "libtorch_cuda.so")
replay = ctypes.CDLL(sys.argv[1]).replay
replay.restype = ctypes.c_double
turns = Path(sys.argv[2]).read_bytes()
calls = (library.aoti_torch_cuda_caching_allocator_raw_alloc, library.aoti_torch_cuda_caching_allocator_raw_delete)
print(replay(turns, ctypes.c_size_t(len(turns) // 16), int(sys.argv[3]), *calls))
