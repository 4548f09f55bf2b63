"""Reports torch.compile's caches, from its private counters."""

from __future__ import annotations

import os
import sys
from typing import Any

from .native import Native, encoded

# By the group and the start of the names of their counters.
_DISK_CACHES = {
    ("inductor", "fxgraph_cache"): b"Inductor graphs",
    ("aot_autograd", "autograd_cache"): b"AOT autograd",
}


def _reason_of(metrics: Any) -> str:
    function = f"{metrics.co_name} ({os.path.basename(metrics.co_filename or '')}:{metrics.co_firstlineno})"
    reason = getattr(metrics, "recompile_reason", None) or ("recompiled" if metrics.cache_size else "first call")
    return f"{function}: {' '.join(str(reason).split())}"


class Compiles:
    def __init__(self, native: Native) -> None:
        self._native = native
        self._counted: dict[str, int] = {}
        self._seen: dict[int, object] = {}

    def start_afresh(self) -> None:
        """What the parent has compiled is not the child's. It has no feed yet, so this reports nothing."""
        self._native.attempt("The caches of torch.compile are", self.poll, False)

    def poll(self, is_last: bool) -> None:
        utilities: Any = sys.modules.get("torch._dynamo.utils")
        if utilities is None or getattr(utilities.__spec__, "_initializing", False):
            return
        for (group, prefix), cache in _DISK_CACHES.items():
            for outcome in ("_miss", "_hit"):
                count = utilities.counters.get(group, {}).get(prefix + outcome, 0)
                for _ in range(count - self._counted.get(prefix + outcome, 0)):
                    self._native.looked_up(cache, outcome == "_hit")
                self._counted[prefix + outcome] = count
        latest = {id(metrics): metrics for metrics in list(utilities.get_compilation_metrics())}
        for key, metrics in latest.items():
            if (
                key not in self._seen
                and getattr(metrics, "co_name", None)
                and not getattr(metrics, "is_runtime", False)
            ):
                seconds = metrics.entire_frame_compile_time_s or 0
                self._native.compiled(b"torch.compile", encoded(_reason_of(metrics)), int(seconds * 1e9))
        self._seen = latest
