"""NumPy's .npy files, written and read here without NumPy."""

import ast
import itertools
import struct
from collections.abc import Sequence

from driver_case import DriverCase

CODES = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "i2": "h", "i4": "i", "i8": "q", "u1": "B", "u2": "H", "u4": "I"}
# One image of 2 channels and 2 x 3 pixels, and a 1 x 1 filter to 2 channels.
PROBLEM = "-n 1 -c 2 -k 2 -H 2 -W 3 -y 1 -x 1"
FORWARD = f"conv {PROBLEM} -F 1 -d x.npy -e w.npy --save y.npy"
IMAGE = list(range(12))
RESULT = [a + 2 * b for a, b in zip(IMAGE, IMAGE[6:])] + [3 * a + 4 * b for a, b in zip(IMAGE, IMAGE[6:])]
Shape = tuple[int, ...]


def npy(shape: Shape, values: Sequence[float], descr: str = "<f4", version: int = 1, fortran: bool = False) -> bytes:
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    data = struct.pack(f"{descr[0].replace('|', '<')}{len(values)}{CODES[descr[1:]]}", *values)
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


def channels_last(values: Sequence[float]) -> list[float]:
    return [values[6 * channel + pixel] for pixel in range(6) for channel in range(2)]


class DataFileTest(DriverCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("x.npy", npy((1, 2, 2, 3), IMAGE))
        self.write("w.npy", npy((2, 2, 1, 1), [1, 2, 3, 4]))

    def write(self, name: str, contents: bytes) -> None:
        (self.folder / name).write_bytes(contents)

    def saved(self, command: str) -> tuple[str, Shape, list[float]]:
        self.assertTrue(self.records(command)[0]["verified"])
        contents = (self.folder / "y.npy").read_bytes()
        start = 10 + struct.unpack_from("<H", contents, 8)[0]
        header = ast.literal_eval(contents[10:start].decode())
        values = struct.iter_unpack("<" + CODES[header["descr"][1:]], contents[start:])
        return header["descr"], header["shape"], [value for (value,) in values]

    def test_every_type_byte_order_and_version_loads(self) -> None:
        for (code, order), version in zip(itertools.product(CODES, "<>"), itertools.cycle([1, 2, 3])):
            with self.subTest(order + code, version=version):
                self.write("x.npy", npy((1, 2, 2, 3), IMAGE, order + code, version))
                self.assertEqual(self.saved(FORWARD), ("<f4", (1, 2, 2, 3), RESULT))

    def test_fortran_order_loads(self) -> None:
        self.write("w.npy", npy((2, 2, 1, 1), [1, 3, 2, 4], fortran=True))
        self.assertEqual(self.saved(FORWARD)[2], RESULT)

    def test_shapes_are_in_memory_order(self) -> None:
        self.assertEqual(self.saved(FORWARD + " -O CHWN"), ("<f4", (2, 2, 3, 1), RESULT))
        self.write("x.npy", npy((1, 2, 3, 2), channels_last(IMAGE)))
        self.assertEqual(self.saved(FORWARD + " -I NHWC")[2], RESULT)
        self.assertEqual(self.saved(FORWARD + " -I NHWC -O NHWC"), ("<f4", (1, 2, 3, 2), channels_last(RESULT)))

    def test_the_bias_and_the_gradients(self) -> None:
        self.write("b.npy", npy((2,), [100, -100]))
        biased = [value + (100 if i < 6 else -100) for i, value in enumerate(RESULT)]
        self.assertEqual(self.saved(FORWARD + " -b 1 -a b.npy")[2], biased)
        self.write("dy.npy", npy((1, 2, 2, 3), [1] * 6 + [10] * 6))
        self.assertEqual(self.saved(FORWARD + " -D dy.npy -F 2")[2], [31] * 6 + [42] * 6)
        self.assertEqual(self.saved(FORWARD + " -D dy.npy -F 4"), ("<f4", (2, 2, 1, 1), [15, 51, 150, 510]))

    def test_values_take_the_problems_type(self) -> None:
        self.assertEqual(self.saved(FORWARD.replace("conv", "convint8")), ("<i4", (1, 2, 2, 3), RESULT))
        self.write("x.npy", npy((1, 2, 2, 3), [257] * 6 + [0.5] * 6))
        self.assertEqual(self.saved(FORWARD.replace("conv", "convbfp16"))[2], [256] * 6 + [768] * 6)
        self.assert_refused(FORWARD.replace("conv", "convint8"), "x.npy", "257", "int8")

    def test_bad_files_are_refused(self) -> None:
        whole = npy((1, 2, 2, 3), IMAGE)
        for contents, phrases in {
            npy((1, 2, 3, 2), IMAGE): ["(1, 2, 3, 2)", "must be (1, 2, 2, 3)"],
            whole[:-5]: ["cut off", "48 bytes", "43 found"],
            whole[:20]: ["cut off in its header"],
            whole + b"0": ["goes on after"],
            whole.replace(b"<f4", b"<c8"): ["'<c8'"],
            b"1,2,3": ["numpy.save"],
        }.items():
            self.write("x.npy", contents)
            self.assert_refused(FORWARD, "--in_data x.npy", *phrases)
        self.assert_refused(f"conv {PROBLEM} -d absent.npy", "could not be opened")
        self.assert_refused(f"conv {PROBLEM} --save y.npy", "one direction")
        self.assert_refused(f"conv {PROBLEM} -F 1 --save absent/y.npy", "could not be written")
