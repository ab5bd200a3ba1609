#include "engine/directory.h"

#include "engine/host_memory.h"

#include <stdlib.h>
#include <string.h>

static int by_receiver(const void *a, const void *b) {
  const fmv_parcel *x = a, *y = b;
  if (x->receiver != y->receiver) return x->receiver - y->receiver;
  return (x->to > y->to) - (x->to < y->to);
}

static void sort_by_receiver(fmv_parcels *parcels) {
  if (parcels->count) qsort(parcels->at, (size_t)parcels->count, sizeof *parcels->at, by_receiver);
}

/* Sends each parcel's receiver `item_bytes`, and `scalar_bytes` for each of its positions. `data`
 * has them all in turn. */
static fm_status send_for(const fmv_team *team, fm_status status, const fmv_parcels *parcels,
                          int item_bytes, int scalar_bytes, const void *data, fmv_mail *arrived) {
  int64_t *bytes = calloc((size_t)team->size, sizeof *bytes);
  if (!bytes && status == FM_OK) status = FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  for (int64_t k = 0; bytes && k < parcels->count; k++)
    bytes[parcels->at[k].receiver] += item_bytes + scalar_bytes * parcels->at[k].count;
  status = fmv_team_deliver(team, status, data, bytes, arrived);
  free(bytes);
  return status;
}

/* Replaces the parcels, which are in the order of their receivers, by those that arrive. */
static fm_status post(const fmv_team *team, fm_status status, fmv_parcels *parcels) {
  fmv_mail arrived;
  status = send_for(team, status, parcels, sizeof *parcels->at, 0, parcels->at, &arrived);
  free(parcels->at);
  const int64_t count = arrived.bytes / (int64_t)sizeof *parcels->at;
  *parcels = (fmv_parcels){arrived.data, count, count};
  return status;
}

/* The part of a parcel within [begin, end), for a rank. */
static fm_status add_part(fmv_parcels *list, fmv_parcel parcel, int64_t begin, int64_t end,
                          int receiver) {
  const int64_t first = parcel.to > begin ? parcel.to : begin, stop = parcel.to + parcel.count;
  const fmv_parcel part = {first, (stop < end ? stop : end) - first,
                           parcel.from + first - parcel.to, parcel.sender, receiver};
  return FMV_APPEND(list, &part);
}

static fm_status address_to_directory(const fmv_ownership *array, fmv_parcel parcel,
                                      fmv_parcels *list) {
  const int64_t each = array->count / array->team->size + 1;
  FM_REQUIRE(parcel.to >= 0 && parcel.count <= array->count - parcel.to,
             "a share or a move reaches outside its array");
  parcel.sender = array->team->rank;
  for (int64_t rank = parcel.to / each; rank * each < parcel.to + parcel.count; rank++)
    FM_TRY(add_part(list, parcel, rank * each, (rank + 1) * each, (int)rank));
  return FM_OK;
}

/* `claims` says who owns what of this rank's part of the directory, in order. */
static fm_status address_to_owners(const fmv_parcels *claims, fmv_parcel parcel,
                                   fmv_parcels *list) {
  int64_t first = 0;
  for (int64_t end = claims->count; first < end;) {
    const int64_t middle = (first + end) / 2;
    if (claims->at[middle].to + claims->at[middle].count <= parcel.to)
      first = middle + 1;
    else
      end = middle;
  }
  for (int64_t k = first; k < claims->count && claims->at[k].to < parcel.to + parcel.count; k++) {
    const fmv_parcel claim = claims->at[k];
    FM_TRY(add_part(list, parcel, claim.to, claim.to + claim.count, claim.sender));
  }
  return FM_OK;
}

