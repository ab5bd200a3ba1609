/* Translates between views and DLPack's description of an array. */
#ifndef FMI_DLPACK_ARRAY_H
#define FMI_DLPACK_ARRAY_H

#include "io/dlpack_abi.h"

#include <fieldmark/view.h>

/* Managed memory becomes memory of the array's device. */
fm_status fmi_dl_array_to_view(const char *who, const fmi_dl_array *array, fm_view *view);

/* The view has been checked. The array's shape and strides point at room for FM_MAX_DIMS each. */
fm_status fmi_dl_array_from_view(const char *who, fm_view view, bool as_complex,
                                 fmi_dl_array *array);

#endif
