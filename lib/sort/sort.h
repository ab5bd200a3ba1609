/* Scans, sorts and compaction, for the rest of the library. `who` names the public call. */
#ifndef FMI_SORT_H
#define FMI_SORT_H

#include "core/context.h"
#include "sort/jobs.h"
#include "view/view.h"

#include <fieldmark/memory.h>
#include <fieldmark/sort.h>

/* A packed list in new memory of the context's space. Free its data even if this fails. */
fm_status fmi_list_create(fm_context *ctx, fm_type type, int64_t count, fm_view *list);

/* Each checks a caller's list, and leaves it with one dimension. An index list must be able to
 * hold every number below `bound`. */
fm_status fmi_list_check(const char *who, const char *name, const fm_context *ctx, fm_view *list);
fm_status fmi_list_check_output(const char *who, const char *name, const fm_context *ctx,
                                fm_view *list);
fm_status fmi_list_check_indices(const char *who, const char *name, const fm_context *ctx,
                                 fm_view *list, int64_t bound);

/* The narrowest type of such an index list. */
static inline fm_type fmi_index_type(int64_t bound) {
  return bound <= UINT32_MAX ? FM_U32 : FM_I64;
}

fm_status fmi_sort(const char *who, fm_context *ctx, const fm_view *sorted, const fm_view *order,
                   fm_view keys, const fm_sort_options *given);

/* The halves of fm_nonzero, for checked lists. The first blocks. Free `job->counts` even if it
 * fails. */
fm_status fmi_flags_count(const char *who, fm_context *ctx, const fm_view *flags, fmi_flag_job *job,
                          int64_t *count);
fm_status fmi_flags_list(fm_context *ctx, fmi_flag_job *job, const fm_view *indices);

/* Replaces each number by the sum of those up to it. */
static inline fm_status fmi_running_totals(fm_context *ctx, int64_t *numbers, int64_t count) {
  const fm_view list = fmi_list_at(ctx, numbers, FM_I64, count);
  return fm_scan(ctx, list, list, FM_SCAN_INCLUSIVE);
}

#endif
