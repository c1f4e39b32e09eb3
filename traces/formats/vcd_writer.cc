#include "traces/formats/vcd_writer.h"

#include <fmt/format.h>

#include <charconv>
#include <iterator>

namespace tpuvp {
namespace {

constexpr size_t kVcdBufferBytes = 1 << 16;

// Codes use the printable characters but '$', which could spell a keyword.
void AppendCode(uint64_t code, std::string& out) {
  constexpr int kDigits = '~' - '!';
  do {
    const char digit = '!' + code % kDigits;
    out += digit < '$' ? digit : digit + 1;
    code /= kDigits;
  } while (code != 0);
}

}  // namespace

VcdWriter::VcdWriter(const std::filesystem::path& path)
    : file_(path), buffer_("$version tpuvp $end\n$timescale 1ps $end\n") {}

void VcdWriter::OpenScope(const std::string& name) {
  buffer_ += fmt::format("$scope module {} $end\n", name);
}

void VcdWriter::CloseScope() { buffer_ += "$upscope $end\n"; }

WaveWriter::Variable VcdWriter::Declare(Type type, int bits, const std::string& name) {
  constexpr std::string_view kTypeNames[] = {"wire", "integer", "real", "string"};
  buffer_ += fmt::format("$var {} {} ", kTypeNames[static_cast<int>(type)], bits);
  AppendCode(variables_, buffer_);
  buffer_ += fmt::format(" {} $end\n", name);
  return variables_++;
}

// The values of the first time stand in a $dumpvars section.
void VcdWriter::SetTime(uint64_t picoseconds) {
  if (times_ == 0) buffer_ += "$enddefinitions $end\n";
  if (times_ == 1) buffer_ += "$end\n";
  buffer_ += '#';
  buffer_ += fmt::format_int(picoseconds).c_str();
  buffer_ += times_++ == 0 ? "\n$dumpvars\n" : "\n";
}

void VcdWriter::SetNumber(Variable variable, int bits, uint64_t number) {
  if (bits == 1) {
    buffer_ += '0' + number;
  } else {
    char digits[66] = {'b'};
    char* end = std::to_chars(digits + 1, std::end(digits), number, 2).ptr;
    buffer_.append(digits, end) += ' ';
  }
  EndValue(variable);
}

// Ten digits tell any two f32 or i32 apart.
void VcdWriter::SetReal(Variable variable, double real) {
  char digits[32] = {'r'};
  char* end = std::to_chars(digits + 1, std::end(digits), real, std::chars_format::general, 10).ptr;
  buffer_.append(digits, end) += ' ';
  EndValue(variable);
}

// A value ends at white space, and readers undo C escapes.
void VcdWriter::SetText(Variable variable, std::string_view text) {
  buffer_ += 's';
  for (const unsigned char letter : text) {
    if (letter > ' ' && letter <= '~' && letter != '\\' && letter != '$') {
      buffer_ += letter;
    } else {
      buffer_ +=
          {'\\', static_cast<char>('0' + (letter >> 6)), static_cast<char>('0' + (letter >> 3 & 7)),
           static_cast<char>('0' + (letter & 7))};
    }
  }
  buffer_ += ' ';
  EndValue(variable);
}

void VcdWriter::EndValue(Variable variable) {
  AppendCode(variable, buffer_);
  buffer_ += '\n';
  if (buffer_.size() < kVcdBufferBytes) return;
  file_.Write(buffer_);
  buffer_.clear();
}

void VcdWriter::Commit() {
  if (times_ == 1) buffer_ += "$end\n";
  file_.Write(buffer_);
  file_.Commit();
}

}  // namespace tpuvp
