#include <filesystem>
#include <fstream>
#include <limits>

#include "firmware/assembler/encoding.h"
#include "firmware/assembler/keywords.h"
#include "models/arch/numerics/number_formats.h"
#include "support/arithmetic.h"

namespace tpuvp::assembler {
namespace {

constexpr int64_t kAnyCount = std::numeric_limits<int64_t>::max();
constexpr int kMaxAlignmentLog2 = 28;

struct IntegerDirective {
  std::string_view name;
  int bytes;
};

constexpr IntegerDirective kIntegerDirectives[] = {
    {".byte", 1}, {".half", 2}, {".hword", 2}, {".short", 2}, {".2byte", 2}, {".word", 4},
    {".long", 4}, {".int", 4},  {".4byte", 4}, {".dword", 8}, {".quad", 8},  {".8byte", 8},
};

void EmitIntegers(Assembly& assembly, std::string_view text, int bytes) {
  Scanner scanner(text);
  if (scanner.AtEnd()) return;
  do {
    assembly.EmitData(assembly.Parse(scanner), bytes);
  } while (scanner.Take(','));
  scanner.ExpectEnd();
}

template <typename T>
T Required(const std::optional<T>& real, std::string_view text) {
  if (!real) Scanner(text).Fail("a decimal number, inf or nan");
  return *real;
}

int64_t F32Bits(std::string_view text) {
  return BitCast<uint32_t>(Required(ParseFloat(text), text));
}
int64_t F64Bits(std::string_view text) {
  return BitCast<int64_t>(Required(ParseDouble(text), text));
}
int64_t Bf16Bits(std::string_view text) { return F32ToBf16(Required(ParseFloat(text), text)); }

Handler Reals(int64_t (*bits_of)(std::string_view), int bytes) {
  return [=](Assembly& assembly, std::string_view text) {
    for (const std::string_view real : SplitOperands(text)) {
      assembly.EmitData(Constant(bits_of(real)), bytes);
    }
  };
}

Handler Strings(bool terminated) {
  return [=](Assembly& assembly, std::string_view text) {
    Scanner scanner(text);
    do {
      std::string bytes = scanner.String();
      while (scanner.Peek() == '"') bytes += scanner.String();
      if (terminated) bytes += '\0';
      assembly.Emit(bytes);
    } while (scanner.Take(','));
    scanner.ExpectEnd();
  };
}

// An operand that may be missing or empty.
std::optional<int64_t> OptionalAt(Assembly& assembly, const std::vector<std::string_view>& operands,
                                  size_t index, int64_t least, int64_t most) {
  if (index >= operands.size() || operands[index].empty()) return std::nullopt;
  return assembly.ParseConstant(operands[index], least, most);
}

void Space(Assembly& assembly, std::string_view text) {
  const auto operands = OperandsOf(text, 1, 2, "bytes[, fill]");
  const auto fill = static_cast<char>(OptionalAt(assembly, operands, 1, -128, 255).value_or(0));
  assembly.EmitRepeated({&fill, 1}, assembly.ParseConstant(operands[0], 0, kAnyCount));
}

void Fill(Assembly& assembly, std::string_view text) {
  const auto operands = OperandsOf(text, 1, 3, "count[, size[, value]]");
  const size_t size = OptionalAt(assembly, operands, 1, 1, 8).value_or(1);
  int64_t value = OptionalAt(assembly, operands, 2, -kAnyCount, kAnyCount).value_or(0);
  CheckFits(value, std::min<int>(size, 4));  // GNU as repeats at most 32 bits.
  value &= 0xffffffff;
  assembly.EmitRepeated({reinterpret_cast<const char*>(&value), size},
                        assembly.ParseConstant(operands[0], 0, kAnyCount));
}

Handler Alignment(bool is_log2) {
  return [=](Assembly& assembly, std::string_view text) {
    const auto operands = OperandsOf(text, 1, 3, "alignment[, fill[, most bytes]]");
    const int64_t bytes = is_log2 ? 1 << assembly.ParseConstant(operands[0], 0, kMaxAlignmentLog2)
                                  : assembly.ParseConstant(operands[0], 1, 1 << kMaxAlignmentLog2);
    if (bytes & (bytes - 1)) throw SourceError("the alignment must be a power of 2");
    Gap gap{Gap::Kind::kAlignment, {}, Constant(bytes)};
    gap.fill = OptionalAt(assembly, operands, 1, -128, 255);
    gap.max_bytes = OptionalAt(assembly, operands, 2, 0, kAnyCount).value_or(kAnyCount);
    assembly.Align(gap);
  };
}

// Reads only the part that is asked for, since a program may take many from one large file.
void Incbin(Assembly& assembly, std::string_view text) {
  const auto operands = OperandsOf(text, 1, 3, "\"file\"[, skip[, count]]");
  const auto part_of = [&](int64_t size) {
    const int64_t skip = OptionalAt(assembly, operands, 1, 0, size).value_or(0);
    const int64_t count = OptionalAt(assembly, operands, 2, 0, size - skip).value_or(size - skip);
    assembly.RequireRoomFor(count);
    return std::pair(skip, count);
  };
  const std::string name = StringIn(operands[0]);
  if (const auto found = assembly.attached.find(name); found != assembly.attached.end()) {
    const auto [skip, count] = part_of(found->second.size());
    return assembly.Emit(found->second.substr(skip, count));
  }
  const std::string path = assembly.PathBesideSource(name);
  std::error_code error;
  const auto size = static_cast<int64_t>(std::filesystem::file_size(path, error));
  if (error) throw SourceError(path + ": cannot read it: " + error.message());
  const auto [skip, count] = part_of(size);
  std::string bytes(count, '\0');
  if (!std::ifstream(path, std::ios::binary).seekg(skip).read(bytes.data(), count)) {
    throw SourceError(path + ": cannot read it: " + std::generic_category().message(errno));
  }
  assembly.Emit(bytes);
}

}  // namespace

void AddDataDirectives(Keywords& keywords) {
  for (const auto& [name, bytes] : kIntegerDirectives) {
    keywords.emplace(name, [bytes = bytes](Assembly& assembly, std::string_view text) {
      EmitIntegers(assembly, text, bytes);
    });
  }
  keywords[".float"] = keywords[".single"] = Reals(F32Bits, 4);
  keywords[".double"] = Reals(F64Bits, 8);
  keywords[".bfloat16"] = Reals(Bf16Bits, 2);
  keywords[".ascii"] = Strings(/*terminated=*/false);
  keywords[".asciz"] = keywords[".string"] = Strings(/*terminated=*/true);
  keywords[".zero"] = keywords[".space"] = keywords[".skip"] = Space;
  keywords[".fill"] = Fill;
  keywords[".align"] = keywords[".p2align"] = Alignment(/*is_log2=*/true);
  keywords[".balign"] = Alignment(/*is_log2=*/false);
  keywords[".incbin"] = Incbin;
}

}  // namespace tpuvp::assembler
