/* The memory that devices reach. Each block is mapped twice. The program gets the first address,
 * where device memory has no access rights, so that the host faults on it. The stand-in's own
 * copies go through the second. A kernel runs on the first: each block that it touches faults once,
 * is checked, and stays open until the kernel ends. No address is ever used again. */
#ifndef FMS_MEMORY_H
#define FMS_MEMORY_H

#include "call.h"

typedef enum fms_kind {
  FMS_PLAIN,    /* from cudaMalloc */
  FMS_POOLED,   /* stream-ordered */
  FMS_IMPORTED, /* another process's, through IPC */
  FMS_PINNED
} fms_kind;

typedef struct fms_block {
  char *data;
  size_t bytes;
  fms_kind kind;
  int device;    /* that was current when it was made */
  int file;      /* that holds plain or imported memory; otherwise -1 */
  bool is_freed; /* by a call that a stream has yet to reach */
  struct fms_block *next_open;
} fms_block;

/* Maps `file`, and takes it. With -1 it makes new memory, which starts with junk. */
fms_block *fms_block_create(fms_kind kind, size_t bytes, int file);
void fms_block_destroy(fms_block *block);

/* The block that holds an address, or NULL. */
fms_block *fms_block_at(const void *address);

/* Whether an address is, or has been, in a block. Any other is pageable host memory. */
bool fms_is_managed(const void *address);

/* The block that holds all these bytes, or NULL for pageable memory. Anything else is a fault. */
const fms_block *fms_block_for(const char *what, const void *address, size_t bytes);

/* Where the stand-in can read and write what is at an address of any kind. */
void *fms_backing(const void *address);

/* Whether work on a device may touch a block. */
bool fms_reaches(int device, const fms_block *block);

/* Between these, this thread is a kernel on that device. */
void fms_kernel_begin(const char *name, int device);
void fms_kernel_end(void);
bool fms_is_in_kernel(void);

/* Of plain and pooled memory that is not freed. */
size_t fms_bytes_in_use(int device);

#endif
