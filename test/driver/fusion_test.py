"""The flags for what is fused to a convolution."""

from driver_case import DriverCase

LAYER = "convfp16 -n 2 -c 6 -k 4 -H 4 -W 5 -p 1 -q 1"
WAYS = [
    "--joined_channels 2",
    "--in_norm image --in_activation silu",
    "--residual 1 --activation mish -b 1",
    "--moments batch",
    "--moments image --moment_sets 2",
]


class FusionTest(DriverCase):
    def test_every_direction_is_verified(self) -> None:
        for flags in [*WAYS, " ".join(WAYS)]:
            with self.subTest(flags=flags):
                self.assertEqual([record["verified"] for record in self.records(f"{LAYER} {flags}")], [True] * 3)

    def test_a_log_tells_them_apart(self) -> None:
        log = "".join(f"MIOpenDriver {LAYER} -F 1 {flags}\n" for flags in ["", "--activation none", *WAYS])
        self.assertEqual(len(self.records("run - --dry-run", log)), 1 + len(WAYS))

    def test_refusals(self) -> None:
        self.assert_refused(f"{LAYER} --joined_channels 6", "--joined_channels is 6, but must be at most 5")
        self.assert_refused(f"{LAYER} --moment_sets 2", "--moment_sets needs --moments")
        self.assert_refused(f"{LAYER} --moments image --moment_sets 3", "must divide the 4 output channels")
        self.assert_refused(f"{LAYER} --joined_channels 1 -d x.npy", "gives one input")
        self.assert_refused(f"{LAYER} --activation swish", "--activation")
        self.assert_refused(f"tune {LAYER} --moments batch", "does not take --moments")
