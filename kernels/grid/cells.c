/* The library's reductions and launches over a grid's cells. */
#include "grid/family.h"
#include "grid/mark.h"

#include <stdio.h>

static fm_status setup(fm_run *run) {
  return fmk_grids_set_up(run, run->state, 0, false);
}

static fm_status survey(const fm_case *c, fm_survey *answer) {
  return fmk_grid_survey(c, 0, answer);
}

static const fm_sharing sharing = {.survey = survey};

static fm_status describe_reduce(const fm_case *c, fm_problem *problem) {
  fmk_domain domain;
  fm_record record;
  FM_TRY(fmk_grid_describe_record(c, &domain, &record));
  problem->sums = fm_case_is(c, "op", "sum");
  FM_REQUIRE(domain.cells > 0 || problem->sums, "an empty grid has no %s", fm_case_text(c, "op"));
  problem->useful_bytes =
      domain.cells * fmk_grid_add_entries(c, problem, &domain, &record, FM_ROLE_IN, 0);
  problem->host_paced = true;
  for (int k = 0; k < record.count; k++) {
    fm_array *entry = &problem->array[k];
    char name[sizeof entry->name];
    snprintf(name, sizeof name, "total_%.8s", entry->name);
    fm_array *total = fm_problem_add(problem, name, FM_ROLE_OUT,
                                     problem->sums ? fm_sum_type(entry->type) : entry->type,
                                     entry->ndim - domain.ndim, entry->shape + domain.ndim);
    entry->input = FM_INPUT_RANGE;
    total->space = FM_SPACE_HOST;
    /* In any order, n terms err by at most n + 1 roundoffs of the sum of their magnitudes. */
    if (problem->sums)
      total->bound = (fm_bound){.ulps = 1, .relative = (domain.cells + 1) * fm_roundoff(FM_F64)};
    problem->flops += fm_array_bytes(entry) / fm_type_size(entry->type);
  }
  return FM_OK;
}

static fm_status reduce(fm_run *run) {
  const fmk_grids *grids = run->state;
  fm_op op = fmk_op_of(run->c);
  for (int k = 0; k < grids->record.count; k++)
    FM_TRY(fm_grid_reduce(run->array[grids->record.count + k], *grids->grid, k, NULL, op));
  return FM_OK;
}

static fm_status box_of(const fm_case *c, int ndim, const int64_t *shape, fm_box *box) {
  fm_list offset = fm_case_list(c, "offset"), extent = fm_case_list(c, "extent");
  FM_REQUIRE((offset.count < 0 || offset.count == ndim) &&
                 (extent.count < 0 || extent.count == ndim),
             "offset and extent need one number, or one for each of the %d axes", ndim);
  for (int axis = 0; axis < ndim; axis++) {
    int64_t begin = offset.count < 0 ? 0 : offset.at[axis],
            count = extent.count < 0 ? shape[axis] - begin : extent.at[axis];
    FM_REQUIRE(begin >= 0 && count >= 0 && count <= shape[axis] - begin,
               "the box does not lie in the grid on axis %d", axis);
    box->begin[axis] = begin;
    box->end[axis] = begin + count;
  }
  return FM_OK;
}

static fm_status describe_launch(const fm_case *c, fm_problem *problem) {
  fmk_domain domain;
  fm_record record;
  fm_box box;
  fm_list block = fm_case_list(c, "block");
  FM_TRY(fmk_grid_describe_record(c, &domain, &record));
  FM_TRY(box_of(c, domain.ndim, domain.shape, &box));
  FM_REQUIRE(record.count <= FM_MAX_SLOTS, "a launch takes up to %d entries", FM_MAX_SLOTS);
  problem->useful_bytes =
      2 * fmk_grid_add_entries(c, problem, &domain, &record, FM_ROLE_IN_PLACE, 0);
  double threads = 1;
  for (int axis = 0; axis < domain.ndim; axis++)
    problem->useful_bytes *= (double)(box.end[axis] - box.begin[axis]);
  for (int axis = 0; axis < block.count; axis++)
    threads *= block.at[axis] > 0 ? (double)block.at[axis] : 0;
  FM_REQUIRE(
      block.count < 0 || (block.count == domain.ndim && threads > 0 && threads <= 1024 &&
                          (block.count < 3 || *block.at <= 64)),
      "block needs a count for each axis, up to 1024 threads in all and 64 on the first of three");
  return FM_OK;
}

static fm_status launch(fm_run *run) {
  fmk_grids *grids = run->state;
  const fm_geometry *info = fm_grid_geometry(*grids->grid);
  fm_list block = fm_case_list(run->c, "block");
  fm_box box;
  fm_cell_options options = {.size = sizeof options, .box = &box};
  fmk_mark_args args = {{info->shape[1] * info->shape[2], info->shape[2], 1}};
  FM_TRY(box_of(run->c, info->ndim, info->shape, &box));
  for (int axis = 0; axis < block.count; axis++) options.block[axis] = (int)block.at[axis];
  return fm_grid_launch(&fmk_mark, grids->grid, 1, &options, &args, sizeof args);
}

const fm_kernel fmk_grid_reduce = {
    FMK_GRID_KERNEL,
    .name = "grid.reduce",
    .summary = "the sum, min or max of each component, over all ranks",
    .impls = "tuned",
    .axes = (const fm_axis[]){FMK_GRID_RECORD_AXES(false),
                              {.name = "op", .default_value = "sum", .choices = "sum,min,max"},
                              {0}},
    .describe = describe_reduce,
    .sharing = &sharing,
    .setup = setup,
    .place = fmk_grids_place,
    .run = reduce};

const fm_kernel fmk_grid_launch = {
    FMK_GRID_KERNEL,
    .name = "grid.launch",
    .summary = "a write-once function that marks each cell of a box",
    .impls = "plain",
    .axes = (const fm_axis[]){FMK_GRID_RECORD_AXES(false),
                              {.name = "offset",
                               .kind = FM_AXIS_LIST,
                               .default_value = "auto",
                               .awkward = "auto,1,9"},
                              {.name = "extent",
                               .kind = FM_AXIS_LIST,
                               .default_value = "auto",
                               .awkward = "auto,0,1"},
                              {.name = "block",
                               .kind = FM_AXIS_LIST,
                               .default_value = "auto",
                               .awkward = "auto,3,1x32x32"},
                              {0}},
    .describe = describe_launch,
    .sharing = &sharing,
    .setup = setup,
    .place = fmk_grids_place,
    .run = launch,
    .examples = "shape=75x75x75 type=u8 patches=6 offset=23 extent=48\nshape=9x8x7 type=f32"};
