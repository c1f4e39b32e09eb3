#include "models/arch/program/tensor_access.h"

#include "models/arch/numerics/nibbles.h"

namespace tpuvp {

void TensorAccess::Write(int chip, uint64_t address, const uint8_t* data, uint64_t bytes) {
  if (!tensor_.form.packed_dimension) return memories_.Write(chip, address, data, bytes);
  const NibbleRun run(shard_, *tensor_.form.packed_dimension, address - tensor_.address, bytes);
  std::vector<uint8_t> packed(run.byte_count());
  memories_.Read(chip, tensor_.address + run.first_byte(), packed.data(), packed.size());
  run.Pack(data, packed.data());
  memories_.Write(chip, tensor_.address + run.first_byte(), packed.data(), packed.size());
}

void TensorAccess::Read(int chip, uint64_t address, uint8_t* data, uint64_t bytes) {
  if (!tensor_.form.packed_dimension) return memories_.Read(chip, address, data, bytes);
  const NibbleRun run(shard_, *tensor_.form.packed_dimension, address - tensor_.address, bytes);
  std::vector<uint8_t> packed(run.byte_count());
  memories_.Read(chip, tensor_.address + run.first_byte(), packed.data(), packed.size());
  run.Unpack(packed.data(), tensor_.type, data);
}

}  // namespace tpuvp
