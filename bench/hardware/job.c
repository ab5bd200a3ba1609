#include "hardware/job.h"

#include "results/context.h"

#include <string.h>

static const char *kept_text(const fmb_job *job, const json_t *object, const char *key) {
  return fmb_survey_text(job->survey, fmb_text_of(object, key));
}

static fmb_part *node_of(const fmb_job *job, const json_t *entry) {
  const char *host = fmb_text_of(entry, "host");
  if (!*host) host = fmb_text_of(job->stored->context, "host_name");
  return fmb_survey_node(job->survey, *host ? host : job->stored->path);
}

/* It takes the name. */
static fmb_part *part_of_node(const fmb_job *job, fmb_part_kind kind, fmb_part *node, char *name) {
  fmb_part *part = fmb_survey_part(job->survey, kind, node, name);
  free(name);
  return part;
}

fmb_part *fmb_job_gpu(const fmb_job *job, fmb_part *node, const char *uuid) {
  fmb_part *gpu = part_of_node(job, FMB_GPU, node, fmb_format("%s %s", node->name, uuid));
  gpu->uuid = fmb_survey_text(job->survey, uuid);
  return gpu;
}

fmb_part *fmb_job_port(const fmb_job *job, const fmb_job_rank *rank, const fmb_part *end) {
  const char *host = rank->node->name, *port_name = fmb_text_of(rank->seat, "port");
  const char *end_name = end->name + strlen(host) + 1;
  char *name = *port_name ? fmb_format("%s port %s", host, port_name)
                          : fmb_format("%s port of %s", host, end_name);
  fmb_part *port = part_of_node(job, FMB_PORT, rank->node, name);
  char *rail =
      *port_name ? fmb_format("port %s", port_name) : fmb_format("local rank %d", rank->position);
  port->is_named = *port_name;
  port->rail = fmb_survey_text(job->survey, rail);
  free(rail);
  return port;
}

/* It takes the settings. */
static void add_settings(fmb_part *gpu, json_t *settings) {
  json_object_del(fmb_must(settings), "paths");
  json_object_del(settings, "pcie_neighbours");
  if (!gpu->all_settings) gpu->all_settings = fmb_must(json_array());
  if (!json_equal(settings, gpu->settings))
    json_array_append(gpu->all_settings, gpu->settings = settings);
  json_decref(settings);
}

/* Returns the entries of gpu_list by the names of their parts. */
static json_t *add_cards(const fmb_job *job) {
  json_t *cards = fmb_must(json_object()), *card;
  size_t k;
  json_array_foreach(json_object_get(job->stored->context, "gpu_list"), k, card) {
    if (!*fmb_text_of(card, "gpu_uuid")) continue;
    fmb_part *gpu = fmb_job_gpu(job, node_of(job, card), fmb_text_of(card, "gpu_uuid"));
    gpu->model = kept_text(job, card, "model");
    add_settings(gpu, json_deep_copy(card));
    json_object_set_nocheck(cards, gpu->name, card);
  }
  return cards;
}

/* Without gpu_list, the context describes rank 0's GPU alone. */
static json_t *settings_of_first_gpu(json_t *context) {
  return json_pack("{sO*sO*sO*sO*}", "driver", json_object_get(context, "driver"),
                   "power_limit_watts", json_object_get(context, "gpu_power_limit_watts"),
                   "sm_clock_mhz", json_object_get(context, "gpu_sm_clock_mhz"), "memory_clock_mhz",
                   json_object_get(context, "gpu_memory_clock_mhz"));
}

static void seat_on_gpu(const fmb_job *job, fmb_job_rank *rank, const json_t *cards) {
  const char *uuid = fmb_text_of(rank->seat, "gpu_uuid");
  if (!*uuid) return;
  fmb_part *gpu = rank->gpu = fmb_job_gpu(job, rank->node, uuid);
  rank->card = json_object_get(cards, gpu->name);
  if (!gpu->has_rank) gpu->position = rank->position;
  gpu->has_rank = true;
  if (!*gpu->model) gpu->model = kept_text(job, job->stored->context, "gpu");
  if (!rank->card && rank == job->at)
    add_settings(gpu, settings_of_first_gpu(job->stored->context));
  rank->node->model = gpu->model;
}

static void describe_node(const fmb_job *job, const fmb_job_rank *rank) {
  const json_t *context = job->stored->context;
  const bool has_own_cpu = *fmb_text_of(rank->seat, "cpu");
  rank->node->cpu = kept_text(job, has_own_cpu ? rank->seat : context, "cpu");
  rank->node->version = kept_text(job, context, "fieldmark_version");
  rank->node->cpu_count = fmb_number_of(context, "num_cpus");
  rank->node->has_rank = true;
  rank->node->is_soaked |= json_object_get(job->stored->root, "soak") != NULL;
}

