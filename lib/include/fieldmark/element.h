/* Write-once kernels: one function, in the common subset of C and CUDA, that runs for each element
 * on either back end. Add its file to a target with CMake's fieldmark_add_kernels().
 *
 *   enum { POSITION, VELOCITY };
 *
 *   FM_ELEMENT_KERNEL(drift, float, it, dt, FM_UPDATES(POSITION, float, FM_ROWS(3)),
 *                     FM_READS(VELOCITY, float, FM_ROWS(3))) {
 *     for (int c = 0; c < 3; c++) {
 *       const float velocity = FM_IN1(float, it, VELOCITY, it.index, c);
 *       FM_OUT1(float, it, POSITION, it.index, c) += *dt * velocity;
 *     }
 *   }
 *
 * A C or C++ file is compiled once as it is and once as CUDA. Put anything else that it defines for
 * the host inside #ifndef __CUDACC__. A .cu file is compiled once. */
#ifndef FIELDMARK_ELEMENT_H
#define FIELDMARK_ELEMENT_H

#include <fieldmark/detail/define.h>
#include <fieldmark/field.h>

/* What each kernel macro defines. The other headers' kernels are the same type. */
typedef struct fm_body fm_body;
typedef fm_body fm_element_kernel;

/* Every kernel macro takes a head of one of these forms, and the body follows it:
 *
 *   name, it, declarations...
 *   name, args_type, it, args, declarations...
 *
 * `it.index` is the element, and `args` points to the launch's arguments. declare.h has the
 * declarations. A kernel that has none may touch any element, and gets a thread for each. */
#define FM_ELEMENT_KERNEL(...) FM_KERNEL_OVER(FM_OVER_ELEMENTS, __VA_ARGS__)

/* A kernel for every float type. It takes a head with declarations, in parentheses, and then the
 * body. A launch picks the version that fits its entries. In the body, fm_real is double for f64,
 * and float for f32, f16 and bf16. */
#define FM_REAL_ELEMENT_KERNEL(head, ...) FM_REAL_KERNEL_OVER(FM_OVER_ELEMENTS, head, __VA_ARGS__)

/* Starts a helper function that takes an fm_element. One that does not starts with FM_INLINE. */
#define FM_ELEMENT_HELPER FM_GENERIC_IN(fm_element) FM_INLINE

/* Names a kernel of another file. */
#define FM_DECLARE_ELEMENT_KERNEL(name) FM_EXTERN const fm_element_kernel name

/* Runs `kernel` for every index in [0, count), in any order. Slot k of its accessors is views[k].
 * Views have up to three dimensions, are tiled on none but the first, and are in memory that the
 * context computes on; that of a reduction is a result, as for fm_reduce. `args` is copied before
 * returning, and `args_bytes` is its sizeof. A kernel without arguments takes NULL and 0. */
FM_API fm_status fm_launch(fm_context *ctx, const fm_element_kernel *kernel, int64_t count,
                           const fm_view *views, int view_count, const void *args,
                           size_t args_bytes);

/* fm_launch over a field's elements, with entry k in slot k. plan.h binds entries by name. */
FM_API fm_status fm_field_launch(const fm_element_kernel *kernel, fm_field *field, const void *args,
                                 size_t args_bytes);

#endif
