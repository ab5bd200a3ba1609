#include "exchange/comm.h"

#include "core/arithmetic.h"
#include "core/list.h"
#include "exchange/abandoned.h"
#include "exchange/nccl_team.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

fm_status fmi_mpi(const char *what, int code) {
  if (code == MPI_SUCCESS) return FM_OK;
  char text[MPI_MAX_ERROR_STRING] = "";
  MPI_Error_string(code, text, &(int){0});
  return FM_FAIL(FM_ERROR_DEVICE, "MPI failed to %s: %s", what, text);
}

static fm_status find_node(fm_comm *comm) {
  MPI_Comm node;
  FM_TRY(fmi_mpi("find a node's ranks", MPI_Comm_split_type(comm->mpi, MPI_COMM_TYPE_SHARED,
                                                            comm->rank, MPI_INFO_NULL, &node)));
  MPI_Comm_rank(node, &comm->node_rank);
  MPI_Comm_size(node, &comm->node_size);
  comm->node = fmi_calloc((size_t)comm->node_size, sizeof *comm->node);
  fm_status status = fmi_comm_agree(comm, comm->node ? FM_OK : FM_ERROR_MEMORY);
  if (status == FM_OK)
    status = fmi_mpi("list a node's ranks",
                     MPI_Allgather(&comm->rank, 1, MPI_INT, comm->node, 1, MPI_INT, node));
  MPI_Comm_free(&node);
  return status;
}

fm_status fm_comm_create(MPI_Comm mpi, fm_comm **comm) {
  int initialised = 0;
  MPI_Initialized(&initialised);
  FM_REQUIRE(initialised, "fm_comm_create: call MPI_Init first");
  FM_REQUIRE(comm && mpi != MPI_COMM_NULL, "fm_comm_create: %s",
             comm ? "mpi is MPI_COMM_NULL" : "comm is NULL");
  fm_comm own = {0};
  FM_TRY(fmi_mpi("duplicate a communicator", MPI_Comm_dup(mpi, &own.mpi)));
  MPI_Comm_set_errhandler(own.mpi, MPI_ERRORS_RETURN);
  MPI_Comm_rank(own.mpi, &own.rank);
  MPI_Comm_size(own.mpi, &own.size);
  fm_comm *made = fmi_calloc(1, sizeof *made);
  own.nccl = fmi_calloc(1, sizeof *own.nccl);
  own.abandoned = fmi_calloc(1, sizeof *own.abandoned);
  const bool has_memory = made && own.nccl && own.abandoned;
  fm_status status = fmi_comm_agree(&own, has_memory ? FM_OK : FM_ERROR_MEMORY);
  if (status == FM_OK) status = find_node(&own);
  if (status == FM_OK && made) {
    *made = own;
    *comm = made;
    return FM_OK;
  }
  MPI_Comm_free(&own.mpi);
  free(own.abandoned);
  free(own.nccl);
  free(own.node);
  free(made);
  return status;
}

void fm_comm_destroy(fm_comm *comm) {
  if (!comm) return;
  fmi_abandoned_collect(comm);
  fmi_nccl_teams_clear(comm);
  MPI_Comm_free(&comm->mpi);
  free(comm->abandoned);
  free(comm->nccl);
  free(comm->node);
  free(comm);
}

MPI_Comm fm_comm_mpi(const fm_comm *comm) {
  return comm ? comm->mpi : MPI_COMM_NULL;
}
int fm_comm_rank(const fm_comm *comm) {
  return comm ? comm->rank : 0;
}
int fm_comm_size(const fm_comm *comm) {
  return comm ? comm->size : 1;
}
int fm_comm_node_rank(const fm_comm *comm) {
  return comm ? comm->node_rank : 0;
}

static int by_rank(const void *a, const void *b) {
  return fmi_compare(*(const int *)a, *(const int *)b);
}

bool fmi_comm_shares_node(const fm_comm *comm, int rank) {
  return bsearch(&rank, comm->node, (size_t)comm->node_size, sizeof rank, by_rank);
}

fm_status fmi_comm_agree(const fm_comm *comm, fm_status status) {
  if (fm_comm_size(comm) == 1) return status;
  int lowest = status == FM_OK ? comm->size : comm->rank;
  FM_TRY(fmi_mpi("agree", MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, comm->mpi)));
  if (lowest == comm->size) return status;
  struct {
    fm_status status;
    char message[1024];
  } failure = {.status = status};
  snprintf(failure.message, sizeof failure.message, "%s", fm_error_message());
  FM_TRY(fmi_mpi("agree", MPI_Bcast(&failure, sizeof failure, MPI_BYTE, lowest, comm->mpi)));
  int differs = status == FM_OK || strcmp(failure.message, fm_error_message()) != 0;
  FM_TRY(fmi_mpi("agree", MPI_Allreduce(MPI_IN_PLACE, &differs, 1, MPI_INT, MPI_MAX, comm->mpi)));
  return differs ? FM_FAIL(failure.status, "rank %d: %s", lowest, failure.message) : status;
}

