/* The one way in which a kernel is run. A launch goes through four stages:
 *
 * 1. It is begun, and its slots are bound to views or entries (bind.c).
 * 2. The slots are checked against what the kernel declares (check.c).
 * 3. Its domain chooses a frame and the number of blocks (elements.c, dense.c or sparse.c).
 * 4. It is queued (run.c), and its reductions are finished (totals.c). */
#ifndef FMI_LAUNCH_H
#define FMI_LAUNCH_H

#include "core/context.h"
#include "grid/grid.h"

#include <fieldmark/plan.h>

/* The axes as frames number them. A grid of fewer than three dimensions lacks the first ones. */
enum { FMI_Z, FMI_Y, FMI_X };

/* What a slot is bound to. The view of an unbound slot is NULL. */
typedef struct fmi_operand {
  const fm_view *view;
  const fm_field *field; /* if it is an entry */
  const char *name;      /* of the entry */
  /* For a particle kernel: the particles that have the entry, or the patches of its grid. */
  const fm_particles *particles;
  const fmi_geometry *geometry;
} fmi_operand;

/* The index of an operand's entry within its field. */
static inline int64_t fmi_operand_entry(const fmi_operand *operand) {
  return operand->view - operand->field->views;
}

/* Whether the slot's elements need more than one stride to address them, as in AoSoA. */
static inline bool fmi_slot_has_tiles(const fm_slot *s) {
  return s->tile_jump || s->first || s->step != 1;
}

enum { FMI_NO_SLOT = -1 };

/* The slot of the input that an output becomes after a time step, or FMI_NO_SLOT. */
static inline int fmi_slot_it_becomes(const fm_declaration *d) {
  return d->becomes - 1;
}

/* Whether the domain is made of cells, of a dense grid or a sparse one. */
static inline bool fmi_domain_is_grid(fm_domain domain) {
  return domain >= FM_OVER_CELLS;
}

typedef struct fmi_launch {
  const char *who; /* the public function, which errors name */
  fm_context *ctx;
  const fm_body *body;
  fmi_operand operand[FM_MAX_SLOTS];
  int table_count;
  bool is_plain;       /* whether the options force the scalar frame, without staging */
  bool by_component;   /* whether the body takes scalars, and runs once for each component */
  fmi_cuts *held_cuts; /* where its plan keeps the tables of bricks, or NULL */

  /* These are set by fmi_launch_check. */
  const fm_body_variant *variant;
  const fm_declarations *declared; /* NULL if it declares nothing */
  const fm_cuda_body *cuda;        /* NULL on the host */
  const fm_particles *particles;   /* of a particle kernel */

  /* These are set by the domain. If the shape has no blocks, there is nothing to run. */
  fm_frame frame;
  const char *reason; /* for that frame, as fm_plan_summary gives it */
  fm_cuda_shape shape;
  int64_t tail; /* elements after the last whole vector, which a second launch takes */

  fm_job job;
} fmi_launch;

/* Refuses a kernel that is NULL, or was compiled with the headers of another version. */
fm_status fmi_body_check(const char *who, const fm_body *body);

/* Starts a launch with no slots. It refuses such a kernel too, and one of another domain. */
fm_status fmi_launch_begin(const char *who, fm_context *ctx, const fm_body *body, fm_domain domain,
                           fmi_launch *launch);

/* The launch borrows the view. */
fm_status fmi_launch_bind_view(fmi_launch *launch, int slot, const fm_view *view);
void fmi_launch_bind_entry(fmi_launch *launch, int slot, const fm_field *field, int entry);

/* Binds every entry of the field, to the slots after those that are already bound. */
fm_status fmi_launch_bind_field(fmi_launch *launch, const fm_field *field);

fm_status fmi_launch_bind_tables(fmi_launch *launch, const fm_rows_view *tables, int count);

/* The variant whose fm_real is stored as `real`, or else the first. */
const fm_body_variant *fmi_body_variant(const fm_body *body, fm_type real);

/* Picks the variant for the slots' types, and checks the slots against its declarations. A library
 * kernel whose reach is known only at run time passes its true declarations as `narrowed`. Other
 * kernels pass NULL. */
