"""Tuning and specialising where times are real."""

import json
import os
import subprocess
import unittest

from driver_case import DRIVER, DriverCase

PROBLEMS = [
    "convfp16 -n 8 -c 64 -k 64 -H 14 -W 14 -p 1 -q 1 -F 1 --layout NHWC",
    "gemm -m 200 -n 264 -k 520 --dtype bf16 --form NT --beta 2",
    "gemv -m 1000 -k 2000 --form T --alpha 0.5",
    "elementwise --function subtract --shape 8x64x14x14 --shape_a 64x1x1 --dtype fp16",
]


class GpuTest(DriverCase):
    environment = {**os.environ, "PLEAT_DB": "store"}

    @classmethod
    def setUpClass(cls) -> None:
        devices = subprocess.run([DRIVER, "devices", "--json"], capture_output=True, check=True).stdout
        if json.loads(devices.splitlines()[0])["device"].startswith("cpu"):
            raise unittest.SkipTest("There is no GPU.")

    def test_a_search_resumes_and_its_winner_runs(self) -> None:
        for problem in PROBLEMS:
            with self.subTest(problem):
                self.records(f"tune {problem} --candidates 2")
                result = self.records(f"tune {problem} --candidates 3")[-1]
                self.assertEqual((result["resumed"], result["tried"], result["verified"]), (2, 1, True))
                (run,) = self.records(problem)
                self.assertEqual(
                    (run["kernel"], run["tuning_level"], run["verified"]), (result["kernel"], "user", True)
                )

    def test_specialised_code_is_right_and_kept(self) -> None:
        for count, problem in enumerate(PROBLEMS, start=1):
            (run,) = self.records(problem + " --specialize")
            self.assertTrue(run["verified"])
            if "no run-time compiler" in run.get("why_not_specialized", ""):
                self.skipTest(run["why_not_specialized"])
            self.assertTrue(run["specialized"], run)
            self.assertGreaterEqual(len(list(self.folder.glob("store/code/*"))), count)

    def test_an_unwritable_store_gives_one_warning(self) -> None:
        (self.folder / "store").write_text("No folder can be made here.")
        output, errors = self.pleat(f"tune {PROBLEMS[0]} --candidates 2")
        self.assertIn("2 tried", output)
        self.assertEqual(errors.count("Warning"), 1)
