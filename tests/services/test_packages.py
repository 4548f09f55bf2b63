import json
import os
import re
import shutil

from services import BUILD, ROOT, Case


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


class TestPackages(Case):
    def build_examples(self, how, *options):
        (self.folder / "example.c").write_text(example("README.md", "c"))
        (self.folder / "example.cpp").write_text(example("docs/library.md", "cpp"))
        (self.folder / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 4.4)
            project(example C CXX)
            {how}
            foreach(language c cpp)
                add_executable(in-${{language}} example.${{language}})
                target_link_libraries(in-${{language}} PRIVATE Tenure::runtime)
            endforeach()
        """)
        self.execute("cmake", "-G", "Ninja", "-B", "out", "-DCMAKE_DISABLE_FIND_PACKAGE_Qt6=ON", *options)
        self.execute("ninja", "-C", "out")
        for program in ("out/in-c", "out/in-cpp"):
            self.assertGreater(self.record(BUILD, program)["devices"][0]["peak_live_bytes"], 0)

    def record(self, prefix, *command):
        self.execute(prefix / "bin" / "tenure", "record", "-o", "run.tenure", "--", *command)
        return json.loads(self.execute(prefix / "bin" / "tenure", "report", "--json", "run.tenure").stdout)[
            "processes"
        ][0]

    def test_the_examples_build_against_the_install(self):
        self.execute("cmake", "--install", BUILD, "--prefix", "installed")
        self.build_examples("find_package(Tenure 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={self.folder}/installed")

    def test_the_examples_build_from_a_git_url(self):
        shutil.copytree(ROOT / "core", self.folder / "source" / "core")
        shutil.copy(ROOT / "CMakeLists.txt", self.folder / "source")
        for words in ("init -b main", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m test"):
            self.execute("git", "-C", "source", *words.split())
        fetch = f"FetchContent_Declare(Tenure GIT_REPOSITORY file://{self.folder}/source GIT_TAG main)"
        self.build_examples(
            f"include(FetchContent)\n{fetch}\nFetchContent_MakeAvailable(Tenure)", "-DCMAKE_UNITY_BUILD=ON"
        )

    def test_the_packages_work_wherever_they_are_unpacked(self):
        self.execute("ninja", "-C", BUILD, "packages")
        place = self.folder / "a folder"
        place.mkdir()
        self.execute("tar", "xzf", *(BUILD / "packages").glob("*.tar.gz"), "-C", place, "--strip-components=1")
        self.execute("dpkg-deb", "-x", *(BUILD / "packages").glob("*.deb"), "deb")
        for file in (
            "bin/tenure-gui",
            "share/applications/tenure.desktop",
            "share/man/man1/tenure.1",
            "share/mime/packages/tenure.xml",
        ):
            self.assertTrue((self.folder / "deb" / "usr" / file).exists(), file)
        libraries = self.execute("ldd", place / "bin" / "tenure", place / "bin" / "tenure-demo").stdout
        from_the_system = set(re.findall(r"(\S+) => (?!.*a folder)", libraries))
        self.assertEqual(from_the_system - {"libdl.so.2"}, {"libc.so.6", "libm.so.6"})  # All three are glibc.

        # The .deb runs on the C++ runtime that its distribution has, or brings its own.
        for program in (self.folder / "deb" / "usr" / "bin").iterdir():
            runtime = re.search(r"libstdc\+\+\S+ => (.+) \(", self.execute("ldd", program).stdout)[1]
            self.assertTrue(runtime.startswith((str(self.folder), "/lib", "/usr/lib")), runtime)

        for prefix in (place, self.folder / "deb" / "usr"):
            demo = self.record(prefix, prefix / "bin" / "tenure-demo", "--device", "host", "--steps", "2", "--flat-out")
            self.assertEqual(demo["state"], "exited")
            if python := os.environ.get("TENURE_PYTHON"):
                process = self.record(prefix, python, "-B", ROOT / "tests" / "pytorch" / "programs" / "train.py", "2")
                self.assertEqual(process["warnings"], [])
                self.assertIn("Tagger", {each["owner"] for each in process["devices"][0]["holders"]})
