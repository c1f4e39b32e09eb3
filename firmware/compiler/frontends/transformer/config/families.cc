#include "firmware/compiler/frontends/transformer/config/families.h"

namespace tpuvp::compiler::transformer {

std::string_view CommonKeys() {
  return R"("num_hidden_layers": null, "hidden_size": null, "intermediate_size": null,
      "num_attention_heads": null, "num_key_value_heads": null, "head_dim": null,
      "vocab_size": null, "rms_norm_eps": null, "tie_word_embeddings": null,
      "rope_theta": null, "rope_parameters": null, "rope_scaling": null,
      "partial_rotary_factor": null, "per_layer_config": null, "is_causal": null,
      "is_encoder_decoder": null, "add_cross_attention": null, "quantization_config": null,
      "quantization": null)";
}

std::string_view OwnFormatKeys() {
  return R"("format": null, "description": null, "hidden_act": null, "hidden_activation": null,
      "num_global_key_value_heads": null, "global_head_dim": null, "attention_k_eq_v": null,
      "sliding_window": null, "layer_types": null, "use_sliding_window": null,
      "max_window_layers": null, "sliding_window_pattern": null, "query_pre_attn_scalar": null,
      "attn_logit_softcapping": null, "final_logit_softcapping": null,
      "rope_local_base_freq": null, "attention_bias": null, "mlp_bias": null, "gated_mlp": null,
      "qkv_bias": null, "qk_norm": null, "v_norm": null, "post_norms": null,
      "scale_embeddings": null, "layer_scale": null)";
}

const std::vector<Family>& Families() {
  static const std::vector<Family> families = {
      {"llama",
       R"("vocab_size": 32000, "hidden_size": 4096, "intermediate_size": 11008,
          "num_hidden_layers": 32, "num_attention_heads": 32, "hidden_act": "silu",
          "attention_bias": false, "mlp_bias": false)",
       ""},
      {"mistral",
       R"("vocab_size": 32000, "hidden_size": 4096, "intermediate_size": 14336,
          "num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 8,
          "hidden_act": "silu", "sliding_window": 4096, "layer_types": null)",
       ""},
      {"qwen2",
       R"("vocab_size": 151936, "hidden_size": 4096, "intermediate_size": 22016,
          "num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 32,
          "hidden_act": "silu", "use_sliding_window": false, "sliding_window": 4096,
          "max_window_layers": 28, "layer_types": null)",
       R"("qkv_bias": true)"},
      {"qwen3",
       R"("vocab_size": 151936, "hidden_size": 4096, "intermediate_size": 22016,
          "num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 32,
          "head_dim": 128, "hidden_act": "silu", "attention_bias": false,
          "use_sliding_window": false, "sliding_window": 4096, "max_window_layers": 28,
          "layer_types": null)",
       R"("qk_norm": true)"},
      {"gemma",
       R"("vocab_size": 256000, "hidden_size": 3072, "intermediate_size": 24576,
          "num_hidden_layers": 28, "num_attention_heads": 16, "num_key_value_heads": 16,
          "head_dim": 256, "hidden_act": "gelu_pytorch_tanh", "tie_word_embeddings": true,
          "attention_bias": false, "use_bidirectional_attention": null)",
       R"("scale_embeddings": true)"},
      {"gemma2",
       R"("vocab_size": 256000, "hidden_size": 2304, "intermediate_size": 9216,
          "num_hidden_layers": 26, "num_attention_heads": 8, "num_key_value_heads": 4,
          "head_dim": 256, "hidden_activation": "gelu_pytorch_tanh", "tie_word_embeddings": true,
          "attention_bias": false, "query_pre_attn_scalar": 256, "sliding_window": 4096,
          "layer_types": null, "final_logit_softcapping": 30, "attn_logit_softcapping": 50,
          "use_bidirectional_attention": null)",
       R"("scale_embeddings": true, "post_norms": true, "sliding_window_pattern": 2)"},
      {"gemma3",
       R"("vocab_size": 262208, "hidden_size": 2304, "intermediate_size": 9216,
          "num_hidden_layers": 26, "num_attention_heads": 8, "num_key_value_heads": 4,
          "head_dim": 256, "hidden_activation": "gelu_pytorch_tanh", "tie_word_embeddings": true,
          "attention_bias": false, "query_pre_attn_scalar": 256, "sliding_window": 4096,
          "sliding_window_pattern": 6, "layer_types": null, "final_logit_softcapping": null,
          "use_bidirectional_attention": null, "rope_theta": 1e6, "rope_local_base_freq": 1e4)",
       R"("scale_embeddings": true, "post_norms": true, "qk_norm": true)"},
      {"gemma4",
       R"("vocab_size": 262144, "hidden_size": 2304, "intermediate_size": 9216,
          "num_hidden_layers": 30, "num_attention_heads": 8, "num_key_value_heads": 4,
          "head_dim": 256, "hidden_activation": "gelu_pytorch_tanh", "tie_word_embeddings": true,
          "attention_bias": false, "sliding_window": 512, "layer_types": null,
          "final_logit_softcapping": null, "use_bidirectional_attention": null,
          "hidden_size_per_layer_input": 256, "attention_k_eq_v": false,
          "num_kv_shared_layers": 0, "enable_moe_block": false, "global_head_dim": 512,
          "num_global_key_value_heads": null,
          "rope_parameters": {
            "sliding_attention": {"rope_theta": 1e4},
            "full_attention": {"rope_type": "proportional", "partial_rotary_factor": 0.25,
                               "rope_theta": 1e6}})",
       R"("scale_embeddings": true, "post_norms": true, "qk_norm": true, "v_norm": true,
          "layer_scale": true, "query_pre_attn_scalar": 1, "sliding_window_pattern": 6,
          "last_layer_is_full": true, "global_heads_need_k_eq_v": true, "rope_scaling": null)"},
  };
  return families;
}

}  // namespace tpuvp::compiler::transformer
