#include "lib/stepping_scene.h"

static const fm_entry entries[] = {{"state", FM_U32, 1, 1, 0}, {"given", FM_U32, 1, 1, 0}};
model m;
static int shown; /* the model's entry that the functions below give */

static double cell_or_kept(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  if (number_of(info, patch, index) < 0) return KEPT_VALUE;
  return box_holds(&patch->owned, index) ? m.entry[shown][model_position(&m, index)] : 1;
}

static double own_cell(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  if (!box_holds(&patch->owned, index)) return NAN;
  return m.is_active && !m.is_active[model_position(&m, index)] ? KEPT_VALUE
                                                                : cell_or_kept(info, patch, index);
}

static double only_ones(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  (void)info, (void)patch, (void)index;
  return 1;
}

void choose_domain(int ndim, bool is_sparse) {
  m = (model){.ndim = ndim};
  for (int axis = 0; axis < ndim; axis++) {
    const bool is_last = axis == ndim - 1;
    m.shape[axis] = 8 + random_below(is_last ? 260 : ndim == 2 ? 70 : 14);
    if (is_last && random_below(2)) m.shape[axis] &= ~3;
    m.periodic[axis] = (int)random_below(2);
    for (int side = 0; side < 2 && !is_sparse; side++)
      m.boundaries.face[axis][side] =
          (fm_boundary){(fm_boundary_kind)random_below(4), (double)random_below(50)};
  }
  model_start(&m, is_sparse);
}

void replace_faces(fm_boundary_kind kind, fm_boundary_kind by) {
  for (int axis = 0; axis < 3; axis++)
    for (fm_boundary *face = m.boundaries.face[axis]; face < m.boundaries.face[axis] + 2; face++)
      if (face->kind == kind) face->kind = by;
}

grid_plan choose_grid(int64_t ghost) {
  grid_plan plan = plan_of(ghost, false, random_below(2) ? 1 : 1 + (int)random_below(4));
  memcpy(plan.cut.periodic, m.periodic, sizeof m.periodic);
  plan.field.layout = random_below(2) ? FM_LAYOUT_SOA : (fm_layout)random_below(3);
  plan.field.lanes = 2 << random_below(4);
  plan.entries = entries;
  plan.entry_count = 2;
  return plan;
}

void expect_reductions(fm_plan *plan) {
  fm_scalar sum, most;
  if (m.ndim < 3) return;
  OK(fm_plan_fetch(plan, SUM, &sum));
  OK(fm_plan_fetch(plan, MOST, &most));
  assert_int_equal(sum.u, m.sum);
  assert_int_equal(most.u, m.most);
}

void expect_entry(const fm_grid *grid, int entry) {
  shown = entry;
  expect_cells(grid, 0, own_cell);
}

void set_dense_scene(grid_plan layout, fm_grid **grid, fm_binding *slots) {
  grid[0] = new_grid(layout, m.ndim, m.shape);
  OK(fm_grid_create_like(grid[0], entries, 1, NULL, &grid[1]));
  for (shown = STATE; shown <= GIVEN; shown++)
    write_cells(grid[shown == NEXT], shown == GIVEN, cell_or_kept);
  bool is_preset = m.ndim == 1;
  for (int face = 0; face < 6; face++)
    is_preset |= m.boundaries.face[face / 2][face % 2].kind == FM_BOUNDARY_PRESET;
  if (!is_preset) write_cells(grid[1], 0, only_ones);
  slots[STATE] = (fm_binding){grid[0], .entry = "state", .boundaries = &m.boundaries};
  slots[NEXT] = (fm_binding){.grid = grid[1]};
  slots[GIVEN] = (fm_binding){grid[0], .entry = "given", .boundaries = &m.boundaries};
}

void clear_dense_scene(fm_grid **grid) {
  for (int k = 0; k < 2; k++) fm_grid_destroy(grid[k]);
  model_clear(&m);
}

fm_sparse *new_sparse_grid(grid_plan layout, int edge) {
  const uint32_t background = KEPT_VALUE;
  const fm_sparse_options options = {
      sizeof options, comm, &layout.cut, &layout.field, (const void *[]){&background, &background},
      .edge = edge};
  fm_sparse *grid;
  OK(fm_sparse_create(ctx, m.ndim, m.shape, entries, 2, &options, &grid));
  int64_t *points = malloc((size_t)m.cells * 3 * sizeof *points), count = 0;
  uint32_t *values = malloc((size_t)m.cells * 2 * sizeof *values);
  for (int64_t i = 0; fm_comm_rank(comm) == 0 && i < m.cells; i++) {
    if (!m.is_active[i]) continue;
    for (int64_t axis = m.ndim - 1, rest = i; axis >= 0; rest /= m.shape[axis--])
      points[count * m.ndim + axis] = rest % m.shape[axis];
    values[count] = m.entry[STATE][i];
    values[m.cells + count++] = m.entry[GIVEN][i];
  }
  const fm_view lists[] = {host_view(values, FM_U32, SHAPE(count, 1, 1)),
                           host_view(values + m.cells, FM_U32, SHAPE(count, 1, 1))};
  OK(fm_sparse_insert(grid, host_view(points, FM_I64, SHAPE(count, m.ndim)), lists));
  OK(fm_sparse_flush(grid, NULL));
  free(points);
  free(values);
  return grid;
}

void expect_sparse(fm_sparse *grid, fm_grid *dense) {
  OK(fm_sparse_to_grid(dense, grid));
  expect_entry(dense, STATE);
}

bool remove_corner(fm_sparse *grid) {
  const fm_box corner = {{0, 0, 0}, {5, 6, 7}};
  bool had_cells = false;
  OK(fm_sparse_remove_box(grid, corner));
  OK(fm_sparse_reclaim(grid));
  for (int64_t i = 0; i < m.cells; i++) {
    if (!box_holds(&corner,
                   LIST(i / m.shape[2] / m.shape[1], i / m.shape[2] % m.shape[1], i % m.shape[2])))
      continue;
    had_cells |= m.is_active[i];
    m.is_active[i] = false;
  }
  return had_cells;
}

void set_sparse_scene(grid_plan layout, int edge, fm_sparse **grid, fm_binding *slots) {
  for (int64_t i = 0; i < m.cells; i++) m.entry[NEXT][i] = KEPT_VALUE;
  grid[0] = new_sparse_grid(layout, edge);
  OK(fm_sparse_create_like(grid[0], NULL, 0, NULL, NULL, &grid[1]));
  slots[STATE] = (fm_binding){.sparse = grid[0], .entry = "state"};
  slots[NEXT] = (fm_binding){.sparse = grid[1], .entry = "state"};
  slots[GIVEN] = (fm_binding){.sparse = grid[0], .entry = "given"};
}

void clear_sparse_scene(fm_sparse **grid) {
  for (int k = 0; k < 2; k++) fm_sparse_destroy(grid[k]);
  model_clear(&m);
}
