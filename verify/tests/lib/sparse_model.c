/* Random sequences of changes to a sparse grid, against a dense model that every rank keeps whole.
 */
#include "lib/grids.h"
#include "lib/sparse_kernels.h"

#include <stdio.h>

enum { MOST_CELLS = 20000, MOST_POINTS = 60, MOST_BUFFERED = 8 * MOST_CELLS };

typedef struct cell {
  double a;
  int32_t b[2];
  bool is_active;
  int64_t number; /* of one that is buffered */
} cell;

static const fm_entry entries[] = {{.name = "a", .type = FM_F64},
                                   {.name = "b", .type = FM_I32, .rows = 2}};
static const cell background = {-3, {7, 9}, false, 0};

static struct {
  fm_sparse *grid;
  grid_plan plan;
  int ndim, buffered;
  int64_t shape[3], count;
  cell cells[MOST_CELLS], buffer[MOST_BUFFERED];
} m;

static void index_of(int64_t number, int64_t *index) {
  for (int axis = 2; axis >= 0; number /= m.shape[axis--]) index[axis] = number % m.shape[axis];
}

static fm_box random_box(void) {
  fm_box box;
  for (int axis = 0; axis < 3; axis++) {
    box.begin[axis] = random_below(m.shape[axis]);
    box.end[axis] = box.begin[axis] + 1 + random_below(m.shape[axis] - box.begin[axis]);
  }
  return box;
}

static void buffer(int64_t number, cell value) {
  value.number = number;
  value.is_active = true;
  m.buffer[m.buffered++] = value;
}

static void launch_inserts(void) {
  const fm_box box = random_box();
  const int salt = (int)random_below(1000);
  OK(fm_sparse_launch(&insert_speckles, m.grid, &box, &salt, sizeof salt));
  for (int64_t k = 0, index[3]; k < m.count; k++) {
    index_of(k, index);
    const int32_t p = speckle(index, salt);
    if (box_holds(&box, index) && p < 40) buffer(k, (cell){.a = p, .b = {p, 2 * p}});
  }
}

/* Half of the views are copied to where the context computes. */
static fm_view in_either_space(fm_view on_host) {
  if (random_below(2)) return on_host;
  const fm_view copy = new_array(on_host.type, on_host.ndim, on_host.extent);
  OK(fm_copy(ctx, copy, on_host));
  return copy;
}

/* Each rank in turn has some of the points, which come in clusters so that some repeat. */
static void change_points(bool inserts) {
  int32_t points[MOST_POINTS * 3], b[MOST_POINTS][2];
  double a[MOST_POINTS];
  int64_t count = 0, index[3], cluster = random_below(m.count);
  for (int rank = 0; rank < fm_comm_size(comm); rank++)
    for (int64_t left = random_below(MOST_POINTS); left > 0; left--) {
      const int64_t number = left % 2 ? random_below(m.count) : (cluster + left % 7) % m.count;
      const cell value = {.a = (double)random_below(99) - 20,
                          .b = {(int32_t)random_below(64), (int32_t)left}};
      if (inserts)
        buffer(number, value);
      else
        m.cells[number] = background;
      if (rank != fm_comm_rank(comm)) continue;
      index_of(number, index);
      for (int axis = 0; axis < m.ndim && axis < 3; axis++)
        points[count * m.ndim + axis] = (int32_t)index[axis];
      a[count] = value.a;
      memcpy(b[count++], value.b, sizeof value.b);
    }
  const fm_view list = in_either_space(host_view(points, FM_I32, SHAPE(count, m.ndim)));
  const fm_view values[] = {in_either_space(host_view(a, FM_F64, SHAPE(count, 1, 1))),
                            in_either_space(host_view(b, FM_I32, SHAPE(count, 2, 1)))};
  OK(inserts ? fm_sparse_insert(m.grid, list, values) : fm_sparse_remove(m.grid, list));
}

static void insert_mask(void) {
  const fm_box box = random_box();
  const bool gives = random_below(fm_comm_size(comm)) == fm_comm_rank(comm);
  uint8_t *mask = new_bytes(FM_SPACE_HOST, m.count), *next = mask;
  int64_t extent[3], index[3];
  for (int axis = 0; axis < 3; axis++) extent[axis] = gives * (box.end[axis] - box.begin[axis]);
  for (int64_t k = 0; k < m.count; k++) {
    index_of(k, index);
    if (box_holds(&box, index) && (*next++ = (uint8_t)random_below(2))) buffer(k, background);
  }
  OK(fm_sparse_insert_mask(m.grid, box.begin,
                           in_either_space(host_view(mask, FM_U8, m.ndim, extent))));
}

