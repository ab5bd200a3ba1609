/* CUDA IPC. A handle names the file behind a block, and whoever maps it holds a shared lock on that
 * file. So the owner can tell whether any mapping is left. */
#ifndef FMS_IPC_H
#define FMS_IPC_H

#include "memory.h"

/* Of a plain block. */
bool fms_is_mapped_elsewhere(const fms_block *block);

#endif
