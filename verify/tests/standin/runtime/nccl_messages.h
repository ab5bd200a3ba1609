/* What the stand-in's NCCL makes its collectives of. */
#ifndef FMS_NCCL_MESSAGES_H
#define FMS_NCCL_MESSAGES_H

#include "nccl_communicator.h"

enum { FMS_NCCL_SUM = 0 };

/* Of an ncclDataType_t. */
size_t fms_nccl_size_of(int type);

FMS_LOADED int ncclGroupStart(void);
FMS_LOADED int ncclGroupEnd(void);
FMS_LOADED int ncclSend(const void *data, size_t count, int type, int peer, fms_communicator *c,
                        cudaStream_t stream);
FMS_LOADED int ncclRecv(void *data, size_t count, int type, int peer, fms_communicator *c,
                        cudaStream_t stream);

/* A receive that adds to what is there. */
int fms_receive_and_add(void *data, size_t count, int type, int peer, fms_communicator *c,
                        cudaStream_t stream);

#endif
