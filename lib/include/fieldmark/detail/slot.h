/* A slot as a kernel gets it, and the faults that its accesses can raise. */
#ifndef FIELDMARK_DETAIL_SLOT_H
#define FIELDMARK_DETAIL_SLOT_H

#include <fieldmark/portable.h>
#include <fieldmark/type.h>

/* Each kind of addressing serves the layouts of those before it too. */
typedef enum fm_addressing {
  FM_ADDRESS_DENSE,   /* consecutive elements are adjacent scalars: SoA */
  FM_ADDRESS_STRIDED, /* AoS, or any view without a tile */
  FM_ADDRESS_TILED    /* AoSoA */
} fm_addressing;

/* One view, cut down for a launch. Kernels may read `count`, `rows`, `columns` and `type`. */
typedef struct fm_slot {
  char *data; /* of a reduction: its partial results, one for each thread block */
  int64_t stride, row_stride, column_stride, tile_jump;
  int64_t count, rows, columns;
  int32_t first, step;
  fm_type type;
  int16_t tile_shift, read_only;
} fm_slot;

/* The address of a scalar of `size` bytes. Unchecked. */
FM_INLINE void *fm_slot_at(const fm_slot *s, fm_addressing addressing, int64_t i, int64_t row,
                           int64_t column, size_t size) {
  char *component = s->data + row * s->row_stride + column * s->column_stride;
  if (addressing == FM_ADDRESS_DENSE) return component + i * (int64_t)size;
  if (addressing == FM_ADDRESS_STRIDED) return component + i * s->stride;
  const int64_t j = s->first + i * s->step;
  return component + j * s->stride + (j >> s->tile_shift) * s->tile_jump;
}

/* The first bad access of queued work, in memory that both the host and the device reach. */
typedef struct fm_fault {
  int32_t kind, slot;
  int64_t value, limit;
  uint64_t sink; /* where a bad access lands instead */
} fm_fault;

enum {
  FM_FAULT_SLOT = 1,
  FM_FAULT_INDEX,
  FM_FAULT_ROW,
  FM_FAULT_COLUMN,
  FM_FAULT_SIZE,
  FM_FAULT_READ_ONLY,
  FM_FAULT_LIST,
  FM_FAULT_UNDECLARED,
  FM_FAULT_NO_NEIGHBOURS,
  /* In these, the value is the particle. */
  FM_FAULT_OFF_PATCH,
  FM_FAULT_NO_POSITION,
  FM_FAULT_LEFT_CELL,
  /* In these, the value is the offset as fm_offset_pack gives it, and the limit the type used. */
  FM_FAULT_TYPE,
  FM_FAULT_REACH,
  FM_FAULT_COMPONENT /* the value is the row, and the limit the column */
};
enum { FM_FAULT_IN_TABLE = INT32_MIN, FM_FAULT_IN_MASK }; /* in place of a slot */

typedef struct fm_fault_line {
  fm_fault *fault;
  int32_t *claim; /* in the back end's own memory, where atomics work */
} fm_fault_line;

/* Inlined at every access, this would double the time that a kernel takes to compile. */
#ifdef __CUDACC__
static __host__ __device__ __noinline__
    __attribute__((unused))
#else
static
    __attribute__((noinline, cold, unused))
#endif
    void
    fm_fault_record(fm_fault_line line, int kind, int slot, int64_t value, int64_t limit) {
  if (fm_atomic_max_i32(line.claim, 1) == 0) {
    line.fault->slot = slot;
    line.fault->value = value;
    line.fault->limit = limit;
    line.fault->kind = kind;
  }
}

FM_INLINE void *fm_fault_raise(fm_fault_line line, int kind, int slot, int64_t value,
                               int64_t limit) {
  fm_fault_record(line, kind, slot, value, limit);
  return &line.fault->sink;
}

#endif
