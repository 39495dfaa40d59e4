"""pleat tune, the store and --specialize, as far as they go without a GPU."""

import json
import os
import pty
import subprocess
from pathlib import Path

from driver_case import DRIVER, ENVIRONMENT, SMALL, DriverCase, Record

PROBLEM = f"conv {SMALL} -F 1"
KEY = {"operation": "conv_fwd", "type": "fp32", "layout": "NCHW", "problem": "n2 c8 k8 in6x5 f3x3"}
EMULATOR = {"vendor": "none", "architecture": "portable", "device": "Emulator, portable kernels"}
LIST = "name,n,c,k,input,filter\nfirst,1,8,8,5x5,3\nbad,1,8,8,2x2,3\nsecond,1,4,4,6,3\nagain,1,8,8,5x5,3\n"


def fnv(text: str) -> str:
    state = 0xCBF29CE484222325
    for byte in text.encode():
        state = (state ^ byte) * 0x100000001B3 % 2**64
    return f"{state:016x}"


def line_of(fields: Record) -> str:
    return json.dumps(fields, separators=(",", ":")) + "\n"


class StoreCase(DriverCase):
    def write_record(self, store: str, record: Record, hardware: Record = EMULATOR, key: Record = KEY) -> Path:
        """In the format that docs/tuning.md gives."""
        label = line_of(hardware | key)
        rest = label + line_of(record | {"time_us": 1.5, "verified": True})
        path = self.folder / store / "records" / fnv(label)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"format": 1, "checksum": fnv(rest)}) + "\n" + rest)
        return path

    def candidates(self, command: str) -> list[Record]:
        return [event for event in self.records("tune " + command) if event["event"] == "candidate"]


class TuneTest(StoreCase):
    def test_it_verifies_each_candidate_and_stores_no_emulated_time(self) -> None:
        *candidates, result = self.records(f"tune {PROBLEM} --db store")
        self.assertGreater(len(candidates), 1)
        self.assertEqual(candidates[0]["kernel"], self.plan(PROBLEM)["kernel"])
        self.assertEqual({(each["verified"], "time_us" in each) for each in candidates}, {(True, False)})
        self.assertEqual((result["event"], result["tried"], result["left"]), ("result", len(candidates), 0))
        self.assertLessEqual(KEY.items(), result.items())
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertIn("none is stored", self.pleat(f"tune {PROBLEM} --candidates 1")[0])

    def test_every_candidate_of_the_other_operations_is_right(self) -> None:
        for command in [
            "gemm -m 20 -n 24 -k 600 --form NT --beta 1",
            "gemv -m 24 -k 3000 --form T --beta 1",
            "gemv -m 9 -k 3000",
            "elementwise --function copy --shape 2x16x4x6 -O NHWC",
        ]:
            with self.subTest(command):
                verdicts = [each["verified"] for each in self.candidates(command + " --init exact")]
                self.assertGreater(len(verdicts), 1)
                self.assertTrue(all(verdicts))

    def test_a_list_is_tuned_past_a_bad_line_and_each_problem_once(self) -> None:
        output, errors = self.pleat("tune - -F 1 --candidates 1", LIST, status=2)
        self.assertIn("line 3", errors)
        self.assertRegex(output, r"^first fwd.*1 tried\nsecond fwd.*1 tried\nProblems: 2\.")

    def test_it_keeps_to_its_budget(self) -> None:
        (result,) = self.records(f"tune {PROBLEM} --budget 1e-9")
        self.assertEqual(result["tried"], 0)
        self.assertGreater(result["left"], 1)
        self.assertIn("The same command resumes", self.pleat(f"tune {PROBLEM} --budget 1e-9")[0])

    def test_a_terminal_gets_a_progress_bar(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        command = [DRIVER, "tune", *PROBLEM.split(), "--candidates", "2"]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, env=ENVIRONMENT, check=True)
        self.assertIn(b"[##########..........] 1/2", os.read(screen, 4096))
        os.close(terminal)

    def test_shipping_writes_a_line_for_each_record(self) -> None:
        gpu = {"vendor": "amd", "architecture": "gfx942", "device": "Some GPU"}
        self.write_record("store", {"kernel": "some_kernel", "splits": 2}, gpu)
        self.assertIn("1 of its 1 records", self.pleat("tune --ship . --db store")[0])
        shipped = json.loads((self.folder / "gfx942_some_gpu.json").read_text())
        record = KEY | {"kernel": "some_kernel", "splits": 2, "time_us": 1.5}
        self.assertEqual(shipped, gpu | {"measured": True, "records": [record]})

    def test_refusals(self) -> None:
        self.assert_refused("tune", "needs a list, a log or a problem")
        self.assert_refused("tune absent.csv", "absent.csv", "could not be opened")
        self.assert_refused("tune conv -H 2", "empty")
        self.assert_refused("tune conv --budget soon", "--budget is 'soon'", "seconds")
        self.assert_refused("tune conv --candidates 0", "--candidates is 0")
        self.assert_refused("tune conv --kernel all", "does not take --kernel")
        self.assert_refused("tune conv --ship .", "takes only --db")
        self.assert_refused("tune --ship .", "no records to ship")
        self.assert_refused("conv --budget 5", "'--budget' is not a flag")
        self.assert_refused("conv --db=", "--db is empty")
        self.assert_refused("run -", "--db names a folder", stdin="conv -n 1 --db elsewhere\n")


