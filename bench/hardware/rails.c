/* A rail joins one port of every node, usually through a switch of its own. If all its links are
 * slow and those of another rail are not, no node is to blame. */
#include "hardware/stages.h"

#include <string.h>

enum { LEAST_LINKS = 3 };

/* The figure that is like one across two rails, but on one; or NULL. */
static const fmb_figure *twin_on_one_rail(const fmb_survey *survey, const fmb_figure *figure) {
  const char *trait = strstr(figure->kind, FMB_TWO_RAILS);
  if (!trait) return NULL;
  char *kind = fmb_format("%.*s%s%s", (int)(trait - figure->kind), figure->kind, FMB_ONE_RAIL,
                          trait + strlen(FMB_TWO_RAILS));
  const fmb_figure *twin = NULL;
  FMB_EACH_FIGURE(other, survey) {
    if (other->name == figure->name && strcmp(other->kind, kind) == 0) twin = other;
  }
  free(kind);
  return twin;
}

/* Links across rails may be slower by design, or all have a bad end. Either way, where even the
 * best of them have half the speed of a rail, they do not show that their ends are good. */
void fmb_discount_crossings(fmb_survey *survey) {
  FMB_EACH_FIGURE(figure, survey) {
    const fmb_figure *twin = twin_on_one_rail(survey, figure);
    if (!twin || fmb_shortfall(figure->unit, figure->baseline, twin->baseline) < 0.5) continue;
    for (int k = 0; k < figure->count; k++)
      figure->at[k].part->is_explained = !figure->at[k].part->is_slow;
  }
}

/* The rail of one end of a link; NULL if the link does not leave its node through a known port. */
static const char *rail_at(const fmb_part *link, int side) {
  if (!fmb_is_network_link(link) || !link->is_judged || !link->ends[side]->port) return NULL;
  return link->ends[side]->port->rail;
}

/* Returns the rails that are slow throughout, as keys. */
static json_t *slow_rails(const fmb_survey *survey) {
  json_t *all = fmb_must(json_object()), *slow = fmb_must(json_object()), *count;
  json_t *found = fmb_must(json_object());
  FMB_EACH_PART(link, survey) {
    const char *rail = rail_at(link, 0);
    if (!rail || rail != rail_at(link, 1) || link->is_explained) continue;
    fmb_tally_add(all, rail);
    if (link->is_slow) fmb_tally_add(slow, rail);
  }
  const char *rail;
  json_object_foreach(slow, rail, count) {
    if (json_integer_value(count) >= LEAST_LINKS && json_equal(count, json_object_get(all, rail)))
      fmb_tally_add(found, rail);
  }
  if (json_object_size(found) == json_object_size(all)) json_object_clear(found);
  json_decref(all);
  json_decref(slow);
  return found;
}

void fmb_blame_rails(fmb_survey *survey) {
  json_t *rails = slow_rails(survey);
  for (int k = 0; k < survey->part_count; k++)
    for (int side = 0; side < 2; side++) {
      fmb_part *link = survey->parts[k];
      const char *rail = rail_at(link, side);
      if (!rail || !json_object_get(rails, rail)) continue;
      link->ends[side]->node->is_undecided = true;
      if (link->is_explained) continue;
      char *name = fmb_format("the rail of %s, on every node", rail);
      if (link->is_slow) link->cause = fmb_survey_part(survey, FMB_GROUP, NULL, name);
      link->is_explained = true;
      free(name);
    }
  json_decref(rails);
}
