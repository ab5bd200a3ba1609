/* The lists of a survey, each of which has an index by name. */
#include "hardware/survey.h"

#include <string.h>

/* The number that an index has for a key. A new key gets `next`. It takes the key. */
static int number_in(json_t **index, char *key, int next) {
  if (!*index) *index = fmb_must(json_object());
  const json_t *known = json_object_get(*index, key);
  if (!known) json_object_set_new_nocheck(*index, key, json_integer(next));
  free(key);
  return known ? (int)json_integer_value(known) : next;
}

const char *fmb_survey_text(fmb_survey *survey, const char *text) {
  if (!survey->texts) survey->texts = fmb_must(json_object());
  if (!json_object_get(survey->texts, text))
    json_object_set_new_nocheck(survey->texts, text, json_string_nocheck(text));
  return json_string_value(json_object_get(survey->texts, text));
}

static char *key_of_part(fmb_part_kind kind, const char *name) {
  return fmb_format("%d %s", kind, name);
}

static fmb_part *add_part(fmb_survey *survey, fmb_part_kind kind, fmb_part *node, char *name) {
  fmb_part *part = fmb_must(malloc(sizeof *part));
  *part = (fmb_part){.kind = kind,
                     .number = survey->part_count,
                     .name = name,
                     .node = kind == FMB_NODE ? part : node,
                     .port_count = -1,
                     .cpu = "",
                     .version = "",
                     .model = "",
                     .uuid = "",
                     .path = ""};
  *FMB_GROW(survey->parts, survey->part_count) = part; /* NOLINT(bugprone-sizeof-expression) */
  return part;
}

fmb_part *fmb_survey_part(fmb_survey *survey, fmb_part_kind kind, fmb_part *node,
                          const char *name) {
  const int number = number_in(&survey->part_numbers, key_of_part(kind, name), survey->part_count);
  if (number < survey->part_count) return survey->parts[number];
  return add_part(survey, kind, node, fmb_format("%s", name));
}

/* It takes the key. */
static fmb_part *part_with_key(const fmb_survey *survey, char *key) {
  const json_t *number = json_object_get(survey->part_numbers, key);
  free(key);
  return number ? survey->parts[json_integer_value(number)] : NULL;
}

/* A node that has a domain is also indexed under its short name with a dot. */
static char *key_of_short_name(const char *name, const char *ending) {
  return fmb_format("%d %.*s%s", FMB_NODE, (int)strcspn(name, "."), name, ending);
}

fmb_part *fmb_survey_find_node(const fmb_survey *survey, const char *name) {
  fmb_part *node = part_with_key(survey, key_of_part(FMB_NODE, name));
  return node ? node : part_with_key(survey, key_of_short_name(name, strchr(name, '.') ? "" : "."));
}

fmb_part *fmb_survey_node(fmb_survey *survey, const char *name) {
  fmb_part *node = fmb_survey_find_node(survey, name);
  if (node) return node;
  node = fmb_survey_part(survey, FMB_NODE, NULL, name);
  if (strchr(name, '.'))
    number_in(&survey->part_numbers, key_of_short_name(name, "."), node->number);
  return node;
}

fmb_part *fmb_survey_link(fmb_survey *survey, fmb_part *a, fmb_part *b, const char *path) {
  if (a->number > b->number) return fmb_survey_link(survey, b, a, path);
  char *key = fmb_format("%d %d %d", FMB_LINK, a->number, b->number);
  const int number = number_in(&survey->part_numbers, key, survey->part_count);
  if (number < survey->part_count) return survey->parts[number];
  char *name = a == b ? fmb_format("the link within %s", a->name)
                      : fmb_format("the link between %s and %s", a->name, b->name);
  fmb_part *link = add_part(survey, FMB_LINK, a->node == b->node ? a->node : NULL, name);
  link->ends[0] = a;
  link->ends[1] = b;
  link->path = fmb_survey_text(survey, path);
  return link;
}

int fmb_survey_case(fmb_survey *survey, const char *name) {
  const int number = number_in(&survey->case_numbers, fmb_format("%s", name), survey->case_count);
  if (number == survey->case_count)
    *FMB_GROW(survey->cases, survey->case_count) = fmb_survey_text(survey, name);
  return number;
}

fmb_figure *fmb_survey_figure(fmb_survey *survey, const fmb_figure *like) {
  char *key = fmb_format("%d %s\n%s", like->unit, like->name, like->kind);
  const int number = number_in(&survey->figure_numbers, key, survey->figure_count);
  if (number < survey->figure_count) return &survey->figures[number];
  fmb_figure *figure = FMB_GROW(survey->figures, survey->figure_count);
  *figure = *like;
  figure->name = fmb_survey_text(survey, like->name);
  figure->kind = fmb_survey_text(survey, like->kind);
  figure->model = fmb_survey_text(survey, like->model ? like->model : "");
  return figure;
}

void fmb_part_add_fault(fmb_part *part, char *phrase) {
  enum { MOST_COMPARED = 32 };
  bool is_new = true;
  for (int k = 0; k < part->faults.count && k < MOST_COMPARED; k++)
    is_new &= strcmp(part->faults.at[k], phrase) != 0;
  if (is_new) fmb_texts_add(&part->faults, "%s", phrase);
  free(phrase);
}

void fmb_survey_clear(fmb_survey *survey) {
  FMB_EACH_PART(part, survey) {
    json_decref(part->all_settings);
    json_decref(part->health);
    fmb_texts_clear(&part->faults);
    free(part->name);
    free(part);
  }
  FMB_EACH_FIGURE(figure, survey) free(figure->at);
  free(survey->parts);
  free(survey->figures);
  free(survey->skips);
  free(survey->cases);
  fmb_texts_clear(&survey->files);
  fmb_texts_clear(&survey->dates);
  fmb_texts_clear(&survey->remarks);
  fmb_texts_clear(&survey->unread);
  json_decref(survey->part_numbers);
  json_decref(survey->figure_numbers);
  json_decref(survey->case_numbers);
  json_decref(survey->texts);
  *survey = (fmb_survey){0};
}
