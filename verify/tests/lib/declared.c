/* Kernels that declare their slots: their plans, their reductions, and what is refused. */
#include "lib/declared_kernels.h"
#include "lib/fields.h"
#include "lib/grids.h"
#include "lib/stepping_kernels.h"

static fm_field *new_particles(fm_type type, fm_field_options layout, int64_t count) {
  const fm_entry entries[] = {
      {"x", type, 3, 1, 0}, {"v", type, 3, 1, 0}, {"mark", FM_I16, 1, 1, 0}};
  fm_field *field = new_field(entries, 3, layout, count);
  for (int k = 0; k < 3; k++)
    OK(fm_convert(ctx, entry_of(field, k), new_array(FM_I32, SHAPE(count, k < 2 ? 3 : 1, 1))));
  return field;
}

static void expect_drift(fm_type type, fm_field_options layout, int64_t count) {
  fm_field *field = new_particles(type, layout, count);
  fm_view scale, least = new_array(FM_F32, SHAPE(1));
  OK(fm_view_slice(new_array(FM_F64, SHAPE(2)), 0, 1, 2, &scale));
  const fm_binding slots[] = {[POSITION] = {.field = field, .entry = "x"},
                              [VELOCITY] = {.field = field, .entry = "v"},
                              [MARK] = {.field = field, .entry = "mark"},
                              [SCALE] = {.view = scale},
                              [LEAST] = {.view = least}};
  fm_plan *plan;
  fm_scalar total;
  OK(fm_plan_create(ctx, &drift, slots, LEAST + 1,
                    &(fm_plan_options){sizeof(fm_plan_options), .comm = comm}, &plan));
  OK(fm_plan_launch(plan, NULL, 0));
  OK(fm_plan_fetch(plan, TOTAL, &total));
  const double *positions = values_of(entry_of(field, 0)), *marks = values_of(entry_of(field, 2));
  double sum = 0;
  for (int64_t k = 0; k < 3 * count; k++) {
    sum += positions[k];
    assert_true(positions[k] == (double)(k * (k % 3 + 2)));
  }
  for (int64_t i = 0; i < count; i++) assert_true(marks[i] == (int16_t)(i % 2 ? i % 100 : i));
  assert_true(total.f == sum * fm_comm_size(comm));
  assert_true(*values_of(least) == (count ? 0 : INFINITY));
  fm_plan_destroy(plan);
  fm_field_destroy(field);
}

TEST(one_body_serves_both_precisions_and_every_layout_and_reduces_over_ranks) {
  EACH_LAYOUT(layout)
  for (int k = 0; k < 4; k++)
    expect_drift(k % 2 ? FM_F64 : FM_F32, IN_LAYOUT(layout), LIST(9004, 9001, 1, 0)[k]);
  if (!comm)
    expect_drift(FM_F32, (fm_field_options){sizeof(fm_field_options), .layout = FM_LAYOUT_SOA},
                 (1 << 20) + 3);
}

static void expect_summary(fm_layout layout, bool is_plain, const char *on_gpu,
                           const char *on_host) {
  fm_field *field =
      new_particles(FM_F32, (fm_field_options){sizeof(fm_field_options), .layout = layout}, 64);
  const fm_binding slots[] = {{.field = field, .entry = "x"},
                              {.field = field, .entry = "v"},
                              {.field = field, .entry = "mark"},
                              {.view = new_array(FM_F64, SHAPE(1))}};
  fm_plan *plan;
  OK(fm_plan_create(ctx, &drift, slots, 4,
                    &(fm_plan_options){sizeof(fm_plan_options), .is_plain = is_plain}, &plan));
  const char *summary = fm_plan_summary(plan);
  if (!strstr(summary, fm_context_backend(ctx) == FM_BACKEND_CUDA ? on_gpu : on_host))
    fail_msg("%s", summary);
  fm_plan_destroy(plan);
  fm_field_destroy(field);
}

TEST(a_plan_says_which_frame_it_chose_and_why) {
  expect_summary(FM_LAYOUT_SOA, false, "vector: the slots are contiguous", "in place");
  expect_summary(FM_LAYOUT_SOA, true, "scalar: the options ask for it", "in place");
  expect_summary(FM_LAYOUT_AOS, false,
                 "staged records: the scalars of a component are not adjacent", "it is staged");
}

