#include "platform/analysis/profile/path.h"

#include <algorithm>

namespace tpuvp {

struct Path::Node {
  PathStep step;
  std::shared_ptr<Node> previous;
};

Path& Path::operator=(Path other) {
  last_.swap(other.last_);
  return *this;
}

// Left to themselves, millions of nodes would free each other by recursion.
Path::~Path() {
  while (last_.use_count() == 1) last_ = std::move(last_->previous);
}

Cycle Path::end() const { return last_ ? last_->step.end : 0; }

Cause Path::last_cause() const { return last_ ? last_->step.cause : Cause::kLaunch; }

Path Path::Then(const PathStep& step) const {
  if (step.end <= end()) return *this;
  const bool goes_on = last_ && last_->step.cause == step.cause && last_->step.core == step.core &&
                       last_->step.region == step.region;
  Path longer;
  longer.last_ = std::make_shared<Node>(Node{step, goes_on ? last_->previous : last_});
  return longer;
}

std::vector<PathStep> Path::Steps() const {
  std::vector<PathStep> steps;
  for (const Node* node = last_.get(); node != nullptr; node = node->previous.get()) {
    steps.push_back(node->step);
  }
  std::reverse(steps.begin(), steps.end());
  return steps;
}

}  // namespace tpuvp
