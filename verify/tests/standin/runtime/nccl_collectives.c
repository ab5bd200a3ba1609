/* NCCL's collectives, made of its sends and receives. */
#include "nccl_messages.h"

FMS_LOADED int ncclAllGather(const void *own, void *all, size_t count, int type,
                             fms_communicator *c, cudaStream_t stream) {
  ncclGroupStart();
  for (int peer = 0; peer < c->ranks; peer++) {
    ncclSend(own, count, type, peer, c, stream);
    ncclRecv((char *)all + (size_t)peer * count, count, type, peer, c, stream);
  }
  return ncclGroupEnd();
}

FMS_LOADED int ncclBroadcast(const void *src, void *dst, size_t count, int type, int root,
                             fms_communicator *c, cudaStream_t stream) {
  ncclGroupStart();
  for (int peer = 0; c->rank == root && peer < c->ranks; peer++)
    ncclSend(src, count, type, peer, c, stream);
  ncclRecv(dst, count, type, root, c, stream);
  return ncclGroupEnd();
}

/* Each rank is sent the piece that lies `step` pieces after that of the rank before. */
static int reduce(const void *src, size_t step, void *dst, size_t count, int type, int op,
                  fms_communicator *c, cudaStream_t stream) {
  if (op != FMS_NCCL_SUM) fms_fault("the stand-in's NCCL reduces by sums alone");
  const size_t bytes = count * fms_nccl_size_of(type);
  ncclGroupStart();
  for (int peer = 0; peer < c->ranks; peer++)
    ncclSend((const char *)src + (size_t)peer * step * bytes, count, type, peer, c, stream);
  ncclRecv(dst, count, type, 0, c, stream);
  for (int peer = 1; peer < c->ranks; peer++)
    fms_receive_and_add(dst, count, type, peer, c, stream);
  return ncclGroupEnd();
}

FMS_LOADED int ncclAllReduce(const void *src, void *dst, size_t count, int type, int op,
                             fms_communicator *c, cudaStream_t stream) {
  return reduce(src, 0, dst, count, type, op, c, stream);
}

FMS_LOADED int ncclReduceScatter(const void *src, void *dst, size_t count, int type, int op,
                                 fms_communicator *c, cudaStream_t stream) {
  return reduce(src, 1, dst, count, type, op, c, stream);
}