TEST(a_declared_row_kernel_reads_short_and_long_rows) {
  enum { ROWS = 700 };
  int64_t starts[ROWS + 1] = {0};
  for (int i = 0; i < ROWS; i++) starts[i + 1] = starts[i] + (i == 333 ? 2000 : random_below(9));
  fm_view placed = new_array(FM_I64, SHAPE(ROWS + 1)), sums = new_array(FM_F64, SHAPE(ROWS));
  OK(fm_copy(ctx, placed, host_view(starts, FM_I64, SHAPE(ROWS + 1))));
  fm_rows_view table;
  OK(fm_rows_wrap(ctx, new_array(FM_F64, SHAPE(starts[ROWS])), &placed, NULL, &table));
  OK(fm_rows_launch(ctx, &sum_row, &table, 1, &sums, 1, NULL, 0));
  const double *actual = values_of(sums);
  for (int i = 0; i < ROWS; i++)
    assert_true(2 * actual[i] ==
                (double)((starts[i + 1] - starts[i]) * (starts[i + 1] + starts[i] - 1)));
  table.type = FM_I64;
  REFUSED(fm_rows_launch(ctx, &sum_row, &table, 1, &sums, 1, NULL, 0),
          "table 0 as f64, but it holds i64");
}

TEST(kernels_compile_in_cpp_and_cuda_files) {
  fm_view view = new_array(FM_F32, SHAPE(8));
  double expected = 2 * 7;
  OK(fm_launch(ctx, &double_in_cpp, 8, &view, 1, NULL, 0));
#ifdef FM_KERNELS_HAVE_CUDA
  OK(fm_launch(ctx, &double_in_cuda, 8, &view, 1, NULL, 0));
  expected *= 2;
#endif
  assert_true(values_of(view)[7] == expected);
}

TEST(an_access_outside_the_declaration_is_a_fault) {
  const struct {
    misuse how;
    const char *words;
  } rows[] = {{{.slot = 2}, "slot 2 in a way that it does not declare"},
              {{.writes = true}, "slot 0, which is read-only"},
              {{.is_integer = true}, "slot 0 as i32"},
              {{.row = 2}, "the component (2, 0) of slot 0"},
              {{.offset = 1}, "the offset (0, 0, 1)"},
              {{.slot = 1, .offset = -1, .writes = true}, "slot 1 at the offset (0, 0, -1)"}};
  const fm_view views[] = {new_array(FM_F32, SHAPE(4, 2)), new_array(FM_F32, SHAPE(4))};
  for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
    fm_context *own = new_context(NULL);
    OK(fm_launch(own, &break_declaration, 4, views, 2, &rows[k].how, sizeof(misuse)));
    FAILS(fm_context_sync(own), FM_ERROR_DEVICE, rows[k].words);
    fm_context_destroy(own);
    for (int i = 0; i < 8; i++) assert_true(values_of(*views)[i] == i);
  }
}

TEST(views_that_do_not_fit_the_declarations_are_refused) {
  const fm_view pairs = new_array(FM_F32, SHAPE(4, 2)), singles = new_array(FM_F32, SHAPE(4));
  fm_view column;
  OK(fm_view_index(pairs, 1, 1, &column));
  const struct {
    fm_view views[2];
    int count, elements;
    const char *words;
  } rows[] = {{{new_array(FM_I32, SHAPE(4, 2)), singles}, 2, 4, "slot 0 as f32, but it holds i32"},
              {{singles, singles}, 2, 4, "slot 0 as 2x1, but it has 1 rows"},
              {{pairs}, 1, 4, "declares slot 1, but nothing is bound"},
              {{pairs, fm_view_read_only(singles)}, 2, 4, "writes slot 1, which is read-only"},
              {{pairs, singles}, 2, 5, "slot 0 has 4 elements, and the launch takes 5"},
              {{pairs, column}, 2, 4, "slot 1, which overlaps slot 0"}};
  for (size_t k = 0; k < sizeof rows / sizeof *rows; k++)
    REFUSED(fm_launch(ctx, &break_declaration, rows[k].elements, rows[k].views, rows[k].count,
                      &(misuse){0}, sizeof(misuse)),
            rows[k].words);
}

