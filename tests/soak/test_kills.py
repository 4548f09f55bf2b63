import os
import shutil
import signal
import time

from services import TENURE, eventually
from soak import APP, DEMO, Slider, Soak, sized


class TestKills(Soak):
    def test_a_killed_writer_leaves_its_exact_state(self):
        for turn in range(sized(20, 1000)):
            slider = Slider(self, self.random.choice((1, 50, 20_000)))
            recorder = None
            if turn % 4 == 0:
                slider.process.stdout.readline()
                recorder = self.start(TENURE, "record", "-o", f"{turn}.tenure", str(slider.process.pid))
                eventually((self.folder / f"{turn}.tenure").exists, pause=0.001)
            time.sleep(0.03 * self.random.random() ** 2)
            self.end(slider.process)
            if slider.calls() > 0:
                self.assert_exact(slider, slider.process.pid)
            if recorder:
                self.assertEqual(recorder.wait(120), 0)
                self.assert_exact(slider, f"{turn}.tenure")
                self.end(recorder)
                (self.folder / f"{turn}.tenure").unlink()
            shutil.rmtree(self.folder / "feeds", ignore_errors=True)

    def disturb(self, pid, check):
        """Starts a monitor of some kind, and kills or stops it at a random moment."""
        commands = [(TENURE, "record", "-o", "run.tenure", str(pid)), (TENURE, "report", str(pid))]
        commands += [(TENURE, "serve", "--listen", "127.0.0.1:0")] + [(APP, str(pid))] * APP.exists()
        monitor = self.start(*self.random.choice(commands), QT_QPA_PLATFORM="offscreen", HOME=str(self.folder))
        time.sleep(0.3 * self.random.random() ** 2)
        monitor.send_signal(self.random.choice((signal.SIGKILL, signal.SIGSTOP)))
        check()
        self.end(monitor)

    def test_a_killed_or_stopped_monitor_leaves_the_job_alone(self):
        slider = Slider(self, 1000, rate=1e6)
        slider.process.stdout.readline()
        for _ in range(sized(20, 1000)):
            self.disturb(slider.process.pid, slider.goes_on)
        self.freeze(slider.process)
        self.assert_exact(slider, slider.process.pid)

    def test_the_demo_computes_the_same_under_such_monitors(self):
        command = (DEMO, "--device", "host", "--flat-out", "--steps", str(sized(100, 2000)))
        expected = self.execute(*command, TENURE_FEED="off").stdout.splitlines()[-3:]
        demo = self.start(*command)
        demo.stdout.readline()
        while demo.poll() is None:
            self.disturb(demo.pid, demo.poll)
        self.assertEqual((demo.returncode, demo.stdout.read().splitlines()[-3:]), (0, expected))

    def test_a_job_outlives_the_recorder_that_started_it(self):
        for _ in range(sized(3, 50)):
            slider = Slider(self, 100, TENURE, "record", "-o", "run.tenure", "--", rate=1e6)
            slider.process.stdout.readline()
            (pid,) = (pid for pid, _, state in self.listed() if state == "running")
            try:
                time.sleep(0.5 * self.random.random())
                for number in (signal.SIGSTOP, signal.SIGKILL):
                    slider.process.send_signal(number)
                    slider.goes_on()
            finally:
                os.kill(pid, signal.SIGKILL)
            eventually(lambda: all(state == "died" for _, _, state in self.listed()))
            self.assert_exact(slider, pid)
