#include "platform/run/tensors/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "models/arch/numerics/number_formats.h"
#include "platform/run/tensors/npy_header.h"
#include "support/input_error.h"
#include "support/output_file.h"
#include "support/strided_runs.h"

namespace tpuvp {
namespace {

// Elements are converted a piece at a time, which stays in cache and needs no second whole copy.
constexpr int64_t kPieceElements = 1 << 15;

char KindOf(ElementType type) {
  if (type == ElementType::kI1) return 'b';
  if (type == ElementType::kBf16) return 'V';
  return IsFloat(type) ? 'f' : IsSigned(type) ? 'i' : 'u';
}

// None for float64.
std::optional<ElementType> TypeOf(const NpyHeader& header) {
  for (const ElementTypeInfo& info : kElementTypes) {
    if (KindOf(info.type) == header.kind && info.bytes == header.element_bytes) return info.type;
  }
  return std::nullopt;
}

void NarrowToBf16(const uint8_t* from, int64_t count, uint8_t* to) {
  for (int64_t i = 0; i < count; ++i) {
    uint32_t bits;
    std::memcpy(&bits, from + 4 * i, 4);
    const uint16_t narrow = Bf16BitsOf(BitCast<float>(bits));
    std::memcpy(to + 2 * i, &narrow, 2);
  }
}

// Fills `count` elements of the tensor from index `first` on.
void Convert(const NpyHeader& header, const uint8_t* from, int64_t first, int64_t count,
             Tensor& tensor, const std::string& path, const std::string& what) {
  const std::optional<ElementType> type = TypeOf(header);
  uint8_t* const to = &tensor.bytes[first * BytesOf(tensor.type)];
  if (type == tensor.type && type != ElementType::kI1) {
    std::copy_n(from, count * header.element_bytes, to);
    return;
  }
  if (type == ElementType::kF32 && tensor.type == ElementType::kBf16) {
    NarrowToBf16(from, count, to);
    return;
  }
  for (int64_t i = 0; i < count; ++i, from += header.element_bytes) {
    double wide = 0;
    if (!type) std::memcpy(&wide, from, sizeof wide);
    const Number value = type ? LoadElement(*type, from) : wide;
    if (tensor.Set(first + i, value)) continue;
    throw InputError(path, fmt::format("holds {}, which does not fit {}, of type {}",
                                       NumberText(value), what, NameOf(tensor.type)));
  }
}

void CheckHeader(const NpyHeader& header, uint64_t data_bytes, ElementType type, const Shape& shape,
                 const std::string& path, const std::string& what) {
  if (header.is_complex && header.shape != shape) {
    throw InputError(path,
                     fmt::format("has complex numbers, which as pairs have shape {}, but {} is {}",
                                 ShapeText(header.shape), what, TypeText(type, shape)));
  }
  if (header.shape != shape) {
    throw InputError(path, fmt::format("has shape {}, but {} is {}", ShapeText(header.shape), what,
                                       TypeText(type, shape)));
  }
  const uint64_t needed = ElementCount({ElementCount(shape), header.element_bytes});
  if (data_bytes != needed) {
    throw InputError(path, fmt::format("{}: it has {} bytes of data, and its shape needs {}",
                                       data_bytes < needed ? "is truncated" : "is too long",
                                       data_bytes, needed));
  }
  if (TypeOf(header) == ElementType::kU16 && type == ElementType::kBf16) {
    throw InputError(path, fmt::format("has uint16, which could be the values or the bits of {}; "
                                       "save it as float32 or bfloat16",
                                       what));
  }
}

// `type` must hold every value.
Tensor Converted(const Tensor& tensor, ElementType type) {
  Tensor wider(type, tensor.shape);
  for (int64_t i = 0; i < tensor.size(); ++i) static_cast<void>(wider.Set(i, tensor.At(i)));
  return wider;
}

Tensor FromFortranOrder(const Tensor& stored, const NpyHeader& header) {
  const int bytes = BytesOf(stored.type);
  // The parts of a complex number stay side by side.
  const int parts = header.is_complex ? 2 : 1;
  Shape strides =
      DenseStrides({stored.shape.rbegin() + (parts - 1), stored.shape.rend()}, parts * bytes);
  std::reverse(strides.begin(), strides.end());
  if (header.is_complex) strides.push_back(bytes);
  Tensor tensor(stored.type, stored.shape);
  ForEachRun(tensor.shape, bytes, strides, DenseStrides(tensor.shape, bytes),
             [&](int64_t from, int64_t to, int64_t size) {
               std::copy_n(&stored.bytes[from], size, &tensor.bytes[to]);
             });
  return tensor;
}

void CheckStream(const std::istream& stream, const std::string& path) {
  if (!stream) throw InputError(path, "cannot read it: " + std::generic_category().message(errno));
}

// Leaves the stream at the first value.
// Gives the file's size in bytes.
uint64_t OpenRegularFile(std::ifstream& stream, const std::string& path) {
  std::error_code error;
  const uint64_t file_bytes = std::filesystem::file_size(path, error);
  if (error) throw InputError(path, "cannot read it: " + error.message());
  stream.open(path, std::ios::binary);
  CheckStream(stream, path);
  return file_bytes;
}

NpyHeader Open(std::ifstream& stream, const std::string& path, ElementType type, const Shape& shape,
               const std::string& what) {
  const uint64_t file_bytes = OpenRegularFile(stream, path);
  NpyHeader header = ReadNpyHeader(stream, path);
  CheckHeader(header, file_bytes - stream.tellg(), type, shape, path, what);
  return header;
}

}  // namespace

Shape ShapeOfNpy(const std::string& path) {
  std::ifstream stream;
  OpenRegularFile(stream, path);
  return ReadNpyHeader(stream, path).shape;
}

void CheckNpy(const std::string& path, ElementType type, const Shape& shape,
              const std::string& what) {
  std::ifstream stream;
  Open(stream, path, type, shape, what);
}

Tensor ReadNpy(const std::string& path, ElementType type, const Shape& shape,
               const std::string& what) {
  std::ifstream stream;
  const NpyHeader header = Open(stream, path, type, shape, what);
  Tensor tensor(type, shape);
  const int bytes = header.element_bytes;
  std::vector<uint8_t> piece(std::min(kPieceElements, tensor.size()) * bytes);
  for (int64_t first = 0; first < tensor.size(); first += kPieceElements) {
    const int64_t count = std::min(kPieceElements, tensor.size() - first);
    stream.read(reinterpret_cast<char*>(piece.data()), count * bytes);
    CheckStream(stream, path);
    for (int64_t i = 0; header.big_endian && i < count; ++i) {
      std::reverse(piece.begin() + i * bytes, piece.begin() + (i + 1) * bytes);
    }
    Convert(header, piece.data(), first, count, tensor, path, what);
  }
  if (header.fortran_order) return FromFortranOrder(tensor, header);
  return tensor;
}

void WriteComplexNpy(const std::string& path, const Tensor& pairs) {
  OutputFile file(path);
  file.Write(NpyHeaderBytes('c', 2 * sizeof(float), {pairs.shape.begin(), pairs.shape.end() - 1}));
  file.Write({reinterpret_cast<const char*>(pairs.bytes.data()), pairs.bytes.size()});
  file.Commit();
}

void WriteNpy(const std::string& path, const Tensor& tensor) {
  if (IsTinyFloat(tensor.type)) return WriteNpy(path, Converted(tensor, ElementType::kF32));
  if (IsInt4(tensor.type)) {
    return WriteNpy(path,
                    Converted(tensor, IsSigned(tensor.type) ? ElementType::kI8 : ElementType::kU8));
  }
  const bool widens = tensor.type == ElementType::kBf16;
  const ElementType stored = widens ? ElementType::kF32 : tensor.type;
  const auto* data = reinterpret_cast<const char*>(tensor.bytes.data());
  OutputFile file(path);
  file.Write(NpyHeaderBytes(KindOf(stored), BytesOf(stored), tensor.shape));
  if (widens) {
    std::string piece(4 * kPieceElements, '\0');
    for (int64_t first = 0; first < tensor.size(); first += kPieceElements) {
      const size_t count = std::min(kPieceElements, tensor.size() - first);
      for (size_t i = 0; i < count; ++i) std::memcpy(&piece[4 * i + 2], data + 2 * (first + i), 2);
      file.Write({piece.data(), 4 * count});
    }
  } else {
    file.Write({data, tensor.bytes.size()});
  }
  file.Commit();
}

}  // namespace tpuvp
