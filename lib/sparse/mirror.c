/* Copies of a store on the host. */
#include "sparse/sparse.h"

fm_status fmi_mirror_create(const fm_sparse *g, int64_t numbers, bool values, fmi_mirror *mirror) {
  fm_sparse_view *v = &mirror->view;
  *mirror = (fmi_mirror){.view = g->store.view};
  v->slots = (int32_t)numbers;
  v->table = NULL;
  v->keys = fmi_calloc((size_t)numbers, sizeof *v->keys + 2 * (size_t)v->words * sizeof *v->own);
  if (!v->keys) return FM_ERROR_MEMORY;
  v->own = (const uint32_t *)(v->keys + numbers);
  v->present = v->own + numbers * v->words;
  for (int k = 0; values && k < fmi_sparse_entries(g); k++)
    if (!(mirror->values[k] =
              fmi_calloc((size_t)numbers << v->bits,
                         (size_t)fmi_entry_bytes(&g->store.field->layout.entry[k]))))
      return FM_ERROR_MEMORY;
  return FM_OK;
}

static fm_status copy(const fm_sparse *g, const fmi_mirror *mirror, const fmi_store *store,
                      bool reads) {
  const fm_sparse_view *to = reads ? &mirror->view : &store->view,
                       *from = reads ? &store->view : &mirror->view;
  FM_TRY(
      fm_copy_bytes(g->ctx, (void *)to->keys, from->keys, to->slots * (int64_t)sizeof *to->keys));
  FM_TRY(fmi_copy_now(g->ctx, (void *)to->own, from->own,
                      2 * (int64_t)to->slots * to->words * (int64_t)sizeof *to->own));
  for (int k = 0; k < fmi_sparse_entries(g) && mirror->values[k]; k++) {
    fm_view stored = fmi_field_range(store->field, k, 0, store->field->count), packed;
    FM_TRY(fm_view_wrap(NULL, FM_SPACE_HOST, mirror->values[k], stored.type, stored.ndim,
                        stored.extent, NULL, &packed));
    FM_TRY(fm_copy(g->ctx, reads ? packed : stored, reads ? stored : packed));
  }
  return FM_OK;
}

fm_status fmi_mirror_read(const fm_sparse *g, bool values, fmi_mirror *mirror) {
  FM_TRY(fmi_mirror_create(g, g->store.view.slots, values, mirror));
  return copy(g, mirror, &g->store, true);
}

fm_status fmi_mirror_write(const fm_sparse *g, const fmi_mirror *mirror, const fmi_store *store) {
  return copy(g, mirror, store, false);
}

void fmi_mirror_clear(fmi_mirror *mirror) {
  free((void *)mirror->view.keys);
  for (int k = 0; k < FM_MAX_SLOTS; k++) free(mirror->values[k]);
  *mirror = (fmi_mirror){0};
}
