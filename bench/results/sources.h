/* The result files that a command was given, by name or in folders. A file that was named must be
 * right. One in a folder may be anything, so if it is of no use it is named and passed over. */
#ifndef FMB_SOURCES_H
#define FMB_SOURCES_H

#include "results/stored.h"

typedef struct fmb_source {
  char *path;
  const char *label; /* its name, or its path if another has that name too */
  bool is_in_folder, is_passed_over;
  bool is_foreign; /* once it is read: whether it is another project's */

  /* Of one that cannot be read: whether it may have been a result, and any date left in it. */
  bool may_be_lost_run;
  char date[40];
} fmb_source;

/* It starts zeroed, but for the metric. */
typedef struct fmb_sources {
  const fmb_metric *metric; /* by which timings are read; NULL for real time */
  fmb_source *at;
  int count;
  fmb_texts passed_over; /* a sentence for each */
  bool has_damaged;      /* whether one of those was once a result */
} fmb_sources;

/* Adds files, and the .json and .json.gz files in folders and their folders, in the order of their
 * names. */
fm_status fmb_sources_find(fmb_sources *sources, const char *const *paths, int count);
void fmb_sources_clear(fmb_sources *sources);

/* Loads file k; one that is passed over has no cases. Clear it even if this fails. */
fm_status fmb_sources_read(fmb_sources *sources, int k, fmb_stored *stored);

/* Passes file k over for the cause in this thread's message, or fails if it was named. */
fm_status fmb_sources_reject(fmb_sources *sources, int k);

/* Names on standard error what was passed over. */
void fmb_sources_warn(const fmb_sources *sources);

#endif
