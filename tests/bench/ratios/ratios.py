"""Prints tpuvp's host time against OpenBLAS and QEMU, and how it scales, as the tables of
docs/studies/performance.md. Exits 1 if a limit is missed, and 2 if a case cannot run."""

import argparse
import contextlib
import functools
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import workloads
from workloads import HERE, Words

WORK_FACTOR = 10
MAX_TIME_FACTOR = 12
MAX_MEMORY_FACTOR = 1.1
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader",
          "--mca", "oob_tcp_if_include", "lo", "-np", "2"]


class CaseError(Exception):
    pass


class Cost(NamedTuple):
    processor_s: float
    wall_s: float
    peak_mib: float
    output: str


class Row(NamedTuple):
    cells: list[str]
    holds: bool = True


def children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: Words) -> Cost:
    # Through GNU time, since the peak of Python's own child is never below Python's.
    processor_before, wall_before = children_s(), time.monotonic()
    done = subprocess.run(["time", "--format=%M", "--output=peak_kib", *command],
                          stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise CaseError(f"{' '.join(command)} failed:\n{done.stderr}")
    return Cost(children_s() - processor_before, time.monotonic() - wall_before,
                int(Path("peak_kib").read_text()) / 1024, done.stdout)


@functools.cache
def sgemm() -> tuple[float, str]:
    seconds, kernel = measure([sys.executable, str(HERE / "sgemm.py")]).output.split()
    return float(seconds), kernel


class Bench:
    def __init__(self, tpuvp: Path, repeats: int) -> None:
        self.tpuvp = str(tpuvp.resolve())
        self.repeats = repeats
        self.long_runs: dict[tuple[str, ...], tuple[Cost, int]] = {}

    def command(self, words: Words) -> Words:
        return [self.tpuvp, "run", *words, "--quiet", "--out", "out"]

    def best(self, command: Words) -> Cost:
        return min(measure(command) for _ in range(self.repeats))

    def run(self, words: Words) -> Cost:
        return self.best(self.command(words))

    def once(self, words: Words, launcher: Sequence[str] = ()) -> tuple[Cost, int]:
        """With its cycles, for what takes too long to repeat."""
        command = (*launcher, *self.command(words))
        if command not in self.long_runs:
            cost = measure(list(command))
            cycles = json.loads(Path("out/report.json").read_text())["cycles"]
            self.long_runs[command] = cost, cycles
        return self.long_runs[command]

    def pod(self, *flags: str, launcher: Sequence[str] = ()) -> tuple[Cost, int]:
        return self.once([*workloads.all_reduce(4, (16, 16, 16), 4096), *flags], launcher)


def ratio_row(work: str, cost: Cost, ratio: float, limit: float, unit: str) -> Row:
    return Row([work, f"{cost.processor_s:.3g} s", f"{cost.peak_mib:,.0f} MiB",
                f"{ratio:.3g} x {unit}", f"{limit:g}"], ratio <= limit)


def against_sgemm(work: str, cost: Cost, limit: float) -> Row:
    return ratio_row(work, cost, cost.processor_s / sgemm()[0], limit, "sgemm")


def scalar_row(bench: Bench) -> Row:
    words = workloads.scalar(1000)
    ours, qemu = bench.run(words), bench.best(["qemu-riscv64", *words])
    if ours.output != qemu.output:
        raise CaseError(f"tpuvp printed {ours.output!r}, and QEMU {qemu.output!r}")
    return ratio_row("Scalar code", ours, ours.processor_s / qemu.processor_s, 6, "QEMU")


def pod_row(bench: Bench) -> Row:
    cost, _ = bench.pod()
    row = against_sgemm("4 MiB all-reduce on 4,096 chips", cost, 25)
    row.cells[-1] += ", in 1,024 MiB"
    return Row(row.cells, row.holds and cost.peak_mib <= 1024)


def folded_row(bench: Bench) -> Row:
    (cost, cycles), (_, whole_cycles) = bench.pod("--fast"), bench.pod()
    if abs(cycles / whole_cycles - 1) > 0.01:
        raise CaseError(f"--fast counts {cycles} cycles, and the whole run {whole_cycles}")
    return against_sgemm("The same with `--fast`", cost, 0.5)


def threads_row(bench: Bench) -> Row:
    work, limit = "The same on two threads", 1.1
    if len(os.sched_getaffinity(0)) < 2:
        return Row([work, "", "", "skipped: there is one processor", f"{limit:g}"])
    command = bench.command([*workloads.matmul_with_values(4096), "--threads", "2"])
    cost = min((measure(command) for _ in range(bench.repeats)), key=lambda each: each.wall_s)
    return ratio_row(work, cost, cost.wall_s / sgemm()[0], limit, "sgemm, in wall time")


def ranks_row(bench: Bench) -> Row:
    work, limit = "The same on two MPI ranks", 0.75
    if shutil.which("mpirun") is None:
        return Row([work, "", "", "skipped: mpirun is not installed", f"{limit:g}"])
    (one, cycles_of_one), (two, cycles_of_two) = bench.pod(), bench.pod(launcher=MPIRUN)
    if cycles_of_one != cycles_of_two:
        raise CaseError(f"one rank counts {cycles_of_one} cycles, and two {cycles_of_two}")
    return ratio_row(work, two, two.wall_s / one.wall_s, limit, "one rank's wall time")


def scaling(work: str, size: int, write: Callable[[int], Words],
            memory_is_flat: bool) -> Callable[[Bench], Row]:
    def row(bench: Bench) -> Row:
        small, large = (bench.run(write(amount)) for amount in (size, WORK_FACTOR * size))
        time_factor = large.processor_s / small.processor_s
        memory_factor = large.peak_mib / small.peak_mib
        return Row(
            [f"{size:,} to {WORK_FACTOR * size:,} {work}",
             f"{small.processor_s:.2f} to {large.processor_s:.2f} s", f"{time_factor:.1f}",
             f"{small.peak_mib:.0f} to {large.peak_mib:.0f} MiB",
             f"{memory_factor:.2f}" if memory_is_flat else "may grow"],
            time_factor <= MAX_TIME_FACTOR
            and (memory_factor <= MAX_MEMORY_FACTOR or not memory_is_flat))
    return row


Cases = dict[str, Callable[[Bench], Row]]

RATIOS: Cases = {
    "values": lambda bench: against_sgemm(
        "4096-cubed bf16 with values", bench.run(workloads.matmul_with_values(4096)), 2),
    "threads": threads_row,
    "timing": lambda bench: against_sgemm(
        "The same, timing only", bench.run(workloads.matmul(4096)), 0.04),
    "llama": lambda bench: against_sgemm(
        "Llama-3 8B prefill of 2,048 tokens", bench.run(workloads.llama_prefill(32)), 2),
    "scalar": scalar_row,
    "pod": pod_row,
    "ranks": ranks_row,
    "folded": folded_row,
    "training": lambda bench: against_sgemm(
        "Llama-3 70B training step on 256 chips, `--fast`",
        bench.once(workloads.llama_70b_step())[0], 60),
}

SCALING: Cases = {
    "layers": scaling("layers of the Llama prefill", 3, workloads.llama_prefill, True),
    "iterations": scaling("turns of a loop", 2000, workloads.loop, True),
    "rows": scaling("rows of a matmul", 65536, workloads.matmul, True),
    "bytes": scaling("MiB all-reduced on 64 chips", 16,
                     lambda mib: workloads.all_reduce(mib, (4, 4, 4), 64), True),
    "instructions": scaling("rounds of scalar code", 200, workloads.scalar, True),
    "elements": scaling("rows of a matmul with values", 2048,
                        lambda m: workloads.matmul_with_values(m, 2048), False),
    "operations": scaling("dense layers, unrolled", 100, workloads.unrolled_layers, False),
    # From more chips than the host's cache holds, or the factor would measure that.
    "chips": scaling("chips, all-reducing in fours", 768,
                     lambda chips: workloads.all_reduce(4, (8, chips // 32, 4), 4), False),
}

TABLES = [
    (["Case", "Work", "Time", "Memory", "Ratio", "Limit"], RATIOS),
    (["Case", "Work", "Time", f"Factor (limit {MAX_TIME_FACTOR})", "Memory",
      f"Factor (limit {MAX_MEMORY_FACTOR})"], SCALING),
]


def print_cells(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_tables(bench: Bench, names: list[str]) -> list[str]:
    """Returns the cases that miss a limit."""
    missed = []
    for header, cases in TABLES:
        chosen = [name for name in cases if name in names or not names]
        if not chosen:
            continue
        print_cells(header)
        print("|---" * len(header) + "|")
        for name in chosen:
            row = cases[name](bench)
            print_cells([f"`{name}`", *row.cells])
            missed += [] if row.holds else [name]
        print()
    if sgemm.cache_info().currsize > 0:
        print("One sgemm takes {:.3g} s, in OpenBLAS's {} kernel.".format(*sgemm()))
    return missed


def main() -> int:
    names = [*RATIOS, *SCALING]
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE",
                        help=f"all by default, or some of: {', '.join(names)}")
    parser.add_argument("--repeats", type=int, default=3, metavar="N",
                        help="take the quickest of this many runs (default 3)")
    parser.add_argument("--tpuvp", type=Path, default=HERE.parents[2] / "build/tpuvp",
                        metavar="FILE", help="measure another binary")
    options = parser.parse_args()
    for name in set(options.cases).difference(names):
        parser.error(f"there is no case {name}; the cases are {', '.join(names)}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    bench = Bench(options.tpuvp, options.repeats)
    try:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            missed = print_tables(bench, options.cases)
    except (CaseError, OSError, subprocess.CalledProcessError) as error:
        print(error, file=sys.stderr)
        return 2
    print(f"Over the limit: {', '.join(missed)}." if missed else "No limit is missed.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
