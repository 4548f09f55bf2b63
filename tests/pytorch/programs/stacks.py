"""Keeps tensors of distinct sizes, and prints the stack that `traceback` gives for each."""

import asyncio
import json
import threading
import traceback

import torch

kept = {}


def keep(size):
    kept[size] = torch.empty(size, dtype=torch.uint8), traceback.extract_stack()


class Größe:
    def __init__(self, size):
        keep(size)


def generate(size):
    yield keep(size)


async def later(size):
    await asyncio.sleep(0)
    keep(size)


def work(first):
    for size in range(first, first + 500):
        # Each of these code objects dies at once, and the next takes its address.
        source = "\n" * (size % 7) + f"def made_{size}():\n    keep({size})\nmade_{size}()"
        names = {"keep": keep}
        exec(compile(source, f"<生成 {size % 5}>", "exec"), names)
        names.clear()


keep(1)
for size in range(2, 100):
    Größe(size)
next(generate(100))
asyncio.run(later(101))
[keep(size) for size in (102, 103)]
threads = [threading.Thread(target=work, args=(1000 * (number + 1),)) for number in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
stacks = {
    size: [f"{each.name}\t{each.filename}:{each.lineno}" for each in reversed(stack)]
    for size, (_, stack) in kept.items()
}
print(json.dumps(stacks))
