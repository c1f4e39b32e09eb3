"""Each family, however it is split, gives what transformers gave. $TPUVP is the program."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import checkpoints
import numpy as np
from checkpoints import BATCH, LEARNING_RATE, TOKENS, Floats
from numpy.testing import assert_allclose

LINES = Path(__file__).with_name("expected.jsonl").read_text().splitlines()
EXPECTED = {record["config"]["model_type"]: record for record in map(json.loads, LINES)}
WORDS = checkpoints.sequences()
TOPOLOGIES = {1: "1x1", 2: "1x2", 4: "2x2", 8: "2x4", 16: "4x4"}
SPLITS = ("data", "fsdp", "pipeline", "expert", "tensor")
FIRST_STEP = {
    "tokens": WORDS[:, :-1],
    "targets": WORDS[:, 1:],
    "step": np.int32(0),
    "learning_rate": np.float32(LEARNING_RATE),
}


def rounded_to_fp8(values: Floats) -> Floats:
    """E4M3 has four significant bits, and no step below 2^-9."""
    steps = np.exp2(np.maximum(np.frexp(values)[1] - 4, -9))
    return (np.round(values / steps) * steps).astype(np.float32)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.settings: list[str] = []
        self.shards_per_chip = 1

    def choose(self, family: str, **keys: Any) -> dict[str, Any]:
        expected: dict[str, Any] = EXPECTED[family]
        (self.folder / "config.json").write_text(json.dumps(expected["config"] | keys))
        self.weights = checkpoints.weights(expected["shapes"])
        return expected

    def launch(self, flags: list[str], defines: dict[str, Any]) -> subprocess.CompletedProcess[str]:
        defines = {"batch": BATCH, "tokens": TOKENS, "type": "f32"} | defines
        shards = int(np.prod([defines.get(split, 1) for split in SPLITS]))
        chips = max(shards // self.shards_per_chip, 1)
        return subprocess.run(
            [
                os.environ["TPUVP"],
                "run",
                "config.json",
                "--topology",
                TOPOLOGIES[chips],
                *flags,
                *self.settings,
                "--set",
                "compiler.f32_matmul_passes=6",
                *(f"-D{name}={value}" for name, value in defines.items()),
            ],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )

    def report(self, flags: list[str], **defines: Any) -> Any:
        process = self.launch(flags, defines)
        self.assertEqual(process.returncode, 0, process.stderr)
        return json.loads((self.folder / "out/report.json").read_text())

    def results(self, inputs: dict[str, Any], **defines: Any) -> dict[str, Floats]:
        checkpoints.save(self.folder / "model.safetensors", self.weights)
        for name, values in inputs.items():
            np.save(self.folder / f"{name}.npy", values)
        report = self.report(
            ["--weights", ".", *(f"--input={name}={name}.npy" for name in inputs)], **defines
        )
        return {
            result["name"].removeprefix("new."): np.load(self.folder / f"out/result{index}.npy")
            for index, result in enumerate(report["results"])
        }

    def prefill(self, **defines: Any) -> Floats:
        return self.results({"tokens": WORDS[:, :-1]}, query_block=8, **defines)["logits"]

    def decode(self, **defines: Any) -> Floats:
        before = self.results({"tokens": WORDS[:, :-2]}, tokens=TOKENS - 1, **defines)
        cache = {
            name: np.pad(values, [(0, 0)] * 3 + [(0, int(values.shape[3] == TOKENS - 1)), (0, 0)])
            for name, values in before.items()
            if name.startswith("cache.")
        }
        inputs = {"tokens": WORDS[:, -2], "position": np.int32(TOKENS - 1), **cache}
        return self.results(inputs, phase="decode", **defines)["logits"]


class Inference(Case):
    def test_prefill(self) -> None:
        for family in EXPECTED:
            with self.subTest(family):
                expected = self.choose(family)
                assert_allclose(self.prefill(), expected["logits"], atol=3e-4)

    def test_split_decode(self) -> None:
        plans: list[tuple[str, dict[str, Any]]] = [
            ("phi3", {"tensor": 4}),
            ("deepseek_v3", {"expert": 2, "tensor": 2}),
            ("gpt_oss", {"fsdp": 2, "tensor": 2}),
            ("llama4_text", {"expert": 4}),
            ("mixtral", {"pipeline": 2, "data": 2}),
            ("llama", {"microbatch": 2}),
            ("qwen3_moe", {"pipeline": 2}),
            ("deepseek_v3", {"expert": 4, "dispatch": "all_to_all"}),
        ]
        for family, plan in plans:
            with self.subTest(family):
                expected = self.choose(family)
                assert_allclose(self.decode(**plan), expected["logits"], atol=3e-4)

    def test_names_a_missing_or_misshapen_tensor(self) -> None:
        self.choose("mixtral")
        name = "model.layers.1.block_sparse_moe.experts.3.w2.weight"
        whole = self.weights.pop(name)
        for extra, cause in (
            ({}, f"has no tensor '{name}'"),
            ({name: whole.T}, f"'{name}' has the shape [64, 32]"),
        ):
            checkpoints.save(self.folder / "model.safetensors", self.weights | extra)
            process = self.launch(["--weights", "."], {})
            self.assertEqual(process.returncode, 2)
            self.assertIn(cause, process.stderr)

    def test_names_the_line_of_a_mistake_in_the_index(self) -> None:
        self.choose("llama")
        index = self.folder / "model.safetensors.index.json"
        index.write_text('{\n  "weight_map": {\n    "a": "b.safetensors",\n  }\n}\n')
        self.assertIn(index.name + ":4: ", self.launch(["--weights", "."], {}).stderr)


class Training(Case):
    def check_step(self, family: str, **plan: Any) -> None:
        expected = self.choose(family)
        after = self.results(FIRST_STEP, phase="train", query_block=8, **plan)
        assert_allclose(after.pop("loss"), expected["losses"][0], atol=1e-4)
        second = FIRST_STEP | after | {"step": np.int32(1)}
        assert_allclose(
            self.results(second, phase="train", **plan)["loss"], expected["losses"][1], atol=2e-3
        )

        # A step at no rate gives a checkpoint back in the program's own layout.
        still = FIRST_STEP | {"learning_rate": np.float32(0)}
        stages = plan.get("pipeline", 1)
        before = self.results(still, phase="train", pipeline=stages)
        self.weights = checkpoints.direction(expected["shapes"], expected["gradient_norms"])
        along = self.results(still, phase="train", pipeline=stages)
        slope = 0.0
        for name in (name for name in after if name.startswith("weights.")):
            gradient = 10 * after[name.replace("weights", "adam.mean", 1)]
            # Gemma-2's checkpoints count gains from 1.
            offset = float(family == "gemma2" and name.endswith("norm"))
            slope += float((gradient * (along[name] - offset)).sum())
            change = 0.01 * before[name] + gradient / (np.abs(gradient) + 1e-8)
            assert_allclose(
                after[name], before[name] - LEARNING_RATE * change, atol=1e-5, err_msg=name
            )
        assert_allclose(slope, expected["slope"], atol=2e-3)

    def test_one_chip(self) -> None:
        self.check_step("llama")

    def test_data_and_tensor(self) -> None:
        self.check_step("gemma4_text", data=2, tensor=2)

    def test_fsdp_in_microbatches(self) -> None:
        self.check_step("qwen2", fsdp=2, microbatch=1, remat="keep_projections")

    def test_latent_attention(self) -> None:
        self.check_step("deepseek_v3", expert=2, tensor=2, remat="keep_qkv", dispatch="shared")

    def test_sinks_and_biased_experts(self) -> None:
        self.check_step("gpt_oss", fsdp=2, tensor=2)

    def test_shared_experts(self) -> None:
        self.check_step("qwen2_moe", expert=2)
        self.check_step("llama4_text", tensor=4)

    def test_pipeline(self) -> None:
        self.check_step("mixtral", pipeline=2, fsdp=2, expert=2)

    def test_unlike_stages(self) -> None:
        self.check_step("deepseek_v3", pipeline=2, expert=2)

    def test_all_to_all(self) -> None:
        self.check_step("gpt_oss", fsdp=2, expert=2, tensor=2)
        self.check_step("llama4_text", data=2, expert=2)

    def test_two_cores_share_the_heads(self) -> None:
        self.settings = ["--chip", "v5p"]
        self.check_step("gemma2", tensor=2, microbatch=1)

    def test_a_shard_for_each_core(self) -> None:
        self.settings = ["--chip", "7x"]
        self.shards_per_chip = 2
        self.check_step("mixtral", fsdp=2, expert=2)


class Quantised(Case):
    def test_int_weights_equal_their_rounded_values(self) -> None:
        for form, largest, scale_type in ("int8", 127, np.float32), ("int4", 7, np.float16):
            self.choose("mistral")
            quantised = self.prefill(weights=form, tensor=2)
            for name in (name for name in self.weights if "_proj" in name):
                scales = (np.abs(self.weights[name]).max(1, keepdims=True) / largest).astype(
                    scale_type
                )
                self.weights[name] = (np.round(self.weights[name] / scales) * scales).astype(
                    np.float32
                )
            assert_allclose(quantised, self.prefill(), atol=3e-4)

    def test_an_mxfp4_checkpoint_equals_its_values(self) -> None:
        self.choose("gpt_oss")
        packed: dict[str, Any] = dict(self.weights)
        numbers = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6])
        random = np.random.RandomState(3)
        for name in [name for name in packed if name.endswith("_proj")]:
            experts, inputs, outputs = packed.pop(name).shape
            codes = random.randint(16, size=(experts, outputs, inputs // 32, 32)).astype(np.uint8)
            packed[name + "_blocks"] = codes[..., ::2] | codes[..., 1::2] << 4
            packed[name + "_scales"] = random.randint(122, 125, size=codes.shape[:3]).astype(
                np.uint8
            )
            values = numbers[codes] * np.exp2(packed[name + "_scales"][..., None] - np.float32(127))
            self.weights[name] = np.float32(
                values.reshape(experts, outputs, inputs).transpose(0, 2, 1)
            )
        plain = self.prefill()
        self.choose(
            "gpt_oss",
            quantization_config={
                "quant_method": "mxfp4",
                "modules_to_not_convert": ["model.layers.*.self_attn"],
            },
        )
        self.weights = packed
        assert_allclose(self.prefill(tensor=4), plain, atol=3e-4)

    def test_fp8_weights_equal_their_rounded_values(self) -> None:
        self.choose("mistral")
        quantised = self.prefill(weights="fp8")
        for name in (name for name in self.weights if "_proj" in name):
            scales = np.abs(self.weights[name]).max(1, keepdims=True) / 448
            self.weights[name] = rounded_to_fp8(self.weights[name] / scales) * scales
        assert_allclose(quantised, self.prefill(), atol=3e-4)

    def test_tiles_give_what_whole_operands_do(self) -> None:
        for family in "gpt_oss", "deepseek_v3":
            self.choose(family)
            self.settings = []
            whole = self.decode(weights="int4", cache="int8")
            self.settings = ["--set", "vmem.size_kib=64", "--set", "core.count=2"]
            assert_allclose(self.decode(weights="int4", cache="int8"), whole, atol=0.02)

    def test_a_cache_of_eight_bits(self) -> None:
        expected = self.choose("mistral")
        plain, narrow = (
            self.results({"tokens": WORDS[:, :-1]}, cache=form)["cache.sliding.k"]
            for form in ("plain", "fp8")
        )
        assert_allclose(narrow, rounded_to_fp8(plain))
        assert_allclose(self.decode(cache="int8"), expected["logits"], atol=0.05)


class TimingOnly(Case):
    def test_the_figures_of_a_step(self) -> None:
        self.choose("mistral")
        report = self.report(["--timing-only"], phase="train", fsdp=2)
        step = report["transformer"]
        matrices = 2 * (2 * 32 * 32 + 2 * 32 * 16 + 3 * 32 * 64)
        # A token meets the matrices, the logits' table and its sequence's keys and values, once
        # forward and twice backward.
        macs = 3 * BATCH * TOKENS * (matrices + 16 * 32 + 2 * 2 * TOKENS * 32)
        self.assertEqual(step["model_macs"], macs)
        assert_allclose(step["model_flops_utilisation"], macs / (2 * 4 * 128**2 * report["cycles"]))
        assert_allclose(step["tokens_per_s"], 1e6 * BATCH * TOKENS / report["time_us"])
        self.assertEqual(step["hbm_bytes"]["weights"], 4 * ((matrices + 2 * 16 * 32) // 2 + 5 * 32))
        self.assertTrue(0 < step["exposed_communication_us"] < report["time_us"])

    def test_an_all_to_all_sends_a_row_for_each_choice(self) -> None:
        self.choose("mixtral")
        report = self.report(["--timing-only"], expert=4, dispatch="all_to_all")
        macs = sum(region["macs"] for region in report["regions"] if "/experts." in region["name"])
        self.assertEqual(macs, 2 * BATCH * TOKENS * 2 * 3 * 32 * 64)
        kinds = {region["kind"] for region in report["regions"]}
        self.assertIn("all_to_all", kinds)
        self.assertNotIn("all_reduce", kinds)

    def test_gathers_and_scatters_hide_behind_the_layers(self) -> None:
        self.choose("llama", hidden_size=512, intermediate_size=2048, num_attention_heads=2)
        step = {"phase": "train", "type": "bf16", "tokens": 1024, "fsdp": 2}
        fast, slow = (
            self.report(["--timing-only", f"--set=ici.link_gb_s={rate}"], **step)["time_us"]
            for rate in (1000, 25)
        )
        # Half of each matrix crosses the link three times, at two bytes a weight.
        link_us = 3 * 2 * (4 * 512 * 512 + 3 * 512 * 2048) / 25e3
        self.assertLess(slow - fast, 0.4 * link_us)

    def test_a_microbatch_is_as_large_as_fits(self) -> None:
        self.choose("llama")
        for hbm_mib, sequences in (64, 4), (16, 2):
            flags = ["--timing-only", f"--set=hbm.size_mib={hbm_mib}"]
            report = self.report(
                flags, phase="train", data=2, batch=8, tokens=2048, layers=1, type="bf16"
            )
            self.assertIn(f"microbatch {sequences};", " ".join(report["notices"]))

    def test_balanced_routing_does_the_models_macs(self) -> None:
        self.choose("mixtral")
        report = self.report(["--timing-only"], expert=2)
        self.assertIn("routing is exactly balanced", " ".join(report["notices"]))
        macs = sum(region["macs"] for region in report["regions"] if "/experts." in region["name"])
        # Two layers, two experts a token, three matrices.
        self.assertEqual(macs, 2 * BATCH * TOKENS * 2 * 3 * 32 * 64)

    def test_skew_is_seeded_and_slows_the_busiest_chip(self) -> None:
        self.choose("mixtral")
        even, skewed, again = (
            self.report(["--timing-only"], expert=4, tokens=512, skew=skew)["cycles"]
            for skew in (0, 2, 2)
        )
        self.assertGreater(skewed, even)
        self.assertEqual(skewed, again)


if __name__ == "__main__":
    unittest.main()
