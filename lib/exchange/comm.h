/* The inside of a communicator. Every call takes NULL for a lone process. */
#ifndef FMI_COMM_H
#define FMI_COMM_H

#include <fieldmark/comm_mpi.h>

struct fm_comm {
  MPI_Comm mpi;
  int rank, size, node_rank, node_size;
  int *node;                   /* the ranks on this node, in order */
  struct fmi_nccl_teams *nccl; /* started when first needed, and kept for all later exchanges */
  struct fmi_abandoned *abandoned;
};

/* FM_ERROR_DEVICE, with MPI's own words, unless `code` is MPI_SUCCESS. */
fm_status fmi_mpi(const char *what, int code);

bool fmi_comm_shares_node(const fm_comm *comm, int rank);

/* The rest are collective. This gives every rank the status and message of the lowest that failed.
 */
fm_status fmi_comm_agree(const fm_comm *comm, fm_status status);

/* `all` is what ranks agreed on, and so a failure if `own` is. An analyser cannot see that. */
static inline fm_status fmi_agreed(fm_status own, fm_status all) {
  return all == FM_OK ? own : all;
}

/* Agrees on `status`, and then refuses arguments whose hash differs between ranks. */
fm_status fmi_comm_require_same(const char *who, const fm_comm *comm, fm_status status,
                                uint64_t hash);

/* `all` has room for `bytes` from each rank. */
fm_status fmi_comm_gather(const fm_comm *comm, const void *own, void *all, int bytes);

/* From rank 0. */
fm_status fmi_comm_broadcast(const fm_comm *comm, void *data, int bytes);

fm_status fmi_comm_max(const fm_comm *comm, int64_t *value);

/* The least and the most of all ranks' values, which are above INT64_MIN. */
fm_status fmi_comm_range(const fm_comm *comm, int64_t own, int64_t *least, int64_t *most);

/* Adds up all ranks' numbers, in place. */
fm_status fmi_comm_sum(const fm_comm *comm, int64_t *numbers, int count);

/* Sends each rank its number of `sent`, and sets `received` to the number that each has sent. */
fm_status fmi_comm_trade(const fm_comm *comm, const int64_t *sent, int64_t *received);

/* Sends each rank its run of `items`, which are in the order of the ranks: `sent[rank]` of them, of
 * `bytes` each. It sets `received[rank]`, and `*arrived` to those items, for the caller to free.
 * `status` is the caller's so far, which all ranks agree on first. */
fm_status fmi_comm_deliver(const fm_comm *comm, fm_status status, const void *items,
                           const int64_t *sent, int bytes, int64_t *received, void **arrived);

#endif
