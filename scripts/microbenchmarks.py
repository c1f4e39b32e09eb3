#!/usr/bin/env python3
"""Runs the copy and link microbenchmarks for each row of tables of measurements, and prints the
errors that docs/studies/accuracy.md quotes. A table has one of three sets of columns.

Copies: chip, path, sending_cores, dmas_in_flight, and the line fixed_cycles + cycles_per_kib, which
is tried from min_bytes to max_bytes in steps of 4x. A path is like hbm_to_vmem, or starts with
core_to_core, ici_1hop or ici_2hop. Those three may be duplex, and answer with a signal unless they
end in pingpong.

Exchanges: chip, op, pattern, bytes, cycles. A pattern is ring, bidirectional_ring, offsets round
the square such as "1 3 2" or, with the op flows, pairs such as "0>3 1>3". The op barrier sends
nothing.

HBM copies: chip, bytes, latency_us. The time includes the launch, and every core copies that much.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
Row = dict[str, str]
Defines = dict[str, int | str]

# Which bits of mhartid a remote path's two ends differ in, on a 2x2 mesh of two-core chips.
PARTNERS = {"core_to_core": 0b001, "ici_1hop": 0b010, "ici_2hop": 0b110}
RINGS = {"ring": 1, "bidirectional_ring": 2}
CHIP_NAMES = {"v7x": "7x"}


class Comparison(NamedTuple):
    case: str
    measured: float
    simulated: float

    @property
    def error_percent(self) -> float:
        return 100 * (self.simulated / self.measured - 1)


class Simulator(NamedTuple):
    binary: Path
    settings: list[str]

    def run(self, program: str, chip: str, topology: str, defines: Defines) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as out:
            command = [str(self.binary), "run", str(ROOT / "firmware/examples" / program)]
            command += ["--chip", CHIP_NAMES.get(chip, chip), "--topology", topology]
            command += ["--timing-only", "--out", out]
            command += [f"-D{name}={value}" for name, value in defines.items()]
            command += [f"--set={setting}" for setting in self.settings]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            report = json.loads(Path(out, "report.json").read_text())
        return {field: report[field] for field in ("cycles", "time_us")}

    def cycles_a_round(self, program: str, chip: str, defines: Defines) -> float:
        """The difference of two runs, which leaves out the launch and the first rounds."""
        short, long = (self.run(program, chip, "2x2", defines | {"ROUNDS": n}) for n in (4, 8))
        return (long["cycles"] - short["cycles"]) / 4


def path_defines(path: str, senders: int) -> Defines:
    for prefix, partner in PARTNERS.items():
        if path.startswith(prefix):
            return {
                "SOURCE": "VMEM_BASE",
                "PARTNER": partner,
                "SENDERS": 1 | 1 << partner if "duplex" in path else (1 << senders) - 1,
                "ECHO": int(path.endswith("pingpong")),
            }
    source, destination = (f"{memory.upper()}_BASE" for memory in path.split("_to_"))
    return {"SOURCE": source, "DESTINATION": destination, "SENDERS": (1 << senders) - 1}


def compare_copy_line(simulator: Simulator, row: Row) -> Iterator[Comparison]:
    senders, copies = int(row["sending_cores"]), int(row["dmas_in_flight"])
    defines = path_defines(row["path"], senders) | {"COPIES": copies}
    size = int(row["min_bytes"])
    while 0 < size <= int(row["max_bytes"]):
        yield Comparison(
            f"{row['path']}, {senders} x {copies} x {size} B",
            float(row["fixed_cycles"]) + float(row["cycles_per_kib"]) * size / 1024,
            simulator.cycles_a_round("time_copies.s", row["chip"], defines | {"BYTES": size}),
        )
        size *= 4


def pattern_defines(op: str, pattern: str) -> Defines:
    if op == "barrier":
        return {}
    if pattern in RINGS:
        return {"RINGS": RINGS[pattern]}
    if op != "flows":
        offsets = "".join(pattern.removeprefix("one_shot:").split())
        return {"ADD": 1, **{f"FROM{source}": offsets for source in range(4)}}
    defines: Defines = {}
    for flow in pattern.split():
        source, destination = (int(position) for position in flow.split(">"))
        name = f"FROM{source}"
        defines[name] = f"{defines.get(name, '')}{(destination - source) % 4}"
    return defines


def compare_exchange(simulator: Simulator, row: Row) -> Iterator[Comparison]:
    defines = pattern_defines(row["op"], row["pattern"]) | {"BYTES": int(row["bytes"])}
    yield Comparison(
        f"{row['op']} {row['pattern']}, {row['bytes']} B",
        float(row["cycles"]),
        simulator.cycles_a_round("time_links.s", row["chip"], defines),
    )


def compare_hbm_copy(simulator: Simulator, row: Row) -> Iterator[Comparison]:
    # All cores copy, so that each has its own share of the chip's bandwidth.
    defines: Defines = {"DESTINATION": "HBM_BASE", "SENDERS": 0b11, "BYTES": int(row["bytes"])}
    yield Comparison(
        f"{row['chip']}, {row['bytes']} B",
        float(row["latency_us"]),
        simulator.run("time_copies.s", row["chip"], "1x1", defines)["time_us"],
    )


# By the first of these columns that a table has.
KINDS: dict[str, Callable[[Simulator, Row], Iterator[Comparison]]] = {
    "path": compare_copy_line,
    "pattern": compare_exchange,
    "latency_us": compare_hbm_copy,
}


def compare_table(simulator: Simulator, table: Path) -> Iterator[Comparison]:
    reader = csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines(), restval="")
    columns = [column for column in KINDS if column in (reader.fieldnames or [])]
    if not columns:
        raise ValueError(f"{table}:1: needs one of the columns {', '.join(KINDS)}")
    for row in reader:
        try:
            yield from KINDS[columns[0]](simulator, row)
        except KeyError as error:
            raise ValueError(f"{table}:1: has no column {error}") from error
        except (ValueError, subprocess.CalledProcessError) as error:
            raise ValueError(f"{table}:{reader.line_num}: {error}") from error


def print_table(table: Path, comparisons: list[Comparison], every_case: bool) -> None:
    if not comparisons or any(comparison.measured <= 0 for comparison in comparisons):
        raise ValueError(f"{table}: needs at least one row, and times above 0")
    for comparison in comparisons if every_case else []:
        case, measured, simulated = comparison
        print(f"  {case:<52}{measured:>12.1f}{simulated:>12.1f}{comparison.error_percent:>+8.1f}%")
    errors = sorted(abs(comparison.error_percent) for comparison in comparisons)
    print(
        f"{table.name}: {len(errors)} cases, median error {statistics.median(errors):.1f}%, "
        f"90th percentile {errors[len(errors) * 9 // 10]:.1f}%, worst {errors[-1]:.1f}%"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", type=Path, nargs="+", metavar="TABLE.csv")
    parser.add_argument("--tpuvp", type=Path, default=ROOT / "build/tpuvp")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--cases", action="store_true", help="print each case's times and error")
    options = parser.parse_args()
    simulator = Simulator(options.tpuvp, options.set)
    try:
        for table in options.tables:
            print_table(table, list(compare_table(simulator, table)), options.cases)
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
