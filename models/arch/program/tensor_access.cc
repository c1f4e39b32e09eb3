#include "models/arch/program/tensor_access.h"

#include "models/arch/numerics/nibbles.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

NibbleRun RunAt(const TensorDeclaration& tensor, const Shape& shard, uint64_t address,
                int64_t count) {
  // Only a part of a tensor, such as a slot of a ring, can be packed and have strides.
  if (!tensor.strides.empty()) {
    throw InputError("'" + tensor.name + "' is packed, so the host cannot serve it slot by slot");
  }
  return {shard, *tensor.form.packed_dimension, static_cast<int64_t>(address - tensor.address),
          count};
}

}  // namespace

void TensorAccess::Write(int chip, uint64_t address, const uint8_t* data, uint64_t bytes) {
  if (!tensor_.form.packed_dimension) return memories_.Write(chip, address, data, bytes);
  const NibbleRun run = RunAt(tensor_, shard_, address, bytes);
  std::vector<uint8_t> packed(run.byte_count());
  memories_.Read(chip, tensor_.address + run.first_byte(), packed.data(), packed.size());
  run.Pack(data, packed.data());
  memories_.Write(chip, tensor_.address + run.first_byte(), packed.data(), packed.size());
}

void TensorAccess::Read(int chip, uint64_t address, uint8_t* data, uint64_t bytes) {
  if (!tensor_.form.packed_dimension) return memories_.Read(chip, address, data, bytes);
  const NibbleRun run = RunAt(tensor_, shard_, address, bytes);
  std::vector<uint8_t> packed(run.byte_count());
  memories_.Read(chip, tensor_.address + run.first_byte(), packed.data(), packed.size());
  run.Unpack(packed.data(), tensor_.type, data);
}

}  // namespace tpuvp
