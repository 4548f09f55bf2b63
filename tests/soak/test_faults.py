import contextlib
import os
import re
import shutil
from pathlib import Path

from services import ROOT, TENURE
from soak import DEMO, PYTHON, WRITER, Slider, Soak, say, sized

FILLED = {"final_live_blocks": 50_000, "final_live_bytes": 50_000 * 50_001 // 2}


class TestFaults(Soak):
    def mount(self, folder, size):
        self.need_namespaces()
        folder.mkdir(exist_ok=True)
        self.execute("mount", "-t", "tmpfs", "-o", f"size={size},mode=700", "none", folder)
        self.addCleanup(self.execute, "umount", "--lazy", folder)
        return folder

    def fill(self, folder):
        with contextlib.suppress(OSError), (folder / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))

    def assert_totals(self, source, expected):
        device = self.report(source)["devices"][0]
        self.assertEqual({key: device[key] for key in expected}, expected)

    def start_writer(self, *arguments, **variables):
        writer = self.start(WRITER, *map(str, arguments), **variables)
        self.assertIn(writer.stdout.readline(), ("done\n", "ready\n"))
        return writer

    def assert_ends_well(self, writer):
        writer.stdin.close()
        self.assertEqual(writer.wait(120), 0)

    def test_a_tmpfs_that_is_full_from_the_start(self):
        self.fill(self.mount(self.folder / "feeds", "1m"))
        writer = self.start_writer("fill")
        self.assertEqual(self.listed(), [(writer.pid, "test-writer", "running")])
        self.assertEqual(len(self.blocks(writer.pid)), 50_000)
        self.assert_ends_well(writer)

    def test_a_tmpfs_that_fills_under_the_feed(self):
        feeds = self.mount(self.folder / "feeds", "2g")
        writer = self.start_writer("fill", "on-request")
        self.execute("mount", "-o", "remount,size=1m", feeds)
        self.fill(feeds)
        print(file=writer.stdin, flush=True)
        self.assertEqual(writer.stdout.readline(), "done\n")
        self.assert_totals(writer.pid, FILLED)
        self.assertIn("did not fit the feed", self.execute(TENURE, "report", str(writer.pid)).stdout)
        self.assert_ends_well(writer)

    def test_a_data_loader_keeps_all_of_a_64_mb_shm(self):
        if not self.has_torch():
            self.skipTest("this needs PyTorch")
        self.mount(Path("/dev/shm"), "64m")
        del self.environment["TENURE_FEED_DIR"]
        command = (PYTHON, ROOT / "tests/soak/loader.py", str(sized(24, 2000)))
        watched = self.execute(TENURE, "record", "-o", "run.tenure", "--", *command)
        self.assertEqual(watched.stdout, self.execute(*command).stdout)
        self.assertEqual(self.execute(TENURE, "report", "run.tenure").stdout.count("loader.py (forked)"), 8)

    def test_a_full_disk(self):
        disk = self.mount(self.folder / "disk", "256k")
        self.environment["TMPDIR"] = str(disk)
        command = (DEMO, "--device", "host", "--flat-out", "--steps", "400")
        cut = self.execute(TENURE, "record", "-o", disk / "run.tenure", "--", *command, status=2)
        self.assertIn("Left over: 0 blocks", cut.stdout)
        self.assertRegex(cut.stderr, "stops short.*No space left")
        self.assertIn("cut short", self.report(disk / "run.tenure")["warnings"][0])

        # The history has no disk either, and an export leaves the file that was there.
        history = (TENURE, "export", disk / "run.tenure", "--format", "perfetto", "-o", "-")
        self.assertEqual(self.execute(*history).stdout, self.execute(*history, TMPDIR="").stdout)
        self.execute(TENURE, "export", disk / "run.tenure", "-o", "end.json")
        before = (disk / "run.tenure").read_bytes()
        self.assertIn(
            "No space",
            self.execute(TENURE, "export", "end.json", "-o", disk / "run.tenure", "--format", "json", status=2).stderr,
        )
        self.assertEqual((disk / "run.tenure").read_bytes(), before)

    def test_a_feed_folder_that_is_deleted(self):
        slider = Slider(self, 100, rate=1e6)
        slider.process.stdout.readline()
        shutil.rmtree(self.folder / "feeds")
        slider.goes_on()
        later = self.start_writer("fill")
        self.assertEqual({pid for pid, _, _ in self.listed()}, {slider.process.pid, later.pid})
        self.freeze(slider.process)
        self.assert_exact(slider, slider.process.pid)

    def test_a_feed_folder_of_another_user(self):
        feeds = self.folder / "feeds"
        feeds.mkdir()
        try:
            os.chown(feeds, 65534, 65534)
        except OSError:  # Only root can give a folder away, and then this one is another's.
            feeds = Path("/usr")
        self.environment["TENURE_FEED_DIR"] = str(feeds)
        before = set(feeds.iterdir())
        writer = self.start_writer("fill")
        self.assertEqual(self.listed(), [(writer.pid, "test-writer", "running")])
        self.assert_totals(writer.pid, FILLED)
        self.assertEqual(set(feeds.iterdir()), before)
        self.assert_ends_well(writer)

    def test_forks_in_mid_write(self):
        self.execute(TENURE, "record", "-o", "run.tenure", "--", WRITER, "fork", str(sized(20, 2000)))
        blocks = self.blocks("run.tenure")
        self.assertEqual(blocks, list(range(blocks[0], blocks[0] + 100)))

    def test_64_threads(self):
        self.execute(TENURE, "record", "-o", "run.tenure", "--", WRITER, "crowd", str(rounds := sized(5, 500)))
        self.assertEqual(self.blocks("run.tenure"), list(range(1, 64_001)))
        self.assert_totals("run.tenure", {"allocations": 64_000 * rounds, "peak_live_bytes": 64_000 * 64_001 // 2})

    def test_millions_of_names_and_keys(self):
        count = sized(1_200_000, 10_000_000)
        recorder = self.start(TENURE, "record", "-o", "run.tenure", "--", WRITER, "coin", str(count))
        self.assertEqual(recorder.stdout.readline(), "done\n")
        ((pid, _, _),) = self.listed()
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10
        say(f"[the writer's peak is {peak} MiB]")
        self.assertLess(peak, 256)
        self.assert_ends_well(recorder)
        self.assertEqual(
            [(each["name"], int(each["bytes"])) for each in self.tensors("run.tenure")],
            [("(name not recorded)", count)],
        )
        self.assertEqual(self.report("run.tenure")["caches"][0]["misses"], count)

    def test_a_reused_process_id(self):
        self.need_namespaces()
        first = Slider(self, 100)
        first.process.stdout.readline()
        self.end(first.process)
        pid = first.process.pid

        def take_the_id(*command):
            Path("/proc/sys/kernel/ns_last_pid").write_text(str(pid - 1))
            process = self.start(*command)
            self.assertEqual(process.pid, pid)
            return process

        stranger = take_the_id("sleep", "600")
        self.assertEqual(self.listed(), [(pid, "test-writer", "died")])
        self.assert_exact(first, pid)
        self.end(stranger)
        take_the_id(WRITER, "fill").stdout.readline()
        self.assertEqual(self.listed(), [(pid, "test-writer", "running"), (pid, "test-writer", "died")])
        self.assert_totals(pid, FILLED)
