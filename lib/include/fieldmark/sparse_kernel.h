/* Write-once kernels over a sparse grid. They are built as element.h says, with the grid's entries
 * as the slots. On a GPU, a warp takes a block.
 *
 *   FM_INSERT_KERNEL(ball, float, it, radius) {
 *     if (it.global[0] * it.global[0] + it.global[1] * it.global[1] < *radius * *radius)
 *       FM_OUT(float, it, U, fm_insert(it)) = 1;
 *   }
 *
 *   FM_SPARSE_KERNEL(slope, int, it, unused) {
 *     float ahead = FM_IN(float, it, U, fm_sparse_near2(it, 1, 0));
 *     FM_OUT(float, it, DU, it.index) = ahead - FM_IN(float, it, U, it.index);
 *   } */
#ifndef FIELDMARK_SPARSE_KERNEL_H
#define FIELDMARK_SPARSE_KERNEL_H

#include <fieldmark/cell.h>
#include <fieldmark/sparse.h>

#define FM_MAX_SPARSE_ARGS_BYTES 768

/* What the two macros define. Its members are for the library. */
typedef struct fm_sparse_kernel {
  const fm_element_kernel *element;
  size_t args_bytes;
  int inserts;
} fm_sparse_kernel;

/* Runs a kernel on this rank's cells within `box`, or within the grid if that is NULL.
 *
 * An FM_SPARSE_KERNEL runs for the active ones, and is only queued. An FM_INSERT_KERNEL runs for
 * all, and may block. If its inserts pass `insert_blocks`, they alone are dropped, and
 * FM_ERROR_MEMORY says how many are needed. Without that limit the buffer grows and the kernel runs
 * again, so it should have no other effect. */
FM_API fm_status fm_sparse_launch(const fm_sparse_kernel *kernel, fm_sparse *grid,
                                  const fm_box *box, const void *args, size_t args_bytes);

/* The items that share a block, in code for this back end. */
#ifdef __CUDA_ARCH__
#define FM_SPARSE_LANES 32
#else
#define FM_SPARSE_LANES 1
#endif

/* A launch, for the macros. Axes are z, y and x. */
typedef struct __attribute__((aligned(16))) fm_sparse_frame {
  fm_sparse_view view;
  int32_t begin[3], end[3];
  int32_t capacity;   /* the buffer's blocks, after which is a spare one */
  int32_t first_slot; /* without `claimed`, each block has a slot in waiting, from this one on */
  uint32_t blocks[2]; /* that the box meets, along y and x */
  int64_t *keys, *claimed;
  uint32_t *masks;
} fm_sparse_frame;

/* A kernel's cell. */
typedef struct fm_sparse_cell {
  int64_t index;                    /* its element, in an FM_SPARSE_KERNEL */
  int64_t global[FM_MAX_GRID_DIMS]; /* by the grid's axes, and 0 beyond them */

  /* For the accessors. */
  const fm_element_launch *launch;
  fm_addressing addressing;
  const fm_sparse_frame *frame;
  int32_t z, y, x, cell;
  int32_t *slot; /* of its block; in the buffer, -1 until that is claimed */
  bool *is_inserted;
  bool is_usual; /* see fm_sparse_walk_is_usual */
} fm_sparse_cell;

/* The element at an offset of up to a block's edge. If that cell is absent it holds the background,
 * and must not be written. */
