/* What can be known of a CUDA device without opening it. */
#ifndef FMI_DEVICES_H
#define FMI_DEVICES_H

#include <fieldmark/status.h>

/* Fails, as fm_context_create would, if the device is too old for this build. */
fm_status fmi_device_check(int device);

#endif
