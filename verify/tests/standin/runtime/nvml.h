/* What the files of the stand-in's NVML share. */
#ifndef FMS_NVML_H
#define FMS_NVML_H

#include "call.h"
#include "cluster.h"

enum { FMS_NVML_INVALID = 2, FMS_NVML_UNSUPPORTED = 3, FMS_NVML_NOT_FOUND = 6 };

typedef struct fms_card {
  int number;           /* on its node */
  bool is_own;          /* whether the rank runs on it */
  fms_card_fault fault; /* none but on its own */
} fms_card;

/* Gives an answer, and returns NVML's code for success. */
static inline int fms_tell(unsigned *answer, unsigned value) {
  *answer = value;
  return 0;
}

/* The value of a field that concerns NVLink or NVLink-C2C, or -1. */
long long fms_link_field(const fms_card *card, unsigned id, unsigned link);

#endif
