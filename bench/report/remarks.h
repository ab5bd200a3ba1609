/* What must be said beside a winner: how far it leads, and which cases had no chance. */
#ifndef FMB_REMARKS_H
#define FMB_REMARKS_H

#include "report/sweep.h"

/* To be freed. Other cases are named by the values in which they differ, among `choices`, a list of
 * axes up to a NULL. */
char *fmb_contest_remarks(const fmb_contest *contest, const char *const *choices);

/* Adds a sentence for each cause for which cases of the problem failed or were skipped. */
void fmb_problem_omissions(const fmb_problem *problem, const char *const *choices,
                           fmb_texts *sentences);

/* Lists the values of an axis in the problem's cases, each once. With `like`, it takes only the
 * cases that have its verdict and its reason. */
void fmb_problem_values(const fmb_problem *problem, const char *axis, const fmb_stored_case *like,
                        fmb_texts *values);

#endif
