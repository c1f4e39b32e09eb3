#pragma once

#include <gelf.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "firmware/elf/executable.h"

namespace tpuvp {

// A view of an ELF in memory, which must outlive it. Every method throws InputError if the part
// that it reads is damaged.
class ElfFile {
 public:
  // Refuses anything but an executable for RV64IM.
  ElfFile(std::string_view bytes, std::string file_name);

  Elf* handle() const { return elf_.get(); }
  uint64_t entry() const { return header_.e_entry; }

  std::vector<Segment> Segments() const;
  std::vector<ElfSection> LoadedSections() const;
  std::vector<ElfSymbol> AddressSymbols() const;  // By address.
  Manifest ReadManifest() const;

 private:
  struct Section {
    Elf_Scn* handle;
    GElf_Shdr header;
  };

  [[noreturn]] void Refuse(const std::string& cause) const;
  [[noreturn]] void RefuseBuild(const std::string& cause) const;
  void ExpectIntact(bool condition) const;
  std::string_view Slice(uint64_t offset, uint64_t size) const;
  std::string_view StringAt(size_t table_index, size_t offset) const;

  void CheckHeader() const;
  void ListSections();
  void CheckExtensions(std::string_view attributes) const;
  void CheckPlace(const Segment& segment) const;
  void ReadNotes(const Section& section, Manifest& manifest) const;

  std::string_view bytes_;
  std::string file_name_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, &elf_end};
  GElf_Ehdr header_{};
  std::vector<Section> sections_;
};

}  // namespace tpuvp
