/* Each thread's current device, the contexts of the process, and peer access between them. */
#ifndef FMS_DEVICES_H
#define FMS_DEVICES_H

#include "call.h"

#define FMS_DEVICE_BYTES ((size_t)2 << 30)

int fms_current_device(void);

/* Opens a context on the current device, as every call does that is more than a question. */
cudaError_t fms_open_current(void);

/* A fault unless `owner`, the device of the `thing` that `call` was given, is current. */
void fms_require_current(const char *call, const char *thing, int owner);

bool fms_has_enabled_peer(int device, int peer);

#endif
