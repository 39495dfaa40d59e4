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
            "a fence": f"```\n{CLEAN}```\n",
            "capitals": header.upper() + "\n" + body.replace("x", "X"),
            "spaced sizes": CLEAN.replace("x", " x "),
            "times signs": CLEAN.replace("x", "×"),
            "decimals": CLEAN.replace("128", "128.0"),
            "an exponent": CLEAN.replace("128", "1.28E+02"),
            "other columns, in another order": "".join(",".join(["note", *row[::-1]]) + "\n" for row in ROWS),
        }
        expected = self.records(DRY, CLEAN)
        for name, variant in variants.items():
            with self.subTest(name):
                self.assertEqual(self.records(DRY, variant), expected)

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

    def test_a_column_that_was_meant_to_count_is_pointed_out(self) -> None:
        _, errors = self.pleat(DRY, "n,c,k,input,filter,padding\n1,1,1,9,3,1\n")
        self.assertIn("Column 'padding' is ignored", errors)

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

    def test_the_results_do_not_overwrite_the_list(self) -> None:
        (self.folder / "list.csv").write_text(CLEAN)
        self.assert_refused("run list.csv --csv ./list.csv", "must not be the list itself")
        self.assertEqual((self.folder / "list.csv").read_text(), CLEAN)

    def test_the_edge_lists_outputs_have_its_sizes(self) -> None:
        edge = (SUITES / "edge.csv").read_text()
        sizes = ["x".join(map(str, record["output_shape"][2:])) for record in self.records(DRY, edge)]
        self.assertEqual(sizes, [row["output"] for row in csv.DictReader(edge.splitlines())])
