"""Holds the compiler and the chips to the cycle counts that the accuracy page was measured with.

These are our own counts, of the kinds of program that were compared with real TPUs. When a change
moves one, measure the accuracy again, and then run this file to record the new counts.
"""

import csv
import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from string import Template

from support import SOURCE, TPUVP

FOLDER = SOURCE / "tests/cycle_counts"
TABLE = FOLDER / "cycles.csv"
TOLERANCE = 0.01


def read_table() -> list[dict[str, str]]:
    with TABLE.open() as lines:
        return list(csv.DictReader(lines))


def cycles_of(row: dict[str, str]) -> int:
    """The row's values fill in a template of the table's folder, or are a model's defines."""
    values = row["values"].split()
    with tempfile.TemporaryDirectory() as out:
        if (FOLDER / row["program"]).exists():
            program = Path(out, "program.mlir")
            template = Template((FOLDER / row["program"]).read_text())
            program.write_text(template.substitute(dict(value.split("=") for value in values)))
            defines = []
        else:
            program = SOURCE / row["program"]
            defines = [word for value in values for word in ("-D", value)]
        subprocess.run([TPUVP, "run", program, "--chip", row["chip"], "--timing-only", "-q",
                        "--out", f"{out}/out", *defines], check=True)
        return json.loads(Path(out, "out/report.json").read_text())["cycles"]


class CycleCountsTest(unittest.TestCase):
    def test_none_has_moved(self) -> None:
        for row in read_table():
            with self.subTest(**row):
                self.assertAlmostEqual(cycles_of(row) / int(row["cycles"]), 1, delta=TOLERANCE)


def record() -> None:
    rows = [row | {"cycles": str(cycles_of(row))} for row in read_table()]
    with TABLE.open("w") as lines:
        writer = csv.DictWriter(lines, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    record()
