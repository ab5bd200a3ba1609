#include "grid/family.h"

#include <string.h>

fm_status fmk_grid_describe(const fm_case *c, int64_t width, fmk_domain *domain) {
  FM_TRY(fmk_domain_of(c, width, domain));
  return fmk_domain_each(c, "split", "patches", *domain, NULL, NULL);
}

static bool has_record(const fm_case *c) {
  return *fm_case_text(c, "record") && !fm_case_is(c, "record", "auto");
}

static void record_of(const fm_case *c, fm_record *record) {
  record->count = 1;
  record->entry[0] = (fm_entry){"u", fm_case_type(c, "type"), 1, 1, 0};
  if (has_record(c)) fm_case_record(c, "record", record);
}

fm_status fmk_grid_describe_record(const fm_case *c, fmk_domain *domain, fm_record *record) {
  FM_REQUIRE(!has_record(c) || fm_case_is(c, "type", "f64"),
             "a record has types of its own, so leave type alone");
  record_of(c, record);
  return fmk_grid_describe(c, 0, domain);
}

double fmk_grid_add_entries(const fm_case *c, fm_problem *problem, const fmk_domain *domain,
                            const fm_record *record, fm_role role, unsigned flags) {
  double bytes = 0;
  for (const fm_entry *entry = record->entry; entry < record->entry + record->count; entry++) {
    int64_t shape[FM_MAX_GRID_DIMS + 2];
    memcpy(shape, domain->shape, sizeof domain->shape);
    shape[domain->ndim] = entry->rows;
    shape[domain->ndim + 1] = entry->columns;
    fm_problem_add(problem, entry->name, role, entry->type, domain->ndim + 2 * has_record(c), shape)
        ->flags = FM_ARRAY_PLACED | flags;
    bytes += (double)fm_type_size(entry->type) * entry->rows * entry->columns;
  }
  return bytes;
}

fm_status fmk_grid_survey(const fm_case *c, int64_t width, fm_survey *survey) {
  fmk_domain domain;
  FM_TRY(fmk_domain_of(c, width, &domain));
  return fmk_domain_survey(c, "split", "patches", domain, &(fmk_traffic){0}, survey);
}

fm_status fmk_grids_create(fm_run *run, fmk_grids *grids, int which, int64_t width,
                           const char *split, const char *patches, const char *layout) {
  fmk_domain domain;
  if (!grids->record.count) record_of(run->c, &grids->record);
  grids->layout[which] =
      (fm_field_options){.size = sizeof(fm_field_options), .layout = FM_LAYOUT_SOA};
  if (*fm_case_text(run->c, layout)) grids->layout[which] = fm_case_layout(run->c, layout);
  fm_grid_options options = {.size = sizeof options,
                             .comm = run->comm,
                             .decomposition = &domain.options,
                             .field = &grids->layout[which]};
  FM_TRY(fmk_domain_of(run->c, width, &domain));
  fm_status status = fmk_domain_split(run->c, split, patches, &domain);
  if (status == FM_OK)
    status = fm_grid_create(run->ctx, domain.ndim, domain.shape, grids->record.entry,
                            grids->record.count, &options, &grids->grid[which]);
  fmk_domain_clear(&domain);
  if (status == FM_OK && (which == 0 || fm_grid_patch_count(grids->grid[which]) > run->boxes))
    run->boxes = fm_grid_patch_count(grids->grid[which]);
  return status;
}

fm_status fmk_grids_set_up(fm_run *run, fmk_grids *grids, int64_t width, bool twins) {
  FM_TRY(fmk_grids_create(run, grids, 0, width, "split", "patches", "layout"));
  grids->layout[1] = grids->layout[0];
  return twins ? fm_grid_create_like(grids->grid[0], NULL, 0, NULL, &grids->grid[1]) : FM_OK;
}

fm_exchange_options fmk_exchange_options(const fm_case *c) {
  return (fm_exchange_options){.size = sizeof(fm_exchange_options),
                               .transport = fmk_transport_of(c),
                               .reach =
                                   fm_case_is(c, "reach", "faces") ? FM_GHOST_FACES : FM_GHOST_ALL};
}

void fmk_grids_place_patch(const fmk_grids *grids, int which, int entry, int patch,
                           fm_placement *p) {
  const fm_grid *grid = grids->grid[which];
  p->extent[0] = 0;
  if (patch >= fm_grid_patch_count(grid)) return;
  p->base = fm_field_data(fm_grid_field(grid));
  p->capacity = fm_field_capacity(fm_grid_field(grid));
  p->record = &grids->record;
  p->layout = grids->layout[which].layout;
  p->lanes = grids->layout[which].lanes;
  p->entry = entry;
  p->grid = fm_grid_geometry(grid);
  p->patches = fm_grid_patches(grid);
  p->patch = patch;
  p->row_alignment = grids->row_alignment;
  for (int axis = 0; axis < p->grid->ndim; axis++) {
    p->origin[axis] = p->patches[patch].owned.begin[axis];
    p->extent[axis] = p->patches[patch].owned.end[axis] - p->origin[axis];
  }
}

void fmk_grids_place(const fm_run *run, int array, int box, fm_placement *placement) {
  const fmk_grids *grids = run->state;
  const fm_array *placed = &run->problem->array[array];
  const int which = placed->role == FM_ROLE_OUT;
  fmk_grids_place_patch(grids, which, array % grids->record.count, box, placement);
}

void fmk_grids_clear(fmk_grids *grids) {
  fm_exchange_destroy(grids->exchange);
  for (int k = 0; k < 2; k++) fm_grid_destroy(grids->grid[k]);
}

void fmk_grids_destroy(fm_run *run) {
  fmk_grids_clear(run->state);
}