FM_INLINE int64_t fm_sparse_near3(fm_sparse_cell it, int i, int j, int k) {
  const fm_sparse_view *view = &it.frame->view;
  const int32_t *s = view->shift, z = it.z + i, y = it.y + j, x = it.x + k;
  const int32_t side = (i ? 9 * ((z >> s[0]) - (it.z >> s[0])) : 0) +
                       (j ? 3 * ((y >> s[1]) - (it.y >> s[1])) : 0) +
                       (k ? (x >> s[2]) - (it.x >> s[2]) : 0);
#ifdef FM_CHECKED
  const int32_t offset[] = {i, j, k};
  for (int axis = 0; axis < 3; axis++)
    if ((offset[axis] < 0 ? -offset[axis] : offset[axis]) > (s[axis] ? 1 << s[axis] : 0)) return -1;
#endif
  const int64_t slot =
      side ? view->table[(int64_t)*it.slot * FM_TABLE_ROW + FM_TABLE_SELF + side] : *it.slot;
  return slot << view->bits | fm_sparse_cell_in_block(view, z, y, x);
}
FM_INLINE int64_t fm_sparse_near2(fm_sparse_cell it, int i, int j) {
  return fm_sparse_near3(it, 0, i, j);
}
FM_INLINE int64_t fm_sparse_near1(fm_sparse_cell it, int i) {
  return fm_sparse_near3(it, 0, 0, i);
}

/* Whether such an element is an active cell or a ghost. */
FM_INLINE bool fm_sparse_has(fm_sparse_cell it, int64_t element) {
  return element >= 0 && fm_sparse_mask_has(&it.frame->view, it.frame->view.present, element);
}

/* The next two are for the library. */

#ifdef __CUDACC__
/* The slot that this thread's warp has claimed: -1 for none, and -2 while it is being claimed. */
static __device__ __forceinline__ volatile int32_t *fm_warp_slot() {
  __shared__ int32_t slots[FM_ELEMENT_THREADS / 32];
  return &slots[threadIdx.x / 32];
}
#endif

FM_INLINE int32_t fm_claim_block(fm_sparse_cell it) {
  int64_t slot = fm_atomic_add_i64(it.frame->claimed, 1);
  if (slot >= it.frame->capacity) return it.frame->capacity;
  it.frame->keys[slot] = fm_sparse_key(&it.frame->view, it.z, it.y, it.x);
  return (int32_t)slot;
}

/* Inserts the kernel's own cell, and returns its element in the buffer. Write every entry there. */
FM_INLINE int64_t fm_insert(fm_sparse_cell it) {
  if (!it.is_usual && *it.slot < 0) {
#ifdef __CUDA_ARCH__
    volatile int32_t *shared = fm_warp_slot();
    const unsigned together = __activemask();
    if (threadIdx.x % 32 == __ffs(together) - 1 &&
        atomicCAS(const_cast<int32_t *>(shared), -1, -2) == -1)
      atomicExch(const_cast<int32_t *>(shared), fm_claim_block(it));
    __syncwarp(together);
    while ((*it.slot = *shared) < 0) __nanosleep(100);
#else
    *it.slot = fm_claim_block(it);
#endif
  }
  *it.is_inserted = true;
  return it.is_usual ? *it.slot * INT64_C(512) + it.cell
                     : (int64_t)*it.slot << it.frame->view.bits | it.cell;
}

/* The rest, but for FM_DECLARE_SPARSE_KERNEL and the last two macros, is for the macros. */

/* An item's walk over its cells of a block. */
typedef struct fm_sparse_walk {
  int32_t origin[3], slot, lane, cells;
  uint32_t word;               /* of the mask: lane k gathers word k of every 32 */
  bool is_inside, is_inserted; /* whether all the block lies in the box */
} fm_sparse_walk;

