/* The verifications of one side of a comparison, by case. */
#ifndef FMB_CHECKS_H
#define FMB_CHECKS_H

#include "results/stored.h"

/* The checksum of a pass, and the seed of its inputs. */
typedef struct fmb_seeded_checksum {
  double seed;
  uint64_t checksum;
} fmb_seeded_checksum;

typedef struct fmb_check {
  char *name;
  fmv_verdict verdict; /* a failure in any file outranks a pass, and that a skip */
  char *reason;
  double launched_ranks;          /* of the first file that has it */
  fmb_seeded_checksum *checksums; /* each once */
  int checksum_count;
} fmb_check;

/* It starts zeroed. */
typedef struct fmb_checks {
  json_t *context;   /* of the first file */
  json_t *positions; /* of the cases, by name */
  fmb_check *cases;
  int count;
} fmb_checks;

void fmb_checks_add(fmb_checks *checks, const fmb_stored *file);
void fmb_checks_clear(fmb_checks *checks);

#endif
