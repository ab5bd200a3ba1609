/* The library's exchanges: ghost get, ghost put and remap. */
#include "grid/family.h"

#include <math.h>
#include <stdio.h>

enum { SLABS = 2 * FM_MAX_GRID_DIMS };

/* What all ranks' patches add up to. */
typedef struct census {
  const fmk_domain *domain;
  bool only_faces;
  int64_t patches, most[FM_MAX_GRID_DIMS]; /* the largest extents, with ghosts */
  double mirrors;                          /* ghosts that an exchange takes */
} census;

static fm_status count_patch(void *user, const fm_patch *patch) {
  census *all = user;
  const fmk_domain *d = all->domain;
  double owned = 1, reached = 1, faces = 0;
  for (int axis = 0; axis < d->ndim; axis++) {
    int64_t begin = patch->owned.begin[axis], end = patch->owned.end[axis],
            ghost = d->options.ghost[axis];
    double extent = (double)(end - begin),
           mirrors = d->options.periodic[axis]
                         ? 2.0 * (double)ghost
                         : fmin((double)ghost, (double)begin) +
                               fmin((double)ghost, (double)(d->shape[axis] - end));
    faces = faces * extent + owned * mirrors;
    owned *= extent;
    reached *= extent + mirrors;
    if (end - begin + 2 * ghost > all->most[axis]) all->most[axis] = end - begin + 2 * ghost;
  }
  all->patches++;
  all->mirrors += all->only_faces ? faces : reached - owned;
  return FM_OK;
}

static fm_status take_census(const fm_case *c, fmk_domain *domain, fm_record *record, census *all) {
  FM_TRY(fmk_grid_describe_record(c, domain, record));
  all->domain = domain;
  all->only_faces = fm_case_is(c, "reach", "faces");
  return fmk_domain_each(c, "split", "patches", *domain, count_patch, all);
}

static fm_status exchange(fm_run *run) {
  return fm_exchange_run(((fmk_grids *)run->state)->exchange);
}

static fm_status survey(const fm_case *c, fm_survey *answer) {
  fmk_domain domain;
  fm_record record;
  FM_TRY(fmk_grid_describe_record(c, &domain, &record));
  fmk_traffic traffic = {.reach = fmk_exchange_options(c).reach};
  for (const fm_entry *entry = record.entry; entry < record.entry + record.count; entry++)
    traffic.cell_bytes += (double)fm_type_size(entry->type) * entry->rows * entry->columns;
  if (c->kernel != &fmk_grid_remap)
    return fmk_domain_survey(c, "split", "patches", domain, &traffic, answer);

  fm_decomposition *source;
  FM_TRY(fmk_grid_survey(c, 0, answer));
  FM_TRY(fmk_domain_decompose(c, "split", "patches", domain, &source));
  traffic.source = source;
  const fm_status status = fmk_domain_survey(c, "to_split", "to_patches", domain, &traffic, answer);
  fm_decomposition_destroy(source);
  return status;
}

static const fm_sharing sharing = {.survey = survey};

static fm_status describe_get(const fm_case *c, fm_problem *problem) {
  fmk_domain domain;
  fm_record record;
  census all = {0};
  FM_TRY(take_census(c, &domain, &record, &all));
  const int64_t *ghost = domain.options.ghost;
  unsigned flags = (ghost[0] || ghost[1] || ghost[2] ? FM_ARRAY_GHOSTS_FILLED : 0) |
                   (all.only_faces ? FM_ARRAY_ONLY_FACES : 0);
  problem->useful_bytes =
      (all.mirrors + fmin(all.mirrors, domain.cells)) *
      fmk_grid_add_entries(c, problem, &domain, &record, FM_ROLE_IN_PLACE, flags);
  return FM_OK;
}

static fm_status set_up_get(fm_run *run) {
  fmk_grids *grids = run->state;
  fm_exchange_options options = fmk_exchange_options(run->c);
  FM_TRY(fmk_grids_set_up(run, run->state, 0, false));
  return fm_grid_plan_get(*grids->grid, &options, &grids->exchange);
}

