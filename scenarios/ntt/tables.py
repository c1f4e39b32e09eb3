#!/usr/bin/env python3
"""Prints the tables behind docs/studies/ntt.md from runs' reports.
Usage: tables.py TPUVP [RUN OPTION]..."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Region = dict[str, Any]


def run(scenario: str, **defines: int) -> Region:
    """The region of the transforms, and the MACs that one core's arrays could do in its time."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.argv[1], "run", str(Path(__file__).with_name(f"{scenario}.toml"))]
        command += [f"--define={name}={value}" for name, value in defines.items()]
        subprocess.run([*command, "--timing-only", "-q", "--out", out, *sys.argv[2:]], check=True)
        report = json.loads(Path(out, "report.json").read_text())
    region: Region = next(each for each in report["regions"] if each["name"] == "transform")
    mxu = report["chip"]["mxu"]
    cells = mxu["count"] * mxu["rows"] * mxu["cols"]
    region["peak_macs"] = region["cycles"] * cells * mxu["int8_rows_per_cycle"]
    return region


def row(*cells: object) -> None:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|")


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def ratio(a: float, b: float) -> str:
    return f"{a / b:.2f}"


def compare_arrays() -> None:
    header("Points", "Stock", "Multi-precision", "Speed-up", "Vector cycles", "Energy", "Alone")
    for log_points in range(12, 17):
        batch = 1 << (22 - log_points)
        stock, multi, stock_alone, multi_alone = (
            run(scenario, LOG_POINTS=log_points, BATCH=count)
            for count in (batch, 1)
            for scenario in ("stock", "multi_precision")
        )
        row(
            f"2^{log_points}",
            round(stock["cycles"] / batch),
            round(multi["cycles"] / batch),
            ratio(stock["cycles"], multi["cycles"]),
            ratio(stock["busy_cycles"]["vector"], multi["busy_cycles"]["vector"]),
            ratio(stock["dynamic_energy_uj"], multi["dynamic_energy_uj"]),
            ratio(stock_alone["cycles"], multi_alone["cycles"]),
        )


def compare_reductions() -> None:
    header("Batch", "Rows used", "Occupancy", "Lazy", "Eager", "Slow-down", "Vector cycles")
    for batch in (1, 8, 32, 128, 256):
        lazy, eager = run("small_lazy", BATCH=batch), run("small_eager", BATCH=batch)
        row(
            batch,
            f"{lazy['macs'] / lazy['padded_macs']:.1%}",
            f"{lazy['macs'] / lazy['peak_macs']:.1%}",
            lazy["cycles"],
            eager["cycles"],
            ratio(eager["cycles"], lazy["cycles"]),
            ratio(eager["busy_cycles"]["vector"], lazy["busy_cycles"]["vector"]),
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    compare_arrays()
    compare_reductions()
