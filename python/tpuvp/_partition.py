"""Turns an automatically sharded module into one `shard_map`, which is what tpuvp compiles.

XLA's own partitioner does the work, on a CPU client made for the purpose, so the user needs no
devices. The module is taken just after that pass: later ones fuse it and widen its bf16 for the
CPU. None of this is public in JAX, which is why the package names the versions that it suits.
"""

import contextlib
import ctypes
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax._src.interpreters.mlir import make_ir_context
from jax.extend.mlir import hlo_to_stablehlo
from jaxlib import xla_client
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import sdy

from tpuvp._errors import InputError

# The CPU's compiler must find something to call for a Pallas kernel, though it never will.
_NO_KERNEL = ctypes.CFUNCTYPE(None)(lambda: None)
xla_client.register_custom_call_target("tpu_custom_call", jax.ffi.pycapsule(_NO_KERNEL), "cpu")


def partitioned(text: str) -> str:
    """Returns the text itself if it is for one chip or already partitioned."""
    with make_ir_context(), ir.Location.unknown():
        whole = ir.Module.parse(text)
        main = ir.SymbolTable(whole.operation)["main"]
        chips = whole.operation.attributes["mhlo.num_partitions"].value
        mesh = max([*_meshes(whole), [chips]], key=math.prod)
        if math.prod(mesh) == 1 or not main.type.results or _is_one_shard_map(main, len(mesh)):
            return text
        if not jax.config.jax_use_shardy_partitioner:
            raise InputError("a sharded function needs jax_use_shardy_partitioner, JAX's default")
        # XLA may shard a value over part of an axis; every such part is a set of these.
        axes = [factor for size in mesh for factor in _prime_factors(size)]
        per_chip, executable = _run_partitioner(text, math.prod(mesh))
        module = ir.Module.parse(_wrapper_text(main, per_chip, axes, executable))
        _inline(per_chip, module)
        return str(module.operation.get_asm(enable_debug_info=True))


def _meshes(module: Any) -> list[list[int]]:
    meshes = [sdy.MeshAttr(op.mesh) for op in module.body if isinstance(op, sdy.MeshOp)]
    return [[sdy.MeshAxisAttr(axis).size for axis in mesh.axes] for mesh in meshes]


def _is_one_shard_map(main: Any, axis_count: int) -> bool:
    *work, _ = main.entry_block.operations
    return (
        len(work) == 1
        and isinstance(work[0], sdy.ManualComputationOp)
        and len(sdy.ManualAxesAttr(work[0].manual_axes)) == axis_count
    )