fm_status fmi_launch_check(fmi_launch *launch, const fm_declarations *narrowed);

fm_status fmi_launch_check_args(const char *who, const fm_body *body, const void *args,
                                size_t args_bytes);

/* A declaration's reach along z, y or x. */
static inline int fmi_reach_along(const fm_declaration *d, int axis) {
  return axis == FMI_Z ? d->reach_z : axis == FMI_Y ? d->reach_y : d->reach_x;
}

/* The furthest that any slot is read along z, y or x. */
int fmi_launch_reach(const fmi_launch *launch, int axis);

/* Each fmi_launch_over_* makes the checks that only its domain needs, and chooses the frame. */

fm_status fmi_launch_over_elements(fmi_launch *launch, int64_t count);

/* Checks and runs a launch over elements, which has been bound and has no plan. */
fm_status fmi_launch_elements_alone(fmi_launch *launch, int64_t count, const void *args,
                                    size_t args_bytes);

/* A particle kernel runs over elements. fmi_launch_check_particles is a part of fmi_launch_check.
 * What changes from step to step, such as the cell lists, is left to fmi_launch_ready_particles,
 * just before the kernel runs. */
bool fmi_body_takes_particles(const fm_body *body);
fm_status fmi_launch_check_particles(fmi_launch *launch);
fm_status fmi_launch_ready_particles(fmi_launch *launch);

/* One pass over a dense grid. */
typedef struct fmi_pass {
  fm_cell_options cells;
  int steps;     /* 0 means 1 */
  bool wraps[3]; /* whether the frame itself reads across the period, along z, y and x */
} fmi_pass;

fm_status fmi_launch_over_grid(fmi_launch *launch, fmi_geometry *g, const fmi_pass *pass);

/* Whether the kernel's frames should wrap periodic rows of `extent` cells themselves. If not, an
 * exchange must fill the ghosts along x. */
bool fmi_launch_wraps_rows(const fmi_launch *launch, int64_t extent);

/* Gives the most steps that a pass can take, or 1 and the reason. */
fm_status fmi_launch_most_steps(fmi_launch *launch, const fmi_geometry *g, int *steps,
                                const char **reason);

/* The grids are those of the slots, and may repeat. The second call may block. */
fm_status fmi_launch_check_sparse(const fmi_launch *launch, fm_sparse *const *grids, int count);
fm_status fmi_launch_over_sparse(fmi_launch *launch, fm_sparse *const *grids, int count,
                                 const fm_cell_options *cells);

/* Runs an insert kernel, which has been begun. */
fm_status fmi_launch_inserts(fmi_launch *begun, fm_sparse *grid, const fm_box *box,
                             const void *args);

/* Loops over the slots that are declared as reductions. */
#define FMI_EACH_REDUCTION(launch, slot)                                                           \
  for (int(slot) = 0; (launch)->declared && (slot) < FM_MAX_SLOTS; (slot)++)                       \
    if ((launch)->declared->at[slot].access == FM_ACCESS_REDUCE)

int fmi_launch_reductions(const fmi_launch *launch);

/* The work space that the reductions of a launch need, once it has its frame. */
int64_t fmi_launch_work_bytes(const fmi_launch *launch);

/* The partial results that thread blocks leave for a kernel's reductions. They come in up to two
 * parts: of a launch and its tail, or of the interior and the rim. In a part, the result of `block`
 * for the kernel's n-th reduction is data[n * blocks + block]. */
typedef struct fmi_partials {
  char *free_space; /* the rest of the work space, which has room for all the parts */
  struct {
    fm_scalar *data;
    int64_t blocks;
  } part[2];
  int count; /* of parts */
} fmi_partials;

/* Queues the launch, and adds its parts to `partials`. */
fm_status fmi_launch_run(fmi_launch *launch, const void *args, fmi_partials *partials);

/* Runs a launch that has no plan. Its reductions need views, and cover this rank only. */
fm_status fmi_launch_run_alone(fmi_launch *launch, const void *args);

#endif
