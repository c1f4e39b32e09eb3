#pragma once

#include <map>
#include <string>
#include <tuple>

#include "platform/system/system.h"

namespace tpuvp {

// Passes what the cores print to standard output and error a line at a time, so that lines of
// different cores never mix.
class Console {
 public:
  // `tags` starts each line with its chip, core and cycle. `sought` is text to look out for.
  Console(bool tags, std::string sought) : tags_(tags), sought_(std::move(sought)) {}

  void Write(const ConsoleWrite& write);
  // Ends the lines that are unfinished.
  void Finish();

  bool found() const { return found_ || sought_.empty(); }

 private:
  void Print(int descriptor, const std::string& text);

  bool tags_;
  std::string sought_;
  std::string recent_;
  bool found_ = false;
  // By chip, core and descriptor.
  std::map<std::tuple<int, int, int>, std::string> unfinished_;
};

}  // namespace tpuvp
