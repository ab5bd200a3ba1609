/* Nothing outside the file is read: no external link, external storage or virtual data set. */
#include "vtkhdf/hdf5/session.h"

#include "view/view.h"

typedef struct reader {
  const char *path;
  int64_t bytes;
  fmi_outline *outline;
  fmi_hdf5_session *session;
  hid_t file, links;
  bool met_external_link;
} reader;

/* NOLINTBEGIN(readability-non-const-parameter): HDF5 gives the type. */
static herr_t refuse_link(const char *file, const char *group, const char *other_file,
                          const char *object, unsigned *flags, hid_t access, void *own) {
  (void)file, (void)group, (void)other_file, (void)object, (void)flags, (void)access;
  ((reader *)own)->met_external_link = true;
  return -1;
}
/* NOLINTEND(readability-non-const-parameter) */

/* A saved file never changes, so it needs no lock, which some file systems lack. Under a driver of
 * its own, HDF5 does not take it for one that the caller has open with other settings. */
static fm_status open_file(reader *r) {
  const hid_t access = fmi_hdf5_hold(r->session, H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_stdio(access);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && H5_VERS_MINOR == 10)
  H5Pset_file_locking(access, false, true);
#endif
  r->links = fmi_hdf5_hold(r->session, H5Pcreate(H5P_LINK_ACCESS));
  if (H5Pset_elink_cb(r->links, refuse_link, r) < 0)
    return FM_FAIL(FM_ERROR_MEMORY, "HDF5 has no memory for a file");
  r->file = fmi_hdf5_hold(r->session, H5Fopen(r->path, FMI_HDF5_READS, access));
  return r->file >= 0 ? FM_OK
                      : FM_FAIL(FM_ERROR_FORMAT, "it is not HDF5, or is truncated or damaged");
}

/* An object that is absent is negative. */
static fm_status open_object(reader *r, const char *path, hid_t *object) {
  *object = fmi_hdf5_hold(r->session, H5Oopen(r->file, path, r->links));
  return r->met_external_link ? FM_FAIL(FM_ERROR_FORMAT, "/%s is a link to another file", path)
                              : FM_OK;
}

static fm_status read_attribute(reader *r, const fmi_attribute *a) {
  hid_t object;
  FM_TRY(open_object(r, a->group, &object));
  const hid_t found = fmi_hdf5_hold(r->session, H5Aopen(object, a->name, H5P_DEFAULT));
  const hid_t space = fmi_hdf5_hold(r->session, H5Aget_space(found));
  if (H5Sget_simple_extent_npoints(space) == (a->type == FMI_TEXT ? 1 : a->count) &&
      H5Aread(found, fmi_hdf5_attribute_type(r->session, a), a->values) >= 0)
    return FM_OK;
  return FM_FAIL(FM_ERROR_FORMAT, "fieldmark did not save it: /%s has no valid attribute %s",
                 a->group, a->name);
}

static fm_status check_storage(reader *r, hid_t object, const char *path) {
  const hid_t storage = fmi_hdf5_hold(r->session, H5Dget_create_plist(object));
  if (H5Pget_layout(storage) == H5D_CONTIGUOUS && H5Pget_external_count(storage) == 0) return FM_OK;
  return FM_FAIL(FM_ERROR_FORMAT,
                 "/%s is not a contiguous data set within the file; if it was compressed, undo "
                 "that with h5repack -l CONTI",
                 path);
}

static fm_status read_type(reader *r, hid_t object, fmi_data_set *set) {
  const hid_t stored = fmi_hdf5_hold(r->session, H5Dget_type(object));
  for (set->shape.type = FM_F32; fm_type_is_valid(set->shape.type); set->shape.type++)
    if (H5Tequal(stored, fmi_hdf5_type(set->shape.type)) > 0) return FM_OK;
  return FM_FAIL(FM_ERROR_FORMAT, "/%s has a type or a byte order that fieldmark does not save",
                 set->path);
}

static fm_status read_shape(reader *r, hid_t object, fmi_data_set *set) {
  const hid_t space = fmi_hdf5_hold(r->session, H5Dget_space(object));
  hsize_t stored[H5S_MAX_RANK];
  int64_t extent[H5S_MAX_RANK];
  const int ndim = H5Sget_simple_extent_dims(space, stored, NULL);
  for (int axis = 0; axis < ndim; axis++) extent[axis] = (int64_t)stored[axis];
  if (fm_view_wrap(NULL, FM_SPACE_HOST, set, set->shape.type, ndim, extent, NULL, &set->shape) ==
      FM_OK)
    return FM_OK;
  return FM_FAIL(FM_ERROR_FORMAT, "/%s has a shape that fieldmark does not save", set->path);
}

static fm_status read_start(const reader *r, hid_t object, fmi_data_set *set) {
  const int64_t bytes = fmi_view_bytes(&set->shape);
  const haddr_t start = bytes ? H5Dget_offset(object) : 0;
  if (bytes > r->bytes || start > (haddr_t)(r->bytes - bytes))
    return FM_FAIL(FM_ERROR_FORMAT, "it is truncated: the values of /%s are not in it", set->path);
  set->start = (int64_t)start;
  return FM_OK;
}

static fm_status read_set(reader *r, fmi_data_set *set) {
  hid_t object;
  *set = (fmi_data_set){.path = set->path, .columns = 1, .start = FMI_ABSENT};
  FM_TRY(open_object(r, set->path, &object));
  if (object < 0) return FM_OK;
  FM_TRY(check_storage(r, object, set->path));
  FM_TRY(read_type(r, object, set));
  FM_TRY(read_shape(r, object, set));
  FM_TRY(read_start(r, object, set));
  const fmi_attribute columns = fmi_hdf5_columns(set);
  return H5Aexists(object, columns.name) > 0 ? read_attribute(r, &columns) : FM_OK;
}

static fm_status read_all(fmi_hdf5_session *session, void *args) {
  reader *r = args;
  r->session = session;
  FM_TRY(open_file(r));
  const int kept = session->count;
  for (int k = 0; k < r->outline->attributes.count; k++) {
    FM_TRY(read_attribute(r, &r->outline->attributes.at[k]));
    fmi_hdf5_release(session, kept);
  }
  for (int k = 0; k < r->outline->sets.count; k++) {
    FM_TRY(read_set(r, &r->outline->sets.at[k]));
    fmi_hdf5_release(session, kept);
  }
  return FM_OK;
}

fm_status fmi_outline_read(const char *path, int64_t bytes, fmi_outline *outline) {
  return fmi_hdf5_run(read_all, &(reader){.path = path, .bytes = bytes, .outline = outline});
}
