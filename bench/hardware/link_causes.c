/* Reduces slow links to their common cause, by greedy set cover. A suspect is a node, a port, a GPU
 * or a rank, with its links over one sort of path. The suspect with the greatest share of slow
 * links takes the blame for them, and its links then count neither for nor against any other
 * suspect. A slow link that is left over is its own cause. */
#include "hardware/stages.h"

enum { LEAST_SLOW_LINKS = 2, MOST_SUSPECTS_A_LINK = 6 };

typedef struct suspect {
  fmb_part *part;
  fmb_part **links;
  int link_count;
  int open, slow; /* of its links that nobody has the blame for */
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

static void add_link(inquiry *q, fmb_part *part, fmb_part *link) {
  char key[64];
  snprintf(key, sizeof key, "%d %.40s", part->number, link->path);
  if (!json_object_get(q->numbers, key)) {
    json_object_set_new_nocheck(q->numbers, key, json_integer(q->count));
    FMB_GROW(q->suspects, q->count)->part = part;
  }
  const int number = (int)json_integer_value(json_object_get(q->numbers, key));
  suspects_of *those = &q->by_link[link->number];
  for (int k = 0; k < those->count; k++)
    if (those->at[k] == number) return;
  those->at[those->count++] = number;
  suspect *s = &q->suspects[number];
  *FMB_GROW(s->links, s->link_count) = link; /* NOLINT(bugprone-sizeof-expression) */
  s->open++;
  s->slow += link->is_slow;
}

static void add_to_suspects(inquiry *q, fmb_part *link) {
  for (int side = 0; side < 2; side++) {
    fmb_part *end = link->ends[side];
    add_link(q, end->node, link);
    add_link(q, end, link);
    if (fmb_is_network_link(link) && end->port) add_link(q, end->port, link);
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

static void blame(inquiry *q, const suspect *culprit) {
  for (int k = 0; k < culprit->link_count; k++) {
    fmb_part *link = culprit->links[k];
    suspects_of *those = &q->by_link[link->number];
    if (those->count && link->is_slow) link->cause = culprit->part;
    for (; those->count; those->count--) {
      suspect *s = &q->suspects[those->at[those->count - 1]];
      s->open--;
      s->slow -= link->is_slow;
    }
  }
}

void fmb_blame_links(fmb_survey *survey) {
  inquiry q = {.numbers = fmb_must(json_object()),
               .by_link = fmb_must(calloc((size_t)survey->part_count + 1, sizeof *q.by_link))};
  FMB_EACH_PART(link, survey) {
    if (link->kind == FMB_LINK && link->is_judged && !link->is_between_islands)
      add_to_suspects(&q, link);
  }
  for (const suspect *culprit; (culprit = likeliest(&q));) blame(&q, culprit);
  for (int k = 0; k < q.count; k++) free(q.suspects[k].links);
  free(q.suspects);
  free(q.by_link);
  json_decref(q.numbers);
}
