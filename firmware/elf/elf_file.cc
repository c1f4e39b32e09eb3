#include "firmware/elf/elf_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/elf/manifest_notes.h"
#include "models/arch/isa/memory_map.h"
#include "models/arch/program/semaphore_names.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

constexpr std::string_view kExtensions[] = {"i",      "m",     "a",        "f",     "d",    "c",
                                            "zicntr", "zicsr", "zifencei", "zihpm", "zmmul"};
constexpr size_t kMaxSegments = 64;
constexpr size_t kMaxSections = 4096;
constexpr size_t kMaxNameBytes = 4096;

SymbolKind KindOf(const GElf_Sym& symbol) {
  if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC) return SymbolKind::kFunction;
  return GELF_ST_TYPE(symbol.st_info) == STT_OBJECT ? SymbolKind::kObject : SymbolKind::kPlain;
}

}  // namespace

ElfFile::ElfFile(std::string_view bytes, std::string file_name)
    : bytes_(bytes), file_name_(std::move(file_name)) {
  if (bytes.substr(0, SELFMAG) != ELFMAG) Refuse("is not an ELF file");
  elf_version(EV_CURRENT);
  // libelf asks for writable bytes, but leaves them alone when it only reads.
  elf_.reset(elf_memory(const_cast<char*>(bytes.data()), bytes.size()));
  ExpectIntact(elf_ && gelf_getehdr(elf_.get(), &header_));
  CheckHeader();
  ListSections();
}

void ElfFile::Refuse(const std::string& cause) const { throw InputError(file_name_, cause); }

void ElfFile::RefuseBuild(const std::string& cause) const {
  Refuse(cause +
         "; give tpuvp its sources instead, or write the SDK with `tpuvp sdk sdk` and build it with"
         "\n  riscv64-unknown-elf-gcc @sdk/gcc.flags -Isdk -Tsdk/tpu.ld FILE.c sdk/*.c -lgcc");
}

void ElfFile::ExpectIntact(bool condition) const {
  if (!condition) Refuse("the ELF is truncated or damaged");
}

std::string_view ElfFile::Slice(uint64_t offset, uint64_t size) const {
  if (size == 0) return {};
  ExpectIntact(offset <= bytes_.size() && size <= bytes_.size() - offset);
  return bytes_.substr(offset, size);
}

std::string_view ElfFile::StringAt(size_t table_index, size_t offset) const {
  const char* text = elf_strptr(elf_.get(), table_index, offset);
  ExpectIntact(text != nullptr);
  return {text, strnlen(text, kMaxNameBytes)};
}

void ElfFile::CheckHeader() const {
  if (header_.e_machine != EM_RISCV) RefuseBuild("is not a RISC-V program");
  if (header_.e_ident[EI_CLASS] != ELFCLASS64) RefuseBuild("is a 32-bit program");
  if (header_.e_ident[EI_DATA] != ELFDATA2LSB) RefuseBuild("is big-endian");
  if (header_.e_type != ET_EXEC) RefuseBuild("is not a linked, static executable");
  Slice(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
  Slice(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr));
}

void ElfFile::ListSections() {
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf_.get(), handle));) {
    if (sections_.size() == kMaxSections) Refuse(fmt::format("has over {} sections", kMaxSections));
    Section& section = sections_.emplace_back(Section{handle, {}});
    ExpectIntact(gelf_getshdr(handle, &section.header));
    if (section.header.sh_type == SHT_NOBITS) continue;
    const std::string_view contents = Slice(section.header.sh_offset, section.header.sh_size);
    if (section.header.sh_type == SHT_RISCV_ATTRIBUTES) CheckExtensions(contents);
  }
}

// The attributes hold the -march string, as in "rv64i2p1_m2p0_zmmul1p0".
void ElfFile::CheckExtensions(std::string_view attributes) const {
  constexpr std::string_view kBase = "rv64";
  const size_t start = attributes.find(kBase);
  if (start == std::string_view::npos) return;
  std::string_view rest = attributes.substr(start + kBase.size());
  rest = rest.substr(0, rest.find('\0'));
  while (!rest.empty()) {
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789_"));
    if (std::find(std::begin(kExtensions), std::end(kExtensions), name) == std::end(kExtensions)) {
      RefuseBuild(fmt::format("is for RISC-V with the '{}' extension", name.substr(0, 32)));
    }
    rest.remove_prefix(std::min(rest.find('_'), rest.size() - 1) + 1);
  }
}

void ElfFile::CheckPlace(const Segment& segment) const {
  for (const MemoryWindow& window :
       {WindowOf(MemorySpace::kScalar), kHighScalarWindow, WindowOf(MemorySpace::kHbm)}) {
    const uint64_t offset = segment.address - window.base;
    if (offset < window.max_bytes && segment.size_bytes <= window.max_bytes - offset) return;
  }
  RefuseBuild(fmt::format("has {} bytes at {:#x}, outside scalar memory and HBM",
                          segment.size_bytes, segment.address));
}

