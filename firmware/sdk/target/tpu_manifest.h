#pragma once

// Declarations that the host reads from the ELF's notes. Names that end in _ are internal.

#include <assert.h>
#include <tpu_isa.h>

// Tensors in HBM, dense and row-major, of up to 8 dimensions. Each defines `name` as its address:
//   TPU_ARGUMENT(x, TPU_BF16, 128, 256);
#define TPU_ARGUMENT(name, type, ...) TPU_TENSOR_(name, TPU_ROLE_ARGUMENT_, type, 1, __VA_ARGS__)
#define TPU_RESULT(name, type, ...) TPU_TENSOR_(name, TPU_ROLE_RESULT_, type, 1, __VA_ARGS__)
#define TPU_DUMP(name, type, ...) TPU_TENSOR_(name, TPU_ROLE_DUMP_, type, 1, __VA_ARGS__)

// The same, with the first dimension split evenly over all `chips`. The shape is the whole one.
#define TPU_SHARDED_ARGUMENT(name, type, chips, ...) \
  TPU_TENSOR_(name, TPU_ROLE_ARGUMENT_, type, chips, __VA_ARGS__)
#define TPU_SHARDED_RESULT(name, type, chips, ...) \
  TPU_TENSOR_(name, TPU_ROLE_RESULT_, type, chips, __VA_ARGS__)

