#include "traces/vcd_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <iterator>

namespace tpuvp {
namespace {

constexpr size_t kBufferBytes = 1 << 16;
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
    fmt::format_to(std::back_inserter(out), "b{:b} ", number);
  }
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
  AppendNumber(number, signal.bits, signal.code, out);
  if (signal.kind == SignalKind::kState && number < signal.states.size()) {
    text = signal.states[number];
  }
  if (signal.kind != SignalKind::kNumber) AppendText(text, signal.code + 1, out);
}

void AppendVariable(std::string_view type, int bits, uint64_t code, std::string_view name,
                    std::string& out) {
  out += fmt::format("$var {} {} ", type, bits);
  AppendCode(code, out);
  out += fmt::format(" {} $end\n", name);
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

std::string Header(const std::vector<WaveSignal*>& signals) {
  std::string out = "$version tpuvp $end\n$timescale 1ps $end\n$scope module tpu $end\n";
  AppendVariable("integer", 64, kCycleCode, "cycle", out);
  std::vector<std::string> open_scopes;
  for (const WaveSignal* signal : signals) {
    std::vector<std::string> scopes = IdentifiersOf(signal->path);
    const std::string name = std::move(scopes.back());
    scopes.pop_back();
    AppendScopeChange(open_scopes, scopes, out);
    open_scopes = std::move(scopes);
    const bool has_text = signal->kind != SignalKind::kNumber;
    if (has_text) AppendVariable("string", 1, signal->code + 1, name, out);
    AppendVariable("wire", signal->bits, signal->code, has_text ? name + "_id" : name, out);
  }
  AppendScopeChange(open_scopes, {}, out);
  out += "$upscope $end\n$enddefinitions $end\n#0\n$dumpvars\n";
  AppendNumber(0, 64, kCycleCode, out);
  for (const WaveSignal* signal : signals) AppendValue(*signal, 0, "", out);
  return out + "$end\n";
}

}  // namespace

VcdWriter::VcdWriter(std::filesystem::path path, double clock_mhz)
    : path_(std::move(path)), period_ps_(1e6L / clock_mhz) {}

void VcdWriter::WriteChange(uint64_t cycle, WaveSignal& signal) {
  AdvanceTo(cycle);
  AssignCode(signal);
  AppendValue(signal, signal.number, signal.text, buffer_);
  if (buffer_.size() >= kBufferBytes) Spool();
}

void VcdWriter::Finish(uint64_t end_cycle, std::vector<WaveSignal*> signals) {
  AdvanceTo(end_cycle);
  // So that chip2 comes before chip10.
  std::sort(signals.begin(), signals.end(), [](const WaveSignal* a, const WaveSignal* b) {
    return strverscmp(a->path.c_str(), b->path.c_str()) < 0;
  });
  for (WaveSignal* signal : signals) AssignCode(*signal);

  OutputFile file(path_);
  file.Write(Header(signals));
  if (spool_) file.Append(*spool_);
  spool_.reset();
  file.Write(buffer_);
  file.Commit();
}

void VcdWriter::AdvanceTo(uint64_t cycle) {
  if (cycle <= cycle_) return;
  cycle_ = cycle;
  const auto time_ps = static_cast<uint64_t>(cycle * period_ps_ + 0.5L);
  fmt::format_to(std::back_inserter(buffer_), "#{}\n", time_ps);
  AppendNumber(cycle, 64, kCycleCode, buffer_);
}

// Codes follow the order of first changes, which no order of declarations affects.
void VcdWriter::AssignCode(WaveSignal& signal) {
  if (signal.code != 0) return;
  signal.code = next_code_;
  next_code_ += signal.kind == SignalKind::kNumber ? 1 : 2;
}

void VcdWriter::Spool() {
  if (!spool_) spool_.emplace(path_.string() + ".changes");
  spool_->Write(buffer_);
  buffer_.clear();
}

}  // namespace tpuvp
