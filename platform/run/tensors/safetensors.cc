#include "platform/run/tensors/safetensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/stream_parser.hpp>
#include <boost/json/value.hpp>
#include <fstream>
#include <set>

#include "support/input_error.h"
#include "support/input_file.h"

namespace tpuvp {
namespace {

namespace fs = std::filesystem;

// As the format's own library.
constexpr uint64_t kMaxSafetensorsHeaderBytes = 100'000'000;
constexpr double kMaxStoredElements = 1e15;

boost::json::object ObjectIn(const std::string& text, const std::string& file) {
  boost::json::error_code error;
  boost::json::stream_parser parser;
  const size_t parsed = parser.write(text, error);
  if (!error) parser.finish(error);
  if (error) {
    throw InputError(file, 1 + std::count(text.begin(), text.begin() + parsed, '\n'),
                     "does not list its tensors in JSON: " + error.message());
  }
  boost::json::value value = parser.release();
  if (!value.is_object()) throw InputError(file, "does not list its tensors as a JSON object");
  return std::move(value.get_object());
}

StoredTensor EntryOf(const std::string& file, const boost::json::key_value_pair& entry,
                     uint64_t data_start, uint64_t data_bytes) {
  StoredTensor tensor{std::string(entry.key()), file};
  const auto require = [&](bool condition, const char* cause) {
    if (!condition) throw InputError(file, fmt::format("'{:.200}' {}", tensor.name, cause));
  };
  const auto sizes = [&](const char* key) {
    const boost::json::value* list = entry.value().get_object().if_contains(key);
    require(list && list->is_array(), "lacks its shape or its offsets");
    Shape numbers;
    for (const boost::json::value& item : list->get_array()) {
      require(item.is_int64() && item.get_int64() >= 0, "has a size or an offset that is no count");
      numbers.push_back(item.get_int64());
    }
    return numbers;
  };
  const boost::json::value* dtype =
      entry.value().is_object() ? entry.value().get_object().if_contains("dtype") : nullptr;
  require(dtype && dtype->is_string(), "has no dtype");
  tensor.dtype = dtype->get_string().c_str();
  tensor.shape = sizes("shape");
  double elements = 1;
  for (const int64_t size : tensor.shape) elements *= std::max<int64_t>(size, 1);
  require(elements <= kMaxStoredElements, "has too many elements");
  const Shape offsets = sizes("data_offsets");
  require(offsets.size() == 2 && offsets[0] <= offsets[1], "needs a first and a last offset");
  require(static_cast<uint64_t>(offsets[1]) <= data_bytes,
          "ends past the file, which may be cut short");
  tensor.offset = data_start + offsets[0];
  tensor.bytes = offsets[1] - offsets[0];
  return tensor;
}

void ListFile(const std::string& file, std::map<std::string, StoredTensor>& tensors) {
  std::error_code error;
  const uint64_t file_bytes = fs::file_size(file, error);
  if (error) throw InputError(file, "cannot be read: " + error.message());
  std::ifstream stream(file, std::ios::binary);
  uint64_t header_bytes = 0;
  if (!stream.read(reinterpret_cast<char*>(&header_bytes), sizeof header_bytes) ||
      header_bytes > std::min(kMaxSafetensorsHeaderBytes, file_bytes - sizeof header_bytes)) {
    throw InputError(file, "is not a safetensors file; is it cut short, or a Git LFS pointer?");
  }
  std::string header(header_bytes, '\0');
  stream.read(header.data(), header.size());
  const uint64_t data_start = sizeof header_bytes + header_bytes;
  for (const auto& entry : ObjectIn(header, file)) {
    if (entry.key() == "__metadata__") continue;
    const StoredTensor tensor = EntryOf(file, entry, data_start, file_bytes - data_start);
    if (const auto [other, is_new] = tensors.emplace(tensor.name, tensor); !is_new) {
      throw InputError(file,
                       fmt::format("'{:.200}' is in {} too", tensor.name, other->second.file));
    }
  }
}

std::set<fs::path> FilesIn(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".safetensors") files.insert(entry.path());
  }
  if (error) throw InputError(folder, "is not a folder of weights: " + error.message());
  const fs::path index = folder / "model.safetensors.index.json";
  if (!fs::exists(index, error)) return files;
  const boost::json::object listing =
      ObjectIn(ReadInputText(index, kMaxSafetensorsHeaderBytes), index);
  const boost::json::value* map = listing.if_contains("weight_map");
  if (!map || !map->is_object()) throw InputError(index, "has no 'weight_map'");
  std::set<fs::path> listed;
  for (const auto& entry : map->get_object()) {
    const fs::path file =
        folder / (entry.value().is_string() ? entry.value().get_string().c_str() : "");
    if (files.count(file) == 0) {
      throw InputError(index, fmt::format("puts '{:.200}' in {}, which is missing",
                                          std::string(entry.key()), file.string()));
    }
    listed.insert(file);
  }
  return listed;
}

}  // namespace

ElementType StoredTensor::type() const {
  constexpr std::pair<std::string_view, ElementType> kTypes[] = {
      {"F32", ElementType::kF32},        {"BF16", ElementType::kBf16},
      {"F16", ElementType::kF16},        {"F8_E4M3", ElementType::kF8E4M3},
      {"F8_E5M2", ElementType::kF8E5M2}, {"I8", ElementType::kI8},
      {"U8", ElementType::kU8}};
  for (const auto& [known, element] : kTypes) {
    if (dtype != known) continue;
    if (bytes == static_cast<uint64_t>(ElementCount(shape)) * BytesOf(element)) return element;
    throw InputError(
        file, fmt::format("'{}' is {}, but has {} bytes", name, TypeText(element, shape), bytes));
  }
  throw InputError(file, fmt::format("'{}' has the dtype {:.20}, which is not read", name, dtype));
}

Tensor StoredTensor::Read(int64_t first, int64_t count) const {
  Tensor elements(type(), {count});
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(offset + first * BytesOf(elements.type));
  if (!stream.read(reinterpret_cast<char*>(elements.bytes.data()), elements.bytes.size())) {
    throw InputError(file, fmt::format("'{}' cannot be read", name));
  }
  return elements;
}

std::map<std::string, StoredTensor> ListSafetensors(const fs::path& folder) {
  std::map<std::string, StoredTensor> tensors;
  const std::set<fs::path> files = FilesIn(folder);
  if (files.empty()) throw InputError(folder, "has no .safetensors file");
  for (const fs::path& file : files) ListFile(file, tensors);
  return tensors;
}

}  // namespace tpuvp
