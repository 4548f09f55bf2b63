"""Starts real programs on loopback, and stops them again."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TENURE_BUILD"])
TENURE = BUILD / "bin" / "tenure"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, pause=0.1):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(pause)
    return result


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if "DISPLAY" not in name and name not in ("QT_QPA_PLATFORM", "SSH_AUTH_SOCK")
        }
        self.environment["TENURE_FEED_DIR"] = str(self.folder / "feeds")
        self.errors = self.enterContext((self.folder / "errors").open("a+", errors="replace"))
        self.addCleanup(self.check_errors)

    def check_errors(self):
        """A sanitizer's report fails the test, also from a program whose end nothing waits for."""
        self.errors.seek(0)
        if report := re.search(r"(\w+Sanitizer|runtime error): .*", self.errors.read(), re.DOTALL):
            self.fail(report[0])

    def start(self, *command, **variables):
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command,
            env=self.environment | variables,
            cwd=self.folder,
            stdin=pipe,
            stdout=pipe,
            stderr=self.errors,
            text=True,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def execute(self, *command, status=0, **variables):
        done = subprocess.run(
            command,
            env=self.environment | variables,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
            start_new_session=True,
        )
        self.assertIn(done.returncode, status if isinstance(status, tuple) else (status,), done.stdout + done.stderr)
        return done

    def becomes(self, read, expected):
        """Waits for `read` to give `expected`, and shows how they differ if it never does."""
        seen = [None]

        def arrived():
            seen[0] = read()
            return seen[0] == expected

        with contextlib.suppress(TimeoutError):
            eventually(arrived)
        self.assertEqual(seen[0], expected)

    def report(self, source):
        """Empty while the source cannot be opened."""
        output = self.execute(TENURE, "report", "--json", str(source), status=(0, 2)).stdout
        return json.loads(output)["processes"][0] if output else {}

    def start_demo(self, *options, **variables):
        demo = self.start(BUILD / "bin" / "tenure-demo", "--device", "host", *options, **variables)
        eventually(lambda: self.report(demo.pid).get("kernels"))
        return demo

    def freeze(self, process):
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
