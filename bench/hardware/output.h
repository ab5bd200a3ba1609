/* A verdict on hardware, for people and for programs. docs/formats.md describes the JSON. */
#ifndef FMB_HARDWARE_OUTPUT_H
#define FMB_HARDWARE_OUTPUT_H

#include "hardware/verdict.h"

/* 0, 1 for a finding, or else 4 if something is undecided. */
int fmb_hardware_exit_code(const fmb_hardware_verdict *verdict);

/* Each figure beside its norms; and the findings, the gaps and the counts. */
void fmb_hardware_print_norms(const fmb_hardware_verdict *verdict);
void fmb_hardware_print(const fmb_hardware_verdict *verdict);

json_t *fmb_hardware_json(const fmb_hardware_verdict *verdict);

/* A `write` function for fmb_file_write, with a test case for each node. It takes a verdict. */
void fmb_hardware_write_junit(FILE *out, const void *user);

/* The least, the median and the greatest of a figure's values. */
typedef struct fmb_spread {
  double least, median, greatest;
} fmb_spread;

fmb_spread fmb_figure_spread(const fmb_figure *figure);

/* A value's speed over that of a norm; 0 without the norm. */
double fmb_share_of_norm(fmb_unit unit, double value, double norm);

/* Whether such a share of the reference is far enough from 1 to be pointed out. */
bool fmb_share_is_unusual(double share);

#endif
