import json
import os
import shlex
import signal
import sys

from harness import BUILD, PROGRAMS, TENURE, Case


class TestProbe(Case):
    def test_count_and_peak_equal_the_profilers(self):
        alone = json.loads(self.plain("train.py", "5", "profiled").stdout)
        self.assertEqual(json.loads(self.record("train.py", "5", "profiled").stdout), alone)
        # Starting the profiler imports modules that allocate, so only what it saw is compared.
        events = json.loads(self.export("--format", "perfetto"))["traceEvents"]
        began = next(event["ts"] for event in events if event["name"] == "training")
        before = self.process("--at", f"{began / 1e6:.9f}")["devices"][0]
        after = self.process()["devices"][0]
        self.assertEqual(after["allocations"] - before["allocations"], alone["allocations"])
        self.assertEqual(after["peak_live_bytes"] - before["final_live_bytes"], alone["peak_live_bytes"])

    def test_training_is_unchanged_and_gets_names_steps_and_annotations(self):
        watched, alone = self.record("train.py", "12"), self.plain("train.py", "12")
        self.assertEqual((watched.stdout, watched.stderr), (alone.stdout, alone.stderr))
        process = self.process()
        self.assertEqual((process["name"], process["state"], process["findings"]), ("train.py", "exited", []))
        self.assertGreater(process["devices"][0]["resident_outside_tensors_bytes"], 10_000_000)
        tensors = {row["name"]: (row["owner"], row["category"], row["type"]) for row in self.table("tensors")}
        self.assertEqual(tensors["encoder.layers.1.linear2.weight"], ("Tagger", "Weights", "f32[32, 64]"))
        self.assertEqual(tensors["head.bias.grad"], ("Tagger", "Gradients", "f32[10]"))
        self.assertEqual(tensors["embed.weight.exp_avg_sq"], ("Adam", "Optimizer", "f32[100, 32]"))
        self.assertEqual(tensors["scale (buffer)"][:2], ("Tagger", "Weights"))

        slices = [
            event for event in json.loads(self.export("--format", "perfetto"))["traceEvents"] if event["ph"] == "X"
        ]
        self.assertEqual(sum(each["name"].startswith("Step ") for each in slices), 12)
        self.assertEqual(sum(each["name"] == "forward pass" for each in slices), 12)
        # Before the optimizer has seen them, the gradients of that step already have their names.
        update = [each for each in slices if each["name"] == "Optimizer.step#Adam.step"][5]
        early = self.table("tensors", "--at", f"{(update['ts'] - 1) / 1e6:.9f}")
        self.assertEqual(sum(row["name"].endswith(".grad") for row in early), 27)
        self.assertIn("forward (train.py:", "".join(row["holder"] for row in self.table("holders", "--at", "peak")))

    def test_stacks_equal_tracebacks(self):
        expected = json.loads(self.record("stacks.py").stdout)
        self.process()
        stacks = {str(block["bytes"]): block["stack"].split("\n") for block in self.objects("blocks")}
        self.assertGreater(len(expected), 2100)
        self.assertEqual(
            [(stacks.get(size), stack) for size, stack in expected.items() if stacks.get(size) != stack][:1], []
        )

    def test_children_that_allocate_are_processes_of_their_own(self):
        self.assertEqual(self.record("children.py").stdout, "28000\n")
        processes = self.processes()
        self.assertEqual({each["state"] for each in processes}, {"exited"})
        peaks = [each["devices"][0]["peak_live_bytes"] for each in processes]
        self.assertEqual((len(processes), peaks[0], peaks.count(777)), (1 + 2 + 1 + 20, 5_000_000, 20))
        self.assertEqual(list((self.folder / "feeds").iterdir()), [])

    def test_a_program_that_ctrl_c_ends_in_order_has_not_died(self):
        for name, state in (("SIGINT", "exited"), ("SIGTERM", "died")):
            self.record("signalled.py", name, status=-signal.Signals[name])
            self.assertEqual(self.process()["state"], state)

    def test_torchrun_ranks(self):
        launcher = (
            sys.executable,
            "-m",
            "torch.distributed.run",
            "--nproc-per-node=2",
            "--master-addr=127.0.0.1",
            "--master-port=0",
            "--standalone",
            "--local-addr=127.0.0.1",
        )
        recorder = (TENURE, "record", "-o", "run-%r.tenure", "--")
        program = PROGRAMS / "ranks.py"
        self.file = self.folder
        for command in (
            (*recorder, *launcher, program),
            (*launcher, "--no-python", *recorder, sys.executable, program),
        ):
            self.execute(*command, GLOO_SOCKET_IFNAME="lo")
            files = sorted(self.folder.glob("*.tenure"))
            self.assertEqual([file.name for file in files], ["run-0.tenure", "run-1.tenure"])
            processes = self.processes()
            self.assertEqual([each["rank"] for each in processes], [1, 0])
            self.assertEqual(processes[0]["devices"][0]["peak_breakdown"][0]["site"], "<module> (ranks.py:6)")
            difference = self.execute(TENURE, "diff", "--json", "--process", "rank:0,rank:1", self.folder, self.folder)
            self.assertEqual(json.loads(difference.stdout)["groups"][0]["live_bytes_change"], 4_000_000)
            for file in files:
                file.unlink()

    def test_shards_have_their_parameters_names(self):
        self.record("sharded.py", GLOO_SOCKET_IFNAME="lo")
        self.process()
        tensors = {row["name"]: (row["owner"], row["category"]) for row in self.table("tensors")}
        for layer in "01":
            self.assertEqual(tensors[f"{layer}.weight"], ("FSDPSequential", "Weights"))
            self.assertEqual(tensors[f"{layer}.weight.exp_avg"], ("Adam", "Optimizer"))
            self.assertEqual(tensors[f"{layer}.weight.grad"], ("FSDPSequential", "Gradients"))

    def test_compilations_are_misses_with_reasons(self):
        watched = self.record("compiled.py", "inductor")
        self.assertEqual(watched.stdout, self.plain("compiled.py", "eager").stdout)
        caches = {cache["name"]: cache for cache in self.process()["caches"]}
        self.assertEqual((caches["AOT autograd"]["hits"], caches["AOT autograd"]["misses"]), (1, 2))
        self.assertIsNone(caches["torch.compile"]["hit_rate"])
        reasons = {row["key"]: int(row["build_ns"] or 0) for row in self.table("missed-keys")}
        self.assertTrue(
            any("scale (compiled.py" in key and "size mismatch" in key and cost > 0 for key, cost in reasons.items()),
            reasons,
        )
        self.assertFalse([key for key in reasons if "steps.py" in key or "ranges.py" in key])

    def test_the_users_environment_goes_on_working(self):
        (self.folder / "sitecustomize.py").write_text("import sys\nsys.customised = True\n")
        options = {"status": 3, "PYTHONPATH": str(self.folder), "LD_PRELOAD": "libz.so.1", "OPENBLAS_NUM_THREADS": "1"}
        watched, alone = self.record("environment.py", **options), self.plain("environment.py", **options)
        self.assertEqual((watched.stdout, watched.stderr), (alone.stdout, alone.stderr))
        self.assertTrue(watched.stdout.startswith("True True"))
        self.assertIn("environment.py:", self.process()["findings"][0]["summary"])

    def test_wrappers_work_or_are_reported(self):
        python = f"{shlex.quote(sys.executable)} -I {shlex.quote(str(PROGRAMS / 'environment.py'))}"
        report = self.execute(TENURE, "run", "--", "sh", "-c", f"PYTHONPATH=. {python}", status=3).stderr
        self.assertIn("<module> (environment.py:", report)
        report = self.execute(TENURE, "run", "--", "sh", "-c", f"LD_PRELOAD= {python}", status=3).stderr
        self.assertIn("dropped LD_PRELOAD", report)

    def test_a_missing_interface_is_named_and_the_rest_goes_on(self):
        script = "import torch; del torch.autograd.profiler.record_function; kept = torch.empty(1000); print(1)"
        done = self.execute(TENURE, "record", "-o", self.file, "--", sys.executable, "-c", script)
        self.assertEqual(done.stdout, "1\n")
        process = self.processes()[0]
        self.assertEqual(process["devices"][0]["final_live_bytes"], 4000)
        self.assertRegex("".join(process["warnings"]), "^Annotations are missing.*record_function")


