/* The checks of this folder's programs, which exit with 1 when one fails. */
#ifndef FMS_REQUIRE_H
#define FMS_REQUIRE_H

#include <fieldmark/status.h>

#include <stdio.h>
#include <stdlib.h>

static inline void require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\nlast message: %s\n", what, fm_error_message());
  _Exit(EXIT_FAILURE);
}

#define REQUIRE(condition) require(condition, #condition)
#define OK(call) require((call) == FM_OK, #call)
#define CUDA(call) require((call) == cudaSuccess, #call)

#endif
