"""What the soak tests share. Each has a short form, and a long one under TENURE_SOAK=full."""

import csv
import io
import json
import os
import random
import subprocess
import sys

from services import TENURE, Case, eventually

IS_FULL = os.environ.get("TENURE_SOAK") == "full"
WRITER = TENURE.with_name("test-writer")
DEMO = TENURE.with_name("tenure-demo")
APP = TENURE.with_name("tenure-gui")
PYTHON = os.environ.get("TENURE_PYTHON", "python3")


def sized(short, full):
    return full if IS_FULL else short


def say(text):
    print(text, end=" ", file=sys.stderr, flush=True)


class Slider:
    """The writer that keeps a run of numbered blocks, and counts its completed calls in a file."""

    def __init__(self, case, window, *launcher, rate=0):
        self.window = window
        self.progress = case.folder / "progress"
        self.progress.unlink(missing_ok=True)
        self.progress.write_bytes(bytes(8))
        self.process = case.start(
            *launcher, WRITER, "slide", str(window), str(rate), WRITER_PROGRESS=str(self.progress)
        )

    def calls(self):
        return int.from_bytes(self.progress.read_bytes(), sys.byteorder)

    def goes_on(self):
        before = self.calls()
        return eventually(lambda: self.calls() > before + 1000, pause=0.001)

    def possible_states(self):
        """It was stopped between two calls, or in one that had or had not taken effect."""
        slides = [calls - self.window for calls in (self.calls(), self.calls() + 1)]
        return [list(range(1 + max(each, 0) // 2, 1 + self.window + min(each, (each + 1) // 2))) for each in slides]


class Soak(Case):
    def setUp(self):
        super().setUp()
        self.random = random.Random(int(os.environ.get("TENURE_SEED", "1")))

    def need_namespaces(self):
        if os.getpid() != 1:
            self.skipTest("this needs namespaces")

    def has_torch(self):
        found = subprocess.run([PYTHON, "-c", "import importlib.util as u; exit(not u.find_spec('torch'))"])
        self.assertFalse(found.returncode and os.environ.get("CI"), "CI needs PyTorch")
        return found.returncode == 0

    def listed(self):
        processes = json.loads(self.execute(TENURE, "list", "--json").stdout)["processes"]
        return [(each["pid"], each["name"], each["state"]) for each in processes]

    def tensors(self, source):
        output = self.execute(TENURE, "export", str(source), "--format", "csv", "-o", "-").stdout
        return list(csv.DictReader(io.StringIO(output)))

    def blocks(self, source):
        return sorted(int(tensor["bytes"]) for tensor in self.tensors(source))

    def assert_exact(self, slider, source):
        blocks, states = self.blocks(source), slider.possible_states()
        self.assertTrue(blocks in states, f"{len(blocks)} blocks up to {blocks[-1:]} after {slider.calls()} calls")

    def end(self, process):
        process.kill()
        process.__exit__(None, None, None)
