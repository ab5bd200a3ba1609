/* The binary layout of DLPack's tensors, which is fixed for all of version 1. It is stated here
 * because distributions still ship headers from before that version. program/test_dlpack.py holds
 * it against NumPy, PyTorch and CuPy. */
#ifndef FMI_DLPACK_ABI_H
#define FMI_DLPACK_ABI_H

#include <stddef.h>
#include <stdint.h>

/* Later minor versions only add kinds of memory and of number. */
enum { FMI_DL_MAJOR = 1, FMI_DL_MINOR = 0 };

enum { FMI_DL_HOST = 1, FMI_DL_CUDA = 2, FMI_DL_PINNED = 3, FMI_DL_MANAGED = 13 };

enum {
  FMI_DL_SIGNED = 0,
  FMI_DL_UNSIGNED = 1,
  FMI_DL_FLOAT = 2,
  FMI_DL_BFLOAT = 4,
  FMI_DL_COMPLEX = 5, /* its bits count both parts */
  FMI_DL_BOOL = 6
};

enum { FMI_DL_READ_ONLY = 1, FMI_DL_IS_COPY = 2 };

typedef struct fmi_dl_type {
  uint8_t code, bits;
  uint16_t lanes;
} fmi_dl_type;

typedef struct fmi_dl_array {
  void *data;
  int32_t memory;
  int32_t device; /* counts only for FMI_DL_CUDA */
  int32_t ndim;
  fmi_dl_type type;
  int64_t *shape;
  int64_t *strides;     /* in elements; NULL means packed in C order */
  uint64_t byte_offset; /* from `data` to the first element */
} fmi_dl_array;

/* A deleter, which may be NULL, also frees its argument. */
struct DLManagedTensor {
  fmi_dl_array array;
  void *producer;
  void (*deleter)(struct DLManagedTensor *tensor);
};

/* Under another major version, only the version and the deleter may be used. */
struct DLManagedTensorVersioned {
  uint32_t major, minor;
  void *producer;
  void (*deleter)(struct DLManagedTensorVersioned *tensor);
  uint64_t flags;
  fmi_dl_array array;
};

#endif
