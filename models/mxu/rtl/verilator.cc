#include "models/mxu/rtl/verilator.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <functional>
#include <set>
#include <sstream>

#include "support/embedded_file.h"
#include "support/external_tool.h"
#include "support/input_error.h"
#include "support/input_file.h"

namespace tpuvp {

std::vector<EmbeddedFile> RtlShimFiles();

namespace {

namespace fs = std::filesystem;

constexpr int kCacheFormat = 1;
constexpr uint64_t kMaxRtlBytes = 64 << 20;
constexpr size_t kMaxMessageBytes = 4000;
// Verilator expands variables in paths, and writes paths into C++.
constexpr char kFileStandIn[] = "mxu_rtl_file.sv";
constexpr char kFolderStandIn[] = "mxu_rtl_folder";

fs::path CacheFolder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_cache = cache != nullptr && *cache == '/';
  if (!has_cache && home == nullptr) {
    throw InputError("mxu.rtl", "needs a cache; set XDG_CACHE_HOME or HOME");
  }
  fs::path folder = fs::absolute(has_cache ? fs::path(cache) : fs::path(home) / ".cache") / "tpuvp";
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError(folder, "cannot make this cache: " + error.message());
  return folder;
}

// So that runs which start together, as a sweep's do, build once.
class FileLock {
 public:
  explicit FileLock(const std::string& path)
      : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
    flock(descriptor_, LOCK_EX);
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { close(descriptor_); }

 private:
  int descriptor_;
};

class Builder {
 public:
  explicit Builder(const VerilatorJob& job) : job_(job) {}

  fs::path Library() {
    work_.Write(kFileStandIn, ReadInputText(job_.file, kMaxRtlBytes));
    fs::create_directory_symlink(fs::absolute(job_.file).parent_path(), InWork(kFolderStandIn));
    version_ = Run({"verilator", "--version"});
    // With all that it includes, so that the cache notices any change.
    const std::string source =
        Run({"verilator", "-E", std::string("-I") + kFolderStandIn, kFileStandIn});
    work_.Write("whole.sv", source);
    work_.Write("shim.cpp", job_.shim);
    return Cached("model.so", fmt::format("{}{}{}", job_.top, job_.shim, source),
                  [this] { BuildModel(); });
  }

 private:
  fs::path InWork(std::string_view name) const { return fs::path(work_.path()) / name; }

  std::string Run(const std::vector<std::string>& command) const {
    const ToolResult result = RunTool(command, work_.path());
    if (result.succeeded()) return result.out;
    std::istringstream lines(result.err.substr(0, kMaxMessageBytes));
    std::string message;
    for (std::string line; std::getline(lines, line);) {
      if (line.find("included from whole.sv") == std::string::npos) message += '\n' + line;
    }
    throw InputError(job_.file,
                     command[0] + " cannot build it:" + WithRealPaths(message, job_.file));
  }

  // `make` writes the named file in the work folder, from `inputs` alone.
  fs::path Cached(std::string_view name, std::string inputs, const std::function<void()>& make) {
    inputs += version_;
    for (const EmbeddedFile& file : RtlShimFiles()) inputs += file.text;
    fs::path kept =
        cache_ / fmt::format("{}-{:016x}-{}", kCacheFormat, std::hash<std::string>()(inputs), name);
    const FileLock lock(kept.string() + ".lock");
    if (fs::exists(kept)) return kept;
    make();
    fs::rename(InWork(name), kept);
    return kept;
  }

  void BuildModel() {
    Run({"verilator", "--cc", "--assert", "--no-timing", "-Wno-fatal", "-Wno-lint", "-Wno-style",
         "--top-module", job_.top, "--prefix", "Vtop", "--Mdir", "model", "whole.sv"});
    CheckPorts();
    for (const EmbeddedFile& file : RtlShimFiles()) work_.Write(file.name, file.text);
    std::string root = Run({"verilator", "--getenv", "VERILATOR_ROOT"});
    root.erase(root.find_last_not_of('\n') + 1);
    const auto compile = [&](std::vector<std::string> words) {
      words.insert(words.begin(), {"g++", "-std=c++17", "-w", "-fPIC", "-DVL_TIME_CONTEXT",
                                   "-Imodel", "-I" + root + "/include"});
      Run(words);
    };
    const fs::path runtime = Cached("runtime.o", "", [&] { compile({"-c", "runtime.cpp"}); });
    work_.Write("all.cpp", Includes());
    compile({"-O1", "-shared", "-pthread", "all.cpp", runtime, "-o", "model.so"});
  }

  void CheckPorts() const {
    const std::string header = work_.Read("model/Vtop.h");
    for (const std::string_view port : job_.ports) {
      if (header.find(fmt::format("(&{},", port)) != std::string::npos) continue;
      throw InputError(
          job_.file,
          fmt::format("module {} needs a port '{}', as one from `tpuvp rtl` has", job_.top, port));
    }
  }

  // As one file, since Verilator's headers take longer to compile than a small model does.
  std::string Includes() const {
    std::set<std::string> names;
    for (const fs::path& file : fs::directory_iterator(InWork("model"))) {
      if (file.extension() == ".cpp") names.insert(file.filename());
    }
    std::string text;
    for (const std::string& name : names) text += "#include \"" + name + "\"\n";
    return text + "#include \"shim.cpp\"\n";
  }

  const VerilatorJob& job_;
  const fs::path cache_ = CacheFolder();
  const TemporaryFolder work_{cache_};
  std::string version_;
};

}  // namespace

void* LoadVerilated(const VerilatorJob& job) {
  const fs::path path = Builder(job).Library();
  void* library = dlopen(path.c_str(), RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, "tpuvp_entry") : nullptr;
  if (entry == nullptr) throw InputError(job.file, fmt::format("cannot load it: {}", dlerror()));
  return entry;
}

std::string WithRealPaths(std::string message, const std::string& file) {
  boost::replace_all(message, kFolderStandIn, fs::absolute(file).parent_path().string());
  boost::replace_all(message, kFileStandIn, file);
  return message;
}

std::string_view ShimFile(std::string_view name) {
  for (const EmbeddedFile& file : RtlShimFiles()) {
    if (file.name == name) return file.text;
  }
  return {};
}

}  // namespace tpuvp
