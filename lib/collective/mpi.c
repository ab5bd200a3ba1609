/* Collectives through MPI. On a GPU it works on boxes of the plan's own: pinned ones if staged, and
 * if direct device memory that it can export, which that of a pool is not. */
#include "collective/collective.h"

#include <fieldmark/memory.h>

#include <inttypes.h>
#include <limits.h>

static fm_status open_box(const fm_collective *plan, int64_t bytes, void **box) {
  fm_context *ctx = plan->ctx;
  if (plan->transport == FM_TRANSPORT_STAGED) return fm_alloc(ctx, FM_SPACE_PINNED, bytes, box);
  *box = ctx->ops->transit->share(ctx, (size_t)bytes, NULL);
  return *box ? FM_OK : FM_ERROR_MEMORY;
}

static void close_box(const fm_collective *plan, int64_t bytes, void *box) {
  if (plan->transport == FM_TRANSPORT_STAGED)
    fm_free(plan->ctx, FM_SPACE_PINNED, box);
  else if (box)
    plan->ctx->ops->transit->unshare(plan->ctx, box, (size_t)bytes, NULL);
}

/* MPI takes the count of one piece, but some libraries also keep that of the whole in an int. */
fm_status fmi_collective_open_mpi(fm_collective *plan) {
  const int64_t scalars = fmi_max(plan->src_bytes, plan->dst_bytes) / fm_type_size(plan->type);
  if (scalars > INT_MAX)
    return FM_FAIL(FM_ERROR_UNSUPPORTED, "MPI counts up to 2^31 - 1 scalars, and not %" PRId64,
                   scalars);
  if (plan->ctx->backend == FM_BACKEND_HOST) return FM_OK;
  if (plan->op != FM_BROADCAST) FM_TRY(open_box(plan, plan->src_bytes, &plan->outbox));
  return open_box(plan, plan->dst_bytes, &plan->inbox);
}

void fmi_collective_close_mpi(fm_collective *plan) {
  close_box(plan, plan->src_bytes, plan->outbox);
  close_box(plan, plan->dst_bytes, plan->inbox);
}

static MPI_Datatype mpi_type(fm_type type) {
  switch (type) {
  case FM_F32: return MPI_FLOAT;
  case FM_F64: return MPI_DOUBLE;
  case FM_I32: return MPI_INT32_T;
  case FM_I64: return MPI_INT64_T;
  case FM_U32: return MPI_UINT32_T;
  case FM_U64: return MPI_UINT64_T;
  default: return MPI_UINT16_T; /* halves, which MPI only moves */
  }
}

static int call_mpi(const fm_collective *plan, void *dst, const void *src) {
  MPI_Datatype type = mpi_type(plan->type);
  MPI_Comm comm = plan->comm->mpi;
  const int count = (int)plan->count;
  switch (plan->op) {
  case FM_ALL_REDUCE: return MPI_Allreduce(src, dst, count, type, MPI_SUM, comm);
  case FM_ALL_GATHER: return MPI_Allgather(src, count, type, dst, count, type, comm);
  case FM_REDUCE_SCATTER: return MPI_Reduce_scatter_block(src, dst, count, type, MPI_SUM, comm);
  case FM_BROADCAST: return MPI_Bcast(dst, count, type, 0, comm);
  default: return MPI_Alltoall(src, count, type, dst, count, type, comm);
  }
}

/* MPI broadcasts in place, so rank 0 first puts its piece where the others receive theirs. The wait
 * also keeps MPI from an inbox that the last run has yet to copy from. */
fm_status fmi_collective_run_mpi(const fm_collective *plan, void *dst, const void *src) {
  fm_context *ctx = plan->ctx;
  void *received = plan->inbox ? plan->inbox : dst;
  if (plan->op == FM_BROADCAST && plan->comm->rank == 0)
    FM_TRY(fm_copy_bytes(ctx, received, src, plan->src_bytes));
  if (plan->outbox) FM_TRY(fm_copy_bytes(ctx, plan->outbox, src, plan->src_bytes));
  FM_TRY(fm_context_sync(ctx));
  FM_TRY(fmi_mpi("run a collective", call_mpi(plan, received, plan->outbox ? plan->outbox : src)));
  return plan->inbox ? fm_copy_bytes(ctx, dst, plan->inbox, plan->dst_bytes) : FM_OK;
}
