#include "platform/run/recording/transfers.h"

#include "models/arch/isa/memory_map.h"
#include "models/host/idle_transfer.h"

namespace tpuvp {

int64_t BytesOnAChip(const TensorDeclaration& tensor, const Mesh& mesh) {
  return ElementCount(mesh.StoredShard(tensor).shape) * BytesOf(tensor.type) *
         mesh.shards_per_chip();
}

void AddTransfers(const std::vector<TensorDeclaration>& tensors, const LoadedProgram& program,
                  RunRecord& record) {
  const auto transfer_of = [&](TensorRole role) {
    HostTransfer transfer;
    transfer.to_host = role == TensorRole::kResult;
    int64_t total_bytes = 0;
    for (const TensorDeclaration& tensor : tensors) {
      if (tensor.role != role || IsOnHost(tensor.address)) continue;
      const int64_t bytes = BytesOnAChip(tensor, program.mesh);
      transfer.parts.push_back({tensor.address, static_cast<uint64_t>(bytes)});
      total_bytes += bytes;
    }
    return TransferRecord{total_bytes,
                          total_bytes > 0 ? IdleTransferCycles(transfer, program.chip) : 0};
  };
  record.argument_transfer = transfer_of(TensorRole::kArgument);
  record.result_transfer = transfer_of(TensorRole::kResult);
}

}  // namespace tpuvp
