"""Seeded checkpoints and tokens, which both the test and its recorder use."""

import json
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Shapes = dict[str, list[int]]

BATCH, TOKENS, VOCABULARY = 4, 12, 16
LEARNING_RATE = 0.01
DTYPES = {"float32": "F32", "int8": "I8", "uint8": "U8"}


def sequences() -> NDArray[np.int32]:
    """Each has one more token than is read, which is its last target."""
    return np.random.RandomState(0).randint(VOCABULARY, size=(BATCH, TOKENS + 1)).astype(np.int32)


def weights(shapes: Shapes, seed: int = 1) -> dict[str, Floats]:
    random = np.random.RandomState(seed)
    near_one = {name: "norm" in name or "scalar" in name for name in shapes}
    return {
        name: (0.25 * random.standard_normal(shapes[name]) + near_one[name]).astype(np.float32)
        for name in sorted(shapes)
    }


def direction(shapes: Shapes, gradient_norms: dict[str, float]) -> dict[str, Floats]:
    """Along it, every tensor adds about as much to the loss's slope."""
    return {
        name: values / np.float32(gradient_norms.get(name, np.inf) + 1e-3)
        for name, values in weights(shapes, seed=2).items()
    }


def save(path: Path, tensors: dict[str, Floats]) -> None:
    header, data = {}, b""
    for name, values in tensors.items():
        header[name] = {
            "dtype": DTYPES[values.dtype.name],
            "shape": values.shape,
            "data_offsets": [len(data), len(data) + values.nbytes],
        }
        data += values.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
