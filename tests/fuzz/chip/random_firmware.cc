#include "tests/fuzz/chip/random_firmware.h"

#include <fmt/core.h>

#include <cstring>
#include <random>

#include "models/arch/isa/commands/dma.h"
#include "models/arch/isa/commands/matmul.h"
#include "models/arch/isa/commands/vector.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/isa/queues.h"
#include "models/arch/isa/scalar_isa.h"
#include "models/arch/isa/vector_isa.h"
#include "models/arch/timing/vector_timing.h"

namespace tpuvp {
namespace {

class Writer {
 public:
  // Some programs are almost always right, and some often wrong.
  explicit Writer(uint32_t seed) : random_(seed), rarity_(Pick({12, 60, 300})) {}

  std::string Instructions() {
    for (int x = 1; x < kScalarRegisters; ++x) {
      text_ += fmt::format("li x{}, {}\n", x, OneIn(3) ? Extreme() : Below(4096));
    }
    for (int i = 0; i < 64; ++i) text_ += fmt::format(".word {}\n", InstructionWord());
    return text_;
  }

  std::string Commands() {
    for (int count = 1 + Below(6); count > 0; --count) {
      (this->*Pick({&Writer::Matmul, &Writer::Vector, &Writer::Vector, &Writer::Copy, &Writer::Copy,
                    &Writer::SignalAndWait}))();
    }
    return text_;
  }

 private:
  int64_t Below(uint64_t limit) { return static_cast<int64_t>(random_() % limit); }
  bool OneIn(int count) { return Below(count) == 0; }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  // Any bits, or near a power of two of either sign.
  int64_t Extreme() {
    if (OneIn(5)) return static_cast<int64_t>(random_());
    const int bit = OneIn(2) ? Pick({0, 0, 31, 32, 63}) : static_cast<int>(Below(41));
    const uint64_t value = (uint64_t{1} << bit) - Below(2);
    return static_cast<int64_t>(OneIn(4) ? -value : value);
  }

  int64_t Usually(int64_t value) { return OneIn(rarity_) ? Extreme() : value; }
  int64_t Count(int most) { return Usually(OneIn(20) ? 0 : 1 + Below(most)); }
  int64_t Stride() { return Usually(Pick({0, 0, 1, 2, 4, 4, -4, 3, 512, -512, 4096})); }
  int64_t Vmem() { return Usually(kVmemBase + (1 << 22) + Below(1 << 12)); }
  int64_t AnyPeer() { return Usually(OneIn(2) ? 0 : Below(5)); }
  ElementType Type(int code) { return static_cast<ElementType>(Usually(code)); }

  // Near the start of a memory, or across a page of it.
  int64_t Address() {
    const uint64_t base = Pick<uint64_t>({kVmemBase, kVmemBase, kHbmBase, kHbmBase, kCmemBase, 0});
    return Usually(base + Pick({0, 1 << 16, 1 << 16, (1 << 21) - 64}) + Below(128));
  }

  uint32_t InstructionWord() {
    if (OneIn(rarity_ * 4)) return random_();
    for (;;) {
      const ScalarOpInfo& op = kScalarOps[Below(std::size(kScalarOps))];
      // The others mostly end a run.
      const bool computes = op.form >= ScalarForm::kRegister && op.form <= ScalarForm::kShiftWord;
      if (!computes && !OneIn(rarity_ / 6)) continue;
      const auto x = [&] { return static_cast<uint8_t>(Below(kScalarRegisters)); };
      const bool is_csr = op.form == ScalarForm::kCsr || op.form == ScalarForm::kCsrImmediate;
      const int64_t immediate = is_csr ? Pick({0x800, 0x800, 0xc00, 0xcd0}) : 4 * (Below(40) - 8);
      return op.match | EncodeOperands(op.form, {0, x(), x(), x(), x(),
                                                 static_cast<int32_t>(Usually(immediate))});
    }
  }

  template <typename Part>
  void Bytes(const Part& part) {
    uint8_t bytes[sizeof part];
    std::memcpy(bytes, &part, sizeof part);
    if (OneIn(rarity_)) bytes[Below(sizeof part)] = random_();
    for (const uint8_t byte : bytes) text_ += fmt::format(".byte {};", byte);
  }

  void StartDescriptor() { text_ += ".data; .balign 8; 1: "; }

  void Issue(const char* instruction, int64_t queue) {
    text_ += fmt::format("\n.text; li a0, {}; la a1, 1b; li a2, {}; add a1, a1, a2; {}\n",
                         Usually(queue), Usually(0), instruction);
  }

  void Matmul() {
    MatmulDescriptor matmul{};
    for (uint32_t* address : {&matmul.acc, &matmul.lhs, &matmul.rhs}) *address = Vmem();
    for (uint32_t* size : {&matmul.m, &matmul.k, &matmul.n}) *size = Count(Pick({4, 40, 128}));
    for (int32_t* pitch :
         {&matmul.acc_pitch, &matmul.lhs_pitch, &matmul.rhs_pitch, &matmul.lhs_group_pitch}) {
      *pitch = Stride();
    }
    matmul.lhs_group_rows = OneIn(3) ? Count(8) : 0;
    const bool is_float = OneIn(2);
    for (ElementType* type : {&matmul.lhs_type, &matmul.rhs_type}) {
      *type = Type(OneIn(10) ? Below(16) : is_float ? Below(2) : 4 + Below(4));
    }
    for (uint8_t* flag : {&matmul.accumulate, &matmul.transpose_lhs, &matmul.transpose_rhs}) {
      *flag = Usually(Below(2));
    }
    matmul.f32_passes = Usually(Pick({0, 1, 3, 6}));
    StartDescriptor();
    Bytes(matmul);
    Issue("tpu.matmul a0, a1", MxuQueue(Below(2)));
  }

