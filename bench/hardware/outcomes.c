/* The cases of a job that failed, were skipped or never ended. */
#include "hardware/job.h"

#include <string.h>

/* The rank that a reason names, as the checker writes it; NULL if it names none. Reasons count the
 * ranks of the case, so they say nothing of a case that ran on some of the job's ranks alone. */
static const fmb_job_rank *rank_at_fault(const fmb_job *job, const fmb_stored_case *c) {
  static const char lead[] = "rank ";
  if (job->ranks == 1) return job->at;
  const char *at = strstr(c->reason, lead);
  if (!at || fmb_name_count(c->name, "ranks") != job->ranks) return NULL;
  char *end;
  const long number = strtol(at + strlen(lead), &end, 10);
  const bool is_rank = end > at + strlen(lead) && number >= 0 && number < job->ranks;
  return is_rank ? &job->at[number] : NULL;
}

/* A wrong result of a kernel that sends no messages comes from the rank's own GPU. */
static fmb_part *part_at_fault(const fmb_job *job, const fmb_stored_case *c) {
  const fmb_job_rank *rank = rank_at_fault(job, c);
  if (!rank) return job->whole;
  const bool is_probe = fmb_name_is(c->name, "machine.") &&
                        !fmb_name_is(c->name, "machine.message/") &&
                        !fmb_name_is(c->name, "machine.collective/");
  const bool is_local = is_probe || fmb_name_is(c->name, "stream.");
  return is_local && rank->gpu && strstr(c->name, "/backend:cuda/") ? rank->gpu : rank->node;
}

static void add_failure(const fmb_job *job, const fmb_stored_case *c) {
  char *name = fmb_name_for_people(c->name);
  const char *path = job->stored->path;
  if (strcmp(c->name, fmb_text_of(job->stored->root, "unfinished")) == 0)
    fmb_part_add_fault(job->whole,
                       fmb_format("%s is unfinished: the run ended during %s", path, name));
  else
    fmb_part_add_fault(part_at_fault(job, c),
                       fmb_format("%s failed in %s: %s", name, path, c->reason));
  free(name);
}

void fmb_job_add_outcomes(const fmb_job *job) {
  fmb_survey *survey = job->survey;
  const fmb_stored *stored = job->stored;
  for (int k = 0; k < stored->count; k++) {
    const fmb_stored_case *c = &stored->cases[k];
    const int number = fmb_survey_case(survey, c->name);
    if (c->verdict == FMV_FAIL) add_failure(job, c);
    if (c->verdict == FMV_SKIP)
      *FMB_GROW(survey->skips, survey->skip_count) =
          (fmb_skip){job->whole, number, fmb_survey_text(survey, c->reason)};
  }
  if (json_object_size(json_object_get(stored->root, "interruptions")))
    fmb_texts_add(&survey->remarks, "%s was resumed after its run had ended during a case.",
                  stored->path);
}
