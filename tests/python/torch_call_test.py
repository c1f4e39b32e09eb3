"""PyTorch modules, against PyTorch's own results."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils import _pytree as pytree

import tpuvp
from support import ScratchTest

EXACT = {"compiler.f32_matmul_passes": 6}


class Function(nn.Module):
    def __init__(self, function: Any) -> None:
        super().__init__()
        self.function = function

    def forward(self, *arguments: Any) -> Any:
        return self.function(*arguments)


class TorchCallTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        torch.manual_seed(0)

    def check(self, module: nn.Module, *arguments: Any) -> tpuvp.Result:
        result = tpuvp.run(module.eval(), *arguments, overrides=EXACT)
        got, got_structure = pytree.tree_flatten(result.outputs)
        wanted, wanted_structure = pytree.tree_flatten(module(*arguments))
        self.assertEqual(got_structure, wanted_structure)
        for a, b in zip(got, wanted, strict=True):
            if isinstance(b, torch.Tensor):
                np.testing.assert_allclose(a, b.detach().numpy(), atol=2e-5, rtol=1e-4, strict=True)
            else:
                self.assertEqual(a, b)
        return result

    def test_arguments_and_outputs_keep_their_structure(self) -> None:
        def function(x: Any, times: int, rest: Any, unused: Any) -> Any:
            return {"a": x * times, "b": (None, 3, [rest["y"].argmax(), x])}

        self.check(Function(function), torch.randn(2, 3), 2, {"y": torch.randn(4)}, torch.ones(1))

    def test_convolutions_and_their_regions(self) -> None:
        x = torch.randn(2, 4, 9, 9)
        module = nn.Sequential(
            nn.Conv2d(4, 8, 3, padding=1, padding_mode="reflect"),
            nn.Sequential(nn.BatchNorm2d(8, momentum=1), nn.SiLU(), nn.Conv2d(8, 8, 3, groups=2)),
            nn.AvgPool2d(3, 2, 1, count_include_pad=False),
            nn.ConvTranspose2d(8, 6, 3, 2, 1, 1, groups=2),
            nn.GroupNorm(2, 6),
            nn.Upsample(scale_factor=2, mode="bilinear"),
        )
        module(x)  # Gives the batch norm real statistics.
        regions = self.check(module, x).report["regions"]
        self.assertIn("1.2", [region["name"].split("/")[0] for region in regions])

    def test_attention_and_recurrence(self) -> None:
        x = torch.randn(2, 5, 16)
        self.check(nn.TransformerEncoderLayer(16, 4, 32, batch_first=True), x)
        self.check(nn.LSTM(16, 8, batch_first=True, bidirectional=True), x[:1])

    def test_aligned_corners_of_a_fractional_size(self) -> None:
        module = nn.Upsample(scale_factor=1.7, mode="bilinear", align_corners=True)
        self.check(module, torch.randn(1, 2, 3, 4))

    def test_a_branch_on_data(self) -> None:
        module = Function(lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)))
        self.check(module, -torch.ones(3))

    def test_timing_only_takes_the_same_cycles(self) -> None:
        module, x = nn.Linear(64, 64).bfloat16().eval(), torch.randn(8, 64).bfloat16()
        timed = tpuvp.run(module, x, timing_only=True)
        self.assertIsNone(timed.outputs)
        self.assertEqual(timed.report["cycles"], tpuvp.run(module, x).report["cycles"])

    def test_what_cannot_run_is_an_input_error(self) -> None:
        x = torch.randn(4, 3)
        for module, cause in [
            (nn.Dropout(), r"model\.eval\(\)"),
            (nn.BatchNorm1d(3), r"model\.eval\(\)"),
            (Function(torch.nonzero).eval(), "NonZero"),
            (Function(lambda x: x if x.sum() > 0 else -x).eval(), "cannot export"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(tpuvp.InputError, cause):
                tpuvp.run(module, x)
