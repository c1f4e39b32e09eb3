#include "firmware/compiler/kernels/vector_program.h"

#include <algorithm>
#include <set>

#include "models/arch/isa/commands/vector.h"

namespace tpuvp::compiler {
namespace {

constexpr int kNoRegister = -1;

// A virtual register, or else a constant.
struct Source {
  int reg = kNoRegister;
  uint32_t bits = 0;
};

struct Draft {
  VectorInstruction instruction;
  int destination = kNoRegister;
  int sources[3] = {kNoRegister, kNoRegister, kNoRegister};
};

// Where each virtual register dies. One that enters a sweep must last through every repeat.
std::vector<size_t> LastUses(const std::vector<Draft>& drafts, int register_count) {
  std::vector<size_t> first(register_count, drafts.size());
  std::vector<size_t> last(register_count, 0);
  size_t sweep_start = 0;
  for (size_t place = 0; place < drafts.size(); ++place) {
    const Draft& draft = drafts[place];
    for (const int reg :
         {draft.destination, draft.sources[0], draft.sources[1], draft.sources[2]}) {
      if (reg == kNoRegister) continue;
      first[reg] = std::min(first[reg], place);
      last[reg] = place;
    }
    if (draft.instruction.code == VectorCode("v.sweep")) sweep_start = place;
    if (draft.instruction.code != VectorCode("v.next")) continue;
    for (int reg = 0; reg < register_count; ++reg) {
      if (first[reg] < sweep_start && last[reg] > sweep_start) last[reg] = place;
    }
  }
  return last;
}

VectorProgram AllocateRegisters(const std::vector<Draft>& drafts, int register_count) {
  const std::vector<size_t> last_use = LastUses(drafts, register_count);
  std::vector<int> assigned(register_count, kNoRegister);
  std::vector<size_t> busy_until;
  VectorProgram program;
  for (size_t place = 0; place < drafts.size(); ++place) {
    const Draft& draft = drafts[place];
    if (draft.destination != kNoRegister && assigned[draft.destination] == kNoRegister) {
      const size_t free = std::find_if(busy_until.begin(), busy_until.end(),
                                       [place](size_t end) { return end <= place; }) -
                          busy_until.begin();
      if (free == busy_until.size()) busy_until.emplace_back();
      busy_until[free] = last_use[draft.destination];
      assigned[draft.destination] = free;
    }
    const auto number = [&](int reg) { return reg == kNoRegister ? 0 : assigned[reg]; };
    VectorInstruction& instruction = program.instructions.emplace_back(draft.instruction);
    instruction.d = number(draft.destination);
    instruction.a = number(draft.sources[0]);
    instruction.b = number(draft.sources[1]);
    instruction.c = number(draft.sources[2]);
  }
  program.registers = busy_until.size();
  return program;
}

class ProgramWriter {
 public:
  ProgramWriter(const Fusion& fusion, const std::vector<CommandAxis>& axes)
      : fusion_(fusion), axes_(axes), values_(fusion.terms.size()) {
    for (size_t i = 0; i < axes.size(); ++i) {
      if (axes[i].axis >= 0 && IsReduced(axes[i].axis)) swept_axes_ |= 1U << i;
    }
    for (const Term& term : fusion.terms) varies_.push_back(Varies(term));
  }

  VectorProgram Write() {
    for (const Sweep& sweep : fusion_.sweeps) {
      WriteSweep(sweep, fusion_.scans && &sweep == &fusion_.sweeps.back());
    }
    if (!fusion_.scans) WriteStoresAfterSweeps();
    Append(VectorCode("v.halt"), {}, 0, kNoRegister);
    return AllocateRegisters(drafts_, register_count_);
  }

 private:
  bool IsReduced(int axis) const { return fusion_.axes[axis].role == Axis::Role::kReduced; }

  bool Varies(const Affine& affine) const {
    return std::any_of(affine.steps.begin(), affine.steps.end(),
                       [this](const auto& step) { return IsReduced(step.first); });
  }

  // Along a dimension of size 1, only a border tells the one element from the fill.
  bool Varies(const Access& input) const {
    return Varies(input.element) ||
           std::any_of(input.borders.begin(), input.borders.end(),
                       [this](const Border& border) { return Varies(border.position); });
  }

