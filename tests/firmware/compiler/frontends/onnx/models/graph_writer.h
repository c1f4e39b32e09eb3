#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/shape.h"

// Writes ONNX files, by the field numbers of onnx.proto.

namespace tpuvp::onnx_test {

enum DataType {
  kFloat = 1,
  kUint8,
  kInt8,
  kInt32 = 6,
  kInt64,
  kString,
  kBool,
  kDouble = 11,
  kInt4 = 22
};

struct Array {
  DataType type;
  Shape shape;
  // Repeated to fill the shape.
  std::vector<double> values;

  std::string Bytes() const;
};

Array Ints(const std::vector<double>& values);
Array IntScalar(double value);
Array FloatScalar(double value);

class GraphWriter;

// Each is a whole AttributeProto.
std::string IntAttribute(const std::string& name, int64_t value);
std::string IntsAttribute(const std::string& name, const Shape& values);
std::string FloatAttribute(const std::string& name, float value);
std::string TextAttribute(const std::string& name, const std::string& value);
std::string TextsAttribute(const std::string& name, const std::string& words);
std::string GraphAttribute(const std::string& name, const GraphWriter& graph);
std::string ReferenceAttribute(const std::string& name, const std::string& attribute_of_call);

class GraphWriter {
 public:
  // `sizes` are numbers or symbols between spaces.
  GraphWriter& Input(const std::string& name, DataType type = kFloat,
                     const std::string& sizes = "");
  GraphWriter& Initializer(const std::string& name, const Array& array);
  GraphWriter& External(const std::string& name, const Array& array, const std::string& file,
                        uint64_t offset);
  // "y z = Split x _ sizes", where _ is an input that is left out. The operator may have a domain,
  // as in "custom.Op". The node is named after its first output.
  GraphWriter& Node(const std::string& text, const std::vector<std::string>& attributes = {});
  // What PyTorch's exporter notes about the last node.
  GraphWriter& Note(const std::string& key, const std::string& value);
  GraphWriter& Outputs(const std::string& names);
  // The model's function local.NAME.
  GraphWriter& Function(const std::string& name, const GraphWriter& body);

  std::string GraphBytes() const;
  std::string ModelBytes(int opset = 21) const;

 private:
  std::vector<std::string> nodes_;
  std::vector<std::string> input_names_;
  std::vector<std::string> output_names_;
  std::string other_fields_;
  std::string functions_;
};

}  // namespace tpuvp::onnx_test
