"""The Python half of Tenure's probe: what only PyTorch's Python interface can tell.

The native half loads this at a process's first allocation, and calls the result of `start` ten times a second on a
thread of its own. Nothing here may raise into the program, print, or import a module that the program has not.
"""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable

from . import checks, ranges
from .compiles import Compiles
from .names import Names
from .native import Native
from .segments import Segments
from .steps import Steps


def start(library: str) -> Callable[[], None]:
    native = Native(library)
    native.attempt("Python stacks are", lambda: checks.check_stacks(native))
    names = Names(native)
    compiles = Compiles(native)
    steps = Steps(native, names)
    native.attempt("Steps and the names of gradients are", steps.install)
    native.attempt("Annotations are", lambda: ranges.install(native))
    once = [lambda: native.attempt("CPU tensors may be", lambda: checks.check_allocator(native))]
    polls = {
        "CUDA segments are": Segments(native).poll,
        "The names of parameters are": names.poll,
        "The caches of torch.compile are": compiles.poll,
    }

    def tick(is_last: bool = False) -> None:
        while once:
            once.pop()()
        for subject, poll in list(polls.items()):
            if not native.attempt(subject, poll, is_last):
                del polls[subject]

    def finish() -> None:
        native.stop_helper(True)
        tick(is_last=True)
        native.sample()

    def start_afresh() -> None:
        once.clear()
        for part in (names, compiles, steps):
            part.start_afresh()

    atexit.register(finish)
    # Without its thread the probe holds none of PyTorch's locks at a fork, and Python has no thread to warn of.
    os.register_at_fork(before=lambda: native.stop_helper(False), after_in_child=start_afresh)
    return tick
