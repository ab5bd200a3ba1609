/* What the kernel macros expand to. A kernel's head has one of the forms
 *
 *   name, it, declarations...
 *   name, args_type, it, args, declarations...
 *
 * and becomes a body function, its frames for the host and for CUDA, and a descriptor.
 *
 * fieldmark_add_kernels() compiles a C or C++ file twice: as it is, with FM_KERNELS_HAVE_CUDA, and
 * as CUDA with FM_DEVICE_CODE_ONLY. A .cu file is compiled once, and gives everything. */
#ifndef FIELDMARK_DETAIL_DEFINE_H
#define FIELDMARK_DETAIL_DEFINE_H

#include <fieldmark/accessor.h>
#include <fieldmark/detail/host_frames.h>

#ifdef __CUDACC__
#include <fieldmark/detail/frames.cuh>
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names being declared. */

/* Reads a head, and calls THEN(domain, code, name, bytes, args_type, it, args, declarations...).
 * Zeros follow the declarations. */
#define FM_READ_HEAD(THEN, domain, code, ...) FM_HEAD(THEN, domain, code, __VA_ARGS__, 0, 0, 0)
#define FM_HEAD(THEN, domain, code, name, second, third, ...)                                      \
  FM_JOIN(FM_HEAD_, FM_ENDS_PARAMETERS(third))(THEN, domain, code, name, second, third, __VA_ARGS__)
#define FM_HEAD_0(THEN, domain, code, name, args_type, it, args, ...)                              \
  THEN(domain, code, name, sizeof(args_type), args_type, it, args, __VA_ARGS__)
#define FM_HEAD_1(THEN, domain, code, name, it, ...)                                               \
  THEN(domain, code, name, 0, char, it, fm_no_args, __VA_ARGS__)
#define FM_ENDS_PARAMETERS(x) FM_JOIN(FM_ENDS_IF_LIST_, FM_IS_LIST(x))(x)
#define FM_ENDS_IF_LIST_1(list) 1
#define FM_ENDS_IF_LIST_0(word) FM_SECOND(FM_ENDS_AT_##word, 0, ~)
#define FM_ENDS_AT_0 ~, 1

/* prefix1 if there are declarations, and otherwise prefix0. */
#define FM_IF_DECLARED(prefix, first, ...) FM_JOIN(prefix, FM_IS_LIST(first))

#define FM_IT_FM_OVER_ELEMENTS fm_element
#define FM_IT_FM_OVER_ROWS fm_row
#define FM_IT_FM_OVER_CELLS fm_cell
#define FM_IT_FM_OVER_ACTIVE_CELLS fm_cell
#define FM_IT_FM_OVER_NEW_CELLS fm_cell

/* Each frame of a GPU has its own kind of `it`, so there a function that takes one is a template.
 */
#ifdef __CUDACC__
#define FM_GENERIC_IN(type) template <class type>
#else
#define FM_GENERIC_IN(type)
#endif

#define FM_BODY_0(domain, variant, args_type, it, args)                                            \
  FM_INLINE void variant##_body(const FM_IT_##domain it __attribute__((unused)),                   \
                                const args_type *args __attribute__((unused)))
#define FM_BODY_1(domain, ...) FM_GENERIC_IN(FM_IT_##domain) FM_BODY_0(domain, __VA_ARGS__)
#define FM_BODY(domain, variant, args_type, it, args, ...)                                         \
  FM_IF_DECLARED(FM_BODY_, __VA_ARGS__)(domain, variant, args_type, it, args)

/* In the declarations, fm_real is the type that is stored. In the body, it is the one computed in.
 */
#define FM_REAL_IS(real) typedef real fm_real __attribute__((unused));

/* The host's part of one variant. */

#ifdef __cplusplus
#define FM_DECLARE_ALL(...)                                                                        \
  fm_declarations fm_all{};                                                                        \
  FM_EACH(FM_DECLARE_ONE, __VA_ARGS__)                                                             \
  return fm_all;
#define FM_TABLE_OF(...)                                                                           \
  static constexpr fm_declarations fm_table = [] { FM_DECLARE_ALL(__VA_ARGS__) }()
