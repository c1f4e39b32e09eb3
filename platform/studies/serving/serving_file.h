#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platform/studies/cases/study_file.h"
#include "platform/studies/cases/timed_programs.h"
#include "platform/studies/serving/batching.h"

namespace tpuvp::serving {

// One case of a serving file (docs/studies/serving.md).
struct ServingCase {
  std::string trace;  // Empty if the file names none.
  std::optional<double> arrival_unit_us;
  double speedup = 1;
  BatchingPolicy policy;
  std::optional<double> chip_hour_price;
  // Without the defines that choose a bucket.
  ProgramToTime program;
};

struct ServingFile {
  StudyFile study;
  std::vector<ServingCase> cases;
};

// Throws InputError.
ServingFile ReadServingFile(const std::string& path);

}  // namespace tpuvp::serving
