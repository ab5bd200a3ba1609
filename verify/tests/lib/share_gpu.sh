#!/usr/bin/env bash
# Usage: mpirun share_gpu.sh PROGRAM [ARGUMENT...]. NCCL takes ranks that share a GPU only if each
# seems to have a host of its own. They then talk over loopback.
NCCL_HOSTID=process-$$ NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 exec "$@"
