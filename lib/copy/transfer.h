/* Copies between memories that no one context reaches: packed on the source's side, carried
 * through a ring of pinned buffers, and unpacked on the destination's. Both calls block. */
#ifndef FMI_TRANSFER_H
#define FMI_TRANSFER_H

#include <fieldmark/copy.h>

/* The pairs are checked, apart and not empty. */
fm_status fmi_transfer(fm_context *ctx, const fm_copy_pair *pairs, int count);

/* The same for pairs that all go from `sender`'s memory to `receiver`'s. `owner` keeps the ring. */
fm_status fmi_transfer_between(fm_context *owner, fm_context *receiver, fm_context *sender,
                               const fm_copy_pair *pairs, int count);

#endif
