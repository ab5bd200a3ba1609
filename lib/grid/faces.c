#include "grid/faces.h"

#include "view/view.h"

bool fmi_faces_have(const fmi_geometry *g, const fm_boundaries *boundaries, fm_boundary_kind kind) {
  for (int axis = 0; axis < g->info.ndim; axis++) {
    const fm_boundary *face = boundaries->face[axis];
    const bool has_faces = !g->info.periodic[axis] && g->info.ghost[axis] > 0;
    if (has_faces && (face[0].kind == kind || face[1].kind == kind)) return true;
  }
  return false;
}

static fm_view view_of(fmi_grid_entry of, int patch, fm_box box) {
  return fmi_grid_view(of.grid, patch, &of.grid->field->views[of.entry], box);
}

/* The ghosts of one patch beyond one face. */
typedef struct slab {
  int patch, axis;
  int64_t edge; /* the index at which the face lies */
  fm_box box;
} slab;

static fm_status add_slab(fmi_pieces *pieces, fmi_grid_entry own, slab s, fm_boundary boundary,
                          const fmi_grid_entry *model) {
  const fm_view ghosts = view_of(own, s.patch, s.box);
  fm_view source;
  if (boundary.kind == FM_BOUNDARY_CONSTANT) {
    fm_scalar value;
    fm_scalar_store(ghosts.type, &value, FM_F64, (fm_scalar){.f = boundary.value});
    return fmi_pieces_add(pieces, &ghosts, NULL, fmi_pattern_of(&value, fm_type_size(ghosts.type)));
  }
  if (boundary.kind == FM_BOUNDARY_MIRROR) {
    fm_box image = s.box;
    image.begin[s.axis] = 2 * s.edge - s.box.end[s.axis];
    image.end[s.axis] = 2 * s.edge - s.box.begin[s.axis];
    FM_TRY(fm_view_step(view_of(own, s.patch, image), s.axis, -1, &source));
  } else if (boundary.kind == FM_BOUNDARY_KEPT && model) {
    source = view_of(*model, s.patch, s.box);
  } else {
    return FM_OK;
  }
  return fmi_pieces_add(pieces, &ghosts, &source, 0);
}

static fm_status add_face(const char *who, fmi_faces *faces, fmi_grid_entry own, int axis,
                          bool is_high, fm_boundary boundary, const fmi_grid_entry *model) {
  const fmi_geometry *g = own.grid->geometry;
  const int64_t extent = g->info.shape[axis];
  FM_REQUIRE((unsigned)boundary.kind <= FM_BOUNDARY_PRESET,
             "%s: a face of axis %d has the kind %d, which is not an fm_boundary_kind", who, axis,
             (int)boundary.kind);
  FM_REQUIRE(boundary.kind != FM_BOUNDARY_MIRROR || extent == 0 || g->info.ghost[axis] <= extent,
             "%s: axis %d has %" PRId64 " cells, too few to mirror into %" PRId64 " ghosts", who,
             axis, extent, g->info.ghost[axis]);
  for (int patch = 0; patch < g->patches.count; patch++) {
    slab s = {patch, axis, is_high ? extent : 0, g->patches.at[patch].with_ghosts};
    (is_high ? s.box.begin : s.box.end)[axis] = s.edge;
    if (!fmi_box_is_empty(s.box)) FM_TRY(add_slab(&faces->pieces[axis], own, s, boundary, model));
  }
  return FM_OK;
}

fm_status fmi_faces_add(const char *who, fmi_faces *faces, fmi_grid_entry own,
                        const fm_boundaries *boundaries, const fmi_grid_entry *model) {
  const fmi_geometry *g = own.grid->geometry;
  faces->has_mirror |= fmi_faces_have(g, boundaries, FM_BOUNDARY_MIRROR);
  for (int axis = 0; axis < g->info.ndim; axis++)
    for (int is_high = 0; is_high < 2 && !g->info.periodic[axis]; is_high++)
      FM_TRY(add_face(who, faces, own, axis, is_high, boundaries->face[axis][is_high], model));
  return FM_OK;
}

fm_status fmi_faces_schedule(fm_context *ctx, fmi_faces *faces) {
  FMI_EACH_AXIS(axis) {
    FM_TRY(fmi_schedule_pieces(ctx, &faces->schedule[axis], &faces->pieces[axis]));
    free(faces->pieces[axis].at);
    faces->pieces[axis] = (fmi_pieces){0};
  }
  return FM_OK;
}

fm_status fmi_faces_run(fm_context *ctx, const fmi_faces *faces) {
  FMI_EACH_AXIS(axis) FM_TRY(fmi_schedule_run(ctx, &faces->schedule[axis]));
  return FM_OK;
}

void fmi_faces_clear(fm_context *ctx, fmi_faces *faces) {
  FMI_EACH_AXIS(axis) {
    fmi_schedule_clear(ctx, &faces->schedule[axis]);
    free(faces->pieces[axis].at);
  }
  *faces = (fmi_faces){0};
}
