#include "lib/swarm.h"

#include "field/field.h"

const swarm_plan swarm_plans[SWARM_PLANS] = {
    {3, {1, 1, 1}, {8, 6, 5}, 1, 1, FM_F32, FM_LAYOUT_SOA},
    {3, {1, 0, 1}, {7, 4, 9}, 2, 0, FM_F64, FM_LAYOUT_AOSOA},
    {2, {0, 1}, {13, 10}, 1, 3, FM_F32, FM_LAYOUT_AOS},
    {2, {0, 0}, {11, 8}, 4, 0, FM_F32, FM_LAYOUT_AOSOA},
    {1, {1}, {40}, 3, 5, FM_F64, FM_LAYOUT_SOA},
    {1, {1}, {2}, 5, 1, FM_F64, FM_LAYOUT_AOS}};

enum { BOX_EDGE = 3, MOST_BOXES = 64 };

double position_at(int64_t ticks) {
  return -2 + (double)ticks / (2 * CELL_TICKS);
}

static int64_t length_of(const swarm_plan *plan, int axis) {
  return (plan->shape[axis] - !plan->periodic[axis]) * CELL_TICKS;
}

static int deal_boxes(const swarm_plan *plan, fm_box *boxes, int *owners) {
  int count = 0;
  for (int64_t corner[3] = {0}; corner[0] < plan->shape[0]; count++) {
    for (int axis = 0; axis < plan->ndim; axis++) {
      const int64_t end = corner[axis] + BOX_EDGE;
      boxes[count].begin[axis] = corner[axis];
      boxes[count].end[axis] = end < plan->shape[axis] ? end : plan->shape[axis];
    }
    owners[count] = count % fm_comm_size(comm);
    int axis = plan->ndim - 1;
    while ((corner[axis] += BOX_EDGE) >= plan->shape[axis] && axis > 0) corner[axis--] = 0;
  }
  return count;
}

static fm_grid *new_domain(fm_context *context, const swarm_plan *plan) {
  fm_box boxes[MOST_BOXES] = {0};
  int owners[MOST_BOXES];
  grid_plan g = plan_of(plan->ghost, false, plan->patches);
  if (plan->patches == 0) {
    g.cut.split = FM_SPLIT_BOXES;
    g.cut.box_count = deal_boxes(plan, boxes, owners);
    g.cut.boxes = boxes;
    g.cut.owners = owners;
  }
  for (int axis = 0; axis < plan->ndim; axis++) {
    g.cut.periodic[axis] = plan->periodic[axis];
    g.options.low[axis] = position_at(0);
    g.options.high[axis] = position_at(length_of(plan, axis));
  }
  g.options.decomposition = &g.cut;
  fm_grid *grid;
  OK(fm_grid_create(context, plan->ndim, plan->shape, g.entries, 1, &g.options, &grid));
  return grid;
}

double payload_of(int64_t id, int entry, int64_t component) {
  if (entry == SWARM_ID) return (double)id;
  return (double)((id * 7 + component + 1) % (entry == SWARM_TAG ? 251 : 30011));
}

static double value_of(const swarm *s, int64_t id, int entry, int64_t component) {
  return entry == SWARM_POSITION ? position_at(s->ticks[id][component])
                                 : payload_of(id, entry, component);
}

const double *entry_values(const fm_field *field, int entry, int64_t count) {
  return values_of(fmi_field_range(field, entry, 0, count));
}

static void write_entry(swarm *s, int entry, const double *ids) {
  fm_view view;
  OK(fm_field_entry_at(s->field, entry, &view));
  const int64_t components = view.extent[1] * view.extent[2], count = fm_view_count(&view);
  double *values = new_bytes(FM_SPACE_HOST, count * (int64_t)sizeof *values);
  for (int64_t k = 0; k < count; k++)
    values[k] = value_of(s, (int64_t)ids[k / components], entry, k % components);
  OK(fm_convert(ctx, view, host_view(values, FM_F64, 3, view.extent)));
}

void write_positions(swarm *s) {
  write_entry(s, SWARM_POSITION, entry_values(s->field, SWARM_ID, s->field->count));
}

static void scatter_particles(swarm *s) {
  const int ranks = fm_comm_size(comm);
  double *ids = new_bytes(FM_SPACE_HOST, s->count * (int64_t)sizeof *ids);
  int64_t own = 0;
  for (int64_t id = 0; id < s->count; id++) {
    for (int axis = 0; axis < s->plan.ndim; axis++)
      s->ticks[id][axis] = random_below(length_of(&s->plan, axis) + !s->plan.periodic[axis]);
    s->holder[id] = (int)random_below(ranks);
    if (s->holder[id] == 1) s->holder[id] = 0;
    if (s->holder[id] == fm_comm_rank(comm)) ids[own++] = (double)id;
  }
  OK(fm_field_resize(s->field, own));
  for (int entry = 0; entry < SWARM_ENTRIES; entry++) write_entry(s, entry, ids);
}

