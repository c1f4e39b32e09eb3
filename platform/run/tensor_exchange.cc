#include "platform/run/tensor_exchange.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "models/arch/isa/memory_map.h"
#include "models/arch/program/steering.h"
#include "platform/run/arguments.h"
#include "platform/run/checkpoint/checkpoint.h"
#include "platform/run/tensors/npy.h"
#include "support/input_error.h"

namespace tpuvp {

TensorExchange::TensorExchange(const Scenario& scenario,
                               const std::vector<std::string>& input_options,
                               const LoadedProgram& program, const Host* host)
    : scenario_(scenario),
      program_(program),
      host_(host),
      tensors_(host ? host->WholeTensors() : program.image.manifest.tensors),
      sources_(BindArguments(tensors_, scenario, input_options)) {
  for (const TensorDeclaration& tensor : tensors_) records_.push_back({tensor});
  for (const ExpectedResult& expected : scenario.expect.results) {
    FindTensor(tensors_, /*is_argument=*/false, expected.name, expected.place);
  }
  if (!scenario.weights.empty()) {
    checkpoint_ = std::make_shared<Checkpoint>(scenario, program.mesh.shard_count());
  }
  if (!scenario.timing_only) CheckHostMemory();
}

// Better a message now than the kernel's out-of-memory killer later.
void TensorExchange::CheckHostMemory() const {
  constexpr double kGib = 1 << 30;
  double argument_bytes = 0;
  double result_bytes = 0;
  double largest_bytes = 0;
  for (const TensorDeclaration& tensor : tensors_) {
    const double element_bytes = BytesOf(tensor.type);
    (tensor.role == TensorRole::kArgument ? argument_bytes : result_bytes) +=
        element_bytes * ElementCount(program_.mesh.ShardShape(tensor)) *
        program_.mesh.shard_count();
    largest_bytes = std::max(largest_bytes, element_bytes * ElementCount(tensor.shape));
  }
  // Results may lie where arguments did.
  const double needed = std::max(argument_bytes, result_bytes) + largest_bytes;
  const double present = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (needed <= present) return;
  throw InputError(scenario_.program,
                   fmt::format("its tensors need at least {:.1f} GiB of memory, and this machine "
                               "has {:.1f} GiB; --timing-only needs none",
                               needed / kGib, present / kGib));
}

bool TensorExchange::Steers(const TensorDeclaration& argument, const SteeringPlan& steering) const {
  if (SpaceOf(argument.address) == MemorySpace::kScalar) return true;
  // The chip holds only a ring of what the host serves.
  const AddressRange range = program_.mesh.ShardRange(
      IsServed(argument)
          ? FindTensor(program_.image.manifest.tensors, /*is_argument=*/true, argument.name, {})
          : argument);
  return steering.Covers(range.first, range.end);
}

void TensorExchange::LoadArguments(ChipMemories& memories) {
  const std::vector<ExpectedResult>& expected_results = scenario_.expect.results;
  const bool has_reference = std::any_of(expected_results.begin(), expected_results.end(),
                                         [](const auto& expected) { return !expected.values; });
  const SteeringPlan steering(program_.image, program_.mesh.chip_count());
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const TensorDeclaration& tensor = tensors_[i];
    if (tensor.role != TensorRole::kArgument) continue;
    if (scenario_.timing_only && !Steers(tensor, steering)) continue;
    if (checkpoint_ && !sources_[i] && checkpoint_->Has(tensor.name)) {
      checkpoint_->Load(tensor, program_.mesh, memories);
      records_[i].place = checkpoint_->folder();
      continue;
    }
    const TensorSource fallback = {TensorSource::Random{DefaultDistribution(tensor.type)}};
    Tensor values = sources_[i].value_or(fallback).Load(tensor, tensor.type);
    records_[i].place = sources_[i] ? sources_[i]->Origin() : "default";
    if (!IsServed(tensor)) program_.mesh.Scatter(tensor, values, memories);
    if (IsServed(tensor) || has_reference) arguments_.emplace(tensor.name, std::move(values));
  }
  if (scenario_.timing_only) return;
  for (const ExpectedResult& expected : expected_results) {
    checks_.emplace_back(expected,
                         FindTensor(tensors_, /*is_argument=*/false, expected.name, expected.place),
                         arguments_);
  }
}

std::vector<std::string> TensorExchange::Files() const {
  std::vector<std::string> files;
  int results = 0;
  int dumps = 0;
  for (const TensorDeclaration& tensor : tensors_) {
    if (scenario_.timing_only || tensor.role == TensorRole::kArgument) continue;
    files.push_back(tensor.role == TensorRole::kDump ? fmt::format("dump{}.npy", dumps++)
                                                     : fmt::format("result{}.npy", results++));
  }
  return files;
}

void TensorExchange::SaveOutputs(ChipMemories& memories, const std::filesystem::path& folder,
                                 bool finished) {
  if (scenario_.timing_only) return;
  const std::vector<std::string> files = Files();
  auto next_file = files.begin();
  for (auto& [declared, file] : records_) {
    if (declared.role == TensorRole::kArgument) continue;
    const bool is_dump = declared.role == TensorRole::kDump;
    const std::string& name = *next_file++;
    if (!finished && (!is_dump || IsServed(declared))) continue;
    const Tensor values = IsServed(declared) ? host_->Received(declared.name)
                                             : program_.mesh.Gather(declared, memories);
    file = name;
    (declared.form.is_complex ? WriteComplexNpy : WriteNpy)(folder / file, values);
    if (finished) Judge(declared, values, memories);
  }
}

std::vector<TensorDeclaration> TensorExchange::UnservedTensors() const {
  std::vector<TensorDeclaration> tensors;
  std::copy_if(tensors_.begin(), tensors_.end(), std::back_inserter(tensors),
               [this](const TensorDeclaration& tensor) { return !IsServed(tensor); });
  return tensors;
}

void TensorExchange::Judge(const TensorDeclaration& declared, const Tensor& result,
                           ChipMemories& memories) {
  for (const ResultCheck& check : checks_) {
    if (check.name() != declared.name) continue;
    Verdict& verdict = verdicts_.emplace_back(check.Judge(result));
    if (!verdict.holds || IsServed(declared)) continue;
    if (const auto copy = program_.mesh.CompareCopies(declared, result, memories)) {
      verdict.holds = false;
      verdict.text =
          fmt::format("{}{} is {} on chip {}, but {} on the first chip that holds it",
                      declared.name, IndexText(declared.shape, copy->index),
                      NumberText(copy->value), copy->chip, NumberText(result.At(copy->index)));
    }
  }
}

}  // namespace tpuvp
