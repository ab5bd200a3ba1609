/* The frame of an insert kernel. It walks every cell of the blocks that a box meets, and on a GPU a
 * warp takes a block. A block gets its place in the buffer with its first insert. */
#ifndef FIELDMARK_DETAIL_INSERT_H
#define FIELDMARK_DETAIL_INSERT_H

#include <fieldmark/detail/body.h>
#include <fieldmark/detail/places.h>

/* The threads that share a sparse block, in code for this back end. */
#ifdef __CUDA_ARCH__
#define FM_BLOCK_SHARERS 32
#else
#define FM_BLOCK_SHARERS 1
#endif

enum { FM_BLOCK_UNCLAIMED = -1, FM_BLOCK_BEING_CLAIMED = -2 };

#ifdef __CUDACC__
/* The block that this thread's warp has claimed. */
static __device__ __forceinline__ volatile int32_t *fm_warp_block() {
  __shared__ int32_t blocks[FM_BLOCK_THREADS / FM_WARP_THREADS];
  return &blocks[threadIdx.x / FM_WARP_THREADS];
}
#endif

FM_INLINE int32_t fm_claim_block(fm_cell it) {
  const fm_sparse_job *job = &it.launch->sparse;
  const int64_t block = fm_atomic_add_i64(job->insert.claimed, 1);
  if (block >= job->insert.capacity) return job->insert.capacity;
  job->insert.keys[block] = fm_sparse_key(&job->view, it.z, it.y, it.x);
  return (int32_t)block;
}

FM_INLINE int64_t fm_insert_cell(fm_cell it) {
  fm_insertion *own = it.insertion;
  if (!own->is_usual && own->block < 0) {
#ifdef __CUDA_ARCH__
    volatile int32_t *shared = fm_warp_block();
    int32_t *claim = const_cast<int32_t *>(shared);
    const unsigned together = __activemask();
    const bool leads = threadIdx.x % FM_WARP_THREADS == __ffs(together) - 1;
    if (leads && atomicCAS(claim, FM_BLOCK_UNCLAIMED, FM_BLOCK_BEING_CLAIMED) == FM_BLOCK_UNCLAIMED)
      atomicExch(claim, fm_claim_block(it));
    __syncwarp(together);
    while ((own->block = *shared) < 0) __nanosleep(100);
#else
    own->block = fm_claim_block(it);
#endif
  }
  own->is_inserted = true;
  return own->is_usual ? own->block * INT64_C(512) + own->cell
                       : (int64_t)own->block << it.launch->sparse.view.bits | own->cell;
}

/* A thread's walk over its cells of a block. */
typedef struct fm_insert_walk {
  fm_insertion insertion;
  int32_t origin[3], sharer, cells;
  uint32_t word;  /* of the mask: sharer k gathers word k of every 32 */
  bool is_inside; /* whether all the block lies in the box */
} fm_insert_walk;

/* A launch has fewer than 2^32 blocks, so it divides in 32 bits. */
FM_INLINE fm_insert_walk fm_insert_walk_of(const fm_sparse_job *job, int64_t item) {
  fm_insert_walk w = {{FM_BLOCK_UNCLAIMED, 0, false, false},
                      {0, 0, 0},
                      (int32_t)item & (FM_BLOCK_SHARERS - 1),
                      1 << job->view.bits,
                      0,
                      true};
  const uint32_t number = (uint32_t)((uint64_t)item / FM_BLOCK_SHARERS);
  const uint32_t *places = job->insert.places, row = number / places[1], plane = row / places[0];
  const uint32_t place[] = {plane, row - plane * places[0], number - row * places[1]};
  if (!job->insert.claimed) w.insertion.block = (int32_t)number + job->insert.first_block;
  for (int axis = 0; axis < 3; axis++) {
    const int32_t shift = job->view.shift[axis];
    w.origin[axis] = ((job->begin[axis] >> shift) + (int32_t)place[axis]) << shift;
    w.is_inside &=
        w.origin[axis] >= job->begin[axis] && w.origin[axis] + (1 << shift) <= job->end[axis];
  }
  w.is_inside &= w.cells >= FM_BLOCK_SHARERS;
#ifdef __CUDA_ARCH__
  if (w.sharer == 0) *fm_warp_block() = w.insertion.block;
  __syncwarp();
#endif
  return w;
}

/* Whether the block has the default 8x8x8 cells, lies in the box and has its place. On a GPU there
 * is a second copy of the loop for that, with half the instructions. */