def _prime_factors(number: int) -> list[int]:
    if number == 1:
        return []
    factor = next(n for n in range(2, number + 1) if number % n == 0)
    return [factor, *_prime_factors(number // factor)]


@contextlib.contextmanager
def _logs_silenced() -> Iterator[None]:
    """The CPU's compiler logs an error for each Pallas kernel, whose convention it deprecates."""
    level = jax.config.jax_logging_level
    jax.config.update("jax_logging_level", "CRITICAL")
    try:
        yield
    finally:
        # JAX's default. Its usual setting, NOTSET, would leave XLA's level as it is.
        jax.config.update("jax_logging_level", "WARNING")
        jax.config.update("jax_logging_level", level)


def _run_partitioner(text: str, chips: int) -> tuple[Any, Any]:
    """Returns the module that each chip runs, and an executable that knows the shardings."""
    # Nothing is run, so one device can stand for every chip.
    client = xla_client.make_cpu_client(num_devices=1)
    options = xla_client.CompileOptions()
    options.num_partitions = chips
    options.device_assignment = xla_client.DeviceAssignment.create(np.zeros((1, chips), int))
    build = options.executable_build_options
    build.use_spmd_partitioning = build.use_shardy_partitioner = True
    build.allow_spmd_sharding_propagation_to_parameters = [True]
    build.allow_spmd_sharding_propagation_to_output = [True]
    with tempfile.TemporaryDirectory(prefix="tpuvp-") as folder:
        options.env_option_overrides = [
            ("xla_dump_to", folder),
            ("xla_dump_hlo_pass_re", "spmd-partitioning"),
            ("xla_dump_large_constants", True),  # Or they are left out, and read back as noise.
            ("xla_enable_rgv3_materialization", False),
            ("xla_backend_optimization_level", 0),  # These two save time on the CPU's code.
            ("xla_cpu_use_fusion_emitters", False),
        ]
        try:
            with _logs_silenced() if "@tpu_custom_call" in text else contextlib.nullcontext():
                executable = client.compile_and_load(text, client.devices() * chips, options)
        except jax.errors.JaxRuntimeError as error:
            raise InputError(f"XLA cannot partition the function: {error}") from error
        (dump,) = Path(folder).glob("*.after_spmd-partitioning.*.txt")
        hlo = xla_client.hlo.hlo_module_from_text(dump.read_text(encoding="utf-8"))
    return ir.Module.parse(hlo_to_stablehlo(hlo.as_serialized_hlo_module_proto())), executable


def _sharding_text(proto: Any, rank: int, axes: list[int]) -> str:
    """Finds the mesh axes along each dimension, from which chip holds which tile."""
    sharding = xla_client.HloSharding.from_proto(proto)
    names: list[list[str]] = [[] for _ in range(rank)]
    if not sharding.is_replicated():
        tiles = sharding.tile_assignment_dimensions()
        tile_of_chip = np.unravel_index(np.argsort(sharding.tile_assignment_devices()), tiles)
        for dimension in range(rank):
            tile = tile_of_chip[dimension].reshape(axes)
            steps = [int(np.diff(tile, axis=axis).flat[0]) for axis in range(len(axes))]
            along = sorted(map(int, np.flatnonzero(steps)), key=lambda axis: -steps[axis])
            expected = np.zeros(axes, int)
            for axis in along:
                expected = expected * axes[axis] + np.indices(axes)[axis]
            if np.any(tile != expected):
                raise InputError(f"the sharding {sharding} does not follow the axes of one mesh")
            names[dimension] = [f'"axis{axis}"' for axis in along]
    return "<@chips, [" + ", ".join("{" + ", ".join(each) + "}" for each in names) + "]>"


def _wrapper_text(main: Any, per_chip: Any, axes: list[int], executable: Any) -> str:
    """A module whose main is like `main`, and calls @per_chip inside one manual computation."""
    whole, shard = main.type, ir.SymbolTable(per_chip.operation)["main"].type

    def shardings(protos: Any, types: Any) -> str:
        pairs = zip(protos, types, strict=True) if types else ()
        return ", ".join(_sharding_text(proto, each.rank, axes) for proto, each in pairs)

    def values(prefix: str, types: Any) -> str:
        return ", ".join(f"%{prefix}{n}" for n in range(len(types)))

    def listed(types: Any) -> str:
        return ", ".join(map(str, types))

    arguments = [f"%a{n}: {each.type} {each.location}" for n, each in enumerate(main.arguments)]
    results = [
        f"{each} {{jax.result_info = {attributes['jax.result_info']}}}"
        for each, attributes in zip(whole.results, main.result_attrs, strict=True)
    ]
    return f"""
      module attributes {{mhlo.num_partitions = {math.prod(axes)} : i32}} {{
        sdy.mesh @chips = <[{listed(f'"axis{n}"={size}' for n, size in enumerate(axes))}]>
        func.func public @main({listed(arguments)}) -> ({listed(results)}) {{
          {values("r", whole.results)} = sdy.manual_computation({values("a", whole.inputs)})
              in_shardings=[{shardings(executable.get_parameter_shardings(), whole.inputs)}]
              out_shardings=[{shardings(executable.get_output_shardings(), whole.results)}]
              manual_axes={{{listed(f'"axis{n}"' for n in range(len(axes)))}}}
              ({listed(f"%b{n}: {each}" for n, each in enumerate(shard.inputs))}) {{
            {values("s", shard.results)} =
                func.call @per_chip({values("b", shard.inputs)}) : {shard}
            sdy.return {values("s", shard.results)} : {listed(shard.results)}
          }} : {whole}
          return {values("r", whole.results)} : {listed(whole.results)}
        }}
        func.func private @per_chip{shard}
      }}"""


def _inline(per_chip: Any, module: Any) -> None:
    """Puts the body of `per_chip`'s main in place of the call, which would prefix every name."""
    symbols = ir.SymbolTable(module.operation)
    call = symbols["main"].entry_block.operations[0].body.blocks[0].operations[0]
    main = ir.SymbolTable(per_chip.operation)["main"]
    for argument, operand in zip(main.arguments, call.operands, strict=True):
        argument.replace_all_uses_with(operand)
    *work, end = main.entry_block.operations
    for op in work:
        op.move_before(call)
    for result, value in zip(call.results, end.operands, strict=True):
        result.replace_all_uses_with(value)
    for spent in call, main, symbols["per_chip"]:
        spent.erase()
    for op in list(per_chip.body):
        module.body.append(op)
