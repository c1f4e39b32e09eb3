#include "support/output_file.h"

#include <unistd.h>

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

void OutputFile::Read(uint64_t offset, void* to, size_t bytes) {
  Check(std::fflush(file_.get()) == 0);
  Check(pread(fileno(file_.get()), to, bytes, offset) == static_cast<ssize_t>(bytes));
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
