/* The one description of a kernel, which verify, bench, run and list all read. */
#ifndef FIELDMARK_KERNEL_H
#define FIELDMARK_KERNEL_H

#include <fieldmark/case.h>
#include <fieldmark/fieldmark.h>
#include <fieldmark/sharing.h>

typedef enum fm_role { FM_ROLE_IN = 1, FM_ROLE_OUT = 2, FM_ROLE_IN_PLACE = 3 } fm_role;

/* Inputs are a hash of the seed, the array's name and the global index. */
typedef enum fm_input {
  FM_INPUT_BITS = 0,        /* any bit pattern */
  FM_INPUT_RANGE = 1,       /* floats in [low, high); integers get any bit pattern */
  FM_INPUT_WIDE = 2,        /* either sign, at every scale that its type and 2^-8 to 2^72 allow */
  FM_INPUT_PERMUTATION = 3, /* each index of the array once */
  FM_INPUT_ONE_BYTE = 4,    /* one random byte, repeated through each scalar */
  FM_INPUT_TIES = 5 /* floats of 2^-27 to 2^17, many on or beside the midpoint of two halves */
} fm_input;

/* A float passes within the sum of these of the reference; with all zero it must match bit for
 * bit, as integers always must. `relative` scales the magnitude that the reference gives for the
 * element, or else the expected value. For halves, see fm_ref_store. */
typedef struct fm_bound {
  double ulps, absolute, relative;
} fm_bound;

enum {
  FM_ARRAY_PLACED = 1,       /* the kernel allocates it, and `place` says where it is */
  FM_ARRAY_OWNS_PADDING = 2, /* the kernel may write the padding of its records, or its grid */
  FM_ARRAY_MOVES = 4,        /* the run may free this input, or allocate this output */

  /* For an input in a grid; an output's ghosts can be used too. With one of the first three, ghosts
     beyond a fixed edge hold zeros. */
  FM_ARRAY_GHOSTS_GIVEN = 8,   /* its ghosts hold their images, and must stay so */
  FM_ARRAY_GHOSTS_FILLED = 16, /* they start wrong, and must end as their images */
  FM_ARRAY_GHOSTS_USED = 32,   /* they start poisoned, and may end as anything */
  FM_ARRAY_ONLY_FACES = 64,    /* edges and corners are left out, and must stay unchanged */

  /* It has no memory. As an input, which `refine` writes, it tells the reference what `setup` has
   * built. As an output, it lists the cells that a sparse grid must end with. */
  FM_ARRAY_STRUCTURE = 128,

  /* For a kernel with `sharing`. */
  FM_ARRAY_REFINED = 256,     /* its `refine` reworks this input */
  FM_ARRAY_NAMED_SHARE = 512, /* its `name_share` says what a rank holds of it */

  /* An entry of particles. Up to 8 such arrays come first, and start with the position: 3 f32, in
   * units of cells. If they are in place and move, a particle may end as any element on the rank
   * that owns its cell. The reference gives its record under its old number. */
  FM_ARRAY_PARTICLES = 1024,
  FM_ARRAY_SORTED = 2048, /* they end in the order of their patches and cells */
  FM_ARRAY_LISTED = 4096  /* and with cell lists */
};

/* An input and an output may share a name. */
typedef struct fm_array {
  char name[16];
  fm_role role;
  fm_type type;
  fm_space space; /* for an array that the harness allocates */
  unsigned flags;
  fm_input input;
  int ndim;
  int64_t shape[FM_MAX_DIMS]; /* global */
  double low, high;
  fm_bound bound;
  int64_t reserved[4];
} fm_array;

#define FM_MAX_ARRAYS (2 * FM_MAX_ENTRIES + 8)

/* What a case computes. It starts zeroed. */
typedef struct fm_problem {
  double useful_bytes; /* each input read once and each output written once */
  double flops;
  double trips; /* operations that each wait for the last: the time of one is shown as a latency */
  double extra_bytes; /* memory beyond the arrays themselves */
  /* If not 0, a run takes this many steps of its in-place arrays. The reference and the bounds are
   * then those of one step, and any other outputs are the last step's. */
  int64_t steps;
  bool sums;       /* also check it exactly, on small integers */
  bool is_fused;   /* whether several steps share a pass over memory, and so may pass the ceiling */
  bool host_paced; /* the host's own time counts, as for allocation or a call that blocks */
  bool rereads;    /* whether it passes over its arrays many times, which the cache may serve */
  int array_count;
  fm_array array[FM_MAX_ARRAYS];
} fm_problem;

/* Where a box of an array lies, in the terms of the documented layouts. The checker works out every
 * address from these by itself. */
