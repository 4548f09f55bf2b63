"""Names the storages of parameters, buffers, gradients and optimizer state."""

from __future__ import annotations

import gc
import time
import weakref
from array import array
from collections.abc import Iterator
from itertools import chain, compress, starmap
from operator import attrgetter, itemgetter
from typing import Any

import torch

from .native import Native, encoded, words

# As `Category` in core/events/row.h.
_WEIGHTS, _OPTIMIZER, _GRADIENTS = 1, 2, 4

_PLAIN = (torch.Tensor, torch.nn.Parameter)
_SHORT_TYPES = {"float": "f", "bfloat": "bf", "int": "i", "uint": "u"}
_MOST_NAMES = 500_000


def _address_of(tensor: Any) -> int:
    """Zero for a tensor that has no storage of its own, or whose class might mind being asked."""
    if type(tensor) not in _PLAIN:
        if hasattr(type(tensor), "_local_tensor"):  # The slot of a DTensor's shard.
            tensor = tensor._local_tensor
        if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ or torch.nn.parameter.is_lazy(tensor):
            return 0
    try:
        address: int = tensor.untyped_storage().data_ptr()
    except (RuntimeError, NotImplementedError):
        return 0
    return address


def _addresses_of(tensors: list[Any]) -> array[int]:
    if {*map(type, tensors)} == {torch.Tensor}:
        try:
            return array("Q", map(torch.Tensor.data_ptr, tensors))
        except RuntimeError:
            pass  # One is sparse.
    return array("Q", [0 if tensor is None else _address_of(tensor) for tensor in tensors])


def _type_of(tensor: torch.Tensor) -> str:
    name = str(tensor.dtype).removeprefix("torch.")
    kind = name.rstrip("0123456789")
    return f"{_SHORT_TYPES.get(kind, kind)}{name[len(kind) :]}{list(tensor.shape)}"


def _find_modules() -> list[Any]:
    """Weak references. One call that runs no bytecode does it all, so no other thread sees it hold the objects."""
    objects: list[Any] = []
    fill = map(objects.extend, starmap(gc.get_objects, [()]))
    modules = compress(objects, map(type.__subclasscheck__.__get__(torch.nn.Module), map(type, objects)))
    empty = map(list.clear, [objects])
    return list(filter(weakref.ref.__instancecheck__, chain(fill, map(weakref.ref, modules), empty)))


def _members(module: object, kind: str) -> list[tuple[str, Any]]:
    members: Any = vars(module).get(kind)
    return [entry for entry in list(members.items()) if entry[1] is not None] if hasattr(members, "items") else []


def _walk(module: object, prefix: str, seen: set[int]) -> Iterator[tuple[str, torch.Tensor, bool]]:
    """Each tensor's qualified name, and whether it is a buffer. The module's own methods might do anything."""
    seen.add(id(module))
    for kind in ("_parameters", "_buffers"):
        for name, tensor in _members(module, kind):
            yield prefix + name, tensor, kind == "_buffers"
    for name, child in _members(module, "_modules"):
        if id(child) not in seen:
            yield from _walk(child, prefix if name == "_orig_mod" else f"{prefix}{name}.", seen)


def _title_of(module: object) -> str:
    """Wrappers that compile or distribute a model go by that model's name."""
    children = _members(module, "_modules")
    is_wrapper = len(children) == 1 and children[0][0] in ("_orig_mod", "module")
    return _title_of(children[0][1]) if is_wrapper else type(module).__name__


class _Parameter:
    """What is known of one. It does not keep the parameter alive."""

    __slots__ = ("gradient", "name", "owner")

    def __init__(self, name: str, owner: str) -> None:
        self.name = name
        self.owner = owner
        self.gradient = 0


