/* The tables that the planners write and the back ends execute. A step is one launch.
 *
 * All strides are in bytes, and in every list of axes the first varies fastest. A vector is an
 * aligned 16 bytes of memory. An image is a block's copy, in shared memory or cache, of what it
 * reads or writes; a byte's place in an image equals its address modulo 16, so vectors move whole.
 */
#ifndef FMI_STEP_H
#define FMI_STEP_H

#include "core/arithmetic.h"

#include <fieldmark/detail/body.h>
#include <fieldmark/reduce.h>
#include <fieldmark/scalar.h>

enum {
  FMI_MAX_AXES = FM_MAX_DIMS + 3, /* a tile on either side, and the bytes of a scalar */
  FMI_VECTOR = FM_VECTOR_BYTES,
  FMI_WARP = FM_WARP_THREADS,
  FMI_THREADS = FM_BLOCK_THREADS,
  FMI_MANY_RUNS = 7, /* from this many runs of spans or columns on, a warp takes whole ones */
  FMI_VECTORS_PER_THREAD = 4,
  FMI_TRIPS = 8,           /* units that a thread moves for each index that it decodes */
  FMI_SECTOR = 32,         /* memory writes less than this by reading it first */
  FMI_INLINE_TABLE = 4032, /* a larger table does not fit in a kernel's parameters */
  FMI_INLINE_RECORDS =
      1792 /* every block reads all of its table, which must stay in the constant cache */
};

/* What one access moves: raw bytes if the types are equal, else one converted scalar. */
typedef struct fmi_unit {
  fm_type dst_type, src_type;
  int32_t dst_size, src_size;
} fmi_unit;

typedef struct fmi_walk_axis {
  int64_t dst, src;
  fm_divisor extent;
} fmi_walk_axis;

/* An item moves several units along one axis, whose extent in the walk is the number of groups
 * G: group g takes the indices g, g + G, ... that are below `extent`. */
typedef struct fmi_loop {
  int64_t dst, src; /* between two of an item's units */
  int32_t axis;
  uint32_t extent, groups;
} fmi_loop;

/* Memory to memory, with no image. In rows, axis 0 counts the vectors of a row of `run` bytes, from
 * its destination rounded down to `grain`, and an item moves up to FMI_VECTORS_PER_THREAD of them.
 * Otherwise `run` is 0 and an item moves up to FMI_TRIPS units. */
typedef struct fmi_part {
  char *dst;
  const char *src;                 /* NULL to store `pattern` */
  const char *src_begin, *src_end; /* wide loads stay within these */
  const char *dst_end;
  uint64_t pattern;
  int64_t run;
  fmi_loop loop;
  fmi_unit unit;
  int32_t grain, load_width; /* rows: source vectors are aligned to `load_width` */
  int32_t has_gaps;          /* rows: whether they share sectors with bytes that are not written */
  uint32_t items, first_block;
  int32_t ndim;
  fmi_walk_axis axis[FMI_MAX_AXES];
} fmi_part;

/* How a block's threads cover a box. An item decodes its index once and then makes trips along the
 * loop axis, on which `axis` counts groups: the first `longer` groups make `more` trips more. */
typedef struct fmi_sweep {
  int32_t ndim, loop_axis;
  uint32_t items, trips, longer, more;
  int32_t near_step;
  int64_t far_step;
  struct {
    int64_t far;  /* in memory; for a shuffle, in the destination's image */
    int32_t near; /* in the image; for a shuffle, the source's */
    fm_divisor extent;
  } axis[FMI_MAX_AXES + 1];
} fmi_sweep;

/* One side of a brick: runs of contiguous memory. Axis 0 of the sweep counts the vectors of a run,
 * from its start rounded down; a back end without lanes takes a run as one large vector. */
typedef struct fmi_brick_side {
  int32_t start, run, vector_bytes;
  int32_t vector_step; /* how far into its run an item moves with each trip */
  int32_t whole;       /* whether every vector is full */
  int64_t reach;       /* from the brick's lowest address to past its highest */
  fmi_sweep sweep;
} fmi_brick_side;

/* What a shuffle takes at a time: a unit, the narrow units of a word of the source, or 4x4 bytes.
 */
typedef enum fmi_shuffle_kind { FMI_UNITS, FMI_WORDS, FMI_QUADS } fmi_shuffle_kind;

/* A block loads a brick's source image, shuffles it into the destination image, and stores that.
 * The last brick of an axis moves back to end at the edge, so that every brick is whole. */
typedef struct fmi_bricks {
  char *dst; /* the lowest address of the first brick, on either side */
  const char *src;
  const char *src_begin, *src_end;
  fmi_unit unit;
  fmi_brick_side in, out;
  /* Whether bricks overlap by a sector along grid axis 0. Each then leaves the sectors that its
   * runs only touch to its neighbour, because writing part of a sector is slow. */
  int32_t trims;
  int32_t has_gaps; /* whether the destination shares sectors with bytes that are not written */
  fmi_sweep
      ends; /* of the destination's runs, whose vectors may be partial; axis 0 is first or last */

  int32_t grid_ndim;
  struct {
    int64_t edge, last, dst, src;
    fm_divisor bricks;
  } grid[FMI_MAX_AXES];
  fm_divisor band, bands; /* blocks take `band` bricks of axis 0, then axis 1, and so on */

  fmi_sweep shuffle;
  int32_t src_origin;
  fmi_shuffle_kind moves;
  int32_t dst_steps[4]; /* words: 1 to 4 times the shuffle's step, which a store can add for free */
  int32_t quad_dst, quad_src; /* the pitches of a quad's rows */
} fmi_bricks;

