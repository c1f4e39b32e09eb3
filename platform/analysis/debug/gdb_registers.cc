#include "platform/analysis/debug/gdb_registers.h"

#include <fmt/core.h>

#include "models/arch/isa/csrs.h"

namespace tpuvp {
namespace {

constexpr uint64_t kFirstFloatRegister = kPcRegister + 1;
constexpr uint64_t kFirstCsrRegister = kFirstFloatRegister + 32;
constexpr uint64_t kCsrNumbers = 4096;

std::string RegisterXml(const std::string& name, uint64_t number, std::string_view more = "") {
  return fmt::format("<reg name='{}' bitsize='64' regnum='{}'{}/>", name, number, more);
}

std::string FeatureXml(std::string_view name, const std::string& registers) {
  return fmt::format("<feature name='org.gnu.gdb.riscv.{}'>{}</feature>", name, registers);
}

// Null for a CSR.
uint64_t* PlainRegister(ScalarRegisters& registers, uint64_t number) {
  if (number < kPcRegister) return &registers.x[number];
  if (number == kPcRegister) return &registers.pc;
  return number < kFirstCsrRegister ? &registers.f[number - kFirstFloatRegister] : nullptr;
}

}  // namespace

std::string TargetDescription() {
  std::string cpu;
  std::string fpu;
  std::string csrs;
  for (uint64_t i = 0; i < kPcRegister; ++i) {
    cpu += RegisterXml(fmt::format("x{}", i), i);
    fpu += RegisterXml(fmt::format("f{}", i), kFirstFloatRegister + i, " type='ieee_double'");
  }
  cpu += RegisterXml("pc", kPcRegister, " type='code_ptr'");
  constexpr uint32_t kLastFloatCsr = CsrNumber("fcsr");
  for (const NamedCsr& csr : AllCsrs()) {
    const bool is_float = csr.number <= kLastFloatCsr;
    // After calling a function of the program, GDB must not wind the counters back.
    (is_float ? fpu : csrs) +=
        RegisterXml(csr.name, kFirstCsrRegister + csr.number, is_float ? "" : " save-restore='no'");
  }
  // With no operating system named, GDB would assume Linux and step by planting breakpoints.
  return "<?xml version='1.0'?><!DOCTYPE target SYSTEM 'gdb-target.dtd'><target version='1.0'>"
         "<architecture>riscv:rv64</architecture><osabi>none</osabi>" +
         FeatureXml("cpu", cpu) + FeatureXml("fpu", fpu) + FeatureXml("csr", csrs) + "</target>";
}

std::optional<uint64_t> ReadGdbRegister(const Debuggee& debuggee, Peer core, uint64_t number) {
  if (const uint64_t* plain = PlainRegister(debuggee.RegistersOf(core), number)) return *plain;
  if (number >= kFirstCsrRegister + kCsrNumbers) return std::nullopt;
  return debuggee.system.ReadCsr(debuggee.ChipOf(core), debuggee.CoreOf(core),
                                 number - kFirstCsrRegister);
}

bool WriteGdbRegister(const Debuggee& debuggee, Peer core, uint64_t number, uint64_t value) {
  if (uint64_t* plain = PlainRegister(debuggee.RegistersOf(core), number)) {
    if (number != 0) *plain = value;
    return true;
  }
  return number < kFirstCsrRegister + kCsrNumbers &&
         debuggee.system.WriteCsr(debuggee.ChipOf(core), debuggee.CoreOf(core),
                                  number - kFirstCsrRegister, value);
}

}  // namespace tpuvp
