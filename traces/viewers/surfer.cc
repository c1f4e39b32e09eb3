#include "traces/viewers/surfer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "traces/formats/wave_variables.h"

namespace tpuvp {
namespace {

// Surfer numbers its rows in base 16, with the digits a to p.
std::string FocusOn(int row) {
  std::string digits;
  do {
    digits.insert(digits.begin(), static_cast<char>('a' + row % 16));
    row /= 16;
  } while (row != 0);
  return "item_focus " + digits + '\n';
}

// A divider's name is one word.
std::string AsOneWord(std::string title) {
  std::replace_if(
      title.begin(), title.end(), [](unsigned char letter) { return !std::isalnum(letter); }, '_');
  return title;
}

}  // namespace

std::string SurferCommands(const WaveView& view) {
  using Style = WaveView::Row::Style;
  constexpr char kInDecimal[] = "item_set_format Unsigned\n";
  std::string rows = fmt::format("# tpuvp's first view in Surfer\nvariable_add {}.{}\n", kTopScope,
                                 kCycleVariable);
  // These come last, since rows are added below the one in focus.
  std::string styles = FocusOn(0) + kInDecimal;
  int count = 1;
  for (const WaveView::Group& group : view.groups) {
    if (!group.is_open) continue;
    rows += fmt::format("divider_add {}\n", AsOneWord(group.title));
    ++count;
    for (const WaveView::Row& row : group.rows) {
      const WaveSignal& signal = *row.signal;
      rows += fmt::format("variable_add {}.{}\n", kTopScope, signal.path);
      if (row.style == Style::kWarning) styles += FocusOn(count) + "item_set_color Orange\n";
      if (row.style == Style::kPlain && signal.kind == SignalKind::kNumber && signal.bits > 1) {
        styles += FocusOn(count) + kInDecimal;
      }
      ++count;
    }
  }
  return rows + styles + "item_unfocus\n";
}

}  // namespace tpuvp
