"""What was stored with a release, or written against it, still works
(docs/reference/compatibility.md)."""

import json
import re
import runpy
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path

from support import SOURCE, ScratchTest


def leaves_of(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Each with its path, in which all items of a list are alike."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves_of(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from leaves_of(item, f"{path}[]")
    else:
        yield path, value


def fields_of(report: object) -> set[tuple[str, bool]]:
    """Each with whether it is text."""
    return {(path, isinstance(value, str)) for path, value in leaves_of(report)}


def read_json(path: str) -> dict:
    return json.loads(Path(path).read_text())


class ReleaseTest(ScratchTest):
    """In a copy of a release's files."""

    def open_release(self, name: str) -> None:
        shutil.copytree(SOURCE / "tests/released" / name, self.folder, dirs_exist_ok=True)

    def report_of(self, *words: str) -> dict:
        self.tpuvp("run", *words)
        return read_json("out/report.json")


class NamesTest(ReleaseTest):
    def test_the_sdk_keeps_its_names(self) -> None:
        self.tpuvp("sdk", "sdk")
        names = re.findall(r"\w+", "".join(path.read_text() for path in Path("sdk").glob("*.h")))
        for stored in SOURCE.glob("tests/released/*/sdk_names.txt"):
            self.assertEqual(set(stored.read_text().split()) - set(names), set())

    def test_commands_keep_their_options(self) -> None:
        for stored in SOURCE.glob("tests/released/*/options.txt"):
            for line in stored.read_text().splitlines():
                command, *options = line.split()
                offered = re.findall(r"-[\w-]+", self.tpuvp(command, "--help"))
                self.assertEqual(set(options) - set(offered), set(), command)


class December2026Test(ReleaseTest):
    def setUp(self) -> None:
        super().setUp()
        self.open_release("2026.12")

    def test_an_elf_on_its_reports_chip_keeps_its_bits_cycles_and_fields(self) -> None:
        for name in "pallas", "training":
            stored = read_json(f"{name}_report.json")
            report = self.report_of(f"{name}.elf", "--chip", f"{name}_report.json")
            self.assertEqual(report["cycles"], stored["cycles"])
            self.assertEqual(fields_of(stored) - fields_of(report), set())
            self.assertEqual(Path("out/result0.npy").read_bytes(),
                             Path(f"{name}_result0.npy").read_bytes())

    def test_an_exported_kernel_compiles_for_a_stored_chip(self) -> None:
        self.report_of("pallas.mlir", "--chip", "chip.toml")
        self.assertEqual(Path("out/result0.npy").read_bytes(),
                         Path("pallas_result0.npy").read_bytes())


class FirstReleaseTest(ReleaseTest):
    def setUp(self) -> None:
        super().setUp()
        self.open_release("0.1")

    def test_elfs_and_scenarios_give_their_results(self) -> None:
        self.assertIn("checked  y = ", self.tpuvp("run", "scenario.toml"))
        self.assertIn("checked  y = ", self.tpuvp("run", "sharded.toml"))
        self.assertIn("1 corrected", self.tpuvp("run", "faults.toml"))

    def test_a_layer_table_gives_its_work(self) -> None:
        self.assertEqual(self.report_of("layers.csv")["macs"], 16 * 32 * 64)

    def test_studies_open_their_files_and_keep_their_fields(self) -> None:
        self.tpuvp("fleet", "fleet.toml", "--out", "new")
        self.tpuvp("serve", "serving.toml", "--out", "new")
        self.tpuvp("rtl", "new", "--chip", "edge", "--no-synthesis")
        for name in "fleet.json", "serving.json", "rtl.json":
            lost = fields_of(read_json(name)) - fields_of(read_json(f"new/{name}"))
            self.assertEqual(lost, set(), name)

    def test_every_instruction_keeps_its_syntax_and_encoding(self) -> None:
        stored = self.tpuvp("disasm", "instructions.elf")
        self.tpuvp("asm", "instructions.s")
        self.assertEqual(self.tpuvp("disasm", "instructions.elf"), stored)

    def test_a_chip_file_keeps_every_value(self) -> None:
        chip = self.report_of("kernel.elf", "--chip", "chip.toml")["chip"]
        stored = tomllib.loads(Path("chip.toml").read_text())
        tables = {name: table for name, table in stored.items() if isinstance(table, dict)}
        self.assertEqual(set(leaves_of(tables)) - set(leaves_of(chip)), set())

    def test_a_report_keeps_its_fields_and_opens(self) -> None:
        stored = read_json("report.json")
        report = self.report_of("sharded.toml", "--critical-path")
        self.assertEqual(fields_of(stored) - fields_of(report), set())

        on_stored_chip = self.report_of("sharded.elf", "--chip", "report.json", "--timing-only")
        self.assertEqual(set(leaves_of(stored["chip"])) - set(leaves_of(on_stored_chip["chip"])),
                         set())
        self.tpuvp("run", "sharded.toml", "--set", "hbm.bandwidth_gb_s=100")
        self.assertRegex(self.tpuvp("diff", "report.json", "out"), r"bandwidth_gb_s +2765 +100")

    def test_a_report_as_the_chip_brings_its_topology(self) -> None:
        self.write("exit.s", "_start:\n  li a7, 93\n  ecall\n")
        for words, shape in ([], [2, 2, 2]), (["--topology", "1x2"], [1, 2]):
            report = self.report_of("exit.s", "--chip", "report.json", *words)
            self.assertEqual(report["topology"]["shape"], shape)

    def test_a_program_for_the_sdk_compiles_and_runs(self) -> None:
        Path("kernel.elf").unlink()
        self.tpuvp("asm", "kernel.c")
        self.assertIn("checked  y = ", self.tpuvp("run", "scenario.toml"))

    def test_a_python_program_runs(self) -> None:
        runpy.run_path(str(self.folder / "notebook.py"))
