/* The lists of time series, as fieldmark writes them and as people edit them. */
#include "lib/vtkhdf_fixture.h"

#include <jansson.h>
#include <stdio.h>

static char series[128];

static fm_grid *begin_series(void) {
  new_vtkhdf_path();
  snprintf(series, sizeof series, "%s", path_beside("u.vtkhdf.series"));
  return numbered_grid(NULL, SHAPE(8));
}

static fm_status try_frame(fm_grid *grid, const char *path, double time) {
  added_to_all = time;
  write_cells(grid, 0, own_number);
  const fm_vtkhdf_options options = {sizeof options, .time = time, .series = series};
  return fm_grid_save_vtkhdf(grid, path, &options);
}

static void save_frame(fm_grid *grid, const char *name, double time) {
  OK(try_frame(grid, path_beside(name), time));
  assert_true(expect_numbers_from(grid, series) == time);
}

static void expect_files(const char *expected) {
  json_t *list = json_load_file(series, 0, NULL);
  char *text = json_dumps(json_object_get(list, "files"), JSON_COMPACT);
  assert_string_equal(text, expected);
  free(text);
  json_decref(list);
  wait_for_all();
}

static void type_series(const char *text) {
  wait_for_all();
  write_text(series, text);
  wait_for_all();
}

TEST(a_series_restarts_from_its_latest_file_and_drops_those_that_are_replaced) {
  fm_grid *grid = begin_series();
  save_frame(grid, "a", 0.5);
  save_frame(grid, "b \"é\"", 1);
  save_frame(grid, "c", 2);
  save_frame(grid, "d", 3);
  save_frame(grid, ".//a", 2);
  expect_files("[{\"name\":\"b \\\"é\\\"\",\"time\":1.0},{\"name\":\"a\",\"time\":2.0}]");
  REFUSED(try_frame(grid, path_beside("\xe9"), 3), "Invalid UTF-8");
  REFUSED(try_frame(grid, "/no/such/folder/a", 3), "must lie in the folder of this series");
  fm_grid_destroy(grid);
  remove_shared_folder(5);
}

TEST(a_series_that_was_saved_in_an_editor_goes_on) {
  fm_grid *grid = begin_series();
  save_frame(grid, "a", 1);
  save_frame(grid, "b", 2);
  type_series(
      "\xef\xbb\xbf{\r\n\t\"files\" : [\r\n{\"time\": 2, \"name\": \"\\u0062\", \"note\": 7},"
      "\r\n{\"name\": \"a\", \"time\": 1}]}");
  assert_true(expect_numbers_from(grid, series) == 2);
  save_frame(grid, "c", 3);
  expect_files("[{\"time\":2,\"name\":\"b\",\"note\":7},{\"name\":\"a\",\"time\":1},"
               "{\"name\":\"c\",\"time\":3.0}]");
  fm_grid_destroy(grid);
  remove_shared_folder(4);
}

TEST(a_series_with_a_mistake_is_refused_with_the_cause) {
  static const char *const mistakes[][2] = {
      {"", "not JSON"},
      {"{\"files\": [\n{\"name\": \"a\", \"time\": 1},\n]}", "line 3"},
      {"{\"file\": []}", "no list called \"files\""},
      {"{\"files\": [{\"name\": \"a\", \"time\": \"1\"}]}", "its file 1 needs"}};
  fm_grid *grid = begin_series();
  save_frame(grid, "a", 1);
  for (size_t k = 0; k < sizeof mistakes / sizeof *mistakes; k++) {
    type_series(mistakes[k][0]);
    FAILS(fm_grid_load_vtkhdf(grid, series, NULL), FM_ERROR_FORMAT, mistakes[k][1]);
    FAILS(try_frame(grid, path_beside("a"), 2), FM_ERROR_FORMAT, mistakes[k][1]);
  }
  type_series("{\"files\": []}");
  FAILS(fm_grid_load_vtkhdf(grid, series, NULL), FM_ERROR_FORMAT, "lists no file");
  type_series("{\"files\": [{\"name\": \"a\", \"time\": 100}]}");
  FAILS(fm_grid_load_vtkhdf(grid, series, NULL), FM_ERROR_FORMAT,
        "the time 100, but the file has 1");
  type_series("{\"files\": [{\"name\": \"gone\", \"time\": 1}]}");
  FAILS(fm_grid_load_vtkhdf(grid, series, NULL), FM_ERROR_IO, "u.vtkhdf.series: its latest file");
  fm_grid_destroy(grid);
  remove_shared_folder(2);
}

GROUP(vtkhdf_series, CASE(a_series_restarts_from_its_latest_file_and_drops_those_that_are_replaced),
      CASE(a_series_that_was_saved_in_an_editor_goes_on),
      CASE(a_series_with_a_mistake_is_refused_with_the_cause))
