/* The command line. */
#ifndef FMB_OPTIONS_H
#define FMB_OPTIONS_H

#include <fieldmark/status.h>

#include <stdio.h>

typedef enum fmb_command_id {
  FMB_LIST,
  FMB_INFO,
  FMB_VERIFY,
  FMB_BENCH,
  FMB_RUN,
  FMB_REPORT,
  FMB_COMMANDS
} fmb_command_id;

typedef struct fmb_texts {
  const char **at;
  int count;
} fmb_texts;

typedef struct fmb_options {
  const char *program;
  fmb_command_id command; /* FMB_COMMANDS if there is none */
  fmb_texts operands, settings, loads;
  const char *suite, *out, *junit, *csv, *dump;
  int64_t device, require_gpus, timeout, seed, repetitions;
  bool help, version, json, strict, large, self_test, dry_run, no_guards;
} fmb_options;

/* Clear the options even if this fails. They point into argv. */
fm_status fmb_options_parse(int argc, char **argv, fmb_options *options);
void fmb_options_clear(fmb_options *options);

/* The help of one command, or of the program. */
void fmb_options_help(const fmb_options *options, FILE *out);

#endif