FM_INLINE bool fm_insert_walk_is_usual(const fm_sparse_job *job, const fm_insert_walk *w) {
  if (FM_BLOCK_SHARERS == 1) return false;
  const fm_sparse_view *view = &job->view;
  return w->is_inside && w->insertion.block >= 0 && view->ndim == 3 && view->bits == 9 &&
         view->shift[1] == 3 && view->shift[2] == 3;
}

/* Moves to this thread's cell from `first` on, and says whether that lies in the box. */
FM_INLINE bool fm_insert_walk_to(const fm_sparse_job *job, fm_insert_walk *w, bool is_usual,
                                 int32_t first, int32_t *at) {
  const int32_t cell = first + w->sharer;
  const int32_t usual[] = {first >> 6, (first >> 3 & 7) + (w->sharer >> 3), w->sharer & 7};
  bool is_in_box = cell < w->cells;
  for (int axis = 0; axis < 3; axis++) {
    at[axis] = w->origin[axis] + (is_usual ? usual[axis] : fm_sparse_place(&job->view, cell, axis));
    is_in_box &= at[axis] >= job->begin[axis] && at[axis] < job->end[axis];
  }
  w->insertion.cell = cell;
  w->insertion.is_usual = is_usual;
  w->insertion.is_inserted = false;
  return is_usual || w->is_inside || is_in_box;
}

FM_INLINE void fm_insert_note(const fm_sparse_job *job, fm_insert_walk *w, int32_t first) {
#ifdef __CUDA_ARCH__
  (void)job;
  const uint32_t word = __ballot_sync(~0U, w->insertion.is_inserted);
  if (w->sharer == (first >> 5 & 31)) w->word = word;
#else
  if (!w->insertion.is_inserted) return;
  w->word = 1U << (first & 31);
  job->insert.masks[(int64_t)w->insertion.block * job->view.words + first / 32] |= w->word;
#endif
}

/* After up to 32 words of cells, from `first` on. */
FM_INLINE void fm_insert_store_mask(const fm_sparse_job *job, fm_insert_walk *w, int32_t first) {
#ifdef __CUDA_ARCH__
  __syncwarp();
  const int64_t first_word = (int64_t)*fm_warp_block() * job->view.words + first / 32;
  if (w->word) job->insert.masks[first_word + w->sharer] = w->word;
#else
  (void)first;
#endif
  if (w->word && !job->insert.claimed)
    job->insert.keys[w->insertion.block] =
        fm_sparse_key(&job->view, w->origin[0], w->origin[1], w->origin[2]);
  w->word = 0;
}

#ifdef __CUDA_ARCH__
#define FM_INSERT_UNROLL _Pragma("unroll 4")
#else
#define FM_INSERT_UNROLL
#endif

#define FM_INSERT_VISIT(body, job, args, how, is_usual, first)                                     \
  {                                                                                                \
    int32_t fm_at[3];                                                                              \
    const int fm_ndim = (is_usual) ? 3 : (job)->sparse.view.ndim;                                  \
    if (fm_insert_walk_to(&(job)->sparse, &fm_walk, is_usual, first, fm_at))                       \
      body(fm_sparse_cell_of(job, how, fm_ndim, -1, fm_at, &fm_walk.insertion), args);             \
    fm_insert_note(&(job)->sparse, &fm_walk, first);                                               \
  }

/* Runs `body` for one thread's cells of one block. */
#define FM_RUN_INSERTS(body, job, args, how, item)                                                 \
  {                                                                                                \
    fm_insert_walk fm_walk = fm_insert_walk_of(&(job)->sparse, item);                              \
    if (fm_insert_walk_is_usual(&(job)->sparse, &fm_walk)) {                                       \
      FM_INSERT_UNROLL                                                                             \
      for (int32_t fm_first = 0; fm_first < 8 * 8 * 8; fm_first += FM_BLOCK_SHARERS)               \
        FM_INSERT_VISIT(body, job, args, how, true, fm_first)                                      \
      fm_insert_store_mask(&(job)->sparse, &fm_walk, 0);                                           \
    } else {                                                                                       \
      for (int32_t fm_part = 0; fm_part < fm_walk.cells; fm_part += 1024) {                        \
        const int32_t fm_end = fm_part + (fm_walk.cells < 1024 ? fm_walk.cells : 1024);            \
        for (int32_t fm_first = fm_part; fm_first < fm_end; fm_first += FM_BLOCK_SHARERS)          \
          FM_INSERT_VISIT(body, job, args, how, false, fm_first)                                   \
        fm_insert_store_mask(&(job)->sparse, &fm_walk, fm_part);                                   \
      }                                                                                            \
    }                                                                                              \
  }

#endif
