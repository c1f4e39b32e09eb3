// Verilator's runtime, which throws where it would end the process.

#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP

#include <stdexcept>
#include <string>

#include "verilated.cpp"
#include "verilated_threads.cpp"

void vl_fatal(const char* file, int line, const char*, const char* cause) {
  const bool has_place = file != nullptr && *file != '\0';
  throw std::runtime_error(has_place ? file + (":" + std::to_string(line)) + ": " + cause : cause);
}

void vl_finish(const char* file, int line, const char* scope) {
  vl_fatal(file, line, scope, "$finish");
}

void vl_stop(const char* file, int line, const char* scope) {
  vl_fatal(file, line, scope, "$stop, $error, $fatal or a failed assertion");
}