/* A launch has fewer than 2^32 blocks, so it divides in 32 bits. */
FM_INLINE fm_sparse_walk fm_sparse_walk_of(int64_t item, const fm_sparse_frame *f, bool inserts) {
  fm_sparse_walk w = {{0, 0, 0}, -1,   (int32_t)item & (FM_SPARSE_LANES - 1), 1 << f->view.bits, 0,
                      true,      false};
  const uint32_t block = (uint32_t)((uint64_t)item / FM_SPARSE_LANES),
                 rest = inserts ? block / f->blocks[1] : 0,
                 plane = inserts ? rest / f->blocks[0] : 0;
  const uint32_t place[] = {plane, rest - plane * f->blocks[0], block - rest * f->blocks[1]};
  if (!inserts || !f->claimed) w.slot = (int32_t)block + (inserts ? f->first_slot : 1);
  for (int axis = 0; axis < 3; axis++) {
    int32_t shift = f->view.shift[axis];
    w.origin[axis] = inserts
                         ? ((f->begin[axis] >> shift) + (int32_t)place[axis]) << shift
                         : f->view.table[(int64_t)w.slot * FM_TABLE_ROW + FM_TABLE_ORIGIN + axis];
    w.is_inside &=
        w.origin[axis] >= f->begin[axis] && w.origin[axis] + (1 << shift) <= f->end[axis];
    if (w.origin[axis] >= f->end[axis] || w.origin[axis] + (1 << shift) <= f->begin[axis])
      w.cells = 0;
  }
  w.is_inside &= w.cells >= FM_SPARSE_LANES;
#ifdef __CUDA_ARCH__
  if (inserts && w.lane == 0) *fm_warp_slot() = w.slot;
  if (inserts) __syncwarp();
#endif
  return w;
}

/* Whether the block has the default 8x8x8 cells, lies in the box and has its slot. On a GPU, an
 * insert kernel has a second copy of its loop for that, with half the instructions. */
FM_INLINE bool fm_sparse_walk_is_usual(const fm_sparse_frame *f, const fm_sparse_walk *w) {
  return FM_SPARSE_LANES > 1 && w->is_inside && w->slot >= 0 && f->view.ndim == 3 &&
         f->view.bits == 9 && f->view.shift[1] == 3 && f->view.shift[2] == 3;
}

/* Sets `*it` to this lane's cell from `first` on, and says whether the kernel runs for it. */
FM_INLINE bool fm_sparse_walk_to(fm_element element, const fm_sparse_frame *f, bool inserts,
                                 bool is_usual, fm_sparse_walk *w, int32_t first,
                                 fm_sparse_cell *it) {
  const int32_t c = first + w->lane, ndim = is_usual ? 3 : f->view.ndim,
                z = w->origin[0] + (is_usual ? first >> 6 : fm_sparse_place(&f->view, c, 0)),
                y = w->origin[1] + (is_usual ? (first >> 3 & 7) + (w->lane >> 3)
                                             : fm_sparse_place(&f->view, c, 1)),
                x = w->origin[2] + (is_usual ? w->lane & 7 : fm_sparse_place(&f->view, c, 2));
  const fm_sparse_cell cell = {inserts ? -1 : (int64_t)w->slot << f->view.bits | c,
                               {fm_cell_axis(ndim, 0, z, y, x), fm_cell_axis(ndim, 1, z, y, x),
                                fm_cell_axis(ndim, 2, z, y, x)},
                               element.launch,
                               element.addressing,
                               f,
                               z,
                               y,
                               x,
                               c,
                               &w->slot,
                               &w->is_inserted,
                               is_usual};
  *it = cell;
  w->is_inserted = false;
  if (!inserts && !(f->view.own[(int64_t)w->slot * f->view.words + (first >> 5)] >> (c & 31) & 1))
    return false;
  return is_usual || w->is_inside ||
         (c < w->cells && z >= f->begin[0] && z < f->end[0] && y >= f->begin[1] && y < f->end[1] &&
          x >= f->begin[2] && x < f->end[2]);
}

FM_INLINE void fm_sparse_note_insert(const fm_sparse_frame *f, fm_sparse_walk *w, int32_t first) {
#ifdef __CUDA_ARCH__
  (void)f;
  const uint32_t word = __ballot_sync(~0U, w->is_inserted);
  if (w->lane == (first >> 5 & 31)) w->word = word;
#else
  if (w->is_inserted)
    f->masks[(int64_t)w->slot * f->view.words + first / 32] |= w->word = 1U << (first & 31);
#endif
}

