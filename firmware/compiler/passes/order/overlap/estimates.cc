#include "firmware/compiler/passes/order/overlap/estimates.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "firmware/compiler/ir/tile/walk.h"
#include "firmware/compiler/passes/order/dependences.h"
#include "models/arch/timing/matmul_timing.h"
#include "support/arithmetic.h"

namespace tpuvp::compiler::order {
namespace {

// Of a counted loop. They stand for the rest.
constexpr int64_t kSampledTurns = 13;
// Other loops are cut short after this many turns in all.
constexpr int kMostFollowedTurns = 8192;

class Estimator {
 public:
  Estimator(const Program& program, const Machine& machine)
      : program_(program), machine_(machine) {}

  KernelEstimate OfKernel(Kernel& kernel) {
    Run(kernel.body, {});
    estimate_.cycles = machine_.copy_latency_cycles +
                       std::max({mxu_cycles_, vector_cycles_, machine_.HbmCycles(hbm_bytes_)});
    return estimate_;
  }

  // Later statements see the variables that it sets.
  int64_t OfStatement(Statement& statement) {
    kernels_cycles_ = 0;
    turns_left_ = kMostFollowedTurns;
    Run(statement, {});
    return kernels_cycles_;
  }

 private:
  struct Visit {
    // How many visits it stands for.
    double weight = 1;
    // It happens exactly once.
    bool is_certain = true;
  };

  std::optional<int64_t> ValueOf(const Expr& expr) const {
    if (const std::optional<Variable> variable = expr.variable()) {
      const auto found = values_.find(variable->id);
      return found == values_.end() ? std::nullopt : found->second;
    }
    const Expr::Binary* binary = expr.binary();
    if (binary == nullptr) return expr.constant();
    const std::optional<int64_t> left = ValueOf(binary->left);
    const std::optional<int64_t> right = ValueOf(binary->right);
    return left && right ? Expr::Apply(binary->op, *left, *right).constant() : std::nullopt;
  }

  double SizeOf(const Expr& extent, int64_t unit = 1) const {
    return RoundUp(ValueOf(extent).value_or(1), unit);
  }

  double SizeOf(const std::vector<Expr>& extents) const {
    double size = 1;
    for (const Expr& extent : extents) size *= SizeOf(extent);
    return size;
  }

  void AddBytes(const View& view, double bytes) {
    if (program_.buffers[view.buffer].space == MemorySpace::kHbm)
      hbm_bytes_ += bytes * machine_.cores;
  }

  void Add(const Copy& copy, Visit visit) {
    const double bytes = visit.weight * SizeOf(copy.extents) * copy.element_bytes;
    if (copy.source) AddBytes(*copy.source, bytes);
    AddBytes(copy.destination, bytes);
  }

  void Add(const IndexedCopy& copy, Visit visit) {
    AddBytes(copy.table, visit.weight * SizeOf(copy.count) * SizeOf(copy.row_bytes));
  }

  void Add(const Matmul& matmul, Visit visit) {
    const MxuConfig& mxu = machine_.mxu;
    const ArrayFormat format = ArrayFormatOf(matmul.lhs_type).value_or(ArrayFormat::kBf16);
    const double macs = SizeOf(matmul.batch) * SizeOf(matmul.m) * SizeOf(matmul.n, mxu.cols) *
                        SizeOf(matmul.k, mxu.rows);
    mxu_cycles_ +=
        visit.weight * macs / std::max<double>(PeakMacsPerCycle(mxu, format), 1) / mxu.count;
  }

  void Add(const Vector& vector, Visit visit) {
    const VectorConfig& unit = machine_.vector;
    const double slots = unit.alu_slots + unit.load_slots + unit.store_slots;
    vector_cycles_ += visit.weight * SizeOf(vector.extents) / (unit.lanes * unit.sublanes) *
                      std::max(1.0, vector.program.size() / slots);
  }

  void Add(const Assign& assign, Visit /*visit*/) {
    values_[assign.variable.id] = ValueOf(assign.value);
  }

  void Add(If& choice, Visit visit) {
    const std::optional<int64_t> condition = ValueOf(choice.condition);
    Run(condition == 0 ? choice.else_body : choice.then_body,
        {visit.weight, visit.is_certain && condition});
  }

  void Add(For& loop, Visit visit) {
    const std::optional<int64_t> begin = ValueOf(loop.begin);
    const std::optional<int64_t> turns = ValueOf(loop.end - loop.begin);
    if (!begin || !turns) return Run(loop.body, {visit.weight, false});
    if (visit.is_certain && loop.kind == For::Kind::kPipelined && *turns > estimate_.turns)
      estimate_ = {0, &loop, *turns};
    const int64_t samples = std::min(*turns, kSampledTurns);
    for (int64_t i = 0; i < samples; ++i) {
      values_[loop.variable.id] = *begin + (2 * i + 1) * *turns / (2 * samples);
      Run(loop.body, {visit.weight * *turns / samples, false});
    }
    Forget(loop.body);
  }

  void Add(While& loop, Visit visit) {
    for (std::optional<int64_t> goes_on = 1; goes_on && turns_left_-- > 0;) {
      Run(loop.head, {visit.weight, false});
      if ((goes_on = ValueOf(loop.condition)) == 0) return;
      Run(loop.body, {visit.weight, false});
    }
    Forget(loop.body);
  }

  void Add(Kernel& kernel, Visit visit) {
    const auto [entry, is_new] = kernels_.try_emplace(&kernel);
    if (is_new) entry->second = EstimateKernel(kernel, program_, machine_).cycles;
    kernels_cycles_ += visit.weight * entry->second;
  }

  // The rest take no time to speak of, and what they load is not known.
  template <typename Other>
  void Add(const Other& /*other*/, Visit /*visit*/) {}

  void Forget(const Block& block) {
    ForEachStatement(block, [this](const Statement& statement) {
      if (const std::optional<Variable> set = VariableSetBy(statement)) values_.erase(set->id);
    });
  }

  void Run(Statement& statement, Visit visit) {
    std::visit([&](auto& what) { Add(what, visit); }, statement.what);
  }

  void Run(Block& block, Visit visit) {
    for (Statement& statement : block) Run(statement, visit);
  }

  const Program& program_;
  const Machine& machine_;
  std::unordered_map<int, std::optional<int64_t>> values_ = {{kCoreIndex.id, 0}};
  int turns_left_ = kMostFollowedTurns;
  // Inside a kernel.
  KernelEstimate estimate_;
  double mxu_cycles_ = 0;
  double vector_cycles_ = 0;
  double hbm_bytes_ = 0;
  // Outside.
  std::unordered_map<const Kernel*, int64_t> kernels_;
  double kernels_cycles_ = 0;
};

}  // namespace

KernelEstimate EstimateKernel(Kernel& kernel, const Program& program, const Machine& machine) {
  return Estimator(program, machine).OfKernel(kernel);
}

std::vector<int64_t> EstimateCycles(Block& block, const Program& program, const Machine& machine) {
  Estimator estimator(program, machine);
  std::vector<int64_t> cycles;
  for (Statement& statement : block)
    cycles.push_back(UsesNetwork(statement) ? 0 : estimator.OfStatement(statement));
  return cycles;
}

}  // namespace tpuvp::compiler::order
