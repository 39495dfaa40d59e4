"""One problem on the command line."""

import os
import pty
import subprocess

from driver_case import DRIVER, ENVIRONMENT, SMALL, DriverCase


class ProblemTest(DriverCase):
    def test_defaults_are_miopens(self) -> None:
        records = self.records("conv --dry-run")
        self.assertEqual([record["direction"] for record in records], ["fwd", "dgrad", "wgrad"])
        expected = {
            "dtype": "fp32",
            "layout": "NCHW",
            "device": "cpu",
            "input_shape": [100, 3, 32, 32],
            "filter_shape": [32, 3, 3, 3],
            "output_shape": [100, 32, 30, 30],
            "verified": None,
        }
        self.assertEqual({key: records[0][key] for key in expected}, expected)
        self.assertNotIn("time_us", records[0])

    def test_flags_shape_the_output(self) -> None:
        for flags, lengths in {
            "-y 5 -x 1 -p 2 -u 2 -v 3": [10, 7],
            "--fil_h 3 --dilation_h 4 --pad_w 1 --pad_w_right 3": [12, 23],
            "-_ 3 -! 9 -@ 2 -# 2 -$ 1 -^ 3": [4, 18, 19],
            "--spatial_dim 2 --in_d 0 --conv_stride_d 0 --dilation_d 0": [18, 19],
            "-m trans -u 2 -v 2 -p 1 -Y 1": [40, 43],
            "-z same -y 4 -x 5 -v 2": [19, 11],
            "-z valid -p 7 -q 7": [18, 19],
            "-z same -l 2 -p 1": [18, 19],
            "-H 0 -H 5 -W 99 --in_w=7": [3, 5],
            "-w 1 -S -1 -P 1 -C x -G 1 -o 0 -~ 0 -N 0 -& 0 -J 0 -r 0 -Z 0 -L 1 -U -1 -R -1 -T -1": [18, 19],
        }.items():
            with self.subTest(flags):
                self.assertEqual(self.plan(f"conv -H 20 -W 21 {flags}")["output_shape"][2:], lengths)

    def test_miopens_spellings_of_a_default(self) -> None:
        self.assertEqual(self.plan("conv -g 0 -M -1"), self.plan("conv"))
        self.assertEqual(self.plan("conv -M 0 -M -1")["math"], "fp32")
        self.assertEqual(self.plan("conv --math tf32x3 -M -1")["math"], "tf32x3")

    def test_filters_hold_one_group(self) -> None:
        self.assertEqual(self.plan("conv -c 6 -k 12 -g 3")["filter_shape"], [12, 2, 3, 3])
        self.assertEqual(self.plan("conv -c 6 -k 12 -g 3 -m trans")["filter_shape"], [6, 4, 3, 3])

    def test_the_mask_chooses_directions(self) -> None:
        for command, directions in {"conv -F 6": ["dgrad", "wgrad"], "conv -F 1": ["fwd"], "convint8": ["fwd"]}.items():
            self.assertEqual([record["direction"] for record in self.records(command + " --dry-run")], directions)

    def test_every_type_and_device_verifies(self) -> None:
        devices = [record["device"] for record in self.records("devices")]
        self.assertLessEqual({"cpu", "cpu:sm_80", "cpu:sm_90a", "cpu:gfx906", "cpu:gfx1201"}, set(devices))
        for device in devices:
            for base, dtype in {"conv": "fp32", "convfp16": "fp16", "convbfp16": "bf16", "convint8": "int8"}.items():
                with self.subTest(device=device, base=base):
                    records = self.records(f"{base} {SMALL} -p 1 -b 1 --device {device}")
                    found = {(record["dtype"], record["device"], record["verified"]) for record in records}
                    self.assertEqual(found, {(dtype, device, True)})

    def test_less_usual_problems_verify(self) -> None:
        for flags in ["-m trans -u 2 -Y 1 -g 2 -b 1", "-I nhwc -f CHWN", "-_ 3 -! 4 --layout NDHWC", "-n 0", "-M 0"]:
            with self.subTest(flags):
                records = self.records(f"conv {SMALL} {flags} --device cpu:sm_80")
                self.assertEqual([record["verified"] for record in records], [True] * 3)

    def test_each_kernel_can_be_forced(self) -> None:
        command = f"convfp16 {SMALL} -F 1 --layout NHWC --device cpu:sm_80 --init exact"
        kernels = [record["kernel"] for record in self.records(command + " --kernel all")]
        self.assertGreater(len(set(kernels)), 1)
        self.assertEqual(self.plan(command)["kernel"], kernels[0])
        self.assertEqual(self.plan(f"{command} --kernel {kernels[-1]}")["kernel"], kernels[-1])

    def test_the_workspace_can_be_capped(self) -> None:
        records = self.records(f"convfp16 {SMALL} --device cpu:sm_90a --workspace-limit 0")
        self.assertEqual({(record["workspace_bytes"], record["verified"]) for record in records}, {(0, True)})


