/* What nodes and GPUs have, beside others of their type. A GPU, a port or an NVLink that is gone is
 * never measured, so no figure would show it. */
#include "hardware/stages.h"

#include <math.h>
#include <string.h>

static const char *number_text(double number, char text[32]) {
  snprintf(text, 32, "%.0f", number);
  return text;
}

/* Nodes are of one type if their CPUs are, and their GPUs too where they have any. */
static json_t *tally_of_type(json_t *tallies, const fmb_part *node, bool by_gpu) {
  char *type = fmb_format("%.0f %s\n%s", node->cpu_count, node->cpu, by_gpu ? node->model : "");
  json_t *tally = fmb_tally_within(tallies, type);
  free(type);
  return tally;
}

/* A node without GPUs is held against all nodes with its CPU. A node without named ports may have
 * results of 0.1.0, which name none. */
static void check_count(const fmb_survey *survey, fmb_part_kind kind, const char *what) {
  int *counts = fmb_must(calloc((size_t)survey->part_count + 1, sizeof *counts));
  json_t *tallies = fmb_must(json_object());
  char text[32];
  FMB_EACH_PART(part, survey) {
    if (part->kind == kind && (kind != FMB_PORT || part->is_named)) counts[part->node->number]++;
  }
  FMB_EACH_PART(node, survey) {
    if (node->kind != FMB_NODE || !node->has_rank || (kind == FMB_PORT && !node->has_topology))
      continue;
    number_text(counts[node->number], text);
    fmb_tally_add(tally_of_type(tallies, node, false), text);
    if (*node->model) fmb_tally_add(tally_of_type(tallies, node, true), text);
  }
  FMB_EACH_PART(node, survey) {
    if (node->kind != FMB_NODE || !node->has_rank || (kind == FMB_PORT && !node->has_topology))
      continue;
    const long usual = strtol(fmb_tally_most(tally_of_type(tallies, node, true)), NULL, 10);
    if (counts[node->number] < usual)
      fmb_part_add_fault(node,
                         fmb_format("its runs found %d %s, where most nodes of its type have %ld",
                                    counts[node->number], what, usual));
  }
  json_decref(tallies);
  free(counts);
}

/* The NVLinks of all GPUs of one model. */
typedef struct nvlinks {
  int gpus, linked;
  double most;
  bool has_switches;
} nvlinks;

static nvlinks nvlinks_of_model(const fmb_survey *survey, const char *model) {
  nvlinks all = {0};
  FMB_EACH_PART(gpu, survey) {
    if (gpu->model != model || !json_is_number(json_object_get(gpu->health, "nvlinks"))) continue;
    all.gpus++;
    all.linked += fmb_number_of(gpu->health, "nvlinks") > 0;
    all.most = fmax(all.most, fmb_number_of(gpu->health, "nvlinks"));
    all.has_switches |= fmb_number_of(gpu->health, "nvlinks_to_switches") > 0;
  }
  return all;
}

/* A card that takes bridges may have none by design, and some models never use all their links. So
 * a GPU is held to what others of its model have. Only a lone one is held to its own maximum. */
static void check_nvlinks_of(fmb_part *gpu, nvlinks all) {
  const double active = fmb_number_of(gpu->health, "nvlinks");
  const double wanted = all.gpus > 1 ? all.most : fmb_number_of(gpu->health, "max_nvlinks");
  const bool should_be_linked = all.has_switches || 4 * all.linked >= 3 * all.gpus;
  if (active < wanted && (active > 0 || should_be_linked))
    fmb_part_add_fault(gpu, fmb_format("narrow NVLink: %.0f of %.0f links are up", active, wanted));
}

static void check_nvlinks(const fmb_survey *survey, const fmb_part *first,
                          fmb_hardware_verdict *verdict) {
  const nvlinks all = nvlinks_of_model(survey, first->model);
  const double possible = fmb_number_of(first->health, "max_nvlinks");
  FMB_EACH_PART(gpu, survey) {
    if (gpu->model == first->model && json_is_number(json_object_get(gpu->health, "nvlinks")))
      check_nvlinks_of(gpu, all);
  }
  if (all.most < possible && (all.gpus > 1 || all.most == 0))
    fmb_texts_add(&verdict->notes, "No %s has more than %.0f of its %.0f NVLinks up.", first->model,
                  all.most, possible);
}

void fmb_check_equipment(fmb_survey *survey, fmb_hardware_verdict *verdict) {
  check_count(survey, FMB_GPU, "GPU(s)");
  check_count(survey, FMB_PORT, "network port(s)");
  json_t *models = fmb_must(json_object());
  FMB_EACH_PART(gpu, survey) {
    if (!json_is_number(json_object_get(gpu->health, "nvlinks")) ||
        json_object_get(models, gpu->model))
      continue;
    fmb_tally_add(models, gpu->model);
    check_nvlinks(survey, gpu, verdict);
  }
  json_decref(models);
}
