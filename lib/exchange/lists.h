/* What exchanges of listed rows and cells share. */
#ifndef FMI_LISTS_H
#define FMI_LISTS_H

#include "exchange/exchange.h"

/* The memory of a cargo's tables. It starts zeroed. */
typedef FMI_LIST(void *) fmi_uploads;

/* Blocks while it copies a host table, or with NULL only makes room. `copy` points to a pointer. */
fm_status fmi_uploads_add(fm_context *ctx, fmi_uploads *uploads, const void *table, int64_t bytes,
                          void *copy);
void fmi_uploads_clear(fm_context *ctx, fmi_uploads *uploads);

/* Sets a rank's inbox or outbox for each side; `own` if there is no link to it. */
void fmi_links_boxes(const fmi_links *links, int rank, bool inboxes, char *own, char **boxes);

/* The lists below are packed, of i64, in the context's space. Those that are made last until
 * `uploads` is cleared. The calls block. */

/* Group k of a sorted list is its items [starts[k], starts[k + 1]), which all equal keys[k]. */
typedef struct fmi_groups {
  int64_t count;
  const int64_t *keys, *starts;
} fmi_groups;

fm_status fmi_groups_find(fm_context *ctx, fmi_uploads *uploads, fm_view sorted,
                          fmi_groups *groups);

/* Target k takes the items source[first_source[k]] and on, in their order. */
typedef struct fmi_fan_in {
  int64_t count;
  const int64_t *targets, *first_source, *source;
} fmi_fan_in;

/* Makes that from a list of each item's target. */
fm_status fmi_fan_in_plan(fm_context *ctx, fmi_uploads *uploads, fm_view targets, fmi_fan_in *fan);

/* Writes each target's first item to the host. */
fm_status fmi_fan_in_firsts(fm_context *ctx, const fmi_fan_in *fan, int64_t items, int64_t *firsts);

#endif
