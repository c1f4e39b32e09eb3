#include "models/kernel/context.h"

#include <tuple>
#include <utility>

#include "models/kernel/draw.h"

namespace tpuvp {
namespace {

auto OrderOf(const Failure& failure) {
  return std::tie(failure.cycle, failure.chip, failure.core, failure.unit, failure.pc,
                  failure.cause);
}

}  // namespace

Cycle Jitter::Draw(uint64_t who, uint64_t what) const {
  // Mostly short and now and then long, so that both near and far races change places.
  const uint64_t bits = KeyedBits(seed, who, what);
  return (bits >> 8) % ((max_cycles >> (bits % 4 * 2)) + 1);
}

Cycle RunContext::BeginJob() {
  const Cycle origin = clock.Now();
  clock.Restart();
  failures = {};
  regions.clear();
  for (auto& [chip, ledger] : ledgers) ledger = RegionLedger(*this, regions);
  power = PowerMeter(power.prices());
  return origin;
}

void FailureLog::Report(Failure failure) {
  if (!first_ || OrderOf(failure) < OrderOf(*first_)) first_ = std::move(failure);
  if (on_report) on_report();
}

ArithmeticError& ArithmeticError::operator+=(const ArithmeticError& other) {
  results += other.results;
  wrong_results += other.wrong_results;
  exact_magnitude_sum += other.exact_magnitude_sum;
  error_magnitude_sum += other.error_magnitude_sum;
  error_sum += other.error_sum;
  if (other.largest_error > largest_error) largest_error = other.largest_error;
  return *this;
}

RegionTable RunContext::RegionsSoFar() const {
  RegionTable table = regions;
  for (const auto& [chip, ledger] : ledgers) ledger.AddPending(table);
  if (vmem_use) vmem_use->AddTo(table);
  return table;
}

Work& Work::operator+=(const Work& other) {
  macs += other.macs;
  mxu_macs += other.mxu_macs;
  padded_macs += other.padded_macs;
  for (size_t format = 0; format < kArrayFormats; ++format)
    products[format] += other.products[format];
  array_cycles += other.array_cycles;
  array_written_bytes += other.array_written_bytes;
  if (other.error.results != 0) error += other.error;
  vector_ops += other.vector_ops;
  remote_bytes += other.remote_bytes;
  hbm_cycles += other.hbm_cycles;
  for (size_t space = 0; space < bytes_read.size(); ++space) {
    bytes_read[space] += other.bytes_read[space];
    bytes_written[space] += other.bytes_written[space];
  }
  return *this;
}

}  // namespace tpuvp
