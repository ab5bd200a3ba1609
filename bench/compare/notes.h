/* What a comparison says beside its verdicts: how the sides differ, what was left out, and what
 * would settle a doubt. */
#ifndef FMB_NOTES_H
#define FMB_NOTES_H

#include "compare/comparison.h"

/* Both need the verdicts. The second is for runs that were not interleaved. */
void fmb_note_on_sides(fmb_comparison *comparison, const fmb_side *old, const fmb_side *new);
void fmb_note_on_stored_runs(fmb_comparison *comparison, const fmb_side *old, const fmb_side *new,
                             fmb_risks risks);

#endif
