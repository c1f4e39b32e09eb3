#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "support/input_error.h"

namespace tpuvp {

MappedFile::MappedFile(const std::string& path) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(path, "cannot read it: " + error.message());
  if (size == 0) return;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start = file < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  error.assign(errno, std::generic_category());
  if (file >= 0) close(file);
  if (start == MAP_FAILED) throw InputError(path, "cannot read it: " + error.message());
  bytes_ = {static_cast<const char*>(start), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace tpuvp
