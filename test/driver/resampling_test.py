"""--padding_mode and --upsample."""

from driver_case import DriverCase

PADDED = "convfp16 -n 1 -c 3 -k 4 -H 4 -W 5 -p 1 -q 1"


class ResamplingTest(DriverCase):
    def test_every_direction_is_verified(self) -> None:
        for flags in ["--upsample 2", "--padding_mode reflect", "--padding_mode circular --upsample 3"]:
            with self.subTest(flags=flags):
                self.assertEqual([record["verified"] for record in self.records(f"{PADDED} {flags}")], [True] * 3)

    def test_a_list_has_both_columns(self) -> None:
        rows = "n,c,k,input,filter,pad,upsample,padding_mode\n1,4,4,5x5,3,1,2,replicate\n"
        (record,) = self.records("run - -F 1", rows)
        self.assertTrue(record["verified"])

    def test_a_log_tells_them_apart(self) -> None:
        ways = ["", "--upsample 1", "--upsample 2", "--padding_mode reflect"]
        log = "".join(f"MIOpenDriver {PADDED} -F 1 {flags}\n" for flags in ways)
        self.assertEqual(len(self.records("run - --dry-run", log)), 3)

    def test_refusals(self) -> None:
        self.assert_refused("conv --upsample 0", "--upsample")
        self.assert_refused("conv --padding_mode mirror", "--padding_mode")
        self.assert_refused("conv -m trans --padding_mode reflect", "has only zeros")
        self.assert_refused("conv -H 2 -p 2 --padding_mode reflect", "must be less than the input, 2")
