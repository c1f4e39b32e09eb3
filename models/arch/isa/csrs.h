#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace tpuvp {

struct CsrInfo {
  uint16_t number;
  std::string_view name;
  std::string_view summary;
};

// Ours lie in the ranges that RISC-V leaves for custom user-level CSRs.
// clang-format off
inline constexpr CsrInfo kCsrs[] = {
    {0xc00, "cycle", "Cycles since the launch"},
    {0xc01, "time", "Nanoseconds since the launch"},
    {0xc02, "instret", "Instructions that this core has executed"},
    {0xf14, "mhartid", "chip_id * core_count + core_id"},
    {0x800, "region", "The region that commands issued from now on belong to; 0 for none"},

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

// For `case CsrNumber("cycle"):`, where a misspelling does not compile.
constexpr uint16_t CsrNumber(std::string_view name) {
  for (const CsrInfo& csr : kCsrs) {
    if (csr.name == name) return csr.number;
  }
  throw std::logic_error("no such CSR");
}

constexpr const CsrInfo* FindCsr(uint32_t number) {
  for (const CsrInfo& csr : kCsrs) {
    if (csr.number == number) return &csr;
  }
  return nullptr;
}

constexpr bool IsSelfTestCsr(uint32_t number) {
  constexpr uint32_t kFirst = CsrNumber("selftest_cells");
  constexpr uint32_t kLast = CsrNumber("selftest_col");
  return number >= kFirst && number <= kLast;
}

// RISC-V marks a read-only CSR by the top two bits of its number.
constexpr bool IsWritableCsr(uint32_t number) { return number >> 10 != 3; }

}  // namespace tpuvp
