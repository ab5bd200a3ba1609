/* The planner of distributed grids, alone, against a model that looks at one cell at a time. */
#include "fixture.h"

enum { AXES = FM_MAX_GRID_DIMS, MOST_PATCHES = 512, MOST_CELLS = 32768 };

#define OPTIONS(...) (&(fm_decomposition_options){sizeof(fm_decomposition_options), __VA_ARGS__})

static fm_patch patch_of(const fm_decomposition *d, int64_t number) {
  fm_patch patch;
  OK(fm_decomposition_patch(d, number, &patch));
  return patch;
}

static int64_t cells_in(fm_box box) {
  return (box.end[0] - box.begin[0]) * (box.end[1] - box.begin[1]) * (box.end[2] - box.begin[2]);
}

static void cell_at(fm_box box, int64_t position, int64_t *cell) {
  for (int axis = AXES - 1; axis >= 0; axis--) {
    int64_t extent = box.end[axis] - box.begin[axis];
    cell[axis] = box.begin[axis] + position % extent;
    position /= extent;
  }
}

/* -1 if the cell is outside. */
static int64_t position_in(fm_box box, const int64_t *cell) {
  int64_t position = 0;
  for (int axis = 0; axis < AXES; axis++) {
    if (cell[axis] < box.begin[axis] || cell[axis] >= box.end[axis]) return -1;
    position = position * (box.end[axis] - box.begin[axis]) + cell[axis] - box.begin[axis];
  }
  return position;
}

typedef struct model {
  fm_box whole;
  const fm_decomposition_options *options;
  int64_t owner[MOST_CELLS];
  int filled[MOST_CELLS];
  uint64_t messages[2][MOST_PATCHES][MOST_PATCHES]; /* a hash of each pair's regions, in order */
  int side, rank;
} model;

static fm_status claim_cells(void *user, const fm_patch *patch) {
  model *m = user;
  assert_true(patch->rank == m->rank && cells_in(patch->owned) > 0);
  for (int64_t k = 0, cell[AXES]; k < cells_in(patch->owned); k++) {
    cell_at(patch->owned, k, cell);
    int64_t position = position_in(m->whole, cell);
    assert_true(position >= 0 && m->owner[position] == -1);
    m->owner[position] = patch->number;
  }
  return FM_OK;
}

static void wrap(const model *m, int64_t *cell) {
  for (int axis = 0; axis < AXES; axis++)
    if (m->options->periodic[axis])
      cell[axis] = (cell[axis] % m->whole.end[axis] + m->whole.end[axis]) % m->whole.end[axis];
}

static fm_status take_region(void *user, const fm_ghost_region *region) {
  model *m = user;
  uint64_t *message = &m->messages[m->side][region->to.number][region->from.number];
  for (int64_t k = 0, ghost[AXES], source[AXES]; k < cells_in(region->ghosts); k++) {
    cell_at(region->ghosts, k, ghost);
    cell_at(region->source, k, source);
    int64_t position = position_in(region->to.with_ghosts, ghost);
    wrap(m, ghost);
    assert_true(position >= 0 && memcmp(ghost, source, sizeof ghost) == 0 &&
                position_in(region->from.owned, source) >= 0);
    *message = *message * 1000003 + (uint64_t)position + 1;
    m->filled[position] += m->side == 0;
  }
  return FM_OK;
}

static void check_ghosts(const fm_decomposition *d, model *m, fm_patch patch,
                         fm_ghost_reach reach) {
  memset(m->filled, 0, (size_t)cells_in(patch.with_ghosts) * sizeof *m->filled);
  for (m->side = 0; m->side < 2; m->side++)
    OK((m->side ? fm_decomposition_each_outgoing
                : fm_decomposition_each_incoming)(d, patch.number, reach, take_region, m));
  for (int64_t k = 0, cell[AXES]; k < cells_in(patch.with_ghosts); k++) {
    cell_at(patch.with_ghosts, k, cell);
    int outside = 0;
    for (int axis = 0; axis < AXES; axis++)
      outside += cell[axis] < patch.owned.begin[axis] || cell[axis] >= patch.owned.end[axis];
    wrap(m, cell);
    assert_int_equal(m->filled[k], outside > 0 && (reach == FM_GHOST_ALL || outside == 1) &&
                                       position_in(m->whole, cell) >= 0);
  }
}

