#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp::compiler::transformer {

class JsonKeys;

enum class WeightFormat : uint8_t { kPlain, kInt8, kFp8, kInt4, kMxfp4 };
inline constexpr std::string_view kWeightFormatNames[] = {"plain", "int8", "fp8", "int4", "mxfp4"};

constexpr bool IsFourBits(WeightFormat format) {
  return format == WeightFormat::kInt4 || format == WeightFormat::kMxfp4;
}

// How the layers' matrices are stored: small numbers, and scales to multiply them by.
struct Quantisation {
  WeightFormat format = WeightFormat::kPlain;
  // The inputs of one output that share a scale; 0 for all of them.
  int64_t group = 0;
  // Modules that stay plain. A '*' stands for any text.
  std::vector<std::string> exempt;

  // `module` is as in "model.layers.0.self_attn.q_proj".
  bool Covers(const std::string& module) const;
};

// With the format's usual group.
Quantisation QuantisationOf(WeightFormat format);
// From quantization_config. Throws InputError.
Quantisation ReadQuantisation(const JsonKeys& keys);

}  // namespace tpuvp::compiler::transformer
