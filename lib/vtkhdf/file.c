/* The list of what a file holds. */
#include "vtkhdf/file.h"

#include "core/context.h"
#include "field/field.h"
#include "view/view.h"

#include <string.h>

enum { FORMAT = 1, ESCAPE_LENGTH = 3 };

/* It has images and unstructured grids, and is the one that every reader takes. */
static const int64_t vtk_version[] = {1, 0};

fmi_vtk_file fmi_vtk_file_for(const char *who, fm_context *ctx, const fm_comm *comm,
                              const char *kind, const fm_geometry *geometry) {
  fmi_vtk_file file = {.who = who, .ctx = ctx, .comm = comm};
  file.facts = (fmi_vtk_facts){
      .format = FORMAT, .ndim = geometry->ndim, .shape = {1, 1, 1}, .spacing = {1, 1, 1}};
  snprintf(file.facts.kind, sizeof file.facts.kind, "%s", kind);
  for (int axis = 0; axis < geometry->ndim; axis++) {
    file.facts.shape[axis] = geometry->shape[axis];
    file.facts.low[axis] = geometry->low[axis];
    if (geometry->spacing[axis] != 0) file.facts.spacing[axis] = geometry->spacing[axis];
  }
  return file;
}

fm_status fmi_vtk_begin(fmi_vtk_file *file, const char *path) {
  if (!fm_vtkhdf_is_built())
    return FM_FAIL(FM_ERROR_UNSUPPORTED,
                   "%s: fieldmark was built without HDF5; install it (libhdf5-dev), and build "
                   "again with FIELDMARK_HDF5=ON",
                   file->who);
  FM_TRY(fmi_context_ready(file->who, file->ctx));
  FM_TRY(fmi_context_refuse_capture(file->who, file->ctx, "it waits for the device"));
  FM_REQUIRE(path, "%s: path is NULL", file->who);
  FM_REQUIRE(snprintf(file->path, sizeof file->path, "%s", path) < PATH_MAX,
             "%s: the path has %d bytes or more", file->who, PATH_MAX);
  return FM_OK;
}

fm_status fmi_vtk_add_facts(fmi_outline *outline, fmi_vtk_facts *facts) {
  const fmi_attribute all[] = {{"fieldmark", "Format", FM_I64, 1, &facts->format},
                               {"fieldmark", "Kind", FMI_TEXT, sizeof facts->kind - 1, facts->kind},
                               {"fieldmark", "Dimensions", FM_I64, 1, &facts->ndim},
                               {"fieldmark", "Shape", FM_I64, FM_MAX_GRID_DIMS, facts->shape},
                               {"fieldmark", "Points", FM_I64, 1, &facts->points},
                               {"fieldmark", "Time", FM_F64, 1, &facts->time},
                               {"fieldmark", "Origin", FM_F64, FM_MAX_GRID_DIMS, facts->low},
                               {"fieldmark", "Spacing", FM_F64, FM_MAX_GRID_DIMS, facts->spacing}};
  for (size_t k = 0; k < sizeof all / sizeof *all; k++)
    FM_TRY(FMI_APPEND(&outline->attributes, &all[k]));
  return FM_OK;
}

fm_status fmi_vtk_add_attribute(fmi_vtk_file *file, const char *name, fm_type type, int count,
                                const void *values) {
  const fmi_attribute attribute = {"VTKHDF", name, type, count, (void *)values};
  return FMI_APPEND(&file->outline.attributes, &attribute);
}

fm_status fmi_vtk_add_type(fmi_vtk_file *file, const char *type) {
  FM_TRY(fmi_vtk_add_attribute(file, "Version", FM_I64, 2, vtk_version));
  return fmi_vtk_add_attribute(file, "Type", FMI_TEXT, (int)strlen(type), type);
}

/* It takes the set's path, which is NULL if there was no memory for it. */
static fm_status add(fmi_vtk_file *file, fmi_data_set set, fm_view whole, fmi_vtk_role role) {
  const fm_status status = set.path ? FMI_APPEND(&file->outline.sets, &set) : FM_ERROR_MEMORY;
  if (status != FM_OK) {
    free(set.path);
    return status;
  }
  const fmi_stored_array array = {.whole = whole};
  FM_TRY(FMI_APPEND(&file->roles, &role));
  return FMI_APPEND(&file->arrays, &array);
}

fm_status fmi_vtk_add_set(fmi_vtk_file *file, const char *path, fm_view whole) {
  const size_t bytes = strlen(path) + 1;
  const fmi_data_set set = {.path = fmi_calloc(bytes, 1), .shape = whole, .columns = 1};
  if (set.path) memcpy(set.path, path, bytes);
  return add(file, set, whole, FMI_VALUES);
}

