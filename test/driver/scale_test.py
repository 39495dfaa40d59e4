"""Long lists and logs. The times are the processor's, so that a busy machine does not fail them."""

import os
import subprocess

from driver_case import DRIVER, DriverCase

HEADER = "n,c,k,input,filter\n"
MEBIBYTE = 1 << 20


class ScaleTest(DriverCase):
    def cost(self, command: str, contents: str = "", status: int = 0) -> tuple[float, int]:
        """Seconds, and the most bytes of memory in use."""
        (self.folder / "list").write_text(contents)
        # A child's peak starts from its parent's, so callers compare two runs.
        quiet = subprocess.DEVNULL
        words = [DRIVER, *command.split()]
        with subprocess.Popen(words, stdout=quiet, stderr=quiet, cwd=self.folder, env=self.environment) as driver:
            _, ending, usage = os.wait4(driver.pid, 0)
        self.assertEqual(os.waitstatus_to_exitcode(ending), status)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024

    def test_a_row_takes_little_more_memory_than_its_text(self) -> None:
        count = 200_000
        rows = "".join(f"{n},1,1,4,3\n" for n in range(count))
        commands = "".join(f"conv -n {n}\n" for n in range(count))
        for command, contents, bytes_a_row in [
            ("run list --dry-run --json -F 1", HEADER + rows, 100),
            ("run list --dry-run --json -F 1", commands, 300),
            ("tune list --budget 1e-9", HEADER + rows, 400),
        ]:
            with self.subTest(command, start=contents[:20]):
                _, few = self.cost(command, "\n".join(contents.split("\n", 2000)[:-1]))
                _, many = self.cost(command, contents)
                self.assertLess(many - few, count * bytes_a_row)

    def test_awkward_text_takes_time_in_proportion(self) -> None:
        for contents, status in [
            (HEADER + 'a","\n' * MEBIBYTE, 2),
            (HEADER.replace("\n", ",note" * 10_000 + "\n") + "1,1,1,4,3\n" * 20_000, 0),
            (("pleat conv " * 5000 + "\n") * 50, 0),
            ("conv -n 1\n" + "-n 1\n" * MEBIBYTE, 2),
        ]:
            with self.subTest(contents[:30]):
                self.assertLess(self.cost("run list --dry-run -F 1", contents, status)[0], 5)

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
