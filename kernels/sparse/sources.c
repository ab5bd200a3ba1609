#include "sparse/sources.h"

static const fm_buffer_options on_host = {.size = sizeof on_host, .space = FM_SPACE_HOST};

/* Moves a buffer to where the context computes. */
static fm_status upload(fm_context *ctx, fm_buffer **buffer) {
  const fm_view filled = fm_buffer_view(*buffer);
  fm_buffer *copy;
  FM_TRY(fm_buffer_create(ctx, filled.type, filled.ndim, filled.extent, NULL, &copy));
  const fm_status status = fm_copy(ctx, fm_buffer_view(copy), filled);
  fm_buffer_destroy(*buffer);
  *buffer = copy;
  return status;
}

static fm_status list_on_host(const fm_run *run, const fmk_cell_list *all, fmk_sparse *s) {
  const int64_t ndim = all->region.ndim, first = all->count * run->rank / run->ranks;
  const int64_t count = all->count * (run->rank + 1) / run->ranks - first;
  FM_TRY(fm_buffer_create(run->ctx, FM_I64, 2, (int64_t[]){count, ndim}, &on_host, &s->points));
  fmk_cell_list_write(all, first * ndim, count * ndim, fm_buffer_view(s->points).data);
  return FM_OK;
}

fm_status fmk_sparse_list_points(const fm_run *run, const fmk_cell_list *all, fmk_sparse *s) {
  FM_TRY(list_on_host(run, all, s));
  return upload(run->ctx, &s->points);
}

static fm_status make_list(const fm_run *run, fmk_sparse *s) {
  const fm_type type = s->record.entry->type;
  FM_TRY(list_on_host(run, &s->cells, s));
  const fm_view points = fm_buffer_view(s->points);
  FM_TRY(fm_buffer_create(run->ctx, type, 1, points.extent, &on_host, &s->values));
  const int64_t *index = points.data;
  char *value = fm_buffer_view(s->values).data;
  for (int64_t k = 0; k < points.extent[0]; k++, value += fm_type_size(type)) {
    int64_t position = 0;
    for (int axis = 0; axis < s->info.ndim; axis++)
      position = position * s->info.shape[axis] + *index++;
    fm_scalar_store(type, value, FM_U32,
                    (fm_scalar){.u = fmk_sown_value(type, (uint32_t)position, 0)});
  }
  FM_TRY(upload(run->ctx, &s->points));
  return upload(run->ctx, &s->values);
}

/* Each rank has one slab along the grid's first axis. */
static fm_status make_mask(const fm_run *run, fmk_sparse *s) {
  const fmk_region *r = &s->cells.region;
  const int first_axis = 3 - r->ndim;
  int64_t begin[3] = {0, 0, 0}, extent[3] = {r->shape[0], r->shape[1], r->shape[2]};
  begin[first_axis] = s->mask_origin[0] = extent[first_axis] * run->rank / run->ranks;
  extent[first_axis] = extent[first_axis] * (run->rank + 1) / run->ranks - begin[first_axis];
  FM_TRY(fm_buffer_create(run->ctx, FM_U8, r->ndim, extent + first_axis, &on_host, &s->mask));
  uint8_t *next = fm_buffer_view(s->mask).data;
  for (int64_t z = begin[0]; z < begin[0] + extent[0]; z++)
    for (int64_t y = begin[1]; y < begin[1] + extent[1]; y++)
      for (int64_t x = begin[2]; x < begin[2] + extent[2]; x++)
        *next++ = fmk_region_has(r, (int32_t)z, (int32_t)y, (int32_t)x);
  return upload(run->ctx, &s->mask);
}

static fm_status make_dense_grid(const fm_run *run, fmk_sparse *s) {
  const fm_grid_options options = {.size = sizeof options, .comm = run->comm, .field = &s->layout};
  FM_TRY(fm_grid_create(run->ctx, s->info.ndim, s->info.shape, s->record.entry, 1, &options,
                        &s->dense));
  FM_TRY(fmk_sparse_sow(s));
  return fm_sparse_to_grid(s->dense, s->grid);
}

fm_status fmk_sparse_make_source(const fm_run *run, fmk_sparse *s) {
  if (fm_case_is(run->c, "by", "points")) return make_list(run, s);
  if (fm_case_is(run->c, "by", "mask")) return make_mask(run, s);
  if (fm_case_is(run->c, "by", "grid")) return make_dense_grid(run, s);
  return FM_OK;
}

double fmk_sparse_source_bytes(const fm_case *c, const fmk_region *r) {
  enum { COPIES_OF_A_POINT = 6 }; /* in the library's lists, messages and sort */
  if (fm_case_is(c, "by", "launch")) return 0;
  const double value = fm_type_size(fm_case_type(c, "type")), number = sizeof(int64_t);
  const double cells = (double)r->cells, box = (double)r->shape[0] * r->shape[1] * r->shape[2];
  const double lists = COPIES_OF_A_POINT * cells * (number + value);
  if (fm_case_is(c, "by", "points")) return lists + cells * (r->ndim * number + value);
  return lists + box * (1 + (fm_case_is(c, "by", "grid") ? value : 1));
}

static fm_status buffer_source(const fmk_sparse *s) {
  if (s->mask) return fm_sparse_insert_mask(s->grid, s->mask_origin, fm_buffer_view(s->mask));
  if (s->dense) return fm_sparse_from_grid(s->grid, s->dense, -1);
  const fm_view values = fm_buffer_view(s->values);
  return fm_sparse_insert(s->grid, fm_buffer_view(s->points), &values);
}

fm_status fmk_sparse_sow_from_source(fmk_sparse *s) {
  const fmk_salting salting = {s->sowing, .has_values = !s->mask};
  FM_TRY(fm_sparse_clear(s->grid));
  FM_TRY(buffer_source(s));
  FM_TRY(fmk_sparse_note(s, fm_sparse_flush(s->grid, NULL)));
  return fm_sparse_launch(fmk_sowers_of(s->record.entry->type).salt, s->grid, NULL, &salting,
                          sizeof salting);
}
