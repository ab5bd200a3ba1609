/* What the harness needs to build and name cases. */
#ifndef FMK_CASE_H
#define FMK_CASE_H

#include "describe/values.h"

#include <stdio.h>

enum { FMK_BACKEND, FMK_IMPL, FMK_RANKS, FMK_COMMON_AXES };

/* All of a kernel's axes count here, the common ones too. */
int fmk_axis_count(const fm_kernel *kernel);
fm_axis fmk_axis_at(const fm_kernel *kernel, int position);

/* The position of an axis, in any letter case, or -1. */
int fmk_axis_find(const fm_kernel *kernel, const char *name);

/* Refuses a description that is incomplete, or whose own values do not parse. */
fm_status fmk_kernel_check(const fm_kernel *kernel);

/* Repeats a list of one number for every axis of `shape`, so that a case has one name. */
fm_status fmk_case_spell_out(fm_case *c);

/* kernel/axis:value/..., which the caller frees; NULL if memory runs out. */
char *fmk_case_name(const fm_case *c);

/* Writes " --set axis=value" for each axis. */
void fmk_case_print_settings(const fm_case *c, FILE *out);

/* Runs the kernel's `describe`. FM_ERROR_ARGUMENT means that the case makes no sense. */
fm_status fmk_case_describe(const fm_case *c, fm_problem *problem);

/* Answers a survey of a case that makes sense, as far as its kernel can. */
fm_status fmk_case_survey(const fm_case *c, fm_survey *survey);

#endif