typedef struct fm_placement {
  void *base;                  /* the start of memory from the run's context */
  int64_t origin[FM_MAX_DIMS]; /* the box; it is the whole array unless `place` changes it */
  int64_t extent[FM_MAX_DIMS];

  /* Without a record: `base` holds a packed parent. Index i of the box is its index
   * first + i * step. They start as the box itself. */
  int64_t parent[FM_MAX_DIMS], first[FM_MAX_DIMS], step[FM_MAX_DIMS];

  /* With `starts`: a box of one axis is cut into `rows`, which lie `pitch` scalars apart. Row r
   * holds its indices [starts[r], starts[r + 1]). */
  const int64_t *starts;
  int64_t rows, pitch;

  /* With a record: `base` is the buffer of a field, and the box starts at element first[0] of
   * `entry`.
   */
  const fm_record *record;
  fm_layout layout;
  int lanes, entry;
  int64_t capacity;

  /* With a grid too: that field is its storage, and the box starts first[axis] cells from the
   * origin of `patch`. The array's axes from `first_axis` on are the grid's, and then any of the
   * entry's. `twin` may be the storage of a grid like it, which the kernel is free to write. */
  const fm_geometry *grid;
  const fm_patch *patches; /* this rank's */
  int patch, first_axis, row_alignment;
  void *twin;

  /* Or with a sparse grid: the array has an axis for the active cells, and then any rows and
   * columns. `cells` is the array that lists all ranks' in C order. Absent cells are zero. `grid`
   * gives the shape and the boundaries. `twin_entry`, unless it is `entry`, is one whose active
   * cells the kernel is free to write. */
  const fm_sparse_view *sparse;
  int cells, twin_entry;
} fm_placement;

/* A case that is set up. All its memory must come from `ctx`, which puts guard bands around it. */
struct fm_run {
  fm_context *ctx;
  const fm_case *c;
  const fm_problem *problem;
  const fm_view *array; /* packed views of the arrays that the harness allocates, by position */
  void *state;          /* `state_bytes` zeroed bytes */
  int rank, ranks;      /* 0 and 1 unless the kernel is distributed */
  const fm_comm *comm;  /* then those ranks, or NULL for a lone process */
  int64_t steps;        /* to take from where the last run ended; the checks vary it */
  int boxes;            /* of each placed array on this rank; 1 unless `setup` changes it */

  /* For FM_ARRAY_PARTICLES, `setup` names them and a grid with their patches. Their arrays are
   * placed in their field, and have a box on every rank, even if that is empty. */
  fm_particles *particles;
  const fm_grid *particle_grid;
};

typedef struct fm_solver fm_solver;

struct fm_kernel {
  size_t size;
  const char *name;
  const char *summary;
  const char *impls;    /* any names, such as "tuned,plain"; the first is the default */
  const fm_axis *axes;  /* ends with a zeroed one */
  const char *examples; /* more cases for `verify`: lines of AXIS=V,V settings */
  const char *large;    /* likewise, for `verify --large` */
  bool distributed;     /* whether the ranks share the arrays, or each runs the whole case */
  size_t state_bytes;

  /* Fills in the problem without allocating. FM_ERROR_ARGUMENT leaves the case out as senseless,
   * and FM_ERROR_FORMAT or FM_ERROR_IO is for a file that an axis names. */
  fm_status (*describe)(const fm_case *c, fm_problem *problem);

  /* Queues the work once. This alone is timed. */
  fm_status (*run)(fm_run *run);

  /* The rest are optional. `setup` may read structure but not values, which arrive later; it skips
   * the case with FM_ERROR_UNSUPPORTED or FM_ERROR_MEMORY. `teardown` follows a failed one too. */
  fm_status (*setup)(fm_run *run);
  void (*teardown)(fm_run *run);
  void (*place)(const fm_run *run, int array, int box, fm_placement *placement);

  /* Reworks a generated input, whole and packed, where random values would test too little. A
   * kernel with `sharing` has its own there. */
  void (*refine)(const fm_case *c, int array, uint64_t seed, void *data);

  /* Undoes a run's changes of structure, before each run. The harness then writes the inputs. */
  fm_status (*reset)(fm_run *run);

  const fm_solver *solver; /* for the calls of solver.h */

  /* With it, the reference of a distributed kernel works on each rank's share. Without it, every
   * rank holds and computes the whole. */
  const fm_sharing *sharing;
};

/* Adds an array and returns it, for its other members to be set. Floats get inputs in [-1, 1) if
 * `input` is FM_INPUT_RANGE. Past FM_MAX_ARRAYS, FM_MAX_DIMS or the room for its name, the case
 * fails. */
FM_API fm_array *fm_problem_add(fm_problem *problem, const char *name, fm_role role, fm_type type,
                                int ndim, const int64_t *shape);

/* The bytes that an array holds. */
FM_API double fm_array_bytes(const fm_array *array);

/* The most by which one rounding to a float type changes a value, relative to it. Arithmetic on
 * halves has the roundoff of their fm_compute_type. */
FM_INLINE double fm_roundoff(fm_type type) {
  if (fm_type_is_half(type)) return type == FM_F16 ? 0x1p-11 : 0x1p-8;
  return type == FM_F32 ? 0x1p-24 : 0x1p-53;
}

#endif
