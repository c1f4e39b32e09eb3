#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "models/kernel/observer.h"

namespace tpuvp {

// Passes every call on to several observers.
class ObserverList final : public Observer {
 public:
  void Add(Observer* observer) { observers_.push_back(observer); }
  // The cheapest observer that stands for them all.
  Observer* Combined() {
    if (observers_.size() > 1) return this;
    return observers_.empty() ? nullptr : observers_.front();
  }

  void OnIssue(const Entry& entry) override {
    for (Observer* observer : observers_) observer->OnIssue(entry);
  }
  void OnStart(const Entry& entry, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnStart(entry, cycle);
  }
  void OnEnd(const Entry& entry, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnEnd(entry, cycle);
  }
  void OnSignalLanded(Peer core, const SyncRequest& signal, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnSignalLanded(core, signal, cycle);
  }
  void OnWaitGranted(const SyncRequest& wait, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnWaitGranted(wait, cycle);
  }
  void OnSemaphoreSeen(const SyncRequest& request, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnSemaphoreSeen(request, cycle);
  }
  void OnCoreStalled(Peer core, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnCoreStalled(core, cycle);
  }
  void OnCoreHeld(Peer core, uint64_t pc, std::optional<QueueId> full_queue) override {
    for (Observer* observer : observers_) observer->OnCoreHeld(core, pc, full_queue);
  }
  void OnCoreResumed(Peer core, StallReason reason, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnCoreResumed(core, reason, cycle);
  }
  void OnLinkBusy(int chip, int direction, uint32_t bytes, Cycle start, Cycle end) override {
    for (Observer* observer : observers_) observer->OnLinkBusy(chip, direction, bytes, start, end);
  }
  void OnExit(Peer core, uint64_t pc, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnExit(core, pc, cycle);
  }
  void OnTrap(Peer core, uint64_t pc, uint64_t mcause, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnTrap(core, pc, mcause, cycle);
  }
  ScalarBounds BoundsOf(Peer core) const override {
    ScalarBounds tightest;
    for (const Observer* observer : observers_) {
      const ScalarBounds bounds = observer->BoundsOf(core);
      tightest = {std::max(tightest.null_bytes, bounds.null_bytes),
                  std::max(tightest.stack_limit, bounds.stack_limit)};
    }
    return tightest;
  }
  void OnScalarAccess(Peer core, uint64_t pc, uint64_t address, uint64_t bytes, bool is_write,
                      Cycle cycle) override {
    for (Observer* observer : observers_) {
      observer->OnScalarAccess(core, pc, address, bytes, is_write, cycle);
    }
  }
  void OnHostWrite(Peer core, uint64_t address, uint64_t bytes) override {
    for (Observer* observer : observers_) observer->OnHostWrite(core, address, bytes);
  }
  void OnAllocate(Peer core, uint64_t pc, uint64_t address, uint64_t bytes, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnAllocate(core, pc, address, bytes, cycle);
  }
  bool WantsNonFinite() const override {
    return std::any_of(observers_.begin(), observers_.end(),
                       [](const Observer* observer) { return observer->WantsNonFinite(); });
  }
  void OnNonFinite(const Command& command, uint64_t address, uint32_t f32_bits,
                   Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnNonFinite(command, address, f32_bits, cycle);
  }
  bool WantsInstructions() const override {
    return std::any_of(observers_.begin(), observers_.end(),
                       [](const Observer* observer) { return observer->WantsInstructions(); });
  }
  void OnInstruction(Peer core, uint64_t pc, uint32_t word, Cycle cycle) override {
    for (Observer* observer : observers_) observer->OnInstruction(core, pc, word, cycle);
  }

 private:
  std::vector<Observer*> observers_;
};

}  // namespace tpuvp