/* Every cell has one owner, every ghost its image once, and both ends agree on each message. */
static void check_all(int ndim, const int64_t *shape, int ranks,
                      const fm_decomposition_options *options) {
  static model m;
  fm_decomposition *d;
  OK(fm_decomposition_create(ndim, shape, ranks, options, &d));
  int64_t count = fm_decomposition_count(d);
  assert_in_range(count, 1, MOST_PATCHES);
  m.options = options;
  for (int axis = 0; axis < AXES; axis++) m.whole.end[axis] = axis < ndim ? shape[axis] : 1;
  for (int64_t k = 0; k < cells_in(m.whole); k++) m.owner[k] = -1;
  for (m.rank = 0; m.rank < ranks; m.rank++)
    OK(fm_decomposition_each_owned(d, m.rank, claim_cells, &m));
  for (int64_t k = 0; k < cells_in(m.whole); k++) assert_true(m.owner[k] >= 0);
  for (fm_ghost_reach reach = FM_GHOST_ALL; reach <= FM_GHOST_FACES; reach++)
    for (int64_t number = 0; number < count; number++)
      check_ghosts(d, &m, patch_of(d, number), reach);
  for (int64_t to = 0; to < count; to++)
    assert_true(memcmp(m.messages[0][to], m.messages[1][to], sizeof m.messages[0][to]) == 0);
  fm_decomposition_destroy(d);
}

/* Cuts random boxes in two until there are `count`, or it has tried often enough. */
static int64_t cut_at_random(fm_box *boxes, int64_t count) {
  int64_t made = 1;
  for (int64_t tries = 0; made < count && tries < 20 * count; tries++) {
    fm_box *box = &boxes[random_below(made)];
    int64_t axis = random_below(AXES), extent = box->end[axis] - box->begin[axis];
    if (extent < 2) continue;
    boxes[made] = *box;
    boxes[made++].begin[axis] = box->end[axis] = box->begin[axis] + 1 + random_below(extent - 1);
  }
  return made;
}

TEST(ghosts_wider_than_the_period_and_corners_get_their_images) {
  check_all(SHAPE(64, 1, 1), 4, OPTIONS(.ghost = {2, 2, 2}, .periodic = {1, 1, 1}));
  check_all(SHAPE(8, 8, 8), 8, OPTIONS(.ghost = {4, 4, 4}, .periodic = {1, 1, 1}));
  check_all(SHAPE(3), 5, OPTIONS(.ghost = {7}, .periodic = {1}));
}

TEST(random_decompositions_match_the_model) {
  fm_box boxes[30];
  int owners[30];
  for (int round = 0; round < 300; round++) {
    int ndim = 1 + (int)random_below(3), ranks = 1 + (int)random_below(13);
    fm_decomposition_options options = {sizeof options, (fm_split)(round % 5), (int)random_below(5),
                                        .boxes = boxes, .owners = owners};
    boxes[0] = (fm_box){.end = {1, 1, 1}};
    for (int axis = 0; axis < ndim; axis++) {
      boxes[0].end[axis] = 1 + random_below(9);
      options.counts[axis] = 1 + random_below(boxes[0].end[axis]) / 2;
      options.ghost[axis] = random_below(4);
      options.periodic[axis] = (int)random_below(2);
    }
    const fm_box whole = boxes[0];
    options.box_count = cut_at_random(boxes, 1 + random_below(30));
    for (int k = 0; k < options.box_count; k++) owners[k] = (int)random_below(ranks);
    check_all(ndim, whole.end, ranks, &options);
  }
}

TEST(a_split_has_the_least_surface_that_its_kind_allows) {
  const struct {
    int64_t shape[AXES];
    int ranks;
    const fm_decomposition_options *options;
    int64_t first_patch[AXES], count;
  } rows[] = {
      {{64, 64, 64}, 8, NULL, {32, 32, 32}, 8},
      {{64, 64, 64}, 2, NULL, {32, 64, 64}, 2},
      {{16, 16, 1024}, 8, NULL, {16, 16, 128}, 8},
      {{64, 64, 64}, 4, OPTIONS(.ghost = {4, 1, 1}), {64, 32, 32}, 4},
      {{64, 64, 64}, 8, OPTIONS(.split = FM_SPLIT_SLABS, .patches_per_rank = 2), {4, 64, 64}, 16},
      {{64, 64, 64}, 8, OPTIONS(.split = FM_SPLIT_PENCILS), {16, 32, 64}, 8},
      {{512, 512, 512}, 1, OPTIONS(.patches_per_rank = 64), {128, 128, 128}, 64},
      {{3, 1, 1}, 5, NULL, {1, 1, 1}, 3},
      {{4, 4, 1}, 7, NULL, {1, 2, 1}, 6}};
  for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
    fm_decomposition *d;
    OK(fm_decomposition_create(AXES, rows[k].shape, rows[k].ranks, rows[k].options, &d));
    assert_int_equal(fm_decomposition_count(d), rows[k].count);
    assert_memory_equal(patch_of(d, 0).owned.end, rows[k].first_patch, sizeof rows[k].first_patch);
    fm_decomposition_destroy(d);
  }
}