  void VectorOp(const VectorDescriptor& tile) {
    const VectorOpInfo& op = kVectorOps[Below(OneIn(3) ? 7 : std::size(kVectorOps))];
    if (op.slot == VectorSlot::kNone) return;
    const auto v = [&](bool used) { return static_cast<uint8_t>(used ? Below(4) : 0); };
    VectorInstruction in{op.code, v(WritesD(op.form)), v(ReadsA(op.form)), v(ReadsB(op.form)),
                         v(ReadsC(op.form))};
    if (op.slot == VectorSlot::kLoad || op.slot == VectorSlot::kStore) {
      in.immediate = Usually(Below(std::max<int>(tile.operand_count, 1)));
    } else if (op.form == VectorForm::kNumber || op.slot == VectorSlot::kCrossLane) {
      in.immediate = Usually(Below(2));
    } else if (OneIn(2)) {
      in.a = 0;
      in.constant = ConstantSource::kA;
      in.immediate = Extreme();
    }
    Bytes(Encode(in));
  }

  void VectorProgram(const VectorDescriptor& tile) {
    const uint32_t swept_axes = Usually(1 + Below(3));
    text_ += ".data; .balign 8; 2: ";
    for (int part = 0; part < 3; ++part) {
      const bool sweeps = OneIn(4);
      if (sweeps)
        Bytes(Encode(VectorInstruction{VectorCode("v.sweep"), 0, 0, 0, 0, {}, swept_axes}));
      for (int count = Below(8); count > 0; --count) VectorOp(tile);
      if (sweeps) Bytes(Encode(VectorInstruction{VectorCode("v.next")}));
    }
    Bytes(Encode(VectorInstruction{VectorCode("v.halt")}));
  }

  void Vector() {
    VectorDescriptor tile{};
    tile.rank = Usually(OneIn(8) ? Below(2) : 2 + Below(kVectorAxes - 1));
    tile.operand_count = Usually(1 + Below(3));
    tile.parameter_count = Usually(2);
    for (int axis = 0; axis < kVectorAxes; ++axis) {
      tile.extent[axis] = Count(axis == kLaneAxis ? 200 : axis == kSublaneAxis ? 12 : 2);
    }
    VectorProgram(tile);
    StartDescriptor();
    text_ += fmt::format(".word 2b + {};", OneIn(rarity_) ? Extreme() & 0x7fffffff : 0);
    text_ +=
        fmt::format(".byte {}, {}, {}, 0;", tile.rank, tile.operand_count, tile.parameter_count);
    Bytes(tile.extent);
    for (int i = 0; i < std::min<int>(tile.operand_count, kMaxVectorOperands); ++i) {
      VectorOperand operand{static_cast<uint32_t>(Vmem()), Type((12 + Below(14)) % 16)};
      for (int32_t& stride : operand.stride) stride = Stride();
      operand.index_stride = Stride();
      operand.index_count = Count(64);
      Bytes(operand);
    }
    Bytes(Extreme());
    Issue("tpu.vector a1", 0);
  }

  void Copy() {
    DmaDescriptor copy{};
    copy.source = Address();
    copy.destination = Address();
    copy.row_bytes = Count(Pick({4, 600}));
    copy.peer = AnyPeer();
    copy.done_semaphore = Usually(Below(3));
    copy.arrival_semaphore = Usually(Below(3));
    copy.rank = Usually(Below(kDmaAxes + 1));
    copy.fill = random_();
    for (int axis = 0; axis < kDmaAxes; ++axis) {
      copy.count[axis] = Count(5);
      copy.pad_before[axis] = OneIn(6) ? Count(2) : 0;
      copy.pad_after[axis] = OneIn(6) ? Count(2) : 0;
      copy.source_stride[axis] = Stride();
      copy.destination_stride[axis] = Stride();
    }
    StartDescriptor();
    Bytes(copy);
    Issue("tpu.dma a0, a1", DmaQueue(Below(2)));
  }

  void SignalAndWait() {
    const int64_t semaphore = 1 + Below(3);
    const int64_t count = Count(2);
    const auto queue = [&] {
      return Usually(Pick({kScalarQueue, kVectorQueue, MxuQueue(0), DmaQueue(0), DmaQueue(1)}));
    };
    for (const bool signals : {true, false}) {
      const uint64_t peer = signals && OneIn(4) ? (OneIn(4) ? kHostPeer : AnyPeer()) : kThisCore;
      text_ += fmt::format("li a0, {};", queue());
      text_ += fmt::format("li a1, {};", Usually(peer << kPeerShift | semaphore));
      text_ += fmt::format("li a2, {}; tpu.{} a0, a1, a2\n", Usually(count),
                           signals ? "signal" : "wait");
    }
  }

  std::mt19937_64 random_;
  int rarity_;
  std::string text_;
};

}  // namespace

std::string RandomInstructions(uint32_t seed) { return Writer(seed).Instructions(); }

std::string RandomCommands(uint32_t seed) { return Writer(seed).Commands(); }

}  // namespace tpuvp
