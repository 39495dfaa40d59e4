"""CSV lists, as people save them."""

import csv
import json

from driver_case import SUITES, DriverCase

CLEAN = """name,n,c,k,input,filter,stride,pad,dilation,groups,pad_right
stem,128,4,64,56x48,7x5,2,3x2,1,1,
clip,2,8,16,8x12x12,3,1x2x2,1,1,4,0
audio,1,16,16,3000,3,1,2,2,16,
"""
HEADER = "name,n,c,k,input,filter\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]
DRY = "run - --dry-run -F 1"


def joined(separator: str, cell: str = "{}") -> str:
    return "".join(separator.join(map(cell.format, row)) + "\n" for row in ROWS)


class ListTest(DriverCase):
    def test_columns_mean_what_they_say(self) -> None:
        shapes = [(record["filter_shape"], record["output_shape"]) for record in self.records(DRY, CLEAN)]
        expected = [
            ([64, 4, 7, 5], [128, 64, 28, 24]),
            ([16, 2, 3, 3, 3], [2, 16, 7, 6, 6]),
            ([16, 1, 3], [1, 16, 3000]),
        ]
        self.assertEqual(shapes, expected)

    def test_every_way_of_saving_reads_the_same(self) -> None:
        header, body = CLEAN.split("\n", 1)
        variants: dict[str, "str | bytes"] = {
            "byte-order mark": CLEAN.encode("utf-8-sig"),
            "UTF-16": CLEAN.encode("utf-16"),
            "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
            "Windows-1252": CLEAN.replace("x", "×").encode("cp1252"),
            "CRLF": CLEAN.replace("\n", "\r\n"),
            "CR": CLEAN.replace("\n", "\r"),
            "no last line end": CLEAN.rstrip(),
            "semicolons and a decimal comma": joined(";").replace("128", "128,0"),
            "tabs": joined("\t"),
            "quotes": joined(",", '"{}"'),
            "spaces": joined(" , "),
            "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
            "a title": "Layers of our network, v2\n\n" + CLEAN,
            "totals": CLEAN + "Total,131,28,96,,,,,4,21,\n",
            "a fence": f"```\n{CLEAN}```\n",
            "capitals": header.upper() + "\n" + body.replace("x", "X"),
            "spaced sizes": CLEAN.replace("x", " x "),
            "times signs": CLEAN.replace("x", "×"),
            "full-width digits": CLEAN.replace("1", "\uff11").replace("x", "\uff58").replace("groups", "\uff27roups"),
            "decimals": CLEAN.replace("128", "128.0"),
            "an exponent": CLEAN.replace("128", "1.28E+02"),
            "other columns, in another order": "".join(",".join(["note", *row[::-1]]) + "\n" for row in ROWS),
        }
        expected = self.records(DRY, CLEAN)
        for name, variant in variants.items():
            with self.subTest(name):
                self.assertEqual(self.records(DRY, variant), expected)

    def test_names_survive_each_encoding(self) -> None:
        for name in ["café", "señal", "µs", "d\N{RIGHT SINGLE QUOTATION MARK}entrée €"]:
            rows = HEADER + "b,1,1,1,9x9,3\n" * 300 + f"{name},1,1,1,9×8,3\n"
            for encoding in ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]:
                with self.subTest(name, encoding=encoding):
                    last = self.records(DRY, rows.encode(encoding))[-1]
                    self.assertEqual((last["name"], last["input_shape"]), (name, [1, 1, 9, 8]))

    def test_damaged_text(self) -> None:
        self.assertEqual(self.records(DRY, b"\x81\xff\n" + CLEAN.encode()), self.records(DRY, CLEAN))
        self.assert_refused(DRY, "Column n is '1?8'", stdin=CLEAN.replace("128", "1\x008"))
        self.assert_refused(DRY, "UTF-16", "cut off", stdin=CLEAN.encode("utf-16")[:-1])

    def test_what_is_ambiguous_is_refused(self) -> None:
        for row, cause in {
            "a,1.000,3,8,9x9,3": "ambiguous",
            "a,1.02E+03,3,8,9x9,3": "ambiguous",
            'a,1,3,8,"9,9",3': "ambiguous",
            "a,2.5,3,8,9x9,3": "Column n is '2.5'",
            "a,,3,8,9x9,3": "Column n is empty",
            "a,1,3,8,9x9,3x3x3": "Column filter is '3x3x3'",
            "a,1,3,8,9,9,3": "7 cells",
            "a,1,3,9x9,3": "5 cells",
            '"a,1,3,8,9x9,3': "quote",
        }.items():
            self.assert_refused(DRY, "line 2", cause, stdin=HEADER + row)
        self.assert_refused(DRY, "no column filter", stdin="n,c,k,input\n1,1,1,1\n")
        self.assert_refused(DRY, "2 columns named n", stdin="n,n,c,k,input,filter\n")

    def test_types_layouts_and_directions_are_read(self) -> None:
        rows = """n,c,k,input,filter,DType,layout,direction
2,8,8,9x9,3,FP16,nhwc,dgrad
2,8,8,9x9,3,torch.float16,CHWN,fwd + wgrad
2,8,8,9x9,3,tf32,,Forward
2,8,8,9x9,3,,,
"""

        def read(flags: str) -> list[str]:
            records = self.records(f"run - --dry-run {flags}", rows)
            return [f"{each.get('math', each['dtype'])} {each['layout']} {each['direction']}" for each in records]

        plain = ["fp32 NCHW fwd", "fp32 NCHW dgrad", "fp32 NCHW wgrad"]
        self.assertEqual(read(""), ["fp16 NHWC dgrad", "fp16 CHWN fwd", "fp16 CHWN wgrad", "tf32 NCHW fwd", *plain])
        self.assertEqual(read("--dtype fp16 --layout NHWC -F 4"), ["fp16 NHWC wgrad"] * 4)

    def test_a_cell_that_means_nothing_is_refused(self) -> None:
        for column, cell in {"dtype": "fp64", "layout": "HWCN", "direction": "bwd", "math": "fast"}.items():
            rows = f"n,c,k,input,filter,{column}\n2,8,8,9x9,3,{cell}\n"
            self.assert_refused(DRY, "line 2", f"Column {column} is '{cell}'", stdin=rows)
        self.assert_refused(DRY, "Column groups is 0", stdin="n,c,k,input,filter,groups\n2,8,8,9x9,3,0\n")

    def test_another_name_for_a_column_is_refused(self) -> None:
        for column, titles in {
            "groups": ["g", "Group", "num_groups", "group_count", "feature_group_count", "gruops"],
            "stride": ["s", "u", "strides", "stride_h", "conv_stride_w", "Stride (px)", "StrideX"],
            "pad": ["p", "padding", "pads", "pad_h", "pad_left", "Padding Top"],
            "dilation": ["d", "dil", "dilations", "dilation_rate", "dialation"],
            "n": ["batch", "Batch Size", "mb"],
            "c": ["in_channels", "ic"],
            "k": ["out_channels", "cout"],
            "input": ["H", "in_w", "width"],
            "filter": ["kernel_size", "R", "fil_h"],
            "dtype": ["data_type", "precision"],
            "layout": ["in_layout", "data_format"],
            "direction": ["dir", "pass"],
        }.items():
            for title in titles:
                rows = f"n,c,k,input,filter,{title}\n2,8,8,9x9,3,2\n"
                self.assert_refused(DRY, "line 1", f"another name for {column}.", stdin=rows)
        self.assert_refused(DRY, "'batch' looks like", stdin="batch,c,k,input,filter\n2,8,8,9x9,3\n")
        for title in ["transposed", "output_padding", "conv_mode"]:
            self.assert_refused(DRY, title, "cannot say", stdin=f"n,c,k,input,filter,{title}\n2,8,8,9x9,3,1\n")
        for title, cell in {"type": "half", "format": "NHWC", "op": "wgrad", "mode": "trans", "kernel": "5x5"}.items():
            self.assert_refused(DRY, f"Column {title} is", stdin=f"n,c,k,input,filter,{title}\n2,8,8,9x9,3,{cell}\n")

    def test_one_warning_names_the_ignored_columns(self) -> None:
        titles = ["id", "note", "type", "kernel", "kernel_name", "us", "p99", "output", "out_h", "gflops", "count"]
        rows = f"n,c,k,input,filter,{','.join(titles)}\n2,8,8,9x9,3{',conv' * len(titles)}\n"
        _, errors = self.pleat(DRY, rows * 2)
        self.assertEqual(errors, f"pleat: standard input, line 1: Warning: Columns {str(titles)[1:-1]} are ignored.\n")
        self.assertEqual(self.pleat(DRY, CLEAN)[1], "")

    def test_the_other_rows_still_run(self) -> None:
        rows = HEADER + "first,1,2,2,5x5,3\nempty,1,2,2,2x2,3\nbad,x,2,2,5x5,3\nlast,1,2,2,5x5,3\n"
        output, errors = self.pleat("run - -F 1 --json", rows, status=2)
        ran = [(record["name"], record["verified"]) for record in map(json.loads, output.splitlines())]
        self.assertEqual(ran, [("first", True), ("last", True)])
        self.assertRegex(errors, r"line 3: .*empty.*\n.*line 4: Column n")
        self.assertIn("2 verified, 0 wrong, 2 refused.", errors)

    def test_files_with_no_problem(self) -> None:
        for text in ["", "Nothing to see.\n", HEADER]:
            self.assert_refused(DRY, "holds no problem", stdin=text)
        self.assert_refused(DRY, "Save it as CSV", stdin=b"PK\x03\x04")
        self.assert_refused("run missing.csv", "missing.csv", "could not be opened")
        self.assert_refused("run .", "folder")
        self.assert_refused("run", "needs a CSV list")

    def test_size_limits(self) -> None:
        self.assert_refused(DRY, "Line 2", "64 KiB", stdin=HEADER + "a" * 65537)
        with (self.folder / "huge.csv").open("wb") as huge:
            huge.truncate(1 << 34)
        self.assert_refused("run huge.csv", "over 64 MiB")

    def test_names_stay_text(self) -> None:
        names = ["=SUM(A1:A9)", "@home", 'a "b", c\\d', "007", "größe"]
        rows = "".join('"{}",1,1,1,3,3\n'.format(name.replace('"', '""')) for name in names)
        self.assertEqual([record["name"] for record in self.records(DRY + " --csv out.csv", HEADER + rows)], names)
        with (self.folder / "out.csv").open(encoding="utf-8", newline="") as saved:
            self.assertEqual([row["name"] for row in csv.DictReader(saved)], ["'=SUM(A1:A9)", "'@home", *names[2:]])

    def test_the_edge_lists_outputs_have_its_sizes(self) -> None:
        edge = (SUITES / "edge.csv").read_text()
        sizes = ["x".join(map(str, record["output_shape"][2:])) for record in self.records(DRY, edge)]
        self.assertEqual(sizes, [row["output"] for row in csv.DictReader(edge.splitlines())])
