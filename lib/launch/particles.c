/* A particle kernel is launched over elements. This file adds the checks of its positions, grids
 * and neighbours, and gives its job the map of patches and the cell lists. */
#include "launch/frames.h"

#include "particles/particles.h"

#include <inttypes.h>

static bool is_for_particles(const fm_declaration *d) {
  return d->is_position || d->weights || d->visited_cells;
}

bool fmi_body_takes_particles(const fm_body *body) {
  if (!body->variant->declarations) return false;
  const fm_declaration *all = body->variant->declarations()->at;
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++)
    if (is_for_particles(&all[slot])) return true;
  return false;
}

/* A declaration's `visited_cells` is 1 more than this, so that 0 can mean no FM_NEIGHBOURS. */
static int neighbour_cells_of(int visited_cells) {
  return visited_cells - 1;
}

/* Refuses declarations that are wrong in themselves, and gives the slot that has FM_POSITION. */
static fm_status check_declarations(const fmi_launch *l, int *position) {
  const fm_declaration *all = l->declared->at;
  int positions = 0;
  bool visits = false;
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++) {
    const fm_declaration *d = &all[slot];
    const bool is_plain_use = d->access != FM_ACCESS_UPDATE && !d->is_anywhere && !d->becomes;
    const bool is_float = d->type == FM_F32 || d->type == FM_F64;
    FM_REQUIRE(!d->weights || (is_float && is_plain_use && !d->is_position),
               "%s: slot %d of %s has weights, so it must be an FM_INTERPOLATES or FM_DEPOSITS of "
               "float or double, with no other trait but its shape",
               l->who, slot, l->body->name);
    FM_REQUIRE(d->visited_cells >= 0, "%s: slot %d of %s has a negative FM_NEIGHBOURS", l->who,
               slot, l->body->name);
    if (d->is_position) *position = slot;
    positions += d->is_position;
    visits |= d->visited_cells > 0;
  }
  FM_REQUIRE(l->body->domain == FM_OVER_ELEMENTS && positions == 1,
             "%s: %s has the traits of particles, so it must be an FM_PARTICLE_KERNEL in which one "
             "slot has FM_POSITION",
             l->who, l->body->name);
  FM_REQUIRE(!visits || !fm_declared_output(&all[*position]),
             "%s: %s visits neighbours, so it must not write the positions; move the particles in "
             "another kernel",
             l->who, l->body->name);
  return FM_OK;
}

static fm_status require_ghosts(const fmi_launch *l, int slot, int width, const char *use) {
  const fm_geometry *info = &l->particles->geometry->info;
  for (int axis = 0; axis < info->ndim; axis++)
    FM_REQUIRE(info->ghost[axis] >= width,
               "%s: slot %d of %s %s, which needs a ghost width of %d, but axis %d has %" PRId64,
               l->who, slot, l->body->name, use, width, axis, info->ghost[axis]);
  return FM_OK;
}

static fm_status check_slot(const fmi_launch *l, int slot) {
  const fm_declaration *d = &l->declared->at[slot];
  const fmi_operand *bound = &l->operand[slot];
  const char *who = l->who, *kernel = l->body->name;
  if (d->weights) {
    FM_REQUIRE(bound->geometry == l->particles->geometry,
               "%s: slot %d of %s must be bound to a dense grid on the particles' patches: the one "
               "that they were created with, or one from fm_grid_create_like",
               who, slot, kernel);
    return require_ghosts(l, slot, 1, "has weights");
  }
  FM_REQUIRE(!fm_declared_per_element(d) || !bound->geometry,
             "%s: slot %d of %s is bound to a grid, so it must declare FM_LINEAR or FM_NEAREST",
             who, slot, kernel);
  if (!d->visited_cells) return FM_OK;
  FM_REQUIRE(bound->field == l->particles->field,
             "%s: slot %d of %s has FM_NEIGHBOURS, so it must be an entry of the particles", who,
             slot, kernel);
  return require_ghosts(l, slot, neighbour_cells_of(d->visited_cells), "visits neighbours");
}

