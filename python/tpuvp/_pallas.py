"""Lowers Pallas kernels for a TPU that is not there, and writes them as text that needs no JAX."""

import base64
import contextlib
import dataclasses
import json
import re
import threading
from collections.abc import Iterator
from typing import Any
from unittest import mock

import jax
from jax._src.interpreters.mlir import make_ir_context
from jax._src.pallas.mosaic import lowering, tpu_info
from jaxlib.mlir import ir
from jaxlib.mlir.passmanager import PassManager
from jaxlib.mosaic.python import tpu

from tpuvp._device import Device

# JAX keeps what it has traced, and a kernel may choose its blocks by the chip.
_TRACED_FOR = jax.make_user_context()
_PATCHING = threading.RLock()
_CONFIGURATION = re.compile(r'backend_config = "\{\\22custom_call_config\\22: [^"]*"')


@contextlib.contextmanager
def attached(device: Device) -> Iterator[None]:
    """Makes JAX, and kernels that ask `jax.devices()` or `get_tpu_info()`, see this chip.

    An abstract mesh could say the same, but a `shard_map` replaces it with the function's own.
    """
    info = tpu_info._get_tpu_info_impl(tpu_info.chip_version_from_device_kind(device.kind), 1)
    info = dataclasses.replace(info, num_cores=device.cores, **device.sizes)
    primitives = {primitive for rules in lowering.lowering_rules.values() for primitive in rules}
    with (
        _PATCHING,
        _TRACED_FOR(repr(device)),
        # Or an operation would get the Python line of the first one like it.
        mock.patch.object(lowering, "_uncacheable_primitives", primitives),
        mock.patch.object(jax.Device, "device_kind", device.kind),
        mock.patch.object(jax.Device, "num_cores", device.cores, create=True),
        mock.patch.object(tpu_info, "get_device_kind", lambda: device.kind),
        mock.patch.object(tpu_info, "_get_tpu_info_impl", lambda *_: info),
    ):
        yield


def with_kernels_apart(text: str) -> tuple[str, str]:
    """Returns the module with a name in place of each kernel's bytecode, and the named kernels."""
    names: dict[str, str] = {}

    def named(match: re.Match[str]) -> str:
        return f'backend_config = "{names.setdefault(match[0], f"kernel{len(names)}")}"'

    module = _CONFIGURATION.sub(named, text)
    return module, "".join(_kernel_text(name, attribute) for attribute, name in names.items())


def _kernel_text(name: str, attribute: str) -> str:
    with make_ir_context() as context:
        tpu.register_dialect(context)
        context.allow_unregistered_dialects = True
        configuration = json.loads(ir.Attribute.parse(attribute.partition(" = ")[2]).value)
        module = ir.Module.parse(base64.b64decode(configuration["custom_call_config"]["body"]))
        PassManager.parse("builtin.module(mosaic-serde{serialize=false})").run(module.operation)
        module.operation.attributes["sym_name"] = ir.StringAttr.get(name)
        for key, value in _options(configuration).items():
            module.operation.attributes[f"tpuvp.{key}"] = ir.Attribute.parse(str(int(value)))
        text: str = module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    # All the modules of a file share its aliases.
    text = re.sub(r'"(?:[^"\\]|\\.)*"|#(?=(?:loc|map)\d*\b)', lambda m: _prefixed(m, name), text)
    return text.replace('"builtin.module"', '"tpuvp.kernel"', 1)


def _prefixed(match: re.Match[str], name: str) -> str:
    return f"#{name}_" if match[0] == "#" else match[0]


def _options(configuration: dict[str, Any]) -> dict[str, int]:
    """Those that change what a kernel does, or whether it may run."""
    keys = ("has_communication", "collective_id", "skip_device_barrier", "disable_bounds_checks")
    call = configuration["custom_call_config"]
    options = {key: call[key] for key in keys if key in call}
    for memory in configuration.get("scoped_memory_configs", ()):
        options["vmem_limit_bytes"] = memory["size"]
    return options
