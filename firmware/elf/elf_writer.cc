#include "firmware/elf/elf_writer.h"

#include <libelf.h>
#include <sys/mman.h>

#include <cstdio>
#include <deque>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "firmware/elf/bytes.h"
#include "firmware/elf/dwarf_writer.h"
#include "firmware/elf/manifest_notes.h"

namespace tpuvp {
namespace {

template <typename T>
T* Checked(T* result) {
  if (!result) throw std::runtime_error(std::string("cannot write an ELF: ") + elf_errmsg(-1));
  return result;
}

class StringTable {
 public:
  uint32_t Add(std::string_view text) {
    const size_t offset = bytes_.size();
    AppendTerminated(bytes_, text);
    return offset;
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_{'\0'};
};

Elf64_Section SectionIndexOf(const ElfSymbol& symbol, const std::vector<ElfSection>& sections) {
  for (size_t index = sections.size(); index > 0 && !symbol.is_constant; --index) {
    const ElfSection& section = sections[index - 1];
    if (symbol.value - section.address <= section.size_bytes) return index;
  }
  return SHN_ABS;
}

// libelf writes only to a file, so it gets one in memory.
class ElfBuilder {
 public:
  explicit ElfBuilder(const Executable& executable) : executable_(executable) {
    elf_version(EV_CURRENT);
    elf_.reset(Checked(elf_begin(fileno(file_.get()), ELF_C_WRITE, nullptr)));
  }

  std::string Build() {
    Elf64_Ehdr* header = Checked(elf64_newehdr(elf_.get()));
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_type = ET_EXEC;
    header->e_machine = EM_RISCV;
    header->e_version = EV_CURRENT;
    header->e_entry = executable_.entry;
    Elf64_Phdr* segments = Checked(elf64_newphdr(elf_.get(), executable_.sections.size()));

    for (const ElfSection& section : executable_.sections) AddLoaded(section);
    Add(kNoteSection, SHT_NOTE, Keep(EncodeNotes(executable_.manifest)), 8);
    AddLineTable();
    AddSymbols();
    header->e_shstrndx = AddSectionNames();

    Update(ELF_C_NULL);  // Places the sections.
    for (size_t i = 0; i < executable_.sections.size(); ++i) segments[i] = SegmentOf(i + 1);
    std::string bytes(Update(ELF_C_WRITE), '\0');
    std::rewind(file_.get());
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file_.get()));
    return bytes;
  }

 private:
  std::string_view Keep(std::string bytes) { return kept_.emplace_back(std::move(bytes)); }

  Elf64_Shdr& Add(std::string_view name, uint32_t type, std::string_view contents,
                  uint64_t alignment = 1) {
    Elf_Scn* section = Checked(elf_newscn(elf_.get()));
    Elf_Data* data = Checked(elf_newdata(section));
    data->d_buf = const_cast<char*>(contents.data());
    data->d_size = contents.size();
    data->d_align = alignment;
    Elf64_Shdr& header = *Checked(elf64_getshdr(section));
    header.sh_name = section_names_.Add(name);
    header.sh_type = type;
    ++section_count_;
    return header;
  }

  Elf_Data& LastData() {
    return *Checked(elf_getdata(elf_getscn(elf_.get(), section_count_), nullptr));
  }

  void AddLoaded(const ElfSection& section) {
    const uint32_t type = section.contents.empty() ? SHT_NOBITS : SHT_PROGBITS;
    Elf64_Shdr& header = Add(section.name, type, section.contents, kElfPageBytes);
    header.sh_addr = section.address;
    header.sh_flags =
        SHF_ALLOC | (section.executable ? SHF_EXECINSTR : 0) | (section.writable ? SHF_WRITE : 0);
    LastData().d_size = section.size_bytes;
  }

  void AddLineTable() {
    for (const ElfSection& section : executable_.sections) {
      if (!section.executable) continue;
      DwarfSections dwarf = WriteDwarf(section, executable_.files, executable_.lines);
      Add(".debug_abbrev", SHT_PROGBITS, Keep(std::move(dwarf.abbrev)));
      Add(".debug_info", SHT_PROGBITS, Keep(std::move(dwarf.info)));
      Add(".debug_line", SHT_PROGBITS, Keep(std::move(dwarf.line)));
    }
  }

  void AppendSymbols(bool global, std::string& table, StringTable& names) const {
    constexpr int kTypes[] = {STT_NOTYPE, STT_FUNC, STT_OBJECT};
    for (const ElfSymbol& symbol : executable_.symbols) {
      if (symbol.global != global) continue;
      Elf64_Sym entry{};
      entry.st_name = names.Add(symbol.name);
      entry.st_info =
          ELF64_ST_INFO(global ? STB_GLOBAL : STB_LOCAL, kTypes[static_cast<int>(symbol.kind)]);
      entry.st_shndx = SectionIndexOf(symbol, executable_.sections);
      entry.st_value = symbol.value;
      entry.st_size = symbol.size_bytes;
      AppendValue(table, entry);
    }
  }

  void AddSymbols() {
    StringTable names;
    std::string table(sizeof(Elf64_Sym), '\0');
    AppendSymbols(/*global=*/false, table, names);
    const size_t first_global = table.size() / sizeof(Elf64_Sym);
    AppendSymbols(/*global=*/true, table, names);
    Add(".strtab", SHT_STRTAB, Keep(names.bytes()));
    Elf64_Shdr& header = Add(".symtab", SHT_SYMTAB, Keep(std::move(table)), 8);
    header.sh_link = section_count_ - 1;
    header.sh_info = first_global;
  }

  size_t AddSectionNames() {
    Add(".shstrtab", SHT_STRTAB, {});
    LastData().d_buf = const_cast<char*>(section_names_.bytes().data());
    LastData().d_size = section_names_.bytes().size();
    return section_count_;
  }

  Elf64_Phdr SegmentOf(size_t section_index) const {
    const Elf64_Shdr& section = *Checked(elf64_getshdr(elf_getscn(elf_.get(), section_index)));
    Elf64_Phdr segment{};
    segment.p_type = PT_LOAD;
    segment.p_flags = PF_R | (section.sh_flags & SHF_EXECINSTR ? PF_X : 0) |
                      (section.sh_flags & SHF_WRITE ? PF_W : 0);
    segment.p_offset = section.sh_offset;
    segment.p_vaddr = segment.p_paddr = section.sh_addr;
    segment.p_filesz = section.sh_type == SHT_NOBITS ? 0 : section.sh_size;
    segment.p_memsz = section.sh_size;
    segment.p_align = kElfPageBytes;
    return segment;
  }

  size_t Update(Elf_Cmd command) {
    errno = 0;
    const int64_t size = elf_update(elf_.get(), command);
    // libelf writes only to a file, which limits apply to even in memory.
    if (size < 0 && errno != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write an ELF");
    }
    Checked(size < 0 ? nullptr : elf_.get());
    return size;
  }

  const Executable& executable_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{Checked(fdopen(memfd_create("elf", 0), "r+")),
                                              &std::fclose};
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, &elf_end};
  std::deque<std::string> kept_;  // libelf reads the contents only when it writes.
  StringTable section_names_;
  size_t section_count_ = 0;
};

}  // namespace

std::string WriteElf(const Executable& executable) { return ElfBuilder(executable).Build(); }

}  // namespace tpuvp
