/* A run of calls into HDF5, of version 1.10 or later. */
#ifndef FMI_HDF5_SESSION_H
#define FMI_HDF5_SESSION_H

#include "vtkhdf/outline.h"

#include <hdf5.h>

/* H5F_ACC_RDONLY and H5F_ACC_TRUNC. Those macros also abort the process if the library's release is
 * not that of the headers. */
enum { FMI_HDF5_READS = 0, FMI_HDF5_CREATES = 2 };

enum { FMI_HDF5_MOST_HELD = 16 };

typedef struct fmi_hdf5_session {
  hid_t held[FMI_HDF5_MOST_HELD];
  int count;
} fmi_hdf5_session;

typedef fm_status (*fmi_hdf5_work)(fmi_hdf5_session *session, void *args);

/* Runs `work` on one thread at a time, with HDF5's error handler set aside, and then closes all
 * that it holds. */
fm_status fmi_hdf5_run(fmi_hdf5_work work, void *args);

/* Returns `id`, which is negative if the call that made it failed. HDF5 refuses such an id, so a
 * chain of calls needs only its last checked. */
hid_t fmi_hdf5_hold(fmi_hdf5_session *session, hid_t id);

/* Closes all but the first `kept`, the newest first. */
void fmi_hdf5_release(fmi_hdf5_session *session, int kept);

/* HDF5's own type for one that is not a half; otherwise negative. */
hid_t fmi_hdf5_type(fm_type type);

/* Likewise for an attribute's values, which may be text. */
hid_t fmi_hdf5_attribute_type(fmi_hdf5_session *session, const fmi_attribute *attribute);

/* Only a data set of matrices has this attribute. */
static inline fmi_attribute fmi_hdf5_columns(fmi_data_set *set) {
  return (fmi_attribute){set->path, "Columns", FM_I64, 1, &set->columns};
}

#endif
