"""No output takes the place of an input, or of another output."""

import itertools
import os
import subprocess

from driver_case import DRIVER, DriverCase

PROBLEM = "conv -n 1 -c 1 -k 1 -H 4 -W 4 -F 1 -b 1"
LIST = "n,c,k,input,filter\n1,1,1,4,3\n"
SPELLINGS = ["kept", "./kept", "below/../kept", "soft", "hard", "here/kept"]


class OverwriteTest(DriverCase):
    def setUp(self) -> None:
        super().setUp()
        self.kept = self.folder / "kept"
        self.kept.write_text(LIST)
        (self.folder / "below").mkdir()
        (self.folder / "soft").symlink_to("kept")
        (self.folder / "here").symlink_to(".")
        os.link(self.kept, self.folder / "hard")

    def tearDown(self) -> None:
        self.assertEqual(self.kept.read_text(), LIST)

    def test_a_data_file_under_any_name(self) -> None:
        for reads, writes in itertools.product(
            ["--in_data", "--weights", "--dout_data", "--in_bias"], ["--csv", "--save"]
        ):
            for path in [*SPELLINGS, self.kept]:
                self.assert_refused(f"{PROBLEM} {reads} kept {writes} {path}", reads, writes, "overwrite")

    def test_the_list_under_any_name(self) -> None:
        for path in SPELLINGS:
            self.assert_refused(f"run kept --csv {path}", "must not be the list itself")

    def test_the_list_on_standard_input(self) -> None:
        with self.kept.open() as rows:
            command = [DRIVER, "run", "-", "--csv", str(self.kept)]
            done = subprocess.run(command, stdin=rows, capture_output=True, env=self.environment, check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"must not be the list itself", done.stderr)

    def test_two_outputs_that_do_not_exist_yet(self) -> None:
        (self.folder / "below/ahead").symlink_to("../new")
        for path in ["new", "here/new", "below/ahead"]:
            self.assert_refused(f"{PROBLEM} --save new --csv {path}", "--save", "--csv", "overwrite")
        self.assertFalse((self.folder / "new").exists())

    def test_a_refused_command_leaves_earlier_results(self) -> None:
        self.assert_refused("conv -H 1 --csv kept", "empty")
        self.assert_refused("run - --csv kept", "holds no problem")

    def test_other_files_and_devices_may_be_written_again(self) -> None:
        for flags in ["--save y.npy --csv y.csv"] * 2 + ["--save /dev/null --csv /dev/null"]:
            self.assertTrue(self.records(f"{PROBLEM} {flags}")[0]["verified"])
