#include "particles/family.h"

#include <math.h>
#include <stdlib.h>

#define MOST_PARTICLES 0x1p50

enum { GHOST_WIDTH = 1 };

static const fm_entry entries[FMK_PARTICLE_ENTRIES] = {[FMK_X] = {"position", FM_F32, 3, 1, 0},
                                                       [FMK_V] = {"velocity", FM_F32, 3, 1, 0},
                                                       [FMK_Q] = {"charge", FM_F32, 1, 1, 0}};

fm_status fmk_particles_describe(const fm_case *c, fm_role role, unsigned flags,
                                 fm_problem *problem, fmk_domain *domain) {
  const double count = fmk_particle_count(c);
  FM_TRY(fmk_grid_describe(c, GHOST_WIDTH, domain));
  FM_REQUIRE(domain->ndim == 3, "particles need a shape of 3 axes, and it has %d", domain->ndim);
  for (int axis = 0; axis < 3; axis++)
    FM_REQUIRE(domain->shape[axis] >= 1 && domain->shape[axis] <= FMK_LONGEST_AXIS,
               "positions of f32 need extents from 1 to %d", FMK_LONGEST_AXIS);
  FM_REQUIRE(count <= MOST_PARTICLES, "there can be up to 2^50 particles");
  for (const fm_entry *entry = entries; entry < entries + FMK_PARTICLE_ENTRIES; entry++)
    fm_problem_add(problem, entry->name, role, entry->type, 3,
                   (int64_t[]){(int64_t)count, entry->rows, entry->columns})
        ->flags = FM_ARRAY_PLACED | FM_ARRAY_PARTICLES | flags;
  fm_array *position = &problem->array[FMK_X];
  position->flags |= FM_ARRAY_REFINED;
  position->input = FM_INPUT_RANGE;
  position->low = FMK_LEAST_DRAWN;
  position->high = FMK_LEAST_DRAWN + FMK_DRAWN_RANGE;
  return FM_OK;
}

static fm_status count_particles(fmk_particles *s) {
  const int patches = fm_grid_patch_count(s->cloud.grid);
  s->before = calloc((size_t)patches + 1, sizeof *s->before);
  if (!s->before) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  for (int k = 0; k < patches; k++) {
    const int64_t number = fm_grid_patches(s->cloud.grid)[k].number;
    s->before[k + 1] =
        s->before[k] + fmk_cloud_first(&s->cloud, number + 1) - fmk_cloud_first(&s->cloud, number);
  }
  return FM_OK;
}

fm_status fmk_particles_set_up(fm_run *run, const fm_entry *entry) {
  fmk_particles *s = run->state;
  s->grids.record.count = 1;
  s->grids.record.entry[0] = entry ? *entry : (fm_entry){"unused", FM_U8, 1, 1, 0};
  FM_TRY(fmk_grids_create(run, &s->grids, 0, GHOST_WIDTH, "split", "patches", ""));
  if (run->boxes == 0) run->boxes = 1; /* a rank without patches must still show its field */
  run->particle_grid = *s->grids.grid;
  s->cloud = fmk_cloud_of(run);
  s->layout = fm_case_layout(run->c, "layout");
  for (; s->record.count < FMK_PARTICLE_ENTRIES; s->record.count++)
    s->record.entry[s->record.count] = entries[s->record.count];
  fm_particles_options options = FM_PARTICLES_OPTIONS;
  options.field = &s->layout;
  options.transport = fmk_transport_of(run->c);
  FM_TRY(fm_particles_create(*s->grids.grid, entries, FMK_PARTICLE_ENTRIES, &options,
                             &run->particles));
  FM_TRY(count_particles(s));
  return fmk_particles_reset(run);
}

fm_status fmk_particles_reset(fm_run *run) {
  const fmk_particles *s = run->state;
  FM_TRY(fm_field_resize(fm_particles_field(run->particles), 0));
  return fm_field_resize(fm_particles_field(run->particles),
                         s->before[fm_grid_patch_count(s->cloud.grid)]);
}

void fmk_particles_place(const fm_run *run, int array, int box, fm_placement *p) {
  const fmk_particles *s = run->state;
  if (array >= FMK_PARTICLE_ENTRIES) {
    fmk_grids_place_patch(&s->grids, 0, 0, box, p);
    return;
  }
  p->base = fm_field_data(fm_particles_field(run->particles));
  p->capacity = fm_field_capacity(fm_particles_field(run->particles));
  p->record = &s->record;
  p->layout = s->layout.layout;
  p->lanes = s->layout.lanes;
  p->entry = array;
  p->extent[0] = 0;
  if (box >= fm_grid_patch_count(s->cloud.grid)) return;
  p->origin[0] = fmk_cloud_first(&s->cloud, fm_grid_patches(s->cloud.grid)[box].number);
  p->first[0] = s->before[box];
  p->extent[0] = s->before[box + 1] - s->before[box];
}

/* The only other array that is refined holds the grid's shape. */
void fmk_particles_refine(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                          void *data) {
  const fmk_cloud *cloud = &((const fmk_particles *)run->state)->cloud;
  if (array == FMK_X) {
    fmk_cloud_coordinates(cloud, seed, first, count, data);
    return;
  }
  for (int64_t i = 0; i < count; i++)
    ((int64_t *)data)[i] = fm_grid_geometry(cloud->grid)->shape[first + i];
}

void fmk_particles_destroy(fm_run *run) {
  fmk_particles *s = run->state;
  fm_plan_destroy(s->plan);
  fm_particles_destroy(run->particles);
  fmk_grids_clear(&s->grids);
  free(s->before);
}

fm_status fmk_particles_count_patches(const fm_case *c, double *patches) {
  fmk_domain domain;
  fm_decomposition *decomposition;
  FM_TRY(fmk_domain_of(c, GHOST_WIDTH, &domain));
  FM_TRY(fmk_domain_decompose(c, "split", "patches", domain, &decomposition));
  *patches = (double)fm_decomposition_count(decomposition);
  fm_decomposition_destroy(decomposition);
  return FM_OK;
}

/* A rank's share of the particles follows its patches, and that of the grid its cells. */
fm_status fmk_particles_survey(const fm_case *c, const fmk_traffic *traffic, fm_survey *survey) {
  fmk_domain domain;
  double patches;
  FM_TRY(fmk_particles_count_patches(c, &patches));
  FM_TRY(fmk_domain_of(c, GHOST_WIDTH, &domain));
  FM_TRY(fmk_domain_survey(c, "split", "patches", domain, traffic, survey));
  survey->share = fmax(survey->share, (double)survey->patches / patches);
  return FM_OK;
}

static fm_status survey_local(const fm_case *c, fm_survey *survey) {
  return fmk_particles_survey(c, &(fmk_traffic){0}, survey);
}

const fm_sharing fmk_local_particles = {.refine = fmk_particles_refine, .survey = survey_local};
