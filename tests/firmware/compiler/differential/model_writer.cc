#include "tests/firmware/compiler/differential/model_writer.h"

#include <fmt/core.h>

#include <utility>

namespace tpuvp::differential {
namespace {

template <typename Item, typename Text>
std::string Join(const std::vector<Item>& items, Text text) {
  std::string joined;
  for (const Item& item : items) joined += (joined.empty() ? "" : ", ") + text(item);
  return joined;
}

std::string Names(const std::vector<Array>& arrays) {
  return Join(arrays, [](const Array& array) { return array.name; });
}

std::string Types(const std::vector<Array>& arrays) {
  return Join(arrays, [](const Array& array) { return array.type(); });
}

std::string Return(const std::vector<Array>& arrays) {
  return fmt::format("stablehlo.return {} : {}\n", Names(arrays), Types(arrays));
}

// All are read before any is written.
void Transfer(const std::vector<Array>& from, const std::vector<Array>& to) {
  std::vector<Data> values;
  for (const Array& array : from) values.push_back(*array.data);
  for (size_t i = 0; i < to.size(); ++i) *to[i].data = values[i];
}

}  // namespace

int64_t Count(const Dims& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

void ForEachPosition(const Dims& shape, const std::function<void(const Dims&)>& visit) {
  Dims position(shape.size());
  for (int64_t left = Count(shape); left > 0; --left) {
    visit(position);
    for (size_t d = shape.size(); d-- > 0 && ++position[d] == shape[d];) position[d] = 0;
  }
}

std::string List(const Dims& numbers) {
  return Join(numbers, [](int64_t number) { return std::to_string(number); });
}

std::string Array::type() const {
  std::string text = "tensor<";
  for (const int64_t size : shape) text += std::to_string(size) + "x";
  return text + element + ">";
}

int64_t Array::At(const Dims& position) const {
  int64_t index = 0;
  for (size_t d = 0; d < shape.size(); ++d) index = index * shape[d] + position[d];
  return data->at(index);
}

void ModelWriter::Block::Run() const {
  for (const auto& step : steps) step();
}

Array ModelWriter::NewArray(const std::string& element, const Dims& shape, int64_t bound) {
  return {fmt::format("%v{}", next_name_++), element, shape, bound, std::make_shared<Data>()};
}

ModelWriter::Block ModelWriter::Capture(const std::function<void()>& write) {
  Block outer = std::exchange(block_, {});
  write();
  return std::exchange(block_, std::move(outer));
}

Array ModelWriter::Argument(const std::string& element, const Dims& shape, Data data, int64_t bound,
                            bool donated) {
  const Array& array = arguments_.emplace_back(NewArray(element, shape, bound));
  *array.data = std::move(data);
  parameters_.push_back(fmt::format("{}: {}{}", array.name, array.type(),
                                    donated ? " {jax.buffer_donor = true}" : ""));
  return array;
}

Array ModelWriter::Add(const std::string& operation, const std::vector<Array>& operands,
                       const std::string& element, const Dims& shape, int64_t bound,
                       const Definition& definition) {
  Array result = NewArray(element, shape, bound);
  const std::string type =
      operands.empty() ? result.type() : fmt::format("({}) -> {}", Types(operands), result.type());
  block_.text += fmt::format("{} = {} : {}\n", result.name, operation, type);
  block_.steps.emplace_back([result, definition] {
    result.data->clear();
    ForEachPosition(result.shape, [&](const Dims& at) { result.data->push_back(definition(at)); });
  });
  return result;
}

Array ModelWriter::Constant(const std::string& element, const Dims& shape, int64_t value) {
  const bool is_float = element.find('f') != std::string::npos;
  return Add(fmt::format("stablehlo.constant dense<{}{}>", value, is_float ? ".0" : ""), {},
             element, shape, std::abs(value), [value](const Dims&) { return value; });
}

std::vector<Array> ModelWriter::Loop(int trips, const std::vector<Array>& carries,
                                     const Body& body) {
  std::vector<Array> first = carries;
  first.push_back(Constant("i32", {}, 0));
  std::vector<Array> parameters;
  std::vector<std::string> bindings;
  for (const Array& value : first) {
    parameters.push_back(NewArray(value.element, value.shape, value.bound));
    bindings.push_back(parameters.back().name + " = " + value.name);
  }
  parameters.back().bound = trips;
  const Array counter = parameters.back();
  const Block head = Capture([&] {
    const Array limit = Constant("i32", {}, trips);
    const Array more =
        Add(fmt::format("stablehlo.compare LT, {}, {}, SIGNED", counter.name, limit.name),
            {counter, limit}, "i1", {}, 1, {});
    block_.text += Return({more});
  });
  std::vector<Array> next;
  const Block inside = Capture([&] {
    next = body(counter, {parameters.begin(), parameters.end() - 1});
    const Array one = Constant("i32", {}, 1);
    next.push_back(Add(fmt::format("stablehlo.add {}, {}", counter.name, one.name), {counter, one},
                       "i32", {}, trips, [counter](const Dims&) { return counter.At({}) + 1; }));
    block_.text += Return(next);
  });
  std::vector<Array> results = parameters;
  const std::string name = NewArray("", {}, 0).name;
  for (size_t i = 0; i < results.size(); ++i) results[i].name = fmt::format("{}#{}", name, i);
  block_.text +=
      fmt::format("{}:{} = stablehlo.while({}) : {}\ncond {{\n{}}} do {{\n{}}}\n", name,
                  results.size(), Join(bindings, [](const std::string& text) { return text; }),
                  Types(first), head.text, inside.text);
  block_.steps.emplace_back([=] {
    Transfer(first, parameters);
    for (int trip = 0; trip < trips; ++trip) {
      inside.Run();
      Transfer(next, parameters);
    }
  });
  return results;
}

Array ModelWriter::Case(const Array& index, const Array& like,
                        const std::vector<std::function<Array()>>& branches) {
  std::vector<Block> blocks;
  std::vector<Array> values;
  for (const auto& branch : branches) {
    blocks.push_back(Capture([&] {
      values.push_back(branch());
      block_.text += Return({values.back()});
    }));
  }
  Array result = NewArray(like.element, like.shape, like.bound);
  block_.text +=
      fmt::format("{} = \"stablehlo.case\"({}) ({}) : ({}) -> {}\n", result.name, index.name,
                  Join(blocks, [](const Block& block) { return "{\n" + block.text + "}"; }),
                  index.type(), result.type());
  block_.steps.emplace_back([=] {
    const size_t taken = std::min<size_t>(index.At({}), blocks.size() - 1);
    blocks[taken].Run();
    Transfer({values[taken]}, {result});
  });
  return result;
}

std::string ModelWriter::Finish(const std::vector<Array>& results) {
  block_.Run();
  return fmt::format("module {{\nfunc.func public @main({}) -> ({}) {{\n{}return {} : {}\n}}\n}}\n",
                     Join(parameters_, [](const std::string& text) { return text; }),
                     Types(results), block_.text, Names(results), Types(results));
}

}  // namespace tpuvp::differential
