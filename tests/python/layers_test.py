"""Each folder includes only its own layer and those before it (docs/internals/architecture.md)."""

import re
import unittest

from support import SOURCE

# The linker enforces most of this, but sees neither headers nor the folders within one target.
LAYERS = [
    "support",
    "traces",
    "models/arch",
    "firmware",
    "firmware/compiler/ir",
    "firmware/compiler/kernels",
    "firmware/compiler/frontends",
    "firmware/compiler/passes/",
    "firmware/compiler/backend",
    "firmware/compiler",
    "models/kernel",
    "models",
    "platform/system",
    "platform/analysis",
    "platform/run",
    "platform/embed",
    "platform/studies",
    "platform/cli",
]


def layer_of(path: str) -> int:
    return LAYERS.index(max((layer for layer in LAYERS if path.startswith(layer)), key=len))


class LayersTest(unittest.TestCase):
    def test_no_file_includes_a_later_layer(self) -> None:
        tops = {layer.split("/")[0] for layer in LAYERS}
        files = [file for top in tops for file in (SOURCE / top).rglob("*") if file.is_file()]
        includes = [
            (str(file.relative_to(SOURCE)), header)
            for file in files
            if file.suffix in (".cc", ".h")
            for header in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
            if header.split("/")[0] in tops
        ]
        self.assertGreater(len(includes), 1000)
        self.assertEqual([pair for pair in includes if layer_of(pair[0]) < layer_of(pair[1])], [])
