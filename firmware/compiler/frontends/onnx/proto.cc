#include "firmware/compiler/frontends/onnx/proto.h"

#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>
#include <utility>

#include "support/input_error.h"

namespace tpuvp::compiler::onnx {
namespace {

using Message = protozero::pbf_reader;
using WireType = protozero::pbf_wire_type;

// Of messages, names and numbers outside tensors. Two bytes of a file can ask for 200 of memory.
constexpr int64_t kMaxItems = 10'000'000;
constexpr size_t kMaxNameBytes = 4096;

// A case for a field's number and its encoding. Protobuf skips a field that has another encoding.
constexpr uint32_t Varint(int field) { return protozero::tag_and_type(field, WireType::varint); }
constexpr uint32_t Fixed32(int field) { return protozero::tag_and_type(field, WireType::fixed32); }
constexpr uint32_t Fixed64(int field) { return protozero::tag_and_type(field, WireType::fixed64); }
constexpr uint32_t Nested(int field) {
  return protozero::tag_and_type(field, WireType::length_delimited);
}

std::string_view NextBytes(Message& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

std::pair<std::string_view, std::string_view> KeyAndValue(Message message) {
  std::pair<std::string_view, std::string_view> entry;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case Nested(1):
        entry.first = NextBytes(message);
        break;
      case Nested(2):
        entry.second = NextBytes(message);
        break;
      default:
        message.skip();
    }
  }
  return entry;
}

InputError NotAModel(const std::string& file, std::string_view bytes) {
  if (bytes.rfind("version https://git-lfs", 0) == 0) {
    return {file, "is a Git LFS pointer, not the model; run git lfs pull"};
  }
  if (bytes.rfind("PK\3\4", 0) == 0) {
    return {file, "is a zip archive, as torch.save writes; export it with torch.onnx.export"};
  }
  return {file, "is not an ONNX model in binary form, or it is cut short"};
}

class Decoder {
 public:
  explicit Decoder(const std::string& file) : file_(file) {}

  ModelProto Decode(Message message) {
    while (Next(message)) {
      switch (message.tag_and_type()) {
        case Nested(7):
          model_.main_graph = AddGraph(message.get_message());
          break;
        case Nested(8):
          ReadOpset(message.get_message(), model_.opset);
          break;
        case Nested(25):
          model_.functions.push_back(FunctionOf(message.get_message()));
          break;
        default:
          message.skip();
      }
    }
    return std::move(model_);
  }

 private:
  void CountItem() {
    if (++items_ <= kMaxItems) return;
    throw InputError(file_, fmt::format("has over {} fields outside its tensors' data", kMaxItems));
  }

  bool Next(Message& message) {
    CountItem();
    return message.next();
  }

  std::string_view NextName(Message& message) const {
    const std::string_view name = NextBytes(message);
    if (name.size() <= kMaxNameBytes) return name;
    throw InputError(file_, fmt::format("has a name of over {} bytes", kMaxNameBytes));
  }

  std::string_view NextDomain(Message& message) const {
    const std::string_view domain = NextName(message);
    return domain == "ai.onnx" ? "" : domain;
  }

  template <typename Range, typename Number>
  void Append(const Range& packed, std::vector<Number>& list) {
    for (const auto number : packed) {
      CountItem();
      list.push_back(number);
    }
  }

  void ReadOpset(Message message, int64_t& standard_opset) {
    std::string_view domain;
    int64_t version = 0;
    while (Next(message)) {
      switch (message.tag_and_type()) {
        case Nested(1):
          domain = NextDomain(message);
          break;
        case Varint(2):
          version = message.get_int64();
          break;
        default:
          message.skip();
      }
    }
    if (domain.empty()) standard_opset = version;
  }

  int AddTensor(std::string_view bytes) {
    TensorProto tensor;
    tensor.message = bytes;
    for (Message message(bytes.data(), bytes.size()); Next(message);) {
      switch (message.tag_and_type()) {
        case Varint(1):
          tensor.shape.push_back(message.get_int64());
          break;
        case Nested(1):
          Append(message.get_packed_int64(), tensor.shape);
          break;
        case Varint(2):
          tensor.data_type = message.get_int64();
          break;
        case Nested(8):
          tensor.name = NextName(message);
          break;
        default:
          message.skip();
      }
    }
    model_.tensors.push_back(std::move(tensor));
    return model_.tensors.size() - 1;
  }

