/* The catalogue on a simulated cluster: the ranks of one machine get host names of their own, and a
 * clock that counts work instead of time. The linker sends three calls here. The environment has:
 *
 *   RANKS_A_NODE  how many ranks in a row share a node, which is named n0, n1 and so on
 *   SLOW_RANKS    ranks that compute at half speed, such as "1,2"
 *   SLOW_PORTS    ranks whose messages to other nodes take ten times as long
 *   SLOW_LINK     two ranks, between which messages take ten times as long */
#include <fieldmark/main.h>

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { READING_NS = 1000, MESSAGE_NS = 1000000, SECOND_NS = 1000000000 };

static long long now_ns = SECOND_NS;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
int __real_clock_gettime(clockid_t clock, struct timespec *time);

static int number_in(const char *variable, int preset) {
  const char *text = getenv(variable);
  return text ? (int)strtol(text, NULL, 10) : preset;
}

static int own_rank(void) {
  return number_in("OMPI_COMM_WORLD_RANK", number_in("PMI_RANK", 0));
}

static int node_of(int rank) {
  return rank / number_in("RANKS_A_NODE", 1);
}

static bool is_listed(const char *variable, int rank) {
  for (char *at = getenv(variable); at && *at; at += *at == ',')
    if (strtol(at, &at, 10) == rank) return true;
  return false;
}

int __wrap_gethostname(char *name, size_t room) {
  snprintf(name, room, "n%d", node_of(own_rank()));
  return 0;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  if (clock != CLOCK_MONOTONIC) return __real_clock_gettime(clock, time);
  now_ns += is_listed("SLOW_RANKS", own_rank()) ? 2 * READING_NS : READING_NS;
  *time = (struct timespec){now_ns / SECOND_NS, now_ns % SECOND_NS};
  return 0;
}

int __wrap_MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                     MPI_Request *request) {
  const int from = own_rank();
  const bool has_slow_port = is_listed("SLOW_PORTS", from) || is_listed("SLOW_PORTS", to);
  const bool is_slow = (has_slow_port && node_of(from) != node_of(to)) ||
                       (is_listed("SLOW_LINK", from) && is_listed("SLOW_LINK", to));
  now_ns += is_slow ? 10 * MESSAGE_NS : MESSAGE_NS;
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

/* NOLINTEND(bugprone-reserved-identifier) */

int main(int argc, char **argv) {
  int count;
  const fm_checked_kernel *catalogue = fm_catalogue(&count);
  return fm_main(argc, argv, catalogue, count);
}
