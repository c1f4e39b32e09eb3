"""A simulated chip, in the terms in which JAX describes a TPU to Pallas kernels."""

import dataclasses
import tomllib
from collections.abc import Mapping

# By how a chip file's description starts, the first that matches.
_KINDS = {
    "TPU v2": "TPU v2",
    "TPU v3": "TPU v3",
    "TPU v4i": "TPU v4 lite",
    "TPU v4": "TPU v4",
    "TPU v5p": "TPU v5",
    "TPU v6e": "TPU v6 lite",
    "TPU7x": "TPU7x",
}


@dataclasses.dataclass(frozen=True)
class Device:
    """By default a v5e, whose kind also stands for chips that JAX does not know."""

    kind: str = "TPU v5 lite"
    cores: int = 1
    sizes: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """Fields of Pallas's `TpuInfo`."""


def device_of(chip_file: str) -> Device:
    chip = tomllib.loads(chip_file)
    kinds = (kind for start, kind in _KINDS.items() if chip["description"].startswith(start))
    sizes = {
        "vmem_capacity_bytes": chip["vmem"]["size_kib"] << 10,
        "mxu_column_size": chip["mxu"]["cols"],
        "num_mxus": chip["mxu"]["count"],
    }
    return Device(next(kinds, Device.kind), chip["core"]["count"], sizes)
