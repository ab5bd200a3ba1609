/* A VTKHDF file that ranks save or load together. A caller begins it, adds the same data sets on
 * every rank, each with that rank's windows, and ends it. Ending is collective, takes the caller's
 * status so far, and frees the file, so it follows every beginning. */
#ifndef FMI_VTKHDF_FILE_H
#define FMI_VTKHDF_FILE_H

#include "io/parallel.h"
#include "vtkhdf/outline.h"

#include <fieldmark/vtkhdf.h>

#include <limits.h>

#define FMI_DENSE_GRID "a dense grid"
#define FMI_SPARSE_GRID "a sparse grid"
#define FMI_PARTICLES "particles"

/* The attributes of the group /fieldmark, which VTK ignores. */
typedef struct fmi_vtk_facts {
  char kind[16]; /* one of the above */
  int64_t format, ndim, shape[FM_MAX_GRID_DIMS];
  int64_t points; /* the values in each entry */
  double time, low[FM_MAX_GRID_DIMS], spacing[FM_MAX_GRID_DIMS];
} fmi_vtk_facts;

/* What a data set is to a load. Halves are shown as f32, which loses the bits of a NaN, so their
 * own bits are stored too, in the data set before. */
typedef enum fmi_vtk_role { FMI_VALUES, FMI_BITS_OF_HALVES } fmi_vtk_role;

typedef struct fmi_vtk_file {
  const char *who;
  fm_context *ctx;
  const fm_comm *comm;
  fmi_vtk_facts facts;

  char path[PATH_MAX];
  fm_vtkhdf_options options; /* of a save, with their defaults */
  FILE *own;                 /* rank 0's, of a load */
  int64_t bytes;             /* of that */

  /* These three have an item for each data set. */
  fmi_outline outline;
  FMI_LIST(fmi_stored_array) arrays;
  FMI_LIST(fmi_vtk_role) roles;
} fmi_vtk_file;

/* A file with nothing in it. It takes the shape, origin and spacing of `geometry`. */
fmi_vtk_file fmi_vtk_file_for(const char *who, fm_context *ctx, const fm_comm *comm,
                              const char *kind, const fm_geometry *geometry);

/* Collective. They agree on `status`, the caller's so far, and on the arguments. A load also checks
 * the file's kind and shape, and takes its time and number of points. */
fm_status fmi_vtk_begin_save(fmi_vtk_file *file, fm_status status, const char *path,
                             const fm_vtkhdf_options *options);
fm_status fmi_vtk_begin_load(fmi_vtk_file *file, fm_status status, const char *path);

fm_status fmi_vtk_end_save(fmi_vtk_file *file, fm_status status);
fm_status fmi_vtk_end_load(fmi_vtk_file *file, fm_status status);

/* The values must last until the file is ended. */
fm_status fmi_vtk_add_attribute(fmi_vtk_file *file, const char *name, fm_type type, int count,
                                const void *values);
fm_status fmi_vtk_add_type(fmi_vtk_file *file, const char *type);

/* Adds a data set of the type and shape of `whole`, with no window yet. */
fm_status fmi_vtk_add_set(fmi_vtk_file *file, const char *path, fm_view whole);

/* Gives the latest data set a window, whose first item along the first axis is `first`. */
fm_status fmi_vtk_add_items(fmi_vtk_file *file, fm_view items, int64_t first);

/* Adds an entry as point data. The first `ndim` axes of the windows, of `extent` in all, are the
 * points, and the other two are its rows and columns. */
fm_status fmi_vtk_add_entry(fmi_vtk_file *file, const fm_entry *entry, int ndim,
                            const int64_t *extent, const fmi_window *windows, int count);

/* Adds the entries of a field that holds a rank's range of the points, from `first_entry` on, under
 * the names in `entries`. */
fm_status fmi_vtk_add_field(fmi_vtk_file *file, const fm_entry *entries, const fm_field *field,
                            int first_entry, fmi_item_range range);

/* The rest is for save.c and load.c. This checks what both need, and takes the path. */
fm_status fmi_vtk_begin(fmi_vtk_file *file, const char *path);

/* Adds the attributes that hold `facts`. */
fm_status fmi_vtk_add_facts(fmi_outline *outline, fmi_vtk_facts *facts);

/* Puts the call's name and `path` before the message of a failure. */
fm_status fmi_vtk_at(const fmi_vtk_file *file, const char *path, fm_status status);

void fmi_vtk_clear(fmi_vtk_file *file);

#endif