/* After the entries come their ghosts, with a box for each patch, and then the patches' own boxes.
 */
static fm_status describe_put(const fm_case *c, fm_problem *problem) {
  fmk_domain domain;
  fm_record record;
  census all = {0};
  FM_TRY(take_census(c, &domain, &record, &all));
  problem->useful_bytes = (all.mirrors + fmin(all.mirrors, domain.cells)) *
                          fmk_grid_add_entries(c, problem, &domain, &record, FM_ROLE_IN_PLACE, 0);
  for (int k = 0; k < record.count; k++) {
    fm_array *entry = &problem->array[k];
    int64_t shape[FM_MAX_DIMS] = {all.patches};
    char name[sizeof entry->name];
    for (int axis = 0; axis < entry->ndim; axis++)
      shape[axis + 1] = axis < domain.ndim ? all.most[axis] : entry->shape[axis];
    snprintf(name, sizeof name, "ghosts_%.8s", entry->name);
    fm_array *ghosts =
        fm_problem_add(problem, name, FM_ROLE_IN, entry->type, entry->ndim + 1, shape);
    ghosts->flags = FM_ARRAY_PLACED;
    ghosts->input = entry->input = fm_case_is(c, "op", "replace") ? FM_INPUT_BITS : FM_INPUT_RANGE;
  }
  fm_problem_add(problem, "patches", FM_ROLE_IN, FM_I64, 3,
                 (int64_t[]){all.patches, 2, domain.ndim})
      ->flags = FM_ARRAY_STRUCTURE | FM_ARRAY_NAMED_SHARE;
  return FM_OK;
}

static fm_status name_own_patches(const fm_run *run, int array, fm_range_visitor visit,
                                  void *user) {
  const fm_grid *grid = *((const fmk_grids *)run->state)->grid;
  const int64_t scalars = 2 * run->problem->array[array].shape[2];
  for (int k = 0; k < fm_grid_patch_count(grid); k++)
    FM_TRY(visit(user, fm_grid_patches(grid)[k].number * scalars, scalars, true));
  return FM_OK;
}

static void list_patches(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                         void *data) {
  (void)seed;
  const fm_grid *grid = *((const fmk_grids *)run->state)->grid;
  const int64_t ndim = run->problem->array[array].shape[2];
  fm_patch patch = {.number = -1};
  for (int64_t at = first; at < first + count; at++) {
    const int64_t number = at / (2 * ndim), is_end = at / ndim % 2;
    if (number != patch.number) fm_decomposition_patch(fm_grid_decomposition(grid), number, &patch);
    ((int64_t *)data)[at - first] = (is_end ? patch.owned.end : patch.owned.begin)[at % ndim];
  }
}

static fm_status set_up_put(fm_run *run) {
  fmk_grids *grids = run->state;
  const fm_case *c = run->c;
  fm_exchange_options options = fmk_exchange_options(c);
  FM_TRY(fmk_grids_set_up(run, run->state, 0, false));
  run->boxes *= SLABS;
  return fm_grid_plan_put(*grids->grid, fmk_op_of(c), &options, &grids->exchange);
}

/* A patch's ghosts are two slabs on each axis, within the slabs of the axes before it. */
static void place_put(const fm_run *run, int array, int box, fm_placement *p) {
  const fmk_grids *grids = run->state;
  const fm_geometry *info = fm_grid_geometry(*grids->grid);
  int slab = box % SLABS, entries = grids->record.count;
  fm_placement cells = *p;
  fmk_grids_place_patch(grids, 0, array % entries, box / SLABS, &cells);
  if (array < entries && slab == 0) {
    *p = cells;
    return;
  }
  if (array < entries || slab / 2 >= info->ndim) {
    p->extent[0] = 0;
    return;
  }
  int64_t rows = p->extent[info->ndim + 1], columns = p->extent[info->ndim + 2];
  *p = cells;
  p->first_axis = 1;
  p->origin[0] = p->patches[p->patch].number;
  p->extent[0] = 1;
  for (int axis = 0; axis < info->ndim; axis++) {
    int64_t ghost = info->ghost[axis], owned = cells.extent[axis];
    p->first[axis + 1] = axis < slab / 2 ? 0 : axis == slab / 2 && slab % 2 ? owned : -ghost;
    p->extent[axis + 1] = axis < slab / 2 ? owned : axis == slab / 2 ? ghost : owned + 2 * ghost;
    p->origin[axis + 1] = p->first[axis + 1] + ghost;
  }
  p->extent[info->ndim + 1] = rows;
  p->extent[info->ndim + 2] = columns;
}

