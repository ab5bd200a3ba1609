/* What the serial and the parallel .npy code share. Messages give the cause, and callers add the
 * path. */
#ifndef FMI_NPY_FILE_H
#define FMI_NPY_FILE_H

#include "core/replace.h"
#include "io/npy_header.h"

/* The most data that is held in host memory at once. */
enum { FMI_SLAB_BYTES = 64 << 20 };

/* Leaves the file at its data, and gives its shape as a view without any. A short file is refused.
 * Close `*file`, if it is set, even if this fails. */
fm_status fmi_npy_open(const char *path, FILE **file, fmi_npy_header *header, fm_view *shape);

/* Converts scalars between the file's byte order and the machine's. */
void fmi_npy_swap(const fmi_npy_header *header, char *data, int64_t bytes);
bool fmi_npy_is_swapped(const fmi_npy_header *header);

/* Reverses the bytes of each scalar. */
void fmi_swap_bytes(fm_type type, char *data, int64_t bytes);

/* The array's axis that is at `place` in the file, from the slowest to the fastest. Fortran order
 * reverses them, but the parts of a complex number stay together. */
int fmi_npy_axis_at(const fmi_npy_header *header, int place);

/* The view whose C order is the order of the file. */
fm_view fmi_npy_in_file_order(const fmi_npy_header *header, fm_view view);

#endif