swarm *new_swarm(fm_context *context, const swarm_plan *plan, int64_t count) {
  const fm_entry entries[] = {[SWARM_ID] = {"id", FM_I64, 1, 1, 0},
                              [SWARM_POSITION] = {"x", plan->type, plan->ndim, 1, 0},
                              [SWARM_TAG] = {"tag", FM_U8, 3, 1, 0},
                              [SWARM_SPIN] = {"spin", FM_I16, 2, 3, 0}};
  const fm_field_options layout = {sizeof layout, plan->layout, .lanes = 16};
  const fm_particles_options options = {sizeof options, &layout, .position = "x"};
  swarm *s = new_bytes(FM_SPACE_HOST, sizeof *s);
  memset(s, 0, sizeof *s);
  s->plan = *plan;
  s->count = count;
  s->grid = new_domain(context, plan);
  OK(fm_particles_create(s->grid, entries, SWARM_ENTRIES, &options, &s->particles));
  s->field = fm_particles_field(s->particles);
  scatter_particles(s);
  return s;
}

void free_swarm(swarm *s) {
  fm_particles_destroy(s->particles);
  fm_grid_destroy(s->grid);
}

fm_field *new_field_like(const swarm *s) {
  fm_field *field;
  OK(fm_field_create(s->field->ctx, s->field->layout.entry, SWARM_ENTRIES, NULL, &field));
  return field;
}

void move_swarm(swarm *s, int one_in, int64_t reach, bool may_leave) {
  for (int64_t id = 0; id < s->count; id++) {
    if (random_below(one_in) != 0) continue;
    for (int axis = 0; axis < s->plan.ndim; axis++) {
      int64_t *ticks = &s->ticks[id][axis];
      *ticks += random_below(2 * reach + 1) - reach;
      if (may_leave || s->plan.periodic[axis]) continue;
      if (*ticks < 0) *ticks = 0;
      if (*ticks > length_of(&s->plan, axis)) *ticks = length_of(&s->plan, axis);
    }
  }
  write_positions(s);
}

static fm_status note_rank(void *rank, const fm_patch *patch) {
  *(int *)rank = patch->rank;
  return FM_OK;
}

/* Wraps the position too. */
static int owner_of(const swarm *s, int64_t *ticks) {
  fm_box cell = {0};
  for (int axis = 0; axis < s->plan.ndim; axis++) {
    const int64_t length = length_of(&s->plan, axis);
    if (!s->plan.periodic[axis] && (ticks[axis] < 0 || ticks[axis] > length)) return NO_HOLDER;
  }
  for (int axis = 0; axis < s->plan.ndim; axis++) {
    const int64_t length = length_of(&s->plan, axis);
    if (s->plan.periodic[axis]) ticks[axis] = (ticks[axis] % length + length) % length;
    cell.begin[axis] = ticks[axis] / CELL_TICKS;
    cell.end[axis] = cell.begin[axis] + 1;
  }
  int rank = NO_HOLDER;
  OK(fm_decomposition_each_in(fm_grid_decomposition(s->grid), cell, note_rank, &rank));
  return rank;
}

fm_migration migrate_model(swarm *s) {
  const int rank = fm_comm_rank(comm);
  fm_migration done = {0};
  for (int64_t id = 0; id < s->count; id++) {
    const int from = s->holder[id];
    if (from == NO_HOLDER) continue;
    const int to = s->holder[id] = owner_of(s, s->ticks[id]);
    done.removed += from == rank && to == NO_HOLDER;
    done.sent += from == rank && to != rank && to != NO_HOLDER;
    done.received += from != rank && to == rank;
  }
  return done;
}

void migrate_swarm(swarm *s) {
  const fm_migration expected = migrate_model(s);
  fm_migration done;
  OK(fm_particles_migrate(s->particles, NULL, &done));
  assert_memory_equal(&done, &expected, sizeof done);
  expect_swarm(s, s->field);
}

void expect_swarm(const swarm *s, const fm_field *field) {
  const int rank = fm_comm_rank(comm);
  const double *ids = entry_values(field, SWARM_ID, field->count);
  int times_held[MOST_IN_A_SWARM] = {0};
  for (int64_t i = 0; i < field->count; i++) {
    assert_true(ids[i] >= 0 && ids[i] < (double)s->count);
    times_held[(int64_t)ids[i]]++;
  }
  for (int64_t id = 0; id < s->count; id++) assert_int_equal(times_held[id], s->holder[id] == rank);
  for (int entry = SWARM_POSITION; entry < SWARM_ENTRIES; entry++) {
    const fm_entry *info = fm_field_entry_info(field, entry);
    const int64_t components = (int64_t)info->rows * info->columns;
    const double *values = entry_values(field, entry, field->count);
    for (int64_t k = 0; k < field->count * components; k++)
      assert_true(values[k] == value_of(s, (int64_t)ids[k / components], entry, k % components));
  }
}
