/* Counts and lists the flags that are set. */
#include "sort/sort.h"

static fm_status start_counting(const char *who, fm_context *ctx, const fm_view *flags,
                                fmi_flag_job *job) {
  const int64_t chunks = fmi_ceil_div(flags->extent[0], FMI_CHUNK_FLAGS);
  *job = (fmi_flag_job){.flags = *flags, .chunks = chunks};
  FM_TRY(fmi_context_refuse_capture(who, ctx, "it waits for the count"));
  if (chunks == 0) return FM_OK;
  const int64_t chunk_bytes = (int64_t)sizeof *job->counts + FMI_CHUNK_FLAGS / 8;
  FM_TRY(fm_alloc(ctx, FM_SPACE_DEFAULT, chunks * chunk_bytes, (void **)&job->counts));
  job->masks = (uint32_t *)(job->counts + chunks);
  FM_TRY(ctx->ops->sorting->count_flags(ctx, job));
  return fmi_running_totals(ctx, job->counts, chunks);
}

static fm_status wait_for_count(fm_context *ctx, const fmi_flag_job *job, int64_t *count) {
  *count = 0;
  if (job->chunks == 0) return fm_context_sync(ctx);
  return fmi_copy_now(ctx, count, &job->counts[job->chunks - 1], sizeof *count);
}

fm_status fmi_flags_count(const char *who, fm_context *ctx, const fm_view *flags, fmi_flag_job *job,
                          int64_t *count) {
  FM_TRY(start_counting(who, ctx, flags, job));
  return wait_for_count(ctx, job, count);
}

fm_status fmi_flags_list(fm_context *ctx, fmi_flag_job *job, const fm_view *indices) {
  job->indices = *indices;
  if (job->chunks == 0 || indices->extent[0] == 0) return FM_OK;
  return ctx->ops->sorting->list_flags(ctx, job);
}

fm_status fm_nonzero(fm_context *ctx, const fm_view *indices, fm_view flags, int64_t *count) {
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_REQUIRE(count, "fm_nonzero: count is NULL");
  FM_TRY(fmi_list_check(__func__, "flags", ctx, &flags));
  fm_view list = indices ? *indices : (fm_view){0};
  if (indices) FM_TRY(fmi_list_check_indices(__func__, "indices", ctx, &list, flags.extent[0]));
  fmi_flag_job job;
  int64_t found = 0;
  fm_status status = start_counting(__func__, ctx, &flags, &job);
  if (status == FM_OK) status = fmi_flags_list(ctx, &job, &list);
  if (status == FM_OK) status = wait_for_count(ctx, &job, &found);
  fm_free(ctx, FM_SPACE_DEFAULT, job.counts);
  if (status == FM_OK) *count = found;
  return status;
}
