/* Sorting and migration. Both block, and every call starts from the same order. */
#include "particles/bodies.h"
#include "particles/family.h"

#include <math.h>

enum { KEYS, ORDER, LISTS };

/* The impl `plain` of the sort keeps a key and an index for each particle, and a second field. */
typedef struct state {
  fmk_particles family;
  fm_buffer *list[LISTS];
  fm_field *sorted;
  fm_box box;
  fm_sort_options options;
} state;

static bool is_plain(const fm_case *c) {
  return fm_case_is(c, "impl", "plain");
}

static fm_status describe_sort(const fm_case *c, fm_problem *problem) {
  fmk_domain domain;
  double patches;
  const unsigned promises = FM_ARRAY_SORTED | (is_plain(c) ? 0 : FM_ARRAY_LISTED);
  FM_TRY(fmk_particles_describe(c, FM_ROLE_IN_PLACE, FM_ARRAY_MOVES | promises, problem, &domain));
  FM_TRY(fmk_particles_count_patches(c, &patches));
  FM_REQUIRE(!is_plain(c) ||
                 (fm_case_is(c, "patches", "1") && patches <= (double)fm_case_count(c, "ranks")),
             "impl=plain takes up to one patch for each rank");
  const double count = fmk_particle_count(c);
  problem->useful_bytes = 2 * count * FMK_PARTICLE_BYTES;
  problem->extra_bytes =
      count * (FMK_PARTICLE_BYTES + 4 * sizeof(int32_t)) + 3 * domain.cells * sizeof(int32_t);
  problem->host_paced = true;
  return FM_OK;
}

static fm_status set_up_plain(fm_run *run) {
  state *s = run->state;
  const fmk_particles *family = &s->family;
  const int64_t count = fm_field_count(fm_particles_field(run->particles));
  if (count > 0) s->box = fm_grid_patches(*family->grids.grid)->owned;
  s->options = (fm_sort_options){.size = sizeof s->options, .key_bits = 1};
  while (ldexp(1, s->options.key_bits) < fmk_box_cells(s->box)) s->options.key_bits++;
  FM_TRY(fm_buffer_create(run->ctx, FM_U32, 1, &count, NULL, &s->list[KEYS]));
  FM_TRY(fm_buffer_create(run->ctx, FM_I32, 1, &count, NULL, &s->list[ORDER]));
  FM_TRY(fm_field_create(run->ctx, family->record.entry, family->record.count, &family->layout,
                         &s->sorted));
  return fm_field_resize(s->sorted, count);
}

static fm_status set_up(fm_run *run) {
  FM_TRY(fmk_particles_set_up(run, NULL));
  return is_plain(run->c) ? set_up_plain(run) : FM_OK;
}

static void tear_down(fm_run *run) {
  state *s = run->state;
  for (int k = 0; k < LISTS; k++) fm_buffer_destroy(s->list[k]);
  fm_field_destroy(s->sorted);
  fmk_particles_destroy(run);
}

static fm_status sort_by_keys(fm_run *run) {
  const state *s = run->state;
  fm_field *field = fm_particles_field(run->particles);
  const fm_view order = fm_buffer_view(s->list[ORDER]);
  fm_view slots[FMK_KEY_SLOTS] = {[FMK_KEY] = fm_buffer_view(s->list[KEYS])};
  FM_TRY(fm_field_entry_at(field, FMK_X, &slots[FMK_AT]));
  FM_TRY(fm_launch(run->ctx, &fmk_cell_keys, fm_field_count(field), slots, FMK_KEY_SLOTS, &s->box,
                   sizeof s->box));
  FM_TRY(fm_sort(run->ctx, NULL, &order, slots[FMK_KEY], &s->options));
  FM_TRY(fm_field_gather(s->sorted, field, order));
  return fm_field_swap(field, s->sorted);
}