  bool Varies(const Term& term) const {
    switch (term.kind) {
      case Term::Kind::kInput:
        return Varies(fusion_.inputs[term.number]);
      case Term::Kind::kInteger:
        return Varies(fusion_.integers[term.number]);
      case Term::Kind::kAccumulator:
        return true;
      case Term::Kind::kApply:
        return std::any_of(term.operands.begin(), term.operands.end(),
                           [this](int operand) { return varies_[operand]; });
      default:
        return false;
    }
  }

  int InRegister(Source source) {
    return source.reg != kNoRegister ? source.reg : Compute(VectorCode("v.move"), {source}).reg;
  }

  void Append(uint8_t code, const std::vector<Source>& sources, uint32_t number, int destination) {
    Draft draft{{code}, destination};
    draft.instruction.immediate = number;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (sources[i].reg == kNoRegister && draft.instruction.constant == ConstantSource::kNone) {
        draft.instruction.constant = static_cast<ConstantSource>(i + 1);
        draft.instruction.immediate = sources[i].bits;
      } else {
        draft.sources[i] = InRegister(sources[i]);
      }
    }
    drafts_.push_back(draft);
  }

  Source Compute(uint8_t code, const std::vector<Source>& sources, uint32_t number = 0) {
    const int destination = register_count_++;
    Append(code, sources, number, destination);
    return {destination};
  }

  Source WriteInteger(uint32_t number) {
    Source sum = Compute(VectorCode("v.param"), {}, number);
    for (size_t i = 0; i < axes_.size(); ++i) {
      const int64_t step = fusion_.integers[number].StepOf(axes_[i].axis) * axes_[i].scale;
      if (step == 0) continue;
      Source part = Compute(VectorCode("v.iota"), {}, i);
      const Source factor{kNoRegister, static_cast<uint32_t>(step)};
      if (step != 1) part = Compute(VectorCode("v.mul"), {part, factor});
      sum = Compute(VectorCode("v.add"), {sum, part});
    }
    return sum;
  }

  std::vector<Source> SourcesOf(const Term& term) {
    std::vector<Source> sources;
    for (const int operand : term.operands) sources.push_back(ValueOf(operand));
    return sources;
  }

  // A product that a later sweep computes again is no further MAC.
  uint8_t CodeOf(const Term& term) {
    const uint8_t code = term.instruction->code;
    if (!CountsMacs(code) || counted_.insert(&term).second) return code;
    return code == VectorCode("v.mul.mac") ? VectorCode("v.mul") : VectorCode("v.fmul");
  }

  Source WriteTerm(const Term& term) {
    switch (term.kind) {
      case Term::Kind::kInput:
        return Compute(VectorCode("v.load"), {}, term.number);
      case Term::Kind::kLookup: {
        // Its index is source b.
        const Source index{InRegister(ValueOf(term.operands[0]))};
        const Source found = Compute(VectorCode("v.gather"), {index}, term.number);
        std::swap(drafts_.back().sources[0], drafts_.back().sources[1]);
        return found;
      }
      case Term::Kind::kProduct:
        return Compute(VectorCode("v.load"), {}, fusion_.inputs.size());
      case Term::Kind::kInteger:
        return WriteInteger(term.number);
      case Term::Kind::kApply:
        return Compute(CodeOf(term), SourcesOf(term));
      case Term::Kind::kReduced:
        return *values_[term.operands[0]];
      default:
        return {kNoRegister, term.number};
    }
  }

  Source ValueOf(int term) {
    if (!values_[term]) values_[term] = WriteTerm(fusion_.terms[term]);
    return *values_[term];
  }

  // Computes, before a sweep, the parts of a term that stay the same throughout it.
  void Hoist(int term) {
    if (!varies_[term]) {
      ValueOf(term);
    } else if (hoisted_.insert(term).second) {
      for (const int operand : fusion_.terms[term].operands) Hoist(operand);
    }
  }

  void BeginSweep() { Append(VectorCode("v.sweep"), {}, swept_axes_, kNoRegister); }

