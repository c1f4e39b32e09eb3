"""Writes expected.jsonl: what transformers 5 and PyTorch compute for a model of each family."""

import json
import tempfile
from pathlib import Path
from typing import Any

import checkpoints
import safetensors.numpy
import torch
import transformers

SMALL = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": checkpoints.VOCABULARY,
    "pad_token_id": None,
    "bos_token_id": None,
    "eos_token_id": None,
}
EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 16}
WINDOW = {"use_sliding_window": True, "sliding_window": 5}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 16}
MODELS: dict[str, dict[str, Any]] = {
    "llama": {"attention_bias": True, "mlp_bias": True, "rope_scaling": YARN},
    "mistral": {"sliding_window": 5},
    "qwen2": WINDOW | {"max_window_layers": 1, "tie_word_embeddings": True},
    "qwen3": {
        "head_dim": 4,
        "max_position_embeddings": 8,
        "rope_scaling": {"rope_type": "dynamic", "factor": 2.0},
    },
    "gemma": {"head_dim": 4},
    "gemma2": {"head_dim": 4, "sliding_window": 5, "attn_logit_softcapping": 0.5},
    "gemma3_text": {
        "head_dim": 4,
        "sliding_window": 5,
        "sliding_window_pattern": 2,
        "query_pre_attn_scalar": 4,
        "rope_scaling": {"rope_type": "linear", "factor": 8.0},
    },
    "gemma4_text": {
        "head_dim": 4,
        "global_head_dim": 8,
        "sliding_window": 5,
        "hidden_size_per_layer_input": 0,
        "attention_k_eq_v": True,
        "num_global_key_value_heads": 1,
    },
    "phi3": {
        "partial_rotary_factor": 0.75,
        "max_position_embeddings": 32,
        "original_max_position_embeddings": 8,
        "rope_scaling": {
            "type": "longrope",
            "short_factor": [1, 1, 1],
            "long_factor": [1.5, 2, 3],
            "original_max_position_embeddings": 8,
        },
    },
    "mixtral": {"num_local_experts": 4},
    "qwen2_moe": EXPERTS | WINDOW | {"num_experts": 6, "shared_expert_intermediate_size": 24},
    "qwen3_moe": EXPERTS | {"num_experts": 4, "norm_topk_prob": True, "mlp_only_layers": [0]},
    "deepseek_v3": EXPERTS
    | {
        "n_routed_experts": 8,
        "n_group": 2,
        "topk_group": 1,
        "first_k_dense_replace": 1,
        "num_key_value_heads": 4,
        "q_lora_rank": 12,
        "kv_lora_rank": 16,
        "qk_rope_head_dim": 4,
        "qk_nope_head_dim": 8,
        "v_head_dim": 6,
        "attention_bias": True,
        "rope_scaling": YARN | {"mscale": 1.0, "mscale_all_dim": 0.7},
    },
    "gpt_oss": {
        "num_local_experts": 4,
        "num_experts_per_tok": 2,
        "head_dim": 8,
        "sliding_window": 5,
    },
    "llama4_text": {
        "num_local_experts": 4,
        "head_dim": 8,
        "intermediate_size_mlp": 48,
        "attention_chunk_size": 5,
        "no_rope_layer_interval": 2,
        "interleave_moe_layer_step": 2,
        "floor_scale": 3,
        "attn_scale": 0.5,
    },
}


def as_saved(model: Any, folder: Path) -> dict[str, checkpoints.Floats]:
    model.save_pretrained(folder)
    return safetensors.numpy.load_file(folder / "model.safetensors")


def record(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    (folder / "config.json").write_text(json.dumps(config))
    fresh = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.from_pretrained(folder)
    )
    shapes = {name: list(values.shape) for name, values in as_saved(fresh, folder).items()}
    safetensors.numpy.save_file(
        checkpoints.weights(shapes), folder / "model.safetensors", {"format": "pt"}
    )
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager")
    words = torch.from_numpy(checkpoints.sequences()).long()

    def forward() -> tuple[Any, Any]:
        logits = model(words[:, :-1]).logits
        return logits, torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), words[:, 1:].flatten()
        )

    logits, loss = forward()
    loss.backward()
    torch.optim.AdamW(model.parameters(), lr=checkpoints.LEARNING_RATE).step()
    losses = [loss.item(), forward()[1].item()]
    for tensor in (*model.parameters(), *model.buffers()):
        tensor.data = torch.zeros_like(tensor) if tensor.grad is None else tensor.grad
    gradients = as_saved(model, folder)
    norms = {
        name: float(f"{(values**2).sum() ** 0.5:.2g}")
        for name, values in gradients.items()
        if values.any()
    }
    along = checkpoints.direction(shapes, norms)
    return {
        "config": config,
        "logits": logits[:, -1].double().round(decimals=5).tolist(),
        "losses": losses,
        "slope": sum(float((gradients[name] * along[name]).sum()) for name in shapes),
        "shapes": shapes,
        "gradient_norms": norms,
    }


with Path(__file__).with_name("expected.jsonl").open("w") as lines:
    for family, keys in MODELS.items():
        with tempfile.TemporaryDirectory() as scratch:
            print(
                json.dumps(record({"model_type": family} | SMALL | keys, Path(scratch))), file=lines
            )
