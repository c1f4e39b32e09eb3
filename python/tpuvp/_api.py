"""The package's functions, which turn arrays into files and options into a command line."""

import dataclasses
import os
import re
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tpuvp._command import find_binary, printed_by, run_command
from tpuvp._device import Device, device_of
from tpuvp._errors import InputError
from tpuvp._jax_version import require_jax

_Path = str | os.PathLike[str]


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """What a run gave."""

    outputs: Any
    """NumPy arrays in the function's or module's own structure, or a list. None if timing-only."""
    dumps: dict[str, NDArray[Any]]
    """The intermediate tensors that were asked for, by name."""
    report: dict[str, Any]
    """The contents of report.json."""
    summary: str
    """What the firmware printed, then where the time went."""

    def __repr__(self) -> str:
        return self.summary.rstrip()


def export(
    function: Callable[..., Any],
    /,
    *arguments: Any,
    chip: _Path | None = None,
    overrides: Mapping[str, bool | float | str] | None = None,
    binary: _Path | None = None,
) -> str:
    """Returns the StableHLO text that `run` would run, partitioned if the function is sharded.

    Only the shapes, types and shardings of the arguments matter, unless they are static. The
    keywords are those of `run`, and matter only to Pallas kernels that ask what chip they are on.
    """
    if _is_torch_module(function):
        raise InputError("export takes a JAX function; save a module with torch.onnx.export")
    require_jax()
    from tpuvp._jax_call import JaxCall

    return JaxCall(function, arguments, _device(chip, overrides, binary)).stablehlo()


def run(
    program: Callable[..., Any] | _Path,
    /,
    *arguments: Any,
    chip: _Path | None = None,
    topology: str | Sequence[int] | None = None,
    overrides: Mapping[str, bool | float | str] | None = None,
    defines: Mapping[str, float | str] | None = None,
    timing_only: bool = False,
    fast: bool = False,
    dump: str | Sequence[str] = (),
    out: _Path | None = None,
    vcd: bool = False,
    html: bool = False,
    options: str | Sequence[str] = (),
    binary: _Path | None = None,
) -> Result:
    """Simulates a program, and returns its outputs and the report.

    Args:
        program: A JAX function, a `torch.nn.Module`, StableHLO text, or the path of anything that
            `tpuvp run` takes.
        arguments: The function's arguments. For text or a path: an array for each argument, or one
            dictionary of arrays by name; those that are not given are seeded random.
        chip: A shipped chip's name, or a chip file; v5e by default.
        topology: The torus, as "2x4" or (2, 4).
        overrides: Keys of the chip, such as {"hbm.bandwidth_gb_s": 400}.
        defines: Symbols for assembly or C, or a transformer's workload, such as {"tokens": 2048}.
        timing_only: Takes the same cycles without values, so that a function's arguments may be
            `jax.ShapeDtypeStruct`s.
        fast: With that, skips chips that do alike and loops that have settled.
        dump: Patterns for the JAX scopes whose tensors to return.
        out: A folder in which to keep the run's files.
        vcd: Writes a waveform there.
        html: Writes a page there that shows where the time went.
        options: More words for `tpuvp run`, such as ["--jitter", "1"].
        binary: The tpuvp program; by default the variable TPUVP, or else from PATH.

    Raises:
        InputError: The program, an argument or an option was refused.
        ProgramError: The simulated program failed.
        Error: There is no tpuvp program, or it was killed; or a function needs another JAX.
    """
    if (vcd or html) and out is None:
        raise InputError("vcd and html need a folder for their files; give out=")
    command = [find_binary(binary), "run", *_target_words(chip, topology, overrides or {})]
    flags = {"--timing-only": timing_only, "--fast": fast, "--vcd": vcd, "--html": html}
    command += [flag for flag, is_set in flags.items() if is_set]
    for name, value in (defines or {}).items():
        command.append(f"--define={name}={int(value) if isinstance(value, bool) else value}")
    command += [f"--dump={pattern}" for pattern in _words(dump)] + _words(options)

    # Files are named from inside the scratch folder, so that equal runs give equal reports.
    with tempfile.TemporaryDirectory(prefix="tpuvp-") as scratch:
        folder = Path(scratch)
        rebuild: Callable[[list[NDArray[Any]]], Any] = list
        if _is_torch_module(program):
            from tpuvp._torch_call import TorchCall

            module_call = TorchCall(cast(Any, program), arguments)
            module_call.save(folder / "model.onnx")
            arguments = module_call.arrays()
            program, rebuild = folder / "model.onnx", module_call.structure_of
        elif callable(program):
            require_jax()
            from tpuvp._jax_call import JaxCall

            call = JaxCall(program, arguments, _device(chip, overrides, binary))
            arguments = (call.small_arrays(),) if timing_only else call.arrays()
            program, rebuild = call.stablehlo(), call.pytree_of
        command += [_program_word(program, folder), *_input_words(arguments, folder)]
        kept = Path("." if out is None else os.path.abspath(out))
        summary, report = run_command([*command, f"--out={kept}"], folder, folder / kept)
        results = _saved(report["results"], folder / kept)
        dumps = dict(_saved(report["dumps"], folder / kept))
    if out is None:
        summary = re.sub(r"^  files .*\n\Z", "", summary, flags=re.MULTILINE)
    # A scenario may expect its program to fail.
    has_values = not report["timing_only"] and "failure" not in report
    return Result(rebuild([x for _, x in results]) if has_values else None, dumps, report, summary)


