/* Moves elements along the first axis by a list of indices.
 *
 * `index` is a one-dimensional view of a 32- or 64-bit integer type. All three views are in memory
 * that the context computes on, `dst` overlaps neither of the others, and only the first axis may
 * be tiled. An index out of range moves nothing and is a fault: see fm_context_sync. */
#ifndef FIELDMARK_GATHER_H
#define FIELDMARK_GATHER_H

#include <fieldmark/view.h>

/* dst[i] = src[index[i]] */
FM_API fm_status fm_gather(fm_context *ctx, fm_view dst, fm_view src, fm_view index);

/* dst[index[i]] = src[i]. An element named twice gets an unspecified mix of its sources. */
FM_API fm_status fm_scatter(fm_context *ctx, fm_view dst, fm_view src, fm_view index);

#endif
