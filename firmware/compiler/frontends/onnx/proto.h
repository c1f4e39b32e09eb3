#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/shape.h"

// The messages of onnx.proto, with the fields that inference needs. Their text and data are views
// of the file's bytes.

namespace tpuvp::compiler::onnx {

using Names = std::vector<std::string_view>;

struct TensorProto {
  std::string_view name;
  int64_t data_type = 0;
  Shape shape;
  // The whole message. Its data is decoded only if it is wanted.
  std::string_view message;
};

struct AttributeProto {
  enum class Type : uint8_t {
    kOther,
    kFloat,
    kInteger,
    kString,
    kTensor,
    kGraph,
    kFloats,
    kIntegers,
    kStrings
  };

  std::string_view name;
  Type type = Type::kOther;
  // A single value is a list of one.
  std::vector<double> floats;
  std::vector<int64_t> integers;
  Names strings;
  // Into the model's tensors or graphs.
  int tensor = -1;
  int graph = -1;
  // In a function's body: the attribute of the call that gives the value.
  std::string_view reference;
};

struct NodeProto {
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;  // Empty for the standard operators.
  std::string_view overload;
  // An empty name is an optional input or output that was left out.
  Names inputs;
  Names outputs;
  std::vector<AttributeProto> attributes;
  // What PyTorch's exporter notes, as it writes them.
  std::string_view name_scopes;
  std::string_view stack_trace;
};

struct DimensionProto {
  int64_t size = -1;  // Negative if it is not fixed.
  std::string_view symbol;
};

struct ValueInfoProto {
  std::string_view name;
  int64_t data_type = 0;  // 0 for anything but a tensor.
  std::optional<std::vector<DimensionProto>> shape;
};

struct GraphProto {
  std::vector<ValueInfoProto> inputs;
  Names outputs;
  std::vector<int> initializers;  // Into the model's tensors.
  std::vector<NodeProto> nodes;
};

struct FunctionProto {
  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  int64_t opset = 0;
  std::vector<AttributeProto> defaults;
  GraphProto body;
};

struct ModelProto {
  int64_t opset = 0;  // Of the standard operators; 0 if it imports none.
  int main_graph = -1;
  std::vector<GraphProto> graphs;
  std::vector<FunctionProto> functions;
  std::vector<TensorProto> tensors;
};

// Of subgraphs and of function calls.
inline constexpr int kMaxNesting = 32;

// Throws InputError.
ModelProto DecodeModel(std::string_view bytes, const std::string& file);

// Where a tensor's elements are. At most one of these is filled.
struct TensorData {
  std::string_view raw;
  // The bits of each entry of float_data, int32_data and so on.
  std::vector<uint64_t> entries;
  struct External {
    std::string_view location;
    std::string_view offset;
    std::string_view length;
  };
  std::optional<External> external;
};

// Throws InputError.
TensorData DecodeData(const TensorProto& tensor, const std::string& file);

}  // namespace tpuvp::compiler::onnx
