import json
import os
import shutil
import urllib.request
from pathlib import Path

from services import BUILD
from soak import APP, PYTHON, Soak


class TestLocale(Soak):
    def setUp(self):
        super().setUp()
        if not Path("/usr/share/i18n/locales/de_DE").exists() and not os.environ.get("CI"):
            self.skipTest("this needs the sources of locales")
        self.execute("localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8")
        self.environment.update(LOCPATH=str(self.folder), LC_ALL="de_DE.UTF-8")
        self.assertEqual(self.execute("locale", "decimal_point").stdout, ",\n")

        self.folder /= "Größe été 1,5"
        (self.folder / "bin").mkdir(parents=True)
        for program in filter(Path.exists, (BUILD / "bin/tenure", BUILD / "bin/tenure-demo", APP)):
            shutil.copy(program, self.folder / "bin")
        shutil.copytree(BUILD / "lib/tenure", self.folder / "lib/tenure")
        self.tenure = self.folder / "bin/tenure"
        self.environment.update({name: str(self.folder) for name in ("HOME", "TMPDIR", "TENURE_FEED_DIR")})
        self.demo = (self.folder / "bin/tenure-demo", "--device", "host")

    def test_commands_on_files_give_what_they_do_in_the_c_locale(self):
        file = "mesure été.tenure"
        self.execute(self.tenure, "record", "-o", file, "--", *self.demo, "--steps", "2", TENURE_STACKS="native")
        self.execute(self.tenure, "export", file, "--at", "0.5", "-o", "état.json")
        commands = [("report", file), ("report", "--json", file, "--at", "1.5"), ("report", "état.json"), (file,)]
        commands += [
            ("report", self.folder),
            ("diff", "état.json", file),
            ("diff", "--json", file, file, "--at", "0.5,1.5"),
        ]
        commands += [
            ("export", file, "--format", form, "--table", "caches", "-o", "-") for form in ("json", "csv", "perfetto")
        ]
        commands += [("check", file, "--max-peak", "0.5G", "--min-hit-rate", "operators=0.5")]
        for command in commands:
            with self.subTest(command):
                output = self.execute(self.tenure, *command).stdout
                self.assertRegex(output, r"\d\.\d")
                self.assertEqual(output, self.execute(self.tenure, *command, LC_ALL="C").stdout)
        for locale in ("de_DE.UTF-8", "C") * APP.exists():
            self.execute(self.folder / "bin/tenure-gui", file, "--export-image", f"é {locale}.png", LC_ALL=locale)
        self.assertLessEqual(len({picture.read_bytes() for picture in self.folder.glob("*.png")}), 1)

    def test_commands_on_programs(self):
        self.assertRegex(self.execute(self.tenure, "demo", "--device", "host", "--steps", "1").stdout, r"\d\.\d+ MiB")
        self.assertRegex(self.execute(self.tenure, "run", "--", *self.demo, "--steps", "1").stderr, r"\d\.\d+ MiB")
        demo = self.start(*self.demo)
        demo.stdout.readline()
        (listed,) = json.loads(self.execute(self.tenure, "list", "--json").stdout)["processes"]
        self.assertEqual(Path(listed["feed"]).parent, self.folder)
        address = self.start(self.tenure, "serve", "--listen", "127.0.0.1:0").stdout.readline().split()[1]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as response:
            values = [line.split()[-1] for line in response.read().decode().splitlines() if not line.startswith("#")]
        self.assertGreater(max(map(float, values)), 1e6)

    def test_the_probe(self):
        if not self.has_torch():
            self.skipTest("this needs PyTorch")
        (self.folder / "modèle.py").write_text("import torch\nm = torch.nn.Linear(300, 100)\nm(torch.ones(300))\n")
        self.execute(self.tenure, "record", "-o", "é.tenure", "--", PYTHON, "modèle.py")
        self.assertEqual(self.report("é.tenure")["warnings"], [])
        self.assertIn("(modèle.py:2)", self.execute(self.tenure, "report", "é.tenure").stdout)
