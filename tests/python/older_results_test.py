"""Bad input never costs an older run's results, and a run that dies never passes them off."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from support import ENDLESS, SUBTRACT, TPUVP, ScratchTest

SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGKILL
# Takes seconds to assemble.
SLOW_TO_BUILD = ".rept 2000\n.rept 2000\n.set n, 1\n.endr\n.endr\n" + ENDLESS


def contents() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path("out").glob("[!.]*")}


class OlderResultsTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("m.mlir", SUBTRACT)
        self.write("broken.mlir", SUBTRACT.replace("subtract", "substract"))
        self.write("endless.s", ENDLESS)

    def kill(self, words: list[str], number: int, is_due: Callable[[], object]) -> None:
        # A shell starts its background jobs with SIGINT ignored.
        command = ["env", "--default-signal=INT", TPUVP, *words]
        with subprocess.Popen(command, stdout=self.enterContext(open("printed", "w"))) as child:
            try:
                deadline = time.monotonic() + 30
                while not is_due():
                    self.assertTrue(child.poll() is None and time.monotonic() < deadline)
                    time.sleep(0.002)
                child.send_signal(number)
                self.assertIn(child.wait(30), (-number, 128 + number))
            finally:
                child.kill()

    def test_bad_input_changes_nothing(self) -> None:
        self.tpuvp("run", "m.mlir", "--vcd", "--html")
        self.tpuvp("sweep", "m.mlir", "--chip", "v4,v5e")
        self.write("times.csv", "program,latency_us\nm.mlir,2\n")
        self.tpuvp("calibrate", "times.csv")
        before = contents()
        for command in "run", "sweep":
            for words in [
                ["absent.mlir"],
                ["broken.mlir"],
                ["m.mlir", "--input", "x=absent.npy"],
                ["m.mlir", "--chip", "v9"],
                ["m.mlir", "--set", "mxu.rows=0"],
                ["m.mlir", "--topology", "2y2"],
            ]:
                with self.subTest(command=command, words=words):
                    self.tpuvp(command, *words, status=2)
                    self.assertEqual(contents(), before)
        self.tpuvp("run", "m.mlir", "--wave-chips", "9", status=2)
        self.write("times.csv", "program,latency_us\nbroken.mlir,2\n")
        self.tpuvp("calibrate", "times.csv", status=2)
        self.assertEqual(contents(), before)

    def test_a_failed_run_or_sweep_leaves_only_its_own(self) -> None:
        self.tpuvp("run", "m.mlir", "--vcd", "--html")
        self.tpuvp("run", "m.mlir", "--max-cycles", "10", status=1)
        self.assertEqual(list(contents()), ["report.json"])
        self.assertEqual(json.loads(contents()["report.json"])["status"], "failed")
        self.tpuvp("sweep", "m.mlir")
        self.tpuvp("sweep", "m.mlir", "--max-cycles", "10", status=1)
        self.assertRegex(contents()["sweep.csv"], rb"\A.*\nfailed,.*\n\Z")

    def test_a_run_killed_while_it_builds_has_set_them_aside(self) -> None:
        self.write("slow.s", SLOW_TO_BUILD)
        for number in SIGNALS:
            self.tpuvp("run", "m.mlir")
            before = contents()
            self.assertEqual(set(before), {"report.json", "result0.npy"})
            self.kill(["run", "slow.s"], number, Path("out/result0.npy.older").exists)
            self.assertEqual(contents(), {name + ".older": kept for name, kept in before.items()})

    def test_a_run_killed_while_it_simulates_leaves_no_result(self) -> None:
        for number in SIGNALS:
            self.tpuvp("run", "m.mlir", "--vcd", "--html")
            self.kill(["run", "endless.s"], number, Path("printed").read_text)
            if number == signal.SIGINT:
                self.assertEqual(list(contents()), ["report.json"])
                self.assertEqual(json.loads(contents()["report.json"])["status"], "interrupted")
            else:
                self.assertEqual({Path(name).suffix for name in contents()}, {".older"})

    def test_a_killed_sweep_has_set_them_aside(self) -> None:
        for number in SIGNALS:
            self.tpuvp("sweep", "m.mlir")
            self.assertEqual(set(os.listdir("out")), {"sweep.csv", "sweep.html", ".tpuvp-files"})
            self.kill(["sweep", "endless.s"], number, Path("out/sweep.unfinished").exists)
            self.assertEqual(
                set(contents()), {"sweep.csv.older", "sweep.html.older", "sweep.unfinished"}
            )

    def test_a_sweep_does_not_resume_once_its_firmware_has_changed(self) -> None:
        self.write("kernels/k.s", '.include "body.inc"\n')
        self.write("kernels/body.inc", "_start:\n  li a7, 93\n  ecall\n")
        self.write("scenarios/s.toml", 'program = "../kernels/k.s"\n')
        journal = Path("out/sweep.unfinished")
        launches = ",".join(map(str, range(1000, 1500)))
        sweep = ["sweep", "scenarios/s.toml", "--set", "core.launch_ns=" + launches]
        self.kill(sweep, signal.SIGKILL, lambda: journal.exists() and " ." in journal.read_text())
        self.write("kernels/body.inc", "_start:\n  li a0, 1\n  li a7, 93\n  ecall\n")
        self.tpuvp(*sweep[:-1], "core.launch_ns=1000,1001,1002,1003", status=1)

    def test_a_run_never_replaces_what_it_reads(self) -> None:
        np.save("ones.npy", np.ones((2, 3)))
        self.tpuvp("run", "m.mlir", "--input", "ones.npy", "--input", "ones.npy", "--chip", "v4")
        again = "--input", "x=out/result0.npy", "--input", "ones.npy", "--chip", "out/report.json"
        before = contents()
        self.assertIn("is an input and an output", self.tpuvp("run", "m.mlir", *again, status=2))
        self.assertEqual(contents(), before)
        self.assertIn("on v4", self.tpuvp("run", "m.mlir", *again, "--out", "next"))
        np.testing.assert_array_equal(np.load("next/result0.npy"), -np.ones((2, 3)))
