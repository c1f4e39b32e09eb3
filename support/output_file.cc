#include "support/output_file.h"

#include <unistd.h>

#include <algorithm>
#include <string>
#include <system_error>

namespace tpuvp {

namespace fs = std::filesystem;

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path_, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    file_.reset(std::fopen(path_.c_str(), "wb"));
  } else {
    // With the process's number, so that it is nobody else's file.
    partial_path_ = path_.string() + '.' + std::to_string(getpid()) + std::string(kPartialSuffix);
    file_.reset(std::fopen(partial_path_.c_str(), "w+b"));
  }
  Check(file_ != nullptr);
}

OutputFile::~OutputFile() {
  if (!partial_path_.empty()) std::remove(partial_path_.c_str());
}

void OutputFile::Write(std::string_view bytes) {
  Check(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void OutputFile::Append(OutputFile& other, uint64_t bytes) {
  other.Check(std::fseek(other.file_.get(), 0, SEEK_SET) == 0);
  std::string buffer(1 << 20, '\0');
  for (; bytes > 0; bytes -= buffer.size()) {
    buffer.resize(std::min<uint64_t>(buffer.size(), bytes));
    other.Check(std::fread(buffer.data(), buffer.size(), 1, other.file_.get()) == 1);
    Write(buffer);
  }
}

void OutputFile::Commit() {
  Check(std::fclose(file_.release()) == 0);
  if (!partial_path_.empty()) Check(std::rename(partial_path_.c_str(), path_.c_str()) == 0);
  partial_path_.clear();
}

void OutputFile::Check(bool succeeded) const {
  if (succeeded) return;
  throw std::system_error(errno, std::generic_category(), path_.string() + ": cannot write it");
}

void WriteOutputFile(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.Write(bytes);
  file.Commit();
}

}  // namespace tpuvp
