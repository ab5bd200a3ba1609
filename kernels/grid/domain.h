/* The global shape and the decomposition that a grid case's axes ask for. */
#ifndef FMK_GRID_DOMAIN_H
#define FMK_GRID_DOMAIN_H

#include "catalogue.h"

typedef struct fmk_domain {
  int ndim;
  int64_t shape[FM_MAX_GRID_DIMS];
  double cells;
  fm_decomposition_options options;
} fmk_domain;

/* How many times weak scaling repeats each of `ndim` axes. In strong scaling, all are 1. */
void fmk_weak_factors(const fm_case *c, int ndim, int64_t grown[FM_MAX_GRID_DIMS]);

/* Reads the shape, scaled if the scaling is weak, the boundary and the ghost widths. Without the
 * axis `ghost`, the widths are `width`. */
fm_status fmk_domain_of(const fm_case *c, int64_t width, fmk_domain *domain);

/* Sets the split from the two axes of those names; without the first, it is automatic.
 * fmk_domain_clear follows it, also on failure. */
fm_status fmk_domain_split(const fm_case *c, const char *split, const char *patches,
                           fmk_domain *domain);
void fmk_domain_clear(fmk_domain *domain);

/* The decomposition under that split, for the caller to destroy. */
fm_status fmk_domain_decompose(const fm_case *c, const char *split, const char *patches,
                               fmk_domain domain, fm_decomposition **decomposition);

/* Visits all ranks' patches under that split, in order. `visit` may be NULL, to check the split. */
fm_status fmk_domain_each(const fm_case *c, const char *split, const char *patches,
                          fmk_domain domain, fm_patch_visitor visit, void *user);

#endif
