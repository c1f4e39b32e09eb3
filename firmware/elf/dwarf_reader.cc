#include "firmware/elf/dwarf_reader.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <map>
#include <unordered_map>

#include "models/arch/isa/memory_map.h"

namespace tpuvp {
namespace {

constexpr int kMaxScopeDepth = 256;

Dwarf_Word NumberIn(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

// libdw puts the build folder before each relative name. Messages read better as the user typed.
std::string FolderToHide(Dwarf_Die& unit) {
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  const char* name = dwarf_diename(&unit);
  return folder && name && name[0] != '/' ? std::string(folder) + "/" : "";
}

class LineCollector {
 public:
  explicit LineCollector(ProgramImage& image) : image_(image) {}

  void AddUnit(Dwarf_Die& unit) {
    hidden_folder_ = FolderToHide(unit);
    AddRows(unit);
    if (dwarf_getsrcfiles(&unit, &unit_files_, nullptr) == 0) AddCallsWithin(unit, 0);
  }

  std::vector<LineRow> Rows() const {
    std::vector<LineRow> rows;
    for (const auto& [address, place] : places_) rows.push_back({address, place.file, place.line});
    return rows;
  }

 private:
  struct Place {
    uint32_t file = 0;
    uint32_t line = 0;
  };

  Place PlaceOf(const char* path, uint32_t line) {
    if (!path) return {};
    const auto [known, added] = file_numbers_.emplace(path, image_.files.size());
    if (added) {
      const std::string_view name = path;
      const bool hide = name.substr(0, hidden_folder_.size()) == hidden_folder_;
      image_.files.emplace_back(name.substr(hide ? hidden_folder_.size() : 0));
      image_.file_paths.emplace_back(name);
    }
    return {known->second, line};
  }

  // Of several rows at one address, the last describes the instruction there.
  void AddRows(Dwarf_Die& unit) {
    Dwarf_Lines* lines = nullptr;
    size_t count = 0;
    if (dwarf_getsrclines(&unit, &lines, &count) != 0) return;
    for (size_t index = 0; index < count; ++index) {
      Dwarf_Line* row = dwarf_onesrcline(lines, index);
      Dwarf_Addr address = 0;
      int line = 0;
      bool ends = false;
      dwarf_lineaddr(row, &address);
      dwarf_lineno(row, &line);
      dwarf_lineendsequence(row, &ends);
      if (ends) {
        places_.emplace_hint(places_.end(), address, Place{});
      } else {
        places_.insert_or_assign(places_.end(), address,
                                 PlaceOf(dwarf_linesrc(row, nullptr, nullptr), line));
      }
    }
  }

  void AddCallsWithin(Dwarf_Die& scope, int depth) {
    Dwarf_Die child;
    if (depth == kMaxScopeDepth || dwarf_child(&scope, &child) != 0) return;
    do {
      if (dwarf_tag(&child) == DW_TAG_inlined_subroutine &&
          dwarf_hasattr_integrate(&child, DW_AT_artificial)) {
        AddCall(child);
      } else if (dwarf_tag(&child) == DW_TAG_variable) {
        AddIfInHbm(child);
      } else {
        AddCallsWithin(child, depth + 1);
      }
    } while (dwarf_siblingof(&child, &child) == 0);
  }

  void AddCall(Dwarf_Die& call) {
    const Place caller =
        PlaceOf(dwarf_filesrc(unit_files_, NumberIn(call, DW_AT_call_file), nullptr, nullptr),
                NumberIn(call, DW_AT_call_line));
    Dwarf_Addr base = 0;
    Dwarf_Addr begin = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&call, next, &base, &begin, &end)) > 0;) {
      if (begin < end) Overwrite(begin, end, caller);
    }
  }

  // So that a message about a tensor can name its declaration.
  void AddIfInHbm(Dwarf_Die& variable) {
    Dwarf_Attribute attribute;
    Dwarf_Op* location = nullptr;
    size_t length = 0;
    if (!dwarf_attr(&variable, DW_AT_location, &attribute) ||
        dwarf_whatform(&attribute) != DW_FORM_exprloc ||
        dwarf_getlocation(&attribute, &location, &length) != 0 || length != 1 ||
        location->atom != DW_OP_addr || SpaceOf(location->number) != MemorySpace::kHbm) {
      return;
    }
    const char* file =
        dwarf_filesrc(unit_files_, NumberIn(variable, DW_AT_decl_file), nullptr, nullptr);
    Overwrite(location->number, location->number + 1,
              PlaceOf(file, NumberIn(variable, DW_AT_decl_line)));
  }

  void Overwrite(uint64_t begin, uint64_t end, Place place) {
    const auto after = places_.upper_bound(end);
    const Place resumed = after == places_.begin() ? Place{} : std::prev(after)->second;
    places_.erase(places_.lower_bound(begin), after);
    places_[begin] = place;
    places_[end] = resumed;
  }

  ProgramImage& image_;
  std::unordered_map<const char*, uint32_t> file_numbers_;  // libdw keeps one copy of a name.
  std::map<uint64_t, Place> places_;
  std::string hidden_folder_;
  Dwarf_Files* unit_files_ = nullptr;
};

}  // namespace

void ReadLines(const ElfFile& elf, ProgramImage& image) {
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      dwarf_begin_elf(elf.handle(), DWARF_C_READ, nullptr), &dwarf_end);
  if (!dwarf) return;
  LineCollector collector(image);
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (die.addr) collector.AddUnit(die);
  }
  image.lines = collector.Rows();
}

}  // namespace tpuvp
