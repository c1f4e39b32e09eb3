#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "firmware/assembler/keywords.h"
#include "firmware/elf/manifest_notes.h"
#include "models/arch/isa/units.h"
#include "support/spelling.h"

namespace tpuvp::assembler {
namespace {

// The `name=value, ...` of a directive.
class Fields {
 public:
  Fields(std::string_view text, const std::vector<std::string_view>& known) {
    for (const std::string_view operand : SplitOperands(text)) {
      Scanner scanner(operand);
      const std::string name = LowerCase(scanner.Name());
      const auto found = std::find(known.begin(), known.end(), name);
      if (found == known.end()) {
        throw SourceError("unknown field " + Quoted(name) + DidYouMean(name, known));
      }
      if (Find(name)) throw SourceError("the field " + Quoted(name) + " is given twice");
      scanner.Expect('=');
      values_.emplace_back(name, scanner.Rest());
    }
  }

  std::optional<std::string_view> Find(std::string_view name) const {
    for (const auto& [given, value] : values_) {
      if (given == name) return value;
    }
    return std::nullopt;
  }

  std::string_view Get(std::string_view name) const {
    const std::optional<std::string_view> value = Find(name);
    if (!value) throw SourceError("the field " + Quoted(name) + " is missing");
    return *value;
  }

