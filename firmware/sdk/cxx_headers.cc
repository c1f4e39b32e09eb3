#include "firmware/sdk/cxx_headers.h"

#include <fmt/core.h>

#include <sstream>

namespace tpuvp {
namespace {

// The pattern, once for each word.
std::string ForEach(const std::string& words, std::string_view pattern) {
  std::string text;
  std::istringstream in(words);
  for (std::string word; in >> word;) text += fmt::format(fmt::runtime(pattern), word);
  return text;
}

std::string Wrapping(std::string_view c_header, const std::string& names,
                     const std::string& overloads = "") {
  return fmt::format("#pragma once\n\n#include <{}>\n\nnamespace std {{\n{}{}}}\n", c_header,
                     ForEach(names, "using ::{};\n"), overloads);
}

std::string MathHeader() {
  const std::string unary =
      "acos asin atan cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor log log10 log1p log2 "
      "nearbyint rint round sin sinh sqrt tan tanh trunc ";
  const std::string binary = "atan2 copysign fmax fmin fmod hypot pow ";
  return Wrapping(
      "math.h", unary + binary + ForEach(unary + binary, "{}f "),
      ForEach(unary,
              "inline float {0}(float x) {{ return {0}f(x); }}\n"
              "template <class T> double {0}(T x) {{ return ::{0}(x); }}\n") +
          ForEach(binary,
                  "inline float {0}(float x, float y) {{ return {0}f(x, y); }}\n"
                  "template <class T, class U> double {0}(T x, U y) {{ return ::{0}(x, y); }}\n") +
          ForEach("isfinite isinf isnan signbit",
                  "#undef {0}\ntemplate <class T> bool {0}(T x) {{ return __builtin_{0}(x); }}\n") +
          "}\nusing std::isfinite, std::isinf, std::isnan, std::signbit;\n"
          "#include <cstdlib>\nnamespace std {\n");
}

}  // namespace

std::map<std::string, std::string> CxxHeaders() {
  return {
      {"cassert", "#include <assert.h>\n"},
      {"cfloat", "#include <float.h>\n"},
      {"climits", "#include <limits.h>\n"},
      {"cinttypes", "#include <cstdint>\n#include <inttypes.h>\n"},
      {"cmath", MathHeader()},
      {"cstddef", Wrapping("stddef.h", "size_t ptrdiff_t max_align_t",
                           "using nullptr_t = decltype(nullptr);\n")},
      {"cstdint", Wrapping("stdint.h", ForEach("8 16 32 64 ptr max", "int{0}_t uint{0}_t "))},
      {"cstdio", Wrapping("stdio.h",
                          "size_t FILE fflush fprintf fputs printf putchar puts snprintf sprintf "
                          "sscanf vprintf vsnprintf")},
      {"cstdlib", Wrapping("stdlib.h",
                           "size_t abort abs aligned_alloc atexit atoi bsearch calloc exit free "
                           "malloc qsort rand realloc srand strtod strtol strtoul",
                           "inline long abs(long x) { return labs(x); }\n"
                           "inline long long abs(long long x) { return llabs(x); }\n"
                           "inline float abs(float x) { return __builtin_fabsf(x); }\n"
                           "inline double abs(double x) { return __builtin_fabs(x); }\n")},
      {"cstring", Wrapping("string.h",
                           "size_t memchr memcmp memcpy memmove memset strcat strchr strcmp strcpy "
                           "strlen strncmp strncpy strstr")},
      {"new",
       "#pragma once\n\n#include <cstddef>\n\n"
       "inline void* operator new(size_t, void* at) noexcept { return at; }\n"
       "inline void* operator new[](size_t, void* at) noexcept { return at; }\n"},
  };
}

}  // namespace tpuvp
