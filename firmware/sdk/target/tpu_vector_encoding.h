#pragma once

// Makes the words of vector programs as constant expressions, for the v_ macros of tpu_isa.h.

// V0 to V31 are numbers from here up, which no 32-bit constant reaches.
#define TPU_V0_ (1LL << 40)

#ifdef __cplusplus

#define TPU_IS_FLOAT_(x) (static_cast<decltype((x) + 0)>(0.5) != 0)
#define TPU_INTEGER_(x) (TPU_IS_FLOAT_(x) ? 0 : static_cast<long long>(x))
#define TPU_F32_BITS_(f) __builtin_bit_cast(uint32_t, f)
#define TPU_ZERO_IF_(condition, message) \
  [] {                                   \
    static_assert(condition, message);   \
    return 0;                            \
  }()

#else

#define TPU_IS_FLOAT_(x) _Generic((x), float : 1, double : 1, default : 0)
#define TPU_INTEGER_(x) _Generic((x), float : 0, double : 0, default : (x))
// C has no bit cast in a constant expression, but GCC folds these built-in functions.
#define TPU_EXPONENT_(f) __builtin_ilogbf((f) >= 0x1p-126f && (f) <= __FLT_MAX__ ? (f) : 0x1p-126f)
#define TPU_MAGNITUDE_BITS_(f) \
  ((f) != (f) ? 0x7fc00000u    \
   : (f) > __FLT_MAX__         \
       ? 0x7f800000u           \
       : ((TPU_EXPONENT_(f) + 126u) << 23) + (uint32_t)__builtin_ldexp(f, 23 - TPU_EXPONENT_(f)))
#define TPU_F32_BITS_(f) \
  ((__builtin_signbit(f) ? 1u << 31 : 0) | TPU_MAGNITUDE_BITS_(__builtin_fabsf(f)))
#define TPU_ZERO_IF_(condition, message) \
  (0 * sizeof(struct { _Static_assert(condition, message); }))

#endif

#define TPU_IS_REGISTER_(x) ((long long)TPU_INTEGER_(x) >> 5 == TPU_V0_ >> 5)
// In an instruction on floats, an integer means that number too.
#define TPU_BITS_(x, on_floats) \
  ((on_floats) || TPU_IS_FLOAT_(x) ? TPU_F32_BITS_((float)(x)) : (uint32_t)TPU_INTEGER_(x))
// An integer that an f32 may not hold exactly is more likely meant as bits.
#define TPU_IS_SMALL_(x) \
  (TPU_IS_REGISTER_(x) || (unsigned long long)TPU_INTEGER_(x) + (1 << 24) <= 1 << 25)

#define TPU_REGISTER_(x, shift) ((uint64_t)(TPU_INTEGER_(x) & 31) << (shift))
#define TPU_SOURCE_(x, on_floats, shift, which)  \
  (TPU_IS_REGISTER_(x) ? TPU_REGISTER_(x, shift) \
                       : (uint64_t)TPU_BITS_(x, on_floats) << 32 | (which) << 28)
#define TPU_NUMBERS_(a, b, c) (!TPU_IS_REGISTER_(a) + !TPU_IS_REGISTER_(b) + !TPU_IS_REGISTER_(c))

#define TPU_VECTOR_WORD_(code, on_floats, d, a, b, c, has_number, number)                  \
  ((code) | TPU_REGISTER_(d, 8) | TPU_SOURCE_(a, on_floats, 13, 1) |                       \
   TPU_SOURCE_(b, on_floats, 18, 2) | TPU_SOURCE_(c, on_floats, 23, 3) |                   \
   (uint64_t)(number) << 32 |                                                              \
   TPU_ZERO_IF_(TPU_IS_REGISTER_(d), "the destination must be one of V0 to V31") |         \
   TPU_ZERO_IF_(!TPU_IS_REGISTER_(number), "expected a number, not a register") |          \
   TPU_ZERO_IF_(!(on_floats) || (TPU_IS_SMALL_(a) && TPU_IS_SMALL_(b)),                    \
                "this instruction takes floats, so write an integer beyond 2^24 as one") | \
   TPU_ZERO_IF_(TPU_NUMBERS_(a, b, c) + (has_number) <= 1,                                 \
                "an instruction holds only one number"))

#define TPU_AXES_(...) TPU_AXES_OF_(__VA_ARGS__, 32, 32, 32, 32, 32, 32)
#define TPU_AXES_OF_(a, b, c, d, e, f, ...) \
  (uint32_t)(1ull << (a) | 1ull << (b) | 1ull << (c) | 1ull << (d) | 1ull << (e) | 1ull << (f))