// An argument in scalar memory, which code reads directly: `name` is an array of `count` int32_t.
#define TPU_SCALAR_ARGUMENT(name, count)                                                           \
  volatile int32_t name[count] __asm__("tpu_scalar." #name)                                        \
      __attribute__((weak, section(".data")));                                                     \
  TPU_NOTE_(name##_note_ __attribute__((no_reorder)), TPU_NOTE_TENSOR_, #name, TPU_ROLE_ARGUMENT_, \
            TPU_I32, (uint64_t)name, TPU_LIST_(count), 0, 0)

// HBM for the program's own use. Files share it if they include the same declaration.
#define TPU_HBM_BUFFER(name, bytes) \
  TPU_IN_HBM_(name, #name "." __FILE_NAME__ "." TPU_QUOTE_(__LINE__), bytes)

// Code cannot reach so high an address except through data, and `volatile` keeps GCC from trying.
#define TPU_IN_HBM_(name, identity, bytes)                        \
  TPU_SHARED_BYTES_(name##_bytes_, "hbm." identity, bytes, 4096); \
  static const volatile tpu_address name __attribute__((unused)) = (tpu_address)name##_bytes_

// The linker keeps one array for each `identity`. GCC would sort the sections by name if they were
// not opened first, and the # hides the flags that it gives them.
#define TPU_SHARED_BYTES_(array, identity, bytes, alignment)              \
  __asm__(".pushsection " TPU_SHARED_SECTION_(identity) "; .popsection"); \
  char array[bytes] __asm__("\"tpu_" identity "\"")                       \
      __attribute__((weak, section(TPU_SHARED_SECTION_(identity) "#"), aligned(alignment)))
#define TPU_SHARED_SECTION_(identity) "\".gnu.linkonce.b." identity "\",\"aw\",@nobits"

// What the program is built for. A run on anything else is refused.
#define TPU_TORUS(...) TPU_NOTE_(tpu_torus_note_, TPU_NOTE_TORUS_, "", TPU_LIST_(__VA_ARGS__), 0, 0)
#define TPU_REQUIRE(key, value) \
  TPU_NOTE_(TPU_JOIN_(tpu_note_, __COUNTER__), TPU_NOTE_REQUIREMENT_, key "\0" value)
#define TPU_NEEDS_VALUES(reason) TPU_NOTE_(tpu_needs_values_note_, TPU_NOTE_NEEDS_VALUES_, reason)

// From this statement to the end of its block, commands count under `name` in the report.
#define TPU_REGION(name) TPU_REGION_(TPU_JOIN_(tpu_region_, __COUNTER__), name)

TPU_INLINE uint64_t tpu_swap_region_(uint64_t id) {
  const uint64_t outer = tpu_region();
  tpu_set_region(id);
  return outer;
}

TPU_INLINE void tpu_restore_region_(const uint64_t* outer) { tpu_set_region(*outer); }

// A region's id is its note's address, which the linker makes unique across files. The note is in
// assembly because C++ gives the statics of templates and inline functions sections of their own.
#define TPU_REGION_(note, name)                                                          \
  __asm__(".ifndef " TPU_QUOTE_(note) "; .pushsection .note.tpuvp, \"a\"; .balign 8;" \
          TPU_QUOTE_(note) ": .4byte 4, 2f - 1f, " TPU_QUOTE_(TPU_NOTE_REGION_) ";" \
          ".asciz " TPU_QUOTE_(TPU_NOTE_OWNER_) ";" \
          "1: .4byte " TPU_QUOTE_(TPU_ISA_VERSION) ", 1; .8byte " TPU_QUOTE_(note) ";" \
          ".ascii " TPU_QUOTE_(name "\0\0" __FILE__ ":" TPU_QUOTE_(__LINE__) "\0\0") ";" \
          ".balign 8; 2: .popsection; .endif");  \
  const uint64_t TPU_JOIN_(note, _outer) __attribute__((cleanup(tpu_restore_region_))) = \
      tpu_swap_region_(({                                                                \
        uint64_t tpu_id_;                                                                \
        __asm__("lla %0, " TPU_QUOTE_(note) : "=r"(tpu_id_));                            \
        tpu_id_;                                                                         \
      }))

// The words end with the sharding: none, or mesh axis 0 for the first dimension and then an empty
// list for each other.
#define TPU_TENSOR_(name, role, type, chips, ...)                                             \
  TPU_IN_HBM_(name, #name "." TPU_QUOTE_(role),                                               \
              TPU_PRODUCT_(__VA_ARGS__ __VA_OPT__(, ) 1, 1, 1, 1, 1, 1, 1, 1, 1) *            \
                  TPU_BYTES_OF(type) / (chips));                                              \
  static_assert(TPU_COUNT_(uint64_t, __VA_ARGS__) <= 8, "a tensor has at most 8 dimensions"); \
  TPU_NOTE_(name##_note_ __attribute__((no_reorder)), TPU_NOTE_TENSOR_, #name, role, type,    \
            (uint64_t)name##_bytes_, TPU_LIST_(__VA_ARGS__), 0,                               \
            (chips) > 1 ? TPU_COUNT_(uint64_t, __VA_ARGS__) : 0, 1, 0, 0, 0, 0, 0, 0, 0, 0)

#define TPU_NOTE_(declarator, type, strings, ...) \
  TPU_SIZED_NOTE_(declarator, type, strings, TPU_COUNT_(uint64_t, __VA_ARGS__), __VA_ARGS__)

#define TPU_SIZED_NOTE_(declarator, type, strings, count, ...)               \
  static const struct {                                                      \
    uint32_t owner_bytes, descriptor_bytes, note_type;                       \
    char owner[4];                                                           \
    uint32_t version, word_count;                                            \
    uint64_t words[count];                                                   \
    char text[TPU_PADDED_(strings)];                                         \
  } declarator __attribute__((used, section(".note.tpuvp"), aligned(8))) = { \
      4,                                                                     \
      8 + 8 * count + TPU_PADDED_(strings),                                  \
      type,                                                                  \
      TPU_NOTE_OWNER_,                                                       \
      TPU_ISA_VERSION,                                                       \
      count,                                                                 \
      {__VA_ARGS__},                                                         \
      strings}

#ifdef __cplusplus
#define TPU_COUNT_(type, ...) (sizeof((type[]){{}, __VA_ARGS__}) / sizeof(type) - 1)
#else
#define TPU_COUNT_(type, ...) (sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#endif
#define TPU_LIST_(...) TPU_COUNT_(uint64_t, __VA_ARGS__) __VA_OPT__(, ) __VA_ARGS__
#define TPU_PADDED_(strings) ((sizeof(strings) + 7) / 8 * 8)
#define TPU_PRODUCT_(...) TPU_PRODUCT_OF_(__VA_ARGS__)
#define TPU_PRODUCT_OF_(a, b, c, d, e, f, g, h, ...) \
  ((uint64_t)(a) * (b) * (c) * (d) * (e) * (f) * (g) * (h))
#define TPU_JOIN_(a, b) TPU_JOIN_NOW_(a, b)
#define TPU_JOIN_NOW_(a, b) a##b
#define TPU_QUOTE_(text) TPU_QUOTE_NOW_(text)
#define TPU_QUOTE_NOW_(text) #text
