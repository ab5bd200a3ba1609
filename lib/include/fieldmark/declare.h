/* What a write-once kernel reads, writes and reduces. The declarations follow the kernel's
 * parameters, and let the library choose how to loop:
 *
 *   FM_CELL_KERNEL(smooth, it, FM_READS(U, float, FM_STAR2(1)), FM_WRITES(NEXT, float)) { ... }
 *
 * A body that declares its slots has no effect but on its own element of them. A frame may also run
 * it for cells whose results are dropped, on ghosts, background values or zeros. Its arithmetic is
 * rounded as it is written, so every frame gives the same bits; use fm_fma to fuse. */
#ifndef FIELDMARK_DECLARE_H
#define FIELDMARK_DECLARE_H

#include <fieldmark/detail/declaration.h>

/* Each takes a slot, its C type, and any of the traits below. An element that the body leaves alone
 * keeps its value, but FM_WRITES is planned for a body that writes all.
 *
 * The body reads and writes a slot of fm_f16 or fm_bf16 as float. An output is rounded once, when
 * the body has ended. */
#define FM_READS(slot, ...) (slot, FM_ACCESS_READ, FM_NO_OP, __VA_ARGS__, FM_NO_TRAIT)
#define FM_WRITES(slot, ...) (slot, FM_ACCESS_WRITE, FM_NO_OP, __VA_ARGS__, FM_NO_TRAIT)
#define FM_UPDATES(slot, ...) (slot, FM_ACCESS_UPDATE, FM_NO_OP, __VA_ARGS__, FM_NO_TRAIT)

/* The slot is one result over all elements, of the terms of type T that the body gives FM_REDUCE.
 * `op` is FM_OP_SUM, FM_OP_MIN or FM_OP_MAX, with the rules of reduce.h. */
#define FM_REDUCES(slot, T, op) (slot, FM_ACCESS_REDUCE, op, T, FM_NO_TRAIT)

/* In a row kernel: it reads this table, and only its own row of it. */
#define FM_READS_ROW(table, T) (FM_MAX_SLOTS + (table), FM_ACCESS_READ, FM_NO_OP, T, FM_NO_TRAIT)

/* The entry is a vector or a matrix, of up to FM_MAX_COMPONENTS scalars. */
#define FM_ROWS(count) FM_TRAIT(rows, count)
#define FM_COLUMNS(count) FM_TRAIT(columns, count)

/* The body reads neighbours up to `radius` away, on the last 1, 2 or 3 axes. A star's lie on the
 * axes through the cell; a box takes in edges and corners. */
#define FM_STAR1(radius) FM_TRAIT(reach_x, radius)
#define FM_STAR2(radius) FM_TRAIT(reach_y, radius), FM_STAR1(radius)
#define FM_STAR3(radius) FM_TRAIT(reach_z, radius), FM_STAR2(radius)
#define FM_BOX2(radius) FM_STAR2(radius), FM_TRAIT(has_corners, 1)
#define FM_BOX3(radius) FM_STAR3(radius), FM_TRAIT(has_corners, 1)

/* With a reach: component c is read only at the cell and at offsets[c], an FM_TABLE of int [3] for
 * fm_near3. Then only the components that are read across a face travel across it. */
#define FM_PULLS(offsets) FM_TRAIT(pulls, offsets)

/* The body reads any elements of this slot, which in a cell kernel is bound to a view. */
#define FM_ANYWHERE FM_TRAIT(is_anywhere, 1)

/* This output is the next state of the input `slot`, and the two change places after each step.
 * With FM_WRITES, it starts as a copy of that input's cell. */
#define FM_BECOMES(slot) FM_TRAIT(becomes, (slot) + 1)

/* Starts the definition of a constant array that bodies on both back ends can read:
 * FM_TABLE float weight[3] = {1, -2, 1}; */
#if defined(__CUDA_ARCH__)
#define FM_TABLE static constexpr __device__ __attribute__((unused))
#elif defined(__cplusplus)
#define FM_TABLE static constexpr __attribute__((unused))
#else
#define FM_TABLE static const __attribute__((unused))
#endif

/* Goes before a loop over components or neighbours. The fast frames keep those in registers, which
 * needs every index to be a constant. With checks on each access, GCC would take minutes. */
#if defined(__CUDA_ARCH__)
#define FM_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__) || defined(FM_CHECKED)
#define FM_UNROLL
#elif __GNUC__ < 12 && !defined(__clang__)
#define FM_UNROLL /* that preprocessor moves a _Pragma out of a macro's argument, such as a body   \
                   */
#else
#define FM_UNROLL _Pragma("GCC unroll 128")
#endif

/* nvcc uses it too. Device code needs its pragmas, so they are left for nvcc's own front end. */
#if defined(__CUDA_ARCH__) && __GNUC__ < 12 && !defined(__clang__)
#pragma GCC system_header
#undef _Pragma
#endif

#endif
