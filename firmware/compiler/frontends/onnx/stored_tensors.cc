#include "firmware/compiler/frontends/onnx/stored_tensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "firmware/compiler/frontends/tensor/packing.h"
#include "firmware/compiler/ir/graph/graph_text.h"
#include "models/arch/numerics/nibbles.h"
#include "models/arch/numerics/number_formats.h"
#include "support/input_error.h"

#include "support/option_text.h"

namespace tpuvp::compiler::onnx {
namespace {

using E = ElementType;

struct DataType {
  std::string_view name;
  std::optional<E> element;
};

// In the order of TensorProto.DataType.
constexpr DataType kDataTypes[] = {
    {"undefined"},
    {"float", E::kF32},
    {"uint8", E::kU8},
    {"int8", E::kI8},
    {"uint16", E::kU16},
    {"int16", E::kI16},
    {"int32", E::kI32},
    {"int64", E::kI64},
    {"string"},
    {"bool", E::kI1},
    {"float16", E::kF16},
    {"double"},
    {"uint32", E::kU32},
    {"uint64", E::kU64},
    {"complex64"},
    {"complex128"},
    {"bfloat16", E::kBf16},
    {"float8e4m3fn", E::kF8E4M3},
    {"float8e4m3fnuz"},
    {"float8e5m2", E::kF8E5M2},
    {"float8e5m2fnuz"},
    {"uint4", E::kU4},
    {"int4", E::kI4},
    {"float4e2m1"},
    {"float8e8m0"},
    {"uint2"},
    {"int2"},
};

constexpr float kLargestBf16 = 0x1.fep127F;

// Reads one tensor's elements, row-major and in the chip's form of their type.
class ElementReader {
 public:
  ElementReader(const TensorProto& tensor, E element, const std::string& file)
      : tensor_(tensor), element_(element), file_(file), count_(ElementCount(tensor.shape)) {}

  std::string Read() const {
    std::string bytes = StoredBytes();
    if (IsDouble()) return Narrowed(bytes);
    if (IsInt4(element_)) return Unpacked(bytes);
    if (element_ == E::kI1) {
      for (char& truth : bytes) truth = truth != 0;
    }
    return bytes;
  }

 private:
  [[noreturn]] void Fail(const std::string& cause) const {
    throw InputError(file_, fmt::format("tensor '{}' {}", tensor_.name, cause));
  }

  bool IsDouble() const { return tensor_.data_type == kDoubleDataType; }
  size_t EntryBytes() const { return IsDouble() ? sizeof(double) : BytesOf(element_); }
  uint64_t NeededBytes() const {
    return IsInt4(element_) ? (count_ + 1) / 2 : count_ * EntryBytes();
  }

  void RequireBytes(uint64_t bytes) const {
    if (bytes == NeededBytes()) return;
    Fail(fmt::format("has {} bytes of data, and its shape {} needs {}", bytes,
                     ListText(tensor_.shape), NeededBytes()));
  }

  std::string StoredBytes() const {
    const TensorData data = DecodeData(tensor_, file_);
    if (data.external) return ExternalBytes(*data.external);
    std::string bytes(data.raw);
    for (const uint64_t& entry : data.entries) {
      bytes.append(reinterpret_cast<const char*>(&entry), EntryBytes());
    }
    RequireBytes(bytes.size());
    return bytes;
  }

  uint64_t NumberOr(std::string_view text, uint64_t if_absent) const {
    const std::optional<uint64_t> number = text.empty() ? if_absent : CountOf(std::string(text));
    if (!number) Fail("has an offset or a length that is not a whole number");
    return *number;
  }

