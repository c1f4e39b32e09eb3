#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tpuvp {

// One chip's part of an argument or a result, where the host port has it.
struct FirmwareTensor {
  std::string name;
  std::string type;  // "f32", "bf16", "i8", ...
  std::vector<int64_t> shape;
  std::vector<int64_t> stride_bytes;  // For each dimension.
  uint64_t address = 0;
  // From `address` to the end of the last element.
  uint64_t bytes = 0;
  // If not -1, the tensor is given as u8, and byte i of this dimension holds the 4-bit elements 2i
  // and 2i + 1, in its low and its high half.
  int packed_dimension = -1;
};

// An ELF, from `tpuvp asm` or from GCC. It needs no SystemC.
class Firmware {
 public:
  // `chip_count` matters only if the ELF names no topology. Throws std::runtime_error, whose text
  // names the file and the cause.
  explicit Firmware(const std::string& elf_path, int chip_count = 1);

  const std::string& path() const { return path_; }
  // The whole file, as host::kLoad takes it.
  const std::string& elf() const { return elf_; }

  // In the order of their declaration.
  const std::vector<FirmwareTensor>& arguments() const { return arguments_; }
  const std::vector<FirmwareTensor>& results() const { return results_; }

  // These throw std::runtime_error if there is none of that name.
  const FirmwareTensor& Argument(const std::string& name) const;
  const FirmwareTensor& Result(const std::string& name) const;
  uint64_t AddressOf(const std::string& symbol) const;

  // Reads or writes one chip's memory, at an address of its core 0.
  using ChipAccess =
      std::function<void(int chip, uint64_t address, uint8_t* data, uint64_t bytes, bool is_write)>;
  // These move a whole tensor, row-major and with a byte for a 4-bit element, to or from the chips
  // that hold its parts. They throw std::runtime_error for a wrong name or size.
  void WriteArgument(const std::string& name, const void* data, uint64_t bytes,
                     const ChipAccess& access) const;
  std::vector<uint8_t> ReadResult(const std::string& name, const ChipAccess& access) const;

 private:
  struct Layout;

  std::string path_;
  std::string elf_;
  std::vector<FirmwareTensor> arguments_;
  std::vector<FirmwareTensor> results_;
  std::map<std::string, uint64_t> symbols_;
  std::shared_ptr<const Layout> layout_;
};

}  // namespace tpuvp
