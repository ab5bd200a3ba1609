#include "engine/room.h"

#include "engine/host_memory.h"

#include <math.h>

/* Padding and guard bands make a buffer somewhat larger than its arrays. */
#define SLACK 1.15

/* Host memory that only saves time is taken only if this many times as much is free, since other
 * ranks and other programs may be deciding the same at this moment. */
#define MARGIN_FOR_EXTRAS 2

/* Less than this is not worth asking the system about. */
#define NEGLIGIBLE_BYTES 0x1p20

static bool runs_on_host(const fmv_trial *trial) {
  return fm_context_backend(trial->site->arena.ctx) == FM_BACKEND_HOST;
}

static bool is_on_host(const fmv_trial *trial, const fm_array *array) {
  return runs_on_host(trial) || array->space == FM_SPACE_HOST || array->space == FM_SPACE_PINNED;
}

/* What the pool has kept from earlier cases counts as free. */
static fm_status require_on_device(const fmv_site *site, double needed) {
  size_t available = 0;
  for (int trimmed = 0; trimmed < 2; trimmed++) {
    if (trimmed) FM_TRY(fm_context_trim(site->arena.plain));
    FM_TRY(site->device_free(&available));
    if (needed <= (double)available) return FM_OK;
  }
  return FM_FAIL(FM_ERROR_MEMORY, "it needs about %.0f bytes of device memory, and %zu are free",
                 needed, available);
}

static fm_status require_on_host(const fmv_site *site, double for_a_rank) {
  const double needed = for_a_rank * site->ranks_on_node,
               available = fmv_host_memory_available(needed);
  if (needed <= available) return FM_OK;
  return FM_FAIL(FM_ERROR_MEMORY, "it needs about %.0f bytes of host memory, and %.0f are free",
                 needed, available);
}

/* Host memory that a check takes and gives back: the image of the largest block, which may hold all
 * placed arrays of one role, and for single steps two more copies of the arrays that evolve. */
static double bytes_for_checking(const fm_problem *problem) {
  double image = 0, placed[FM_ROLE_IN_PLACE + 1] = {0}, evolving = 0;
  for (const fm_array *array = problem->array; array < problem->array + problem->array_count;
       array++) {
    const double bytes = fm_array_bytes(array);
    if (array->flags & FM_ARRAY_PLACED) placed[array->role] += bytes;
    if (array->role == FM_ROLE_IN_PLACE && problem->steps > 1) evolving += bytes;
    image = fmax(image, fmax(bytes, placed[array->role]));
  }
  return SLACK * image + 2 * evolving;
}

fm_status fmv_room_require(const fmv_trial *trial) {
  const fm_problem *problem = &trial->problem;
  double on_host = runs_on_host(trial) ? problem->extra_bytes : 0,
         on_device = problem->extra_bytes / trial->run.ranks;
  for (const fm_array *array = problem->array; array < problem->array + problem->array_count;
       array++) {
    const int sharers = array->flags & FM_ARRAY_PLACED ? trial->run.ranks : 1;
    if (is_on_host(trial, array))
      on_host += fm_array_bytes(array);
    else if (!(array->flags & FM_ARRAY_STRUCTURE))
      on_device += fm_array_bytes(array) / sharers;
  }
  if (trial->site->device_free) FM_TRY(require_on_device(trial->site, on_device));
  return require_on_host(trial->site,
                         fmv_values_bytes(problem) + bytes_for_checking(problem) + SLACK * on_host);
}

/* A call may yet allocate its moving outputs and its extra bytes. */
static double bytes_for_running(const fmv_trial *trial) {
  const fm_problem *problem = &trial->problem;
  double bytes = problem->extra_bytes;
  for (int k = 0; k < problem->array_count; k++)
    if (problem->array[k].flags & FM_ARRAY_MOVES) bytes += fm_array_bytes(&problem->array[k]);
  return SLACK * bytes / trial->run.ranks;
}

bool fmv_room_is_left(const fmv_trial *trial, double host_bytes, double device_bytes) {
  const fmv_site *site = trial->site;
  const double running = bytes_for_running(trial);
  if (device_bytes > NEGLIGIBLE_BYTES && site->device_free &&
      require_on_device(site, SLACK * (device_bytes + running) * site->ranks_on_gpu) != FM_OK)
    return false;
  const double reserve = bytes_for_checking(&trial->problem) + (runs_on_host(trial) ? running : 0);
  return host_bytes <= NEGLIGIBLE_BYTES ||
         require_on_host(site, MARGIN_FOR_EXTRAS * (SLACK * host_bytes + reserve)) == FM_OK;
}
