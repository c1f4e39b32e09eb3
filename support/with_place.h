#pragma once

#include <string>

#include "support/input_error.h"

namespace tpuvp {

// Calls a function whose InputErrors name no file, and puts `place` before them.
template <typename Function>
auto WithPlace(const std::string& place, Function function) {
  try {
    return function();
  } catch (const InputError& error) {
    throw InputError(place, error.what());
  }
}

}  // namespace tpuvp
