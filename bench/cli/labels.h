/* --commit and --label: what the user says of a run, for its context. */
#ifndef FMB_LABELS_H
#define FMB_LABELS_H

#include "cli/options.h"

#include <jansson.h>

/* Refuses what could not be stored as it was given. */
fm_status fmb_labels_check(const fmb_options *options);

/* Adds the labels of options that have passed that check. */
void fmb_labels_add(const fmb_options *options, json_t *context);

#endif
