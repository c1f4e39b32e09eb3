#pragma once

#include <string_view>
#include <vector>

namespace tpuvp::compiler::transformer {

// A model_type of Hugging Face's transformers 5. The texts are JSON members, without braces.
struct Family {
  std::string_view type;
  // The keys that its config class and model read, with their defaults.
  std::string_view keys;
  // What its code fixes, whatever the file says.
  std::string_view features;
  // Where its checkpoints differ from UsualModules.
  std::string_view modules;
};

const std::vector<Family>& Families();

// What every family reads, where its own row does not say otherwise.
std::string_view CommonKeys();
// What a file without a model_type may have besides.
std::string_view OwnFormatKeys();

// For each of our weights, the module of a checkpoint that holds it. "{}" stands for an expert's
// number; without it, one tensor holds all experts. Weights with one module lie side by side in it.
std::string_view UsualModules();

}  // namespace tpuvp::compiler::transformer
