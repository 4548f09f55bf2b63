"""Allocates, and is ended by the signal that its argument names."""

import signal
import sys

import torch

signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background starts with it ignored.
held = [torch.empty(1000) for _ in range(100)]
signal.raise_signal(signal.Signals[sys.argv[1]])
