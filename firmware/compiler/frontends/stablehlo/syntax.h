#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/compiler/ir/graph/graph.h"

// MLIR text as a tree, in which an operation's pretty and generic forms look alike. Every
// string_view points into the text.

namespace tpuvp::compiler::stablehlo {

// A tensor, or a tuple. A token is a tuple of nothing.
struct Type {
  // Only a Pallas kernel has the others, which `tensor` describes too. A semaphore is an i32.
  enum class Kind : uint8_t { kTensor, kScalar, kVector, kMemref };
  static constexpr int64_t kDynamicSize = -1;

  std::optional<TensorType> tensor;
  std::vector<Type> elements;
  // No lane holds an f64. `tensor` then describes its bits, as u64.
  bool is_f64 = false;
  Kind kind = Kind::kTensor;
  // Of a memref, which alone may have a dynamic size.
  std::string_view memory_space;
};

// The tensors of these types, with tuples flattened.
std::vector<TensorType> LeavesOf(const std::vector<Type>& types);

// Attributes have many grammars, but all are words and strings in nested brackets.
struct Attribute {
  enum class Kind {
    kWord,      // 3, LT, @f; or array<i64: 1, 2>, with the items between the angle brackets
    kString,    // `text` is what stands between the quotes
    kGroup,     // Items between brackets of any kind, separated by commas
    kSequence,  // Several items with no comma between them, as in [1] x [0] or 0:8:2
    kDense,     // `text` is what stands between the angle brackets
    kResource,  // A dense_resource; `text` is its name
  };
  Kind kind = Kind::kSequence;
  std::string_view key;
  std::string_view text;
  std::vector<Attribute> items;
  Type dense_type;

  bool is_tensor() const { return kind == Kind::kDense || kind == Kind::kResource; }
};

const Attribute* FindKey(const std::vector<Attribute>& attributes, std::string_view key);

// Longer names are cut short where they are shown.
inline constexpr size_t kMaxNameLength = 256;

// Every value of a module has a number of its own.
using ValueId = int;

struct Argument {
  ValueId id = 0;
  Type type;
  Attribute location;
};

struct Op;

// The last operation returns the block's results.
struct Block {
  std::vector<Argument> arguments;
  std::vector<Op> ops;
};

struct Op {
  std::string_view name;
  int line = 0;
  std::vector<ValueId> operands;
  // Empty where the text leaves them out.
  std::vector<Type> operand_types;
  // The results are numbered from here.
  ValueId first_result = 0;
  std::vector<Type> result_types;
  // Those that the pretty form gives by position have no key.
  std::vector<Attribute> attributes;
  std::vector<Block> regions;
  Attribute location;
};

struct Module {
  // A "module" whose region holds functions and meshes.
  Op root;
  // The Mosaic modules of Pallas kernels, as tpuvp.export writes them after the root.
  std::vector<Op> kernels;
  std::map<std::string_view, Attribute> aliases;
  // The strings of the file's dialect_resources.
  std::map<std::string_view, std::string_view> resources;
  // By ValueId.
  std::vector<std::string> value_names;
};

// Throws InputError, naming a line of `file`.
Module Parse(std::string_view text, const std::string& file);

}  // namespace tpuvp::compiler::stablehlo
