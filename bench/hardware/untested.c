/* Finds the nodes that their peers say too little about: those that lack a case which half the
 * nodes of their model have, and those that have it in a kind which no other node shares. */
#include "hardware/stages.h"

#include <string.h>

/* What is known of a node. Cases are told apart by the addresses of their names. */
typedef struct node_record {
  const char *measured_in, *compared_in;   /* the latest such cases */
  const fmb_figure *lacked, *was_alone_in; /* a figure of the first such cases */
} node_record;

typedef struct search {
  const fmb_survey *survey;
  fmb_part **nodes;
  int node_count;
  json_t *nodes_by_model;
  node_record *records; /* by the number of a node */
} search;

/* Only 0.1.0 gives messages the axis `nodes`, and it leaves `ranks` in their names. A case's links
 * between nodes count as a case of their own. */
static char *case_of(const fmb_figure *figure) {
  char *name = fmb_name_without(figure->name, "nodes"), *shorter = fmb_name_without(name, "ranks");
  char *key = fmb_format("%s %d", shorter, fmb_is_network_link(figure->at->part));
  free(shorter);
  free(name);
  return key;
}

/* For each case, the numbers of its figures. */
static json_t *figures_by_case(const fmb_survey *survey) {
  json_t *index = fmb_must(json_object());
  FMB_EACH_FIGURE(figure, survey) {
    char *name = case_of(figure);
    if (!json_object_get(index, name)) json_object_set_new_nocheck(index, name, json_array());
    json_array_append_new(json_object_get(index, name), json_integer(figure - survey->figures));
    free(name);
  }
  return index;
}

/* NULL for a group. A part on one node has it on both sides. */
static const fmb_part *node_at(const fmb_part *part, int side) {
  return part->kind == FMB_LINK ? part->ends[side]->node : part->node;
}

/* Whether a figure has a measurement in which a node has no part. */
static bool reaches_beyond(const fmb_figure *figure, const fmb_part *node) {
  for (const fmb_measurement *m = figure->at; m < figure->at + figure->count; m++)
    if (node_at(m->part, 0) != node && node_at(m->part, 1) != node) return true;
  return false;
}

/* Counts the figure's nodes in `having`, by model. Only a node of its first measurement can have a
 * part in all of them. */
static void take_in(search *s, const fmb_figure *figure, const char *name, json_t *having) {
  const bool needs_no_peer = figure->is_held_to_reference || figure->has_limit || figure->doubt;
  const fmb_part *alone[2] = {NULL, NULL};
  for (int side = 0; side < 2 && !needs_no_peer; side++)
    if (!reaches_beyond(figure, node_at(figure->at->part, side)))
      alone[side] = node_at(figure->at->part, side);
  for (const fmb_measurement *m = figure->at; m < figure->at + figure->count; m++)
    for (int side = 0; side < 2 && node_at(m->part, side); side++) {
      const fmb_part *node = node_at(m->part, side);
      node_record *record = &s->records[node->number];
      if (record->measured_in != name) fmb_tally_add(having, node->model);
      record->measured_in = name;
      if (node != alone[0] && node != alone[1]) record->compared_in = name;
    }
}

/* A node that is the only one of its model cannot be expected to have peers, but on the network.
 * Nor can two nodes that are all the network there is. */
static void look_for(search *s, const char *name, const json_t *numbers) {
  json_t *having = fmb_must(json_object()), *count;
  const fmb_figure *figure = NULL;
  for (size_t k = 0; k < json_array_size(numbers); k++) {
    figure = &s->survey->figures[json_integer_value(json_array_get(numbers, k))];
    take_in(s, figure, name, having);
  }
  const char *model;
  double all = 0;
  json_object_foreach(having, model, count) all += json_number_value(count);
  for (int k = 0; figure && k < s->node_count; k++) {
    const fmb_part *node = s->nodes[k];
    node_record *record = &s->records[node->number];
    const double alike = fmb_number_of(having, node->model);
    const bool could_have_peers = fmb_is_network_link(figure->at->part) ? all > 2 : alike > 1;
    if (record->measured_in != name) {
      if (!record->lacked && 2 * alike >= fmb_number_of(s->nodes_by_model, node->model))
        record->lacked = figure;
    } else if (record->compared_in != name && could_have_peers && !record->was_alone_in) {
      record->was_alone_in = figure;
    }
  }
  json_decref(having);
}

static void state_doubts(const search *s, bool is_fleet, fmb_hardware_verdict *verdict) {
  fmb_few lacking = {0}, alone = {0};
  const fmb_figure *lacked = NULL, *unshared = NULL;
  for (int k = 0; k < s->node_count; k++) {
    fmb_part *node = s->nodes[k];
    const node_record *record = &s->records[node->number];
    const bool lacks = is_fleet && record->lacked;
    if (node->is_bad || (!lacks && !record->was_alone_in)) continue;
    node->is_undecided = true;
    fmb_few_add(lacks ? &lacking : &alone, node->name);
    if (lacks && !lacked) lacked = record->lacked;
    if (!lacks && !unshared) unshared = record->was_alone_in;
  }
  if (lacked)
    fmb_texts_add(
        &verdict->undecided, "Figures that most nodes have, such as %s%s, are lacking on %s.",
        fmb_naming_short(&verdict->naming, lacked->name),
        fmb_is_network_link(lacked->at->part) ? " between nodes" : "", fmb_few_text(&lacking));
  if (unshared)
    fmb_texts_add(&verdict->undecided,
                  "No other node is like %s in its CPU, its topology or its job, so nothing shows "
                  "how fast it "
                  "should be in figures such as %s. Correct the difference, or give limits.",
                  fmb_few_text(&alone), fmb_naming_short(&verdict->naming, unshared->name));
}

void fmb_find_untested_nodes(bool is_fleet, fmb_hardware_verdict *verdict) {
  const fmb_survey *survey = verdict->survey;
  search s = {survey, .nodes_by_model = fmb_must(json_object()),
              .records = fmb_must(calloc((size_t)survey->part_count + 1, sizeof *s.records))};
  FMB_EACH_PART(node, survey) {
    if (node->kind != FMB_NODE || !node->has_rank) continue;
    *FMB_GROW(s.nodes, s.node_count) = node; /* NOLINT(bugprone-sizeof-expression) */
    fmb_tally_add(s.nodes_by_model, node->model);
  }
  json_t *index = figures_by_case(survey), *numbers;
  const char *name;
  json_object_foreach(index, name, numbers) look_for(&s, name, numbers);
  state_doubts(&s, is_fleet, verdict);
  json_decref(index);
  json_decref(s.nodes_by_model);
  free(s.nodes);
  free(s.records);
}