  void EndSweep() {
    Append(VectorCode("v.next"), {}, 0, kNoRegister);
    for (size_t term = 0; term < values_.size(); ++term) {
      const bool accumulates = fusion_.terms[term].kind == Term::Kind::kAccumulator;
      if (varies_[term] && !accumulates) values_[term].reset();
    }
  }

  void WriteStore(size_t output) {
    const uint32_t operand = fusion_.inputs.size() + (fusion_.product ? 1 : 0) + output;
    Append(VectorCode("v.store"), {{InRegister(ValueOf(fusion_.outputs[output].term))}}, operand,
           kNoRegister);
  }

  void WriteStores() {
    for (size_t output = 0; output < fusion_.outputs.size(); ++output) WriteStore(output);
  }

  // Outputs that keep the reduced axes take a sweep of their own.
  void WriteStoresAfterSweeps() {
    std::vector<size_t> swept;
    for (size_t i = 0; i < fusion_.outputs.size(); ++i) {
      if (Varies(fusion_.outputs[i].access.element)) {
        swept.push_back(i);
        Hoist(fusion_.outputs[i].term);
      } else {
        WriteStore(i);
      }
    }
    if (swept.empty()) return;
    BeginSweep();
    for (const size_t output : swept) WriteStore(output);
    EndSweep();
  }

  void WriteUpdates(const Sweep& sweep) {
    if (sweep.cross_lane != nullptr) {
      const Term& update = fusion_.terms[sweep.updates[0]];
      Append(update.instruction->code, SourcesOf(update), 0, values_[sweep.accumulators[0]]->reg);
      return;
    }
    std::vector<Source> next;
    for (const int update : sweep.updates) {
      next.push_back(ValueOf(update));
      // An accumulator that another takes over must not change first.
      if (fusion_.terms[update].kind == Term::Kind::kAccumulator) {
        next.back() = Compute(VectorCode("v.move"), {next.back()});
      }
    }
    for (size_t i = 0; i < next.size(); ++i) {
      Append(VectorCode("v.move"), {next[i]}, 0, values_[sweep.accumulators[i]]->reg);
    }
  }

  void WriteSweep(const Sweep& sweep, bool stores) {
    for (const int update : sweep.updates) Hoist(update);
    for (size_t i = 0; i < sweep.accumulators.size(); ++i) {
      values_[sweep.accumulators[i]] = Compute(VectorCode("v.move"), {ValueOf(sweep.starts[i])});
    }
    BeginSweep();
    WriteUpdates(sweep);
    if (stores) WriteStores();
    EndSweep();
    for (const int axis : {kSublaneAxis, kLaneAxis}) {
      if (sweep.cross_lane == nullptr || (swept_axes_ >> axis & 1) == 0) continue;
      std::optional<Source>& accumulator = values_[sweep.accumulators[0]];
      accumulator = Compute(sweep.cross_lane->code, {*accumulator}, axis);
    }
  }

  const Fusion& fusion_;
  const std::vector<CommandAxis>& axes_;
  uint32_t swept_axes_ = 0;
  std::vector<bool> varies_;
  std::vector<std::optional<Source>> values_;
  std::set<int> hoisted_;
  std::set<const Term*> counted_;
  std::vector<Draft> drafts_;
  int register_count_ = 0;
};

}  // namespace

VectorProgram WriteVectorProgram(const Fusion& fusion, const std::vector<CommandAxis>& axes) {
  return ProgramWriter(fusion, axes).Write();
}

bool FitsOneCommand(const Fusion& fusion) {
  // No layout of a command has more axes to count positions along, or more reductions across lanes.
  std::vector<CommandAxis> axes(kVectorAxes);
  for (size_t i = 0; i < axes.size() && !fusion.axes.empty(); ++i) {
    axes[i] = {static_cast<int>(i % fusion.axes.size()), 2};
  }
  const VectorProgram program = WriteVectorProgram(fusion, axes);
  constexpr int kSpareRegisters = 2;
  return program.registers + kSpareRegisters <= kVectorRegisters &&
         program.instructions.size() + 2 * fusion.sweeps.size() <= kMaxVectorInstructions * 3 / 4 &&
         fusion.inputs.size() + fusion.outputs.size() < kMaxVectorOperands &&
         fusion.integers.size() <= kMaxVectorParameters;
}

}  // namespace tpuvp::compiler