#else
#define FM_TABLE_OF(...)                                                                           \
  static const fm_declarations fm_table = {{FM_EACH(FM_DECLARE_ONE, __VA_ARGS__)}}
#endif

#define FM_HOST_PART_0(domain, variant, real, args_type, ...)                                      \
  FM_CLONES_##domain static void variant##_host(const fm_job *__restrict fm_job_,                  \
                                                const void *__restrict fm_args,                    \
                                                const void *__restrict fm_task) {                  \
    FM_RUN_##domain(variant##_body, fm_job_, (const args_type *)fm_args,                           \
                    (const fm_range *)fm_task)                                                     \
  }

#define FM_HOST_PART_1(domain, variant, real, args_type, ...)                                      \
  static inline __attribute__((always_inline)) const fm_declarations *variant##_declared(void) {   \
    FM_REAL_IS(real)                                                                               \
    FM_TABLE_OF(__VA_ARGS__);                                                                      \
    return &fm_table;                                                                              \
  }                                                                                                \
  FM_VECTOR_CLONES FM_SHEET_OPTIONS static void variant##_host(const fm_job *__restrict fm_job_,   \
                                                               const void *__restrict fm_args,     \
                                                               const void *__restrict fm_task) {   \
    FM_REAL_IS(real)                                                                               \
    const fm_declarations *fm_declared = variant##_declared();                                     \
    const fm_sheet *fm_sheet_ = (const fm_sheet *)fm_task;                                         \
    FM_RUN_SHEET(domain, variant##_body, fm_job_, (const args_type *)fm_args, fm_sheet_,           \
                 __VA_ARGS__)                                                                      \
  }

#define FM_DECLARED_0(variant) NULL
#define FM_DECLARED_1(variant) variant##_declared

/* CUDA's part. */

#define FM_CUDA_ENTRY(variant) FM_EXTERN const fm_cuda_body *variant##_cuda_frames(void)

#ifdef __CUDACC__
#define FM_CUDA_PART(over, variant, real, args_type, ...)                                          \
  namespace {                                                                                      \
  struct variant##_kernel {                                                                        \
    FM_REAL_IS(real)                                                                               \
    using fm_args = args_type;                                                                     \
    static constexpr fm_domain domain = over;                                                      \
    static constexpr bool is_declared = FM_IF_DECLARED(, __VA_ARGS__);                             \
    [[maybe_unused]] static __host__ __device__ constexpr fm_declarations declarations() {         \
      FM_DECLARE_ALL(__VA_ARGS__)                                                                  \
    }                                                                                              \
    template <class It>                                                                            \
    static __device__ __forceinline__ void run(const It &it, const fm_args *a) {                   \
      variant##_body(it, a);                                                                       \
    }                                                                                              \
  };                                                                                               \
  }                                                                                                \
  FM_CUDA_ENTRY(variant) {                                                                         \
    return fm_detail::cuda_body<variant##_kernel>();                                               \
  }
#else
#define FM_CUDA_PART(over, variant, ...) FM_CUDA_ENTRY(variant);
#endif

#if defined(__CUDACC__) || defined(FM_KERNELS_HAVE_CUDA)
#define FM_CUDA_FRAMES(variant) variant##_cuda_frames
#else
#define FM_CUDA_FRAMES(variant) NULL
#endif

/* Both parts, and the descriptor. */

#ifdef FM_DEVICE_CODE_ONLY
#define FM_FOR_HOST FM_NOTHING
#else
#define FM_FOR_HOST FM_UNPACK
#endif

#ifdef __cplusplus
#define FM_STATIC_ASSERT static_assert
#else
#define FM_STATIC_ASSERT _Static_assert
#endif

#define FM_VARIANT(domain, variant, real, args_type, it, args, ...)                                \
  FM_BODY(domain, variant, args_type, it, args, __VA_ARGS__);                                      \
  FM_STATIC_ASSERT(sizeof(args_type) <= FM_MAX_ARGS_BYTES, "the arguments are too large");         \
  FM_CUDA_PART(domain, variant, real, args_type, __VA_ARGS__)                                      \
  FM_FOR_HOST(                                                                                     \
      FM_IF_DECLARED(FM_HOST_PART_, __VA_ARGS__)(domain, variant, real, args_type, __VA_ARGS__))