static fm_status describe_remap(const fm_case *c, fm_problem *problem) {
  fmk_domain domain;
  fm_record record;
  FM_TRY(fmk_grid_describe_record(c, &domain, &record));
  FM_TRY(fmk_domain_each(c, "to_split", "to_patches", domain, NULL, NULL));
  for (fm_role role = FM_ROLE_IN; role <= FM_ROLE_OUT; role++)
    problem->useful_bytes +=
        domain.cells * fmk_grid_add_entries(c, problem, &domain, &record, role, 0);
  return FM_OK;
}

static fm_status set_up_remap(fm_run *run) {
  fmk_grids *grids = run->state;
  fm_exchange_options options = fmk_exchange_options(run->c);
  FM_TRY(fmk_grids_set_up(run, run->state, 0, false));
  FM_TRY(fmk_grids_create(run, run->state, 1, 0, "to_split", "to_patches", "to_layout"));
  return fm_grid_plan_remap(grids->grid[1], grids->grid[0], &options, &grids->exchange);
}

#define REACH_AXIS                                                                                 \
  { .name = "reach", .default_value = "corners", .choices = "corners,faces" }

const fm_kernel fmk_grid_ghost_get = {
    FMK_GRID_KERNEL, .name = "grid.ghost_get",
    .summary = "fills the ghosts from the cells that they mirror", .impls = "tuned",
    .axes = (const fm_axis[]){FMK_GRID_RECORD_AXES(true), REACH_AXIS, {0}},
    .describe = describe_get, .sharing = &sharing, .setup = set_up_get, .place = fmk_grids_place,
    .run = exchange, .examples = "shape=64x1x1 ghost=2\nshape=8x8x8 ghost=4",
    /* On two ranks, each message passes 2 GiB. */
    .large = "shape=2x46400x46400 type=u8 split=slabs boundary=fixed transport=staged ghost=1x0x0"};

const fm_kernel fmk_grid_ghost_put = {
    FMK_GRID_KERNEL,
    .name = "grid.ghost_put",
    .summary = "combines the ghosts into the cells that they mirror",
    .impls = "tuned",
    .axes =
        (const fm_axis[]){FMK_GRID_RECORD_AXES(true),
                          REACH_AXIS,
                          {.name = "op", .default_value = "add", .choices = "add,min,max,replace"},
                          {0}},
    .describe = describe_put,
    .sharing = &(const fm_sharing){name_own_patches, list_patches, survey},
    .setup = set_up_put,
    .place = place_put,
    .run = exchange,
    .examples = "shape=8x7x9 ghost=4 op=all"};

const fm_kernel fmk_grid_remap = {FMK_GRID_KERNEL,
                                  .name = "grid.remap",
                                  .summary = "copies a grid to another decomposition and layout",
                                  .impls = "tuned",
                                  .axes = (const fm_axis[]){FMK_GRID_RECORD_AXES(true),
                                                            FM_SPLIT_AXIS("to_split", "slabs"),
                                                            FM_PATCHES_AXIS("to_patches"),
                                                            FM_GRID_LAYOUT_AXIS("to_layout"),
                                                            {0}},
                                  .describe = describe_remap,
                                  .sharing = &sharing,
                                  .setup = set_up_remap,
                                  .place = fmk_grids_place,
                                  .run = exchange};
