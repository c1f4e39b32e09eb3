#pragma once

#include <map>
#include <string>
#include <vector>

#include "firmware/compiler/frontends/transformer/config/json_input.h"

namespace tpuvp::compiler::transformer {

// A model's file as its family reads it: what the family's code fixes, then those of the file's
// keys that the family knows, then its defaults.
class ConfigFile {
 public:
  // Throws InputError, also for a key that is a near miss of one that the family reads.
  explicit ConfigFile(const std::string& path);

  JsonKeys keys() const { return {path_, {&given_, &features_, &defaults_}}; }
  const std::vector<std::string>& notices() const { return notices_; }
  // By our name of each weight.
  std::map<std::string, std::string> CheckpointModules() const;

  // In our own format, every key must have had an effect.
  void RefuseUnread() const;

 private:
  void Take(const JsonValue& item);
  void NoteTowers(const JsonValue& document);

  std::string path_;
  std::string type_;  // Empty for our own format.
  JsonValue given_;
  JsonValue features_;
  JsonValue defaults_;
  JsonValue modules_;
  std::vector<std::string> notices_;
};

}  // namespace tpuvp::compiler::transformer
