"""Turns optimizer steps into step marks, and names what they touch."""

from __future__ import annotations

from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook

from .names import Names
from .native import Native
from .ranges import is_compiling


class Steps:
    def __init__(self, native: Native, names: Names) -> None:
        self._native = native
        self._names = names
        self._names_work = True
        self.start_afresh()

    def start_afresh(self) -> None:
        self._leader = 0
        self._followers: set[int] = set()
        self._counts: dict[int, int] = {}

    def install(self) -> None:
        register_optimizer_step_pre_hook(self._before)
        register_optimizer_step_post_hook(self._after)

    def _name(self, action: Any, optimizer: torch.optim.Optimizer) -> None:
        if self._names_work:
            with torch._C.DisableTorchFunction():
                self._names_work = self._native.attempt(
                    "The names of gradients and optimizer state are", action, optimizer
                )

    def _before(self, optimizer: torch.optim.Optimizer, *_: Any) -> None:
        if not is_compiling():
            self._name(self._names.name_gradients, optimizer)

    def _after(self, optimizer: torch.optim.Optimizer, *_: Any) -> None:
        if is_compiling():
            return
        key = id(optimizer)
        if len(self._counts) > 10_000:
            self._counts.clear()
        count = self._counts[key] = self._counts.get(key, 0) + 1
        # State is mostly made in the first step, and then kept.
        if count & (count - 1) == 0 or count % 256 == 0:
            self._name(self._names.name_state, optimizer)
        # Of several optimizers, one marks the steps until another has gone round twice without it.
        if self._leader in (0, key) or key in self._followers or len(self._followers) > 1000:
            self._leader = key
            self._followers.clear()
            self._native.step()
        else:
            self._followers.add(key)
