/* Gives every slow or faulty part its cause, so that one thing that is wrong makes one finding. */
#include "hardware/stages.h"

/* What is known of the parts on one node. */
typedef struct on_node {
  int members[FMB_PART_KINDS], bad_members[FMB_PART_KINDS];
  fmb_part *bad_part; /* any */
} on_node;

static void blame_itself(fmb_part *part) {
  if (!part->cause) part->cause = part;
}

/* A GPU that is bad in itself is the likelier cause of its own slow messages than its port is. */
static void fold_ports_into_ends(const fmb_survey *survey) {
  int *users = fmb_must(calloc((size_t)survey->part_count + 1, sizeof *users));
  FMB_EACH_PART(end, survey) {
    if (end->port) users[end->port->number]++;
  }
  FMB_EACH_PART(end, survey) {
    if (end->cause && end->port && end->port->cause && users[end->port->number] == 1)
      end->port->cause = end;
  }
  free(users);
}

static fmb_part *bad_end_of(const fmb_part *link) {
  for (int side = 0; side < 2; side++) {
    fmb_part *end = link->ends[side];
    if (end->cause && end->kind != FMB_NODE) return end;
    if (fmb_is_network_link(link) && end->port && end->port->cause) return end->port;
  }
  return NULL;
}

static bool is_lone_network_link(const fmb_part *part) {
  return fmb_is_network_link(part) && part->cause == part;
}

/* Several slow links between the same two nodes are one finding. This adds parts to the survey. */
static void fold_into_node_pairs(fmb_survey *survey) {
  const int count = survey->part_count;
  json_t *pairs = fmb_must(json_object());
  for (int pass = 0; pass < 2; pass++)
    for (int k = 0; k < count; k++) {
      fmb_part *link = survey->parts[k];
      if (!is_lone_network_link(link)) continue;
      fmb_part *a = link->ends[0]->node, *b = link->ends[1]->node;
      char key[32];
      snprintf(key, sizeof key, "%d %d", a->number < b->number ? a->number : b->number,
               a->number + b->number);
      if (pass == 0) fmb_tally_add(pairs, key);
      if (pass == 0 || fmb_number_of(pairs, key) < 2) continue;
      link->cause = fmb_survey_link(survey, a, b, FMB_NETWORK);
      blame_itself(link->cause);
    }
  json_decref(pairs);
}

static void count_members(const fmb_survey *survey, on_node *nodes) {
  FMB_EACH_PART(part, survey) {
    if (part->kind == FMB_LINK && part->cause && part->cause->kind == FMB_NODE)
      part->cause->is_slow_throughout = true;
    const bool counts = part->kind == FMB_CORES ? part->is_measured : part->kind != FMB_LINK;
    if (!part->node || part->kind == FMB_NODE || !counts) continue;
    nodes[part->node->number].members[part->kind]++;
    nodes[part->node->number].bad_members[part->kind] += part->cause != NULL;
  }
}

static bool is_bad_throughout(const on_node *node) {
  for (fmb_part_kind kind = FMB_GPU; kind <= FMB_PORT; kind++)
    if (node->members[kind] > 1 && node->bad_members[kind] == node->members[kind]) return true;
  return false;
}

/* A node whose GPUs, ranks or ports are all bad is the cause of everything on it. */
static void fold_into_nodes(const fmb_survey *survey, on_node *nodes) {
  count_members(survey, nodes);
  FMB_EACH_PART(part, survey) {
    if (part->cause != part || !part->node) continue;
    on_node *node = &nodes[part->node->number];
    if (part->node->is_slow_throughout || is_bad_throughout(node))
      part->cause = part->node->cause = part->node;
    node->bad_part = part->cause;
  }
}

/* Work that all ranks of a node or a job share is as slow as its slowest part. */
static void blame_joint_work(const fmb_survey *survey, const on_node *nodes) {
  fmb_part *any_slow = NULL;
  FMB_EACH_PART(part, survey) {
    if (part->cause && part->is_slow) any_slow = part->cause;
  }
  FMB_EACH_PART(part, survey) {
    if (!part->is_slow || part->cause) continue;
    fmb_part *within = part->kind == FMB_NODE     ? nodes[part->number].bad_part
                       : survey->files.count == 1 ? any_slow
                                                  : NULL;
    part->cause = within ? within : part;
  }
}

static void mark_bad_nodes(const fmb_part *cause) {
  if (cause->node) cause->node->is_bad = true;
  for (int side = 0; cause->kind == FMB_LINK && side < 2; side++)
    cause->ends[side]->node->is_bad = true;
}

void fmb_blame_parts(fmb_survey *survey) {
  FMB_EACH_PART(part, survey) {
    const bool is_end = part->kind == FMB_GPU || part->kind == FMB_CORES;
    if (part->faults.count || (is_end && part->is_slow)) blame_itself(part);
    if (part->kind == FMB_LINK && part->cause) blame_itself(part->cause);
  }
  fold_ports_into_ends(survey);
  FMB_EACH_PART(link, survey) {
    if (link->kind != FMB_LINK || !link->is_slow || link->cause) continue;
    link->cause = bad_end_of(link) ? bad_end_of(link) : link;
  }
  fold_into_node_pairs(survey);
  on_node *nodes = fmb_must(calloc((size_t)survey->part_count + 1, sizeof *nodes));
  fold_into_nodes(survey, nodes);
  blame_joint_work(survey, nodes);
  free(nodes);
  FMB_EACH_PART(part, survey) {
    while (part->cause && part->cause->cause != part->cause) part->cause = part->cause->cause;
    if (part->cause) mark_bad_nodes(part->cause);
  }
}
