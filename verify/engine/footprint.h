/* A footprint is the memory that a kernel's placements point into. Finding it takes no time for
 * each element, as finding the boxes does, so it can be done around every call. */
#ifndef FMV_FOOTPRINT_H
#define FMV_FOOTPRINT_H

#include "engine/trial.h"

/* A block, or a part of one. */
typedef struct fmv_span {
  fmv_block *block;
  int64_t begin, end; /* within it */
  uint64_t layout;    /* a hash of where the arrays lie */
  bool is_part;       /* a sparse grid's table or mask, or where an output that moves has values */
  bool is_digested;   /* all but a block whose parts stand for it */
  bool is_sparse;

  /* What some array in it is. */
  bool is_given;   /* there before a call: an input, or the zeros of ghosts and absent cells */
  bool is_written; /* an output or in place, or one that moves */
  bool is_output;  /* an output that is neither in place nor moves */
  bool stays;      /* one that does not move */
} fmv_span;

struct fmv_footprint {
  fmv_span *at;
  int64_t count, room;
};

typedef struct fmv_digests {
  uint64_t read, written; /* of the spans that a call may only read, and of the others */
} fmv_digests;

/* Of the arrays that exist before a call, or after it. A footprint starts zeroed, and holds until
 * the kernel's code runs again. */
fm_status fmv_footprint_find(fmv_footprint *footprint, const fmv_trial *trial, bool after);
void fmv_footprint_clear(fmv_footprint *footprint);

/* Whether a block is in it, and a call may only read it. */
bool fmv_footprint_only_reads(const fmv_footprint *footprint, const fmv_block *block);

/* Reads all of it, and waits. */
fm_status fmv_footprint_digest(const fmv_footprint *footprint, fmv_arena *arena,
                               fmv_digests *digests);

/* Overwrites the outputs that the last call allocated. The next call may get the same memory, and
 * must not find its results there. */
fm_status fmv_footprint_wipe_moved(const fmv_footprint *footprint, fmv_arena *arena);

#endif
