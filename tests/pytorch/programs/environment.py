"""Prints what a program sees of its surroundings, and fails."""

import os
import sys
import threading
import time
import warnings

import torch

warnings.simplefilter("always")
held = torch.empty(12345, dtype=torch.uint8)
time.sleep(0.3)
with open("/proc/self/maps") as maps:
    print("libz.so" in maps.read(), getattr(sys, "customised", None), sys.path, sys.prefix)
print(threading.enumerate()[1:], torch.cuda.is_initialized(), os.environ.get("PYTHONPATH"))
if os.fork() == 0:
    os._exit(0)
os.wait()
try:
    torch.empty(1 << 60, dtype=torch.uint8)
except RuntimeError:
    sys.exit(3)
