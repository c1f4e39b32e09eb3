#pragma once

#include <string>
#include <string_view>

namespace tpuvp {

// A listing of an ELF: its manifest, its code with source lines, and the descriptors and vector
// programs that symbols mark. Throws InputError as ReadElf does.
std::string Disassemble(std::string_view elf_bytes, const std::string& file_name);

}  // namespace tpuvp
