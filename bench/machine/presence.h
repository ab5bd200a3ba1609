/* Whether the machine has an NVIDIA GPU, found out without CUDA. */
#ifndef FMB_PRESENCE_H
#define FMB_PRESENCE_H

#include <stdbool.h>

/* Whether a folder like /sys lists one among its PCI devices, with a driver or without. */
bool fmb_sysfs_has_gpu(const char *sysfs);

/* One that the user has hidden, with an empty or negative CUDA_VISIBLE_DEVICES, does not count. */
bool fmb_gpu_is_present(void);

#endif
