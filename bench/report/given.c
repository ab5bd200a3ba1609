/* Whether the user gave an old and a new run. Those keep their order, whatever their dates. */
#include "report/inputs.h"

#include "compare/points.h"

/* What one operand holds of the kind of result that is compared. */
typedef struct holding {
  const fmb_input *first;
  time_t earliest, latest;
  bool is_mixed; /* in its commits or kinds of machine, or by having both sides of ab */
} holding;

static void add_input(holding *h, const fmb_input *input, const fmb_ab_file *ab) {
  if (!h->first) h->first = input;
  const fmb_ab_file *own = &ab[input->source], *first = &ab[h->first->source];
  h->is_mixed |= !FMB_AGREE_IN(h->first->context, input->context, "commit", "gpu") ||
                 own->folder != first->folder || (own->folder >= 0 && own->side != first->side);
  if (input->time && (!h->earliest || input->time < h->earliest)) h->earliest = input->time;
  if (input->time > h->latest) h->latest = input->time;
}

static bool has_timings(const fmb_inputs *inputs) {
  for (int k = 0; k < inputs->count; k++)
    if (inputs->runs[k].inputs->is_timed) return true;
  return false;
}

/* Whether just two operands hold timings, or without any, verifications; and more than the shards
 * of one run. */
static bool find_two_operands(const fmb_inputs *inputs, holding *two) {
  const bool is_timed = has_timings(inputs);
  int runs = 0;
  for (const fmb_run *run = inputs->runs; run < inputs->runs + inputs->count; run++) {
    if (run->inputs->is_timed != is_timed) continue;
    runs++;
    for (const fmb_input *input = run->inputs; input < run->inputs + run->count; input++) {
      holding *h = two;
      while (h < two + 2 && h->first && h->first->operand != input->operand) h++;
      if (h == two + 2) return false;
      add_input(h, input, inputs->history.ab.files);
    }
  }
  return two[1].first && runs > 1;
}

static bool is_one_night(const holding *h) {
  return h->latest - h->earliest < FMB_LONGEST_NIGHT;
}

static void pair_operands(fmb_inputs *inputs, const holding *two) {
  if (two[0].is_mixed || two[1].is_mixed) return;
  if (!is_one_night(&two[0]) || !is_one_night(&two[1])) {
    inputs->given.is_against_dates =
        two[0].first->series == two[1].first->series && two[0].latest > two[1].latest;
    return;
  }
  inputs->given.is_pair = true;
  for (int side = 0; side < 2; side++) {
    const int operand = two[side].first->operand;
    inputs->given.operands[side] = inputs->operands->at[operand];
    for (fmb_run *run = inputs->runs; run < inputs->runs + inputs->count; run++)
      for (int k = 0; k < run->count; k++)
        if (run->inputs[k].operand == operand) run->inputs[k].side = side;
  }
}

/* The shards of two timings, each named. */
static void pair_named_runs(fmb_inputs *inputs) {
  fmb_run *pair[2];
  int count = 0;
  for (fmb_run *run = inputs->runs; run < inputs->runs + inputs->count; run++) {
    if (!run->inputs->is_timed) continue;
    if (count == 2 || inputs->sources.at[run->inputs->source].is_in_folder) return;
    pair[count++] = run;
  }
  inputs->given.is_pair = count == 2;
  for (int side = 0; count == 2 && side < 2; side++)
    for (int k = 0; k < pair[side]->count; k++) pair[side]->inputs[k].side = side;
}

void fmb_inputs_find_pair(fmb_inputs *inputs) {
  FMB_EACH_INPUT(input, inputs) {
    if (input->is_set_aside && (input->is_timed || !has_timings(inputs))) return;
  }
  holding two[2] = {{0}};
  if (find_two_operands(inputs, two))
    pair_operands(inputs, two);
  else
    pair_named_runs(inputs);
}
