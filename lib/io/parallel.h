/* Packed arrays in one file, which ranks read or write together, whatever the file's format. */
#ifndef FMI_PARALLEL_H
#define FMI_PARALLEL_H

#include "core/list.h"
#include "core/replace.h"

#include <fieldmark/comm.h>
#include <fieldmark/view.h>

/* A box of an array, and the memory that holds it. If their types differ, values are converted. */
typedef struct fmi_window {
  fm_view view;
  int64_t origin[FM_MAX_DIMS];
} fmi_window;

typedef FMI_LIST(fmi_window) fmi_windows;

typedef struct fmi_stored_array {
  fm_view whole;       /* only its type and shape count; it is stored in C order */
  int64_t start;       /* the offset of its first byte */
  bool is_swapped;     /* whether its byte order is not this machine's, which only reads allow */
  fmi_windows windows; /* this rank's; no two ranks write one element */
} fmi_stored_array;

typedef struct fmi_shared_file {
  fm_context *ctx;
  const fm_comm *comm;
  const char *path;
  FILE *own; /* rank 0's, through which a lone process moves the data */
  bool writes;
} fmi_shared_file;

/* Collective, and blocks. All ranks have the same arrays. A file that is written has its whole
 * length already: past the end, Open MPI's collective read gives what its buffers last held, which
 * could be the very data whose lost write the read is to reveal. Messages give only the cause. */
fm_status fmi_move_together(const fmi_shared_file *file, const fmi_stored_array *arrays, int count);

/* Collective. Unless `status`, which all ranks share, is a failure, it puts rank 0's new files in
 * place, as fmi_replace_commit_all does. It clears them either way. */
fm_status fmi_commit_together(const char *who, const fm_comm *comm, fm_status status,
                              fmi_replacement *replacements, int count);

/* A rank's items of a list: [first, first + count) of `all`. */
typedef struct fmi_item_range {
  int64_t first, count, all;
} fmi_item_range;

/* Collective. This rank's `count` items follow those of the ranks before it. */
fm_status fmi_range_in_rank_order(const fm_comm *comm, int64_t count, fmi_item_range *range);

fmi_item_range fmi_even_range(const fm_comm *comm, int64_t all);

#endif