static fm_status try_plan(const fm_body *kernel, const fm_binding *slots, fm_cells cells) {
  fm_plan *plan;
  FM_TRY(fm_plan_create(ctx, kernel, slots, 3,
                        &(fm_plan_options){sizeof(fm_plan_options), .cells = cells}, &plan));
  const fm_status status = fm_plan_step(plan, 1, &(uint32_t){0}, sizeof(uint32_t), NULL);
  fm_plan_destroy(plan);
  return status;
}

TEST(grids_that_do_not_fit_the_declarations_are_refused) {
  grid_plan plan = plan_of(1, true, 1);
  plan.entries = (fm_entry[]){{"a", FM_U32, 1, 1, 0},
                              {"b", FM_U32, 1, 1, 0},
                              {"c", FM_U32, 1, 1, 0},
                              {"d", FM_F32, 1, 1, 0}};
  plan.entry_count = 4;
  fm_grid *grid = new_grid(plan, SHAPE(16, 16));
  fm_binding slots[] = {{grid, .entry = "a"}, {grid, .entry = "b"}, {grid, .entry = "c"}};
  OK(try_plan(&churn_box, slots, FM_CELLS_OWNED));
  REFUSED(try_plan(&churn_line, slots, FM_CELLS_OWNED),
          "reaches 2 cells along axis 1, beyond the ghost width of 1");
  REFUSED(try_plan(&churn_star, slots, FM_CELLS_OWNED), "on 3 axes, but the grid has 2");
  REFUSED(try_plan(&churn_box, slots, FM_CELLS_WITH_GHOSTS), "cannot compute ghosts");
  REFUSED(try_plan(&churn_box, slots, FM_CELLS_RIM), "steps take all owned cells");
  REFUSED(try_plan(&drift, slots, FM_CELLS_OWNED), "drift runs over elements");
  slots[NEXT].boundaries = &(fm_boundaries){{{{FM_BOUNDARY_CONSTANT, 7}}}};
  REFUSED(try_plan(&churn_box, slots, FM_CELLS_OWNED), "give its boundaries to the input");
  slots[NEXT].boundaries = NULL;
  const char *const wrong[][2] = {
      {"b", "slot 1 ('b'), which overlaps slot 2 ('b'), an input that it reads at a distance"},
      {"d", "slot 2 ('d') as u32, but it holds f32"},
      {"e", "no entry 'e'; the field has 'a', 'b', 'c', 'd' (slot 2)"},
      {NULL, "the entry needs a name"}};
  for (size_t k = 0; k < sizeof wrong / sizeof *wrong; k++) {
    slots[GIVEN].entry = wrong[k][0];
    REFUSED(try_plan(&churn_box, slots, FM_CELLS_OWNED), wrong[k][1]);
  }
  slots[GIVEN] = (fm_binding){.view = new_array(FM_U32, SHAPE(9))};
  REFUSED(try_plan(&churn_box, slots, FM_CELLS_OWNED), "must be bound to a grid");
  fm_grid_destroy(grid);
}

TEST(a_kernel_from_other_headers_is_refused) {
  fm_body stale = double_in_cpp;
  const fm_view view = new_array(FM_F32, SHAPE(8));
  stale.version--;
  REFUSED(fm_launch(ctx, &stale, 8, &view, 1, NULL, 0), "compile its file again");
}

GROUP(declared, CASE(one_body_serves_both_precisions_and_every_layout_and_reduces_over_ranks),
      CASE(a_plan_says_which_frame_it_chose_and_why),
      CASE(a_declared_row_kernel_reads_short_and_long_rows),
      CASE(kernels_compile_in_cpp_and_cuda_files),
      CASE(an_access_outside_the_declaration_is_a_fault),
      CASE(views_that_do_not_fit_the_declarations_are_refused),
      CASE(grids_that_do_not_fit_the_declarations_are_refused),
      CASE(a_kernel_from_other_headers_is_refused))