  AttributeProto AttributeOf(Message message) {
    AttributeProto attribute;
    uint64_t type = 0;
    while (Next(message)) {
      switch (message.tag_and_type()) {
        case Nested(1):
          attribute.name = NextName(message);
          break;
        case Fixed32(2):
        case Fixed32(7):
          attribute.floats.push_back(message.get_float());
          break;
        case Nested(7):
          Append(message.get_packed_float(), attribute.floats);
          break;
        case Varint(3):
        case Varint(8):
          attribute.integers.push_back(message.get_int64());
          break;
        case Nested(8):
          Append(message.get_packed_int64(), attribute.integers);
          break;
        case Nested(4):
        case Nested(9):
          attribute.strings.push_back(NextBytes(message));
          break;
        case Nested(5):
          attribute.tensor = AddTensor(NextBytes(message));
          break;
        case Nested(6):
          attribute.graph = AddGraph(message.get_message());
          break;
        case Varint(20):
          type = message.get_uint64();
          break;
        case Nested(21):
          attribute.reference = NextName(message);
          break;
        default:
          message.skip();
      }
    }
    using Type = AttributeProto::Type;
    if (type <= static_cast<uint64_t>(Type::kStrings)) attribute.type = static_cast<Type>(type);
    // Some writers leave out a value that is zero or empty.
    if (attribute.type == Type::kFloat) attribute.floats.resize(1);
    if (attribute.type == Type::kInteger) attribute.integers.resize(1);
    if (attribute.type == Type::kString) attribute.strings.resize(1);
    if (attribute.type == Type::kTensor && attribute.tensor < 0) attribute.type = Type::kOther;
    if (attribute.type == Type::kGraph && attribute.graph < 0) attribute.type = Type::kOther;
    return attribute;
  }

  NodeProto NodeOf(Message message) {
    NodeProto node;
    while (Next(message)) {
      switch (message.tag_and_type()) {
        case Nested(1):
          node.inputs.push_back(NextName(message));
          break;
        case Nested(2):
          node.outputs.push_back(NextName(message));
          break;
        case Nested(3):
          node.name = NextName(message);
          break;
        case Nested(4):
          node.op_type = NextName(message);
          break;
        case Nested(5):
          node.attributes.push_back(AttributeOf(message.get_message()));
          break;
        case Nested(7):
          node.domain = NextDomain(message);
          break;
        case Nested(8):
          node.overload = NextName(message);
          break;
        case Nested(9): {
          const auto [key, value] = KeyAndValue(message.get_message());
          if (key == "pkg.torch.onnx.name_scopes") node.name_scopes = value;
          if (key == "pkg.torch.onnx.stack_trace") node.stack_trace = value;
          break;
        }
        default:
          message.skip();
      }
    }
    return node;
  }

  DimensionProto DimensionOf(Message message) {
    DimensionProto dimension;
    while (Next(message)) {
      switch (message.tag_and_type()) {
        case Varint(1):
          dimension.size = message.get_int64();
          break;
        case Nested(2):
          dimension.symbol = NextName(message);
          break;
        default:
          message.skip();
      }
    }
    return dimension;
  }

  void ReadTensorType(Message message, ValueInfoProto& info) {
    while (Next(message)) {
      switch (message.tag_and_type()) {
        case Varint(1):
          info.data_type = message.get_int64();
          break;
        case Nested(2):
          info.shape.emplace();
          for (Message shape = message.get_message(); shape.next(1, WireType::length_delimited);) {
            info.shape->push_back(DimensionOf(shape.get_message()));
          }
          break;
        default:
          message.skip();
      }
    }
  }

  ValueInfoProto ValueInfoOf(Message message) {
    ValueInfoProto info;
    while (Next(message)) {
      switch (message.tag_and_type()) {
        case Nested(1):
          info.name = NextName(message);
          break;
        case Nested(2):
          for (Message type = message.get_message(); type.next(1, WireType::length_delimited);) {
            ReadTensorType(type.get_message(), info);
          }
          break;
        default:
          message.skip();
      }
    }
    return info;
  }

