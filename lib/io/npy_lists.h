/* A checkpoint of lists that have one length, each in a .npy file of its own. Every rank has one
 * range of the items, and the ranges are in the order of the ranks. The first list's file is absent
 * while the others are replaced, so a mixture of two saves never loads.
 *
 * All these calls are collective, and block. `status` is the caller's so far, which all ranks agree
 * on first; if it is a failure, the lists are not looked at. */
#ifndef FMI_NPY_LISTS_H
#define FMI_NPY_LISTS_H

#include "io/parallel.h"

typedef struct fmi_npy_list {
  const char *path; /* NULL leaves the list out, unless it is the first */
  fm_view items;    /* this rank's, along the first axis; in any space */
} fmi_npy_list;

fm_status fmi_npy_lists_save(const char *who, fm_context *ctx, const fm_comm *comm,
                             fm_status status, const fmi_npy_list *lists, int count);

/* Gives this rank an even share of the items in a file. */
fm_status fmi_npy_lists_divide(const char *who, const fm_comm *comm, fm_status status,
                               const char *path, fmi_item_range *range);

/* Reads that range of each list. Floats are converted; another type or shape is refused. */
fm_status fmi_npy_lists_load(const char *who, fm_context *ctx, const fm_comm *comm,
                             fm_status status, const fmi_npy_list *lists, int count,
                             fmi_item_range range);

#endif
