#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

// Writes a StableHLO model an operation at a time, and beside each operation its naive definition.
// Every value is a small whole number, so results are exact in any type and any order of summation.

namespace tpuvp::differential {

using Dims = std::vector<int64_t>;
using Data = std::vector<int64_t>;

int64_t Count(const Dims& shape);
// Calls `visit` with every position, in row-major order.
void ForEachPosition(const Dims& shape, const std::function<void(const Dims&)>& visit);
// "1, 2, 3"
std::string List(const Dims& numbers);

struct Array {
  std::string name;
  std::string element;
  Dims shape;
  // No element has a larger magnitude.
  int64_t bound = 0;
  std::shared_ptr<Data> data;

  int64_t rank() const { return shape.size(); }
  std::string type() const;
  int64_t At(const Dims& position) const;
};

class ModelWriter {
 public:
  using Definition = std::function<int64_t(const Dims& position)>;

  Array Argument(const std::string& element, const Dims& shape, Data data, int64_t bound,
                 bool donated);

  // `operation` is the text between "=" and the function type.
  Array Add(const std::string& operation, const std::vector<Array>& operands,
            const std::string& element, const Dims& shape, int64_t bound,
            const Definition& definition);
  // Text whose results other operations name.
  void Write(const std::string& text) { block_.text += text; }
  Array Constant(const std::string& element, const Dims& shape, int64_t value);

  // `body` gets the counter and the carries, and gives the next carries.
  using Body = std::function<std::vector<Array>(const Array& counter, const std::vector<Array>&)>;
  std::vector<Array> Loop(int trips, const std::vector<Array>& carries, const Body& body);
  // Each branch gives an array like `like`.
  Array Case(const Array& index, const Array& like,
             const std::vector<std::function<Array()>>& branches);

  const std::vector<Array>& arguments() const { return arguments_; }
  // Gives the model's text, and leaves the right values in every array.
  std::string Finish(const std::vector<Array>& results);

 private:
  struct Block {
    std::string text;
    std::vector<std::function<void()>> steps;
    void Run() const;
  };

  Array NewArray(const std::string& element, const Dims& shape, int64_t bound);
  Block Capture(const std::function<void()>& write);

  std::vector<Array> arguments_;
  std::vector<std::string> parameters_;
  Block block_;
  int next_name_ = 0;
};

}  // namespace tpuvp::differential
