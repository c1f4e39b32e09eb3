#pragma once

#include <string>
#include <vector>

#include "models/arch/program/manifest.h"
#include "platform/run/scenario/scenario.h"

namespace tpuvp {

// The first of that name among the arguments, or else among the results and dumps. Throws
// InputError at `place`.
const TensorDeclaration& FindTensor(const std::vector<TensorDeclaration>& tensors, bool is_argument,
                                    const std::string& name, const std::string& place);

// For each tensor that is an argument, the source that the scenario or the command line gave it.
// `input_options` are "FILE" in the order of the arguments, or "NAME=FILE". Throws InputError.
std::vector<std::optional<TensorSource>> BindArguments(
    const std::vector<TensorDeclaration>& tensors, const Scenario& scenario,
    const std::vector<std::string>& input_options);

// For a model whose shapes follow its inputs: those of the files that arguments of these names get.
std::vector<std::optional<Shape>> ShapesOfArgumentFiles(
    const std::vector<std::string>& names, const Scenario& scenario,
    const std::vector<std::string>& input_options);

}  // namespace tpuvp