def _is_torch_module(program: object) -> bool:
    # Whoever has a module has imported PyTorch.
    return "torch" in sys.modules and isinstance(program, sys.modules["torch"].nn.Module)


def _saved(tensors: list[dict[str, Any]], folder: Path) -> list[tuple[str, NDArray[Any]]]:
    return [(each["name"], np.load(folder / each["file"])) for each in tensors if "file" in each]


def _words(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _device(
    chip: _Path | None, overrides: Mapping[str, object] | None, binary: _Path | None
) -> Device:
    if chip is None and not overrides:
        return Device()
    name, *settings = _target_words(chip or "v5e", None, overrides or {})
    command = [find_binary(binary), "chips", name.removeprefix("--chip="), *settings]
    return device_of(printed_by(command))


def _target_words(
    chip: _Path | None, topology: str | Sequence[int] | None, overrides: Mapping[str, object]
) -> list[str]:
    words = []
    if chip is not None:
        is_file = not isinstance(chip, str) or os.sep in chip or "." in chip
        words.append(f"--chip={os.path.abspath(chip) if is_file else chip}")
    if topology is not None:
        shape = topology if isinstance(topology, str) else "x".join(map(str, topology))
        words.append(f"--topology={shape}")
    for key, value in overrides.items():
        words.append(f"--set={key}={str(value).lower() if isinstance(value, bool) else value}")
    return words


def _program_word(program: _Path, folder: Path) -> str:
    if not isinstance(program, str) or ("\n" not in program and "func.func" not in program):
        path = Path(os.path.abspath(program))
        return path.name if path.parent == folder else str(path)
    (folder / "model.mlir").write_text(program, encoding="utf-8")
    return "model.mlir"


def _input_words(arguments: Sequence[Any], folder: Path) -> list[str]:
    if len(arguments) == 1 and isinstance(arguments[0], Mapping):
        named = [(f"{name}=", value) for name, value in arguments[0].items()]
    else:
        named = [("", value) for value in arguments]
    words = []
    for index, (prefix, value) in enumerate(named):
        file = f"argument{index}.npy"
        np.save(folder / file, _storable(value, index))
        words.append(f"--input={prefix}{file}")
    return words


def _storable(value: ArrayLike, index: int) -> NDArray[Any]:
    array = np.asarray(value)
    # A .npy file cannot name bf16, fp8 or int4, and float32 holds all their values.
    if array.dtype.type.__module__ == "ml_dtypes":
        return array.astype(np.float32)
    if array.dtype.kind not in "biufc":
        raise InputError(f"argument {index} has the dtype {array.dtype}; expected numbers")
    return array
