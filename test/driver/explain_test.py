"""pleat explain."""

from xml.etree import ElementTree

from driver_case import DriverCase

PROBLEM = "convfp16 -n 4 -c 16 -k 24 -H 10 -W 10 -p 1 -q 1 --device cpu:sm_80"


class ExplainTest(DriverCase):
    def test_it_shows_the_views(self) -> None:
        text, _ = self.pleat(f"explain {PROBLEM} -F 1 --layout NHWC")
        self.assertIn("m = 400, n = 24, k = 144", text)
        self.assertRegex(text, r"\n +pad +h = h - 1 ")
        self.assertRegex(text, r"\n +reduction: not linear, may be padding, vectors of 8\n")

    def test_it_shows_the_copy_that_a_kernel_reads(self) -> None:
        kernels = [record["kernel"] for record in self.records(f"{PROBLEM} -F 1 --dry-run --kernel all")]

        def explained(word: str) -> str:
            return self.pleat(f"explain {PROBLEM} -F 1 --kernel {next(name for name in kernels if word in name)}")[0]

        self.assertRegex(explained("_repacked"), r"a copy of the input: .*\n +strided +offset = 1600\*n \+ c \+ 160\*h")
        self.assertRegex(explained("_im2col"), r"a copy of the input: .*\n +strided .* c: 144, ")
        self.assertNotIn("rearranges", explained("_im2col"))

    def test_it_accounts_for_every_kernel(self) -> None:
        text, _ = self.pleat(f"explain {PROBLEM} -F 1")
        chosen, *others = [record["kernel"] for record in self.records(f"{PROBLEM} -F 1 --dry-run --kernel all")]
        self.assertRegex(text, rf"{chosen} +Chosen")
        self.assertTrue(others)
        for kernel in others:
            self.assertRegex(text, rf"{kernel} +It can run")
        self.assertRegex(self.pleat(f"explain {PROBLEM} -F 1 --kernel {others[-1]}")[0], rf"{others[-1]} +Chosen")

    def test_it_draws_three_matrices_for_each_direction(self) -> None:
        self.pleat(f"explain {PROBLEM} -u 2 --svg views.svg")
        words = [element.text or "" for element in ElementTree.parse(self.folder / "views.svg").iter()]
        self.assertEqual(sum(word.startswith(("fwd, ", "dgrad, ", "wgrad, ")) for word in words), 9)
        self.assertIn("pad", words)

    def test_it_runs_nothing(self) -> None:
        self.assertIn("Chosen", self.pleat("explain conv -n 1000000 -c 1024 -H 512 -W 512")[0])
        self.assertIn("Chosen", self.pleat("explain conv -n 0")[0])

    def test_refusals(self) -> None:
        self.assert_refused("explain", "needs a problem")
        self.assert_refused("explain conv -H 1", "empty")
        self.assert_refused("explain conv --json", "--json")
        self.assert_refused("explain conv --svg absent/views.svg", "could not be written")
