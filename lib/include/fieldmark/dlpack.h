/* Shares views with NumPy, PyTorch, CuPy and others through DLPack, without a copy. Neither call
 * waits for queued work: order the two sides' streams yourself. In a build without the DLPack
 * header, both return FM_ERROR_UNSUPPORTED. */
#ifndef FIELDMARK_DLPACK_H
#define FIELDMARK_DLPACK_H

#include <fieldmark/view.h>

struct DLManagedTensor;

/* A view of the tensor's memory. The tensor stays the caller's: the view is valid until its deleter
 * is called. */
FM_API fm_status fm_dlpack_import(const struct DLManagedTensor *tensor, fm_view *view);

/* A tensor over the view's memory. Its deleter frees it and then calls `release(user)`, if that is
 * not NULL; keep the memory alive until then. Views that a DLManagedTensor cannot express are
 * refused: read-only, running across tiles, or with a stride that is not whole scalars. */
FM_API fm_status fm_dlpack_export(fm_view view, void (*release)(void *user), void *user,
                                  struct DLManagedTensor **tensor);

#endif
