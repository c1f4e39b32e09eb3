#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

#include "platform/system/fast/attempt.h"

namespace tpuvp {

// An Attempt in a child process. SystemC elaborates only once in each, and a run may need several.
class AttemptProcess {
 public:
  // `make` is called in the child. Throws std::system_error if there can be none.
  explicit AttemptProcess(const std::function<std::unique_ptr<Attempt>()>& make);
  AttemptProcess(const AttemptProcess&) = delete;
  AttemptProcess& operator=(const AttemptProcess&) = delete;
  ~AttemptProcess();

  AttemptNews Advance() const { return Ask(kAdvance); }
  AttemptNews Finish() const { return Ask(kFinish); }

 private:
  enum Order : char { kAdvance, kFinish };

  [[noreturn]] void Serve(const std::function<std::unique_ptr<Attempt>()>& make) const;
  AttemptNews Ask(Order order) const;

  int socket_ = -1;
  pid_t child_ = 0;
};

}  // namespace tpuvp
