#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <unordered_map>

#include "firmware/compiler/frontends/stablehlo/scanner.h"
#include "firmware/compiler/frontends/stablehlo/syntax.h"
#include "support/input_error.h"

namespace tpuvp::compiler::stablehlo {
namespace {

using Kind = Attribute::Kind;

// Their entries count as the operation's own attributes, which is how pretty forms write them.
constexpr std::string_view kContainers[] = {
    "window",    "dimension_numbers", "dot_dimension_numbers",        "scatter_dimension_numbers",
    "algorithm", "mhlo.attributes",   "ragged_dot_dimension_numbers",
};

void AddAttribute(Op& op, Attribute attribute) {
  const bool is_container =
      std::count(std::begin(kContainers), std::end(kContainers), attribute.key);
  const bool has_entries =
      attribute.items.empty() ? attribute.kind == Kind::kGroup || attribute.text.substr(0, 1) == "#"
                              : !attribute.items[0].key.empty();
  if (is_container && has_entries) {
    for (Attribute& item : attribute.items) op.attributes.push_back(std::move(item));
  } else {
    op.attributes.push_back(std::move(attribute));
  }
}

class Parser {
 public:
  Parser(std::string_view text, const std::string& file)
      : file_(file), in_(text, file), scopes_(1) {}

  Module ReadModule() {
    std::vector<Op> ops;
    while (!in_.AtEnd()) {
      if (in_.Sees("#")) {
        const std::string_view alias = in_.ReadWord();
        in_.Expect("=");
        module_.aliases[alias] = in_.Sees("loc") ? ReadLocation() : in_.ReadAtom();
      } else if (in_.Accept("{-#")) {
        ReadResources("#-}");
      } else if (in_.Sees("\"tpuvp.kernel\"")) {
        in_.SetInKernel(true);
        module_.kernels.push_back(ReadOp());
        in_.SetInKernel(false);
      } else {
        ops.push_back(ReadOp());
      }
    }
    if (ops.size() == 1 && boost::ends_with(ops[0].name, "module") && ops[0].regions.size() == 1) {
      module_.root = std::move(ops[0]);
    } else {
      module_.root = {"module", 1};
      module_.root.regions.push_back({{}, std::move(ops)});
    }
    return std::move(module_);
  }

 private:
  struct Definition {
    ValueId first;
    int count;
  };
  using ResultNames = std::vector<std::pair<std::string_view, int>>;

  // Nested dictionaries, such as dialect_resources: {builtin: {name: "0x..."}}.
  void ReadResources(std::string_view closer) {
    const Scanner::Nested nested(in_);
    while (!in_.Accept(closer)) {
      const std::string_view name = in_.Sees("\"") ? in_.ReadString() : in_.ReadWord();
      in_.Expect(":");
      if (in_.Accept("{")) {
        ReadResources("}");
      } else if (!module_.resources.emplace(name, in_.ReadAtom().text).second) {
        in_.Fail(fmt::format("the resource {} is defined twice", name));
      }
      in_.Accept(",");
    }
  }

  ValueId Define(std::string_view name, int count, int line) {
    const ValueId first = module_.value_names.size();
    const std::string shown(name.substr(0, kMaxNameLength));
    for (int i = 0; i < count; ++i) {
      module_.value_names.push_back(count == 1 ? shown : fmt::format("{}#{}", shown, i));
    }
    if (!name.empty() && !scopes_.back().emplace(name, Definition{first, count}).second) {
      throw InputError(file_, line, fmt::format("{} is defined twice", name));
    }
    return first;
  }

  std::string_view ReadValueName() {
    if (!in_.Sees("%")) in_.FailExpecting("a value such as %0");
    return in_.ReadWord();
  }

  ValueId ReadOperand() {
    const std::string_view name = ReadValueName();
    const int index = in_.Accept("#") ? in_.ReadCount() : 0;
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      const auto found = scope->find(name);
      if (found == scope->end()) continue;
      if (index >= found->second.count) in_.Fail(fmt::format("{} has no result {}", name, index));
      return found->second.first + index;
    }
    if (in_.AtEnd()) in_.FailExpecting("the rest of an operation");
    in_.Fail(fmt::format("{} is not defined", name));
  }

