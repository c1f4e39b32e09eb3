#include "firmware/elf/elf_reader.h"

#include "firmware/elf/dwarf_reader.h"
#include "firmware/elf/elf_file.h"

namespace tpuvp {

ProgramImage ReadElf(std::string_view bytes, const std::string& file_name) {
  const ElfFile elf(bytes, file_name);
  ProgramImage image;
  image.entry = elf.entry();
  image.segments = elf.Segments();
  image.manifest = elf.ReadManifest();
  for (const ElfSymbol& symbol : elf.AddressSymbols()) {
    if (IsMark(symbol)) continue;
    image.symbols.push_back({std::string(symbol.name), symbol.value, symbol.size_bytes});
  }
  ReadLines(elf, image);
  return image;
}

}  // namespace tpuvp