class Names:
    def __init__(self, native: Native) -> None:
        self._native = native
        self.start_afresh()
        self._patience = 0.25

    def start_afresh(self) -> None:
        """A forked child does not look unprompted, since that would copy every page of its parent's heap."""
        self._known: dict[tuple[str, str, str, int], int] = {}
        self._parameters: dict[int, _Parameter] = {}
        self._gradient_names: dict[int, tuple[list[int], array[int]]] = {}
        self._weights_named = self._weights_seen = 0
        self._looked_at = self._may_look_at = self._step_may_look_at = time.monotonic()
        self._patience = float("inf")

    def _name(self, name: str, tensor: torch.Tensor | None, owner: str, category: int) -> int:
        key = (name, "" if tensor is None else _type_of(tensor), owner, category)
        if key not in self._known and len(self._known) < _MOST_NAMES:
            self._known[key] = self._native.add_name(*map(encoded, key[:3]), category)
        return self._known.get(key, 0)

    def _apply(self, addresses: array[int], names: array[int]) -> None:
        self._native.apply_names(names.buffer_info()[0], *words(addresses))

    def _apply_pairs(self, pairs: array[int]) -> None:
        self._apply(pairs[::2], pairs[1::2])

    def _look(self) -> None:
        """Searches the whole heap, for at most a hundredth of the time."""
        began = time.thread_time()
        self._weights_named = self._native.weights_allocated()
        references = _find_modules()
        children = {
            id(child)
            for each in references
            if (module := each()) is not None
            for _, child in _members(module, "_modules")
        }
        parameters: dict[int, _Parameter] = {}
        # In order of size, so that a part which is also used alone takes its name from the whole.
        roots = [each for each in references if id(each()) not in children]
        for root in sorted(
            roots, key=lambda each: -sum(1 for _ in _walk(each(), "", set())) if each() is not None else 0
        ):
            if (module := root()) is not None:
                self._name_module(module, parameters)
        self._parameters = parameters
        self._gradient_names = {}
        self._looked_at = time.monotonic()
        self._may_look_at = self._looked_at + 100 * (time.thread_time() - began)

    def _name_module(self, module: torch.nn.Module, parameters: dict[int, _Parameter]) -> None:
        owner = _title_of(module)
        storages: dict[int, list[tuple[str, torch.Tensor]]] = {}
        for name, tensor, is_buffer in _walk(module, "", set()):
            if id(tensor) not in parameters:
                parameters[id(tensor)] = _Parameter(name, owner)
                storages.setdefault(self._native.block_of(_address_of(tensor)), []).append(
                    (f"{name} (buffer)" if is_buffer else name, tensor)
                )
        storages.pop(0, None)
        pairs = array("Q")
        for address, ((name, tensor), *others) in storages.items():
            title = f"{name} and {len(others)} more" if others else name
            pairs.extend((address, self._name(title, None if others else tensor, owner, _WEIGHTS)))
        self._apply_pairs(pairs)

    def poll(self, is_last: bool) -> None:
        """Looks when a model has been made, moved or loaded; and until there is an optimizer, now and then anyway."""
        weights, now = self._native.weights_allocated(), time.monotonic()
        has_settled, self._weights_seen = weights == self._weights_seen, weights
        is_due = now - self._looked_at > self._patience
        if is_due:
            self._patience *= 4
        if is_due or (weights != self._weights_named and (is_last or (has_settled and now >= self._may_look_at))):
            with torch._C.DisableTorchFunction():
                self._look()

    def _parameter(self, tensor: torch.Tensor, place: int) -> _Parameter:
        """A step does not wait because `poll` has looked: during a pass, FSDP's modules hold other parameters."""
        if id(tensor) not in self._parameters and time.monotonic() >= self._step_may_look_at:
            self._patience = float("inf")
            self._look()
            self._step_may_look_at = self._may_look_at
        if id(tensor) not in self._parameters:
            loose = self._parameters[id(tensor)] = _Parameter(f"parameter {place}", "loose parameters")
            self._apply_pairs(array("Q", (_address_of(tensor), self._name(loose.name, tensor, loose.owner, _WEIGHTS))))
        return self._parameters[id(tensor)]

    def _gradient_name(self, tensor: torch.Tensor, place: int) -> int:
        parameter = self._parameters.get(id(tensor)) or self._parameter(tensor, place)
        if not parameter.gradient:
            parameter.gradient = self._name(parameter.name + ".grad", tensor, parameter.owner, _GRADIENTS)
        return parameter.gradient

    def name_gradients(self, optimizer: torch.optim.Optimizer) -> None:
        """Runs in every step, so while the parameters stay the same it has no loop in Python."""
        tensors = [*chain.from_iterable(map(itemgetter("params"), optimizer.param_groups))]
        identities = [*map(id, tensors)]
        known, names = self._gradient_names.get(id(optimizer), (None, array("Q")))
        if known != identities:
            names = array("Q", [self._gradient_name(tensor, place) for place, tensor in enumerate(tensors)])
            self._gradient_names[id(optimizer)] = identities, names
        gradients = [*map(attrgetter("grad"), tensors)]
        self._apply(_addresses_of(gradients), names)

    def name_state(self, optimizer: torch.optim.Optimizer) -> None:
        pairs = array("Q")
        owner = type(optimizer).__name__
        for tensor, state in list(optimizer.state.items()):
            parameter = self._parameters.get(id(tensor))
            if parameter is None or not isinstance(state, dict):
                continue
            for key, value in state.items():
                if isinstance(value, torch.Tensor):
                    pairs.extend((_address_of(value), self._name(f"{parameter.name}.{key}", value, owner, _OPTIMIZER)))
        self._apply_pairs(pairs)
