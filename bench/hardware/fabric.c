/* Finds what lies between the nodes. Nodes that reach each other at full speed form an island. If
 * there are several islands of several nodes, the links between them are slow through no fault of
 * any node: a switch or its uplink is, or the network is built that way. */
#include "hardware/stages.h"

/* Union-find over the numbers of nodes. */
typedef struct islands {
  int *parent, *size;
  bool *is_cut_off, *is_at_fault; /* by root */
} islands;

static int root_of(const islands *all, const fmb_part *end) {
  int at = end->node->number;
  while (all->parent[at] != at) at = all->parent[at];
  return at;
}

static void join(islands *all, const fmb_part *link) {
  const int a = root_of(all, link->ends[0]), b = root_of(all, link->ends[1]);
  if (a == b) return;
  const int larger = all->size[a] >= all->size[b] ? a : b, smaller = a + b - larger;
  all->parent[smaller] = larger;
  all->size[larger] += all->size[smaller];
}

/* The root of the smaller of the two islands that a link lies between; -1 if it does not. */
static int island_behind(const islands *all, const fmb_part *link) {
  if (!fmb_is_network_link(link)) return -1;
  const int a = root_of(all, link->ends[0]), b = root_of(all, link->ends[1]);
  if (a == b || all->size[a] < 2 || all->size[b] < 2) return -1;
  if (all->size[a] != all->size[b]) return all->size[a] < all->size[b] ? a : b;
  return a > b ? a : b;
}

static fmb_few nodes_of(const islands *all, const fmb_survey *survey, int part_count, int root) {
  fmb_few nodes = {0};
  for (int k = 0; k < part_count; k++)
    if (survey->parts[k]->kind == FMB_NODE && root_of(all, survey->parts[k]) == root)
      fmb_few_add(&nodes, survey->parts[k]->name);
  return nodes;
}

/* Returns the part that stands for an island's way out, or NULL if that may be slow by design. */
static fmb_part *judge_island(const islands *all, fmb_survey *survey, int part_count, int root) {
  if (!all->is_at_fault[root]) return NULL;
  fmb_few nodes = nodes_of(all, survey, part_count, root);
  char *name = fmb_format("the network between %s and the other nodes", fmb_few_text(&nodes));
  fmb_part *group = fmb_survey_part(survey, FMB_GROUP, NULL, name);
  free(name);
  return group;
}

static void state_doubt(const islands *all, const fmb_survey *survey, int part_count,
                        fmb_hardware_verdict *verdict) {
  int count = 0, first = 0;
  for (int root = part_count - 1; root >= 0; root--) {
    if (!all->is_cut_off[root] || all->is_at_fault[root]) continue;
    count++;
    first = root;
  }
  if (!count) return;
  fmb_few nodes = nodes_of(all, survey, part_count, first);
  fmb_texts_add(
      &verdict->undecided,
      "Links are fast within %d groups of nodes, and slower between them. One group is %s. The "
      "switches are unknown, so this may be by design: give limits, or SLURM_TOPOLOGY_ADDR.",
      count + 1, fmb_few_text(&nodes));
}

/* With the switches known, the links were compared with their like. A link that meets a limit is as
 * fast as the user expects. */
static void look_between(islands *all, const fmb_survey *survey) {
  FMB_EACH_FIGURE(figure, survey) {
    for (const fmb_measurement *m = figure->at; m < figure->at + figure->count; m++) {
      const int root = m->short_of ? island_behind(all, m->part) : -1;
      if (root < 0) continue;
      all->is_at_fault[root] |= m->part->has_known_switches || m->short_of != FMB_PEERS;
      all->is_cut_off[root] |= m->limit == 0;
    }
  }
}

static void excuse_links(const fmb_survey *survey) {
  FMB_EACH_FIGURE(figure, survey) {
    for (fmb_measurement *m = figure->at; m < figure->at + figure->count; m++)
      if (!m->part->is_slow) m->short_of = FMB_NOT_SHORT;
  }
}

void fmb_blame_fabric(fmb_survey *survey, fmb_hardware_verdict *verdict) {
  const int count = survey->part_count;
  const size_t room = (size_t)count + 1;
  islands all = {fmb_must(calloc(room, sizeof(int))), fmb_must(calloc(room, sizeof(int))),
                 fmb_must(calloc(room, sizeof(bool))), fmb_must(calloc(room, sizeof(bool)))};
  fmb_part **causes = fmb_must(calloc(room, sizeof(fmb_part *)));
  for (int k = 0; k < count; k++) {
    all.parent[k] = k;
    all.size[k] = 1;
  }
  FMB_EACH_PART(link, survey) {
    if (fmb_is_network_link(link) && !link->is_slow && !link->is_explained) join(&all, link);
  }
  look_between(&all, survey);
  for (int root = 0; root < count; root++) causes[root] = judge_island(&all, survey, count, root);
  FMB_EACH_PART(link, survey) {
    const int root = island_behind(&all, link);
    if (root < 0) continue;
    link->cause = causes[root];
    link->is_slow = causes[root] != NULL;
    link->is_explained = true;
  }
  excuse_links(survey);
  state_doubt(&all, survey, count, verdict);
  free(causes);
  free(all.parent);
  free(all.size);
  free(all.is_cut_off);
  free(all.is_at_fault);
}