/* Contiguous memory that a chunk of records reads or writes. With c = first + the chunk's number,
 * it starts at base + c * step + (c >> shift) * jump. It stands for `count` like it, each a pitch
 * after the last, which keeps a table within the constant cache. */
typedef struct fmi_span {
  char *base;
  int64_t step, jump, pitch;
  int32_t first, shift, image, bytes;
  int32_t count, image_pitch;
} fmi_span;

/* With j = first + i, a chunk's element i is at offset + j * stride + (j >> shift) * jump. */
typedef struct fmi_column_side {
  int32_t offset, stride, jump, pitch;
  int32_t step; /* to the element 32 on, within a stretch */
  int16_t first, shift;
} fmi_column_side;

/* One scalar component of the records, or `count` of them, each a pitch after the last. */
typedef struct __attribute__((aligned(8))) fmi_column {
  fmi_column_side dst, src;
  fmi_unit unit;
  int32_t count;
  int32_t merged; /* each unit is 2^merged neighbouring elements, and the sides count such units */
} fmi_column;

/* A block loads the spans of one chunk of records, moves each column between the images, and
 * stores. Followed in memory by the load spans, the store spans and the columns. */
typedef struct __attribute__((aligned(8))) fmi_records {
  int32_t chunk, loads, stores, columns;
  uint32_t chunks;
  int32_t repeat;           /* chunks that a block stores from one image of a constant source */
  int32_t dst_image, clear; /* where that image starts, and whether it has padding to zero */
  int32_t src_swizzle, dst_swizzle; /* where an image's strides crowd a few banks: the lowest
                                       address bit that tells its records apart; otherwise 0 */
  int32_t image_bytes;
  int32_t stretch; /* elements within which steps of 32 are the same in every column */
} fmi_records;

typedef enum fmi_strategy { FMI_DIRECT, FMI_BRICKS, FMI_RECORDS, FMI_DMA } fmi_strategy;

typedef struct fmi_step {
  fmi_strategy strategy;
  uint32_t blocks;
  int32_t image_bytes;
  int32_t parts;    /* FMI_DIRECT and FMI_DMA: the table is an array of fmi_part */
  int32_t converts; /* whether any unit does */
  int64_t bytes;    /* written */
  void *table;
  int64_t table_bytes;
  void *device_table; /* a copy of a table too large to go inline */
} fmi_step;

/* Moves element i of `listed` to or from element index[i] of `picked`. */
typedef struct fmi_indexed {
  fm_view listed, picked, index; /* one-dimensional */
  int32_t scatters, width;
  int32_t inner_first; /* whether an element's units lie closer together than the elements */
  uint32_t units;
  int32_t ndim;
  fmi_walk_axis axis[FMI_MAX_AXES]; /* the units of one element */
} fmi_indexed;

/* Chooses among the elements of a list. Each word covers 2^shift of them, from its lowest bit. */
typedef struct fmi_mask {
  const uint32_t *words;
  int32_t shift;
} fmi_mask;

/* A bit for element i and each that follows it in its word. */
FM_INLINE uint32_t fmi_mask_from(fmi_mask mask, int64_t i) {
  return mask.words[i >> mask.shift] >> (i & ((1 << mask.shift) - 1));
}

/* The chosen scalars of the list `a`, or their products with those of `b` if that has data. */
typedef struct fmi_masked_list {
  fmi_mask mask;
  fm_slot a, b;
  int32_t has_vectors; /* whether both are made of whole vectors, each within one word */
} fmi_masked_list;

/* Reduces part.dst, or its products with part.src, to one result for each block. If `list` has a
 * mask, it reduces that instead. */
typedef struct fmi_reduction {
  fmi_part part;
  fmi_masked_list list;
  fm_op op;
  fm_type type, result_type;
  uint32_t blocks;
  fm_scalar identity;
  char *results;
} fmi_reduction;

FM_INLINE bool fmi_unit_converts(fmi_unit unit) {
  return unit.dst_type != unit.src_type;
}

typedef struct fmi_offsets {
  int64_t dst, src;
} fmi_offsets;

/* Unrolled, a loop over axes reads a kernel's parameters as operands, which is far cheaper than
 * indexing them. */
#ifdef __CUDA_ARCH__
#define FMI_UNROLL _Pragma("unroll")
#else
#define FMI_UNROLL
#endif

