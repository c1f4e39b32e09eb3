#pragma once

#include <boost/json/object.hpp>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "platform/analysis/profile/chip_meters.h"
#include "platform/analysis/profile/path.h"
#include "platform/analysis/profile/timeline.h"
#include "platform/analysis/report/run_record.h"
#include "platform/analysis/stalls/program_names.h"

namespace tpuvp {

// The busy or the stalled intervals of a row, of which there are never more than a page can draw.
// When there would be, those that lie close together are joined, and remember how busy they were.
class SpanList {
 public:
  struct Span {
    Interval interval;
    Cycle busy_cycles;
    // Those of the busier part, when it was joined.
    uint64_t region;
    const std::string* text;  // Null if there is nothing to say.
    uint64_t parts;
  };

  // In the order of time. `describe` is called only if its text will be kept.
  void Add(Interval interval, uint64_t region, const std::function<std::string()>& describe = {});
  const std::vector<Span>& spans() const { return spans_; }

 private:
  // Returns whether the last span now has its region and text.
  bool Append(const Span& span);

  Cycle resolution_cycles_ = 0;
  std::vector<Span> spans_;
  std::set<std::string> texts_;
};

// The timeline of one chip, of a size that does not grow with the run.
class Overview final : public TimelineView {
 public:
  Overview(int chip, const ProgramNames& names) : chip_(chip), names_(names) {}

  void Busy(const Row& row, Interval interval, uint64_t region, const Command* command) override;
  void Stalled(const Row& row, Interval interval, const Stall& stall) override;

  // What the HTML report needs beside report.json. platform/analysis/page/assets/data.d.ts
  // describes it.
  boost::json::object PageData(const RunRecord& run, const std::vector<Series>& counters,
                               const std::vector<PathStep>& path) const;

 private:
  struct RowSpans {
    SpanList busy;
    SpanList waits;
  };

  int chip_;
  const ProgramNames& names_;
  std::map<Row, RowSpans> rows_;
};

}  // namespace tpuvp
