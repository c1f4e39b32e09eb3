#!/usr/bin/env python3
"""Runs the scenarios of scenarios/cim on v4i and on each compute-in-memory design, and prints the
figures behind docs/studies/mxu_designs.md."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = {"Prefill": "gpt3_prefill", "Decode": "gpt3_decode", "DiT": "dit_block"}
SCALESIM_TIMING = [
    "mxu.weight_double_buffering=false",
    "mxu.weight_rows_per_cycle=1",
    "mxu.wavefront_cells_per_cycle=1",
    "mxu.granule_rows=1",
]
DESIGNS: dict[str, tuple[str, list[str]]] = {
    "v4i": ("v4i", []),
    "v4i, SCALE-Sim's timing": ("v4i", SCALESIM_TIMING),
    **{
        f"{count} of {rows}x{cols}": (
            "cim",
            [f"mxu.count={count}", f"mxu.rows={rows}", f"mxu.cols={cols}"],
        )
        for rows, cols in ((8, 8), (16, 8), (16, 16))
        for count in (2, 4, 8)
    },
}


class Figures(NamedTuple):
    time_ms: float
    mxu_mj: float
    chip_mj: float
    area_mm2: float


def run(binary: Path, workload: str, chip: str, settings: list[str]) -> Figures:
    with tempfile.TemporaryDirectory() as out:
        command = [str(binary), "run", str(ROOT / f"scenarios/cim/{workload}.toml"), "--out", out]
        command += ["--chip", chip, *(f"--set={setting}" for setting in settings)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        report = json.loads(Path(out, "report.json").read_text())
    mxu_uj = report["energy"]["by_unit_uj"]["mxu"] + report["energy"]["mxu_static_uj"]
    return Figures(
        report["time_us"] / 1e3, mxu_uj / 1e3, report["energy_uj"] / 1e3, report["mxu_area_mm2"]
    )


def four_digits(figure: float) -> str:
    return f"{figure:.4g}" if figure < 1000 else f"{figure:.0f}"


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tpuvp", type=Path, default=ROOT / "build/tpuvp")
    binary = parser.parse_args().tpuvp

    columns = [f"{name} {unit}" for name in WORKLOADS for unit in ("ms", "MXU mJ", "chip mJ")]
    print_row(["MXUs", "mm2", *columns])
    print("|---" * (2 + len(columns)) + "|")
    for name, design in DESIGNS.items():
        runs = [run(binary, workload, *design) for workload in WORKLOADS.values()]
        cells = [four_digits(figure) for figures in runs for figure in figures[:3]]
        print_row([name, f"{runs[0].area_mm2:.1f}", *cells])


if __name__ == "__main__":
    main()
