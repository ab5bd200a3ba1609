#include "lib/stepping_model.h"

const fm_cell_kernel *model_kernel(const model *m) {
  return m->ndim == 3 ? &churn_star : m->ndim == 2 ? &churn_box : &churn_line;
}

int model_reach(const model *m) {
  return m->ndim == 1 ? 2 : 1;
}

int64_t model_position(const model *m, const int64_t *index) {
  return (index[0] * m->shape[1] + index[1]) * m->shape[2] + index[2];
}

void model_start(model *m, bool is_sparse) {
  for (int axis = m->ndim; axis < 3; axis++) m->shape[axis] = 1;
  m->salt = SALT;
  m->cells = m->shape[0] * m->shape[1] * m->shape[2];
  for (int k = 0; k <= GIVEN; k++) {
    m->entry[k] = malloc((size_t)m->cells * sizeof **m->entry);
    random_bytes(m->entry[k], m->cells * (int64_t)sizeof **m->entry);
  }
  m->is_active = is_sparse ? malloc((size_t)m->cells) : NULL;
  const int64_t gaps = random_below(3) * 20;
  for (int64_t i = 0; is_sparse && i < m->cells; i++)
    m->is_active[i] = i / 700 % 5 != 4 && random_below(100) >= gaps;
}

void model_clear(model *m) {
  for (int k = 0; k <= GIVEN; k++) free(m->entry[k]);
  free(m->is_active);
}

static uint32_t value_at(const model *m, int slot, const int64_t *cell, int i, int j, int k) {
  int64_t index[] = {cell[0] + i, cell[1] + j, cell[2] + k};
  bool is_kept = false;
  for (int axis = m->ndim - 1; axis >= 0; axis--) {
    const int64_t n = m->shape[axis], at = index[axis];
    const fm_boundary face = m->boundaries.face[axis][at >= n];
    if (at >= 0 && at < n) continue;
    if (m->periodic[axis])
      index[axis] = (at % n + n) % n;
    else if (face.kind == FM_BOUNDARY_CONSTANT)
      return (uint32_t)face.value;
    else if (face.kind == FM_BOUNDARY_MIRROR)
      index[axis] = at < 0 ? -1 - at : 2 * n - 1 - at;
    else
      is_kept = true;
  }
  if (is_kept) return KEPT_VALUE;
  const int64_t position = model_position(m, index);
  return m->is_active && !m->is_active[position] ? KEPT_VALUE : m->entry[slot][position];
}

static uint32_t next_of(const model *m, const int64_t *cell) {
  const uint32_t given = value_at(m, GIVEN, cell, 0, 0, 0),
                 before = value_at(m, NEXT, cell, 0, 0, 0);
  uint32_t next = scramble_place(m->salt, cell);
  if (m->ndim == 1 && given % 2 == 0) return before;
  if (m->ndim != 2) next = scramble(next, m->ndim == 1 ? before : given);
  for (int k = -2; m->ndim == 1 && k <= 2; k++)
    next = scramble(next, value_at(m, STATE, cell, k, 0, 0));
  for (int k = 0; m->ndim == 2 && k < 18; k++)
    next = scramble(next, value_at(m, k % 2 ? GIVEN : STATE, cell, k / 6 - 1, k / 2 % 3 - 1, 0));
  for (int k = 0; m->ndim == 3 && k < 9; k++) {
    const int side = k / 3 - 1, axis = k % 3;
    next = scramble(
        next, value_at(m, STATE, cell, side * (axis == 0), side * (axis == 1), side * (axis == 2)));
  }
  return next;
}

void model_step(model *m, int steps) {
  for (; steps > 0; steps--) {
    m->sum = m->most = 0;
    for (int64_t i = 0; i < m->cells; i++) {
      if (m->is_active && !m->is_active[i]) continue;
      const int64_t cell[] = {i / m->shape[2] / m->shape[1], i / m->shape[2] % m->shape[1],
                              i % m->shape[2]};
      const uint32_t next = m->entry[NEXT][i] = next_of(m, cell);
      m->sum += next;
      if (next > m->most) m->most = next;
    }
    uint32_t *state = m->entry[STATE];
    m->entry[STATE] = m->entry[NEXT];
    m->entry[NEXT] = state;
  }
}