std::vector<Segment> ElfFile::Segments() const {
  if (header_.e_phnum > kMaxSegments) Refuse(fmt::format("has over {} segments", kMaxSegments));
  std::vector<Segment> segments;
  for (int index = 0; index < header_.e_phnum; ++index) {
    GElf_Phdr segment;
    ExpectIntact(gelf_getphdr(elf_.get(), index, &segment));
    if (segment.p_type == PT_INTERP) RefuseBuild("is dynamically linked");
    if (segment.p_type != PT_LOAD || segment.p_memsz == 0) continue;
    ExpectIntact(segment.p_filesz <= segment.p_memsz);
    const std::string_view contents = Slice(segment.p_offset, segment.p_filesz);
    const bool executable = (segment.p_flags & PF_X) != 0;
    // The bytes go to the physical address. Start-up code copies them to the other, if it differs.
    const bool moves = segment.p_paddr != segment.p_vaddr;
    if (moves) segments.push_back({segment.p_vaddr, segment.p_memsz, {}, executable});
    if (moves && contents.empty()) continue;
    segments.push_back({segment.p_paddr,
                        moves ? segment.p_filesz : segment.p_memsz,
                        {contents.begin(), contents.end()},
                        executable});
  }
  for (const Segment& segment : segments) CheckPlace(segment);
  if (segments.empty()) Refuse("has nothing to load");
  return segments;
}

std::vector<ElfSection> ElfFile::LoadedSections() const {
  std::vector<ElfSection> loaded;
  for (const auto& [handle, header] : sections_) {
    if (!(header.sh_flags & SHF_ALLOC) || header.sh_type == SHT_NOTE) continue;
    loaded.push_back({std::string(StringAt(header_.e_shstrndx, header.sh_name)), header.sh_addr,
                      header.sh_size,
                      Slice(header.sh_offset, header.sh_type == SHT_NOBITS ? 0 : header.sh_size),
                      (header.sh_flags & SHF_EXECINSTR) != 0, (header.sh_flags & SHF_WRITE) != 0});
  }
  return loaded;
}

std::vector<ElfSymbol> ElfFile::AddressSymbols() const {
  const auto table = std::find_if(sections_.begin(), sections_.end(), [](const Section& section) {
    return section.header.sh_type == SHT_SYMTAB;
  });
  if (table == sections_.end()) return {};
  Elf_Data* data = elf_getdata(table->handle, nullptr);
  std::vector<ElfSymbol> symbols;
  GElf_Sym symbol;
  for (int index = 1; gelf_getsym(data, index, &symbol); ++index) {
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_name == 0) continue;
    if (GELF_ST_TYPE(symbol.st_info) == STT_TLS) continue;  // Its value is an offset.
    const std::string_view name = StringAt(table->header.sh_link, symbol.st_name);
    if (symbol.st_shndx == SHN_ABS && !NamesSemaphores(name)) continue;
    symbols.push_back({name, symbol.st_value, symbol.st_size, KindOf(symbol),
                       GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
  }
  std::stable_sort(symbols.begin(), symbols.end(),
                   [](const ElfSymbol& a, const ElfSymbol& b) { return a.value < b.value; });
  return symbols;
}

void ElfFile::ReadNotes(const Section& section, Manifest& manifest) const {
  Elf_Data* data = elf_getdata(section.handle, nullptr);
  ExpectIntact(data != nullptr);
  const std::string_view notes(static_cast<const char*>(data->d_buf), data->d_size);
  for (size_t offset = 0; offset < notes.size();) {
    GElf_Nhdr note;
    size_t owner_offset = 0;
    size_t descriptor_offset = 0;
    offset = gelf_getnote(data, offset, &note, &owner_offset, &descriptor_offset);
    ExpectIntact(offset != 0);
    if (notes.substr(owner_offset, note.n_namesz - 1) != kNoteOwner) continue;
    DecodeNote(note.n_type, notes.substr(descriptor_offset, note.n_descsz), manifest);
  }
}

Manifest ElfFile::ReadManifest() const {
  Manifest manifest;
  try {
    for (const Section& section : sections_) {
      if (section.header.sh_type == SHT_NOTE) ReadNotes(section, manifest);
    }
    CheckTorus(manifest);
    for (const TensorDeclaration& tensor : manifest.tensors) CheckTensor(tensor, manifest);
  } catch (const std::invalid_argument& error) {
    Refuse(error.what());
  }
  return manifest;
}

}  // namespace tpuvp
