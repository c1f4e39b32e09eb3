#include "traces/vcd_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <iterator>

namespace tpuvp {
namespace {

constexpr size_t kSpoolAtBytes = 1 << 16;
constexpr uint64_t kCycleCode = 0;

// Codes use the printable characters but '$', which could spell a keyword.
void AppendCode(uint64_t code, std::string& out) {
  constexpr int kDigits = '~' - '!';
  do {
    const char digit = '!' + code % kDigits;
    out += digit < '$' ? digit : digit + 1;
    code /= kDigits;
  } while (code != 0);
}

void AppendNumber(uint64_t number, int bits, uint64_t code, std::string& out) {
  if (bits == 1) {
    out += '0' + number;
  } else {
    char digits[66] = {'b'};
    char* end = std::to_chars(digits + 1, std::end(digits), number, 2).ptr;
    out.append(digits, end) += ' ';
  }
  AppendCode(code, out);
  out += '\n';
}

// Ten digits tell any two f32 or i32 apart.
void AppendReal(uint64_t bits, uint64_t code, std::string& out) {
  double value = 0;
  std::memcpy(&value, &bits, sizeof value);
  char digits[32] = {'r'};
  char* end =
      std::to_chars(digits + 1, std::end(digits), value, std::chars_format::general, 10).ptr;
  out.append(digits, end) += ' ';
  AppendCode(code, out);
  out += '\n';
}

// A value ends at white space, and readers undo C escapes.
void AppendText(std::string_view text, uint64_t code, std::string& out) {
  out += 's';
  for (const unsigned char letter : text) {
    if (letter > ' ' && letter <= '~' && letter != '\\' && letter != '$') {
      out += letter;
    } else {
      out += {'\\', static_cast<char>('0' + (letter >> 6)),
              static_cast<char>('0' + (letter >> 3 & 7)), static_cast<char>('0' + (letter & 7))};
    }
  }
  if (text.empty()) out += '-';  // Some readers refuse an empty value.
  out += ' ';
  AppendCode(code, out);
  out += '\n';
}

// A signal with text has two codes: its twin's, then the text's.
void AppendValue(const WaveSignal& signal, uint64_t number, std::string_view text,
                 std::string& out) {
  if (signal.kind == SignalKind::kReal) return AppendReal(number, signal.code, out);
  AppendNumber(number, signal.bits, signal.code, out);
  if (signal.kind == SignalKind::kState && number < signal.states.size()) {
    text = signal.states[number];
  }
  if (signal.has_text()) AppendText(text, signal.code + 1, out);
}

void AppendVariable(std::string_view type, int bits, uint64_t code, std::string_view name,
                    std::string& out) {
  out += fmt::format("$var {} {} ", type, bits);
  AppendCode(code, out);
  const std::string range = type == "wire" && bits > 1 ? fmt::format(" [{}:0]", bits - 1) : "";
  out += fmt::format(" {}{} $end\n", name, range);
}

std::vector<std::string> IdentifiersOf(std::string_view path) {
  std::vector<std::string> names(1);
  for (const unsigned char letter : path) {
    if (letter == '.') {
      names.emplace_back();
    } else {
      names.back() += std::isalnum(letter) ? letter : '_';
    }
  }
  return names;
}

// Closes and opens scopes to get from one list of them to another.
void AppendScopeChange(const std::vector<std::string>& from, const std::vector<std::string>& to,
                       std::string& out) {
  auto [closed, opened] = std::mismatch(from.begin(), from.end(), to.begin(), to.end());
  for (; closed != from.end(); ++closed) out += "$upscope $end\n";
  for (; opened != to.end(); ++opened) out += fmt::format("$scope module {} $end\n", *opened);
}

std::string Definitions(const std::vector<WaveSignal*>& signals) {
  std::string out = "$version tpuvp $end\n$timescale 1ps $end\n$scope module tpu $end\n";
  AppendVariable("integer", 64, kCycleCode, "cycle", out);
  std::vector<std::string> open_scopes;
  for (const WaveSignal* signal : signals) {
    std::vector<std::string> scopes = IdentifiersOf(signal->path);
    const std::string name = std::move(scopes.back());
    scopes.pop_back();
    AppendScopeChange(open_scopes, scopes, out);
    open_scopes = std::move(scopes);
    const bool has_text = signal->has_text();
    if (has_text) AppendVariable("string", 1, signal->code + 1, name, out);
    AppendVariable(signal->kind == SignalKind::kReal ? "real" : "wire", signal->bits, signal->code,
                   has_text ? name + "_id" : name, out);
  }
  AppendScopeChange(open_scopes, {}, out);
  return out + "$upscope $end\n$enddefinitions $end\n";
}

}  // namespace

VcdWriter::VcdWriter(std::filesystem::path path, double clock_mhz)
    : path_(std::move(path)), clock_mhz_(clock_mhz) {}

void VcdWriter::WriteChange(uint64_t cycle, WaveSignal& signal) {
  AdvanceTo(cycle);
  AssignCode(signal);
  AppendValue(signal, signal.number, signal.text, buffer_);
  if (buffer_.size() >= kSpoolAtBytes) Spool();
}

void VcdWriter::Mark() {
  marked_bytes_ = spooled_bytes_ + buffer_.size();
  marked_cycle_ = cycle_;
}

void VcdWriter::RollBack() {
  spooled_bytes_ = std::min(spooled_bytes_, marked_bytes_);
  buffer_.resize(marked_bytes_ - spooled_bytes_);
  cycle_ = marked_cycle_;
}

void VcdWriter::Finish(CycleWindow window, const std::vector<WaveSignal*>& signals) {
  if (window.last > window.first) AdvanceTo(window.last);
  for (WaveSignal* signal : signals) AssignCode(*signal);

  std::string header = Definitions(signals);
  AppendTime(window.first, header);
  header += "$dumpvars\n";
  AppendNumber(window.first, 64, kCycleCode, header);
  for (const WaveSignal* signal : signals) {
    AppendValue(*signal, signal->first_number, signal->first_text, header);
  }

  OutputFile file(path_);
  file.Write(header + "$end\n");
  if (spool_) file.Append(*spool_, spooled_bytes_);
  spool_.reset();
  file.Write(buffer_);
  file.Commit();
}

void VcdWriter::AppendTime(uint64_t cycle, std::string& out) const {
  out += '#';
  out += fmt::format_int(PicosecondsAt(cycle, clock_mhz_)).c_str();
  out += '\n';
}

void VcdWriter::AdvanceTo(uint64_t cycle) {
  if (cycle <= cycle_) return;
  cycle_ = cycle;
  AppendTime(cycle, buffer_);
  AppendNumber(cycle, 64, kCycleCode, buffer_);
}

// Codes follow the order of first changes, which no order of declarations affects.
void VcdWriter::AssignCode(WaveSignal& signal) {
  if (signal.code != 0) return;
  signal.code = next_code_;
  next_code_ += signal.has_text() ? 2 : 1;
}

void VcdWriter::Spool() {
  if (!spool_) spool_.emplace(path_.string() + ".changes");
  spool_->Write(buffer_);
  spooled_bytes_ += buffer_.size();
  buffer_.clear();
}

}  // namespace tpuvp
