/* A plan is a kernel with its slots bound. It launches the kernel, or takes time steps with it, and
 * says which frame it chose. It borrows what it binds, and follows a field that grows and a sparse
 * grid that changes. It owns all that its launches need, so a CUDA graph can capture them: see
 * docs/time-steps.md. What a graph cannot hold is FM_ERROR_UNSUPPORTED during a capture.
 *
 *   const fm_binding slots[] = {[U] = {.grid = now, .entry = "u"}, [NEXT] = {.grid = next}};
 *   FM_TRY(fm_step(ctx, &heat, slots, 2, NULL, 100, &rate, sizeof rate)); */
#ifndef FIELDMARK_PLAN_H
#define FIELDMARK_PLAN_H

#include <fieldmark/particle_kernel.h>
#include <fieldmark/row_kernel.h>
#include <fieldmark/sparse_kernel.h>

typedef struct fm_plan fm_plan;

/* What one slot holds. Set one of the first five, or none for a reduction that is to be fetched.
 * Dense grids are on the same patches, and sparse ones have the same cells and ghosts. A kernel
 * with FM_POSITION takes one set of particles, and grids on their patches. */
typedef struct fm_binding {
  fm_grid *grid;
  fm_sparse *sparse;
  fm_particles *particles;
  fm_field *field;
  fm_view view;
  const char *entry;               /* its name; NULL if there is only one */
  const fm_boundaries *boundaries; /* of an input on a dense grid, in time steps; copied */
} fm_binding;

typedef struct fm_plan_options {
  size_t size;

  /* For a launch over cells, as in fm_cell_options. On a sparse grid, the rim is whole blocks. */
  const fm_box *box;
  fm_cells cells;
  int block[FM_MAX_GRID_DIMS];

  /* For elements and rows. The count is by default that of the first slot that has elements. */
  int64_t count;
  const fm_comm *comm; /* over whose ranks they reduce; borrowed. A grid has its own */
  const fm_rows_view *tables;
  int table_count;

  int is_plain; /* whether a thread of a GPU takes one element at a time, with no staging */

  /* For time steps. */
  int fuse;               /* the most steps in one pass; 0 times both ways, and keeps the faster */
  fm_transport transport; /* also of a launch's reduction into a view */
  int forgoes_overlap;    /* whether a step waits for its ghosts before it computes anything */
  int reserved;
} fm_plan_options;

#define FM_PLAN_OPTIONS FM_SIZED(fm_plan_options)

/* Slot k is bindings[k]. `options` may be NULL. It refuses all that a launch would. On a sparse
 * grid whose cells have changed, it may block. */
FM_API fm_status fm_plan_create(fm_context *ctx, const fm_body *kernel, const fm_binding *bindings,
                                int binding_count, const fm_plan_options *options, fm_plan **plan);

/* Blocks, and is collective once the plan has taken steps. NULL is allowed. */
FM_API void fm_plan_destroy(fm_plan *plan);

/* Queues one launch, with the ghosts as they are. `args` is as for fm_launch.
 *
 * A reduction is over all ranks, and each gets the same bits on every run. With several ranks, a
 * launch that reduces into a view is collective, and blocks. With FM_TRANSPORT_NCCL only the first
 * one does, and ranks do not agree on the status of the others. */
FM_API fm_status fm_plan_launch(fm_plan *plan, const void *args, size_t args_bytes);

/* Collective. Takes `steps` time steps over all owned cells. Before each, it fills the ghosts that
 * the kernel reads; after each, every output with FM_BECOMES changes places with its input. The
 * cells get the bits of single steps, however many are fused. Reductions are those of the last
 * step. Afterwards, ghosts within the grid are stale.
 *
 * With `is_swapped` NULL, the result is in the entries that are bound as the inputs, which may cost
 * a copy. Otherwise `*is_swapped` says, before and after, whether the entries have changed places.
 *
 * The first call plans the exchanges, even for 0 steps. With `fuse` 0, the first passes block.
 * On a GPU, steps that recur with the same arguments are replayed as a graph; on several ranks that
 * takes FM_TRANSPORT_NCCL. A call that is being captured leaves `*is_swapped` as it was.
 *
 * Ranks agree on the status of planning, but not of the steps: a rank on which those fail should
 * end the job. */
FM_API fm_status fm_plan_step(fm_plan *plan, int64_t steps, const void *args, size_t args_bytes,
                              bool *is_swapped);

/* Collective. Gives the latest result of a reduction that is not bound: `f` for floats, `i` or `u`
 * for integers. It waits for that launch alone, and not for work that was queued after it. Once
 * the plan has been captured into a graph, it waits for the context. */
FM_API fm_status fm_plan_fetch(fm_plan *plan, int slot, fm_scalar *result);

/* The frame and the reason for it, as "march: the kernel reads other planes". After a step, it also
 * tells whether steps are fused, and whether the latest call replayed a graph or why not. It lasts
 * until the plan's next call. */
FM_API const char *fm_plan_summary(fm_plan *plan);

/* Creates a plan, takes steps with it, and destroys it. If the steps fail with several ranks, the
 * plan is not destroyed, since the others may never join in that. */
FM_API fm_status fm_step(fm_context *ctx, const fm_body *kernel, const fm_binding *bindings,
                         int binding_count, const fm_plan_options *options, int64_t steps,
                         const void *args, size_t args_bytes);

/* What a kernel declares for one slot. One that is not declared is neither read nor written. */
typedef struct fm_slot_info {
  fm_type type;
  int rows, columns;
  int reach[3]; /* as for fm_near3 */
  int becomes;  /* a slot, or -1 */
  fm_op op;     /* of a reduction, or 0 */
  bool is_read, is_written, has_corners, is_anywhere;
  const int (*pulls)[3]; /* the offsets of FM_PULLS, or NULL */
} fm_slot_info;

/* Describes all slots. `real` chooses what fm_real is. */
FM_API fm_status fm_kernel_slots(const fm_body *kernel, fm_type real,
                                 fm_slot_info slots[FM_MAX_SLOTS]);

/* The size of a kernel's arguments. */
FM_API size_t fm_kernel_args_bytes(const fm_body *kernel);

#endif
