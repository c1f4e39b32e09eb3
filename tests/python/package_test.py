"""The package with NumPy alone."""

import os
import re
import shutil
import signal
import subprocess
import threading
import time
import venv
from pathlib import Path
from unittest import mock

import numpy as np

import tpuvp
from support import ENDLESS, SOURCE, SUBTRACT, TPUVP, ScratchTest

X = np.arange(6, dtype=np.float32).reshape(2, 3)


class PackageTest(ScratchTest):
    def test_text_takes_arrays_in_order_or_by_name(self) -> None:
        for arguments in (X * X, X.tolist()), ({"y": X, "x": X * X},):
            (difference,) = tpuvp.run(SUBTRACT, *arguments).outputs
            np.testing.assert_array_equal(difference, X * X - X, strict=True)
        self.assertEqual(os.listdir(), [])

    def test_another_jax_is_refused_with_the_versions_that_suit(self) -> None:
        (wanted,) = re.findall(r'jax = \["(.*)"\]', (SOURCE / "python/pyproject.toml").read_text())
        with mock.patch.dict("sys.modules", jax=mock.Mock(__version__="0.4.30")):
            for function in tpuvp.run, tpuvp.export:
                with self.assertRaisesRegex(tpuvp.Error, f"needs {wanted}.*0.4.30"):
                    function(abs, X)

    def test_equal_runs_give_equal_reports(self) -> None:
        first, second = (tpuvp.run(SUBTRACT, X, X, chip="v5p") for _ in range(2))
        self.assertEqual(first.report, second.report)
        self.assertIn("on v5p", repr(first))
        self.assertNotIn("report.json", first.summary)

    def test_a_rank_of_an_mpi_program_runs_by_itself(self) -> None:
        program = self.write("tpuvp", '#!/bin/sh\necho "${OMPI_COMM_WORLD_SIZE-1}" >&2\nexit 2\n')
        program.chmod(0o755)
        self.enterContext(mock.patch.dict(os.environ, OMPI_COMM_WORLD_SIZE="4"))
        with self.assertRaisesRegex(tpuvp.InputError, "^1$"):
            tpuvp.run(SUBTRACT, binary=program)

    def test_paths_start_from_the_working_folder(self) -> None:
        self.write("modèle 1.mlir", SUBTRACT)
        self.write("ma puce.toml", 'extends = "v4"\ncore.clock_mhz = 123\n')
        result = tpuvp.run("modèle 1.mlir", chip="ma puce.toml", out="là", vcd=True, html=True)
        self.assertEqual(result.report["chip"]["core"]["clock_mhz"], 123)
        self.assertLessEqual({"report.html", "result0.npy", "wave.vcd"}, set(os.listdir("là")))

    def test_options_reach_the_run(self) -> None:
        result = tpuvp.run(
            SOURCE / "scenarios/network/tensor_parallel.mlir",
            chip="v5p",
            topology=(2, 4),
            overrides={"hbm.bandwidth_gb_s": np.float32(400.5), "ici.wrap_together": False},
            timing_only=True,
            options=["--critical-path"],
        )
        self.assertIsNone(result.outputs)
        self.assertEqual(result.report["topology"]["chips"], 8)
        self.assertEqual(result.report["chip"]["hbm"]["bandwidth_gb_s"], 400.5)
        self.assertIs(result.report["chip"]["ici"]["wrap_together"], False)
        self.assertIn("critical_path", result.report)

    def test_defines_reach_a_transformer(self) -> None:
        model = SOURCE / "scenarios/transformers/tiny.json"
        short, long = (tpuvp.run(model, defines={"tokens": n}, timing_only=True) for n in (8, 16))
        self.assertGreater(long.report["macs"], short.report["macs"])

    def test_bad_input_raises_with_its_cause(self) -> None:
        for cause, call in {
            "model.mlir:2: .*substract": lambda: tpuvp.run(SUBTRACT.replace("subt", "subst")),
            r"shape \[3, 2\], but 'y'": lambda: tpuvp.run(SUBTRACT, X, X.T),
            "argument 1 has the dtype object": lambda: tpuvp.run(SUBTRACT, X, None),
            "unknown chip 'v9'": lambda: tpuvp.run(SUBTRACT, chip="v9"),
            "absent.mlir: cannot read it": lambda: tpuvp.run("absent.mlir"),
            "give out=": lambda: tpuvp.run(SUBTRACT, vcd=True),
        }.items():
            with self.subTest(cause), self.assertRaisesRegex(tpuvp.InputError, cause):
                call()

    def test_a_failed_program_raises_with_its_report(self) -> None:
        with self.assertRaisesRegex(tpuvp.ProgramError, "^[^(].*cycles") as caught:
            tpuvp.run(SUBTRACT, options=["--max-cycles", "10"])
        self.assertEqual(caught.exception.report["failure"]["kind"], "cycle_limit")
        self.assertIsNone(tpuvp.run(SOURCE / "scenarios/tutorial/race.toml").outputs)

    def test_the_program_comes_from_the_argument_the_variable_or_the_path(self) -> None:
        self.addCleanup(os.environ.update, PATH=os.environ["PATH"])
        os.environ.update(PATH=str(Path(TPUVP).parent), TPUVP="absent")
        with self.assertRaisesRegex(tpuvp.Error, "no program 'absent'"):
            tpuvp.run(SUBTRACT)
        report = tpuvp.run(SUBTRACT, binary=os.path.relpath(TPUVP)).report
        del os.environ["TPUVP"]
        self.assertEqual(tpuvp.run(SUBTRACT).report, report)

    def test_an_interrupt_of_python_alone_stops_the_run(self) -> None:
        def interrupt_once_running() -> None:
            while not (self.folder / "out").exists():
                time.sleep(0.01)
            time.sleep(0.2)
            os.kill(os.getpid(), signal.SIGINT)

        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, previous)
        threading.Thread(target=interrupt_once_running, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            tpuvp.run(
                self.write("endless.s", ENDLESS), out="out", options="--max-cycles=9000000000"
            )
        with self.assertRaises(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)

    def test_pip_installs_it_offline_and_it_needs_no_jax(self) -> None:
        shutil.copytree(SOURCE / "python", "source")  # pip leaves its build files there.
        venv.create("venv", system_site_packages=True)
        python = ["venv/bin/python", "-I"]
        install = ["-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "./source"]
        subprocess.run(python + install, check=True)
        script = (
            "import importlib.metadata as m, importlib.resources as r, sys, tpuvp\n"
            "assert r.files(tpuvp).joinpath('py.typed').is_file() and 'jax' not in sys.modules\n"
            "assert tpuvp.run(sys.argv[1]).report['tpuvp_version'] == m.version('tpuvp')\n"
        )
        self.assertEqual(subprocess.run([*python, "-c", script, SUBTRACT]).returncode, 0)