static fm_status add_window(fmi_vtk_file *file, const fmi_window *window) {
  return FMI_APPEND(&file->arrays.at[file->arrays.count - 1].windows, window);
}

fm_status fmi_vtk_add_items(fmi_vtk_file *file, fm_view items, int64_t first) {
  return add_window(file, &(fmi_window){items, {first}});
}

/* To HDF5, a slash parts a path and a lone dot is the group itself. They are written as in a URL,
 * and so is a percent sign that could be taken for the start of such an escape. */
static char *path_of(const char *group, const char *name) {
  char *path = fmi_calloc(strlen(group) + ESCAPE_LENGTH * strlen(name) + 2, 1);
  if (!path) return NULL;
  char *end = stpcpy(stpcpy(path, group), "/");
  const bool is_dot = strcmp(name, ".") == 0;
  for (const char *at = name; *at; at++)
    if (is_dot || *at == '/' || (at[0] == '%' && at[1] == '2'))
      end += snprintf(end, ESCAPE_LENGTH + 1, "%%%02X", (unsigned char)*at);
    else
      *end++ = *at;
  return path;
}

/* VTK wants no axis of one point beside others, and one axis for all components if there are
 * several. `whole` has the points' axes, and then the rows and columns. */
static fm_view shape_for_vtk(const fm_view *whole) {
  const int ndim = whole->ndim - 2;
  const int64_t components = whole->extent[ndim] * whole->extent[ndim + 1];
  fm_view shape = {.type = whole->type};
  for (int axis = 0; axis < ndim; axis++)
    if (whole->extent[axis] != 1) shape.extent[shape.ndim++] = whole->extent[axis];
  if (shape.ndim == 0) shape.extent[shape.ndim++] = 1;
  if (components > 1) shape.extent[shape.ndim++] = components;
  return shape;
}

static fm_status add_entry_as(fmi_vtk_file *file, const fm_entry *entry, fmi_vtk_role role,
                              fm_view whole, const fmi_window *windows, int count) {
  const bool as_bits = role == FMI_BITS_OF_HALVES;
  const char *group_of_bits = entry->type == FM_F16 ? "fieldmark/f16" : "fieldmark/bf16";
  whole.type = as_bits ? FM_U16 : fm_compute_type(entry->type);
  const fmi_data_set set = {.path =
                                path_of(as_bits ? group_of_bits : "VTKHDF/PointData", entry->name),
                            .shape = shape_for_vtk(&whole),
                            .columns = entry->columns};
  FM_TRY(add(file, set, whole, role));
  for (int k = 0; k < count; k++) {
    fmi_window window = windows[k];
    if (as_bits) window.view.type = FM_U16;
    FM_TRY(add_window(file, &window));
  }
  return FM_OK;
}

fm_status fmi_vtk_add_entry(fmi_vtk_file *file, const fm_entry *entry, int ndim,
                            const int64_t *extent, const fmi_window *windows, int count) {
  fm_view whole = {.ndim = ndim + 2};
  memcpy(whole.extent, extent, (size_t)ndim * sizeof *extent);
  whole.extent[ndim] = entry->rows;
  whole.extent[ndim + 1] = entry->columns;
  if (fm_type_is_half(entry->type))
    FM_TRY(add_entry_as(file, entry, FMI_BITS_OF_HALVES, whole, windows, count));
  return add_entry_as(file, entry, FMI_VALUES, whole, windows, count);
}

fm_status fmi_vtk_add_field(fmi_vtk_file *file, const fm_entry *entries, const fm_field *field,
                            int first_entry, fmi_item_range range) {
  for (int k = first_entry; k < field->layout.count; k++) {
    const fmi_window window = {fmi_field_range(field, k, 0, range.count), {range.first}};
    FM_TRY(fmi_vtk_add_entry(file, &entries[k - first_entry], 1, &range.all, &window, 1));
  }
  return FM_OK;
}

fm_status fmi_vtk_at(const fmi_vtk_file *file, const char *path, fm_status status) {
  return status == FM_OK ? FM_OK
                         : FM_FAIL(status, "%s: %s: %s", file->who, path, fm_error_message());
}

void fmi_vtk_clear(fmi_vtk_file *file) {
  if (file->own) fclose(file->own);
  for (int k = 0; k < file->outline.sets.count; k++) free(file->outline.sets.at[k].path);
  for (int k = 0; k < file->arrays.count; k++) free(file->arrays.at[k].windows.at);
  free(file->outline.attributes.at);
  free(file->outline.sets.at);
  free(file->arrays.at);
  free(file->roles.at);
}
