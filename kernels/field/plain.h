#ifndef FMK_FIELD_PLAIN_H
#define FMK_FIELD_PLAIN_H

#include <fieldmark/fieldmark.h>

/* Copies src[k] to dst[k] for every entry k, with one thread for each element. With `index`, a list
 * of i64, it gathers or scatters. */
fm_status fmk_plain_move(fm_context *ctx, const fm_view *dst, const fm_view *src, int entries,
                         const fm_view *index, bool scatters);

#endif
