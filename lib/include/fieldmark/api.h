/* The version, and the macros that let every header compile as C11, C++17 and CUDA. */
#ifndef FIELDMARK_API_H
#define FIELDMARK_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FM_VERSION_MAJOR 0
#define FM_VERSION_MINOR 2
#define FM_VERSION_PATCH 0

#ifdef __cplusplus
#define FM_EXTERN extern "C"
#else
#define FM_EXTERN extern
#endif

#define FM_API FM_EXTERN __attribute__((visibility("default")))
#define FM_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Marks a helper that both host and device code may call. Under ASan, forced inlining would make
 * a kernel take ten times as long to compile. */
#ifdef __CUDACC__
#define FM_INLINE static __host__ __device__ __forceinline__
#elif defined(__SANITIZE_ADDRESS__)
#define FM_INLINE static inline __attribute__((unused))
#else
#define FM_INLINE static inline __attribute__((always_inline, unused))
#endif

/* Marks such a helper that C++ may also call at compile time. */
#ifdef __cplusplus
#define FM_CONSTEXPR FM_INLINE constexpr
#else
#define FM_CONSTEXPR FM_INLINE
#endif

/* Initialises an options struct with its own size and every other member at its default. */
#ifdef __cplusplus
#define FM_SIZED(type)                                                                             \
  [] {                                                                                             \
    type sized{};                                                                                  \
    sized.size = sizeof sized;                                                                     \
    return sized;                                                                                  \
  }()
#else
#define FM_SIZED(type)                                                                             \
  { .size = sizeof(type) }
#endif

/* The version of the library that is linked, as "major.minor.patch". */
FM_API const char *fm_version(void);

#endif
