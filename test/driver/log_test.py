"""MIOpen's logs, and other text with driver commands in it."""

import json
import textwrap

from driver_case import DriverCase

COMMAND = "convfp16 -n 8 -c 64 -H 28 -W 28 -k 32 -p 1 -q 1 -F 1"
DRY = "run - --dry-run"
HEAD = "MIOpenDriver convfp16 -n 2 -c 8 -H 16 -W 16 -k 8 -y 3 -x 3"
TAIL = "-p 1 -q 1 -u 2 -v 2 -m conv -g 1 -F 1"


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

    def test_lines_that_differ_in_what_is_fused_are_other_problems(self) -> None:
        options = ["", "--scales tensor", "--scales channel", "--residual 1", "--activation relu", "--moments batch"]
        log = "".join(f"{COMMAND.replace('fp16', 'fp8')} {each}\n" for each in options)
        self.assertEqual(len(self.records(DRY, log + log)), len(options))

    def test_a_refused_line_does_not_hide_a_good_one(self) -> None:
        for fault in ["--kernel absent", "--device tpu", "-i 0"]:
            with self.subTest(fault):
                log = f"{COMMAND} {fault}\n{COMMAND}\n{COMMAND}\n"
                self.assertEqual(self.records(DRY, log, status=2), [self.plan(COMMAND)])
        log = "conv -n 1 -c 1 -k 1 -H 4 -W 4 -F 1 --device tpu\nconv -n 1 -c 1 -k 1 -H 4 -W 4 -F 1\n"
        self.assertIn("Problems: 1.", self.pleat("tune - --candidates 1", log, status=2)[0])

    def test_flags_given_to_run_win(self) -> None:
        (record,) = self.records(DRY + " -n 2 -F 4 --layout CHWN", COMMAND + " -I NHWC")
        self.assertEqual((record["input_shape"][0], record["direction"], record["layout"]), (2, "wgrad", "CHWN"))

    def test_a_bad_line_does_not_stop_the_others(self) -> None:
        log = f"MIOpenDriver convbfp8 -n 1\n{COMMAND}\nMIOpenDriver conv -Z 1\n"
        self.assertEqual(len(self.records(DRY, log, status=2)), 1)
        self.assert_refused(DRY, "line 1: 'convbfp8'", "line 3: -Z (--tensor_vect)", stdin=log)

    def test_a_line_may_not_name_files(self) -> None:
        for flag in ["--save", "--csv", "--svg", "--in_data", "--weights", "--dout_data", "--in_bias"]:
            self.assert_refused("run -", f"{flag} names a file", stdin=f"conv -n 1 -F 1 {flag} file")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_loggers_omissions_are_pointed_out(self) -> None:
        self.assertIn("omits", self.pleat(DRY, COMMAND + " -m trans")[1])
        self.assertIn("-k for one group", self.pleat(DRY, COMMAND + " -m trans -g 2")[1])


class WrappedCommandTest(DriverCase):
    def assert_one_whole_problem(self, log: str) -> None:
        with self.subTest(log):
            found = [(each["dtype"], each["direction"], each["output_shape"]) for each in self.records(DRY, log)]
            self.assertEqual(found, [("fp16", "fwd", [2, 8, 8, 8])])

    def test_it_is_joined_at_any_space(self) -> None:
        words = f"{HEAD} {TAIL}".split()
        for at in range(1, len(words)):
            self.assert_one_whole_problem(" ".join(words[:at]) + "\n" + " ".join(words[at:]))
        self.assert_one_whole_problem("\n".join(words))
        self.assert_one_whole_problem("\n\n".join(words))

    def test_it_is_joined_in_any_dress(self) -> None:
        for between in ["\r\n\t", "\n\n", " ^\n", " `\n", " \\\n\n", " # conv\n", "\n# -l 2\n", " \\\n# -l 2 \\\n"]:
            self.assert_one_whole_problem(HEAD + between + TAIL)
        for mark in ["> ", ">> ", "# ", "// ", " * "]:
            self.assert_one_whole_problem(f"{mark}{HEAD}\n{mark}{TAIL}")
            self.assert_one_whole_problem(f"{mark}{HEAD} \\\n{mark}{TAIL}")
        self.assert_one_whole_problem(f"It fails with `{HEAD}\n{TAIL}` on our card.")
        self.assert_one_whole_problem(f"{HEAD}\n{TAIL} 2>&1 | tee log")
        self.assert_one_whole_problem(f"{HEAD}\n{TAIL}".replace("-", "\N{EN DASH}"))

    def test_a_break_inside_a_word_never_gives_another_problem(self) -> None:
        command = f"MIOpenDriver convfp16 {TAIL} -n 2 -c 8 -k 8 --in_h 16 -W 16"
        for at in range(len("MIOpenDriver c"), len(command)):
            if " " in command[at - 1 : at + 1]:
                continue
            with self.subTest(command[:at]):
                output, errors = self.pleat(DRY + " --json", f"{command[:at]}\n{command[at:]}", status=2)
                self.assertEqual(output, "")
                self.assertIn("line 1: ", errors)

    def test_flags_apart_from_their_command_refuse_it(self) -> None:
        for between in ["\nMIOpen(HIP): Info [Find] done\n", " | tee log\n", " > log ", " 2>&1 ", "\n12:00:01 INFO "]:
            with self.subTest(between):
                output, errors = self.pleat(DRY + " --json", f"{HEAD}{between}{TAIL}\n{COMMAND}", status=2)
                self.assertEqual([json.loads(line) for line in output.splitlines()], [self.plan(COMMAND)])
                self.assertIn("line 1: ", errors)

    def test_other_lines_are_not_taken_for_its_rest(self) -> None:
        for other in [
            "make -j 8",
            "srun -n 4 -c 8 ./app",
            "-- Configuring done",
            "- a bullet",
            "MIOpenDriver conv \N{EN DASH} the slow one",
            "-rw-r--r-- 1 root root 12 log",
            "# -l 2 -j 2",
            "\n-F 2 is slow too",
            "pool -n 8 -c 64 -H 28",
            "MIOpenDriver pool -n 8\n-H 28 -W 28",
            "g++ main.cpp\n-I include -L lib",
        ]:
            self.assert_one_whole_problem(f"{HEAD} {TAIL}\n{other}")

    def test_a_flags_value_starts_no_command(self) -> None:
        fusion = "MIOpenDriver CBAInfer -n 2 -m conv -g 1 -F 1"
        for log in [TAIL, fusion, fusion.replace("-m ", "-m\n"), "bench.py --op conv -n 1 -c 3"]:
            self.assert_refused(DRY, "holds no problem", stdin=log)

    def test_a_line_that_is_cut_off_does_not_swallow_the_next(self) -> None:
        for command in [COMMAND, f"MIOpenDriver {COMMAND}"]:
            self.assertEqual(self.records(DRY, f"{HEAD} -m\n{command}", status=2), [self.plan(COMMAND)])

    def test_each_of_several_keeps_its_own_flags(self) -> None:
        log = "\n".join(textwrap.fill(f"{HEAD} {TAIL} -n {n}", 20 + n) for n in range(1, 30))
        self.assertEqual(
            [each["output_shape"] for each in self.records(DRY, log)], [[n, 8, 8, 8] for n in range(1, 30)]
        )
