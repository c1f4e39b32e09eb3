#include "traces/formats/perfetto_writer.h"

#include <algorithm>
#include <cmath>
#include <protozero/pbf_writer.hpp>

namespace tpuvp {
namespace {

using protozero::pbf_writer;

// Field numbers of the messages in Perfetto's trace.proto.
enum TraceField { kPacket = 1 };
enum PacketField { kTimestamp = 8, kSequenceId = 10, kTrackEvent = 11, kTrackDescriptor = 60 };
enum TrackField {
  kUuid = 1,
  kTrackName = 2,
  kParentUuid = 5,
  kCounter = 8,
  kChildOrdering = 11,
  kSiblingOrderRank = 12,
};
enum CounterField { kUnitName = 6 };
enum EventField {
  kAnnotation = 4,
  kType = 9,
  kTrackUuid = 11,
  kEventName = 23,
  kCounterValue = 44,
  kFlowId = 47,
  kTerminatingFlowId = 48,
};
enum AnnotationField { kUintValue = 3, kStringValue = 6, kAnnotationName = 10 };
enum EventType { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounterSample = 4 };
constexpr int kExplicitOrdering = 3;

constexpr size_t kBufferBytes = 1 << 16;

uint64_t UuidOf(PerfettoWriter::Track track, uint32_t lane = 0) {
  return uint64_t{lane} << 24 | track;
}

void AddText(pbf_writer& message, int field, std::string_view text) {
  message.add_string(field, text.data(), text.size());
}

void Annotate(pbf_writer& event, const PerfettoWriter::Argument& argument) {
  const auto* text = std::get_if<std::string_view>(&argument.value);
  if (text != nullptr && text->empty()) return;
  pbf_writer annotation(event, kAnnotation);
  AddText(annotation, kAnnotationName, argument.name);
  if (text != nullptr) return AddText(annotation, kStringValue, *text);
  annotation.add_uint64(kUintValue, std::get<uint64_t>(argument.value));
}

}  // namespace

PerfettoWriter::PerfettoWriter(const std::filesystem::path& path, double clock_mhz)
    : file_(path), ns_per_cycle_(1e3 / clock_mhz) {}

PerfettoWriter::Track PerfettoWriter::AddTrack(Track parent, std::string_view name, int rank) {
  return AddCounter(parent, name, {}, rank);
}

PerfettoWriter::Track PerfettoWriter::AddCounter(Track parent, std::string_view name,
                                                 std::string_view unit, int rank) {
  const Track track = tracks_.size();
  tracks_.push_back({parent, std::string(name), rank, {0}});
  Describe(track, 0, unit);
  return track;
}

void PerfettoWriter::Describe(Track track, uint32_t lane, std::string_view unit) {
  const Lanes& lanes = tracks_[track];
  pbf_writer trace(buffer_);
  pbf_writer packet(trace, kPacket);
  pbf_writer descriptor(packet, kTrackDescriptor);
  descriptor.add_uint64(kUuid, UuidOf(track, lane));
  AddText(descriptor, kTrackName, lanes.name);
  if (lanes.parent != kRoot) descriptor.add_uint64(kParentUuid, UuidOf(lanes.parent));
  descriptor.add_enum(kChildOrdering, kExplicitOrdering);
  descriptor.add_int32(kSiblingOrderRank, lanes.rank);
  if (unit.empty()) return;
  pbf_writer counter(descriptor, kCounter);
  AddText(counter, kUnitName, unit);
}

uint64_t PerfettoWriter::FreeLane(Track track, uint64_t start_cycle, uint64_t end_cycle) {
  std::vector<uint64_t>& free = tracks_[track].free_cycles;
  const size_t lane =
      std::find_if(free.begin(), free.end(), [&](uint64_t cycle) { return cycle <= start_cycle; }) -
      free.begin();
  if (lane == free.size()) {
    free.emplace_back();
    Describe(track, lane);
  }
  free[lane] = end_cycle;
  return UuidOf(track, lane);
}

template <typename Fill>
void PerfettoWriter::Event(uint64_t uuid, uint64_t cycle, int type, Fill fill) {
  if (buffer_.size() >= kBufferBytes) {
    file_.Write(buffer_);
    buffer_.clear();
  }
  pbf_writer trace(buffer_);
  pbf_writer packet(trace, kPacket);
  packet.add_uint64(kTimestamp, std::llround(cycle * ns_per_cycle_));
  packet.add_uint32(kSequenceId, 1);
  pbf_writer event(packet, kTrackEvent);
  event.add_enum(kType, type);
  event.add_uint64(kTrackUuid, uuid);
  fill(event);
}

void PerfettoWriter::Slice(Track track, std::string_view name, uint64_t start_cycle,
                           uint64_t end_cycle, std::initializer_list<Argument> arguments) {
  const uint64_t uuid = FreeLane(track, start_cycle, end_cycle);
  Event(uuid, start_cycle, kSliceBegin, [&](pbf_writer& event) {
    AddText(event, kEventName, name);
    Annotate(event, {"cycle", start_cycle});
    for (const Argument& argument : arguments) Annotate(event, argument);
  });
  Event(uuid, end_cycle, kSliceEnd, [](pbf_writer&) {});
}

void PerfettoWriter::Arrow(Track from, std::string_view from_name, uint64_t from_cycle, Track to,
                           std::string_view to_name, uint64_t to_cycle) {
  ++arrows_;
  Event(UuidOf(from), from_cycle, kInstant, [&](pbf_writer& event) {
    AddText(event, kEventName, from_name);
    event.add_fixed64(kFlowId, arrows_);
  });
  Event(UuidOf(to), to_cycle, kInstant, [&](pbf_writer& event) {
    AddText(event, kEventName, to_name);
    event.add_fixed64(kTerminatingFlowId, arrows_);
  });
}

void PerfettoWriter::Sample(Track counter, uint64_t cycle, double value) {
  Event(UuidOf(counter), cycle, kCounterSample,
        [&](pbf_writer& event) { event.add_double(kCounterValue, value); });
}

void PerfettoWriter::Finish() {
  file_.Write(buffer_);
  file_.Commit();
}

}  // namespace tpuvp
