/* A grid's entry as one .npy file. */
#include "core/context.h"
#include "grid/grid.h"
#include "io/npy_parallel.h"
#include "view/view.h"

#include <string.h>

static fm_status list_windows(const char *who, const fm_grid *grid, int entry,
                              fmi_npy_share *share) {
  const fmi_geometry *g = grid->geometry;
  int ndim = g->info.ndim;
  FM_TRY(fmi_context_ready(who, g->ctx));
  FM_TRY(fmi_grid_check_entry(who, grid, entry));
  const fm_view *elements = &grid->field->views[entry];
  fm_view whole = {.type = elements->type, .ndim = ndim + 2};
  memcpy(whole.extent, g->info.shape, sizeof g->info.shape);
  memcpy(whole.extent + ndim, elements->extent + 1, 2 * sizeof *whole.extent);
  share->whole = fmi_view_squeeze(whole, ndim);
  for (int k = 0; k < g->patches.count; k++) {
    fm_box owned = g->patches.at[k].owned;
    fmi_window window = {.view = fmi_view_squeeze(fmi_grid_view(grid, k, elements, owned), ndim)};
    memcpy(window.origin, owned.begin, sizeof owned.begin);
    FM_TRY(FMI_APPEND(&share->windows, &window));
  }
  return FM_OK;
}

static fm_status save(const char *who, const fm_grid *grid, int entry, const char *path,
                      bool as_complex) {
  FM_REQUIRE(grid, "%s: grid is NULL", who);
  const fmi_geometry *g = grid->geometry;
  fmi_npy_share share = {.ctx = g->ctx, .comm = g->comm, .path = path, .as_complex = as_complex};
  fmi_replacement file = {0};
  fm_status status = list_windows(who, grid, entry, &share);
  if (status == FM_OK && as_complex && share.whole.ndim == g->info.ndim)
    status = FM_FAIL(FM_ERROR_ARGUMENT,
                     "%s: entry %d is a scalar, but a complex number has two parts", who, entry);
  status = fmi_npy_write_together(who, &share, status, &file);
  return fmi_commit_together(who, share.comm, status, &file, 1);
}

fm_status fm_grid_save(const fm_grid *grid, int entry, const char *path) {
  return save(__func__, grid, entry, path, false);
}

fm_status fm_grid_save_complex(const fm_grid *grid, int entry, const char *path) {
  return save(__func__, grid, entry, path, true);
}

fm_status fm_grid_load(fm_grid *grid, int entry, const char *path) {
  FM_REQUIRE(grid, "fm_grid_load: grid is NULL");
  fmi_npy_share share = {.ctx = grid->geometry->ctx, .comm = grid->geometry->comm, .path = path};
  return fmi_npy_read_together(__func__, &share, list_windows(__func__, grid, entry, &share));
}
