/* Reduces slow links to their common cause, by greedy set cover. A suspect is a node, a port, a GPU
 * or a rank, with its links over one sort of path. The suspect with the greatest share of slow
 * links takes the blame for them, and its links then count neither for nor against any other
 * suspect. A slow link that is left over is its own cause.
 *
 * That alone would clear a part whose links all lead to parts that were blamed before it. So one
 * that has no fast link at all is looked at again. */
#include "hardware/stages.h"

enum { LEAST_SLOW_LINKS = 2, MOST_SUSPECTS_A_LINK = 6 };

typedef struct suspect {
  fmb_part *part;
  fmb_part **links;
  int link_count;
  int open, slow; /* of its links that nobody has the blame for */
  int owned;      /* the slow links that it has the blame for */
  bool has_fast_link, is_blamed;
  bool is_proven; /* whether one of its slow links leads to a part that has a fast one */
} suspect;

/* The numbers of the suspects that have a link. */
typedef struct suspects_of {
  int at[MOST_SUSPECTS_A_LINK], count;
} suspects_of;

typedef struct inquiry {
  suspect *suspects;
  int count;
  json_t *numbers;
  suspects_of *by_link; /* emptied once the link is accounted for */
} inquiry;

/* The number of the suspect that a part is for a link's sort of path. */
static int suspect_number(inquiry *q, fmb_part *part, const fmb_part *link) {
  char key[64];
  snprintf(key, sizeof key, "%d %.40s", part->number, link->path);
  const json_t *known = json_object_get(q->numbers, key);
  if (known) return (int)json_integer_value(known);
  json_object_set_new_nocheck(q->numbers, key, json_integer(q->count));
  FMB_GROW(q->suspects, q->count)->part = part;
  return q->count - 1;
}

static suspect *suspect_of(inquiry *q, fmb_part *part, const fmb_part *link) {
  const int number = suspect_number(q, part, link);
  return &((suspect *)fmb_must(q->suspects))[number];
}

static void add_link(inquiry *q, fmb_part *part, fmb_part *link) {
  suspect *s = suspect_of(q, part, link);
  const int number = (int)(s - q->suspects);
  suspects_of *those = &q->by_link[link->number];
  for (int k = 0; k < those->count; k++)
    if (those->at[k] == number) return;
  those->at[those->count++] = number;
  *FMB_GROW(s->links, s->link_count) = link; /* NOLINT(bugprone-sizeof-expression) */
  s->open++;
  s->slow += link->is_slow;
  s->has_fast_link |= !link->is_slow;
}

static void add_to_suspects(inquiry *q, fmb_part *link) {
  for (int side = 0; side < 2; side++) {
    fmb_part *end = link->ends[side];
    add_link(q, end->node, link);
    add_link(q, end, link);
    if (fmb_is_network_link(link) && end->port) add_link(q, end->port, link);
  }
}

static bool has_end(const fmb_part *part, const fmb_part *end) {
  return part == end || part == end->node || part == end->port;
}

static void look_for_proof(inquiry *q, int number) {
  for (int k = 0; k < q->suspects[number].link_count; k++) {
    const fmb_part *link = q->suspects[number].links[k];
    for (int side = 0; side < 2 && link->is_slow; side++)
      if (!has_end(q->suspects[number].part, link->ends[side]) &&
          suspect_of(q, link->ends[side], link)->has_fast_link)
        q->suspects[number].is_proven = true;
  }
}

/* Of suspects with the very same links, a port that has a name says the most. A node says more than
 * the nameless port of its only rank. */
static int precedence_of(const fmb_part *part) {
  if (part->kind == FMB_PORT) return part->is_named ? 3 : 1;
  return part->kind == FMB_NODE ? 2 : 0;
}

static bool is_likelier(const suspect *a, const suspect *b) {
  const int64_t lead_in_share = (int64_t)a->slow * b->open - (int64_t)b->slow * a->open;
  if (lead_in_share != 0) return lead_in_share > 0;
  if (a->is_proven != b->is_proven) return a->is_proven;
  if (a->slow != b->slow) return a->slow > b->slow;
  return precedence_of(a->part) > precedence_of(b->part);
}

static suspect *likeliest(const inquiry *q) {
  suspect *found = NULL;
  for (int k = 0; k < q->count; k++) {
    suspect *s = &q->suspects[k];
    const bool is_mostly_slow = s->slow >= LEAST_SLOW_LINKS && 2 * s->slow > s->open;
    if (is_mostly_slow && (!found || is_likelier(s, found))) found = s;
  }
  return found;
}

