#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "models/kernel/block.h"
#include "support/boxed.h"

namespace tpuvp {

// Holds messages until they are due and gives them in the order of cycle, then Message::sender(),
// then arrival. That order does not depend on the order in which the kernel ran the senders.
template <typename Message>
class Inbox : public InboxBase {
 public:
  explicit Inbox(Block& owner) : InboxBase(owner) {}

  void Push(Cycle cycle, Message&& message) {
    // Messages come nearly in order, so this beats a heap.
    auto place = letters_.end();
    while (place != letters_.begin() + taken_ && Follows(place[-1], cycle, message)) --place;
    if (place == letters_.end()) {
      letters_.emplace_back(cycle, std::move(message));
    } else {
      letters_.emplace(place, cycle, std::move(message));
    }
    next_cycle_ = std::min(next_cycle_, cycle);
    if (wakes_) owner_.WakeAt(cycle);
  }

  bool HasDue(Cycle now) const { return next_cycle_ <= now; }
  size_t size() const { return letters_.size() - taken_; }

  template <typename Visit>
  void ForEachDue(Cycle cycle, Visit visit) const {
    for (size_t i = taken_; i < letters_.size() && letters_[i].cycle <= cycle; ++i) {
      visit(letters_[i].message);
    }
  }

  // Takes the first message, which was due at next_cycle().
  Message Pop() {
    Message message = std::move(letters_[taken_++].message);
    if (taken_ == letters_.size()) {
      letters_.clear();
      taken_ = 0;
    } else if (taken_ * 2 >= letters_.size()) {
      letters_.erase(letters_.begin(), letters_.begin() + taken_);
      taken_ = 0;
    }
    next_cycle_ = letters_.empty() ? kNever : letters_[taken_].cycle;
    return message;
  }

 private:
  struct Letter {
    Letter(Cycle due, Message&& body) : cycle(due), message(std::move(body)) {}

    Cycle cycle;
    Message message;
  };

  void Clear() final {
    letters_.clear();
    taken_ = 0;
    next_cycle_ = kNever;
  }

  void Renumber(Cycle origin) final {
    for (Letter& letter : letters_) letter.cycle = Renumbered(letter.cycle, origin);
    next_cycle_ = Renumbered(next_cycle_, origin);
  }

  void ListLetters(WorkingSet& set) const final { set.AddElements(letters_); }

  static bool Follows(const Letter& letter, Cycle cycle, const Message& message) {
    if (letter.cycle != cycle) return letter.cycle > cycle;
    return SenderOf(letter.message) > SenderOf(message);
  }
  template <typename Body>
  static uint64_t SenderOf(const Body& body) {
    return body.sender();
  }
  template <typename Body>
  static uint64_t SenderOf(const Boxed<Body>& box) {
    return box->sender();
  }

  std::vector<Letter> letters_;
  size_t taken_ = 0;
};

}  // namespace tpuvp
