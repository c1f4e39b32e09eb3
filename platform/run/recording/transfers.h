#pragma once

#include <cstdint>
#include <vector>

#include "platform/analysis/report/run_record.h"
#include "platform/run/loaded_program.h"

namespace tpuvp {

// What crosses one chip's link for a tensor.
int64_t BytesOnAChip(const TensorDeclaration& tensor, const Mesh& mesh);

// Records what these tensors take on the host link: arguments before the launch, and results after
// the exit.
void AddTransfers(const std::vector<TensorDeclaration>& tensors, const LoadedProgram& program,
                  RunRecord& record);

}  // namespace tpuvp