static double merged(fm_op op, double old, double given) {
  return op == FM_OP_SUM    ? old + given
         : op == FM_OP_MIN  ? fmin(old, given)
         : op == FM_OP_MAX  ? fmax(old, given)
         : op == FM_OP_OR   ? (int32_t)old | (int32_t)given
         : op == FM_OP_KEEP ? old
                            : given;
}

static void flush(void) {
  const fm_op ops[] = {(fm_op)(1 + random_below(FM_OP_KEEP)), (fm_op)(1 + random_below(FM_OP_OR))};
  OK(fm_sparse_flush(m.grid, ops));
  for (const cell *given = m.buffer; given < m.buffer + m.buffered; given++) {
    cell *c = &m.cells[given->number], old = *c;
    *c = *given;
    if (!old.is_active) continue;
    c->a = merged(ops[0], old.a, given->a);
    for (int k = 0; k < 2; k++) c->b[k] = (int32_t)merged(ops[1], old.b[k], given->b[k]);
  }
  m.buffered = 0;
}

static void remove_box(void) {
  const fm_box box = random_box();
  OK(fm_sparse_remove_box(m.grid, box));
  for (int64_t k = 0, index[3]; k < m.count; k++) {
    index_of(k, index);
    if (box_holds(&box, index)) m.cells[k] = background;
  }
}

static const cell *model_at(const int64_t *index) {
  int64_t number = 0;
  for (int axis = 0; axis < 3; axis++) {
    int64_t n = m.shape[axis], image = (index[axis] % n + n) % n;
    if (image != index[axis] && !m.plan.cut.periodic[axis]) return &background;
    number = number * n + image;
  }
  return &m.cells[number];
}

static fm_status expect_patch(void *with_ghosts, const fm_patch *patch) {
  const fm_box *box = *(bool *)with_ghosts ? &patch->with_ghosts : &patch->owned;
  int64_t count = 1, n = 0, index[3];
  for (int axis = 0; axis < 3; axis++) count *= box->end[axis] - box->begin[axis];
  int64_t *points = malloc((size_t)count * 3 * sizeof *points);
  cell *expected = calloc((size_t)count, sizeof *expected),
       *got = calloc((size_t)count, sizeof *got);
  for (index[0] = box->begin[0]; index[0] < box->end[0]; index[0]++)
    for (index[1] = box->begin[1]; index[1] < box->end[1]; index[1]++)
      for (index[2] = box->begin[2]; index[2] < box->end[2]; index[2]++, n++) {
        memcpy(points + n * m.ndim, index, (size_t)m.ndim * sizeof *index);
        expected[n] = *model_at(index);
      }
  fm_view a = host_view(&got->a, FM_F64, SHAPE(count, 1, 1)),
          b = host_view(got->b, FM_I32, SHAPE(count, 2, 1)),
          found = host_view(&got->is_active, FM_U8, SHAPE(count)),
          list = host_view(points, FM_I64, SHAPE(count, m.ndim));
  a.stride[0] = b.stride[0] = found.stride[0] = sizeof *got;
  OK(fm_sparse_lookup(m.grid, 0, list, a, &found));
  OK(fm_sparse_lookup(m.grid, 1, list, b, NULL));
  for (int64_t k = 0; k < count; k++)
    assert_true(got[k].is_active == expected[k].is_active && got[k].a == expected[k].a &&
                got[k].b[0] == expected[k].b[0] && got[k].b[1] == expected[k].b[1]);
  free(points);
  free(expected);
  free(got);
  return FM_OK;
}

static void expect_model(bool with_ghosts) {
  int64_t cells;
  OK(fm_decomposition_each_owned(fm_sparse_decomposition(m.grid), fm_comm_rank(comm), expect_patch,
                                 &with_ghosts));
  OK(fm_sparse_total(m.grid, NULL, &cells, NULL));
  for (int64_t k = 0; k < m.count; k++) cells -= m.cells[k].is_active;
  assert_int_equal(cells, 0);
}

static void exchange_values(void) {
  fm_exchange *get;
  OK(fm_sparse_plan_get(m.grid, NULL, &get));
  OK(fm_sparse_launch(&add_to_active, m.grid, NULL, &(int){3}, sizeof(int)));
  for (int64_t k = 0; k < m.count; k++) m.cells[k].a += 3 * m.cells[k].is_active;
  OK(fm_exchange_run(get));
  fm_exchange_destroy(get);
}

