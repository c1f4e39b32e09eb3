#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "platform/studies/runner.h"

namespace tpuvp {

// A program and the time that it took on a real chip.
struct Measurement {
  std::string table;
  int64_t line = 0;
  std::string label;  // "matmul m=128 n=256"
  std::string chip;   // If the table names it.
  RunWords words;
  double latency_us = 0;
  // A fit never sees it, so its error is that of a prediction.
  bool is_held_back = false;
};

// Holds back this share of each table's rows, evenly spread, but never a table's first.
void HoldBack(int percent, std::vector<Measurement>& measurements);

// Reads a table with the columns `program` and `latency_us`. Programs are looked for in `programs`,
// or else beside the table. One that has ${COLUMN} in it is filled in from the row and written to
// `work_folder`. Returns the other columns that no program reads. Throws InputError.
std::vector<std::string> ReadMeasurements(const std::string& path,
                                          const std::optional<std::filesystem::path>& programs,
                                          const std::filesystem::path& work_folder,
                                          std::vector<Measurement>& measurements);

}  // namespace tpuvp
