"""The calls of core/probe/shim_calls.cpp."""

from __future__ import annotations

import ctypes
from array import array
from collections.abc import Callable
from typing import Any

_TEXT = ctypes.c_char_p
_WORD = ctypes.c_uint64


def encoded(text: object) -> bytes:
    return str(text).encode(errors="replace")


def words(values: array[int]) -> tuple[int, int]:
    """The two arguments that pass an array, which the caller must keep until the call has returned."""
    return values.buffer_info()


class Native:
    def __init__(self, path: str) -> None:
        # These keep the GIL, so no other thread frees a tensor between the reading of its address and the call.
        library: ctypes.CDLL = ctypes.PyDLL(path)

        def bind(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
            function = library["tenure_probe_" + name]
            function.restype = result
            function.argtypes = arguments
            return function

        self.warn = bind("warn", None, _TEXT)
        self.setting = bind("setting", None, _TEXT, _TEXT)
        self.stack = bind("stack", _TEXT)
        self.trust_stacks = bind("trust_stacks", None, _WORD)
        self.count_reports = bind("count_reports", _WORD, _WORD)
        self.weights_allocated = bind("weights_allocated", _WORD)
        self.add_name = bind("add_name", _WORD, _TEXT, _TEXT, _TEXT, _WORD)
        self.block_of = bind("block_of", _WORD, _WORD)
        self.apply_names = bind("apply_names", None, _WORD, _WORD, _WORD)
        # These run several times in each step, so they are built-in functions, which cost a tenth as much to call.
        built_in = bind("built_in", ctypes.py_object, _WORD)
        self.step, self.open_span, self.close_span = map(built_in, range(3))
        self.looked_up = bind("looked_up", None, _TEXT, _WORD)
        self.compiled = bind("compiled", None, _TEXT, _TEXT, _WORD)
        self.guesses = bind("guesses", _WORD, _WORD)
        self.reserved = bind("reserved", _WORD, _WORD)
        self.set_segments = bind("set_segments", _WORD, _WORD, _WORD, _WORD, _WORD)
        # These wait, so they let go of it.
        library = ctypes.CDLL(path)
        self.stop_helper = bind("stop_helper", None, _WORD)
        self.sample = bind("sample", None)

    def attempt(self, subject: str, action: Callable[..., object], *arguments: object) -> bool:
        """A failure becomes a warning in the monitor. `subject` ends with its verb."""
        try:
            action(*arguments)
        except Exception as error:
            self.warn(encoded(f"{subject} missing: {str(error) or type(error).__name__}."))
            return False
        return True