class TestCachingAllocator(Case):
    """The wheel's own allocator, over a runtime that has no GPU behind it."""

    def setUp(self):
        super().setUp()
        import torch

        runtime = BUILD / "test-runtime" / "libcuda.so.1"
        if not (runtime.exists() and (torch.version.cuda or "").startswith("13")) and not os.environ.get("CI"):
            self.skipTest("this needs the CUDA toolkit, and a PyTorch built for CUDA 13")
        self.environment["LD_PRELOAD"] = str(runtime)

    def test_figures_equal_the_allocators(self):
        expected = json.loads(self.record("../../gpu_check/cuda_program.py", "1").stdout)
        process = self.process()
        device = process["devices"][-1]
        self.assertEqual({key: device[key] for key in expected["figures"]}, expected["figures"])
        self.assertEqual(
            (device["index"], device["name"], device["capacity_bytes"], device["outside_pool_bytes"]),
            (1, "Test card", 1 << 30, 100 << 20),
        )
        self.assertEqual(
            sorted([each["address"], each["bytes"]] for each in self.objects("segments")), expected["segments"]
        )
        self.assertEqual(process["caches"][0]["misses"], expected["new_segments"])
        self.assertEqual([(each["kind"], each["verdict"]) for each in process["findings"]], [("out_of_memory", "full")])
        self.assertEqual(expected["contexts"], 0b10)

    def test_the_check_for_real_gpus_passes(self):
        self.assertRegex(
            self.execute(sys.executable, PROGRAMS / "../../gpu_check/probe_check.py", TENURE, "0").stdout, "^passed"
        )

    def test_a_program_on_the_cpu_gets_no_context(self):
        script = (
            "import ctypes, time, torch; x = torch.ones(9); time.sleep(0.3); print(ctypes.CDLL(None).fakeContexts())"
        )
        self.assertEqual(
            self.execute(TENURE, "record", "-o", self.file, "--", sys.executable, "-c", script).stdout, "0\n"
        )
