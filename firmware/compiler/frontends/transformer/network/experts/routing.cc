#include "firmware/compiler/frontends/transformer/network/experts/routing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "firmware/compiler/frontends/tensor/arithmetic.h"
#include "firmware/compiler/frontends/tensor/conversion.h"
#include "firmware/compiler/frontends/tensor/layout.h"
#include "firmware/compiler/frontends/tensor/reduction.h"
#include "firmware/compiler/frontends/transformer/network/operations.h"

namespace tpuvp::compiler::transformer {
namespace {

// Both are below any score, and an expert that is shut out ranks above one already taken.
constexpr double kShutOut = -1e38;
constexpr double kTaken = -3e38;

// The highest few of each row. Of equal numbers, the first counts as higher.
struct Highest {
  Tensors places;
  Tensor sum;
  Tensor is_among;
};

Highest HighestOf(Tensor rows, int64_t count) {
  Highest highest;
  const int64_t length = rows.shape().back();
  const Tensor place = Iota(rows.builder(), rows.shape(), rows.rank() - 1);
  for (int64_t i = 0; i < count; ++i) {
    const Tensor best = RowReduce("v.fmax", rows, kTaken);
    const Tensor first =
        RowReduce("v.min", Select(rows == AlongRows(best, rows), place, length), length);
    highest.places.push_back(first);
    highest.sum = i == 0 ? best : highest.sum + best;
    rows = Select(place == AlongRows(first, rows), kTaken, rows);
  }
  highest.is_among = rows == kTaken;
  return highest;
}

// A group's merit is that of its two best experts.
Tensor WithinBestGroups(const Tensor& merits, const Experts& experts) {
  const Tensor grouped = SplitDimension(Barrier(merits), 1, experts.groups);
  const Tensor is_kept = HighestOf(HighestOf(grouped, 2).sum, experts.kept_groups).is_among;
  return Barrier(MergeDimensions(Select(AlongRows(is_kept, grouped), grouped, kShutOut), 1));
}

Tensor RowSoftmax(const Tensor& logits) {
  const Tensor powers =
      Apply("v.exp", logits - AlongRows(RowReduce("v.fmax", logits, kTaken), logits));
  return powers / AlongRows(RowSum(powers), powers);
}

// Shares out `total` in proportion, with no more than `most` to any.
std::vector<int32_t> Apportioned(const std::vector<double>& shares, int64_t total, int64_t most) {
  std::vector<int32_t> counts(shares.size());
  while (total > 0) {
    double open_share = 0;
    for (size_t i = 0; i < counts.size(); ++i) open_share += counts[i] < most ? shares[i] : 0;
    const int64_t offered = total;
    double passed_share = 0;
    int64_t passed = 0;
    for (size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] == most) continue;
      passed_share += shares[i];
      const int64_t due = std::llround(offered * passed_share / open_share) - passed;
      const int64_t taken = std::min(due, most - counts[i]);
      passed += due;
      counts[i] += taken;
      total -= taken;
    }
  }
  return counts;
}

}  // namespace

Route RouteOf(Shard& shard, const Traced& logits, const std::optional<Tensor>& offsets) {
  const Experts& experts = shard.model().experts;
  const Tensor all =
      Barrier(experts.sigmoid ? Sigmoid(logits.value()) : RowSoftmax(logits.value()));
  Tensor merits = offsets ? all + InEachRow(*offsets, all) : logits.value();
  if (experts.kept_groups < experts.groups) merits = WithinBestGroups(merits, experts);
  const Highest best = HighestOf(merits, experts.per_token);
  Tensors lists;
  for (const Tensor& places : best.places) lists.push_back(SplitDimension(places, 0, 1));
  const Tensor choices = Concatenate(lists, 0);
  const Shape shape = Concatenated(choices.shape(), {experts.count});
  const auto where_chosen = [=](const Tensor& x, const Dimensions& dimensions) {
    return Select(Broadcast(choices, shape, {0, 1}) == Iota(choices.builder(), shape, 2),
                  Broadcast(x, shape, dimensions), 0);
  };

  const Tensor chosen = Barrier(best.is_among);
  const Tensor kept = Select(chosen, all, 0);
  const Tensor inverse = AlongRows(1 / (RowSum(kept) + 1e-20), kept);
  const Tensor scores = (experts.normalised ? kept * inverse : kept) * experts.scale;
  const auto pullback = [=](const Tensor& given) {
    Tensor gradient = Barrier(Sum(where_chosen(given, {0, 1}), {0})) * experts.scale;
    if (experts.normalised)
      gradient = (gradient - AlongRows(RowSum(gradient * kept), kept) * inverse) * inverse;
    gradient = Select(chosen, gradient, 0) * all;
    return Tensors{gradient -
                   all * (experts.sigmoid ? gradient : AlongRows(RowSum(gradient), all))};
  };
  return {choices, shard.Trace(RowSum(where_chosen(Barrier(scores), {1, 2})), {logits}, pullback)};
}

// By Zipf's law: the expert of rank r gets a share of r^-skew, and each layer ranks them anew.
std::vector<int32_t> StatedCounts(const Shard& shard, int kind, int64_t tokens) {
  const Experts& experts = shard.model().experts;
  std::vector<double> shares;
  for (int64_t rank = 1; rank <= experts.count; ++rank)
    shares.push_back(std::pow(rank, -shard.workload().skew));
  std::mt19937_64 engine(shard.workload().seed * kMaxLayers + kind);
  std::vector<int32_t> table;
  for (size_t i = 0; i < shard.model().kinds[kind].stack.size(); ++i) {
    // std::shuffle differs between libraries.
    for (size_t left = shares.size(); left > 1; --left)
      std::swap(shares[left - 1], shares[engine() % left]);
    const std::vector<int32_t> counts = Apportioned(shares, tokens * experts.per_token, tokens);
    table.insert(table.end(), counts.begin(), counts.end());
  }
  return table;
}

}  // namespace tpuvp::compiler::transformer