class LookUpTest(StoreCase):
    def unusual_choice(self) -> Record:
        """A configuration whose kernel is not the default one."""
        first, *others = self.candidates(PROBLEM)
        other = next(each for each in others if each["kernel"] != first["kernel"])
        return {name: value for name, value in other.items() if name not in KEY}

    def test_explain_says_which_level_answered(self) -> None:
        for flags, level in {
            "--device cpu": "global",
            "--device cpu:gfx942": "architecture",
            f"--kernel {self.plan(PROBLEM)['kernel']}": "forced",
        }.items():
            with self.subTest(flags):
                self.assertIn(f"Tuning level: {level}.", self.pleat(f"explain {PROBLEM} {flags}")[0])
                self.assertEqual(self.plan(f"{PROBLEM} {flags}")["tuning_level"], level)
        self.assertIn("not measured", self.pleat(f"explain {PROBLEM} --device cpu:gfx942")[0])

    def test_a_record_decides_for_its_own_problem_and_store(self) -> None:
        choice = self.unusual_choice()
        self.write_record("usual_store", choice)
        first, *others = self.records(PROBLEM + " --kernel all")
        self.assertEqual((first["kernel"], first["tuning_level"], first["verified"]), (choice["kernel"], "user", True))
        self.assertNotIn(choice["kernel"], [other["kernel"] for other in others])
        self.assertIn("Tuning level: user.", self.pleat(f"explain {PROBLEM}")[0])
        self.assertEqual(self.plan(f"{PROBLEM} -n 3")["tuning_level"], "global")
        self.assertEqual(self.plan(f"{PROBLEM} --db another")["tuning_level"], "global")

    def test_untuned_passes_the_records_over(self) -> None:
        from_the_shape = self.plan(PROBLEM)["kernel"]
        self.write_record("usual_store", self.unusual_choice())
        self.assertNotEqual(self.plan(PROBLEM)["kernel"], from_the_shape)
        self.assertEqual(self.plan(PROBLEM + " --kernel untuned")["kernel"], from_the_shape)

    def test_a_record_decides_for_another_operation_unless_it_is_stale(self) -> None:
        key = {"operation": "gemv", "type": "fp32", "layout": "N", "problem": "m256 k256"}
        record = {"kernel": "scalars", "splits": 3, "tile_rows": 16, "threads": 64, "vector_bytes": 4}
        self.write_record("usual_store", record, key=key)
        (run,) = self.records("gemv")
        self.assertEqual((run["kernel"], run["workspace_bytes"], run["verified"]), ("scalars", 3 * 256 * 4, True))
        self.assertEqual(self.plan("gemv --workspace-limit 0")["tuning_level"], "global")
        self.write_record("usual_store", record | {"threads": 65}, key=key)
        output, errors = self.pleat("gemv")
        self.assertRegex(output, "vectors +ok")
        self.assertIn("stale", errors)

    def test_a_bad_store_gives_one_warning_and_a_right_result(self) -> None:
        for store in ["corrupt", "newer", "stale"]:
            for operation in ["conv_fwd", "conv_dgrad"]:
                path = self.write_record(store, {"kernel": "gone"}, key=KEY | {"operation": operation})
                if store == "corrupt":
                    path.write_text(path.read_text()[:-9])
                if store == "newer":
                    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
        (self.folder / "file").write_text("No folder can be made here.")
        before = {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

        for store, phrase in {"corrupt": "corrupt", "newer": "format 2", "stale": "stale", "file": "cannot"}.items():
            with self.subTest(store):
                output, errors = self.pleat(f"conv {SMALL} --db {store} --json")
                self.assertEqual([json.loads(line)["verified"] for line in output.splitlines()], [True] * 3)
                self.assertRegex(errors, rf"\A.*Warning: {store}\S* .*{phrase}.*\n\Z")
                self.assertEqual(self.pleat(f"explain conv {SMALL} --db {store}")[1], errors)
        self.assertEqual({path: path.read_bytes() for path in before}, before)


class SpecializeTest(DriverCase):
    def test_with_no_compiler_the_built_in_kernel_runs_and_says_so(self) -> None:
        output, errors = self.pleat(f"conv {SMALL} --specialize --json")
        records = [json.loads(line) for line in output.splitlines()]
        self.assertEqual([(record["verified"], record["specialized"]) for record in records], [(True, False)] * 3)
        self.assertIn("no run-time compiler", records[0]["why_not_specialized"])
        self.assertEqual(errors.count("no run-time compiler"), 1)
        self.assertIn("not specialised", self.pleat(f"explain {PROBLEM} --specialize")[0])

    def test_the_tuner_passes_off_no_built_in_kernel_as_specialised(self) -> None:
        output, errors = self.pleat(f"tune {PROBLEM} --specialize --json")
        self.assertNotIn('"verified"', output)
        self.assertEqual(errors.count("no run-time compiler"), 1)
