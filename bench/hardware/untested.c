/* Finds the nodes that lack a figure which most nodes of their model have: their job ran less, or
 * skipped a case. Nothing shows that they are good in it. */
#include "hardware/stages.h"

#include <string.h>

/* Only 0.1.0 gives messages the axis `nodes`, and it leaves `ranks` in their names. */
static char *case_of(const fmb_figure *figure) {
  char *name = fmb_name_without(figure->name, "nodes"), *shorter = fmb_name_without(name, "ranks");
  free(name);
  return shorter;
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

typedef struct search {
  const fmb_survey *survey;
  fmb_part **nodes;
  int node_count;
  json_t *nodes_by_model;
  const char **has;        /* by the number of a node: the latest case that it was seen to have */
  const char **first_lack; /* likewise: the name of a figure */
} search;

/* Links between nodes do not count, as a job may have one node or several. */
static void look_for(search *s, const char *name, const json_t *numbers) {
  json_t *having = fmb_must(json_object());
  const fmb_figure *figure = NULL;
  for (size_t k = 0; k < json_array_size(numbers); k++) {
    figure = &s->survey->figures[json_integer_value(json_array_get(numbers, k))];
    for (const fmb_measurement *m = figure->at; m < figure->at + figure->count; m++) {
      const fmb_part *node = m->part->node;
      if (!node || s->has[node->number] == name) continue;
      s->has[node->number] = name;
      fmb_tally_add(having, node->model);
    }
  }
  for (int k = 0; figure && k < s->node_count; k++) {
    const fmb_part *node = s->nodes[k];
    if (s->has[node->number] == name || s->first_lack[node->number]) continue;
    if (2 * fmb_number_of(having, node->model) >= fmb_number_of(s->nodes_by_model, node->model))
      s->first_lack[node->number] = figure->name;
  }
  json_decref(having);
}

void fmb_find_untested_nodes(fmb_hardware_verdict *verdict) {
  const fmb_survey *survey = verdict->survey;
  const size_t room = (size_t)survey->part_count + 1;
  search s = {survey, .nodes_by_model = fmb_must(json_object()),
              .has = fmb_must(calloc(room, sizeof *s.has)),
              .first_lack = fmb_must(calloc(room, sizeof *s.first_lack))};
  FMB_EACH_PART(node, survey) {
    if (node->kind != FMB_NODE || !node->has_rank) continue;
    *FMB_GROW(s.nodes, s.node_count) = node; /* NOLINT(bugprone-sizeof-expression) */
    fmb_tally_add(s.nodes_by_model, node->model);
  }
  json_t *index = figures_by_case(survey), *numbers;
  const char *name, *example = NULL;
  json_object_foreach(index, name, numbers) look_for(&s, name, numbers);
  fmb_few nodes = {0};
  for (int k = 0; k < s.node_count; k++) {
    if (s.nodes[k]->is_bad || !s.first_lack[s.nodes[k]->number]) continue;
    s.nodes[k]->is_undecided = true;
    fmb_few_add(&nodes, s.nodes[k]->name);
    if (!example) example = fmb_naming_short(&verdict->naming, s.first_lack[s.nodes[k]->number]);
  }
  if (example)
    fmb_texts_add(&verdict->undecided,
                  "Figures that most nodes have, such as %s, are lacking on %s.", example,
                  fmb_few_text(&nodes));
  json_decref(index);
  json_decref(s.nodes_by_model);
  free(s.nodes);
  free(s.has);
  free(s.first_lack);
}
