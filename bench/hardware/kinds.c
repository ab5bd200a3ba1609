/* The kinds of single GPUs, cores and whole nodes. link_kinds.c has those of links. */
#include "hardware/kinds.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

/* An array of this many caches is read from memory. */
enum { LEAST_CACHES = 8 };

void fmb_traits_add(fmb_traits *traits, const char *format, ...) {
  char trait[sizeof traits->text / 4];
  va_list arguments;
  va_start(arguments, format);
  /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_start */
  vsnprintf(trait, sizeof trait, format, arguments);
  va_end(arguments);
  const size_t used = strlen(traits->text);
  if (*trait)
    snprintf(traits->text + used, sizeof traits->text - used, "%s%s", used ? ", " : "", trait);
}

void fmb_traits_add_models(fmb_traits *traits, const fmb_round *round, const fmb_job_rank *rank) {
  fmb_traits_add(traits, "%s", fmb_round_end(round, rank)->model);
  fmb_traits_add(traits, "%s", *rank->node->cpu ? rank->node->cpu : "unknown CPU");
}

fmb_part *fmb_round_end(const fmb_round *round, const fmb_job_rank *rank) {
  return round->is_on_gpu && rank->gpu ? rank->gpu : rank->cores;
}

char *fmb_round_figure_name(const fmb_round *round, const char *axis) {
  char *name = fmb_name_without(round->name, "ranks");
  if (!axis) return name;
  char *shorter = fmb_name_without(name, axis);
  free(name);
  return shorter;
}

/* Launches, small messages, and the copies that keep the CPU busy. */
static bool is_paced_by_host(const fmb_round *round) {
  const bool is_latency =
      round->unit == FMB_SECONDS && !fmb_name_is(round->name, "machine.latency/");
  const bool is_busy_copy =
      fmb_name_is(round->name, "machine.link/") &&
      (strstr(round->name, "/memory:pageable") || strstr(round->name, "/direction:both"));
  return round->is_on_gpu && (is_latency || is_busy_copy);
}

static double slower_of(fmb_unit unit, double a, double b) {
  return unit == FMB_SECONDS ? fmax(a, b) : fmin(a, b);
}

void fmb_round_measure(const fmb_round *round, const fmb_figure *like, fmb_part *part,
                       const struct fmb_round_entry *entry) {
  enum { MOST_RANKS_A_NODE = 256 };
  fmb_figure *figure = fmb_survey_figure(round->job->survey, like);
  figure->is_erratic = is_paced_by_host(round);
  for (int k = figure->count - 1; k >= 0 && k >= figure->count - MOST_RANKS_A_NODE; k--) {
    fmb_measurement *earlier = &figure->at[k];
    if (earlier->file != round->job->file || earlier->case_number != round->case_number) break;
    if (earlier->part != part) continue;
    earlier->median = slower_of(round->unit, earlier->median, entry->median);
    earlier->best = slower_of(round->unit, earlier->best, entry->best);
    return;
  }
  *FMB_GROW(figure->at, figure->count) = (fmb_measurement){
      part, entry->median, entry->best, round->case_number, .file = round->job->file};
}

/* The context has the peaks of rank 0's card. */
static double in_theory(const fmb_round *round, const fmb_job_rank *rank) {
  const json_t *context = round->job->stored->context;
  const char *name = round->name;
  if (strcmp(rank->gpu->model, fmb_text_of(context, "gpu")) != 0) return 0;
  const double bytes = fmb_name_is(name, "machine.bandwidth/") ? fmb_name_count(name, "bytes")
                       : fmb_name_is(name, "stream.copy/")     ? 8 * fmb_name_count(name, "n")
                                                               : 0;
  if (bytes > 0 && bytes >= LEAST_CACHES * fmb_number_of(context, "gpu_cache_bytes"))
    return fmb_number_of(context, "gpu_peak_bytes_per_second");
  if (fmb_name_is(name, "machine.flops/"))
    return fmb_number_of(context,
                         strstr(name, "/type:f32") ? "gpu_peak_f32_flops" : "gpu_peak_f64_flops");
  if (!fmb_name_is(name, "machine.link/") || !strstr(name, "/memory:pinned")) return 0;
  const int ways = strstr(name, "/direction:both") ? 2 : 1;
  return ways * fmb_number_of(context, "gpu_peak_link_bytes_per_second");
}

/* The ranks of a round that a rank shares something with, itself included. */
typedef struct company {
  int on_node, on_gpu, on_switch;
} company;

static bool lists(const json_t *list, const json_t *item) {
  for (size_t k = 0; k < json_array_size(list); k++)
    if (json_equal(json_array_get(list, k), item)) return true;
  return false;
}

static bool share_pcie_switch(const fmb_job_rank *a, const fmb_job_rank *b) {
  return lists(json_object_get(a->card, "pcie_neighbours"), json_object_get(b->seat, "gpu_uuid"));
}

