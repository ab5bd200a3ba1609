/* HDF5 builds the file in memory, since it cannot close a file on a disk that is full, and needs
 * locks that some file systems lack. All its own records go in one block at the start. The data
 * sets after that are given addresses but never written, so they take no memory. */
#include "vtkhdf/hdf5/session.h"

#include "core/replace.h"
#include "view/view.h"

#include <string.h>
#include <unistd.h>

/* Bounds on HDF5's records. It keeps names in heaps that double, and leaves the old ones behind. */
enum { FILE_RECORD_BYTES = 12 << 10, SET_RECORD_BYTES = 1 << 10, COPIES_OF_A_NAME = 8 };

/* HDF5 first looks for a file of the name that it is given, and none can have this one. */
#define NO_FILE "/dev/null/fieldmark"

typedef struct image {
  fmi_outline *outline;
  char *data; /* the start of the file; the rest is zeros */
  size_t bytes;
  hsize_t file_bytes;
} image;

/* Only a shortage of memory can make these calls fail. */
static fm_status check(bool has_worked, const char *what) {
  return has_worked ? FM_OK : FM_FAIL(FM_ERROR_MEMORY, "HDF5 has no memory for %s", what);
}

static void *resize_image(void *data, size_t bytes, H5FD_file_image_op_t reason, void *own) {
  (void)reason;
  image *m = own;
  char *resized = realloc(data, bytes);
  if (resized) m->data = resized, m->bytes = bytes;
  return resized;
}

/* The image outlives the file, and all copies of the property list share it. */
static herr_t keep_image(void *data, H5FD_file_image_op_t reason, void *own) {
  (void)data, (void)reason, (void)own;
  return 0;
}

static void *share_owner(void *own) {
  return own;
}

static herr_t keep_owner(void *own) {
  (void)own;
  return 0;
}

static size_t record_bytes(const fmi_outline *outline) {
  size_t bytes = FILE_RECORD_BYTES;
  for (int k = 0; k < outline->sets.count; k++)
    bytes += SET_RECORD_BYTES + COPIES_OF_A_NAME * strlen(outline->sets.at[k].path);
  return bytes;
}

static hid_t create_file(fmi_hdf5_session *s, image *m) {
  H5FD_file_image_callbacks_t callbacks = {.image_realloc = resize_image,
                                           .image_free = keep_image,
                                           .udata_copy = share_owner,
                                           .udata_free = keep_owner,
                                           .udata = m};
  const size_t block = record_bytes(m->outline);
  const hid_t access = fmi_hdf5_hold(s, H5Pcreate(H5P_FILE_ACCESS));
  /* The oldest format that serves is the one that every reader knows. */
  const bool is_set = H5Pset_fapl_core(access, block, false) >= 0 &&
                      H5Pset_file_image_callbacks(access, &callbacks) >= 0 &&
                      H5Pset_meta_block_size(access, block) >= 0 &&
                      H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST) >= 0;
  return is_set ? fmi_hdf5_hold(s, H5Fcreate(NO_FILE, FMI_HDF5_CREATES, H5P_DEFAULT, access)) : -1;
}

static fm_status add_attribute(fmi_hdf5_session *s, hid_t file, const fmi_attribute *a) {
  if (H5Lexists(file, a->group, H5P_DEFAULT) <= 0)
    fmi_hdf5_hold(s, H5Gcreate2(file, a->group, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  const hsize_t count = (hsize_t)a->count;
  const bool is_scalar = a->type == FMI_TEXT || count == 1;
  const hid_t type = fmi_hdf5_attribute_type(s, a);
  const hid_t space =
      fmi_hdf5_hold(s, is_scalar ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, NULL));
  const hid_t made = fmi_hdf5_hold(s, H5Acreate_by_name(file, a->group, a->name, type, space,
                                                        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  return check(H5Awrite(made, type, a->values) >= 0, a->name);
}

/* Without time stamps, the same values make the same file. */
static hid_t storage_properties(fmi_hdf5_session *s) {
  const hid_t storage = fmi_hdf5_hold(s, H5Pcreate(H5P_DATASET_CREATE));
  const bool is_set = H5Pset_layout(storage, H5D_CONTIGUOUS) >= 0 &&
                      H5Pset_alloc_time(storage, H5D_ALLOC_TIME_EARLY) >= 0 &&
                      H5Pset_fill_time(storage, H5D_FILL_TIME_NEVER) >= 0 &&
                      H5Pset_obj_track_times(storage, false) >= 0;
  return is_set ? storage : -1;
}

static fm_status add_set(fmi_hdf5_session *s, hid_t file, fmi_data_set *set) {
  hsize_t extent[FM_MAX_DIMS];
  for (int axis = 0; axis < set->shape.ndim; axis++)
    extent[axis] = (hsize_t)set->shape.extent[axis];
  const hid_t links = fmi_hdf5_hold(s, H5Pcreate(H5P_LINK_CREATE));
  FM_TRY(check(H5Pset_create_intermediate_group(links, true) >= 0, set->path));
  const hid_t space = fmi_hdf5_hold(s, H5Screate_simple(set->shape.ndim, extent, NULL));
  const hid_t made = fmi_hdf5_hold(s, H5Dcreate2(file, set->path, fmi_hdf5_type(set->shape.type),
                                                 space, links, storage_properties(s), H5P_DEFAULT));
  const haddr_t start = fm_view_count(&set->shape) ? H5Dget_offset(made) : 0;
  FM_TRY(check(made >= 0 && start != HADDR_UNDEF, set->path));
  set->start = (int64_t)start;
  const fmi_attribute columns = fmi_hdf5_columns(set);
  return set->columns > 1 ? add_attribute(s, file, &columns) : FM_OK;
}

static fm_status build_image(fmi_hdf5_session *s, void *args) {
  image *m = args;
  const hid_t file = create_file(s, m);
  const int kept = s->count;
  FM_TRY(check(file >= 0, "a file"));
  for (int k = 0; k < m->outline->attributes.count; k++) {
    FM_TRY(add_attribute(s, file, &m->outline->attributes.at[k]));
    fmi_hdf5_release(s, kept);
  }
  for (int k = 0; k < m->outline->sets.count; k++) {
    FM_TRY(add_set(s, file, &m->outline->sets.at[k]));
    fmi_hdf5_release(s, kept);
  }
  FM_TRY(check(H5Fget_filesize(file, &m->file_bytes) >= 0, "a file"));
  s->count--; /* closing the file writes its records, so that result counts */
  return check(H5Fclose(file) >= 0, "a file");
}

static fm_status store_image(const image *m, FILE *file) {
  const bool is_stored = fwrite(m->data, 1, m->bytes, file) == m->bytes && fflush(file) == 0 &&
                         ftruncate(fileno(file), (off_t)m->file_bytes) == 0;
  return is_stored ? FM_OK : fmi_system_error();
}

fm_status fmi_outline_write(FILE *file, fmi_outline *outline) {
  image m = {.outline = outline};
  fm_status status = fmi_hdf5_run(build_image, &m);
  if (status == FM_OK) status = store_image(&m, file);
  free(m.data);
  return status;
}
