/* Replaces a file, so that its path always leads to the whole old one or the whole new one. The
 * library and the harness write every file this way. Messages give the cause, and callers add the
 * path. */
#ifndef FMI_REPLACE_H
#define FMI_REPLACE_H

#include <fieldmark/status.h>

#include <stdio.h>

/* It starts zeroed. */
typedef struct fmi_replacement {
  FILE *file;    /* for the new contents, open for reading too unless it is written in place */
  char *target;  /* the path, once links are followed */
  char *partial; /* beside it; NULL for a pipe or a device, which is written in place */
} fmi_replacement;

/* FM_ERROR_IO, with the words for errno. */
fm_status fmi_system_error(void);

/* Opens the new file. Clear the replacement even if this fails. */
fm_status fmi_replace_begin(const char *path, fmi_replacement *replacement);

/* Gives the new file the old one's mode and owner, has it written to the disk, and closes it. */
fm_status fmi_replace_sync(fmi_replacement *replacement);

/* Syncs the new file if that is not done, and puts it in the old one's place. */
fm_status fmi_replace_commit(fmi_replacement *replacement);

/* Commits files that only make sense together. The first is absent while the others change, so a
 * reader that needs it never finds some old and some new. If a step fails after that, the new files
 * are kept under their partial names. */
fm_status fmi_replace_commit_all(fmi_replacement *replacements, int count);

/* Removes the new file, unless it was committed. */
void fmi_replace_clear(fmi_replacement *replacement);

/* Whether a path is written in place, and not replaced. */
bool fmi_is_written_in_place(const char *path);

/* Whether two paths lead to one file that can be replaced, which need not exist yet. */
bool fmi_is_same_file(const char *a, const char *b);

#endif
