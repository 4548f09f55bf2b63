"""Runs the programs of this folder under the real `tenure`."""

import csv
import io
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["TENURE_BUILD"])
TENURE = BUILD / "bin" / "tenure"
PROGRAMS = Path(__file__).parent / "programs"


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.file = self.folder / "run.tenure"
        self.environment = {
            name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"
        }
        self.environment.update(
            TENURE_FEED_DIR=str(self.folder / "feeds"),
            TORCHINDUCTOR_CACHE_DIR=str(self.folder / "inductor"),
            PYTHONDONTWRITEBYTECODE="1",
            OMP_NUM_THREADS="1",
        )

    def execute(self, *command, status=0, **variables):
        done = subprocess.run(
            command, env=self.environment | variables, cwd=self.folder, capture_output=True, text=True, timeout=600
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def plain(self, program, *arguments, **options):
        return self.execute(sys.executable, PROGRAMS / program, *arguments, **options)

    def record(self, program, *arguments, **options):
        return self.execute(
            TENURE, "record", "-o", self.file, "--", sys.executable, PROGRAMS / program, *arguments, **options
        )

    def processes(self, *options):
        return json.loads(self.execute(TENURE, "report", "--json", self.file, *options).stdout)["processes"]

    def process(self, *options):
        process = self.processes(*options)[0]
        self.assertEqual((process["warnings"], process["lost_events"]), ([], 0))
        return process

    def export(self, *options):
        return self.execute(TENURE, "export", self.file, "-o", "-", *options).stdout

    def table(self, name, *options):
        return list(csv.DictReader(io.StringIO(self.export("--format", "csv", "--table", name, *options))))

    def objects(self, name):
        table = json.loads(self.export())["objects"][name]
        return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]