fm_status fmi_comm_require_same(const char *who, const fm_comm *comm, fm_status status,
                                uint64_t hash) {
  FM_TRY(fmi_comm_agree(comm, status));
  if (fm_comm_size(comm) == 1) return FM_OK;
  uint64_t bits[] = {hash, ~hash};
  FM_TRY(fmi_mpi("agree", MPI_Allreduce(MPI_IN_PLACE, bits, 2, MPI_UINT64_T, MPI_BOR, comm->mpi)));
  FM_REQUIRE(!(bits[0] & bits[1]), "%s: the ranks' arguments differ; all must give the same", who);
  return FM_OK;
}

fm_status fmi_comm_gather(const fm_comm *comm, const void *own, void *all, int bytes) {
  if (comm)
    return fmi_mpi("gather", MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm->mpi));
  memcpy(all, own, (size_t)bytes);
  return FM_OK;
}

fm_status fmi_comm_broadcast(const fm_comm *comm, void *data, int bytes) {
  return comm ? fmi_mpi("broadcast", MPI_Bcast(data, bytes, MPI_BYTE, 0, comm->mpi)) : FM_OK;
}

fm_status fmi_comm_max(const fm_comm *comm, int64_t *value) {
  return comm ? fmi_mpi("reduce",
                        MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INT64_T, MPI_MAX, comm->mpi))
              : FM_OK;
}

fm_status fmi_comm_range(const fm_comm *comm, int64_t own, int64_t *least, int64_t *most) {
  int64_t ends[] = {-own, own};
  if (comm)
    FM_TRY(
        fmi_mpi("reduce", MPI_Allreduce(MPI_IN_PLACE, ends, 2, MPI_INT64_T, MPI_MAX, comm->mpi)));
  *least = -ends[0];
  *most = ends[1];
  return FM_OK;
}

fm_status fmi_comm_sum(const fm_comm *comm, int64_t *numbers, int count) {
  return comm ? fmi_mpi("reduce", MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_INT64_T, MPI_SUM,
                                                comm->mpi))
              : FM_OK;
}

fm_status fmi_comm_trade(const fm_comm *comm, const int64_t *sent, int64_t *received) {
  if (fm_comm_size(comm) > 1)
    return fmi_mpi("exchange counts",
                   MPI_Alltoall(sent, 1, MPI_INT64_T, received, 1, MPI_INT64_T, comm->mpi));
  *received = *sent;
  return FM_OK;
}

/* `numbers` holds MPI's counts and offsets for sending, and then for receiving. */
static fm_status make_room(int ranks, const int64_t *sent, const int64_t *received, int bytes,
                           int *numbers, void **arrived) {
  int64_t total = 0;
  for (int receives = 0; receives < 2; receives++, numbers += 2 * (size_t)ranks) {
    total = 0;
    for (int rank = 0; rank < ranks; rank++) {
      int64_t count = (receives ? received : sent)[rank];
      if (count > INT_MAX - total)
        return FM_FAIL(FM_ERROR_UNSUPPORTED,
                       "a rank would exchange a list of more than 2^31 - 1 items");
      numbers[rank] = (int)count;
      numbers[ranks + rank] = (int)total;
      total += count;
    }
  }
  *arrived = fmi_calloc((size_t)total, (size_t)bytes);
  return *arrived ? FM_OK : FM_ERROR_MEMORY;
}

fm_status fmi_comm_deliver(const fm_comm *comm, fm_status status, const void *items,
                           const int64_t *sent, int bytes, int64_t *received, void **arrived) {
  size_t ranks = (size_t)fm_comm_size(comm);
  int *numbers = status == FM_OK ? fmi_calloc(4 * ranks, sizeof *numbers) : NULL;
  *arrived = NULL;
  status = fmi_comm_agree(comm, status != FM_OK || numbers ? status : FM_ERROR_MEMORY);
  if (status == FM_OK) status = fmi_comm_trade(comm, sent, received);
  if (status == FM_OK && numbers)
    status = fmi_comm_agree(comm, make_room((int)ranks, sent, received, bytes, numbers, arrived));
  if (status == FM_OK && ranks > 1) {
    MPI_Datatype item;
    MPI_Type_contiguous(bytes, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    status = fmi_mpi("exchange lists",
                     MPI_Alltoallv(items, numbers, numbers + ranks, item, *arrived,
                                   numbers + 2 * ranks, numbers + 3 * ranks, item, comm->mpi));
    MPI_Type_free(&item);
  } else if (status == FM_OK && *arrived && *sent) {
    memcpy(*arrived, items, (size_t)*sent * (size_t)bytes);
  }
  free(numbers);
  return status;
}
