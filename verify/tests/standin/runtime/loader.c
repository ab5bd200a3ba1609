/* The libraries that fieldmark loads at run time. The linker sends its calls of dlopen here, so no
 * real library of NVIDIA's ever sees the stand-in's memory, even on a machine with a GPU. */
#include "cluster.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

void *__real_dlopen(const char *name, int flags);

static bool is_nvidias(const char *name) {
  return strstr(name, "libcu") || strstr(name, "libnv") || strstr(name, "libnccl");
}

/* The program itself has the functions of the driver, cuBLAS, NCCL and NVML. NVIDIA's other
 * libraries are missing, with the loader's own error. */
void *__wrap_dlopen(const char *name, int flags) {
  if (!name || !is_nvidias(name)) return __real_dlopen(name, flags);
  if (strstr(name, "libcublas.so") && fms_cluster.cublas != FMS_CUBLAS_MISSING)
    return __real_dlopen(NULL, flags);
  const bool is_nccl = strcmp(name, "libnccl.so.2") == 0 && fms_cluster.nccl != FMS_NCCL_MISSING;
  const bool is_nvml =
      strcmp(name, "libnvidia-ml.so.1") == 0 && fms_cluster.nvml != FMS_NVML_MISSING;
  if (is_nccl || is_nvml || strcmp(name, "libcuda.so.1") == 0) return __real_dlopen(NULL, flags);
  char nowhere[256];
  snprintf(nowhere, sizeof nowhere, "/nonexistent/%s", name);
  return __real_dlopen(nowhere, flags);
}
