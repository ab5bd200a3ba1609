/* Fresh processes of `bench`. No shell is involved. */
#ifndef FMB_FRESH_H
#define FMB_FRESH_H

#include "cli/options.h"
#include "cli/pmi_relay.h"

typedef struct fmb_fresh {
  const char *program, *out;
  int first_pattern;       /* among the operands */
  const char *const *more; /* further words, up to a NULL */
  bool is_quiet;           /* whether its standard output is dropped */
  fmb_relay *relay;        /* to the launcher of this process, or NULL */
} fmb_fresh;

/* Runs one with the launcher and the selection in `options`, and waits for it. A finding or a crash
 * sets `*has_finding`, and what happened is then in its file. Other exit codes are failures. */
fm_status fmb_fresh_run(const fmb_options *options, fmb_fresh fresh, bool *has_finding);

#endif
