/* The planners of the three strategies. */
#ifndef FMI_STRATEGY_H
#define FMI_STRATEGY_H

#include "copy/piece.h"
#include "core/tuning.h"

/* A run this long uses memory well enough without an image. */
enum { FMI_LONG_RUN = 256 };

/* From this many units on, a direct run moves as a row of vectors. */
enum { FMI_LEAST_ROW = 32 };

typedef FMI_LIST(fmi_part) fmi_parts;

/* Appends parts that move a piece directly, in rows if `may_use_rows` and they are long enough.
 * A part has fewer than 2^31 items. */
fm_status fmi_parts_add(fmi_parts *parts, const fmi_piece *piece, bool may_use_rows);

/* The same for a fill on a device. The sectors that rows share with their neighbours must be read
 * to be written, and go first: scattered through a stream of writes, those reads cost a third. */
fm_status fmi_parts_add_fill(fmi_parts *parts, const fmi_piece *piece);

/* Joins pieces two by two where that suits a device. The result is fit only for fmi_parts_add. */
void fmi_pieces_interleave(fmi_pieces *pieces);

uint32_t fmi_part_blocks(const fmi_part *part);

/* Shares a box out among a block's threads. Each axis's `dst` and `src` become `far` and `near`.
 * The first `kept` indices of the box stay on neighbouring threads. Returns the loop's groups. */
int64_t fmi_sweep_plan(const fmi_tuning *tuning, const fmi_axis *axis, int ndim, int kept,
                       fmi_sweep *sweep);

/* The same, where an item's trips are neighbours on the last axis: a multiple of `granule` of them,
 * but for the last. */
void fmi_sweep_plan_in_stretches(const fmi_axis *axis, int ndim, int granule, fmi_sweep *sweep);

/* Says whether going through images would pay for this piece, and if so writes the table. */
bool fmi_bricks_plan(const fmi_tuning *tuning, const fmi_piece *piece, fmi_bricks *bricks,
                     fmi_step *step);

/* If the pairs are entries of interleaved records, plans the elements [*begin, *end) of all of them
 * as one step, with a table that the caller frees. Otherwise it leaves step->table NULL. */
fm_status fmi_records_plan(const fmi_tuning *tuning, const fm_copy_pair *pairs, int count,
                           const fm_copy_options *options, fmi_step *step, int64_t *begin,
                           int64_t *end);

/* Makes a step of single spans and columns. It reorders the columns. */
fm_status fmi_records_write(fmi_records records, const fmi_span *spans, fmi_column *columns,
                            fmi_step *step);

#endif
