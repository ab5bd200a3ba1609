/* Each target gives any bytes to one parser, and aborts if that breaks a promise. */
#ifndef FMT_TARGETS_H
#define FMT_TARGETS_H

#include <stdbool.h>
#include <stddef.h>

/* Returns whether the input was accepted. A zero follows its `size` bytes. */
typedef bool fuzz_parser(const char *text, size_t size);

/* A zeroed one ends the list. Its inputs are in the folder of its name in corpus/. */
extern const struct fuzz_target {
  const char *name;
  fuzz_parser *parse;
  bool is_json, needs_hdf5;
} fuzz_targets[];

/* In a JSON target's input, this character separates one file from the next. */
#define FUZZ_NEXT_FILE "\f"

/* Text that must never reach a page as it is. */
#define FUZZ_MARKUP "<planted>"

/* Gives an input to a target, in an empty working folder that it then removes. */
bool fuzz_run(const struct fuzz_target *target, const char *text, size_t size);

/* In settings.c: what a user types. */
fuzz_parser fuzz_values, fuzz_suite, fuzz_selection, fuzz_options, fuzz_thresholds, fuzz_limits,
    fuzz_nodes;

/* In results.c: the commands that read stored results. */
fuzz_parser fuzz_results, fuzz_hardware, fuzz_history, fuzz_report, fuzz_ab_verdict, fuzz_resume;

/* In arrays.c and checkpoints.c: the library's files. */
fuzz_parser fuzz_npy, fuzz_matrix_market, fuzz_npy_checkpoint, fuzz_vtkhdf, fuzz_series;

#endif
