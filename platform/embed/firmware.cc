#include <fmt/core.h>
#include <tpuvp/firmware.h>

#include "models/arch/program/program_fit.h"
#include "platform/embed/read_firmware.h"
#include "support/input_error.h"
#include "support/input_file.h"
#include "support/spelling.h"
#include "support/with_place.h"

namespace tpuvp {
namespace {

FirmwareTensor Describe(const TensorDeclaration& whole, const Mesh& mesh) {
  const TensorDeclaration declared = mesh.StoredShard(whole);
  FirmwareTensor tensor{declared.name, std::string(NameOf(declared.type)), declared.shape,
                        mesh.ShardStrides(declared), declared.address};
  tensor.packed_dimension = whole.form.packed_dimension.value_or(-1);
  if (ElementCount(tensor.shape) == 0) return tensor;
  tensor.bytes = BytesOf(declared.type);
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    const uint64_t stride = std::max<int64_t>(tensor.stride_bytes[axis], 0);
    tensor.bytes += stride * (tensor.shape[axis] - 1);
  }
  return tensor;
}

const FirmwareTensor& Find(const std::vector<FirmwareTensor>& tensors, const std::string& name,
                           const std::string& path, const char* role) {
  std::vector<std::string_view> names;
  for (const FirmwareTensor& tensor : tensors) {
    if (tensor.name == name) return tensor;
    names.push_back(tensor.name);
  }
  throw InputError(path, fmt::format("has no {} '{}'{}", role, name, DidYouMean(name, names)));
}

}  // namespace

Firmware::Firmware(const std::string& elf_path)
    : path_(elf_path), elf_(ReadInputFile(elf_path, kMaxElfBytes)) {
  const ProgramImage program = ReadFirmware(elf_, path_);
  const Mesh mesh = WithPlace(path_, [&] { return MeshOf(program.manifest, Topology()); });
  for (const TensorDeclaration& tensor : program.manifest.tensors) {
    if (tensor.role == TensorRole::kArgument) arguments_.push_back(Describe(tensor, mesh));
    if (tensor.role == TensorRole::kResult) results_.push_back(Describe(tensor, mesh));
  }
  for (const Symbol& symbol : program.symbols) symbols_.emplace(symbol.name, symbol.address);
}

const FirmwareTensor& Firmware::Argument(const std::string& name) const {
  return Find(arguments_, name, path_, "argument");
}

const FirmwareTensor& Firmware::Result(const std::string& name) const {
  return Find(results_, name, path_, "result");
}

uint64_t Firmware::AddressOf(const std::string& symbol) const {
  const auto found = symbols_.find(symbol);
  if (found == symbols_.end()) throw InputError(path_, fmt::format("has no symbol '{}'", symbol));
  return found->second;
}

}  // namespace tpuvp
