"""No command removes or replaces a file that tpuvp did not write, and limits end in a message."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from support import ENDLESS, SOURCE, SUBTRACT, TPUVP, ScratchTest

# Each writes the files after it in the folder out.
COMMANDS = {
    "run m.mlir --vcd --html --timeline --log-commands": (
        "report.json result0.npy wave.vcd wave.gtkw wave.colours wave.sucl report.html"
        " timeline.pftrace commands.log"
    ),
    "run layers.csv": "layers.csv report.json",
    "sweep m.mlir": "sweep.csv sweep.html",
    "calibrate times.csv --fit core.launch_ns --tries 2": "chip.toml errors.csv",
    "fleet fleet.toml": "fleet.json",
    "serve serving.toml": "requests.csv serving.json",
    "rtl out --chip edge --set mxu.rows=4 --set mxu.cols=4 --no-synthesis": (
        "tpuvp_array.sv tpuvp_array_tb.sv tpuvp_array_tb.hex rtl.json"
    ),
    "sdk out": "tpu.h tpu.ld tpu_isa.h",
}


class UsersFilesTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(SOURCE / "tests/released/0.1", self.folder, dirs_exist_ok=True)
        self.write("m.mlir", SUBTRACT)
        self.write("times.csv", "program,latency_us\nm.mlir,2\n")

    def test_a_users_file_is_kept_and_the_command_refused(self) -> None:
        for command, names in COMMANDS.items():
            for name in names.split():
                with self.subTest(command=command, name=name):
                    mine = self.write(f"out/{name}", "mine")
                    self.assertIn(f"{name}: was not", self.tpuvp(*command.split(), status=2))
                    self.assertEqual((os.listdir("out"), mine.read_text()), ([name], "mine"))
                shutil.rmtree("out")

    def test_a_command_replaces_its_own_files_until_they_are_edited(self) -> None:
        for command, names in COMMANDS.items():
            with self.subTest(command=command):
                self.tpuvp(*command.split())
                self.tpuvp(*command.split())
                edited = Path("out", names.split()[0])
                edited.write_bytes(mine := edited.read_bytes() + b"\n")
                self.assertIn("has changed since", self.tpuvp(*command.split(), status=2))
                self.assertEqual(edited.read_bytes(), mine)
            shutil.rmtree("out")

    def test_files_that_a_run_does_not_write_stay(self) -> None:
        names = ["report.html", "result2024.npy", "wave.vcd"]
        names += ["report.json.older", "result0.npy.partial"]
        mine = [self.write(f"out/{name}", "mine") for name in names]
        for _ in range(2):
            self.tpuvp("run", "m.mlir")
        self.assertEqual({path.read_text() for path in mine}, {"mine"})

    def test_the_first_releases_report_proves_what_its_run_wrote(self) -> None:
        self.tpuvp("run", "m.mlir", "--out", "other")
        mine = self.write("out/report.html", "mine")
        for stored in "report.json", "other/result0.npy":
            shutil.copy(stored, "out")
        shutil.copy("other/result0.npy", "out/result1.npy")
        self.tpuvp("run", "m.mlir", "--timing-only")
        left = {".tpuvp-files", "report.json", mine.name, "result1.npy"}
        self.assertEqual(set(os.listdir("out")), left)

    def test_no_two_commands_share_a_folder(self) -> None:
        os.mkdir("out")
        self.addCleanup(os.close, held := os.open("out", os.O_RDONLY))
        fcntl.flock(held, fcntl.LOCK_EX)
        for command in COMMANDS:
            self.assertIn("another command is writing", self.tpuvp(*command.split(), status=2))

    def test_compile_and_asm_keep_what_they_did_not_write(self) -> None:
        for _ in range(2):
            self.tpuvp("compile", "m.mlir")
            self.tpuvp("asm", "m.s")
        self.write("m.s", tuned := Path("m.s").read_text().replace("\n", "\n# Tuned\n", 1))
        self.assertIn("m.s: is not as tpuvp wrote", self.tpuvp("compile", "m.mlir", status=2))
        self.tpuvp("compile", "m.mlir", "-o", "m.s", status=2)
        self.assertIn("is no ELF", self.tpuvp("asm", "instructions.s", "-o", "m.s", status=2))
        self.assertEqual(Path("m.s").read_text(), tuned)
        self.tpuvp("compile", "m.mlir", "--chip", "chip.toml", "-o", "chip.toml", status=2)
        shutil.copy("/bin/true", "m.elf")
        self.assertIn("not built with tpuvp", self.tpuvp("asm", "m.s", status=2))

    def limited(self, limit: str, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["prlimit", limit, TPUVP, *words], capture_output=True, text=True)

    def test_a_limit_on_the_size_of_files_is_an_error(self) -> None:
        self.write("spin.s", "_start:\n  j _start\n")
        in_a_run = "run spin.s --log-instructions --max-cycles 1000000"
        for command in *COMMANDS, "compile m.mlir", "asm instructions.s", in_a_run:
            done = self.limited("--fsize=200", *command.split())
            self.assertEqual(done.returncode, 2, command)
            self.assertIn("File too large", done.stderr, command)
            self.assertNotIn("E549", done.stdout + done.stderr)

    def test_a_closed_pipe_is_an_error(self) -> None:
        self.write("talks.s", ENDLESS.replace("j spin", "j _start"))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([TPUVP, "run", "talks.s"], **pipes) as child:
            child.stdout.close()
            self.assertIn(b"Broken pipe", child.stderr.read())
            self.assertEqual(child.wait(), 2)
