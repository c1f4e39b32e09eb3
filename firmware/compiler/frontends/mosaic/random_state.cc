#include "firmware/compiler/frontends/mosaic/random_state.h"

#include "firmware/compiler/frontends/mosaic/operation_table.h"
#include "firmware/compiler/frontends/mosaic/rules/vector_rules.h"

namespace tpuvp::compiler::mosaic {
namespace {

// The fraction of the golden ratio.
constexpr auto kStateMultiplier = static_cast<int64_t>(0x9e3779b97f4a7c15);

}  // namespace

bool RandomState::Run(const Op& op) {
  constexpr OperationRow<RandomState> kRows[] = {
      {"tpu.prng_set_seed_32", 1, 0, &RandomState::Seed},
      {"tpu.prng_random_bits", 0, 1, &RandomState::Draw},
  };
  return RunRow(*this, kRows, op, writer_);
}

void RandomState::Stir(const Expr& addend) {
  writer_.Set(state_, (Expr(state_) + addend + 1) * kStateMultiplier);
  writer_.Set(state_, Expr(state_) ^ Expr::Apply(ScalarOp::kSrl, state_, 32));
}

Expr RandomState::NextKey() {
  Stir(0);
  return writer_.NewVariable(Expr::Apply(ScalarOp::kSra, state_, 32));
}

void RandomState::Seed(const Op& op) {
  writer_.Set(state_, 0);
  for (const Expr& seed : values_.ScalarsOf(op.operands)) Stir(seed);
}

void RandomState::Draw(const Op& op) {
  const Type& type = op.result_types[0];
  writer_.Require(type.kind == Type::Kind::kVector && type.tensor->element == ElementType::kI32,
                  "it must give a vector of i32");
  writer_.site().builder.AddNotice("a Pallas kernel's random bits are not those of a TPU");
  const std::vector<Expr> keys = {NextKey(), NextKey()};
  values_.SetComputed(op.first_result, [&](ComputationBuilder& computation) {
    const Value first_key = computation.FromScalar(keys[0], ElementType::kI32);
    const Value second_key = computation.FromScalar(keys[1], ElementType::kI32);
    return HashedPositions(computation.graph(), type.tensor->shape, first_key, second_key);
  });
}

}  // namespace tpuvp::compiler::mosaic
