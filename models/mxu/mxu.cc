#include "models/mxu/mxu.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "models/arch/isa/matmul_layout.h"
#include "models/arch/numerics/bits.h"
#include "models/kernel/observer.h"
#include "models/mxu/matmul.h"
#include "models/mxu/matmul_check.h"

namespace tpuvp {
namespace {

Work WorkOf(const MatmulDescriptor& matmul, const MatmulTiming& timing) {
  Work work;
  if (IsEmpty(matmul)) return work;
  const auto bytes_of = [](const StoredMatrix& matrix) { return matrix.rows * matrix.row_bytes; };
  const int64_t acc_bytes = bytes_of(AccOf(matmul));
  work.macs = work.mxu_macs = uint64_t{matmul.m} * matmul.k * matmul.n;
  work.padded_macs = timing.padded_macs;
  work.products[IndexOf(FormatOf(matmul))] = timing.products;
  work.array_written_bytes = timing.written_bytes;
  work.array_cycles = timing.array_cycles;
  work.AddRead(MemorySpace::kVmem, bytes_of(LhsOf(matmul)) + bytes_of(RhsOf(matmul)) +
                                       (matmul.accumulate ? acc_bytes : 0));
  work.AddWrite(MemorySpace::kVmem, acc_bytes);
  return work;
}

void ReportNonFinite(Observer& observer, const Command& command, const StoredMatrix& acc,
                     const uint8_t* vmem, Cycle now) {
  for (int64_t row = 0; row < acc.rows; ++row) {
    const int64_t first = acc.AddressOfRow(row);
    for (int64_t address = first; address < first + acc.row_bytes; address += sizeof(float)) {
      const auto bits = ReadAs<uint32_t>(vmem + (address - kVmemBase));
      if (!IsFiniteF32(bits)) return observer.OnNonFinite(command, address, bits, now);
    }
  }
}

}  // namespace

Mxu::Mxu(const sc_core::sc_module_name& name, const Place& place, const ChipConfig& chip, int index,
         TraceScope core_scope)
    : QueueUnit(name, place, MxuQueue(index), 1, core_scope),
      live(run(), chip.vmem.size_kib * 1024),
      config_(chip.mxu),
      design_(DesignOf(chip.mxu)),
      vmem_bytes_(chip.vmem.size_kib * 1024),
      stuck_cells_(place, chip.mxu, index) {
  if (!run().timing_only) vmem = std::make_unique<MemoryLink>("vmem");
}

MatmulTiming Mxu::Admit(Command& command) {
  if (command.Is(kSelfTestCommand)) throw Fault("this MXU has no self-test");
  const auto matmul = command.Read<MatmulDescriptor>();
  CheckMatmul(matmul, design_.Limits(config_, matmul.rhs_type), vmem_bytes_,
              design_.WidestIntegerBytes());
  MatmulDescriptor shape = matmul;
  shape.acc = shape.lhs = shape.rhs = 0;
  // One for commands that start a sum, and one for those that add to it.
  std::unique_ptr<Measured>& last = measured_[matmul.accumulate != 0];
  if (!last || std::memcmp(&last->shape, &shape, sizeof shape) != 0) {
    CheckFormat(matmul, config_);
    const MatmulTiming timing = TimeMatmul(config_, matmul);
    if (!last) last = std::make_unique<Measured>();
    *last = {shape, timing, WorkOf(matmul, timing)};
  }
  command.work = last->work;
  return last->timing;
}

void Mxu::Compute(const MatmulDescriptor& matmul, uint8_t* memory, Work& /*work*/) {
  if (!design_.Multiply(config_, matmul, memory)) Multiply(matmul, memory, run().threads.get());
}

Cycle Mxu::StartSelfTest(Command& command, Cycle now) {
  const auto test = command.Read<SelfTestDescriptor>();
  if (test.repair > 1) {
    throw Fault(fmt::format("selftest repair is {}; it must be 0 or 1", test.repair));
  }
  if (test.row >= config_.rows) {
    throw Fault(fmt::format("selftest row is {}; this MXU has {}", test.row, config_.rows));
  }
  command.work.array_cycles = config_.rows * config_.selftest_row_cycles;
  array_free_at_ = std::max(now, array_free_at_) + command.work.array_cycles;
  EndAt(command, array_free_at_);
  return array_free_at_;
}

Cycle Mxu::Start(Command& command, Cycle now) {
  if (command.Is(kSelfTestCommand)) return StartSelfTest(command, now);
  const MatmulTiming timing = Admit(command);
  const Cycle enters_array = std::max(now + timing.preload_cycles, array_free_at_);
  array_free_at_ = enters_array + timing.array_cycles;
  EndAt(command, array_free_at_ + timing.drain_cycles);
  if (timing.preload_cycles == 0) return array_free_at_;
  // The last pass's weights leave their staging buffer to the next command as they enter the array.
  const int passes = timing.passes;
  return enters_array +
         (passes - 1) * std::max(timing.preload_cycles, timing.array_cycles / passes);
}

void Mxu::OnReset() {
  QueueUnit::OnReset();
  stuck_cells_.ReleaseSpareRows();
  live.Renew();
  array_free_at_ = 0;
}

void Mxu::OnBeginJob(Cycle origin) {
  QueueUnit::OnBeginJob(origin);
  array_free_at_ = Renumbered(array_free_at_, origin);
}

void Mxu::FollowLiveValues(const Command& command) {
  // A timing-only run feeds RTL zeros, and does not work out what stuck cells do.
  if (!config_.rtl.empty() || !stuck_cells_.empty()) return live.Follow(command, nullptr);
  live.Follow(command, [this, &command](uint8_t* image) {
    Work unreported;
    Compute(command.Read<MatmulDescriptor>(), image, unreported);
  });
}

void Mxu::End(Command& command, Cycle now) {
  if (command.Is(kSelfTestCommand)) {
    command.verdict = stuck_cells_.Test(command);
    return;
  }
  const auto matmul = command.Read<MatmulDescriptor>();
  if (IsEmpty(matmul)) return;
  if (run().timing_only) {
    stuck_cells_.Assess(command, nullptr);
    if (live.Concerns(command)) FollowLiveValues(command);
    return;
  }
  uint8_t* memory = vmem->Direct(0, vmem_bytes_, MemoryAccess::kWrite);
  if (memory == nullptr) throw Fault("VMEM refused the MXU direct access");
  const std::vector<Damage> damages = stuck_cells_.Assess(command, memory);
  Compute(matmul, memory, command.work);
  Inflict(damages, IsFloat(matmul.lhs_type), memory);

  Observer* observer = run().observer;
  if (observer != nullptr && observer->WantsNonFinite() && IsFloat(matmul.lhs_type)) {
    ReportNonFinite(*observer, command, AccOf(matmul), memory, now);
  }
}

}  // namespace tpuvp
