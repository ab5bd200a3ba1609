/* The routine that replaces files, through fm_npy_write. */
#include "lib/file_steps.h"
#include "lib/grids.h"

#include "core/replace.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct path {
  char text[320];
} path;

static path path_in(const char *folder, const char *name) {
  path p;
  snprintf(p.text, sizeof p.text, "%s/%s", folder, name);
  return p;
}

static fm_status write_values(const char *to, int64_t count) {
  return fm_npy_write(ctx, to, new_array(FM_F64, SHAPE(count)), NULL);
}

static void expect_values(const char *in, int64_t count) {
  fm_view array = new_array(FM_F64, SHAPE(count));
  OK(fm_npy_read(ctx, in, array));
  assert_true(values_of(array)[count - 1] == (double)(count - 1));
}

static mode_t mode_of(const char *file) {
  struct stat info;
  assert_int_equal(lstat(file, &info), 0);
  return info.st_mode;
}

TEST(links_are_followed_even_to_a_file_that_is_yet_to_be) {
  const char *folder = shared_folder();
  const path real = path_in(folder, "real.npy"), near = path_in(folder, "near"),
             far = path_in(folder, "far"), loop = path_in(folder, "loop");
  assert_true(symlink("real.npy", near.text) == 0 && symlink(near.text, far.text) == 0 &&
              symlink("loop", loop.text) == 0);
  assert_true(fmi_is_same_file(far.text, real.text) && !fmi_is_same_file(far.text, loop.text));
  for (int count = 3; count < 5; count++) {
    OK(write_values(far.text, count));
    expect_values(real.text, count);
    assert_true(S_ISLNK(mode_of(near.text)) && S_ISLNK(mode_of(far.text)));
  }
  FAILS(write_values(loop.text, 1), FM_ERROR_IO, "symbolic links");
  remove_shared_folder(4);
}

TEST(a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode) {
  const path file = path_in(shared_folder(), "a.npy");
  const mode_t mask = umask(027);
  OK(write_values(file.text, 1));
  assert_int_equal(mode_of(file.text), S_IFREG | 0640);
  assert_int_equal(chmod(file.text, 0604), 0);
  OK(write_values(file.text, 2));
  assert_int_equal(mode_of(file.text), S_IFREG | 0604);
  umask(mask);
  remove_shared_folder(1);
}

TEST(a_full_disk_leaves_the_old_file_and_nothing_else_even_through_a_link) {
  const char *folder = shared_folder();
  const path real = path_in(folder, "real.npy"), link = path_in(folder, "link.npy");
  assert_int_equal(symlink("real.npy", link.text), 0);
  OK(write_values(real.text, 4000));
  limit_file_size(8192);
  const fm_status plainly = write_values(real.text, 5000), linked = write_values(link.text, 5000);
  limit_file_size(RLIM_INFINITY);
  assert_true(plainly == FM_ERROR_IO && linked == FM_ERROR_IO);
  expect_values(real.text, 4000);
  remove_shared_folder(2);
}

static char steps[64];
static const char *failing_step;

static bool note_step(const char *step) {
  snprintf(steps + strlen(steps), sizeof steps - strlen(steps), "%s ", step);
  return strcmp(step, failing_step) != 0;
}

static fm_status write_failing_at(const char *step, const char *to, int64_t count) {
  steps[0] = '\0';
  failing_step = step;
  watch_file_steps(note_step);
  const fm_status status = write_values(to, count);
  watch_file_steps(NULL);
  return status;
}

TEST(the_data_is_on_the_disk_before_the_name_changes) {
  const path file = path_in(shared_folder(), "a.npy");
  OK(write_failing_at("none", file.text, 3));
  assert_string_equal(steps, "fsync rename fsync ");
  FAILS(write_failing_at("fsync", file.text, 4), FM_ERROR_IO, "Input/output error");
  FAILS(write_failing_at("rename", file.text, 4), FM_ERROR_IO, "Input/output error");
  expect_values(file.text, 3);
  remove_shared_folder(1);
}

TEST(a_device_is_written_in_place) {
  OK(write_values("/dev/null", 3));
  assert_true(S_ISCHR(mode_of("/dev/null")));
  FAILS(write_values("/dev/full", 3), FM_ERROR_IO, "No space left");
}

GROUP(replace, CASE(links_are_followed_even_to_a_file_that_is_yet_to_be),
      CASE(a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode),
      CASE(a_full_disk_leaves_the_old_file_and_nothing_else_even_through_a_link),
      CASE(the_data_is_on_the_disk_before_the_name_changes), CASE(a_device_is_written_in_place))
