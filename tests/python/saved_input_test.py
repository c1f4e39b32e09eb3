"""Files as people, their editors and NumPy itself save them."""

import itertools
import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from support import SUBTRACT, ScratchTest

ASSEMBLY = "# Exits.\n.globl _start\n_start:\n  li a0, 0\n  li a7, 93\n  ecall\n"
C = "#include <tpu.h>\nint main(void) {\n  return 0;\n}\n"
LAYERS = "Layer,M,N,K\nfirst,8,16,32\nsecond,4,8,16\n"

# Each is a file's name and text, and the words that read it.
FORMATS = {
    "k.s": (ASSEMBLY, ["run"]),
    "k.c": (C, ["run"]),
    "m.mlir": (SUBTRACT, ["run"]),
    "layers.csv": (LAYERS, ["run"]),
    "scenario.toml": ('format = 1\nprogram = "plain.s"\nchip = "v4"\n', ["run"]),
    "chip.toml": ('extends = "v4"\n[core]\nlaunch_ns = 77\n', ["run", "plain.s", "--chip"]),
    "times.csv": ("program,latency_us\nplain.s,2.5\n", ["calibrate"]),
}

TABLE_HABITS: dict[str, Callable[[str], str]] = {
    "semicolons": lambda text: text.replace(",", ";").replace("2.5", "2,5"),
    "tabs": lambda text: text.replace(",", "\t"),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "spaces": lambda text: text.replace(",", " , "),
    "a header in capitals": lambda text: re.sub(r"\A.*", lambda line: line[0].upper(), text),
    "a title and empty rows": lambda text: "Études, 2024\n\n" + text.replace("\n", "\n,,\n"),
}


class SavedInputTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("plain.s", ASSEMBLY)

    def outcome(self, words: list[str], name: str, contents: str) -> object:
        self.tpuvp(*words, self.write(name, contents), "--out", "résultats 1")
        if words == ["calibrate"]:
            return Path("résultats 1/errors.csv").read_text().splitlines()[1].split(",")[2:]
        report = json.loads(Path("résultats 1/report.json").read_text())
        return report["cycles"], report["macs"], report["instructions"]

    def test_text_from_windows_gives_the_same_result(self) -> None:
        for name, (text, words) in FORMATS.items():
            with self.subTest(name):
                saved = "\ufeff\r\n" + text.replace("\n", " \r\n\r\n").rstrip()
                self.assertEqual(
                    self.outcome(words, "Copie n°2 de " + name.upper(), saved),
                    self.outcome(words, name, text),
                )

    def test_utf16_is_refused_by_name(self) -> None:
        for (name, (text, words)), order in itertools.product(FORMATS.items(), ("le", "be")):
            self.write(name, ("\ufeff" + text).encode("utf-16-" + order))
            self.assertRegex(self.tpuvp(*words, name, status=2), f"^{name}:1: .*UTF-16")

    def test_tables_from_spreadsheets_give_the_same_result(self) -> None:
        for name in "layers.csv", "times.csv":
            text, words = FORMATS[name]
            clean = self.outcome(words, name, text)
            for habit, change in TABLE_HABITS.items():
                with self.subTest(name=name, habit=habit):
                    self.assertEqual(self.outcome(words, name, change(text)), clean)

    def test_a_mistake_is_placed_on_its_line_as_an_editor_counts(self) -> None:
        for name, right, wrong, line in [
            ("k.s", "ecall", "ecal", 6),
            ("m.mlir", "subtract", "substract", 2),
            ("layers.csv", "4,8", "four,8", 3),
            ("scenario.toml", "chip", "Chip", 3),
            ("scenario.toml", "= 1", '= "1"', 1),
            ("chip.toml", "launch_ns", "Launch_NS_", 3),
            ("times.csv", "2.5", "soon", 2),
        ]:
            text, words = FORMATS[name]
            self.write(name, "\ufeff" + text.replace(right, wrong).replace("\n", "\r\n"))
            self.assertRegex(self.tpuvp(*words, name, status=2), f"^{name}:{line}: ")

    def test_files_find_each_other_in_folders_with_spaces_and_accents(self) -> None:
        self.write("mes noyaux/en-tête 1.inc", "\ufeff.equ STATUS, 0\r\n")
        self.write("mes noyaux/é.s", '.include "en-tête 1.inc"\n' + ASSEMBLY)
        self.write("mes noyaux/en-tête 1.h", "#define STATUS 0\r\n")
        self.write("mes noyaux/é.c", '#include "en-tête 1.h"\n' + C.replace("0", "STATUS"))
        self.write("mes puces/aînée.toml", 'extends = "v4"\n')
        self.write("mes puces/cadette 2.toml", 'extends = "aînée.toml"\n')
        for source in "é.s", "é.c":
            scenario = f'program = "../mes noyaux/{source}"\nchip = "../mes puces/cadette 2.toml"'
            self.tpuvp("run", self.write("scénarios 1/à.toml", scenario), "--html", "--vcd")
        chips = "mes puces/cadette 2.toml,v5e"
        self.tpuvp("sweep", "scénarios 1/à.toml", "--chip", chips, "--out", "étude 1")
        self.assertIn("mes puces/cadette 2.toml,ok,", Path("étude 1/sweep.csv").read_text())

    def test_arrays_in_every_version_order_and_type(self) -> None:
        x = np.arange(6).reshape(2, 3)
        np.save("y.npy", x > 2)
        model = self.write("m.mlir", SUBTRACT)
        versions = itertools.cycle([(1, 0), (2, 0), (3, 0)])
        for byte_order, kind, order in itertools.product("<>", ("f2", "f4", "f8", "i8"), "CF"):
            with open("entrée 1.NPY", "wb") as file:
                np.lib.format.write_array(file, x.astype(byte_order + kind, order), next(versions))
            self.tpuvp("run", model, "--input", "x=entrée 1.NPY", "--input", "y.npy")
            np.testing.assert_array_equal(np.load("out/result0.npy"), x - (x > 2))

    def test_a_timing_only_run_checks_the_files_that_it_does_not_read(self) -> None:
        run = "run", self.write("m.mlir", SUBTRACT), "--timing-only", "--input"
        np.save("x.npy", np.ones((2, 3)))
        np.save("turned.npy", np.ones((3, 2)))
        self.tpuvp(*run, "x=x.npy")
        self.assertIn("z.npy: cannot read it", self.tpuvp(*run, "x=z.npy", status=2))
        self.assertIn("has shape [3, 2]", self.tpuvp(*run, "x=turned.npy", status=2))
