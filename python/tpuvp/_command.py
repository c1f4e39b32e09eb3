"""Finds the tpuvp program and runs it."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tpuvp._errors import Error, InputError, ProgramError

# How long an interrupted run gets to finish its report and waveform.
_GRACE_SECONDS = 5


def find_binary(given: str | os.PathLike[str] | None) -> str:
    name = os.fspath(given or os.environ.get("TPUVP") or "tpuvp")
    found = shutil.which(os.path.expanduser(name))
    if found is None:
        raise Error(
            f"there is no program '{name}'; put tpuvp on PATH, "
            "or give its path in the variable TPUVP or as binary="
        )
    return os.path.abspath(found)


def printed_by(command: Sequence[str]) -> str:
    """Runs a command that simulates nothing."""
    child = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if child.returncode != 0:
        raise (InputError if child.returncode == 2 else Error)(child.stderr.strip())
    return child.stdout


def run_command(command: Sequence[str], folder: Path, out: Path) -> tuple[str, dict[str, Any]]:
    """Runs `tpuvp run` in a folder, and returns what it printed and the report it left in `out`."""
    # The ranks of a Python program under mpirun each have a simulation of their own.
    environment = {name: text for name, text in os.environ.items() if not name.startswith("OMPI_")}
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as child:
        try:
            printed, errors = child.communicate()
        except BaseException:
            _stop(child)
            raise
    status, message = child.returncode, errors.strip()
    if status == 2:
        raise InputError(message)
    if status not in (0, 1):
        how = f"signal {-status}" if status < 0 else f"status {status}"
        raise Error(f"tpuvp ended with {how}\n{message}".strip())
    report = json.loads((out / "report.json").read_bytes())
    if status == 1:
        raise ProgramError(message, report)
    return printed, report


def _stop(child: "subprocess.Popen[str]") -> None:
    # A notebook may interrupt its kernel alone, so the child is told too.
    child.send_signal(signal.SIGINT)
    try:
        child.communicate(timeout=_GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        pass
    finally:
        child.kill()
        child.wait()
