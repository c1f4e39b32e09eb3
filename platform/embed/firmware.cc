#include <fmt/core.h>
#include <tpuvp/firmware.h>

#include <algorithm>
#include <utility>

#include "firmware/elf/elf_reader.h"
#include "models/arch/chip/topology.h"
#include "models/arch/program/mesh.h"
#include "platform/embed/own_stack.h"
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

int ChipCountOf(const Manifest& manifest, int given) {
  const std::vector<int>& shape = manifest.topology;
  const int64_t count = shape.empty() ? given : ElementCount(Shape(shape.begin(), shape.end()));
  if (count >= 1 && count <= kMaxChips) return static_cast<int>(count);
  throw InputError(fmt::format("cannot be for {} chips", count));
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

class UsersMemories final : public ChipMemories {
 public:
  explicit UsersMemories(const Firmware::ChipAccess& access) : access_(access) {}

  void Write(int chip, uint64_t address, const uint8_t* data, uint64_t bytes) override {
    access_(chip, address, const_cast<uint8_t*>(data), bytes, /*is_write=*/true);
  }
  void Read(int chip, uint64_t address, uint8_t* data, uint64_t bytes) override {
    access_(chip, address, data, bytes, /*is_write=*/false);
  }

 private:
  const Firmware::ChipAccess& access_;
};

}  // namespace

struct Firmware::Layout {
  Mesh mesh;
  // In the order of arguments() and results().
  std::vector<TensorDeclaration> arguments;
  std::vector<TensorDeclaration> results;
};

Firmware::Firmware(const std::string& elf_path, int chip_count)
    : path_(elf_path), elf_(ReadInputFile(elf_path, kMaxElfBytes)) {
  const ProgramImage program = OnOwnStack([this] { return ReadElf(elf_, path_); });
  const Mesh mesh = WithPlace(
      path_, [&] { return Mesh(program.manifest, ChipCountOf(program.manifest, chip_count)); });
  Layout layout{mesh};
  for (const TensorDeclaration& tensor : program.manifest.tensors) {
    if (tensor.role == TensorRole::kDump) continue;
    const bool is_argument = tensor.role == TensorRole::kArgument;
    (is_argument ? arguments_ : results_).push_back(Describe(tensor, mesh));
    (is_argument ? layout.arguments : layout.results).push_back(tensor);
  }
  layout_ = std::make_shared<Layout>(std::move(layout));
  for (const Symbol& symbol : program.symbols) symbols_.emplace(symbol.name, symbol.address);
}

const FirmwareTensor& Firmware::Argument(const std::string& name) const {
  return Find(arguments_, name, path_, "argument");
}

const FirmwareTensor& Firmware::Result(const std::string& name) const {
  return Find(results_, name, path_, "result");
}

void Firmware::WriteArgument(const std::string& name, const void* data, uint64_t bytes,
                             const ChipAccess& access) const {
  const TensorDeclaration& declared = layout_->arguments[&Argument(name) - arguments_.data()];
  const uint64_t whole_bytes = ElementCount(declared.shape) * BytesOf(declared.type);
  if (bytes != whole_bytes) {
    throw InputError(
        path_, fmt::format("its argument '{}' has {} bytes, not {}", name, whole_bytes, bytes));
  }
  Tensor whole(declared.type, declared.shape);
  std::copy_n(static_cast<const uint8_t*>(data), bytes, whole.bytes.begin());
  UsersMemories memories(access);
  layout_->mesh.Scatter(declared, whole, memories);
}

std::vector<uint8_t> Firmware::ReadResult(const std::string& name, const ChipAccess& access) const {
  UsersMemories memories(access);
  return layout_->mesh.Gather(layout_->results[&Result(name) - results_.data()], memories).bytes;
}

uint64_t Firmware::AddressOf(const std::string& symbol) const {
  const auto found = symbols_.find(symbol);
  if (found == symbols_.end()) throw InputError(path_, fmt::format("has no symbol '{}'", symbol));
  return found->second;
}

}  // namespace tpuvp