  // Calls `read` for each entry of "(a, b, c)".
  template <typename Read>
  void ReadList(Read read) {
    in_.Expect("(");
    if (in_.Accept(")")) return;
    do {
      read();
    } while (in_.Accept(","));
    in_.Expect(")");
  }

  Attribute ReadLocation() { return in_.Accept("loc") ? in_.ReadAtom() : Attribute{}; }
  Attribute ReadOptionalDictionary() { return in_.Sees("{") ? in_.ReadAtom() : Attribute{}; }

  void ReadAttributes(Op& op) {
    for (Attribute& item : ReadOptionalDictionary().items) {
      // A name alone, such as use_global_device_ids.
      if (item.key.empty()) item.key = item.text;
      AddAttribute(op, std::move(item));
    }
  }

  // Returns a group of each argument's attributes.
  Attribute ReadArguments(Block& block) {
    Attribute attributes{Kind::kGroup};
    ReadList([&] {
      Argument& argument =
          block.arguments.emplace_back(Argument{Define(ReadValueName(), 1, in_.line())});
      in_.Expect(":");
      argument.type = in_.ReadType();
      attributes.items.push_back(ReadOptionalDictionary());
      argument.location = ReadLocation();
    });
    return attributes;
  }

  // `read_header` reads what stands before the brace, and defines the arguments that it names.
  template <typename ReadHeader>
  void ReadRegion(Op& op, ReadHeader read_header) {
    const Scanner::Nested nested(in_);
    scopes_.emplace_back();
    Block block;
    read_header(block);
    in_.Expect("{");
    if (in_.Sees("^")) {
      in_.ReadWord();
      if (in_.Sees("(")) ReadArguments(block);
      in_.Expect(":");
    }
    while (!in_.Accept("}")) block.ops.push_back(ReadOp());
    scopes_.pop_back();
    op.regions.push_back(std::move(block));
  }

  void ReadRegion(Op& op) {
    ReadRegion(op, [](Block&) {});
  }

  // Without an arrow, the last types listed are the results'.
  void ReadSignature(Op& op, size_t result_count) {
    in_.Expect(":");
    std::vector<Type> types = in_.ReadTypes();
    if (in_.Accept("->")) {
      op.operand_types = std::move(types);
      op.result_types = in_.ReadTypes();
      return;
    }
    op.result_types.assign(types.end() - std::min(result_count, types.size()), types.end());
    if (types.size() == op.operands.size() && !boost::ends_with(op.name, ".tuple")) {
      op.operand_types = std::move(types);
    }
  }

  void ReadGeneric(Op& op, size_t result_count) {
    ReadList([&] { op.operands.push_back(ReadOperand()); });
    if (in_.Accept("<")) {
      ReadAttributes(op);
      in_.Expect(">");
    }
    if (in_.Sees("(")) ReadList([&] { ReadRegion(op); });
    ReadAttributes(op);
    ReadSignature(op, result_count);
  }

  void ReadKeyed(Op& op) {
    const std::string_view key = in_.ReadWord();
    in_.Expect("=");
    Attribute value = in_.ReadJoinedAtoms();
    value.key = key;
    AddAttribute(op, std::move(value));
  }

  // Nearly all pretty forms are operands and attributes in some order, and then types.
  void ReadPretty(Op& op, size_t result_count) {
    while (!in_.Sees(":")) {
      if (in_.Accept("(") || in_.Accept(")") || in_.Accept(",")) continue;
      if (in_.Accept("init")) {
        in_.Expect(":");
      } else if (in_.Sees("%")) {
        op.operands.push_back(ReadOperand());
      } else if (in_.Sees("{")) {
        ReadAttributes(op);
      } else if (in_.SeesKey()) {
        ReadKeyed(op);
      } else {
        const Attribute& atom = op.attributes.emplace_back(in_.ReadAtom());
        if (!atom.is_tensor()) continue;
        op.result_types = {atom.dense_type};
        return;
      }
    }
    ReadSignature(op, result_count);
  }

