"""pleat gemm, gemv and elementwise."""

from driver_case import DriverCase

OPERATIONS = ["gemm", "gemv", "elementwise"]


class OperationTest(DriverCase):
    def test_with_no_sizes_each_verifies_a_small_problem(self) -> None:
        for operation in OPERATIONS:
            self.assertRegex(self.pleat(operation)[0], rf"^{operation} \S+ +fp32 +\S+ +cpu +\S+ +ok\n$")
            for dtype, device in {"fp16": "cpu:sm_90a", "bf16": "cpu:gfx942"}.items():
                (record,) = self.records(f"{operation} --dtype {dtype} --device {device}")
                self.assertEqual((record["dtype"], record["device"], record["verified"]), (dtype, device, True))

    def test_flags_shape_the_problem(self) -> None:
        gemm = "gemm -m 5 -n 6 -k 7 --batch 2 --form tn --lda 9 --stride_b 0 --offset_c 3 --alpha -2 --beta 0.5"
        for command, expected in {
            gemm: ("TN", [2, 5, 6]),
            "gemv -m 5 -k 7 --form T --lda 6 --incx 2 --incy 3 --offset_x 1 --beta 1": ("T", [5]),
            "elementwise --function copy --shape 2x3x4x5 -O NHWC": ("NCHW>NHWC", [2, 3, 4, 5]),
            "elementwise --function maximum --shape 2x3x4x5 --shape_b 3x1x1 --layout NHWC": ("NHWC", [2, 3, 4, 5]),
        }.items():
            with self.subTest(command):
                records = self.records(command + " --kernel all")
                self.assertEqual({record["verified"] for record in records}, {True})
                self.assertEqual((records[0]["layout"], records[0]["output_shape"]), expected)

    def test_each_is_explained(self) -> None:
        for operation in OPERATIONS:
            text, _ = self.pleat(f"explain {operation} --device cpu:gfx942")
            self.assertRegex(text, "Tuning level: (architecture|vendor).*not measured")
            self.assertRegex(text, rf"{self.plan(operation + ' --device cpu:gfx942')['kernel']} +Chosen")
        self.assertRegex(self.pleat("explain gemv -k 7")[0], r"vectors +Its vectors have 4 elements")

    def test_a_dry_run_allocates_nothing(self) -> None:
        for command in ["gemm -m 300000 -n 300000", "gemv -m 300000 -k 300000", "elementwise --shape 300000x300000"]:
            self.assertIsNone(self.plan(command)["verified"])
            self.assert_refused(command, "out of memory", status=3)

    def test_refusals(self) -> None:
        self.assert_refused("gemm -m -1", "-m", "-1")
        self.assert_refused("gemm --form NX", "--form is 'NX'", "NT")
        self.assert_refused("gemm --lda 3", "--lda is 3", "at least 128")
        self.assert_refused("gemm --alpha much", "--alpha is 'much'")
        self.assert_refused("gemm --dtype int8", "--dtype is 'int8'")
        self.assert_refused("gemm -H 3", "'-H' is not a flag")
        self.assert_refused("gemm --compare cudnn", "--compare is 'cudnn'", "cublas")
        self.assert_refused("gemm --compare cublas", "needs an NVIDIA GPU", status=3)
        self.assert_refused("gemv --incx 0", "--incx is 0")
        self.assert_refused("gemv --kernel fastest", "fastest", "vectors")
        self.assert_refused("elementwise --shape 2xx3", "--shape is '2xx3'")
        self.assert_refused("elementwise --shape 4 --shape_b 3", "length 3")
        self.assert_refused("elementwise --compare cublas", "takes no --compare")
        self.assert_refused("tune gemv --kernel vectors", "does not take --kernel")
        self.assert_refused("explain gemm --json", "--json")
