#include "traces/formats/fst_writer.h"

#include <fstapi.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "support/output_file.h"

namespace tpuvp {

FstWriter::FstWriter(std::filesystem::path path)
    : path_(std::move(path)),
      partial_path_(path_.string() + std::string(OutputFile::kPartialSuffix)),
      context_(fstWriterCreate(partial_path_.c_str(), /*use_compressed_hier=*/1)) {
  if (context_ == nullptr) {
    throw std::system_error(errno, std::generic_category(), path_.string() + ": cannot write it");
  }
  fstWriterSetTimescaleFromString(context_, "1ps");
  fstWriterSetVersion(context_, "tpuvp");
  fstWriterSetDate(context_, "");  // So that equal runs give equal files.
}

// The library cannot close what it has failed to write, so that is left open.
FstWriter::~FstWriter() {
  std::remove((partial_path_.string() + ".hier").c_str());
  std::remove(partial_path_.c_str());
}

void FstWriter::OpenScope(const std::string& name) {
  fstWriterSetScope(context_, FST_ST_VCD_MODULE, name.c_str(), nullptr);
}

void FstWriter::CloseScope() { fstWriterSetUpscope(context_); }

WaveWriter::Variable FstWriter::Declare(Type type, int bits, const std::string& name) {
  constexpr fstVarType kTypes[] = {FST_VT_VCD_WIRE, FST_VT_VCD_INTEGER, FST_VT_VCD_REAL,
                                   FST_VT_GEN_STRING};
  return fstWriterCreateVar(context_, kTypes[static_cast<int>(type)], FST_VD_IMPLICIT, bits,
                            name.c_str(), /*aliasHandle=*/0);
}

void FstWriter::SetTime(uint64_t picoseconds) { fstWriterEmitTimeChange(context_, picoseconds); }

void FstWriter::SetNumber(Variable variable, int bits, uint64_t number) {
  fstWriterEmitValueChange64(context_, variable, bits, number);
}

void FstWriter::SetReal(Variable variable, double real) {
  fstWriterEmitValueChange(context_, variable, &real);
}

void FstWriter::SetText(Variable variable, std::string_view text) {
  fstWriterEmitVariableLengthValueChange(context_, variable, text.data(), text.size());
}

void FstWriter::Commit() {
  fstWriterClose(std::exchange(context_, nullptr));
  std::filesystem::rename(partial_path_, path_);
}

}  // namespace tpuvp
