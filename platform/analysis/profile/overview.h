#pragma once

#include <boost/json/object.hpp>
#include <map>
#include <vector>

#include "platform/analysis/profile/chip_meters.h"
#include "platform/analysis/profile/path.h"
#include "platform/analysis/profile/timeline.h"
#include "platform/analysis/report/run_record.h"

namespace tpuvp {

// The busy intervals of a row, of which there are never more than a page can draw. When there
// would be, those that lie close together are joined, and remember how busy they were.
class SpanList {
 public:
  struct Span {
    Interval interval;
    Cycle busy_cycles;
    uint64_t region;  // That of the busier part, when it was joined.
  };

  // In the order of time.
  void Add(Interval interval, uint64_t region);
  const std::vector<Span>& spans() const { return spans_; }

 private:
  void Append(const Span& span);

  Cycle resolution_cycles_ = 0;
  std::vector<Span> spans_;
};

// The timeline of one chip, of a size that does not grow with the run.
class Overview final : public TimelineView {
 public:
  explicit Overview(int chip) : chip_(chip) {}

  void Busy(const Row& row, Interval interval, uint64_t region) override;

  // What the HTML report needs beside report.json. platform/analysis/page/assets/data.d.ts
  // describes it.
  boost::json::object PageData(const RunRecord& run, const std::vector<Series>& counters,
                               const std::vector<PathStep>& path) const;

 private:
  int chip_;
  std::map<Row, SpanList> rows_;
};

}  // namespace tpuvp
