/* Counts and lists the flags that are set. */
#include "sort/sort.h"

fm_status fmi_flags_count(const char *who, fm_context *ctx, const fm_view *flags, fmi_flag_job *job,
                          int64_t *count) {
  const int64_t chunks = fmi_ceil_div(flags->extent[0], FMI_CHUNK_FLAGS);
  *job = (fmi_flag_job){.flags = *flags, .chunks = chunks};
  *count = 0;
  FM_TRY(fmi_context_refuse_capture(who, ctx, "it waits for the count"));
  if (chunks == 0) return FM_OK;
  const int64_t chunk_bytes = (int64_t)sizeof *job->counts + FMI_CHUNK_FLAGS / 8;
  FM_TRY(fm_alloc(ctx, FM_SPACE_DEFAULT, chunks * chunk_bytes, (void **)&job->counts));
  job->masks = (uint32_t *)(job->counts + chunks);
  FM_TRY(ctx->ops->sorting->count_flags(ctx, job));
  FM_TRY(fmi_running_totals(ctx, job->counts, chunks));
  return fmi_copy_now(ctx, count, &job->counts[chunks - 1], sizeof *count);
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
  int64_t found;
  fm_status status = fmi_flags_count(__func__, ctx, &flags, &job, &found);
  if (status == FM_OK && found) status = fmi_flags_list(ctx, &job, &list);
  fm_free(ctx, FM_SPACE_DEFAULT, job.counts);
  if (status == FM_OK) status = fm_context_sync(ctx);
  if (status == FM_OK) *count = found;
  return status;
}