  void ReadSymbolName(Op& op) {
    if (!in_.Sees("@")) in_.FailExpecting("a name such as @main");
    op.attributes.emplace_back(in_.ReadAtom()).key = "sym_name";
  }

  void ReadModuleOp(Op& op) {
    if (in_.Sees("@")) ReadSymbolName(op);
    if (in_.Accept("attributes")) ReadAttributes(op);
    ReadRegion(op);
  }

  void ReadFunction(Op& op) {
    if (!in_.Sees("@")) op.attributes.push_back({Kind::kString, "sym_visibility", in_.ReadWord()});
    ReadSymbolName(op);
    ReadRegion(op, [&](Block& block) {
      op.attributes.emplace_back(ReadArguments(block)).key = "arg_attrs";
      Attribute results{Kind::kGroup, "res_attrs"};
      const auto read_result = [&] {
        in_.ReadType();
        results.items.push_back(ReadOptionalDictionary());
      };
      if (in_.Accept("->")) in_.Sees("(") ? ReadList(read_result) : void(in_.ReadType());
      op.attributes.push_back(std::move(results));
      if (in_.Accept("attributes")) ReadAttributes(op);
    });
  }

  void ReadMesh(Op& op) {
    ReadSymbolName(op);
    in_.Expect("=");
    op.attributes.emplace_back(in_.ReadAtom()).key = "mesh";
    ReadAttributes(op);
  }

  void ReadWhile(Op& op) {
    std::vector<std::string_view> names;
    ReadList([&] {
      names.push_back(ReadValueName());
      in_.Expect("=");
      op.operands.push_back(ReadOperand());
    });
    if (!names.empty()) ReadSignature(op, names.size());
    if (op.result_types.size() != names.size()) in_.Fail("a loop needs a type for each operand");
    if (in_.Accept("attributes")) ReadAttributes(op);
    for (const char* keyword : {"cond", "do"}) {
      in_.Expect(keyword);
      ReadRegion(op, [&](Block& block) {
        for (size_t i = 0; i < names.size(); ++i) {
          block.arguments.push_back({Define(names[i], 1, op.line), op.result_types[i]});
        }
      });
    }
  }

  // The region that "applies stablehlo.add" stands for.
  void AddAppliedRegion(Op& op, std::string_view applied) {
    if (op.operand_types.size() != 2) in_.Fail("'applies' needs one input and one initial value");
    const Type& scalar = op.operand_types[1];
    const ValueId first = Define("", 3, op.line);
    Block& block = op.regions.emplace_back();
    block.arguments = {{first, scalar}, {first + 1, scalar}};
    block.ops.push_back({applied, op.line, {first, first + 1}, {}, first + 2, {scalar}});
    block.ops.push_back({"stablehlo.return", op.line, {first + 2}});
  }

  // The text pairs each input with its initial value, and each accumulator with its element.
  template <typename Item>
  static void Unzip(std::vector<Item>& pairs) {
    std::vector<Item> sorted;
    for (const size_t first : {0, 1}) {
      for (size_t i = first; i < pairs.size(); i += 2) sorted.push_back(std::move(pairs[i]));
    }
    pairs = std::move(sorted);
  }

  void ReadReduce(Op& op, size_t result_count) {
    ReadPretty(op, result_count);
    Unzip(op.operands);
    const bool applies = op.attributes.size() > 1 && op.attributes[0].text == "applies";
    const std::string_view applied = applies ? op.attributes[1].text : "";
    const auto is_keyword = [](const Attribute& attribute) { return attribute.key.empty(); };
    op.attributes.erase(std::remove_if(op.attributes.begin(), op.attributes.end(), is_keyword),
                        op.attributes.end());
    if (applies) return AddAppliedRegion(op, applied);
    in_.Expect("reducer");
    ReadRegion(op, [&](Block& block) {
      while (in_.Sees("(")) ReadArguments(block);
      Unzip(block.arguments);
    });
  }

