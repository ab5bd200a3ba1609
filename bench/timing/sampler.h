/* Samples the GPU's health from a second thread, while this one waits for a long run. */
#ifndef FMB_SAMPLER_H
#define FMB_SAMPLER_H

#include "timing/stopwatch.h"

/* fmb_stopwatch_time, with a sample now and then during the run, and one after it. */
fm_status fmb_time_and_sample(fmb_stopwatch *watch, const fmb_machine *machine, double *seconds);

#endif
