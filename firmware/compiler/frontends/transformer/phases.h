#pragma once

#include "firmware/compiler/frontends/transformer/network.h"
#include "firmware/compiler/frontends/transformer/workload.h"

namespace tpuvp::compiler::transformer {

// What each phase builds on. Its first arguments and the weights are already declared.
struct Job {
  const Description& model;
  const Workload& workload;
  Shard& shard;
  Network& network;
  // i32[sequence, token], or i32[sequence] for a decode.
  Tensor tokens;
};

void WritePrefill(const Job& job);
void WriteDecode(const Job& job, const Tensor& position);
void WriteLoraStep(const Job& job);

}  // namespace tpuvp::compiler::transformer
