/* Nodes, and what MPI knows of device memory, through MPI's profiling interface.
 *
 * The calls with which fieldmark moves bytes are checked here. Page protection would miss some: a
 * copy straight between processes, or into a file, fails with EFAULT and raises no signal. */
#include "cluster.h"
#include "memory.h"

#include <mpi.h>
#include <stdio.h>

int __wrap_gethostname(char *name, size_t room) {
  snprintf(name, room, "node%d", fms_cluster.node);
  return 0;
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part) {
  if (type != MPI_COMM_TYPE_SHARED) return PMPI_Comm_split_type(comm, type, key, info, part);
  return PMPI_Comm_split(comm, fms_cluster.node, key, part);
}

int MPIX_Query_cuda_support(void) {
  return fms_cluster.is_mpi_aware;
}

/* Under the name of Open MPI 4, fieldmark would doubt the answer above. */
int MPI_Get_library_version(char *version, int *length) {
  *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "Stand-in MPI");
  return MPI_SUCCESS;
}

/* The address that the real MPI gets. */
static void *for_mpi(const char *call, const void *data) {
  FMS_LOCK();
  fms_count.mpi_buffers++;
  const fms_block *block = fms_block_for(call, data, 0);
  if (!block || block->kind == FMS_PINNED) return (void *)data;
  if (!fms_cluster.is_mpi_aware)
    fms_fault("%s was given memory of device %d, and this MPI is not CUDA-aware", call,
              block->device);
  return fms_backing(data);
}
#define FOR_MPI(data) for_mpi(__func__, data)

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
  return PMPI_Isend(FOR_MPI(data), count, type, to, tag, comm, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request) {
  return PMPI_Irecv(FOR_MPI(data), count, type, from, tag, comm, request);
}

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  return PMPI_Send(FOR_MPI(data), count, type, to, tag, comm);
}

int MPI_Recv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status *status) {
  return PMPI_Recv(FOR_MPI(data), count, type, from, tag, comm, status);
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return PMPI_Bcast(FOR_MPI(data), count, type, root, comm);
}

int MPI_Allreduce(const void *own, void *total, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  return PMPI_Allreduce(FOR_MPI(own), FOR_MPI(total), count, type, op, comm);
}

int MPI_Allgather(const void *own, int sent, MPI_Datatype sent_type, void *all, int received,
                  MPI_Datatype received_type, MPI_Comm comm) {
  return PMPI_Allgather(FOR_MPI(own), sent, sent_type, FOR_MPI(all), received, received_type, comm);
}

int MPI_Reduce_scatter_block(const void *all, void *own, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Comm comm) {
  return PMPI_Reduce_scatter_block(FOR_MPI(all), FOR_MPI(own), count, type, op, comm);
}

int MPI_Scan(const void *own, void *total, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return PMPI_Scan(FOR_MPI(own), FOR_MPI(total), count, type, op, comm);
}

int MPI_Alltoall(const void *out, int sent, MPI_Datatype sent_type, void *in, int received,
                 MPI_Datatype received_type, MPI_Comm comm) {
  return PMPI_Alltoall(FOR_MPI(out), sent, sent_type, FOR_MPI(in), received, received_type, comm);
}

int MPI_Alltoallv(const void *out, const int *sent, const int *sent_at, MPI_Datatype sent_type,
                  void *in, const int *received, const int *received_at, MPI_Datatype received_type,
                  MPI_Comm comm) {
  return PMPI_Alltoallv(FOR_MPI(out), sent, sent_at, sent_type, FOR_MPI(in), received, received_at,
                        received_type, comm);
}

int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void *data, int count,
                          MPI_Datatype type, MPI_Status *status) {
  return PMPI_File_write_at_all(file, offset, FOR_MPI(data), count, type, status);
}

int MPI_File_read_at_all(MPI_File file, MPI_Offset offset, void *data, int count, MPI_Datatype type,
                         MPI_Status *status) {
  return PMPI_File_read_at_all(file, offset, FOR_MPI(data), count, type, status);
}
