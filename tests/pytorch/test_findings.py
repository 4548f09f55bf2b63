from harness import PROGRAMS, TENURE, Case


class TestFindings(Case):
    def check_evaluation(self, run):
        lines = (PROGRAMS / "evaluate.py").read_text().splitlines()
        line = next(number for number, text in enumerate(lines, 1) if "The line to blame" in text)
        run("keeps")
        (finding,) = self.process()["findings"]
        self.assertEqual(finding["kind"], "growth")
        self.assertIn(f"evaluate (evaluate.py:{line})", finding["summary"])
        run("mended")
        self.execute(TENURE, "check", self.file, "--fail-on", "growth")
        run("deep")
        self.assertEqual(self.process()["findings"], [])

    def test_kept_losses_are_reported_at_the_users_line(self):
        self.check_evaluation(lambda mode: self.record("evaluate.py", mode))

    def test_the_same_from_a_snapshot_without_steps(self):
        self.check_evaluation(lambda mode: self.plain("evaluate.py", mode, self.file))

    def test_a_running_total_grows_outside_tensors(self):
        self.record("running_total.py", "keeps")
        self.assertEqual(
            [(each["kind"], each["culprit"]) for each in self.process()["findings"]], [("growth", "outside tensors")]
        )
        self.record("running_total.py", "mended")
        self.execute(TENURE, "check", self.file, "--fail-on", "growth")
