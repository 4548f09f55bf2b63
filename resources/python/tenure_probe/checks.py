"""The probe reads private structures, so it first checks that they say what Python and PyTorch do."""

from __future__ import annotations

import sys

import torch

from .native import Native


class UnsupportedError(Exception):
    pass


def check_stacks(native: Native) -> None:
    # A frame in a variable would be a cycle, and would keep the program's own frames and their tensors alive.
    stack, line = native.stack().decode(errors="replace").split("\n"), sys._getframe().f_lineno
    callers = [entry.partition("\t")[0] for entry in stack[:2]]
    expected = [sys._getframe(0).f_code.co_name, sys._getframe(1).f_code.co_name]
    agrees = callers == expected and stack[0].endswith(f"checks.py:{line}")
    native.trust_stacks(agrees)
    if not agrees:
        raise UnsupportedError(f"the probe reads Python 3.11 to 3.14 with a GIL, and this is {sys.version.split()[0]}")


def check_allocator(native: Native) -> None:
    native.count_reports(True)
    try:
        torch.UntypedStorage(8, device="cpu")
    finally:
        reports = native.count_reports(False)
    if reports != 2:
        raise UnsupportedError(f"PyTorch {torch.__version__} does not report each allocation and free")
