"""Each way of taking Pleat into a project, in a folder outside the checkout."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["PLEAT_BUILD"])
CMAKE = Path(os.environ["CMAKE"])
DEPENDENCIES = ["Boost", "CUDAToolkit", "fmt", "GTest", "nlohmann_json", "rapidcheck"]
BARE_MACHINE = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in DEPENDENCIES]


class InstallTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="pleat test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        shutil.copytree(ROOT / "example", self.folder / "example")
        shutil.copytree(ROOT / "test/install/consumer", self.folder / "consumer")

    def call(self, *command: "str | Path", status: int = 0) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout[-2000:] + done.stderr[-2000:])
        return done.stdout + done.stderr

    def installed_and_moved(self) -> Path:
        self.call(CMAKE, "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "moved")

    def configure_consumer(self, *options: str, status: int = 0) -> str:
        source = f"-DSOURCE={self.folder}/example/descriptors.cpp"
        return self.call(CMAKE, "-S", "consumer", "-B", "build", source, *BARE_MACHINE, *options, status=status)

    def assert_headers_suffice(self, option: str) -> None:
        self.configure_consumer(option)
        self.call(CMAKE, "--build", "build")
        self.assertIn("256 terms", self.call(self.folder / "build/consumer"))

    def test_the_examples_build_against_a_moved_install(self) -> None:
        prefix = self.installed_and_moved()
        for package_file in prefix.rglob("*.cmake"):
            for path in (ROOT, BUILD, self.folder):
                self.assertNotIn(f"{path}/", package_file.read_text())
        self.call(CMAKE, "-S", "example", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", "-DPLEAT_GPU=none")
        self.call(CMAKE, "--build", "build")
        examples = len(list((self.folder / "example").glob("*.cpp")))
        report = self.call(CMAKE.with_name("ctest"), "--test-dir", "build")
        self.assertIn(f"0 tests failed out of {examples}", report)

    def test_find_package_needs_dependencies_only_for_the_runtime(self) -> None:
        self.assert_headers_suffice(f"-DCMAKE_PREFIX_PATH={self.installed_and_moved()}")
        self.assertIn("There is no pleat::runtime", self.configure_consumer("-DPLEAT_COMPONENTS=runtime", status=1))

    def test_a_project_in_c(self) -> None:
        options = [f"-DSOURCE={ROOT}/test/c_api/c_api_test.c", f"-DCMAKE_PREFIX_PATH={self.installed_and_moved()}"]
        self.call(CMAKE, "-S", ROOT / "test/install/c_consumer", "-B", "build", *options)
        self.call(CMAKE, "--build", "build")
        self.assertIn("passed", self.call(self.folder / "build/consumer"))

    def test_add_subdirectory(self) -> None:
        self.assert_headers_suffice(f"-DPLEAT_CHECKOUT={ROOT}")

    @unittest.skipUnless(shutil.which("git"), "git was not found")
    def test_fetch_content(self) -> None:
        # A new repository, so that changes not yet committed are tested too.
        repository = self.folder / "repository"
        shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".git", "build", "build-*"))
        git = ["git", "-C", "repository", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for command in ["init --initial-branch=main", "add .", "commit --no-gpg-sign --message=Snapshot"]:
            self.call(*git, *command.split())
        self.assert_headers_suffice(f"-DPLEAT_URL={repository.as_uri()}")

    def test_the_archive_holds_a_driver_that_runs(self) -> None:
        self.call(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", self.folder / "package")
        (archive,) = (self.folder / "package").glob("*.tar.gz")
        self.call("tar", "--extract", "--strip-components=1", "--file", archive)
        self.assertTrue((self.folder / "include/pleat/tensor_description/descriptor.hpp").exists())
        summary = self.call(
            self.folder / "bin/pleat", "run", "share/pleat/suites/edge.csv", "-F", "1", "--device", "cpu"
        )
        self.assertIn("29 verified, 0 wrong", summary)