static fm_status count_patch(void *count, const fm_patch *patch) {
  (void)patch;
  ++*(int64_t *)count;
  return FM_OK;
}

static fm_status count_ghosts(void *count, const fm_ghost_region *region) {
  *(int64_t *)count += cells_in(region->ghosts);
  return FM_OK;
}

TEST(a_hundred_thousand_patches_are_planned_as_a_lattice_and_as_boxes) {
  enum { PATCHES = 100000, RANKS = 12500 };
  fm_decomposition_options options = *OPTIONS(.patches_per_rank = 8, .ghost = {1, 1, 1},
                                              .periodic = {1, 1, 1}, .box_count = PATCHES);
  fm_box *boxes = new_bytes(FM_SPACE_HOST, PATCHES * sizeof *boxes);
  int *owners = new_bytes(FM_SPACE_HOST, PATCHES * sizeof *owners);
  options.boxes = boxes;
  options.owners = owners;
  for (int round = 0; round < 2; round++, options.split = FM_SPLIT_BOXES) {
    fm_decomposition *d;
    int64_t owned = 0, met = 0;
    OK(fm_decomposition_create(SHAPE(4001, 4002, 4003), RANKS, &options, &d));
    OK(fm_decomposition_each_owned(d, RANKS - 1, count_patch, &owned));
    OK(fm_decomposition_each_in(d, (fm_box){{-5, -5, -5}, {1, 1, 1}}, count_patch, &met));
    assert_true(fm_decomposition_count(d) == PATCHES && owned == 8 && met == 1);
    for (int64_t k = 0; k < PATCHES; k++) {
      fm_patch patch = patch_of(d, k);
      int64_t ghosts = 0;
      OK(fm_decomposition_each_incoming(d, k, FM_GHOST_ALL, count_ghosts, &ghosts));
      assert_int_equal(ghosts, cells_in(patch.with_ghosts) - cells_in(patch.owned));
      boxes[k * 7 % PATCHES] = patch.owned;
      owners[k * 7 % PATCHES] = patch.rank;
    }
    fm_decomposition_destroy(d);
  }
}

TEST(bad_splits_are_refused_and_an_empty_shape_has_no_patches) {
  fm_decomposition *d;
  const int owners[] = {0, 1};
#define BOXES(...)                                                                                 \
  OPTIONS(.split = FM_SPLIT_BOXES, .boxes = (fm_box[]){__VA_ARGS__}, .owners = owners,             \
          .box_count = 2)
  REFUSED(fm_decomposition_create(SHAPE(9), 2, BOXES({{0}, {5}}, {{4}, {8}}), &d),
          "boxes 0 and 1 share a cell");
  REFUSED(fm_decomposition_create(SHAPE(9), 2, BOXES({{0}, {4}}, {{5}, {9}}), &d),
          "hold 8 of the 9 cells");
  REFUSED(fm_decomposition_create(SHAPE(9), 2, BOXES({{0}, {4}}, {{4}, {10}}), &d),
          "box 1 is [4, 10) on axis 0");
  REFUSED(fm_decomposition_create(SHAPE(9), 1, BOXES({{0}, {4}}, {{4}, {9}}), &d),
          "owner 1, among 1 ranks");
  REFUSED(
      fm_decomposition_create(SHAPE(9), 1, OPTIONS(.split = FM_SPLIT_COUNTS, .counts = {10}), &d),
      "10 patches along axis 0");
  REFUSED(fm_decomposition_create(SHAPE(9), 1, OPTIONS(.ghost = {-1}), &d), "ghost width -1");
  REFUSED(fm_decomposition_create(SHAPE(1 << 30, 1 << 30), 1, NULL, &d), "2^58");
  int64_t met = 0;
  OK(fm_decomposition_create(SHAPE(3, 0), 2, NULL, &d));
  OK(fm_decomposition_each_owned(d, 0, count_patch, &met));
  assert_true(met == 0 && fm_decomposition_count(d) == 0);
  fm_decomposition_destroy(d);
}

GROUP(decomposition, CASE(ghosts_wider_than_the_period_and_corners_get_their_images),
      CASE(random_decompositions_match_the_model),
      CASE(a_split_has_the_least_surface_that_its_kind_allows),
      CASE(a_hundred_thousand_patches_are_planned_as_a_lattice_and_as_boxes),
      CASE(bad_splits_are_refused_and_an_empty_shape_has_no_patches))
