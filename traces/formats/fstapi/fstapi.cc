// Builds GTKWave's FST library. It is an object of its own, so that a platform which embeds a chip
// and has Verilator's copy too links only one.

#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace {

int Checked(int result, bool has_failed) {
  if (!has_failed) return result;
  throw std::system_error(errno, std::generic_category(),
                          "cannot write the FST file, or its scratch files in /tmp");
}

int CheckedFlush(std::FILE* file) {
  return Checked(0, std::fflush(file) != 0 || std::ferror(file));
}

int CheckedGzWrite(gzFile file, const void* data, unsigned bytes) {
  const int written = gzwrite(file, data, bytes);
  return Checked(written, written != static_cast<int>(bytes));
}

int CheckedGzClose(gzFile file) { return Checked(Z_OK, gzclose(file) != Z_OK); }

}  // namespace

// The library ignores failed writes, and would then map files that are too short and crash. It
// flushes each file before it reads or closes it, so these catch every failure in time.
#define fflush CheckedFlush
#define gzwrite CheckedGzWrite
#define gzclose CheckedGzClose
#define FST_CONFIG_INCLUDE "fst_config.h"

// NOLINTBEGIN(bugprone-suspicious-include)
#include <fastlz.c>
#include <fstapi.c>
#include <lz4.c>
// NOLINTEND(bugprone-suspicious-include)