  int AddGraph(Message message) {
    if (++depth_ > kMaxNesting) {
      throw InputError(file_, fmt::format("nests graphs over {} deep", kMaxNesting));
    }
    GraphProto graph;
    while (Next(message)) {
      switch (message.tag_and_type()) {
        case Nested(1):
          graph.nodes.push_back(NodeOf(message.get_message()));
          break;
        case Nested(5):
          graph.initializers.push_back(AddTensor(NextBytes(message)));
          break;
        case Nested(11):
          graph.inputs.push_back(ValueInfoOf(message.get_message()));
          break;
        case Nested(12):
          graph.outputs.push_back(ValueInfoOf(message.get_message()).name);
          break;
        case Nested(15):
          throw InputError(file_, "has sparse initializers; save them as dense ones");
        default:
          message.skip();
      }
    }
    --depth_;
    model_.graphs.push_back(std::move(graph));
    return model_.graphs.size() - 1;
  }

  FunctionProto FunctionOf(Message message) {
    FunctionProto function;
    while (Next(message)) {
      switch (message.tag_and_type()) {
        case Nested(1):
          function.name = NextName(message);
          break;
        case Nested(4):
          function.body.inputs.push_back({NextName(message)});
          break;
        case Nested(5):
          function.body.outputs.push_back(NextName(message));
          break;
        case Nested(7):
          function.body.nodes.push_back(NodeOf(message.get_message()));
          break;
        case Nested(9):
          ReadOpset(message.get_message(), function.opset);
          break;
        case Nested(10):
          function.domain = NextDomain(message);
          break;
        case Nested(11):
          function.defaults.push_back(AttributeOf(message.get_message()));
          break;
        case Nested(13):
          function.overload = NextName(message);
          break;
        default:
          message.skip();
      }
    }
    return function;
  }

  const std::string& file_;
  ModelProto model_;
  int64_t items_ = 0;
  int depth_ = 0;
};

TensorData DataIn(Message message) {
  TensorData data;
  TensorData::External external;
  const auto append = [&](const auto& packed) {
    for (const uint64_t entry : packed) data.entries.push_back(entry);
  };
  bool is_external = false;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case Nested(9):
        data.raw = NextBytes(message);
        break;
      case Fixed32(4):
        data.entries.push_back(message.get_fixed32());
        break;
      case Nested(4):
        append(message.get_packed_fixed32());
        break;
      case Fixed64(10):
        data.entries.push_back(message.get_fixed64());
        break;
      case Nested(10):
        append(message.get_packed_fixed64());
        break;
      case Varint(5):
      case Varint(7):
      case Varint(11):
        data.entries.push_back(message.get_uint64());
        break;
      case Nested(5):
      case Nested(7):
      case Nested(11):
        append(message.get_packed_uint64());
        break;
      case Varint(14):
        is_external = message.get_uint64() == 1;
        break;
      case Nested(13): {
        const auto [key, value] = KeyAndValue(message.get_message());
        if (key == "location") external.location = value;
        if (key == "offset") external.offset = value;
        if (key == "length") external.length = value;
        break;
      }
      default:
        message.skip();
    }
  }
  if (is_external) data.external = external;
  return data;
}

}  // namespace

ModelProto DecodeModel(std::string_view bytes, const std::string& file) {
  try {
    ModelProto model = Decoder(file).Decode({bytes.data(), bytes.size()});
    if (model.main_graph < 0) throw NotAModel(file, bytes);
    return model;
  } catch (const protozero::exception&) {
    throw NotAModel(file, bytes);
  }
}

TensorData DecodeData(const TensorProto& tensor, const std::string& file) {
  try {
    return DataIn({tensor.message.data(), tensor.message.size()});
  } catch (const protozero::exception&) {
    throw InputError(file, fmt::format("the data of tensor '{}' is damaged", tensor.name));
  }
}

}  // namespace tpuvp::compiler::onnx