  void ReadManualComputation(Op& op, size_t result_count) {
    ReadList([&] { op.operands.push_back(ReadOperand()); });
    while (in_.SeesKey()) ReadKeyed(op);
    ReadRegion(op, [&](Block& block) { ReadArguments(block); });
    ReadAttributes(op);
    ReadSignature(op, result_count);
  }

  void ReadNamedForm(Op& op, size_t result_count) {
    const std::string_view name = op.name;
    if (name == "module") return ReadModuleOp(op);
    if (name == "func.func") return ReadFunction(op);
    if (name == "sdy.mesh") return ReadMesh(op);
    if (name == "sdy.manual_computation") return ReadManualComputation(op, result_count);
    if (boost::ends_with(name, "hlo.while")) return ReadWhile(op);
    if (boost::ends_with(name, "hlo.reduce")) return ReadReduce(op, result_count);
    if (boost::ends_with(name, "return") && !in_.Sees("%")) return;
    if (name.find('.') == std::string_view::npos && name != "call" && name != "return") {
      if (in_.AtEnd()) in_.FailExpecting("the rest of an operation");
      in_.Fail(fmt::format("expected a StableHLO operation, not '{}'", name.substr(0, 40)));
    }
    ReadPretty(op, result_count);
  }

  ResultNames ReadResultNames() {
    ResultNames names;
    if (!in_.Sees("%")) return names;
    do {
      const std::string_view name = ReadValueName();
      names.emplace_back(name, in_.Accept(":") ? in_.ReadCount() : 1);
    } while (in_.Accept(","));
    in_.Expect("=");
    return names;
  }

  Op ReadOp() {
    Op op{{}, in_.line()};
    const ResultNames names = ReadResultNames();
    size_t result_count = 0;
    for (const auto& [name, count] : names) result_count += count;
    if (in_.Sees("\"")) {
      op.name = in_.ReadString();
      ReadGeneric(op, result_count);
    } else {
      op.name = in_.ReadWord();
      ReadNamedForm(op, result_count);
    }
    op.first_result = module_.value_names.size();
    if (names.empty()) {
      Define("", op.result_types.size(), op.line);
    } else if (result_count != op.result_types.size()) {
      throw InputError(file_, op.line,
                       fmt::format("{} names {} results but has types for {}", op.name,
                                   result_count, op.result_types.size()));
    }
    for (const auto& [name, count] : names) Define(name, count, op.line);
    op.location = ReadLocation();
    return op;
  }

  const std::string& file_;
  Scanner in_;
  Module module_;
  std::vector<std::unordered_map<std::string_view, Definition>> scopes_;
};

}  // namespace

std::vector<TensorType> LeavesOf(const std::vector<Type>& types) {
  std::vector<TensorType> leaves;
  for (const Type& type : types) {
    if (type.tensor) leaves.push_back(*type.tensor);
    for (TensorType& leaf : LeavesOf(type.elements)) leaves.push_back(std::move(leaf));
  }
  return leaves;
}

const Attribute* FindKey(const std::vector<Attribute>& attributes, std::string_view key) {
  const auto found =
      std::find_if(attributes.begin(), attributes.end(),
                   [key](const Attribute& attribute) { return attribute.key == key; });
  return found == attributes.end() ? nullptr : &*found;
}

Module Parse(std::string_view text, const std::string& file) {
  const auto refuse = [&](std::string_view start, const std::string& what) {
    if (text.substr(0, start.size()) != start) return;
    throw InputError(file, 1,
                     "this is " + what +
                         ", not StableHLO text; export it with "
                         "jax.jit(f).lower(*arguments).as_text(debug_info=True)");
  };
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (boost::starts_with(text, kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  refuse("ML\xefR", "MLIR bytecode");
  refuse("HloModule", "HLO text");
  return Parser(text, file).ReadModule();
}

}  // namespace tpuvp::compiler::stablehlo
