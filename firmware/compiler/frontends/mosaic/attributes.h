#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "firmware/compiler/frontends/mosaic/survey.h"
#include "firmware/compiler/frontends/mosaic/writer.h"
#include "firmware/compiler/frontends/stablehlo/syntax.h"

namespace tpuvp::compiler::mosaic {

using stablehlo::Attribute;
using Attributes = std::vector<Attribute>;

// MLIR's ShapedType::kDynamic.
inline constexpr int64_t kDynamicBound = INT64_MIN;

// Every number in the attribute, however it is nested; true is 1. Empty if it is absent.
std::vector<int64_t> NumbersOf(const Attributes& attributes, std::string_view key,
                               const KernelWriter& writer);
std::optional<int64_t> NumberOf(const Attributes& attributes, std::string_view key,
                                const KernelWriter& writer);
// A string, a symbol or an enumeration's value. Empty if it is absent.
std::string_view WordOf(const Attributes& attributes, std::string_view key);
// The operands by segment. Each character stands for one: '1' has one operand, '?' at most one and
// '*' any number.
Segments SegmentsLike(const Op& op, std::string_view pattern, const KernelWriter& writer);

}  // namespace tpuvp::compiler::mosaic