/* An empty grid of the model's shape, with all else at random. */
static void start_grid(void) {
  const int edge = 2 << random_below(m.ndim == 3 ? 3 : m.ndim == 2 ? 5 : 9);
  m.plan = plan_of(0, false, 1 + (int)random_below(4));
  m.plan.entries = entries;
  m.plan.entry_count = 2;
  m.plan.field.layout = (fm_layout)random_below(3);
  for (int axis = 0; axis < m.ndim; axis++) {
    m.plan.cut.ghost[axis] = random_below(1 + (edge < 8 ? edge : 8));
    m.plan.cut.periodic[axis] = (int)random_below(2);
  }
  fm_sparse_options options = {.size = sizeof options,
                               .comm = comm,
                               .decomposition = &m.plan.cut,
                               .field = &m.plan.field,
                               .edge = edge,
                               .background = (const void *[]){&background.a, background.b}};
  OK(fm_sparse_create(ctx, m.ndim, m.shape, entries, 2, &options, &m.grid));
}

static void start(int ndim) {
  m.ndim = ndim;
  m.count = 1;
  m.buffered = 0;
  for (int axis = 0; axis < 3; axis++)
    m.count *= m.shape[axis] = axis >= ndim ? 1
                                            : 1 + random_below(ndim == 1   ? 400
                                                               : ndim == 2 ? 60
                                                                           : 22);
  for (int64_t k = 0; k < m.count; k++) m.cells[k] = background;
  start_grid();
}

static void take_step(void) {
  enum { LAUNCH, POINTS, MASK, FLUSH, REMOVE, REMOVE_BOX, RECLAIM, GET, VALUES, REBALANCE, STEPS };
  const int64_t step = m.buffered > MOST_BUFFERED - MOST_CELLS ? FLUSH : random_below(STEPS);
  if (step == LAUNCH) launch_inserts();
  if (step == POINTS || step == REMOVE) change_points(step == POINTS);
  if (step == MASK) insert_mask();
  if (step == FLUSH || step == REBALANCE) flush();
  if (step == REMOVE_BOX) remove_box();
  if (step == RECLAIM) OK(fm_sparse_reclaim(m.grid));
  if (step == GET) OK(fm_sparse_ghost_get(m.grid, NULL));
  if (step == VALUES) exchange_values();
  if (step == REBALANCE) OK(fm_sparse_rebalance(m.grid));
  expect_model(step == GET || step == VALUES);
}

TEST(random_sequences_follow_the_model) {
  for (int round = 0; round < 18; round++) {
    start(round % 3 + 1);
    for (int step = 0; step < 30; step++) take_step();
    fm_sparse_destroy(m.grid);
  }
}

static void start_filled(int ndim) {
  start(ndim);
  launch_inserts();
  change_points(true);
  flush();
}

TEST(a_trip_through_a_dense_grid_keeps_the_cells) {
  for (int ndim = 1; ndim <= 3; ndim++) {
    start_filled(ndim);
    fm_grid *dense = new_grid(m.plan, m.ndim, m.shape);
    OK(fm_sparse_to_grid(dense, m.grid));
    for (int mask = -1; mask <= 0; mask++) {
      fm_sparse_destroy(m.grid);
      start_grid();
      OK(fm_sparse_from_grid(m.grid, dense, mask));
      OK(fm_sparse_flush(m.grid, NULL));
      for (cell *c = m.cells; mask == 0 && c < m.cells + m.count; c++)
        if (!(c->is_active = c->a != 0)) *c = background;
      expect_model(false);
    }
    fm_grid_destroy(dense);
    fm_sparse_destroy(m.grid);
  }
}

TEST(saved_cells_load_on_another_decomposition_and_on_one_rank) {
  char paths[3][96];
  const char *folder = shared_folder();
  for (int k = 0; k < 3; k++) snprintf(paths[k], sizeof *paths, "%s/%d.npy", folder, k);
  for (int ndim = 1; ndim <= 3; ndim++) {
    start_filled(ndim);
    OK(fm_sparse_save(m.grid, paths[0], (const char *[]){paths[1], paths[2]}));
    fm_sparse_destroy(m.grid);
    fm_comm *all = comm;
    for (int alone = 0; alone < 2; alone++) {
      comm = alone ? NULL : all;
      start_grid();
      OK(fm_sparse_load(m.grid, paths[0], (const char *[]){paths[1], paths[2]}));
      OK(fm_sparse_flush(m.grid, NULL));
      expect_model(false);
      fm_sparse_destroy(m.grid);
    }
    comm = all;
  }
  remove_shared_folder(3);
}

GROUP(sparse_model, CASE(random_sequences_follow_the_model),
      CASE(a_trip_through_a_dense_grid_keeps_the_cells),
      CASE(saved_cells_load_on_another_decomposition_and_on_one_rank))