class RefusalTest(DriverCase):
    def test_bad_words(self) -> None:
        self.assert_refused("conv --batch 4", "'--batch' is not a flag")
        self.assert_refused("conv -n 4 8", "'8' is a stray word")
        self.assert_refused("conv -n", "-n (--batchsize) needs a value")
        self.assert_refused("conv -n four", "-n (--batchsize) is 'four'", "whole number")
        self.assert_refused("conv --layout WHCN", "--layout is 'WHCN'", "NHWC")
        self.assert_refused("conv --svg views.svg", "--svg", "pleat explain")
        self.assert_refused("pool -n 1", "'pool' is not a command")
        self.assert_refused("", "Usage")

    def test_invalid_problems(self) -> None:
        self.assert_refused("conv -u 0", "-u (--conv_stride_h) is 0", "at least 1")
        self.assert_refused("conv -c 6 -g 4", "-g (--group_count) is 4", "divide")
        self.assert_refused("conv -H 2", "height", "empty")
        self.assert_refused("conv -m trans -H 1 -p 2", "empty")
        self.assert_refused("conv -n 4000000000 -c 4000000000 --dry-run", "overflows")
        self.assert_refused("conv --kernel fastest", "no kernel named 'fastest'")

    def test_what_is_unsupported_is_named(self) -> None:
        self.assert_refused("convbfp8", "'convbfp8' is not supported")
        self.assert_refused("convint8 -F 2", "int8 has no gradient")
        for flag in ["--pad_val", "--tensor_vect", "--vector_length", "--in_cast_type", "--out_cast_type"]:
            self.assert_refused(f"conv {flag} 4", f"{flag} is '4'")

    def test_devices_and_memory(self) -> None:
        self.assert_refused("conv --device tpu", "--device", "'tpu'")
        self.assert_refused("conv --device cuda:63", "no device cuda:63", status=3)
        self.assert_refused("conv --compare cudnn", "needs an NVIDIA GPU", status=3)
        self.assert_refused("conv -n 1000000 -c 1024 -H 512 -W 512 -F 1", "out of memory", status=3)


class OutputTest(DriverCase):
    def test_an_emulated_time_is_not_passed_off_as_a_gpus(self) -> None:
        table, _ = self.pleat(f"conv {SMALL} -F 1 -t 1 --init exact")
        self.assertRegex(table, r"fwd +fp32 +NCHW +\S+ +exact +[\d.]+ [um]s +emulated\n")
        (record,) = self.records(f"conv {SMALL} -F 1 -t 1")
        self.assertTrue(record["emulated"])
        self.assertGreater(record["time_us"], 0)

    def test_a_long_emulation_warns_first(self) -> None:
        command = [DRIVER, *"conv -n 256 -c 512 -k 512 -H 14 -W 14".split()]
        with subprocess.Popen(command, stderr=subprocess.PIPE, env=ENVIRONMENT, text=True) as driver:
            assert driver.stderr is not None
            warning = driver.stderr.readline()
            driver.kill()
        self.assertIn("This will be long", warning)

    def test_no_text_steers_the_terminal(self) -> None:
        marks = "\x1b\x07\x7f\x90\x9b\u061c\u200f\u2028\u202e\u2066"
        name = f"größe{marks}z"
        rows = f"name,n,c,k,input,filter,{name}\n{name},1,1,1,4,3,\n{name},{name},1,1,4,3,\n"
        for command in [
            "run - --csv /dev/stdout",
            "run - --json",
            "tune - --candidates 1",
            "tune - --candidates 1 --json",
        ]:
            with self.subTest(command):
                output, errors = self.pleat(command, rows, status=2)
                self.assertEqual(set(output + errors) & set(marks), set())
                self.assertIn("größe??????????z", errors)
        self.assertEqual(self.records("run - --dry-run", rows, status=2)[0]["name"], name)
        # The surrogate stands for a lone byte, which is a control in a terminal of 8 bits.
        for command in ["{}", "run {}", "conv --kernel {}", "gemm --device {}", "conv -d {}", "tune --ship {}"]:
            self.assert_refused(command.format("a\x9b\u202e\udc9bz"), "a???z")

    def test_progress_shows_only_on_a_terminal(self) -> None:
        self.assertEqual(self.pleat(f"conv {SMALL}")[1], "")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        command = [DRIVER, "conv", *SMALL.split()]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, env=ENVIRONMENT, check=True)
        self.assertIn(b"[1/3]", os.read(screen, 4096))
        os.close(terminal)

    def test_the_examples_in_the_help_parse(self) -> None:
        examples = self.pleat("--help")[0].split("Examples:")[1]
        commands = [line.removeprefix("  pleat ") for line in examples.splitlines() if line.startswith("  pleat conv")]
        self.assertTrue(commands)
        for command in commands:
            self.assertIn("kernel", self.plan(command))
