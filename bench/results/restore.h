/* Reads a file of this very build back into the results that it was written from, so that the run
 * can go on. results/stored.h is for judging any file. */
#ifndef FMB_RESTORE_H
#define FMB_RESTORE_H

#include "results/formats.h"

/* Sets `*root` to NULL if the file is absent or empty. Integers stay exact. */
fm_status fmb_restore_load(const char *path, json_t **root);

/* Adds the finished cases to results that have none yet, and takes over the file's context. */
fm_status fmb_restore_results(const char *path, json_t *root, fmb_results *results);

#endif