static company company_of(const fmb_round *round, const fmb_job_rank *rank) {
  company c = {0};
  for (int k = 0; k < round->count; k++) {
    const fmb_job_rank *other = round->at[k].rank;
    if (other->node != rank->node) continue;
    c.on_node++;
    c.on_gpu += other->gpu == rank->gpu;
    c.on_switch += other->gpu == rank->gpu || share_pcie_switch(rank, other);
  }
  return c;
}

/* Returns a doubt, if the rank's memory and thread may be on any NUMA node. */
static const char *add_numa_trait(fmb_traits *traits, const fmb_round *round,
                                  const fmb_job_rank *rank) {
  const double numa_nodes = fmb_number_of(rank->seat, "node_numa_nodes");
  const json_t *bound_to = json_object_get(rank->seat, "numa_nodes");
  if (numa_nodes <= 1) return NULL;
  if (strstr(round->name, "/numa:")) {
    const json_t *distances = json_object_get(rank->card, "numa_distances");
    const size_t offset = (size_t)fmin(fabs(fmb_name_count(round->name, "numa")), numa_nodes);
    fmb_traits_add(traits, "NUMA distance %.0f",
                   json_number_value(json_array_get(distances, offset)));
    return NULL;
  }
  if ((double)json_array_size(bound_to) >= numa_nodes) {
    fmb_traits_add(traits, "unbound");
    return "their ranks are not bound to a NUMA node";
  }
  const bool is_near = lists(bound_to, json_object_get(rank->card, "numa_node"));
  fmb_traits_add(traits, "bound %s the GPU", is_near ? "near" : "far from");
  return NULL;
}

static void describe_gpu(const fmb_round *round, const fmb_job_rank *rank, fmb_traits *traits,
                         fmb_figure *figure) {
  const company c = company_of(round, rank);
  const bool is_host_link = fmb_name_is(round->name, "machine.link/");
  const bool needs_host = is_host_link || fmb_name_is(round->name, "machine.launch/");
  if (needs_host) {
    fmb_traits_add_models(traits, round, rank);
    fmb_traits_add(traits, "%d at once", c.on_node);
    if (is_host_link && c.on_switch > 1) fmb_traits_add(traits, "%d on a PCIe switch", c.on_switch);
    figure->doubt = add_numa_trait(traits, round, rank);
  } else {
    fmb_traits_add(traits, "%s", rank->gpu->model);
  }
  if (c.on_gpu > 1) fmb_traits_add(traits, "%d ranks on the GPU", c.on_gpu);
  if (c.on_gpu > 1) return;
  figure->model = rank->gpu->model;
  /* Other kernels are tuned from one release to the next. */
  const bool is_probe = fmb_name_is(round->name, "machine.") || fmb_name_is(round->name, "stream.");
  figure->is_gpus_own = is_probe && !needs_host && !round->is_soak;
  figure->theoretical = in_theory(round, rank);
}

static void describe_cores(const fmb_round *round, const fmb_job_rank *rank, fmb_traits *traits) {
  fmb_traits_add_models(traits, round, rank);
  fmb_traits_add(traits, "threads %.0f", fmb_number_of(rank->seat, "threads"));
  fmb_traits_add(traits, "%d at once", company_of(round, rank).on_node);
}

/* The sizes of a soak's arrays follow the free memory, which differs a little from node to node. */
static char *own_figure_name(const fmb_round *round) {
  if (!round->is_soak || fmb_name_is(round->name, "machine.tensor/"))
    return fmb_round_figure_name(round, NULL);
  char *name = fmb_round_figure_name(round, "bytes");
  char *shorter = fmb_name_without(name, fmb_name_is(name, "machine.relay/") ? "piece" : "n");
  free(name);
  return shorter;
}

void fmb_round_add_to_own(const fmb_round *round) {
  char *name = own_figure_name(round);
  for (int k = 0; k < round->count; k++) {
    const fmb_job_rank *rank = round->at[k].rank;
    fmb_part *part = fmb_round_end(round, rank);
    fmb_traits traits = {""};
    fmb_figure like = {name, traits.text, .unit = round->unit};
    if (part->kind == FMB_GPU)
      describe_gpu(round, rank, &traits, &like);
    else
      describe_cores(round, rank, &traits);
    if (round->is_soak) fmb_traits_add(&traits, "soak");
    fmb_round_measure(round, &like, part, &round->at[k]);
  }
  free(name);
}

void fmb_round_add_to_whole(const fmb_round *round) {
  const fmb_job_rank *first = round->at->rank;
  const company c = company_of(round, first);
  const bool is_one_node = c.on_node == round->count;
  fmb_traits traits = {""};
  fmb_traits_add_models(&traits, round, first);
  if (is_one_node)
    fmb_traits_add(&traits, "one node");
  else
    fmb_traits_add(&traits, "%d ranks on a node", c.on_node);
  if (round->is_on_gpu && c.on_gpu > 1) fmb_traits_add(&traits, "%d ranks on the GPU", c.on_gpu);
  const fmb_figure like = {round->name, traits.text, .unit = round->unit};
  fmb_round_measure(round, &like, is_one_node ? first->node : round->job->whole, round->at);
}