static void blame(inquiry *q, suspect *culprit) {
  culprit->is_blamed = true;
  for (int k = 0; k < culprit->link_count; k++) {
    fmb_part *link = culprit->links[k];
    suspects_of *those = &q->by_link[link->number];
    if (those->count && link->is_slow) {
      link->cause = culprit->part;
      culprit->owned++;
    }
    for (; those->count; those->count--) {
      suspect *s = &q->suspects[those->at[those->count - 1]];
      s->open--;
      s->slow -= link->is_slow;
    }
  }
}

/* Whether the blame is on a suspect already, or on a part that it contains or belongs to. */
static bool is_covered(inquiry *q, const suspect *s) {
  for (int k = 0; k < s->link_count; k++)
    for (int side = 0; side < 2; side++) {
      const fmb_part *link = s->links[k];
      fmb_part *end = link->ends[side],
               *owners[] = {end, end->node, fmb_is_network_link(link) ? end->port : NULL};
      for (size_t o = 0; has_end(s->part, end) && o < sizeof owners / sizeof(fmb_part *); o++)
        if (owners[o] && suspect_of(q, owners[o], link)->is_blamed) return true;
    }
  return false;
}

static bool has_only_proven_partners(inquiry *q, const suspect *s) {
  for (int k = 0; k < s->link_count; k++) {
    fmb_part *link = s->links[k];
    if (!link->cause || !suspect_of(q, link->cause, link)->is_proven) return false;
  }
  return true;
}

/* Whether a node's links all pass through one port that has a name, which then says more. */
static bool has_one_named_port(inquiry *q, const suspect *s) {
  const fmb_part *link = *s->links;
  fmb_part *port = link->ends[link->ends[1]->node == s->part]->port;
  return s->part->kind == FMB_NODE && fmb_is_network_link(link) && port && port->is_named &&
         suspect_of(q, port, link)->link_count == s->link_count;
}

/* A finding needs a slow link of its own to show. Returns whether a partner could spare one. */
static bool take_a_link(inquiry *q, suspect *s) {
  for (int k = 0; k < s->link_count && !s->owned; k++) {
    fmb_part *link = s->links[k];
    suspect *partner = suspect_of(q, link->cause, link);
    if (partner->owned < 2) continue;
    partner->owned--;
    s->owned++;
    link->cause = s->part;
  }
  return s->owned > 0;
}

/* A part is as guilty as partners that were blamed on no better evidence. Beside partners that are
 * proven bad, it is merely untested. */
static void look_again(inquiry *q, suspect *s, fmb_few *untested) {
  if (s->has_fast_link || s->link_count < LEAST_SLOW_LINKS || is_covered(q, s)) return;
  if (has_one_named_port(q, s)) return;
  if (has_only_proven_partners(q, s)) {
    s->is_blamed = s->part->node->is_undecided = true;
    fmb_few_add(untested, s->part->name);
    return;
  }
  blame(q, s);
  if (take_a_link(q, s)) return;
  fmb_part_add_fault(
      s->part,
      fmb_format("all %d of its links are slow, as are those of its partners", s->link_count));
}

void fmb_blame_links(fmb_survey *survey, fmb_hardware_verdict *verdict) {
  static const fmb_part_kind largest_first[] = {FMB_NODE, FMB_PORT, FMB_GPU, FMB_CORES};
  inquiry q = {.numbers = fmb_must(json_object()),
               .by_link = fmb_must(calloc((size_t)survey->part_count + 1, sizeof *q.by_link))};
  FMB_EACH_PART(link, survey) {
    if (link->kind == FMB_LINK && link->is_judged && !link->is_explained) add_to_suspects(&q, link);
  }
  for (int k = 0; k < q.count; k++) look_for_proof(&q, k);
  for (suspect *culprit; (culprit = likeliest(&q));) blame(&q, culprit);
  fmb_few untested = {0};
  for (size_t order = 0; order < sizeof largest_first / sizeof *largest_first; order++)
    for (int k = 0; k < q.count; k++)
      if (q.suspects[k].part->kind == largest_first[order])
        look_again(&q, &q.suspects[k], &untested);
  if (untested.count)
    fmb_texts_add(&verdict->undecided,
                  "All links of %s lead to bad parts, so none shows that it is good.",
                  fmb_few_text(&untested));
  for (int k = 0; k < q.count; k++) free(q.suspects[k].links);
  free(q.suspects);
  free(q.by_link);
  json_decref(q.numbers);
}