  std::string ExternalBytes(const TensorData::External& external) const {
    const auto location = std::filesystem::path(external.location).lexically_normal();
    if (location.empty() || location.is_absolute() || *location.begin() == ".." ||
        external.location.find('\0') != std::string_view::npos) {
      Fail(fmt::format("has its data in '{}', which is not within the model's folder",
                       external.location));
    }
    const std::string path = std::filesystem::path(file_).parent_path() / location;
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
      Fail(fmt::format("has its data in {}, which is missing; keep it beside the model", path));
    }
    RequireBytes(NumberOr(external.length, NeededBytes()));
    const uint64_t offset = NumberOr(external.offset, 0);
    const MappedFile data(path);
    if (offset + NeededBytes() > data.bytes().size()) {
      Fail(fmt::format("ends at byte {} of {}, which has only {}", offset + NeededBytes(), path,
                       data.bytes().size()));
    }
    return std::string(data.bytes().substr(offset, NeededBytes()));
  }

  std::string Narrowed(const std::string& doubles) const {
    std::string floats(count_ * sizeof(float), 0);
    for (int64_t i = 0; i < count_; ++i) {
      double wide = 0;
      std::memcpy(&wide, &doubles[i * sizeof wide], sizeof wide);
      const auto narrow = static_cast<float>(wide);
      std::memcpy(&floats[i * sizeof narrow], &narrow, sizeof narrow);
    }
    return floats;
  }

  // The first of a pair is the low half of its byte.
  std::string Unpacked(const std::string& pairs) const {
    std::string bytes(count_, 0);
    for (int64_t i = 0; i < count_; ++i)
      bytes[i] = Int4Value(element_, pairs[i / 2] >> (i % 2 * 4));
    return bytes;
  }

