#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tpuvp {

// One CSR, or a family whose names end in an index.
struct CsrInfo {
  uint16_t number;
  std::string_view name;
  std::string_view summary;
  uint8_t first_index = 0;
  uint8_t last_index = 0;
  uint8_t index_step = 1;

  constexpr bool is_family() const { return last_index != 0; }
  constexpr bool Has(uint32_t csr) const {
    const uint32_t offset = csr - number;
    return offset <= uint32_t{last_index} - first_index && offset % index_step == 0;
  }
  constexpr int IndexOf(uint32_t csr) const { return first_index + csr - number; }
  std::string NameOf(uint32_t csr) const;
};

// Ours lie in the ranges that RISC-V leaves for custom user-level CSRs.
// clang-format off
inline constexpr CsrInfo kCsrs[] = {
    {0xc00, "cycle", "mcycle, read-only"},
    {0xc01, "time", "The CLINT's mtime: nanoseconds since the launch"},
    {0xc02, "instret", "minstret, read-only"},
    {0xf14, "mhartid", "chip_id * core_count + core_id"},
    {0x800, "region", "The region that commands issued from now on belong to; 0 for none"},
    {0x802, "vmem_allocation", "Reads 0. Writing `address << 32` plus a size tells the checks of an allocation"},

    {0x001, "fflags", "Accrued floating-point exceptions"},
    {0x002, "frm", "The dynamic rounding mode"},
    {0x003, "fcsr", "frm and fflags"},

    {0x300, "mstatus", "MIE, MPIE, FS and SD; MPP is always 3"},
    {0x301, "misa", "RV64IMAFDC with custom instructions; writes are ignored"},
    {0x304, "mie", "Enabled interrupts"},
    {0x305, "mtvec", "The trap handler, plus 1 if interrupts are vectored; 0 for none"},
    {0x340, "mscratch", "For the handler's own use"},
    {0x341, "mepc", "The instruction that trapped, or that the interrupt came before"},
    {0x342, "mcause", "The exception, or 2^63 plus the interrupt"},
    {0x343, "mtval", "The faulting address or the illegal instruction, else 0"},
    {0x344, "mip", "Pending interrupts; writes are ignored"},

    {0xce8, "irq_semaphore", "The lowest watched semaphore that has reached its level; 0 for none"},
    {0x801, "fault_cause", "Why the oldest uncleared command faulted; 0 for none. Writing 0 clears it"},
    {0xce9, "fault_queue", "That command's queue"},
    {0xcea, "fault_pc", "The instruction that issued it"},
    {0xceb, "fault_descriptor", "The address from which its descriptor was copied"},

    {0xb00, "mcycle", "Cycles since the launch"},
    {0xb02, "minstret", "Instructions that this core has completed"},
    {0xb03, "mhpmcounter", "Counts the event that its mhpmevent selects", 3, 31},
    {0xc03, "hpmcounter", "mhpmcounter, read-only", 3, 31},
    {0x323, "mhpmevent", "An event, plus 256 times a mask of the queues to count it in; no mask is all", 3, 31},
    {0x320, "mcountinhibit", "A bit for each counter that stands still"},

    {0xf11, "mvendorid", "0"},
    {0xf12, "marchid", "0"},
    {0xf13, "mimpid", "0"},
    {0xf15, "mconfigptr", "0"},
    {0x3a0, "pmpcfg", "0: there are no PMP entries", 0, 14, 2},
    {0x3b0, "pmpaddr", "0: there are no PMP entries", 0, 63},
    {0x7a0, "tselect", "0: there are no triggers"},
    {0x7a1, "tdata", "0: there are no triggers", 1, 3},

    {0xcc0, "chip_id", "This chip, numbered row-major over the torus"},
    {0xcc1, "core_id", "This core, within its chip"},
    {0xcc2, "chip_count", "Chips in the torus"},
    {0xcc3, "core_count", "Cores in a chip"},
    {0xcc4, "torus_x", "Chips along the first axis"},
    {0xcc5, "torus_y", "Chips along the second axis; 1 if there is none"},
    {0xcc6, "torus_z", "Chips along the third axis; 1 if there is none"},
    {0xcc8, "chip_x", "This chip's position along the first axis"},
    {0xcc9, "chip_y", "This chip's position along the second axis"},
    {0xcca, "chip_z", "This chip's position along the third axis"},

    {0xce0, "selftest_cells", "Faulty cells that this core's last tpu.selftest to end found"},
    {0xce1, "selftest_row", "The row of the first of those"},
    {0xce2, "selftest_col", "The column of the first of those"},

    {0xcd0, "mxu_count", "MXUs in a core"},
    {0xcd1, "mxu_rows", "Rows of an MXU's array"},
    {0xcd2, "mxu_cols", "Columns of an MXU's array"},
    {0xcd3, "vector_lanes", "Lanes of a vector"},
    {0xcd4, "vector_sublanes", "Sublanes of a vector"},
    {0xcd5, "dma_queues", "DMA queues in a core"},
    {0xcd6, "queue_depth", "Entries that a queue holds"},
    {0xcd7, "semaphore_count", "Semaphores in a core"},
    {0xcd8, "scalar_bytes", "Size of scalar memory"},
    {0xcd9, "vmem_bytes", "Size of a core's VMEM"},
    {0xcda, "cmem_bytes", "Size of CMEM; 0 if there is none"},
    {0xcdb, "hbm_bytes", "Size of HBM"},
    {0xcdc, "clock_khz", "The core's clock"},
    {0xcdd, "mxu_max_m", "The largest m of a matmul command"},
    {0xcde, "mxu_max_k", "The largest k of a matmul command"},
    {0xcdf, "mxu_max_n", "The largest n of a matmul command"},
};
// clang-format on

// For `case CsrNumber("cycle"):`, where a misspelling does not compile. A family gives its first.
constexpr uint16_t CsrNumber(std::string_view name) {
  for (const CsrInfo& csr : kCsrs) {
    if (csr.name == name) return csr.number;
  }
  throw std::logic_error("no such CSR");
}

constexpr const CsrInfo* FindCsr(uint32_t number) {
  for (const CsrInfo& csr : kCsrs) {
    if (csr.Has(number)) return &csr;
  }
  return nullptr;
}

// All of them one by one, with the families spelt out.
struct NamedCsr {
  uint16_t number;
  std::string name;
  std::string_view summary;
};
const std::vector<NamedCsr>& AllCsrs();

// Identity and geometry, which nothing changes.
constexpr bool IsConstantCsr(uint32_t number) {
  constexpr uint32_t kFirst = CsrNumber("chip_id");
  constexpr uint32_t kLast = CsrNumber("mxu_max_n");
  constexpr uint32_t kFirstStandard = CsrNumber("mvendorid");
  return (number >= kFirst && number <= kLast) || number >= kFirstStandard;
}

constexpr bool IsSelfTestCsr(uint32_t number) {
  constexpr uint32_t kFirst = CsrNumber("selftest_cells");
  constexpr uint32_t kLast = CsrNumber("selftest_col");
  return number >= kFirst && number <= kLast;
}

// RISC-V marks a read-only CSR by the top two bits of its number.
constexpr bool IsWritableCsr(uint32_t number) { return number >> 10 != 3; }

}  // namespace tpuvp
