/* A trial's inputs. They are drawn at once, but written to host memory only when something there
 * needs them: a GPU makes its own from their recipes. All calls are local. */
#ifndef FMV_INPUTS_H
#define FMV_INPUTS_H

#include "engine/trial.h"

/* Makes the values in use a fresh set. */
void fmv_inputs_draw(fmv_trial *trial, uint64_t seed, fmv_draw draw);

/* Whether an input's recipe gives it: it is not reworked, loaded, or the result of steps. */
bool fmv_input_follows_recipe(const fmv_trial *trial, int array);
fmv_recipe fmv_input_recipe(const fmv_trial *trial, int array);

/* Writes any range of an input as it was drawn. Threads may call it at once. */
void fmv_input_make(const fmv_trial *trial, int array, const fmv_recipe *recipe, int64_t first,
                    int64_t count, void *data);

/* This rank's share of an input, which it writes if nothing has yet. */
const void *fmv_input_held(const fmv_trial *trial, int array);

/* Refuses loaded data that the kernel could not take safely. */
fm_status fmv_check_input(const fm_array *array, int64_t count, const void *data);

#endif