fm_status fmi_launch_check_particles(fmi_launch *launch) {
  if (!fmi_body_takes_particles(launch->body)) return FM_OK;
  int position = 0;
  FM_TRY(check_declarations(launch, &position));
  const fmi_operand *bound = &launch->operand[position];
  const fm_particles *p = bound->particles;
  FM_REQUIRE(p,
             "%s: slot %d of %s has FM_POSITION, so it must be bound to particles: by "
             "fm_particles_launch, or by a plan's binding with `particles`",
             launch->who, position, launch->body->name);
  FM_TRY(fmi_particles_ready(launch->who, p));
  FM_REQUIRE(bound->view == &p->field->views[p->position],
             "%s: slot %d of %s has FM_POSITION, but is bound to '%s' and not to '%s'", launch->who,
             position, launch->body->name, bound->name, p->field->layout.entry[p->position].name);
  launch->particles = p;
  launch->job.elements.position = position;
  launch->job.elements.map = p->map;
  for (int slot = 0; slot < launch->job.slot_count; slot++) FM_TRY(check_slot(launch, slot));
  return FM_OK;
}

static fm_status check_ghosts_are_current(const fmi_launch *l, int slot) {
  const fmi_operand *bound = &l->operand[slot];
  const bool reads_ghosts = l->declared->at[slot].visited_cells > 0;
  FM_REQUIRE(!reads_ghosts || !bound->field->is_written[fmi_operand_entry(bound)],
             "%s: %s reads '%s' of neighbours, which a kernel has written since the ghosts were "
             "made; call fm_particles_ghost_get again",
             l->who, l->body->name, bound->name);
  return FM_OK;
}

/* The particles of all the blocks that a GPU runs at once. A thread prefetches that far ahead. */
static int32_t particles_in_wave(const fmi_launch *l) {
  const fm_cuda_frame *frame = fmi_frame_of(l, l->frame);
  return l->ctx->tuning.processors * frame->resident * frame->threads * frame->cells[FMI_X];
}

fm_status fmi_launch_ready_particles(fmi_launch *launch) {
  const fm_particles *p = launch->particles;
  fm_elements_job *job = &launch->job.elements;
  int visited_cells = 0;
  bool meets_grids = false;
  for (int slot = 0; slot < launch->job.slot_count; slot++) {
    const fm_declaration *d = &launch->declared->at[slot];
    meets_grids |= d->weights != FM_WEIGHTS_NONE;
    visited_cells = (int)fmi_max(visited_cells, d->visited_cells);
    if (d->visited_cells) launch->job.slot[slot].count = p->field->count + p->lists.ghost_count;
  }
  FM_REQUIRE(!meets_grids || p->map.patch_count > 0 || p->field->count == 0,
             "%s: this rank has no patch, but holds %" PRId64 " particles; migrate them first",
             launch->who, p->field->count);
  job->ahead = launch->cuda ? particles_in_wave(launch) : 0;
  if (visited_cells == 0) return FM_OK;
  job->neighbour_cells = neighbour_cells_of(visited_cells);
  const bool reads_other_cells = job->neighbour_cells != 0;
  FM_REQUIRE(reads_other_cells ? fmi_particles_have_ghosts(p) : fmi_particles_are_listed(p),
             "%s: %s visits neighbours, so call %s first, and again after each migration, sort or "
             "resize",
             launch->who, launch->body->name,
             reads_other_cells ? "fm_particles_ghost_get" : "fm_particles_sort");
  for (int slot = 0; reads_other_cells && slot < launch->job.slot_count; slot++)
    FM_TRY(check_ghosts_are_current(launch, slot));
  job->starts = p->lists.starts;
  job->ghost_starts = p->lists.ghost_starts;
  return FM_OK;
}

fm_status fm_particles_launch(const fm_particle_kernel *kernel, fm_particles *particles,
                              fm_grid *const *grids, int grid_count, const void *args,
                              size_t args_bytes) {
  fmi_launch l;
  FM_TRY(fmi_particles_ready(__func__, particles));
  FM_REQUIRE(grid_count == 0 || (grids && grid_count > 0),
             "fm_particles_launch: grids is NULL, or their count of %d is negative", grid_count);
  FM_TRY(fmi_launch_begin(__func__, particles->ctx, kernel, FM_OVER_ELEMENTS, &l));
  FM_TRY(fmi_launch_bind_field(&l, particles->field));
  for (int slot = 0; slot < l.job.slot_count; slot++) l.operand[slot].particles = particles;
  for (int k = 0; k < grid_count; k++) {
    const int first = l.job.slot_count;
    FM_REQUIRE(grids[k], "fm_particles_launch: grid %d is NULL", k);
    FM_TRY(fmi_launch_bind_field(&l, grids[k]->field));
    for (int slot = first; slot < l.job.slot_count; slot++)
      l.operand[slot].geometry = grids[k]->geometry;
  }
  return fmi_launch_elements_alone(&l, particles->field->count, args, args_bytes);
}
