#include "models/host/link_probes.h"

#include "models/kernel/activity.h"

namespace tpuvp {
namespace {

// Empty for a burst that is all padding.
Transaction TransactionOf(const HostCopy& copy, StreamRange range, bool of_source) {
  Transaction transaction{of_source ? Transaction::Direction::kRead
                                    : Transaction::Direction::kWrite};
  VisitRows(copy.descriptor, range, of_source, [&](uint64_t address, uint64_t bytes) {
    if (transaction.length_bytes == 0) transaction.address = address;
    transaction.length_bytes += bytes;
  });
  return transaction;
}

}  // namespace

LinkProbes::LinkProbes(TraceScope chip_scope, bool to_host, MemorySockets& memories)
    : name_(to_host ? "to_host" : "to_chip"),
      memories_(memories),
      state_(chip_scope.Child("host_link").Child(name_).State("state", {"idle", "busy"})),
      sent_(chip_scope.Child("host_link").Child(name_).Number("sent_bytes", 64)),
      socket_(chip_scope.Child("host_link").Child("sockets").Child(name_)) {}

TracedAccesses LinkProbes::OnBurst(const HostCopy& copy, StreamRange range, Cycle start, Cycle end,
                                   Cycle arrival) {
  sent_.Add(start, range.bytes);
  state_.Set(start, Activity::kBusy);
  state_.Set(end, Activity::kIdle);
  Transaction on_host = TransactionOf(copy, range, /*of_source=*/!copy.to_host);
  if (on_host.length_bytes > 0) on_host.address -= kHostBase;
  socket_.Issue(start);
  socket_.BeginTransfer(start, on_host);
  socket_.EndTransfer(end);
  socket_.Complete(arrival);

  TracedAccesses accesses;
  const Transaction on_chip = TransactionOf(copy, range, /*of_source=*/copy.to_host);
  const std::optional<MemorySpace> space = SpaceOf(on_chip.address);
  if (space) memories_.Add(*space, copy.core, name_, on_chip, accesses);
  return accesses;
}

}  // namespace tpuvp
