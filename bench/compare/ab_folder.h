/* Finds the folders of `ab --out` among result files, by their names. The two builds ran in turn,
 * so the files' dates do not say which is the old one. */
#ifndef FMB_AB_FOLDER_H
#define FMB_AB_FOLDER_H

#include "results/sources.h"

typedef struct fmb_ab_file {
  int folder;    /* its position among the folders; -1 for a file that is in none */
  int side;      /* 0 is the old build, and 1 the new */
  bool is_check; /* whether it is its side's first process, which has all the cases */
} fmb_ab_file;

typedef struct fmb_ab_folders {
  fmb_texts paths;
  fmb_ab_file *files; /* one for each source */
} fmb_ab_folders;

/* A folder counts only if the sources have files of both its sides. */
fmb_ab_folders fmb_ab_folders_find(const fmb_sources *sources);
void fmb_ab_folders_clear(fmb_ab_folders *folders);

#endif