  const TensorProto& tensor_;
  E element_;
  const std::string& file_;
  int64_t count_;
};

// Masks use f32's lowest number to stay finite, and it would round to an infinity.
std::string ForBf16Model(const std::string& floats, E element) {
  const size_t count = floats.size() / sizeof(float);
  const size_t size = BytesOf(element);
  std::string bytes(count * size, 0);
  for (size_t i = 0; i < count; ++i) {
    float value = 0;
    std::memcpy(&value, &floats[i * sizeof value], sizeof value);
    if (std::isfinite(value)) value = std::clamp(value, -kLargestBf16, kLargestBf16);
    const uint32_t bits = BitsOfFloat(element, value);
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

// What else a file holds may decide shapes, indices or the need for a zero point.
bool AreWeights(const TensorType& type) {
  const bool is_quantized = BytesOf(type.element) == 1 && type.element != E::kI1;
  return ElementCount(type.shape) > kMaxShapeElements &&
         (IsFloat(type.element) || (is_quantized && type.shape.size() > 1));
}

void RequireShape(const TensorProto& tensor, const std::string& file) {
  const Shape& shape = tensor.shape;
  const auto is_negative = [](int64_t size) { return size < 0; };
  if (shape.size() <= kMaxTensorRank && IsCountable(shape) &&
      std::none_of(shape.begin(), shape.end(), is_negative)) {
    return;
  }
  throw InputError(
      file,
      fmt::format(
          "tensor '{}' has the shape {:.200}; it may have at most {} dimensions and 2^56 elements",
          tensor.name, ListText(shape), kMaxTensorRank));
}

Tensor WeightsTensor(GraphBuilder& builder, const TensorType& type, Weights weights) {
  return {builder,
          builder.Add(op::Constant{"", std::make_shared<Weights>(std::move(weights))}, {}, type)};
}

// Two 4-bit elements to a byte, as other such tensors are in the chip's memory.
Tensor PackedWeights(GraphBuilder& builder, const TensorType& type, Weights weights) {
  const int dimension = DimensionToPack(type.shape);
  weights.load = [=, load = weights.load] {
    const std::string elements = load();
    const NibbleRun all(type.shape, dimension, 0, elements.size());
    std::string pairs(all.byte_count(), 0);
    all.Pack(reinterpret_cast<const uint8_t*>(elements.data()),
             reinterpret_cast<uint8_t*>(pairs.data()));
    return pairs;
  };
  const Tensor pairs =
      WeightsTensor(builder, {E::kU8, PackedShape(type.shape, dimension)}, std::move(weights));
  return Unpack({pairs.value(), dimension}, type, builder);
}

// Copies the elements of a view's dimensions from `dimension` on, and returns where they end.
char* CopyViewed(char* to, const char* from, const TensorType& type, const Shape& strides,
                 size_t dimension) {
  const size_t size = BytesOf(type.element);
  const int64_t stride = strides[dimension];
  const bool is_last = dimension + 1 == strides.size();
  for (int64_t i = 0, count = type.shape[dimension]; i < count; ++i) {
    to = is_last ? static_cast<char*>(std::memcpy(to, from + i * stride, size)) + size
                 : CopyViewed(to, from + i * stride, type, strides, dimension + 1);
  }
  return to;
}

}  // namespace

std::optional<ElementType> ElementTypeOf(int64_t data_type) {
  if (static_cast<uint64_t>(data_type) >= std::size(kDataTypes)) return std::nullopt;
  return kDataTypes[data_type].element;
}

std::string UnsupportedTypeText(int64_t data_type) {
  const bool is_named = static_cast<uint64_t>(data_type) < std::size(kDataTypes);
  return fmt::format(
      "the type {} is not supported; export the model with float, float16, bfloat16 "
      "or integers there",
      is_named ? std::string(kDataTypes[data_type].name) : std::to_string(data_type));
}

std::optional<Tensor> LoadTensor(GraphBuilder& builder, const ModelProto& model, int index,
                                 const Loading& loading) {
  const TensorProto& tensor = model.tensors[index];
  const std::optional<E> stored =
      tensor.data_type == kDoubleDataType ? E::kF32 : ElementTypeOf(tensor.data_type);
  if (!stored) return std::nullopt;
  RequireShape(tensor, loading.file);
  TensorType type{*stored, tensor.shape};
  const bool are_weights = AreWeights(type);
  const bool narrows = loading.as_bf16 && *stored == E::kF32;
  // Biases, scales and frequencies are few, and worth their precision.
  const auto is_long = [](int64_t size) { return size > 1; };
  if (narrows && are_weights && std::count_if(type.shape.begin(), type.shape.end(), is_long) > 1) {
    type.element = E::kBf16;
  }
  const auto load = [=, element = type.element] {
    std::string bytes = ElementReader(tensor, *stored, loading.file).Read();
    return narrows ? ForBf16Model(bytes, element) : bytes;
  };
  if (!are_weights) return Constant(builder, type, load());
  Weights weights{std::to_string(index), load, loading.timing_only};
  return IsPackable(type) ? PackedWeights(builder, type, weights)
                          : WeightsTensor(builder, type, weights);
}

Tensor StoredAsViewed(const Tensor& x) {
  const Node& node = *x.value().node;
  const auto* view = node.As<op::View>();
  if (view == nullptr || node.operands.size() != 1) return x;
  const Value source = node.operands[0];
  const auto* constant = source.node->As<op::Constant>();
  if (constant == nullptr || !constant->weights ||
      ElementCount(source.shape()) != ElementCount(x.shape())) {
    return x;
  }
  const Shape pitches = source.type().strides();
  int64_t start = 0;
  Shape strides(x.rank());
  for (size_t i = 0; i < pitches.size(); ++i) {
    start += view->coordinates[i].offset * pitches[i];
    for (const auto& [dimension, step] : view->coordinates[i].terms) {
      strides[dimension] += step * pitches[i];
    }
  }
  Weights viewed = *constant->weights;
  viewed.name += " as " + OperationText(node.operation);
  viewed.load = [=, load = viewed.load, type = x.type()] {
    const std::string stored = load();
    std::string bytes(stored.size(), 0);
    CopyViewed(bytes.data(), &stored[start], type, strides, 0);
    return bytes;
  };
  return WeightsTensor(x.builder(), x.type(), std::move(viewed));
}

}  // namespace tpuvp::compiler::onnx
