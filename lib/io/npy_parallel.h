/* One .npy file that ranks read or write together. */
#ifndef FMI_NPY_PARALLEL_H
#define FMI_NPY_PARALLEL_H

#include "io/parallel.h"

typedef struct fmi_npy_share {
  fm_context *ctx;
  const fm_comm *comm;
  const char *path;
  fm_view whole;       /* only its type and shape count */
  fmi_windows windows; /* this rank's; to be written, all ranks' must hold every element once */
  bool as_complex;     /* writes the last axis as complex numbers */
} fmi_npy_share;

/* Collective, and block. `status` is the caller's so far. They free the windows. A file of floats
 * is read into windows of any float type. */
fm_status fmi_npy_read_together(const char *who, fmi_npy_share *share, fm_status status);

/* This leaves the new file in rank 0's `replacement`, beside the old one. */
fm_status fmi_npy_write_together(const char *who, fmi_npy_share *share, fm_status status,
                                 fmi_replacement *replacement);

#endif
