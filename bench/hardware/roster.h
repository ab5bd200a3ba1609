/* Lists of nodes: those that should be there, and those to take out of service. */
#ifndef FMB_ROSTER_H
#define FMB_ROSTER_H

#include "hardware/survey.h"

enum { FMB_MOST_NODES = 100000 };

/* Reads names with blanks or commas between them, Slurm's ranges such as gpu[01-64], and comments
 * from `#`. Words such as slots=8 are passed over. Clear the nodes even if this fails. */
fm_status fmb_roster_load(const char *path, fmb_texts *nodes);
fm_status fmb_roster_parse(const char *path, const char *text, fmb_texts *nodes);

/* The bad nodes of a judged survey, in the order of their names, and as the roster spells them. */
fmb_texts fmb_bad_nodes(const fmb_survey *survey);

#endif