/* `latest` has the number of each node's last rank so far. */
static void place_on_node(fmb_job *job, int number, json_t *latest) {
  fmb_job_rank *rank = &job->at[number];
  const json_t *neighbour = json_object_get(latest, rank->node->name);
  if (neighbour) {
    const fmb_job_rank *before = &job->at[json_integer_value(neighbour)];
    rank->node_number = before->node_number;
    rank->position = before->position + 1;
  } else {
    rank->node_number = job->nodes++;
    describe_node(job, rank);
  }
  json_object_set_new_nocheck(latest, rank->node->name, json_integer(number));
}

static void seat_ranks(fmb_job *job, const json_t *seats) {
  json_t *cards = add_cards(job), *latest = fmb_must(json_object());
  for (int number = 0; number < job->ranks; number++) {
    fmb_job_rank *rank = &job->at[number];
    rank->seat = json_array_get(seats, (size_t)number);
    rank->node = node_of(job, rank->seat);
    place_on_node(job, number, latest);
    char *name = fmb_format("%s rank %d", rank->node->name, number);
    rank->cores = part_of_node(job, FMB_CORES, rank->node, name);
    rank->cores->position = rank->position;
    rank->cores->has_rank = true;
    seat_on_gpu(job, rank, cards);
  }
  json_decref(latest);
  json_decref(cards);
}

/* Counts the distinct values of a key among the entries of one node. */
static int distinct_on(const json_t *by_host, const char *host, const char *key) {
  json_t *values = fmb_must(json_object()), *entry;
  size_t k;
  json_array_foreach(json_object_get(by_host, host), k, entry) {
    if (*fmb_text_of(entry, key)) json_object_set(values, fmb_text_of(entry, key), json_true());
  }
  const int count = (int)json_object_size(values);
  json_decref(values);
  return count;
}

static json_t *entries_by_host(const fmb_job *job, const char *list) {
  json_t *by_host = fmb_must(json_object()), *entry;
  size_t k;
  json_array_foreach(json_object_get(job->stored->context, list), k, entry) {
    const char *host = fmb_text_of(entry, "host");
    if (!json_object_get(by_host, host)) json_object_set_new(by_host, host, json_array());
    json_array_append(json_object_get(by_host, host), entry);
  }
  return by_host;
}

static void count_equipment(const fmb_job *job) {
  json_t *seats = entries_by_host(job, "rank_list"), *cards = entries_by_host(job, "gpu_list"),
         *entries;
  const char *host;
  json_object_foreach(seats, host, entries) {
    fmb_part *node = node_of(job, json_array_get(entries, 0));
    const int used = distinct_on(seats, host, "gpu_uuid"),
              seen = distinct_on(cards, host, "gpu_uuid"), gpus = seen > used ? seen : used,
              ports = distinct_on(seats, host, "port");
    if (gpus > node->gpu_count) node->gpu_count = gpus;
    if (seen && used == seen && ports > node->port_count) node->port_count = ports;
  }
  json_decref(seats);
  json_decref(cards);
}

fmb_job fmb_job_open(fmb_survey *survey, const fmb_stored *stored) {
  const json_t *seats = json_object_get(stored->context, "rank_list");
  fmb_job job = {survey, stored, .file = survey->files.count,
                 .ranks = json_array_size(seats) ? (int)json_array_size(seats) : 1};
  fmb_texts_add(&survey->files, "%s", stored->path);
  fmb_texts_add(&survey->dates, "%s", fmb_text_of(stored->context, "date"));
  job.at = fmb_must(calloc((size_t)job.ranks, sizeof *job.at));
  seat_ranks(&job, seats);
  if (*fmb_text_of(stored->context, FMB_UNUSED_GPU))
    job.at->node->unused_gpu = kept_text(&job, stored->context, FMB_UNUSED_GPU);
  count_equipment(&job);
  job.whole = job.nodes == 1
                  ? job.at->node
                  : part_of_node(&job, FMB_GROUP, NULL,
                                 fmb_format("the %d nodes of %s", job.nodes, stored->path));
  if (job.nodes > 1) job.whole->model = job.at->node->model;
  return job;
}

void fmb_survey_add(fmb_survey *survey, const fmb_stored *stored) {
  fmb_job job = fmb_job_open(survey, stored);
  fmb_job_add_health(&job);
  fmb_job_add_outcomes(&job);
  fmb_job_add_measurements(&job);
  free(job.at);
}
