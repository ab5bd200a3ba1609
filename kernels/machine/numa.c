#include "machine/numa.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 8192 };

/* Linux writes sets of cores and of nodes alike, as "0-3,8". */
static void parse_set(const char *text, cpu_set_t *set) {
  CPU_ZERO(set);
  for (char *end;; text = end + 1) {
    const size_t first = strtoul(text, &end, 10);
    if (end == text) return;
    const size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
    for (size_t k = first; k <= last && k < CPU_SETSIZE; k++) CPU_SET(k, set);
    if (*end != ',') return;
  }
}

static void read_nodes(const char *sysfs, const char *state, cpu_set_t *nodes) {
  char line[LINE_BYTES];
  fmk_sysfs_line(line, sizeof line, "%s/devices/system/node/%s", sysfs, state);
  parse_set(line, nodes);
}

/* The file has a distance for each node that is online, whether or not it counts here. */
static void read_distances(const char *sysfs, const cpu_set_t *online, fmk_numa *numa, int from) {
  char line[LINE_BYTES], *at = line;
  fmk_sysfs_line(line, sizeof line, "%s/devices/system/node/node%d/distance", sysfs,
                 numa->number[from]);
  for (size_t number = 0; number < CPU_SETSIZE; number++) {
    if (!CPU_ISSET(number, online)) continue;
    const int distance = (int)strtol(at, &at, 10), to = fmk_numa_place(numa, (int)number);
    if (to >= 0) numa->distance[from][to] = distance;
  }
}

void fmk_numa_read(const char *sysfs, fmk_numa *numa) {
  cpu_set_t online, with_cpus, with_memory;
  read_nodes(sysfs, "online", &online);
  read_nodes(sysfs, "has_cpu", &with_cpus);
  read_nodes(sysfs, "has_memory", &with_memory);
  memset(numa, 0, sizeof *numa);
  for (size_t number = 0; number < CPU_SETSIZE && numa->count < FMK_MOST_NUMA_NODES; number++) {
    if (!CPU_ISSET(number, &with_cpus) || !CPU_ISSET(number, &with_memory)) continue;
    char line[LINE_BYTES];
    fmk_sysfs_line(line, sizeof line, "%s/devices/system/node/node%zu/cpulist", sysfs, number);
    parse_set(line, &numa->cores[numa->count]);
    numa->number[numa->count++] = (int)number;
  }
  for (int from = 0; from < numa->count; from++) read_distances(sysfs, &online, numa, from);
}

int fmk_numa_place(const fmk_numa *numa, int number) {
  for (int place = 0; place < numa->count; place++)
    if (numa->number[place] == number) return place;
  return -1;
}

int fmk_numa_node_of_bus(const char *sysfs, const fmk_numa *numa, const char *bus) {
  char name[FMK_BUS_BYTES], line[32];
  const bool is_listed =
      fmk_sysfs_bus_name(bus, name) &&
      fmk_sysfs_line(line, sizeof line, "%s/bus/pci/devices/%s/numa_node", sysfs, name);
  const int number = is_listed ? (int)strtol(line, NULL, 10) : -1;
  if (number >= 0) return number;
  return numa->count == 1 ? numa->number[0] : -1;
}
