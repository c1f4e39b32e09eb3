#pragma once

#include <chrono>
#include <csignal>
#include <optional>

#include "models/kernel/cycle.h"

namespace tpuvp {

// While it lives, Ctrl-C is held for Poll to find, so that a run can end with valid files. On a
// terminal it also shows how far a long run has come.
class Progress {
 public:
  explicit Progress(double clock_mhz);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  static bool IsShown();

  // Returns false once the user has interrupted.
  bool Poll(Cycle now, std::optional<double> share_done);
  // Call before printing anything else.
  void Erase();

 private:
  double clock_mhz_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  sigset_t interrupt_;
  sigset_t mask_before_;
  bool shown_ = false;
};

}  // namespace tpuvp
