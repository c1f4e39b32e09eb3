#pragma once

#include <systemc>
#include <utility>

namespace tpuvp {

// Makes an SC_METHOD that runs whenever the trigger, an event or an event finder, is notified.
template <typename Trigger, typename Function>
void SpawnMethod(const char* name, Trigger& trigger, Function function) {
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.dont_initialize();
  options.set_sensitivity(&trigger);
  sc_core::sc_spawn(std::move(function), sc_core::sc_gen_unique_name(name), &options);
}

}  // namespace tpuvp
