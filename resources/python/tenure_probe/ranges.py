"""Turns `record_function` ranges into annotations."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch

from .native import Native

# torch.compile takes this for a constant, and so compiles none of the probe's code into the program's graphs.
is_compiling: Callable[[], bool] = getattr(getattr(torch, "compiler", None), "is_compiling", bool)


def install(native: Native) -> None:
    ranges: Any = torch.autograd.profiler.record_function
    enter, leave = ranges.__enter__, ranges.__exit__

    # TorchScript compiles this class from its source, which `wraps` leads it back to.
    @functools.wraps(enter)
    def enter_and_open(self: Any) -> Any:
        entered = enter(self)
        if not is_compiling():
            self._tenure_span = native.open_span(self.name)
        return entered

    @functools.wraps(leave)
    def close_and_leave(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if not is_compiling():
            native.close_span(getattr(self, "_tenure_span", 0))
        return leave(self, *arguments, **keywords)

    ranges.__enter__, ranges.__exit__ = enter_and_open, close_and_leave
