"""Long logs. The times are the processor's, so that a busy machine does not fail them."""

import os

from driver_case import DriverCase


class ScaleTest(DriverCase):
    def test_a_dry_run_takes_under_five_seconds_for_each_4000_commands(self) -> None:
        for count in [4000, 40000]:
            log = "".join(
                f"MIOpenDriver convfp16 -n {1 + i % 100} -c {8 + i // 100} -H 28 -W 28 -k 64 -F {1 << i % 3}\n"
                for i in range(count)
            )
            before = os.times()
            table, _ = self.pleat("run - --dry-run --device cpu:sm_90a", log)
            after = os.times()
            seconds = after.children_user + after.children_system - before.children_user - before.children_system
            print(f"{count} commands: {seconds:.2f} s")
            self.assertEqual(table.count("not run"), count)
            self.assertLess(seconds, 5 * count / 4000)
