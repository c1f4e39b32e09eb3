#include "models/mxu/rtl/rtl_mxu.h"

#include <fmt/core.h>

#include "models/arch/isa/matmul_layout.h"
#include "models/mxu/rtl/verilator.h"

namespace tpuvp {

RtlMxu::RtlMxu(const sc_core::sc_module_name& name, const Place& place, const ChipConfig& chip,
               int index, const RtlLibrary& library, TraceScope core_scope)
    : Mxu(name, place, chip, index, core_scope), library_(library) {}

void RtlMxu::CheckTypes(const MatmulDescriptor& matmul) const {
  const ElementType lhs = library_.info().lhs_signed ? ElementType::kI8 : ElementType::kU8;
  const ElementType rhs = library_.info().rhs_signed ? ElementType::kI8 : ElementType::kU8;
  if (matmul.lhs_type == lhs && matmul.rhs_type == rhs) return;
  throw Fault(fmt::format("matmul of {} by {}, but the RTL in {} was built for {} by {}",
                          NameOf(matmul.lhs_type), NameOf(matmul.rhs_type), config().rtl,
                          NameOf(lhs), NameOf(rhs)));
}

Cycle RtlMxu::Start(Command& command, Cycle now) {
  Admit(command);
  RtlJob job = {command.Read<MatmulDescriptor>()};
  CheckTypes(job.matmul);
  if (!run().timing_only && !IsEmpty(job.matmul)) {
    const uint8_t* memory = vmem->Direct(0, vmem_bytes(), MemoryAccess::kWrite);
    if (memory == nullptr) throw Fault("VMEM refused the MXU direct access");
    job.operands = std::move(ReadBytePasses(job.matmul, memory).front());
  }
  if (!driver_) driver_.emplace(library_.MakeArray(), config());
  running_.push_back({&command, std::move(job)});
  driver_->Submit(running_.back().job);
  unclocked_cycle_ = now;
  WakeAt(now + 1);
  return now + 1;
}

// A command may yet start in this cycle and use the ports, so the array runs the one before.
Cycle RtlMxu::Advance(Cycle now) {
  if (!driver_ || !driver_->is_busy()) return kNever;
  if (unclocked_cycle_ == now) return now + 1;
  unclocked_cycle_ = now;
  try {
    for (int ended = driver_->Tick(); ended > 0; --ended) {
      const Running& oldest = running_[drained_++];
      oldest.command->work.array_cycles = oldest.job.array_cycles;
      EndAt(*oldest.command, now);
    }
  } catch (const std::runtime_error& error) {
    const Command& command = *running_[drained_].command;
    Halt();
    Fail(command.id, command.pc,
         fmt::format("the RTL in {} failed: {}", config().rtl,
                     WithRealPaths(error.what(), config().rtl)));
    return kNever;
  }
  return driver_->is_busy() ? now + 1 : kNever;
}

bool RtlMxu::HasRoom(QueueId /*queue*/) const { return !driver_ || driver_->has_room(); }

void RtlMxu::End(Command& command, Cycle now) {
  Mxu::End(command, now);
  running_.pop_front();
  --drained_;
}

void RtlMxu::Compute(const MatmulDescriptor& matmul, uint8_t* memory, Work& work) {
  const RtlJob& job = running_.front().job;
  const std::vector<BytePass> passes = ReadBytePasses(matmul, memory);
  if (passes.front().lhs != job.operands.lhs || passes.front().rhs != job.operands.rhs) {
    throw Fault("the matmul's operands changed after the RTL had begun to read them");
  }
  work.error = LandSums(matmul, job.sums, memory);
}

void RtlMxu::OnReset() {
  Mxu::OnReset();
  driver_.reset();
  running_.clear();
  drained_ = 0;
}

}  // namespace tpuvp