 private:
  std::vector<std::pair<std::string, std::string_view>> values_;
};

std::vector<std::string_view> ListIn(std::string_view text) {
  if (text.size() < 2 || text.front() != '[' || text.back() != ']') {
    Scanner(text).Fail("a list in square brackets");
  }
  return SplitOperands(text.substr(1, text.size() - 2));
}

template <typename T>
std::vector<T> NumbersIn(Assembly& assembly, std::optional<std::string_view> text) {
  std::vector<T> numbers;
  for (const std::string_view item : ListIn(text.value_or("[]"))) {
    numbers.push_back(
        assembly.ParseConstant(item, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  }
  return numbers;
}

std::string TextIn(std::optional<std::string_view> quoted) {
  std::string text = quoted ? StringIn(*quoted) : "";
  if (text.find('\0') != std::string::npos) throw SourceError("this text cannot hold a zero byte");
  return text;
}

ElementType TypeIn(std::string_view text) {
  if (const std::optional<ElementType> type = ElementTypeNamed(LowerCase(text))) return *type;
  std::string names;
  for (const ElementTypeInfo& info : kElementTypes) names += fmt::format(" {}", info.name);
  throw SourceError("unknown type " + Quoted(text) + "; the types are" + names);
}

void EmitElement(Assembly& assembly, const DescriptorField& field, std::string_view text) {
  const Expression value = field.kind == FieldKind::kType
                               ? Constant(static_cast<int64_t>(TypeIn(text)))
                               : assembly.Parse(text);
  const bool too_high = field.element_bytes == 4 && value.addend > INT32_MAX;
  const bool too_low = field.kind == FieldKind::kUnsigned && value.addend < 0;
  if (value.is_constant() && (field.kind == FieldKind::kSigned ? too_high : too_low)) {
    throw SourceError(fmt::format("{} is out of range", value.addend));
  }
  assembly.EmitData(value, field.element_bytes);
}

void EmitField(Assembly& assembly, const DescriptorField& field, std::string_view text) try {
  if (field.count == 1) return EmitElement(assembly, field, text);
  const std::vector<std::string_view> items = ListIn(text);
  if (items.size() > static_cast<size_t>(field.count)) {
    throw SourceError(fmt::format("at most {} items fit", field.count));
  }
  for (const std::string_view item : items) EmitElement(assembly, field, item);
} catch (const SourceError& error) {
  throw SourceError(fmt::format("{}: {}", field.name, error.what()));
}

Handler Descriptor(const DescriptorLayout& layout) {
  std::vector<std::string_view> names;
  for (const DescriptorField& field : layout) names.emplace_back(field.name);
  return [layout, names](Assembly& assembly, std::string_view text) {
    const Fields fields(text, names);
    const uint64_t start = assembly.section().fixed_bytes;
    const auto pad_to = [&](int offset) {
      assembly.EmitRepeated({"\0", 1}, start + offset - assembly.section().fixed_bytes);
    };
    assembly.Mark(layout.name);
    for (const DescriptorField& field : layout) {
      const std::optional<std::string_view> value = fields.Find(field.name);
      if (!value) continue;
      pad_to(field.offset);
      EmitField(assembly, field, *value);
    }
    pad_to(layout.bytes);
  };
}

Handler Tensor(TensorRole role) {
  return [role](Assembly& assembly, std::string_view text) {
    const Fields fields(text,
                        {"name", "address", "type", "shape", "strides", "sharding", "index_limit"});
    TensorDeclaration tensor{role, TextIn(fields.Get("name")), TypeIn(fields.Get("type"))};
    tensor.shape = NumbersIn<int64_t>(assembly, fields.Get("shape"));
    tensor.strides = NumbersIn<int64_t>(assembly, fields.Find("strides"));
    for (const std::string_view axes : ListIn(fields.Find("sharding").value_or("[]"))) {
      tensor.sharding.push_back(NumbersIn<int>(assembly, axes));
    }
    if (const auto limit = fields.Find("index_limit")) {
      tensor.index_limit = assembly.ParseConstant(*limit, 1, INT64_MAX);
    }
    assembly.tensors.push_back({tensor, assembly.Parse(fields.Get("address")), assembly.origin});
  };
}

TensorForm& FormOfLastTensor(Assembly& assembly) {
  if (assembly.tensors.empty()) throw SourceError("this must follow the declaration of a tensor");
  auto& [declaration, address, origin] = assembly.tensors.back();
  return declaration.form;
}

void Packed(Assembly& assembly, std::string_view text) {
  const Fields fields(text, {"dimension"});
  FormOfLastTensor(assembly).packed_dimension =
      assembly.ParseConstant(fields.Get("dimension"), 0, kMaxTensorRank - 1);
}

void ComplexPairs(Assembly& assembly, std::string_view text) {
  const Fields none(text, {});
  FormOfLastTensor(assembly).is_complex = true;
}

void Region(Assembly& assembly, std::string_view text) {
  const Fields fields(
      text, {"id", "name", "kind", "source", "detail", "shapes", "needed_bytes", "spilled_bytes"});
  const uint64_t id = assembly.ParseConstant(fields.Get("id"), 1, INT64_MAX);
  RegionDeclaration region{id,
                           TextIn(fields.Get("name")),
                           TextIn(fields.Find("kind")),
                           TextIn(fields.Find("source")),
                           TextIn(fields.Find("detail")),
                           TextIn(fields.Find("shapes"))};
  if (const auto bytes = fields.Find("needed_bytes")) {
    region.needed_bytes = assembly.ParseConstant(*bytes, 0, INT64_MAX);
  }
  region.spilled_bytes = assembly.ParseConstant(fields.Find("spilled_bytes").value_or("0"), 0,
                                                region.needed_bytes.value_or(0));
  assembly.manifest.regions.push_back(std::move(region));
}

void Holds(Assembly& assembly, std::string_view text) {
  const Fields fields(text, {"memory", "bytes", "kind", "name"});
  const MemoryWindow* window = WindowAt(assembly.ParseConstant(fields.Get("memory"), 0, INT64_MAX));
  if (window == nullptr)
    throw SourceError("the memory must be an address in it, such as VMEM_BASE");
  assembly.manifest.memory.push_back(
      {window->space, TextIn(fields.Get("kind")), TextIn(fields.Find("name")),
       assembly.ParseConstant(fields.Get("bytes"), 0, window->max_bytes)});
}

void Require(Assembly& assembly, std::string_view text) {
  const Fields fields(text, {"key", "value"});
  const std::string_view value = fields.Get("value");
  assembly.manifest.requirements.push_back(
      {TextIn(fields.Get("key")),
       StartsWith(value, "\"") ? TextIn(value) : std::to_string(assembly.ParseConstant(value))});
}

void Torus(Assembly& assembly, std::string_view text) {
  const Fields fields(text, {"shape", "mesh", "placement"});
  Manifest& manifest = assembly.manifest;
  if (!manifest.topology.empty()) throw SourceError("the torus is already declared");
  manifest.topology = NumbersIn<int>(assembly, fields.Get("shape"));
  if (manifest.topology.empty()) throw SourceError("a torus has at least one axis");
  manifest.mesh = NumbersIn<int>(assembly, fields.Find("mesh"));
  manifest.placement = NumbersIn<int>(assembly, fields.Find("placement"));
  CheckTorus(manifest);
}

void SteeringRanges(Assembly& assembly, std::string_view text) {
  const Fields fields(text, {"ranges", "index_regions"});
  if (assembly.manifest.steering) throw SourceError("what steers is already declared");
  Steering& steering = assembly.manifest.steering.emplace();
  for (const std::string_view range : ListIn(fields.Get("ranges"))) {
    const std::vector<std::string_view> items = ListIn(range);
    if (items.size() != 2) throw SourceError("a range is [address, bytes]");
    const uint64_t address = assembly.ParseConstant(items[0], 0, INT64_MAX);
    steering.ranges.push_back({address, address + assembly.ParseConstant(items[1], 0, INT64_MAX)});
  }
  for (const std::string_view id : ListIn(fields.Find("index_regions").value_or("[]"))) {
    steering.index_regions.push_back(assembly.ParseConstant(id, 0, INT64_MAX));
  }
}

}  // namespace

void AddTpuDirectives(Keywords& keywords) {
  for (const DescriptorLayout& layout : DescriptorLayouts()) {
    keywords[".tpu." + std::string(layout.name)] = Descriptor(layout);
  }
  keywords[".tpu.argument"] = Tensor(TensorRole::kArgument);
  keywords[".tpu.result"] = Tensor(TensorRole::kResult);
  keywords[".tpu.dump"] = Tensor(TensorRole::kDump);
  keywords[".tpu.packed"] = Packed;
  keywords[".tpu.complex"] = ComplexPairs;
  keywords[".tpu.region"] = Region;
  keywords[".tpu.holds"] = Holds;
  keywords[".tpu.require"] = Require;
  keywords[".tpu.torus"] = Torus;
  keywords[".tpu.steering"] = SteeringRanges;
  keywords[".tpu.notice"] = [](Assembly& assembly, std::string_view text) {
    assembly.manifest.notices.push_back(TextIn(Fields(text, {"text"}).Get("text")));
  };
  keywords[".tpu.needs_values"] = [](Assembly& assembly, std::string_view text) {
    assembly.manifest.needs_values = TextIn(Fields(text, {"reason"}).Get("reason"));
  };
}

}  // namespace tpuvp::assembler
