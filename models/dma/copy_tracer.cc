#include "models/dma/copy_tracer.h"

#include <fmt/core.h>

#include "models/arch/isa/units.h"
#include "models/dma/copy_rows.h"

namespace tpuvp {
namespace {

Transaction TransactionOf(const CopyEnd& end, Transaction::Direction direction) {
  return {direction, WindowOf(end.space).base + end.bytes.offset,
          static_cast<uint64_t>(end.bytes.bytes())};
}

}  // namespace

TracedAccesses CopyTracer::OfCopy(const CopyPlan& plan, QueueId queue, int destination_core) const {
  const auto& [source, destination] = plan;
  const std::string initiator = InitiatorNamed(QueueName(queue));
  TracedAccesses accesses;
  if (!source.empty()) {
    sockets_.Add(source.space, core_, initiator,
                 TransactionOf(source, Transaction::Direction::kRead), accesses);
  }
  if (!destination.empty()) {
    // A socket shows one transaction at a time.
    const bool also_reads = !source.empty() && source.space == destination.space &&
                            (source.space != MemorySpace::kVmem || destination_core == core_);
    sockets_.Add(destination.space, destination_core, also_reads ? initiator + "_write" : initiator,
                 TransactionOf(destination, Transaction::Direction::kWrite), accesses);
  }
  return accesses;
}

TracedAccesses CopyTracer::OfGranule(const CopyPlan& plan, const Granule& granule) const {
  const bool reads = plan.destination.empty();
  const CopyEnd& end = reads ? plan.source : plan.destination;
  if (end.empty()) return nullptr;
  Transaction transaction{reads ? Transaction::Direction::kRead : Transaction::Direction::kWrite};
  VisitRows(granule.contents->descriptor,
            {static_cast<int64_t>(granule.part.offset), granule.part.bytes}, reads,
            [&](uint64_t address, uint64_t bytes) {
              if (transaction.length_bytes == 0) transaction.address = address;
              transaction.length_bytes += bytes;
            });
  TracedAccesses accesses;
  if (transaction.length_bytes == 0) return accesses;
  sockets_.Add(end.space, core_, InitiatorNamed(reads ? "ici_out" : "ici_in"), transaction,
               accesses);
  return accesses;
}

std::string CopyTracer::InitiatorNamed(const std::string& name) const {
  return fmt::format("core{}.{}", core_, name);
}

}  // namespace tpuvp
