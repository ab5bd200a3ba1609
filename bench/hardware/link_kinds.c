/* The kinds of links. All ranks of a round send at once, so a link's kind is its path, and how many
 * others use the same sort of path on its node, or the same port, in that round. */
#include "hardware/kinds.h"

#include <string.h>

/* What one rank sends in a round. */
typedef struct flow {
  const struct fmb_round_entry *entry;
  const fmb_job_rank *from, *to; /* the second is NULL for a GPU that no rank uses */
  fmb_part *link;                /* NULL if the rank sends nothing */
  bool is_path_known;
} flow;

static bool is_nvlink(const fmb_part *link) {
  return strncmp(link->path, "NV", 2) == 0;
}

static const char *port_name(const fmb_job_rank *rank) {
  return fmb_text_of(rank->seat, "port");
}

/* How many flows leave a rank by the same way as one over `link` does. */
static int load_at(const flow *flows, int count, const fmb_job_rank *rank, const fmb_part *link) {
  int load = 0;
  for (const flow *f = flows; f < flows + count; f++) {
    if (!f->link || f->from->node != rank->node || f->link->path != link->path) continue;
    load += !fmb_is_network_link(link) || strcmp(port_name(f->from), port_name(rank)) == 0;
  }
  return load;
}

/* Adds a trait that has two sides, in an order that does not depend on the direction. */
static void add_both(fmb_traits *traits, const char *lead, const char *a, const char *b) {
  const int order = strcmp(a, b);
  if (order > 0) add_both(traits, lead, b, a);
  if (order < 0) fmb_traits_add(traits, "%s%s and %s", lead, a, b);
  if (order == 0 && *a) fmb_traits_add(traits, "%s%s", lead, a);
}

static void connect_within_node(const fmb_round *round, flow *f, fmb_part *from, fmb_part *to) {
  const char *path = from == to ? "one GPU"
                     : from->kind == FMB_CORES
                         ? "shared memory"
                         : fmb_text_of(json_object_get(f->from->card, "paths"), to->uuid);
  f->is_path_known = *path;
  f->link = fmb_survey_link(round->job->survey, from, to, *path ? path : "unknown path");
}

/* Where the topology is unknown, a link is compared with the same one on other nodes. */
static void add_path_within_node(fmb_traits *traits, const flow *flows, int count, const flow *f) {
  const int a = f->link->ends[0]->position, b = f->link->ends[1]->position;
  if (!f->is_path_known)
    fmb_traits_add(traits, "GPUs %d and %d", a < b ? a : b, a < b ? b : a);
  else
    fmb_traits_add(traits, "%s", f->link->path);
  if (f->is_path_known && !is_nvlink(f->link))
    fmb_traits_add(traits, "%d at once", load_at(flows, count, f->from, f->link));
}

/* ---- Copies between GPUs ---- */

/* The GPU that lies `peer` places after a rank's own among those that it sees. */
static fmb_part *visible_peer(const fmb_job *job, const fmb_job_rank *rank, size_t peer) {
  const json_t *visible = json_object_get(rank->seat, "visible");
  const size_t count = json_array_size(visible);
  for (size_t own = 0; own < count; own++) {
    const char *uuid = json_string_value(json_array_get(visible, own)),
               *other = json_string_value(json_array_get(visible, (own + peer) % count));
    if (uuid && other && strcmp(uuid, rank->gpu->uuid) == 0)
      return fmb_job_gpu(job, rank->node, other);
  }
  return NULL;
}

/* Results of 0.1.0 do not list the visible GPUs, but a node's ranks took them in order. Unless
 * every GPU had a rank, the peer is unknown. */
static fmb_part *assumed_peer(const fmb_job *job, const fmb_job_rank *rank, size_t peer) {
  size_t on_node = 0;
  for (int k = 0; k < job->ranks; k++) on_node += job->at[k].node == rank->node;
  for (const fmb_job_rank *other = job->at; peer < on_node && other < job->at + job->ranks; other++)
    if (other->node == rank->node &&
        (size_t)other->position == ((size_t)rank->position + peer) % on_node)
      return other->gpu;
  return NULL;
}

static bool is_mutual(const flow *flows, int count, const flow *f) {
  for (const flow *other = flows; other < flows + count; other++)
    if (other != f && other->link == f->link) return true;
  return false;
}

static void connect_to_peer(const fmb_round *round, flow *f) {
  const size_t peer = (size_t)strtoul(strstr(round->name, "/peer:") + strlen("/peer:"), NULL, 10);
  if (!f->from->gpu) return;
  fmb_part *to = visible_peer(round->job, f->from, peer);
  if (!to) to = assumed_peer(round->job, f->from, peer);
  if (to) connect_within_node(round, f, f->from->gpu, to);
}