/* Adds up axes [from, ndim) of an item, and notes its index on the axis `watch`. */
FM_INLINE fmi_offsets fmi_walk(const fmi_walk_axis *axis, int from, int ndim, uint32_t item,
                               int watch, uint32_t *watched) {
  fmi_offsets at = {0, 0};
  FMI_UNROLL
  for (int k = from; k < FMI_MAX_AXES; k++) {
    if (k >= ndim) break;
    uint32_t index = fm_divide(&item, axis[k].extent);
    at.dst += index * axis[k].dst;
    at.src += index * axis[k].src;
    if (k == watch) *watched = index;
  }
  return at;
}

/* A block stores a run from its start rounded up to its end rounded down, by these masks. */
typedef struct fmi_trim {
  int32_t head, tail;
} fmi_trim;

typedef struct fmi_brick_place {
  fmi_offsets origin;
  fmi_trim trim;
  bool exists; /* the last band may reach past the edge */
} fmi_brick_place;

FM_INLINE fmi_brick_place fmi_brick_place_of(const fmi_bricks *bricks, uint32_t block) {
  fmi_brick_place at = {{0, 0}, {0, 0}, true};
  if (!bricks->grid_ndim) return at;
  uint32_t first = fm_divide(&block, bricks->band);
  FMI_UNROLL
  for (int k = 1; k < FMI_MAX_AXES; k++) {
    if (k >= bricks->grid_ndim) break;
    int64_t start = fm_divide(&block, bricks->grid[k].bricks) * bricks->grid[k].edge;
    start = fmi_min(start, bricks->grid[k].last);
    at.origin.dst += start * bricks->grid[k].dst;
    at.origin.src += start * bricks->grid[k].src;
    if (k == 1) first += fm_divide(&block, bricks->bands) * bricks->band.value;
  }
  const int64_t start = fmi_min(first * bricks->grid[0].edge, bricks->grid[0].last);
  at.origin.dst += start * bricks->grid[0].dst;
  at.origin.src += start * bricks->grid[0].src;
  at.exists = first < bricks->grid[0].bricks.value;
  if (bricks->trims && first > 0) at.trim.head = FMI_SECTOR - 1;
  if (bricks->trims && first + 1 < bricks->grid[0].bricks.value) at.trim.tail = FMI_SECTOR - 1;
  return at;
}

typedef struct fmi_sweep_item {
  int64_t far;
  int32_t near, first; /* `first` is its index on axis 0 */
  int32_t trips;
} fmi_sweep_item;

FM_INLINE fmi_sweep_item fmi_sweep_decode(const fmi_sweep *sweep, uint32_t item) {
  fmi_sweep_item at = {0, 0, 0, (int32_t)sweep->trips};
  FMI_UNROLL
  for (int k = 0; k <= FMI_MAX_AXES; k++) {
    if (k > 0 && k >= sweep->ndim) break;
    uint32_t index = fm_divide(&item, sweep->axis[k].extent);
    at.far += index * sweep->axis[k].far;
    at.near += (int32_t)index * sweep->axis[k].near;
    if (k == 0) at.first = (int32_t)index;
    if (k == sweep->loop_axis && index < sweep->longer) at.trips += (int32_t)sweep->more;
  }
  return at;
}

FM_INLINE const fmi_span *fmi_records_spans(const fmi_records *records) {
  return (const fmi_span *)(records + 1);
}

FM_INLINE const fmi_column *fmi_records_columns(const fmi_records *records) {
  return (const fmi_column *)(fmi_records_spans(records) + records->loads + records->stores);
}

FM_INLINE char *fmi_span_at(const fmi_span *span, uint32_t chunk) {
  int64_t c = (int64_t)span->first + chunk;
  return span->base + c * span->step + (c >> span->shift) * span->jump;
}

FM_INLINE bool fmi_spans_move_alike(const fmi_span *a, const fmi_span *b) {
  return a->step == b->step && a->jump == b->jump && a->first == b->first && a->shift == b->shift;
}

FM_INLINE int32_t fmi_column_at(fmi_column_side side, int32_t i) {
  int32_t j = side.first + i;
  return side.offset + j * side.stride + (j >> side.shift) * side.jump;
}

/* As fm_view_at for a one-dimensional view, with a shift in place of its division. */
FM_INLINE char *fmi_element_at(const fm_view *view, int64_t i) {
  if (!view->tile.lanes) return (char *)view->data + i * view->stride[0];
  int64_t j = view->tile.first + i * view->tile.step;
#ifdef __CUDA_ARCH__
  int shift = __ffsll(view->tile.lanes) - 1;
#else
  int shift = __builtin_ctzll((uint64_t)view->tile.lanes);
#endif
  return (char *)view->data + (j >> shift) * view->tile.stride +
         (j & (view->tile.lanes - 1)) * view->stride[0];
}

/* Element i of a list of 32- or 64-bit integers. */
FM_INLINE int64_t fmi_index_at(const fm_view *index, int64_t i) {
  const char *at = fmi_element_at(index, i);
  if (fm_type_size(index->type) == 8) return *(const int64_t *)at;
  const uint32_t bits = *(const uint32_t *)at;
  return index->type == FM_I32 ? (int64_t)(int32_t)bits : (int64_t)bits;
}

#endif
