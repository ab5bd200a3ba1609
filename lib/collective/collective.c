/* Checks a collective's arguments, and chooses its transport. */
#include "collective/collective.h"

#include "core/hash.h"
#include "exchange/cuda_aware.h"
#include "exchange/transport.h"

#include <fieldmark/memory.h>

#include <inttypes.h>

static void set_bytes(fm_collective *plan) {
  const int64_t piece = plan->count * fm_type_size(plan->type), ranks = fm_comm_size(plan->comm);
  const bool scatters = plan->op == FM_REDUCE_SCATTER || plan->op == FM_ALL_TO_ALL,
             gathers = plan->op == FM_ALL_GATHER || plan->op == FM_ALL_TO_ALL;
  plan->src_bytes = piece * (scatters ? ranks : 1);
  plan->dst_bytes = piece * (gathers ? ranks : 1);
}

static bool sums_halves(const fm_collective *plan) {
  const bool sums = plan->op == FM_ALL_REDUCE || plan->op == FM_REDUCE_SCATTER;
  return sums && plan->comm && fm_type_is_half(plan->type);
}

static fm_status measure(const char *who, fm_collective *plan) {
  const fm_collective_op op = plan->op;
  FM_TRY(fmi_context_ready(who, plan->ctx));
  FM_TRY(fmi_context_refuse_capture(who, plan->ctx, FMI_PLAN_BEFORE_CAPTURE));
  FM_REQUIRE((unsigned)op <= FM_ALL_TO_ALL, "%s: op %d is not an fm_collective_op", who, (int)op);
  const int64_t size = fm_type_size(plan->type), ranks = fm_comm_size(plan->comm);
  FM_REQUIRE(fm_type_is_valid(plan->type) && (size >= 4 || fm_type_is_float(plan->type)),
             "%s: type is %s; it must be a float, or an integer of 4 or 8 bytes", who,
             fm_type_name(plan->type));
  const int64_t most = FMI_MAX_SPAN / size / ranks;
  FM_REQUIRE(plan->count >= 1 && plan->count <= most,
             "%s: count is %" PRId64 "; it must be 1 to %" PRId64, who, plan->count, most);
  set_bytes(plan);
  return FM_OK;
}

/* Collective. An MPI that is not CUDA-aware crashes on device memory, so where that is in doubt,
 * only a user who asks for the direct transport takes the risk. */
static fm_status choose_for_mpi(fm_collective *plan, fm_transport wish) {
  plan->transport = FM_TRANSPORT_DIRECT;
  int64_t awareness = FMI_CUDA_AWARE;
  const bool is_on_gpu = plan->ctx->backend == FM_BACKEND_CUDA;
  if (is_on_gpu && plan->comm) awareness = fmi_mpi_cuda_awareness();
  FM_TRY(fmi_comm_max(plan->comm, &awareness));
  if (wish == FM_TRANSPORT_DIRECT && awareness == FMI_CUDA_UNAWARE)
    return FM_FAIL(FM_ERROR_UNSUPPORTED, FMI_NEEDS_CUDA_AWARE);
  const bool is_in_doubt = wish != FM_TRANSPORT_DIRECT && awareness != FMI_CUDA_AWARE;
  if (is_on_gpu && (wish == FM_TRANSPORT_STAGED || is_in_doubt))
    plan->transport = FM_TRANSPORT_STAGED;
  return FM_OK;
}

/* Collective, but need not agree on its status. */
static fm_status open_transport(fm_collective *plan, fm_transport asked, fm_transport wish) {
  if (asked == FM_TRANSPORT_IPC)
    return FM_FAIL(FM_ERROR_UNSUPPORTED, "a collective goes through MPI or NCCL, and not ipc");
  if (sums_halves(plan)) return fmi_half_sum_open(plan, asked, wish);
  if (asked == FM_TRANSPORT_NCCL) {
    plan->transport = asked;
    return plan->comm ? fmi_collective_open_nccl(plan) : FM_OK;
  }
  FM_TRY(choose_for_mpi(plan, wish));
  return plan->comm ? fmi_collective_open_mpi(plan) : FM_OK;
}

fm_status fmi_collective_open_stage(const fm_collective *whole, fm_collective_op op, int64_t count,
                                    fm_transport asked, fm_transport wish, fm_collective **stage) {
  const fm_comm *comm = whole->comm;
  fm_collective *made = *stage = fmi_calloc(1, sizeof *made);
  if (made) {
    *made = (fm_collective){
        .ctx = whole->ctx, .comm = comm, .op = op, .type = whole->type, .count = count};
    set_bytes(made);
  }
  const fm_status status = made ? FM_OK : FM_ERROR_MEMORY;
  FM_TRY(fmi_agreed(status, fmi_comm_agree(comm, status)));
  return fmi_comm_agree(comm, open_transport(made, asked, wish));
}

fm_status fm_collective_plan(fm_context *ctx, const fm_comm *comm, fm_collective_op op,
                             fm_type type, int64_t count, fm_transport transport,
                             fm_collective **plan) {
  fm_collective *made = fmi_calloc(1, sizeof *made);
  fm_status status = made ? FM_OK : FM_ERROR_MEMORY;
  if (made) {
    *made = (fm_collective){.ctx = ctx, .comm = comm, .op = op, .type = type, .count = count};
    status =
        plan ? measure(__func__, made) : FM_FAIL(FM_ERROR_ARGUMENT, "%s: plan is NULL", __func__);
  }
  const int64_t facts[] = {op, type, count};
  fm_transport wish;
  fm_status agreed =
      fmi_comm_require_same(__func__, comm, status, fmi_hash(0, facts, sizeof facts));
  status = fmi_agreed(status, fmi_transport_choose(__func__, comm, agreed, transport, &wish));
  if (status != FM_OK) {
    free(made);
    return status;
  }
  status = fmi_comm_agree(comm, open_transport(made, transport, wish));
  if (status == FM_OK) {
    *plan = made;
    return FM_OK;
  }
  fm_collective_destroy(made);
  return FM_FAIL(status, "%s: %s", __func__, fm_error_message());
}

fm_status fm_collective_run(fm_collective *plan, void *dst, const void *src) {
  FM_REQUIRE(plan, "fm_collective_run: plan is NULL");
  FM_REQUIRE(dst && src, "fm_collective_run: %s is NULL", dst ? "src" : "dst");
  FM_TRY(fmi_context_ready(__func__, plan->ctx));
  if (!plan->comm) return fm_copy_bytes(plan->ctx, dst, src, plan->dst_bytes);
  const bool uses_mpi = plan->transport != FM_TRANSPORT_NCCL;
  if (uses_mpi)
    FM_TRY(fmi_context_refuse_capture(__func__, plan->ctx, "MPI runs on the host; use NCCL"));
  if (sums_halves(plan)) return fmi_half_sum_run(plan, dst, src);
  return uses_mpi ? fmi_collective_run_mpi(plan, dst, src)
                  : fmi_collective_run_nccl(plan, dst, src);
}

fm_transport fm_collective_transport(const fm_collective *plan) {
  return plan->transport;
}

void fm_collective_destroy(fm_collective *plan) {
  if (!plan) return;
  plan->ctx->ops->sync(plan->ctx);
  fmi_half_sum_close(plan);
  fmi_nccl_leave(&plan->seat);
  fmi_collective_close_mpi(plan);
  free(plan);
}
