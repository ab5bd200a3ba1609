/* Which cases are chosen, and where they run. */
#include "fixture.h"

#include "catalogue.h"
#include "cli/expand.h"
#include "describe/case.h"

#include <stdio.h>

static fmb_selection cover(const fm_kernel *kernel) {
  static const fmb_machine lone = {.world.all.size = 1, .has_gpu = true};
  fmb_selection selection = {0};
  OK(fmb_expand(&(fmb_request){.machine = &lone,
                               .kernel = &(fm_checked_kernel){kernel, NULL},
                               .covers = true},
                &selection));
  return selection;
}

static fmk_values *awkward_values(const fm_kernel *kernel, int position) {
  fm_axis axis = fmk_axis_at(kernel, position);
  fmk_values *values = new_bytes(FM_SPACE_HOST, sizeof *values);
  OK(fmk_values_parse(&axis, axis.awkward ? axis.awkward : "all", values));
  return values;
}

static bool holds(const fmb_selection *selection, int a, const char *first, int b,
                  const char *second) {
  for (const fmb_item *item = selection->items; item < selection->items + selection->count; item++)
    if (item->c.value[a] == first && item->c.value[b] == second) return true;
  return false;
}

TEST(every_kernel_has_a_reference_and_every_awkward_value_is_verified) {
  char missed[4096] = "";
  int count;
  for (const fm_checked_kernel *entry = fm_catalogue(&count), *end = entry + count; entry < end;
       entry++) {
    OK(fmk_kernel_check(entry->kernel));
    assert_non_null(entry->reference);
    fmb_selection selection = cover(entry->kernel);
    for (int a = FMK_COMMON_AXES; a < fmk_axis_count(entry->kernel); a++) {
      const fmk_values *values = awkward_values(entry->kernel, a);
      for (int v = 0; v < values->count; v++)
        if (!holds(&selection, a, values->at[v], a, values->at[v]))
          snprintf(strchr(missed, 0), sizeof missed - strlen(missed), "%s %s;", entry->kernel->name,
                   values->at[v]);
    }
    fmb_selection_clear(&selection);
  }
  /* FM_GRID_SOLVER offers shapes of fewer axes, which a body that reads along three refuses. */
  assert_string_equal(missed, "grid.diffusion 45x131;grid.diffusion 2x3;grid.diffusion 12x260;"
                              "grid.diffusion 1031;grid.jacobi 45x131;grid.jacobi 2x3;"
                              "grid.jacobi 12x260;grid.jacobi 1031;");
}

TEST(a_solver_that_could_never_run_is_refused_and_not_skipped) {
  fm_kernel kernel = fmk_grid_lbm;
  fm_solver unnamed = *kernel.solver, without_args = unnamed, without_body = unnamed;
  unnamed.slot[0].name = NULL;
  without_args.set_args = NULL;
  without_body.body = NULL;
  const fm_solver *solvers[] = {&unnamed, &without_args, &without_body, NULL};
  const char *causes[] = {"no name for slot 0", "args or set_args", "with a body", "with a body"};
  for (int k = 0; k < 4; k++) {
    kernel.solver = solvers[k];
    assert_int_equal(fmk_kernel_check(&kernel), FM_ERROR_ARGUMENT);
    assert_non_null(strstr(fm_error_message(), causes[k]));
  }
}

TEST(every_pair_of_values_is_covered_in_far_fewer_cases_than_all) {
  fmb_selection selection = cover(&fmk_field_copy);
  for (int a = FMK_IMPL; a < fmk_axis_count(&fmk_field_copy); a += a == FMK_IMPL ? 2 : 1)
    for (int b = a == FMK_IMPL ? FMK_COMMON_AXES : a + 1; b < fmk_axis_count(&fmk_field_copy);
         b++) {
      const fmk_values *first = awkward_values(&fmk_field_copy, a),
                       *second = awkward_values(&fmk_field_copy, b);
      for (int k = 0; k < first->count * second->count; k++)
        assert_true(
            holds(&selection, a, first->at[k / second->count], b, second->at[k % second->count]));
    }
  assert_in_range(selection.count, 1, 2 * 2 * 6 * 6 * 6 * 7 / 10);
  fmb_selection_clear(&selection);
}

TEST(ranks_take_devices_in_turn_and_gpus_are_told_apart_by_uuid) {
  assert_true(fm_choose_device(0, 4) == 0 && fm_choose_device(5, 4) == 1 &&
              fm_choose_device(3, 1) == 0);
  fmb_machine machine = {.world.all.size = 4,
                         .has_gpu = true,
                         .place = {(int[]){0, 1, 2, 3}, (int[]){0, 2, 1, 3}},
                         .seats =
                             (fmb_seat[]){{.gpu = "a"}, {.gpu = "b"}, {.gpu = "a"}, {.gpu = "c"}}};
  fmb_link_seats(machine.seats, 4);
  assert_int_equal(fmb_machine_gpus(&machine, (fmb_crew){3, false}), 2);
  assert_int_equal(fmb_machine_gpus(&machine, (fmb_crew){4, false}), 3);
  assert_int_equal(fmb_machine_gpus(&machine, (fmb_crew){2, true}), 1);
  assert_int_equal(fmb_machine_gpu_leader(&machine, 2), 0);
}

TEST(ranks_fill_nodes_one_by_one_or_take_them_in_turn) {
  fmb_seat seats[] = {{.host = "b"}, {.host = "b"}, {.host = "a"},
                      {.host = "b"}, {.host = "c"}, {.host = "a"}};
  int packed[6], spread[6];
  fmb_place_ranks(seats, 6, false, packed);
  fmb_place_ranks(seats, 6, true, spread);
  assert_memory_equal(packed, ((int[]){0, 1, 3, 2, 5, 4}), sizeof packed);
  assert_memory_equal(spread, ((int[]){0, 3, 1, 5, 2, 4}), sizeof spread);
}

GROUP(selection, CASE(every_kernel_has_a_reference_and_every_awkward_value_is_verified),
      CASE(a_solver_that_could_never_run_is_refused_and_not_skipped),
      CASE(every_pair_of_values_is_covered_in_far_fewer_cases_than_all),
      CASE(ranks_take_devices_in_turn_and_gpus_are_told_apart_by_uuid),
      CASE(ranks_fill_nodes_one_by_one_or_take_them_in_turn))
