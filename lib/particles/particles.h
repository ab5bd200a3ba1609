/* The inside of a set of particles. */
#ifndef FMI_PARTICLES_H
#define FMI_PARTICLES_H

#include "core/context.h"
#include "grid/grid.h"

#include <fieldmark/detail/particle_map.h>
#include <fieldmark/particles.h>

/* The cell that is element k of a grid's storage holds the particles [starts[k], starts[k + 1]),
 * and the ghosts [ghost_starts[k], ghost_starts[k + 1]). Both count the field's elements, and each
 * is one longer than that storage. They are in the context's space, and each sort moves `starts`.
 */
typedef struct fmi_cell_lists {
  int32_t *starts, *ghost_starts;
  uint64_t version; /* of the field that `starts` is for, or 0 */
  bool has_ghosts;  /* whether the rest is for that one too */
  int64_t ghost_count;
} fmi_cell_lists;

struct fm_particles {
  fm_context *ctx;
  fmi_geometry *geometry;
  fm_field *field;
  uint64_t layout_hash; /* of the field as it was made */
  int position;         /* the entry */
  fm_particle_map map;
  fmi_cell_lists lists;
  fm_box_node *owners; /* the tree of all ranks' patches, in the context's space */
  struct fm_router *router;
  struct fmi_ghost_cells *ghost_cells; /* from the first ghost get on */
};

static inline bool fmi_particles_are_listed(const fm_particles *p) {
  return p->lists.version == p->field->version;
}

static inline bool fmi_particles_have_ghosts(const fm_particles *p) {
  return fmi_particles_are_listed(p) && p->lists.has_ghosts;
}

/* Fails if `p` is NULL, its context has a fault, or its field was swapped with one of another kind.
 */
fm_status fmi_particles_ready(const char *who, const fm_particles *p);

/* fm_particles_sort under another name. */
fm_status fmi_particles_sort(const char *who, fm_particles *p);

/* Why a graph cannot hold a call that blocks. */
#define FMI_PARTICLES_BLOCK "it waits for the device, and may move the field"

/* A particle's position on the host, for a message. */
typedef struct fmi_position {
  double x[FM_MAX_GRID_DIMS];
  int digits;    /* that tell any two of its type apart */
  char text[96]; /* "(0.5, nan)" */
} fmi_position;

/* Blocks. `field` is the particles' own, or one like it. */
fm_status fmi_position_read(const fm_particles *p, const fm_field *field, int64_t element,
                            fmi_position *position);

/* Clear the map even if this fails. */
fm_status fmi_particle_map_init(const char *who, const fmi_geometry *g, fm_type type,
                                fm_particle_map *map);
void fmi_particle_map_clear(fm_context *ctx, fm_particle_map *map);

#endif
