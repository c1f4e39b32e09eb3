#include "tests/firmware/compiler/frontends/onnx/models/graph_writer.h"

#include <cctype>
#include <iterator>
#include <protozero/pbf_writer.hpp>
#include <sstream>

namespace tpuvp::onnx_test {
namespace {

std::string Field(int number, const std::string& bytes) {
  std::string field;
  protozero::pbf_writer(field).add_bytes(number, bytes);
  return field;
}

std::string IntField(int number, int64_t value) {
  std::string field;
  protozero::pbf_writer(field).add_int64(number, value);
  return field;
}

std::vector<std::string> Words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string TensorHead(const std::string& name, const Array& array) {
  std::string head = Field(8, name) + IntField(2, array.type);
  for (const int64_t size : array.shape) head += IntField(1, size);
  return head;
}

std::string Attribute(const std::string& name, int type, const std::string& value) {
  return Field(1, name) + IntField(20, type) + value;
}

template <typename Number>
void Append(std::string& bytes, double value) {
  const auto number = static_cast<Number>(value);
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

std::string Array::Bytes() const {
  std::string bytes;
  for (int64_t i = 0; i < ElementCount(shape); ++i) {
    const double value = values[i % values.size()];
    switch (type) {
      case kFloat:
        Append<float>(bytes, value);
        break;
      case kDouble:
        Append<double>(bytes, value);
        break;
      case kInt32:
        Append<int32_t>(bytes, value);
        break;
      case kInt64:
        Append<int64_t>(bytes, value);
        break;
      case kInt4:
        if (i % 2 == 0) bytes += '\0';
        bytes.back() |= (static_cast<int>(value) & 15) << (i % 2 * 4);
        break;
      default:
        bytes += static_cast<char>(static_cast<int>(value));
    }
  }
  return bytes;
}

Array Ints(const std::vector<double>& values) {
  return {kInt64, {static_cast<int64_t>(values.size())}, values};
}
Array IntScalar(double value) { return {kInt64, {}, {value}}; }
Array FloatScalar(double value) { return {kFloat, {}, {value}}; }

std::string IntAttribute(const std::string& name, int64_t value) {
  return Attribute(name, 2, IntField(3, value));
}

std::string IntsAttribute(const std::string& name, const Shape& values) {
  std::string fields;
  for (const int64_t value : values) fields += IntField(8, value);
  return Attribute(name, 7, fields);
}

std::string FloatAttribute(const std::string& name, float value) {
  std::string field;
  protozero::pbf_writer(field).add_float(2, value);
  return Attribute(name, 1, field);
}

std::string TextAttribute(const std::string& name, const std::string& value) {
  return Attribute(name, 3, Field(4, value));
}

std::string TextsAttribute(const std::string& name, const std::string& words) {
  std::string fields;
  for (const std::string& word : Words(words)) fields += Field(9, word);
  return Attribute(name, 8, fields);
}

std::string GraphAttribute(const std::string& name, const GraphWriter& graph) {
  return Attribute(name, 5, Field(6, graph.GraphBytes()));
}

std::string ReferenceAttribute(const std::string& name, const std::string& attribute_of_call) {
  return Field(1, name) + Field(21, attribute_of_call);
}

GraphWriter& GraphWriter::Input(const std::string& name, DataType type, const std::string& sizes) {
  std::string shape;
  for (const std::string& size : Words(sizes)) {
    shape += Field(1, std::isdigit(size[0]) != 0 ? IntField(1, std::stoll(size)) : Field(2, size));
  }
  other_fields_ +=
      Field(11, Field(1, name) + Field(2, Field(1, IntField(1, type) + Field(2, shape))));
  input_names_.push_back(name);
  return *this;
}

GraphWriter& GraphWriter::Initializer(const std::string& name, const Array& array) {
  other_fields_ += Field(5, TensorHead(name, array) + Field(9, array.Bytes()));
  return *this;
}

GraphWriter& GraphWriter::External(const std::string& name, const Array& array,
                                   const std::string& file, uint64_t offset) {
  other_fields_ += Field(5, TensorHead(name, array) + IntField(14, 1) +
                                Field(13, Field(1, "location") + Field(2, file)) +
                                Field(13, Field(1, "offset") + Field(2, std::to_string(offset))));
  return *this;
}

GraphWriter& GraphWriter::Node(const std::string& text,
                               const std::vector<std::string>& attributes) {
  const std::vector<std::string> words = Words(text);
  std::string& node = nodes_.emplace_back(Field(3, words[0] + "_node"));
  auto word = words.begin();
  for (; *word != "="; ++word) node += Field(2, *word);
  const size_t dot = (++word)->rfind('.');
  node += Field(4, word->substr(dot + 1));
  if (dot != std::string::npos) node += Field(7, word->substr(0, dot));
  while (++word != words.end()) node += Field(1, *word == "_" ? "" : *word);
  for (const std::string& attribute : attributes) node += Field(5, attribute);
  return *this;
}

GraphWriter& GraphWriter::Note(const std::string& key, const std::string& value) {
  nodes_.back() += Field(9, Field(1, key) + Field(2, value));
  return *this;
}

GraphWriter& GraphWriter::Outputs(const std::string& names) {
  output_names_ = Words(names);
  return *this;
}

GraphWriter& GraphWriter::Function(const std::string& name, const GraphWriter& body) {
  std::string function = Field(1, name) + Field(10, "local");
  for (const std::string& input : body.input_names_) function += Field(4, input);
  for (const std::string& output : body.output_names_) function += Field(5, output);
  for (const std::string& node : body.nodes_) function += Field(7, node);
  functions_ += Field(25, function);
  return *this;
}

std::string GraphWriter::GraphBytes() const {
  std::string graph = other_fields_;
  for (const std::string& node : nodes_) graph += Field(1, node);
  for (const std::string& output : output_names_) graph += Field(12, Field(1, output));
  return graph;
}

std::string GraphWriter::ModelBytes(int opset) const {
  return IntField(1, 10) + Field(7, GraphBytes()) + Field(8, IntField(2, opset)) + functions_;
}

}  // namespace tpuvp::onnx_test
