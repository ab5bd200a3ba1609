/* The inside of a plan. It keeps the caller's bindings, and makes a new launch from them for each
 * run, since a field may have grown or moved in between. */
#ifndef FMI_LAUNCH_PLAN_H
#define FMI_LAUNCH_PLAN_H

#include "launch/totals.h"

/* A slot's binding, as the plan keeps it. It borrows nothing but the grid or the field. */
typedef struct fmi_bound {
  fm_binding given; /* without its pointers to a name and to boundaries */
  int entry;        /* the index of the entry that was named */
  fm_boundaries boundaries;
} fmi_bound;

/* What an operation of the library, such as fm_stencil_plan, adds to its kernel: declarations with
 * the true reach, and fixed arguments. Those may point to `table`, which the plan owns. */
typedef struct fmi_operation {
  fm_declarations narrowed;
  void *table; /* in the context's space */
  _Alignas(8) char args[FM_MAX_ARGS_BYTES];
} fmi_operation;

struct fm_plan {
  fm_context *ctx;
  const fm_comm *comm;
  const fm_body *body;
  const fm_declarations *declared;
  fm_domain domain;
  bool is_over_particles; /* then its domain is elements, even with grids in its slots */
  fmi_bound bound[FM_MAX_SLOTS];
  int count;                       /* of slots */
  fmi_geometry *geometry;          /* of its dense grids, or NULL */
  fm_sparse *sparse[FM_MAX_SLOTS]; /* its sparse grids, each once */
  int sparse_count;

  fm_plan_options options; /* which point to the two copies below */
  fm_box box;
  fm_rows_view tables[FM_MAX_TABLES];

  bool is_operation;
  fmi_operation operation;

  /* A caller's graph may hold the addresses of these, so they last as long as the plan. */
  fmi_cuts cuts;
  FMI_LIST(char *) work_spaces; /* the last is in use, and at least twice the one before */
  int64_t work_bytes;
  fmi_totals totals;

  /* For the reductions that are not bound to a view, and that fm_plan_fetch reads. */
  fm_scalar *results;             /* by slot, in pinned memory */
  fmi_side_stream results_stream; /* waits for them, and not for work that is queued later */
  bool has_results;
  bool is_in_graph; /* whether a caller's graph may renew them at any time */

  struct fmi_stepper *stepper; /* from the first step on */
  char summary[480];
};

/* The field that holds a bound entry, or NULL for a view. */
const fm_field *fmi_bound_field(const fmi_bound *bound);

/* The slot that this one changes places with in a step, or itself. */
int fmi_plan_partner(const fm_plan *plan, int slot);

/* Begins, binds and checks a launch. With `is_swapped`, each slot gets its partner's binding. */
fm_status fmi_plan_bind(const char *who, fm_plan *plan, bool is_swapped, fmi_launch *launch);

/* Chooses that launch's frame. Only a dense grid uses the pass's `steps` and `wraps`. */
fm_status fmi_plan_shape(const fm_plan *plan, const fmi_pass *pass, fmi_launch *launch);

/* Chooses the frame for the plan's own options, and reserves the work space that it needs. */
fm_status fmi_plan_prepare(fm_plan *plan, fmi_launch *launch);

/* The pass that the options ask for. */
fmi_pass fmi_plan_pass(const fm_plan *plan);

/* Refuses wrong arguments. An operation takes none from the caller, and `args` gets its own. */
fm_status fmi_plan_args(const char *who, const fm_plan *plan, const void **args, size_t args_bytes);

/* The calls below are for reductions. */

/* Makes the plan's work space at least that large. */
fm_status fmi_plan_reserve(const char *who, fm_plan *plan, int64_t bytes);

/* An empty list of partial results, in that work space. */
fmi_partials fmi_plan_partials(const fm_plan *plan);

/* Allocates `results`, if the kernel has a reduction that is not bound to a view. */
fm_status fmi_plan_add_results(const char *who, fm_plan *plan);

/* Collective the first time, when it plans how the ranks' totals are combined. In a capture, it
 * refuses reductions that a graph cannot hold. */
fm_status fmi_plan_ready_totals(fm_plan *plan, const fmi_launch *launch);

/* fmi_totals_finish, into the plan's results. */
fm_status fmi_plan_reduce(fm_plan *plan, const fmi_launch *launch, fm_status status,
                          const fmi_partials *partials);

void fmi_plan_clear_reductions(fm_plan *plan);

#endif
