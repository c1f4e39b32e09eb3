#include "platform/run/tensors/npy_header.h"

#include <fmt/format.h>

#include <charconv>
#include <optional>

#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tpuvp {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kMaxDictionaryBytes = 1 << 16;
constexpr int kDataAlignment = 64;

std::string ReadExactly(std::istream& stream, size_t size, const std::string& file) {
  std::string bytes(size, '\0');
  if (!stream.read(bytes.data(), size)) throw InputError(file, "is truncated within its header");
  return bytes;
}

// The Python dictionary, without white space and with single quotes.
std::string ReadDictionary(std::istream& stream, const std::string& file) {
  const std::string magic = ReadExactly(stream, kMagic.size(), file);
  if (magic.compare(0, 2, "PK") == 0) {
    throw InputError(file, "is a .npz archive; save each array by itself with numpy.save");
  }
  if (magic != kMagic) throw InputError(file, "is not a .npy file, as numpy.save writes");
  const int version = static_cast<uint8_t>(ReadExactly(stream, 2, file)[0]);
  if (version < 1 || version > 3) {
    throw InputError(file, fmt::format("has .npy version {}; 1 to 3 can be read", version));
  }
  uint32_t size = 0;
  const std::string size_bytes = ReadExactly(stream, version == 1 ? 2 : 4, file);
  std::memcpy(&size, size_bytes.data(), size_bytes.size());
  if (size > kMaxDictionaryBytes) {
    throw InputError(file, fmt::format("has a header of over {} bytes", kMaxDictionaryBytes));
  }
  std::string dictionary;
  for (const char letter : ReadExactly(stream, size, file)) {
    if (letter > ' ') dictionary += letter == '"' ? '\'' : letter;
  }
  return dictionary;
}

// What stands between `before` and the next of the characters `after`.
std::optional<std::string_view> Between(std::string_view text, std::string_view before,
                                        std::string_view after) {
  const size_t start = text.find(before);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + before.size());
  const size_t end = text.find_first_of(after);
  if (end == std::string_view::npos) return std::nullopt;
  return text.substr(0, end);
}

std::optional<Shape> ParseSizes(std::string_view text) {
  Shape shape;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    const auto [after, error] = std::from_chars(next, end, shape.emplace_back());
    if (error != std::errc() || shape.back() < 0) return std::nullopt;
    next = after;
    if (next != end && *next == 'L') ++next;  // As Python 2 wrote it.
    if (next != end && *next++ != ',') return std::nullopt;
  }
  return shape;
}

bool ParseType(std::string_view descr, NpyHeader& header) {
  constexpr std::string_view kTypes = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 V2 ";
  if (descr.size() > 2 && (descr.substr(1) == "c8" || descr.substr(1) == "c16")) {
    header.is_complex = true;
    header.shape.push_back(2);
    return ParseType(descr[0] + std::string(descr.substr(1) == "c8" ? "f4" : "f8"), header);
  }
  if (descr.size() != 3 || descr.find_first_of("<>|=") != 0) return false;
  header.big_endian = descr[0] == '>';
  header.kind = descr[1];
  header.element_bytes = descr[2] - '0';
  return kTypes.find(std::string(descr.substr(1)) + ' ') != std::string_view::npos;
}

}  // namespace

NpyHeader ReadNpyHeader(std::istream& stream, const std::string& file) {
  const std::string dictionary = ReadDictionary(stream, file);
  const auto descr = Between(dictionary, "'descr':'", "'");
  const auto order = Between(dictionary, "'fortran_order':", ",}");
  const auto sizes = Between(dictionary, "'shape':(", ")");
  const auto shape = sizes ? ParseSizes(*sizes) : std::nullopt;
  if (!shape || (order != "True" && order != "False")) {
    throw InputError(file, "has a damaged .npy header");
  }
  NpyHeader header;
  header.fortran_order = order == "True";
  header.shape = *shape;
  if (!descr || !ParseType(*descr, header)) {
    throw InputError(file,
                     fmt::format("has the dtype '{}'; only bool, integers, bfloat16, float16, "
                                 "float32, float64, complex64 and complex128 can be read",
                                 descr.value_or("record")));
  }
  return header;
}

std::string NpyHeaderBytes(char kind, int element_bytes, const Shape& shape) {
  std::string dictionary =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  element_bytes == 1 ? '|' : '<', kind, element_bytes, fmt::join(shape, ", "),
                  shape.size() == 1 ? "," : "");
  const size_t prefix_bytes = kMagic.size() + 4;
  const size_t size = RoundUp(prefix_bytes + dictionary.size() + 1, kDataAlignment) - prefix_bytes;
  dictionary.resize(size, ' ');
  dictionary.back() = '\n';
  return std::string(kMagic) +
         std::string{1, 0, static_cast<char>(size), static_cast<char>(size >> 8)} + dictionary;
}

}  // namespace tpuvp
