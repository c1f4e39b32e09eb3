#include <set>

#include "firmware/assembler/assembler.h"
#include "firmware/assembler/keywords.h"
#include "firmware/elf/disassembler.h"
#include "tests/fuzz/parsers/fuzz_target.h"
#include "tests/harness/files.h"

namespace tpuvp {
namespace {

// Assembles, then reads the ELF back and lists it.
class AssemblyTarget : public FuzzTarget {
 public:
  AssemblyTarget() {
    const std::set<std::string> readable = {
        folder_.Write("macros.inc", ContentsOf(SourceFolder() / "firmware/examples/macros.inc")),
        folder_.Write("self.inc", ".include \"self.inc\"\n")};
    limits_.may_read = [readable](const std::string& path) { return readable.count(path) != 0; };
    // What the real limits allow takes too long to try thousands of times a second.
    limits_.expanded_bytes = limits_.content_bytes = 1 << 18;
  }

  Texts Seeds() const override {
    Texts seeds = ProjectFiles(".s");
    for (const char* folder : {"tests/firmware/assembler", "tests/firmware/elf"}) {
      for (const std::string& literal : LiteralsOfTests(folder, "\n")) seeds.push_back(literal);
    }
    for (const char* line :
         {".incbin \"macros.inc\", 1, 8", ".rept 3; .irp r, a0, a1; li \\r, 1 << 40; .endr; .endr",
          ".macro m a, b=2; .if \\a > \\b; .exitm; .endif; m \\a+1; .endm; m 0",
          "1: .balign 16; beqz a0, 2f; .fill 3, 4, 5; 2: .quad (2b - 1b) / 4 % 3, -1 >> 2",
          ".data; .float 1.5, inf; .bfloat16 nan; .asciz \"a\\n\\x41\\101\"; .bss; .zero 64",
          ".file 1 \"a.c\"; .loc 1 2 3; .set x, . + 4; la a0, x; lui a0, %hi(x)"}) {
      seeds.push_back(std::string("nop\n") + line + "\n");
    }
    return seeds;
  }

  Texts Words() const override {
    Texts words = WordsOf(
        ".macro .endm .exitm .purgem .rept .irp .irpc .endr .if .ifdef .ifc .ifb .else .elseif "
        ".endif .include .end \"self.inc\" :vararg :req \\@ \\() %hi( %lo( %pcrel_hi( %pcrel_lo( "
        "<< >> && || == /* */ 1f 1b 0x7fffffffffffffff 0x8000000000000000 0xffffffff -1 HBM_BASE");
    assembler::Keywords keywords;
    assembler::AddScalarInstructions(keywords);
    assembler::AddVectorInstructions(keywords);
    assembler::AddDataDirectives(keywords);
    assembler::AddSectionAndSymbolDirectives(keywords);
    assembler::AddTpuDirectives(keywords);
    for (const auto& keyword : keywords) words.push_back("\n" + std::string(keyword.first) + " ");
    return words;
  }

  void Run(std::string_view input) override {
    Disassemble(Assemble(input, folder_.path() / "fuzzed.s", {}, limits_), "fuzzed.elf");
  }

 private:
  ScratchFolder folder_;
  AssemblyLimits limits_;
};

}  // namespace

std::unique_ptr<FuzzTarget> MakeFuzzTarget() { return std::make_unique<AssemblyTarget>(); }

}  // namespace tpuvp
