"""convfp8, and fp8 in lists and GEMMs."""

from driver_case import SMALL, DriverCase


class Fp8Test(DriverCase):
    def test_convfp8_is_a_forward_pass(self) -> None:
        (record,) = self.records(f"convfp8 {SMALL} -b 1")
        self.assertEqual((record["dtype"], record["direction"], record["verified"]), ("fp8", "fwd", True))

    def test_formats_results_and_scales(self) -> None:
        for flags in ["--out_dtype bf16 --scales tensor", "--dtype e5m2 --out_dtype e4m3 --scales channel"]:
            for command in [f"convfp8 {SMALL} -b 1", "gemm --dtype fp8 -m 9 -n 20 -k 33 --beta 1"]:
                with self.subTest(command=command, flags=flags):
                    self.assertTrue(self.records(f"{command} {flags}")[0]["verified"])

    def test_a_list_and_a_log(self) -> None:
        (record,) = self.records("run - --dtype fp8", "name,n,c,k,input,filter\na,1,4,4,5x5,3\n")
        self.assertEqual((record["dtype"], record["verified"]), ("fp8", True))
        log = "".join(
            f"MIOpenDriver convfp8 {SMALL} {flags}\n" for flags in ["", "--out_dtype fp16", "--out_dtype fp8"]
        )
        self.assertEqual(len(self.records("run - --dry-run", log)), 2)

    def test_refusals(self) -> None:
        self.assert_refused("convfp8 -F 2", "fp8 has no gradient")
        self.assert_refused("convfp16 --out_dtype bf16", "--out_dtype is only for fp8")
        self.assert_refused("gemm --scales tensor", "--scales is only for fp8")
        self.assert_refused("convfp8 --dtype e4m3fnuz", "only gfx942")
        self.assert_refused("gemv --dtype fp8", "must be fp32, fp16 or bf16")
