#pragma once

#include <filesystem>
#include <string>

#include "traces/formats/wave_writer.h"

namespace tpuvp {

// Writes FST with GTKWave's own library.
class FstWriter final : public WaveWriter {
 public:
  explicit FstWriter(std::filesystem::path path);
  FstWriter(const FstWriter&) = delete;
  FstWriter& operator=(const FstWriter&) = delete;
  ~FstWriter() override;

  void OpenScope(const std::string& name) override;
  void CloseScope() override;
  Variable Declare(Type type, int bits, const std::string& name) override;
  void SetTime(uint64_t picoseconds) override;
  void SetNumber(Variable variable, int bits, uint64_t number) override;
  void SetReal(Variable variable, double real) override;
  void SetText(Variable variable, std::string_view text) override;
  void Commit() override;

 private:
  std::filesystem::path path_;
  std::filesystem::path partial_path_;
  void* context_;
};

}  // namespace tpuvp
