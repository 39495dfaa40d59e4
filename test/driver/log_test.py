"""MIOpen's logs, and other text with driver commands in it."""

from driver_case import DriverCase

COMMAND = "convfp16 -n 8 -c 64 -H 28 -W 28 -k 32 -p 1 -q 1 -F 1"
DRY = "run - --dry-run"


class LogTest(DriverCase):
    def test_a_command_is_found_in_any_dress(self) -> None:
        expected = [self.plan(COMMAND)]
        for line in [
            COMMAND,
            f"MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver {COMMAND} -m conv -g 1 -t 1",
            f"user@host:~/build$ MIOPEN_FIND_MODE=1 ./bin/MIOpenDriver {COMMAND} 2>&1 | tee log",
            f"PS C:\\rocm> .\\MIOpenDriver.exe {COMMAND}\r\n",
            f"It fails with `MIOpenDriver {COMMAND}` on our card.",
            "MIOpenDriver " + COMMAND.replace(" -H", " \\\n    -H"),
            f"\x1b[32m{COMMAND}\x1b[0m # the slow one",
        ]:
            with self.subTest(line):
                self.assertEqual(self.records(DRY, line), expected)

    def test_each_problem_and_direction_comes_once(self) -> None:
        log = f"""Starting conv tests
MIOpenDriver {COMMAND}
MIOpenDriver pool -n 8 -c 64 -H 28 -W 28
MIOpenDriver convfp16 --forw 3 --batchsize 8 --in_channels 64 -W 28 -H 28 -k 32 -q 1 -p 1 --in_layout nchw -t 1
MIOpenDriver bnormfp16 -n 8 --forw 1
MIOpenDriver {COMMAND} --out_layout NHWC
"""
        self.assertEqual([record["direction"] for record in self.records(DRY, log)], ["fwd", "dgrad", "fwd"])

    def test_flags_given_to_run_win(self) -> None:
        (record,) = self.records(DRY + " -n 2 -F 4 --layout CHWN", COMMAND + " -I NHWC")
        self.assertEqual((record["input_shape"][0], record["direction"], record["layout"]), (2, "wgrad", "CHWN"))

    def test_a_bad_line_does_not_stop_the_others(self) -> None:
        log = f"MIOpenDriver convfp8 -n 1\n{COMMAND}\nMIOpenDriver conv -Z 1\n"
        self.assertEqual(len(self.records(DRY, log, status=2)), 1)
        self.assert_refused(DRY, "line 1: 'convfp8'", "line 3: -Z (--tensor_vect)", stdin=log)

    def test_a_line_may_not_name_files(self) -> None:
        for flag in ["--save", "--csv", "--svg", "--in_data", "--weights", "--dout_data", "--in_bias"]:
            self.assert_refused("run -", f"{flag} names a file", stdin=f"conv -n 1 -F 1 {flag} file")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_loggers_omissions_are_pointed_out(self) -> None:
        self.assertIn("omits", self.pleat(DRY, COMMAND + " -m trans")[1])
        self.assertIn("-k for one group", self.pleat(DRY, COMMAND + " -m trans -g 2")[1])
