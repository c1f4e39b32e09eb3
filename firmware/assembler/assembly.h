#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/assembler/assembler.h"
#include "firmware/assembler/expressions.h"
#include "firmware/assembler/scanner.h"
#include "firmware/assembler/section.h"
#include "firmware/assembler/symbols.h"
#include "models/arch/program/manifest.h"

namespace tpuvp::assembler {

struct PendingTensor {
  TensorDeclaration declaration;
  Expression address;
  Origin origin;
};

// Where a descriptor or a vector program starts, for the disassembler.
struct DataMark {
  Position position;
  std::string_view kind;
};

// The program so far. Statements add to it in one pass; Link then gives it addresses.
class Assembly {
 public:
  explicit Assembly(const AssemblyLimits& limits) : limits(limits) {
    SwitchTo(".text", Output::kText);
  }

  // Both read one expression. The second form takes all of the text.
  Expression Parse(Scanner& scanner);
  Expression Parse(std::string_view text);

  // For a value that is needed at once, such as a count.
  int64_t ParseConstant(std::string_view text);
  int64_t ParseConstant(std::string_view text, int64_t least, int64_t most);

  uint32_t FileNumber(const std::string& name);
  // A path that the current statement names, looked up beside its file.
  std::string PathBesideSource(const std::string& name) const;

  // `output` counts only when the name is new.
  void SwitchTo(std::string_view name, Output output);
  void SwitchBack() { std::swap(current_, previous_); }
  void PushSection() { stack_.emplace_back(current_, previous_); }
  void PopSection();
  const Section& section() const { return *current_; }

  Expression Here() { return expressions.AddressOf(current_->End()); }
  void DefineLabel(std::string_view name);

  // Throws if the sections cannot take that many more bytes of contents.
  void RequireRoomFor(uint64_t bytes) const;
  void Emit(std::string_view bytes);
  void EmitRepeated(std::string_view pattern, uint64_t count);
  void EmitData(Expression value, int bytes);
  void EmitInstruction(uint32_t word, ScalarForm form, Expression immediate);
  void EmitCompressed(const Compressed& instruction, Expression immediate);
  void EmitGap(Gap gap);
  void Align(Gap alignment);
  void Mark(std::string_view kind);

  const AssemblyLimits& limits;
  AttachedFiles attached;
  Expressions expressions;
  Symbols symbols{expressions};
  std::deque<Section> sections;
  std::vector<std::string> files;
  Manifest manifest;  // Without the tensors.
  std::vector<PendingTensor> tensors;
  std::vector<DataMark> marks;
  Position vector_program_end;  // After the last vector instruction, unless that was v.halt.

  Origin origin;                          // Of the statement at hand.
  std::map<int64_t, uint32_t> loc_files;  // From .file NUMBER
  std::optional<Location> loc;            // From .loc, which then overrides the origin.

 private:
  void Reserve(uint64_t bytes, bool zeros);

  std::map<std::string, Section*, std::less<>> sections_by_name_;
  std::map<std::string, uint32_t> file_numbers_;
  std::vector<std::pair<Section*, Section*>> stack_;
  Section* current_ = nullptr;
  Section* previous_ = nullptr;
  uint64_t content_bytes_ = 0;
  uint64_t reserved_bytes_ = 0;
};

}  // namespace tpuvp::assembler