void fmb_round_add_to_peers(const fmb_round *round) {
  flow *flows = fmb_must(calloc((size_t)round->count, sizeof *flows));
  for (int k = 0; k < round->count; k++) {
    flows[k] = (flow){&round->at[k], .from = round->at[k].rank};
    connect_to_peer(round, &flows[k]);
  }
  char *name = fmb_round_figure_name(round, "peer");
  for (const flow *f = flows; f < flows + round->count; f++) {
    fmb_traits traits = {""};
    const fmb_figure like = {name, traits.text, .unit = round->unit};
    if (f->link) {
      add_both(&traits, "", f->link->ends[0]->model, f->link->ends[1]->model);
      add_path_within_node(&traits, flows, round->count, f);
      fmb_traits_add(&traits, "from %s",
                     is_mutual(flows, round->count, f) ? "both ends" : "one end");
    } else {
      fmb_traits_add_models(&traits, round, f->from);
      fmb_traits_add(&traits, "GPU %d to peer %.0f", f->from->position,
                     fmb_name_count(round->name, "peer"));
    }
    fmb_round_measure(round, &like, f->link ? f->link : fmb_round_end(round, f->from), f->entry);
  }
  free(name);
  free(flows);
}

/* ---- Messages between ranks ---- */

/* A message that is staged passes through the memory of both ends. */
static void add_numa_trait(fmb_traits *traits, const fmb_round *round, const flow *f) {
  if (fmb_number_of(f->from->seat, "node_numa_nodes") <= 1) return;
  const char *key = round->is_on_gpu ? "numa_node" : "numa_nodes";
  const json_t *a = json_object_get(round->is_on_gpu ? f->from->card : f->from->seat, key),
               *b = json_object_get(round->is_on_gpu ? f->to->card : f->to->seat, key);
  if (a && b) fmb_traits_add(traits, "%s NUMA nodes", json_equal(a, b) ? "within" : "across");
}

/* How far up the tree a message goes, from Slurm's addresses such as "core.leaf3.node17". */
static int switch_levels(const char *a, const char *b) {
  size_t common = 0;
  while (a[common] && a[common] == b[common]) common++;
  int levels = 1;
  for (const char *dot = a + common; (dot = strchr(dot, '.')); dot++) levels++;
  return levels;
}

/* A rail joins the ports that have the same place in their nodes. */
static void add_path_over_network(fmb_traits *traits, const flow *flows, int count, const flow *f) {
  const fmb_job_rank *a = f->from, *b = f->to;
  const bool has_ports = *port_name(a) && *port_name(b);
  const bool is_one_rail =
      has_ports ? strcmp(port_name(a), port_name(b)) == 0 : a->position == b->position;
  const int load_a = load_at(flows, count, a, f->link), load_b = load_at(flows, count, b, f->link);
  fmb_traits_add(traits, FMB_NETWORK);
  fmb_traits_add(traits, "%s", is_one_rail ? FMB_ONE_RAIL : FMB_TWO_RAILS);
  add_both(traits, "port at ", fmb_text_of(a->seat, "port_path"),
           fmb_text_of(b->seat, "port_path"));
  fmb_traits_add(traits, "%d at once", load_a > load_b ? load_a : load_b);
  const char *above_a = fmb_text_of(a->seat, "switches"),
             *above_b = fmb_text_of(b->seat, "switches");
  f->link->has_known_switches = strchr(above_a, '.') && strchr(above_b, '.');
  if (f->link->has_known_switches)
    fmb_traits_add(traits, "switch level %d", switch_levels(above_a, above_b));
}

static void connect_to_partner(const fmb_round *round, flow *f) {
  fmb_part *from = fmb_round_end(round, f->from), *to = fmb_round_end(round, f->to);
  if (from->node == to->node) {
    connect_within_node(round, f, from, to);
    return;
  }
  f->link = fmb_survey_link(round->job->survey, from, to, FMB_NETWORK);
  from->port = fmb_job_port(round->job, f->from, from);
}

void fmb_round_add_to_partners(const fmb_round *round) {
  const size_t partner = strtoul(strstr(round->name, "/partner:") + strlen("/partner:"), NULL, 10);
  flow *flows = fmb_must(calloc((size_t)round->count, sizeof *flows));
  for (size_t k = 0; k < (size_t)round->count; k++) {
    if ((k ^ partner) >= (size_t)round->count) continue;
    flows[k] = (flow){&round->at[k], .from = round->at[k].rank, round->at[k ^ partner].rank};
    connect_to_partner(round, &flows[k]);
  }
  char *name = fmb_round_figure_name(round, "partner");
  for (size_t k = 0; k < (size_t)round->count; k++) {
    const flow *f = &flows[k];
    if (!f->link || (k ^ partner) < k) continue;
    fmb_traits traits = {""};
    add_both(&traits, "", f->link->ends[0]->model, f->link->ends[1]->model);
    add_both(&traits, "", f->from->node->cpu, f->to->node->cpu);
    if (fmb_is_network_link(f->link)) {
      add_path_over_network(&traits, flows, round->count, f);
    } else {
      add_path_within_node(&traits, flows, round->count, f);
      add_numa_trait(&traits, round, f);
    }
    const fmb_figure like = {name, traits.text, .unit = round->unit};
    fmb_round_measure(round, &like, f->link, f->entry);
    fmb_round_measure(round, &like, f->link, flows[k ^ partner].entry);
  }
  free(name);
  free(flows);
}
