"""Keeps the segments of the CUDA caching allocator right. Its reports have none, and `empty_cache` makes no report."""

from __future__ import annotations

import inspect
import time
from array import array
from typing import Any

import torch

from .native import Native, encoded, words


class Segments:
    def __init__(self, native: Native) -> None:
        self._native = native
        self._settled: dict[int, int] = {}
        self._may_ask_at = 0.0

    def poll(self, is_last: bool) -> None:
        if not torch.cuda.is_initialized() or (time.monotonic() < self._may_ask_at and not is_last):
            return
        began = time.thread_time()
        stale = {}
        for card in range(torch._C._cuda_getDeviceCount()):
            guesses = self._native.guesses(card)
            statistics: Any = torch._C._cuda_memoryStats(card)
            reserved = statistics["reserved_bytes"]["all"]["current"]
            if reserved and not self._native.guesses(card):
                sentence = (
                    f"The tensors of cuda:{card} are missing: only PyTorch's native caching allocator reports them."
                )
                self._native.warn(encoded(sentence))
            elif guesses and (guesses != self._settled.get(card) or reserved != self._native.reserved(card)):
                stale[card] = guesses
        if stale:
            self._settle(stale)
        self._may_ask_at = time.monotonic() + 50 * (time.thread_time() - began)

    def _settle(self, stale: dict[int, int]) -> None:
        snapshot: Any = torch.cuda.memory_snapshot
        segments = (
            snapshot(include_traces=False) if "include_traces" in inspect.signature(snapshot).parameters else snapshot()
        )
        for card, guesses in stale.items():
            pairs = array("Q")
            for segment in segments:
                if segment["device"] == card:
                    pairs.extend((segment["address"], segment["total_size"]))
            if self._native.set_segments(card, guesses, *words(pairs)):
                self._settled[card] = guesses
        if any(segment.get("is_expandable") for segment in segments):
            self._native.setting(b"expandable_segments", b"True")
