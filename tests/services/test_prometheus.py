import json
import subprocess
import urllib.request

from services import BUILD, ROOT, TENURE, Case, eventually, free_port

RULES = ROOT / "resources" / "prometheus" / "alerts.yml"
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    try:
        with OPENER.open(url, timeout=60) as response:
            return response.read().decode()
    except OSError:
        return ""


class TestPrometheus(Case):
    def setUp(self):
        super().setUp()
        self.server = self.start(TENURE, "serve", "--listen", ":0")
        self.url = self.server.stdout.readline().split()[-1]
        self.assertRegex(self.url, r"^http://127\.0\.0\.1:\d+/metrics$")
        # The first request goes alone. It fills cpp-httplib's static tables, under a guard that ThreadSanitizer cannot
        # see, since that library is not instrumented.
        with OPENER.open(self.url, timeout=60) as response:
            self.assertEqual((response.status, response.read()), (200, b""))

    def test_prometheus_scrapes_the_reports_figures(self):
        demo = self.start_demo("--scenario", "out-of-memory", "--flat-out")
        eventually(lambda: any(each["kind"] == "out_of_memory" for each in self.report(demo.pid)["findings"]))
        self.freeze(demo)
        report = self.report(demo.pid)
        device = report["devices"][0]
        cache = next(each for each in report["caches"] if each["name"] == "operators")
        expected = {
            "tenure_live_bytes": device["final_live_bytes"],
            "tenure_live_blocks": device["final_live_blocks"],
            "tenure_peak_live_bytes": device["peak_live_bytes"],
            "tenure_reserved_bytes": device["final_reserved_bytes"],
            "tenure_headroom_bytes": device["headroom_bytes"],
            "tenure_allocations_total": device["allocations"],
            "sum(tenure_category_live_bytes)": device["final_live_bytes"],
            "tenure_kernel_references": sum(each["references"] for each in report["kernels"]),
            'tenure_cache_hits_total{cache="operators"}': cache["hits"],
            'tenure_cache_misses_total{cache="operators"}': cache["misses"],
            'sgn(tenure_findings{kind="out_of_memory"})': 1,
        }
        port = free_port()
        scrape = {
            "job_name": "tenure",
            "scrape_interval": "1s",
            "static_configs": [{"targets": [self.url.split("/")[2]]}],
        }
        settings = {"global": {"evaluation_interval": "1s"}, "rule_files": [str(RULES)], "scrape_configs": [scrape]}
        (self.folder / "prometheus.yml").write_text(json.dumps(settings))
        self.start(
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address=127.0.0.1:{port}",
        )

        def query(expression):
            answer = fetch(f"http://127.0.0.1:{port}/api/v1/query?query={urllib.parse.quote(expression)}")
            return [int(each["value"][1]) for each in json.loads(answer)["data"]["result"]] if answer else []

        self.becomes(lambda: {each: query(each) for each in expected}, {each: [expected[each]] for each in expected})
        demo.kill()
        self.becomes(lambda: query('ALERTS{alertname="TenureProgramDied",alertstate="firing"}'), [1])
        self.assertEqual(query("tenure_live_bytes"), [])

    def test_promtool_accepts_the_rules_and_awkward_names(self):
        self.execute("promtool", "check", "rules", RULES)
        awkward = self.folder / 'a "b" \\ {c}\n\udcff'
        awkward.symlink_to(BUILD / "bin" / "test-c-program")
        self.start(awkward, "table", SLURM_PROCID="7").stdout.readline()
        self.start_demo()
        metrics = eventually(lambda: (text := fetch(self.url)).count("tenure_process_up{") == 2 and text)
        self.assertIn('rank="7"', metrics)
        checked = subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, capture_output=True)
        self.assertEqual((checked.returncode, checked.stderr), (0, ""))

    def test_a_port_that_is_taken_is_refused(self):
        self.assertIn("in use", self.execute(TENURE, "serve", "--listen", self.url.split("/")[2], status=2).stderr)
        self.server.terminate()
        self.assertEqual(self.server.wait(60), 0)
