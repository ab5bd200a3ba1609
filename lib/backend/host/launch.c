/* Shares a kernel's tasks out among the threads. */
#include "backend/host/sheets.h"

typedef struct sheet_job {
  const fmi_call *call;
  fmi_sheet_runner *run;
} sheet_job;

static void run_sheets(const void *given, char *space, uint32_t begin, uint32_t end) {
  const sheet_job *job = given;
  job->run(job->call, &(fmi_workspace){space, 0}, begin, end);
}

static bool is_dense(const fmi_call *call) {
  return call->domain == FM_OVER_CELLS && !call->job->is_sparse;
}

static fmi_sheet_runner *runner_of(const fmi_call *call) {
  if (call->job->is_sparse) return fmi_run_blocks;
  return is_dense(call) ? fmi_run_bricks : fmi_run_elements;
}

/* The elements, bricks or sparse blocks of one task. */
static fm_range range_of(const fmi_call *call, int64_t task) {
  const fm_job *job = call->job;
  if (is_dense(call)) return (fm_range){task, task + 1};
  const int shift = job->is_sparse ? job->sparse.view.bits : 0;
  const int64_t first = task * FMI_TASK_ITEMS;
  return (fm_range){first >> shift, fmi_min(first + FMI_TASK_ITEMS, job->count) >> shift};
}

fm_status fmi_host_launch(fm_context *ctx, const fmi_call *call) {
  (void)ctx;
  const int64_t items = is_dense(call) ? call->job->dense.bricks.cells : call->job->count;
  if (!call->declared) {
#pragma omp parallel for schedule(static) if (items > FMI_TASK_ITEMS)
    for (int64_t task = 0; task < call->shape.blocks; task++) {
      const fm_range range = range_of(call, task);
      call->variant->host(call->job, call->args, &range);
    }
    return FM_OK;
  }
  const sheet_job job = {call, runner_of(call)};
  fmi_workspace needed = {0};
  job.run(call, &needed, 0, 0);
  const int64_t typical_bytes = items * FMI_VECTOR;
  return fmi_host_share(typical_bytes, call->shape.blocks, needed.used, run_sheets, &job);
}
