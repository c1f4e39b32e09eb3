#include "platform/analysis/waves/queue_labels.h"

namespace tpuvp {

QueueLabels::QueueLabels(const ProgramImage& program, const std::vector<int>& chips,
                         int cores_per_chip, TraceScope root)
    : names_(program, cores_per_chip),
      cores_per_chip_(cores_per_chip),
      root_(root),
      stalls_(chips, cores_per_chip, [this](const Stall& stall) { Show(stall); }) {
  for (const RegionDeclaration& region : program.manifest.regions) {
    region_names_[region.id] = region.name;
  }
}

void QueueLabels::Attach(std::vector<Observer*>& observers) {
  observers.insert(observers.end(), {this, &stalls_});
}

void QueueLabels::OnStart(const Entry& entry, Cycle cycle) {
  if (entry.kind == EntryKind::kSignal || !stalls_.Follows(entry.id.core)) return;
  Queue& queue = QueueOf(entry.id.core, entry.id.queue);
  if (!entry.is_command()) return;
  const bool was_idle = queue.running_commands++ == 0;
  const bool has_moved = std::exchange(queue.pc, entry.pc) != entry.pc;
  if (queue.line && (was_idle || has_moved)) {
    queue.line.Set(cycle, names_.LineOf(entry.id.core, entry.pc));
  }
  if (std::exchange(queue.region_id, entry.region) != entry.region) {
    const auto name = region_names_.find(entry.region);
    queue.region.Set(cycle, name == region_names_.end() ? "" : name->second);
  }
}

void QueueLabels::OnEnd(const Entry& entry, Cycle cycle) {
  if (!entry.is_command() || !stalls_.Follows(entry.id.core)) return;
  Queue& queue = QueueOf(entry.id.core, entry.id.queue);
  if (--queue.running_commands == 0) queue.line.Set(cycle, "");
}

// A launch may follow a reset, which drops commands without ending them.
void QueueLabels::OnCoreResumed(Peer core, StallReason reason, Cycle cycle) {
  if (reason != StallReason::kUnfinished || !stalls_.Follows(core)) return;
  QueueOf(core, kScalarQueue);
  const auto end = queues_.lower_bound({core + 1, 0});
  for (auto queue = queues_.find({core, kScalarQueue}); queue != end; ++queue) {
    if (std::exchange(queue->second.running_commands, 0) > 0) queue->second.line.Set(cycle, "");
  }
}

// Only now is it known who ended it, so the text is dated back to its start.
void QueueLabels::Show(const Stall& stall) {
  const TextProbe& wait = QueueOf(stall.core, stall.queue).wait;
  if (!wait) return;
  wait.Set(stall.start_cycle, names_.Describe(stall));
  // The last cycle of a deadlock shows who waits for what.
  if (!stall.outlasts_run) wait.Set(stall.end_cycle, "");
}

QueueLabels::Queue& QueueLabels::QueueOf(Peer core, QueueId id) {
  const auto [place, is_new] = queues_.try_emplace({core, id});
  Queue& queue = place->second;
  if (!is_new) return queue;
  const TraceScope scope = root_.Child("chip", (core - 1) / cores_per_chip_)
                               .Child("core", (core - 1) % cores_per_chip_)
                               .Child(QueueName(id));
  queue.wait = scope.Text("wait");
  if (id == kScalarQueue) return queue;
  queue.line = scope.Text("line");
  if (!region_names_.empty()) queue.region = scope.Text("region");
  return queue;
}

}  // namespace tpuvp