#define FM_VARIANT_OF(variant, ...)                                                                \
  { FM_IF_DECLARED(FM_DECLARED_, __VA_ARGS__)(variant), variant##_host, FM_CUDA_FRAMES(variant) }

#define FM_NO_VARIANT                                                                              \
  { NULL, NULL, NULL }

#define FM_DESCRIPTOR(domain, name, bytes, ...)                                                    \
  FM_FOR_HOST(FM_EXTERN const struct fm_body name;                                                 \
              const struct fm_body name = {FM_BODY_VERSION, #name, domain, bytes, {__VA_ARGS__}};)

/* The body follows the macro. */
#define FM_DEFINE_KERNEL(domain, code, name, bytes, args_type, it, args, ...)                      \
  FM_VARIANT(domain, name, float, args_type, it, args, __VA_ARGS__)                                \
  FM_DESCRIPTOR(domain, name, bytes, FM_VARIANT_OF(name, __VA_ARGS__), FM_NO_VARIANT,              \
                FM_NO_VARIANT, FM_NO_VARIANT)                                                      \
  FM_BODY(domain, name, args_type, it, args, __VA_ARGS__)

/* The body is `code`, in parentheses. C has no other way to compile it several times. */
#define FM_DEFINE_REAL_VARIANT(domain, code, variant, stored, computed, ...)                       \
  FM_VARIANT(domain, variant, stored, __VA_ARGS__)                                                 \
  FM_BODY(domain, variant, __VA_ARGS__) {                                                          \
    FM_REAL_IS(computed)                                                                           \
    FM_UNPACK code                                                                                 \
  }
#define FM_DEFINE_WIDE_VARIANTS(domain, code, name, ...)                                           \
  FM_DEFINE_REAL_VARIANT(domain, code, name##_f32, float, float, __VA_ARGS__)                      \
  FM_DEFINE_REAL_VARIANT(domain, code, name##_f64, double, double, __VA_ARGS__)

/* For f32 and f64. */
#define FM_DEFINE_WIDE_KERNEL(domain, code, name, bytes, args_type, it, args, ...)                 \
  FM_DEFINE_WIDE_VARIANTS(domain, code, name, args_type, it, args, __VA_ARGS__)                    \
  FM_DESCRIPTOR(domain, name, bytes, FM_VARIANT_OF(name##_f32, __VA_ARGS__),                       \
                FM_VARIANT_OF(name##_f64, __VA_ARGS__), FM_NO_VARIANT, FM_NO_VARIANT)

/* For the halves too. */
#define FM_DEFINE_REAL_KERNEL(domain, code, name, bytes, args_type, it, args, ...)                 \
  FM_DEFINE_WIDE_VARIANTS(domain, code, name, args_type, it, args, __VA_ARGS__)                    \
  FM_DEFINE_REAL_VARIANT(domain, code, name##_f16, fm_f16, float, args_type, it, args,             \
                         __VA_ARGS__)                                                              \
  FM_DEFINE_REAL_VARIANT(domain, code, name##_bf16, fm_bf16, float, args_type, it, args,           \
                         __VA_ARGS__)                                                              \
  FM_DESCRIPTOR(domain, name, bytes, FM_VARIANT_OF(name##_f32, __VA_ARGS__),                       \
                FM_VARIANT_OF(name##_f64, __VA_ARGS__), FM_VARIANT_OF(name##_f16, __VA_ARGS__),    \
                FM_VARIANT_OF(name##_bf16, __VA_ARGS__))

/* NOLINTEND(bugprone-macro-parentheses) */

#define FM_KERNEL_OVER(domain, ...) FM_READ_HEAD(FM_DEFINE_KERNEL, domain, ~, __VA_ARGS__)
#define FM_REAL_KERNEL_OVER(domain, head, ...)                                                     \
  FM_READ_HEAD(FM_DEFINE_REAL_KERNEL, domain, (__VA_ARGS__), FM_UNPACK head)
#define FM_WIDE_KERNEL_OVER(domain, head, ...)                                                     \
  FM_READ_HEAD(FM_DEFINE_WIDE_KERNEL, domain, (__VA_ARGS__), FM_UNPACK head)

#endif
