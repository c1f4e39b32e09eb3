#include "models/arch/isa/commands/indexed_copy.h"

namespace tpuvp {
namespace {

enum class WrittenEnd : uint8_t { kList, kTable };

void AppendIndexedFootprints(const IndexedCopyDescriptor& d, WrittenEnd written,
                             std::vector<Footprint>& out) {
  if (!IsKnown(d.index_type) || d.count == 0) return;
  const auto append_list = [&] {
    Footprint list;
    list.is_write = written == WrittenEnd::kList;
    AppendFootprint(ByteSetBuilder(d.list, d.row_bytes).Repeat(d.count, d.list_stride), list, out);
  };
  Footprint table;
  table.is_write = written == WrittenEnd::kTable;
  table.is_indexed = true;
  AppendFootprint({d.indices, uint64_t{d.count} * BytesOf(d.index_type)}, {}, out);
  if (written == WrittenEnd::kTable) append_list();
  AppendFootprint(ByteSetBuilder(d.table, d.row_bytes).Repeat(d.index_count, d.index_stride), table,
                  out);
  if (written == WrittenEnd::kList) append_list();
}

}  // namespace

void AppendGatherFootprints(const CommandOperands& command, const VectorShape& /*shape*/,
                            std::vector<Footprint>& out) {
  AppendIndexedFootprints(command.Read<IndexedCopyDescriptor>(), WrittenEnd::kList, out);
}

void AppendScatterFootprints(const CommandOperands& command, const VectorShape& /*shape*/,
                             std::vector<Footprint>& out) {
  AppendIndexedFootprints(command.Read<IndexedCopyDescriptor>(), WrittenEnd::kTable, out);
}

}  // namespace tpuvp