static fm_status sort(fm_run *run) {
  const state *s = run->state;
  return s->sorted ? sort_by_keys(run) : fm_particles_sort(run->particles);
}

static double leaver_count(const fm_case *c) {
  return floor(fmk_particle_count(c) * (double)fm_case_count(c, "leavers") / 100);
}

static fm_status describe_migration(const fm_case *c, fm_problem *problem) {
  fmk_domain domain;
  FM_REQUIRE(fm_case_count(c, "leavers") <= 100, "leavers is a percentage, from 0 to 100");
  FM_TRY(fmk_particles_describe(c, FM_ROLE_IN_PLACE, FM_ARRAY_MOVES, problem, &domain));
  fm_problem_add(problem, "shape", FM_ROLE_IN, FM_I64, 1, (int64_t[]){3})->flags =
      FM_ARRAY_STRUCTURE;
  const double count = fmk_particle_count(c), moved_bytes = leaver_count(c) * FMK_PARTICLE_BYTES;
  problem->useful_bytes = count * FMK_VECTOR_BYTES + 2 * moved_bytes;
  /* A field that grows by half is held twice for a moment. */
  problem->extra_bytes = 1.5 * count * FMK_PARTICLE_BYTES + 3 * moved_bytes;
  problem->host_paced = true;
  return FM_OK;
}

static fm_status migrate(fm_run *run) {
  return fm_particles_migrate(run->particles, NULL, NULL);
}

/* The leavers that step across a face of a patch, which is one cell thick, are spread over it. */
static double bytes_across(const void *face_bytes, const fm_ghost_region *region) {
  fm_box face = region->from.owned;
  for (int axis = 0; axis < 3; axis++)
    if (region->ghosts.begin[axis] < region->to.owned.begin[axis] ||
        region->ghosts.end[axis] > region->to.owned.end[axis])
      face.end[axis] = face.begin[axis] + 1;
  return *(const double *)face_bytes * fmk_box_cells(region->ghosts) / fmk_box_cells(face);
}

/* An estimate, as if no leaver jumped. */
static fm_status survey_migration(const fm_case *c, fm_survey *survey) {
  double patches;
  FM_TRY(fmk_particles_count_patches(c, &patches));
  const double faces = 6 * patches, face_bytes = leaver_count(c) * FMK_PARTICLE_BYTES / faces;
  const fmk_traffic traffic = {
      .reach = FM_GHOST_FACES, .region_bytes = bytes_across, .user = &face_bytes};
  return fmk_particles_survey(c, &traffic, survey);
}

#define REORDERING_KERNEL                                                                          \
  FMK_PARTICLE_KERNEL, .state_bytes = sizeof(state), .setup = set_up,                              \
                       .reset = fmk_particles_reset, .teardown = tear_down,                        \
                       .examples = FMK_PARTICLE_EXAMPLES, .large = FMK_MANY_PARTICLES

const fm_kernel fmk_particles_sort = {
    REORDERING_KERNEL,
    .name = "particles.sort",
    .summary = "sorts each rank's particles by cell, and makes the cell lists",
    .impls = "tuned,plain",
    .axes = (const fm_axis[]){FMK_PARTICLE_AXES("drifted", false), {0}},
    .describe = describe_sort,
    .sharing = &fmk_local_particles,
    .run = sort};

const fm_kernel fmk_particles_migrate = {
    REORDERING_KERNEL,
    .name = "particles.migrate",
    .summary = "wraps the positions, and sends each particle to the rank that owns it",
    .impls = "tuned",
    .axes = (const fm_axis[]){FMK_PARTICLE_AXES("sorted", true),
                              {.name = "leavers",
                               .kind = FM_AXIS_COUNT,
                               .default_value = "1",
                               .awkward = "1,0,30,100"},
                              {0}},
    .describe = describe_migration,
    .sharing = &(const fm_sharing){.refine = fmk_particles_refine, .survey = survey_migration},
    .run = migrate};