/* After up to 32 words of cells, from `first` on. */
FM_INLINE void fm_sparse_store_mask(const fm_sparse_frame *f, fm_sparse_walk *w, int32_t first) {
#ifdef __CUDA_ARCH__
  __syncwarp();
  if (w->word) f->masks[(int64_t)*fm_warp_slot() * f->view.words + first / 32 + w->lane] = w->word;
#else
  (void)first;
#endif
  if (w->word && !f->claimed)
    f->keys[w->slot] = fm_sparse_key(&f->view, w->origin[0], w->origin[1], w->origin[2]);
  w->word = 0;
}

#define FM_DECLARE_SPARSE_KERNEL(name) FM_EXTERN const fm_sparse_kernel name

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names being declared. */
#define FM_SPARSE_BODY(name, args_type, it, args)                                                  \
  FM_INLINE void name##_cell(const fm_sparse_cell it __attribute__((unused)),                      \
                             const args_type *args __attribute__((unused)))

#ifdef __CUDACC__
#define FM_SPARSE_DEFINE(name, args_type, inserts)
#else
#define FM_SPARSE_DEFINE(name, args_type, inserts)                                                 \
  const fm_sparse_kernel name = {&name##_element, sizeof(args_type), inserts};
#endif

#ifdef __CUDA_ARCH__
#define FM_SPARSE_UNROLL _Pragma("unroll 4")
#else
#define FM_SPARSE_UNROLL
#endif

#define FM_SPARSE_VISIT(name, inserts, is_usual, first)                                            \
  {                                                                                                \
    fm_sparse_cell fm_it;                                                                          \
    if (fm_sparse_walk_to(fm_item, fm_frame, inserts, is_usual, &fm_walk, first, &fm_it))          \
      name##_cell(fm_it, &fm_both->given);                                                         \
    if (inserts) fm_sparse_note_insert(fm_frame, &fm_walk, first);                                 \
  }

#define FM_BLOCK_KERNEL(name, args_type, it, args, inserts)                                        \
  FM_SPARSE_BODY(name, args_type, it, args);                                                       \
  typedef struct {                                                                                 \
    fm_sparse_frame frame;                                                                         \
    args_type given;                                                                               \
  } name##_args;                                                                                   \
  FM_ELEMENT_KERNEL(name##_element, name##_args, fm_item, fm_both) {                               \
    const fm_sparse_frame *fm_frame = &fm_both->frame;                                             \
    fm_sparse_walk fm_walk = fm_sparse_walk_of(fm_item.index, fm_frame, inserts);                  \
    if (inserts && fm_sparse_walk_is_usual(fm_frame, &fm_walk)) {                                  \
      FM_SPARSE_UNROLL for (int32_t fm_first = 0; fm_first < 8 * 8 * 8;                            \
                            fm_first += FM_SPARSE_LANES)                                           \
          FM_SPARSE_VISIT(name, inserts, true, fm_first)                                           \
              fm_sparse_store_mask(fm_frame, &fm_walk, 0);                                         \
      return;                                                                                      \
    }                                                                                              \
    for (int32_t fm_c = 0; fm_c < fm_walk.cells; fm_c += 1024) {                                   \
      const int32_t fm_end = fm_c + (fm_walk.cells < 1024 ? fm_walk.cells : 1024);                 \
      for (int32_t fm_first = fm_c; fm_first < fm_end; fm_first += FM_SPARSE_LANES)                \
        FM_SPARSE_VISIT(name, inserts, false, fm_first)                                            \
      if (inserts) fm_sparse_store_mask(fm_frame, &fm_walk, fm_c);                                 \
    }                                                                                              \
  }                                                                                                \
  FM_SPARSE_DEFINE(name, args_type, inserts)                                                       \
  FM_SPARSE_BODY(name, args_type, it, args)
/* NOLINTEND(bugprone-macro-parentheses) */

#define FM_SPARSE_KERNEL(name, args_type, it, args)                                                \
  FM_BLOCK_KERNEL(name, args_type, it, args, false)
#define FM_INSERT_KERNEL(name, args_type, it, args) FM_BLOCK_KERNEL(name, args_type, it, args, true)

#endif
