#include "describe/impls.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MOST_NAMES = 128, MOST_LENGTH = 31 };

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+."

static char names[MOST_NAMES][MOST_LENGTH + 1] = {"tuned", "plain", "vendor"};
static char joined[sizeof names] = "tuned,plain,vendor";

/* The name's place, or the first free one; NULL if there is neither. Case does not matter. */
static char *place_of(const char *name, size_t length) {
  for (int k = 0; k < MOST_NAMES; k++)
    if (!*names[k] || (strlen(names[k]) == length && strncasecmp(names[k], name, length) == 0))
      return names[k];
  return NULL;
}

static fm_status learn(const char *name, size_t length) {
  const bool is_all = length == strlen("all") && strncasecmp(name, "all", length) == 0;
  FM_REQUIRE(length >= 1 && length <= MOST_LENGTH && strspn(name, NAME_CHARACTERS) == length &&
                 !is_all,
             "the impl '%.*s' must be 1 to %d letters, digits or _-+., and not 'all'", (int)length,
             name, MOST_LENGTH);
  char *place = place_of(name, length);
  FM_REQUIRE(place, "the kernels have more than %d names of impls", MOST_NAMES);
  if (*place) return FM_OK;
  memcpy(place, name, length);
  const size_t used = strlen(joined);
  snprintf(joined + used, sizeof joined - used, ",%s", place);
  return FM_OK;
}

fm_status fmk_impls_learn(const char *impls) {
  for (const char *name = impls;; name++) {
    const size_t length = strcspn(name, ",");
    FM_TRY(learn(name, length));
    name += length;
    if (!*name) return FM_OK;
  }
}

const char *fmk_impls_known(void) {
  return joined;
}

const char *fmk_impls_first(const char *impls) {
  return place_of(impls, strcspn(impls, ","));
}

bool fmk_impls_have(const char *impls, const char *name) {
  for (const char *at = impls;; at++) {
    const size_t length = strcspn(at, ",");
    if (length == strlen(name) && strncasecmp(at, name, length) == 0) return true;
    at += length;
    if (!*at) return false;
  }
}
