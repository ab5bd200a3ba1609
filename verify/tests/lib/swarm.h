/* Particles, and a plain model of them that every rank holds whole. The model counts positions in
 * ticks from the domain's low end. They are binary fractions, so nothing rounds in either type. */
#ifndef FMT_SWARM_H
#define FMT_SWARM_H

#include "lib/grids.h"

enum { SWARM_ID, SWARM_POSITION, SWARM_TAG, SWARM_SPIN, SWARM_ENTRIES };
enum { CELL_TICKS = 64, MOST_IN_A_SWARM = 4000 };

typedef struct swarm_plan {
  int ndim, periodic[3];
  int64_t shape[3];
  int ghost;
  int patches; /* for each rank; or 0 for boxes of 3 cells a side, dealt to the ranks in turn */
  fm_type type;
  fm_layout layout;
} swarm_plan;

/* They differ in all of the above. One has fewer cells than most runs have ranks. */
enum { SWARM_PLANS = 6 };
extern const swarm_plan swarm_plans[SWARM_PLANS];

typedef struct swarm {
  swarm_plan plan;
  fm_grid *grid;
  fm_particles *particles;
  fm_field *field;

  /* The model, by id. A particle that was removed has no holder. */
  int64_t count, ticks[MOST_IN_A_SWARM][3];
  int holder[MOST_IN_A_SWARM];
} swarm;

enum { NO_HOLDER = -1 };

/* The particles lie anywhere in the domain, and start on any rank but the second. */
swarm *new_swarm(fm_context *context, const swarm_plan *plan, int64_t count);
void free_swarm(swarm *s);

/* An empty field with the particles' entries, in AoS. */
fm_field *new_field_like(const swarm *s);

double position_at(int64_t ticks);

/* Moves one in `one_in` by up to `reach` ticks. Unless they may leave, fixed edges stop them. */
void move_swarm(swarm *s, int one_in, int64_t reach, bool may_leave);

/* Gives the particles the model's positions. */
void write_positions(swarm *s);

/* Migrates the model alone, and returns what that does on this rank. */
fm_migration migrate_model(swarm *s);

/* Migrates both, and compares them. */
void migrate_swarm(swarm *s);

/* What an entry other than the position holds. */
double payload_of(int64_t id, int entry, int64_t component);

/* The elements [0, count) of a field, on the host. They may reach beyond its own count. */
const double *entry_values(const fm_field *field, int entry, int64_t count);

/* The field has exactly the particles that the model gives this rank, in any order. */
void expect_swarm(const swarm *s, const fm_field *field);

#endif
