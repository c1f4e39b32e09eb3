#pragma once

#include <filesystem>
#include <string>

#include "support/output_file.h"
#include "traces/formats/wave_writer.h"

namespace tpuvp {

// Writes IEEE 1364 VCD, with the `string` variables that GTKWave and Surfer add to it.
class VcdWriter final : public WaveWriter {
 public:
  explicit VcdWriter(const std::filesystem::path& path);

  void OpenScope(const std::string& name) override;
  void CloseScope() override;
  Variable Declare(Type type, int bits, const std::string& name) override;
  void SetTime(uint64_t picoseconds) override;
  void SetNumber(Variable variable, int bits, uint64_t number) override;
  void SetReal(Variable variable, double real) override;
  void SetText(Variable variable, std::string_view text) override;
  void Commit() override;

 private:
  void EndValue(Variable variable);

  OutputFile file_;
  std::string buffer_;
  Variable variables_ = 0;
  uint64_t times_ = 0;
};

}  // namespace tpuvp
