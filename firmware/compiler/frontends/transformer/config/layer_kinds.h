#pragma once

#include "firmware/compiler/frontends/transformer/config/description.h"

namespace tpuvp::compiler::transformer {

inline constexpr int64_t kMaxWidth = 1 << 20;
inline constexpr int64_t kMaxHeads = 4096;
inline constexpr int64_t kMaxHeadSize = 4096;

// A required size that must divide among that many chips.
int64_t SizeInParts(const JsonKeys& keys, const char* key, int64_t highest, int64_t parts);

// Fills in the model's kinds and layers, from its other fields. Throws InputError.
void ReadLayers(const JsonKeys& keys, const Workload& workload, Description& model);

}  // namespace tpuvp::compiler::transformer
