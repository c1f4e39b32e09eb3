#include "firmware/compiler/backend/steering.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "firmware/compiler/ir/tile/walk.h"
#include "models/arch/program/steering.h"

namespace tpuvp::compiler {
namespace {

constexpr int64_t kChipSteeringBytes = 16 << 20;
constexpr int64_t kPodSteeringBytes = 256 << 20;

// The statement's expressions that only say where its operands lie, or that it passes on as data.
std::set<const Expr*> PassiveExprsOf(const Statement& statement) {
  std::set<const Expr*> exprs;
  if (const auto* copy = std::get_if<Copy>(&statement.what)) {
    exprs.insert(&copy->destination.offset);
    if (copy->source) exprs.insert(&copy->source->offset);
  } else if (const auto* matmul = std::get_if<Matmul>(&statement.what)) {
    exprs = {&matmul->acc.offset, &matmul->lhs.offset, &matmul->rhs.offset};
  } else if (const auto* vector = std::get_if<Vector>(&statement.what)) {
    for (const Vector::Operand& operand : vector->operands) exprs.insert(&operand.view.offset);
    for (const Expr& parameter : vector->parameters) exprs.insert(&parameter);
  } else if (const auto* assign = std::get_if<Assign>(&statement.what)) {
    exprs = {&assign->value};
  } else if (const auto* load = std::get_if<Load>(&statement.what)) {
    exprs = {&load->source.offset};
  } else if (const auto* store = std::get_if<Store>(&statement.what)) {
    exprs = {&store->destination.offset, &store->value};
  }
  return exprs;
}

// What each buffer and variable is computed from, anywhere in the program. Buffers are the first
// nodes, and variables the rest.
class SteeringSlice {
 public:
  explicit SteeringSlice(const Program& program)
      : program_(program),
        sources_(program.buffers.size() + program.variable_count),
        is_kept_(sources_.size()) {
    Walk(program.body, 0);
  }

  // The buffers that copies bring to the scalar core, each with its copy's region.
  const std::map<BufferId, uint64_t>& loaded() const { return loaded_; }

  // Those that a loop, a branch or a size depends on.
  std::set<BufferId> LoadedForControl() const {
    std::set<BufferId> buffers;
    std::vector<bool> is_seen(sources_.size());
    for (std::vector<int> pending = control_; !pending.empty();) {
      const int node = pending.back();
      pending.pop_back();
      if (is_seen[node]) continue;
      is_seen[node] = true;
      if (loaded_.count(node) != 0) buffers.insert(node);
      pending.insert(pending.end(), sources_[node].begin(), sources_[node].end());
    }
    return buffers;
  }

  // With all that it depends on, unless more than `most_bytes` would then be kept.
  bool Keep(BufferId buffer, int64_t most_bytes) {
    std::vector<int> added;
    int64_t bytes = kept_bytes_;
    for (std::vector<int> pending = {buffer}; !pending.empty() && bytes <= most_bytes;) {
      const int node = pending.back();
      pending.pop_back();
      if (is_kept_[node]) continue;
      is_kept_[node] = true;
      added.push_back(node);
      if (IsInTensorMemory(node)) bytes += program_.buffers[node].bytes;
      pending.insert(pending.end(), sources_[node].begin(), sources_[node].end());
    }
    if (bytes <= most_bytes) {
      kept_bytes_ = bytes;
      return true;
    }
    for (const int node : added) is_kept_[node] = false;
    return false;
  }

  std::vector<AddressRange> KeptRanges() const {
    std::vector<AddressRange> ranges;
    for (size_t id = 0; id < program_.buffers.size(); ++id) {
      if (!is_kept_[id] || !IsInTensorMemory(id)) continue;
      const Buffer& buffer = program_.buffers[id];
      const uint64_t first = WindowOf(buffer.space).base + buffer.offset;
      for (const uint64_t copy : {first, first + buffer.second_copy_distance})
        ranges.push_back({copy, copy + buffer.bytes});
    }
    return Joined(std::move(ranges));
  }

 private:
  int NodeOf(Variable variable) const { return program_.buffers.size() + variable.id; }
  bool IsInTensorMemory(size_t node) const {
    return node < program_.buffers.size() && program_.buffers[node].space != MemorySpace::kScalar;
  }

  void Walk(const Block& block, uint64_t region) {
    for (const Statement& statement : block) {
      const auto* kernel = std::get_if<Kernel>(&statement.what);
      const std::vector<const Block*> inner_blocks = BlocksOf(statement);
      Link(statement, inner_blocks.empty() ? BufferUsesOf(statement) : std::vector<BufferUse>(),
           region);
      for (const Block* inner : inner_blocks) Walk(*inner, kernel ? kernel->region_id : region);
    }
  }

  void Link(const Statement& statement, const std::vector<BufferUse>& uses, uint64_t region) {
    std::vector<int> read;
    const std::set<const Expr*> passive = PassiveExprsOf(statement);
    for (const Expr* expr : ExprsOf(statement)) {
      ForEachVariable(*expr, [&](Variable variable) {
        read.push_back(NodeOf(variable));
        if (passive.count(expr) == 0) control_.push_back(NodeOf(variable));
      });
    }
    std::vector<int> written;
    if (const std::optional<Variable> variable = VariableSetBy(statement)) {
      written.push_back(NodeOf(*variable));
    }
    for (const BufferUse& use : uses) {
      (use.writes ? written : read).push_back(use.buffer);
      if (use.writes && !IsInTensorMemory(use.buffer)) loaded_.emplace(use.buffer, region);
    }
    for (const int node : written) {
      sources_[node].insert(sources_[node].end(), read.begin(), read.end());
    }
  }

  const Program& program_;
  std::vector<std::vector<int>> sources_;
  std::vector<int> control_;
  std::map<BufferId, uint64_t> loaded_;
  std::vector<bool> is_kept_;
  int64_t kept_bytes_ = 0;
};

std::string WhyValuesAreNeeded(const Manifest& manifest, uint64_t region_id, int64_t most_bytes) {
  const auto region =
      std::find_if(manifest.regions.begin(), manifest.regions.end(),
                   [=](const RegionDeclaration& candidate) { return candidate.id == region_id; });
  const std::string what = region == manifest.regions.end()
                               ? "a value"
                               : fmt::format("{}: this {}", region->source, region->kind);
  return fmt::format("{} steers a loop or a branch, and depends on over {} KiB of tensor data",
                     what, most_bytes >> 10);
}

}  // namespace

void DeclareSteering(const Program& program, Manifest& manifest) {
  int64_t most_bytes = kPodSteeringBytes;
  for (const int length : manifest.topology) most_bytes /= length;
  most_bytes = std::min(most_bytes, kChipSteeringBytes);

  SteeringSlice slice(program);
  std::set<uint64_t> index_regions;
  for (const auto& [buffer, region] : slice.loaded()) index_regions.insert(region);
  for (const BufferId buffer : slice.LoadedForControl()) {
    const uint64_t region = slice.loaded().at(buffer);
    index_regions.erase(region);
    if (!slice.Keep(buffer, most_bytes) && manifest.needs_values.empty()) {
      manifest.needs_values = WhyValuesAreNeeded(manifest, region, most_bytes);
    }
  }
  for (const auto& [buffer, region] : slice.loaded()) slice.Keep(buffer, most_bytes);
  manifest.steering = {slice.KeptRanges(), {index_regions.begin(), index_regions.end()}};
}

}  // namespace tpuvp::compiler
