import os
import re
import statistics
import tempfile
import time
from pathlib import Path

from services import eventually
from soak import APP, IS_FULL, Slider, Soak, say, sized


def measure(process):
    """The MiB that it has allocated or shares, and its descriptors."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    kibibytes = sum(int(figure) for figure in re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))
    return kibibytes >> 10, len(os.listdir(f"/proc/{process.pid}/fd"))


class TestEndurance(Soak):
    def attach(self, process):
        app = self.start(APP, str(process.pid), QT_QPA_PLATFORM="offscreen", HOME=str(self.folder))
        descriptors = Path(f"/proc/{app.pid}/fd")
        eventually(lambda: "tenure-history" in self.execute("ls", "-l", descriptors, status=(0, 1, 2)).stdout)
        return app

    def test_memory_and_descriptors_stay_flat_at_full_rate(self):
        if not APP.exists():
            self.skipTest("this needs the desktop app")
        feeds = tempfile.TemporaryDirectory(dir="/dev/shm")  # Where a feed counts as memory.
        self.addCleanup(feeds.cleanup)
        self.environment["TENURE_FEED_DIR"] = feeds.name
        slider = Slider(self, 1000)
        slider.process.stdout.readline()
        demo = self.start_demo("--flat-out")
        processes = {"the writer": slider.process, "its app": self.attach(slider.process)}
        processes |= {"the demo": demo, "the demo's app": self.attach(demo)}

        seconds = 60 * float(os.environ.get("TENURE_SOAK_MINUTES", sized(0.15, 30)))
        samples = []
        for _ in range(240):
            time.sleep(seconds / 240)
            self.assertEqual([process.poll() for process in processes.values()], [None] * 4)
            samples.append([measure(process) for process in processes.values()])

        # Queues and diagnoses come and go, so it is the floor of each quarter that counts. The first is the warm-up.
        for name, series in zip(processes, zip(*samples, strict=True), strict=True):
            memory, descriptors = (
                [min(figures[start : start + 60]) for start in (60, 120, 180)] for figures in zip(*series, strict=True)
            )
            say(f"\n  {name}: {memory} MiB, {descriptors} descriptors")
            with self.subTest(name):
                self.assertLessEqual(descriptors[-1], statistics.median(count for _, count in series[60:120]))
                # In a few seconds, the queue of up to a million events may still be filling.
                self.assertLess(memory[-1], 1.1 * memory[0] + (16 if IS_FULL else 256))
        slider.goes_on()
