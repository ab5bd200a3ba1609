/* Messages between pairs of ranks: a remap of a grid of bytes, in which each rank's row goes to its
 * partner. A rank whose partner does not exist keeps its row. */
#include "grid/family.h"
#include "machine/probes.h"

#include <stdlib.h>

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const int64_t ranks = fm_case_count(c, "ranks"), bytes = fm_case_count(c, "bytes"),
                partner = fm_case_count(c, "partner");
  int64_t paired = 0;
  for (int64_t rank = 0; rank < ranks; rank++) paired += (rank ^ partner) < ranks;
  problem->trips = (double)fm_case_count(c, "swaps");
  FM_REQUIRE(paired, "no rank has that partner among %d", (int)ranks);
  FM_REQUIRE(bytes >= 1 && bytes <= 1 << 30 && problem->trips >= 1,
             "bytes and swaps are at least 1, and bytes at most 1Gi");
  for (fm_role role = FM_ROLE_IN; role <= FM_ROLE_OUT; role++)
    fm_problem_add(problem, "u", role, FM_U8, 2, (int64_t[]){ranks, bytes})->flags =
        FM_ARRAY_PLACED;
  problem->useful_bytes = (double)(paired * bytes) * problem->trips;
  return FM_OK;
}

static fm_status survey(const fm_case *c, fm_survey *answer) {
  answer->patches = 1;
  answer->neighbours = !fm_case_is(c, "partner", "0");
  answer->message_bytes = (double)(answer->neighbours * fm_case_count(c, "bytes"));
  answer->largest_message_bytes = answer->message_bytes;
  return FM_OK;
}

static fm_status create(fm_run *run, int which, int partner) {
  fmk_grids *grids = run->state;
  const int64_t bytes = fm_case_count(run->c, "bytes");
  fm_box *boxes = malloc((size_t)run->ranks * (sizeof *boxes + sizeof(int)));
  if (!boxes) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  int *owners = (int *)(boxes + run->ranks);
  for (int rank = 0; rank < run->ranks; rank++) {
    boxes[rank] = (fm_box){{rank, 0}, {rank + 1, bytes}};
    owners[rank] = (rank ^ partner) < run->ranks ? rank ^ partner : rank;
  }
  grids->layout[which] =
      (fm_field_options){.size = sizeof(fm_field_options), .layout = FM_LAYOUT_SOA};
  fm_decomposition_options cut = {.size = sizeof cut,
                                  .split = FM_SPLIT_BOXES,
                                  .boxes = boxes,
                                  .owners = owners,
                                  .box_count = run->ranks};
  fm_grid_options options = {.size = sizeof options,
                             .comm = run->comm,
                             .decomposition = &cut,
                             .field = &grids->layout[which]};
  fm_status status = fm_grid_create(run->ctx, 2, run->problem->array->shape, grids->record.entry, 1,
                                    &options, &grids->grid[which]);
  free(boxes);
  return status;
}

static fm_status set_up(fm_run *run) {
  fmk_grids *grids = run->state;
  const fm_exchange_options options = fmk_exchange_options(run->c);
  grids->record.count = 1;
  grids->record.entry[0] = (fm_entry){"u", FM_U8, 1, 1, 0};
  FM_TRY(create(run, 0, 0));
  FM_TRY(create(run, 1, (int)fm_case_count(run->c, "partner")));
  return fm_grid_plan_remap(grids->grid[1], grids->grid[0], &options, &grids->exchange);
}

static fm_status swap(fm_run *run) {
  for (int64_t left = (int64_t)run->problem->trips; left > 0; left--)
    FM_TRY(fm_exchange_run(((fmk_grids *)run->state)->exchange));
  return FM_OK;
}

const fm_kernel fmk_machine_message = {
    FMK_GRID_KERNEL,
    .name = "machine.message",
    .summary = "pairs of ranks swap a message",
    .impls = "tuned",
    .axes =
        (const fm_axis[]){
            FMK_COUNT_AXIS("bytes", "4Mi", "1,100003"),
            FMK_COUNT_AXIS("swaps", "8", "2"),
            {.name = "partner", .kind = FM_AXIS_OTHER, .default_value = "1", .awkward = "0"},
            FM_TRANSPORT_AXIS(true),
            {0}},
    .examples = "bytes=1001 swaps=2 partner=all transport=auto,staged",
    .describe = describe,
    .sharing = &(const fm_sharing){.survey = survey},
    .setup = set_up,
    .place = fmk_grids_place,
    .run = swap};