/* Several ranks may each place a copy of an input. The first claim to a position stands. */
static fm_status collect_claims(const fmv_ownership *array, fm_status status, fmv_parcels *claims) {
  for (int64_t k = 0; status == FM_OK && k < array->own.count; k++) {
    const fm_ref_range own = array->own.at[k];
    status = address_to_directory(array, (fmv_parcel){.to = own.first, .count = own.count}, claims);
  }
  FM_TRY(post(array->team, status, claims));
  fmv_sort_by_first(claims->at, claims->count, sizeof *claims->at);
  int64_t kept = 0, claimed = 0;
  for (int64_t k = 0; k < claims->count; k++) {
    fmv_parcel claim = claims->at[k];
    const int64_t end = claim.to + claim.count;
    if (end <= claimed) continue;
    if (claim.to < claimed) claim.to = claimed;
    claim.count = end - claim.to;
    claims->at[kept++] = claim;
    claimed = end;
  }
  claims->count = kept;
  return FM_OK;
}

/* One leg of the way: to the directory, or with `claims` on to the owners. */
static fm_status forward(const fmv_ownership *array, fm_status status, const fmv_parcels *claims,
                         fmv_parcels *parcels) {
  fmv_parcels addressed = {0};
  for (int64_t k = 0; status == FM_OK && k < parcels->count; k++)
    status = claims ? address_to_owners(claims, parcels->at[k], &addressed)
                    : address_to_directory(array, parcels->at[k], &addressed);
  free(parcels->at);
  *parcels = addressed;
  sort_by_receiver(parcels);
  return post(array->team, status, parcels);
}

fm_status fmv_directory_route(const fmv_ownership *array, fm_status status, fmv_parcels *parcels) {
  if (array->team->size == 1) return status;
  fmv_parcels claims = {0};
  status = collect_claims(array, status, &claims);
  status = forward(array, status, NULL, parcels);
  status = forward(array, status, &claims, parcels);
  free(claims.at);
  return status;
}

static fm_status pack_replies(const fmv_ownership *array, const fmv_parcels *requests,
                              int scalar_bytes, const char *source, void **replies) {
  int64_t scalars = 0;
  for (int64_t k = 0; k < requests->count; k++) scalars += requests->at[k].count;
  FM_TRY(fmv_host_alloc(scalars * scalar_bytes, replies));
  char *next = *replies;
  fm_ref_range last = {0};
  for (int64_t k = 0; k < requests->count; k++) {
    const int64_t place = fmv_place_of(array->own, requests->at[k].to, &last);
    const size_t bytes = (size_t)(requests->at[k].count * scalar_bytes);
    memcpy(next, source + place * scalar_bytes, bytes);
    next += bytes;
  }
  return FM_OK;
}

/* A request's `from` is the place that its sender wants filled. It goes back with the values. */
fm_status fmv_directory_fetch(const fmv_ownership *array, fm_status status, int scalar_bytes,
                              const void *source, fm_ref_ranges wanted, void *target) {
  fmv_parcels requests = {0};
  for (int64_t k = 0; status == FM_OK && k < wanted.count; k++) {
    const fm_ref_range range = wanted.at[k];
    const fmv_parcel request = {.to = range.first, .count = range.count, .from = range.place};
    status = FMV_APPEND(&requests, &request);
  }
  status = fmv_directory_route(array, status, &requests);
  for (int64_t k = 0; k < requests.count; k++) requests.at[k].receiver = requests.at[k].sender;
  sort_by_receiver(&requests);

  void *replies = NULL;
  fmv_mail values;
  if (status == FM_OK) status = pack_replies(array, &requests, scalar_bytes, source, &replies);
  status = send_for(array->team, status, &requests, 0, scalar_bytes, replies, &values);
  free(replies);
  status = post(array->team, status, &requests);

  const char *next = values.data;
  for (int64_t k = 0; status == FM_OK && k < requests.count; k++) {
    const size_t bytes = (size_t)(requests.at[k].count * scalar_bytes);
    memcpy((char *)target + requests.at[k].from * scalar_bytes, next, bytes);
    next += bytes;
  }
  free(values.data);
  free(requests.at);
  return status;
}
