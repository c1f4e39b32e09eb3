#include "tests/platform/system/rig/rig.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <stdexcept>

#include "firmware/assembler/assembler.h"
#include "firmware/elf/elf_reader.h"
#include "models/arch/chip/chip_loader.h"
#include "models/arch/chip/topology.h"

namespace tpuvp {
namespace {

// On one line, so that it does not move the line numbers of the code after it.
constexpr const char* kPrelude =
    ".macro wait queue, semaphore, count=1;"
    "li t3, \\queue; li t4, \\semaphore; li t5, \\count; tpu.wait t3, t4, t5; .endm;"
    ".macro signal queue, semaphore, count=1, peer=0;"
    "li t3, \\queue; li t4, ((\\peer) << 16) | \\semaphore; li t5, \\count; tpu.signal t3, t4, t5;"
    ".endm;"
    ".macro copy queue, fields:vararg; .data; .balign 8; 91: .tpu.dma \\fields; .text;"
    "li t3, \\queue; la t4, 91b; tpu.dma t3, t4; .endm;"
    ".macro matmul queue, fields:vararg; .data; .balign 8; 91: .tpu.matmul \\fields; .text;"
    "li t3, \\queue; la t4, 91b; tpu.matmul t3, t4; .endm;"
    ".macro increment to, from, words; .data; .balign 8;"
    "91: .tpu.vector program=add_one, rank=1, extent=[\\words], operand_count=2;"
    ".tpu.operand address=\\from, type=i32, stride=[4];"
    ".tpu.operand address=\\to, type=i32, stride=[4]; .text; la t4, 91b; tpu.vector t4; .endm;"
    ".macro only hart, label; csrr t3, mhartid; li t4, \\hart; beq t3, t4, 92f; j \\label; 92:;"
    ".endm;"
    ".data; .balign 8; add_one: v.load v1, 0; v.add v1, v1, 1; v.store v1, 1; v.halt;"
    ".text; .globl _start; _start: ";

}  // namespace

ProgramImage AssembleTest(const std::string& code) {
  const std::string source = kPrelude + code + "\n.text; exit: li a0, 0; li a7, 93; ecall\n";
  return ReadElf(Assemble(source, "test.s"), "test.elf");
}

Rig::Rig(const std::string& code, SystemOptions options, const Machine& machine)
    : program(AssembleTest(code)) {
  options.console = [this](const ConsoleWrite& write) { console += write.text; };
  const ChipConfig chip = LoadChip(machine.chip, machine.settings);
  system = std::make_unique<System>(chip, Topology(machine.shape, chip.ici), program, options);
}

std::string InChildProcess(const std::function<std::string()>& run) {
  std::FILE* file = std::tmpfile();
  const pid_t child = fork();
  if (child == 0) {
    std::string result;
    int status = 0;
    try {
      result = run();
    } catch (const std::exception& error) {
      result = error.what();
      status = 1;
    }
    std::fwrite(result.data(), 1, result.size(), file);
    std::fflush(file);
    _exit(status);
  }
  int status = 0;
  waitpid(child, &status, 0);
  std::string result(lseek(fileno(file), 0, SEEK_END), '\0');
  std::rewind(file);
  result.resize(std::fread(result.data(), 1, result.size(), file));
  std::fclose(file);
  if (status != 0) throw std::runtime_error("the child process failed: " + result);
  return result;
}

}  // namespace tpuvp
