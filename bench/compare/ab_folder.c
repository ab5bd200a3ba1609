#include "compare/ab_folder.h"

#include <libgen.h>
#include <string.h>

static const char *const check_endings[] = {"checked.json", "checked.json.gz", NULL};
static const char *const run_endings[] = {"runs", "screen", "confirm", NULL}; /* two are 0.1.0's */

/* The side of a name such as "old-runs", or -1. */
static int side_named(const char *name, const char *const *endings) {
  static const char *const starts[] = {"old-", "new-"};
  for (int side = 0; side < 2; side++) {
    const size_t length = strlen(starts[side]);
    if (strncmp(name, starts[side], length) != 0) continue;
    for (const char *const *ending = endings; *ending; ending++)
      if (strcmp(name + length, *ending) == 0) return side;
  }
  return -1;
}

/* Sets the file's side, and returns the folder of which it would be a part, to be freed; or NULL.
 */
static char *folder_of(const char *path, fmb_ab_file *file) {
  char *copy = fmb_format("%s", path);
  file->side = side_named(basename(copy), check_endings);
  file->is_check = file->side >= 0;
  char *parent = dirname(copy);
  if (!file->is_check) file->side = side_named(basename(parent), run_endings);
  char *folder =
      file->side < 0 ? NULL : fmb_format("%s", file->is_check ? parent : dirname(parent));
  free(copy);
  return folder;
}

fmb_ab_folders fmb_ab_folders_find(const fmb_sources *sources) {
  const size_t most = (size_t)sources->count + 1;
  fmb_ab_folders found = {.files = fmb_must(calloc(most, sizeof *found.files))};
  char **folders = fmb_must(calloc(most, sizeof *folders));
  json_t *with_side[2] = {fmb_must(json_object()), fmb_must(json_object())},
         *positions = fmb_must(json_object());
  for (int k = 0; k < sources->count; k++) {
    folders[k] = folder_of(sources->at[k].path, &found.files[k]);
    if (folders[k])
      json_object_set_new_nocheck(with_side[found.files[k].side], folders[k], json_true());
  }
  for (int k = 0; k < sources->count; k++) {
    const char *folder = folders[k];
    const bool has_both_sides =
        folder && json_object_get(with_side[0], folder) && json_object_get(with_side[1], folder);
    if (has_both_sides && !json_object_get(positions, folder)) {
      json_object_set_new_nocheck(positions, folder, json_integer(found.paths.count));
      fmb_texts_add(&found.paths, "%s", folder);
    }
    found.files[k].folder =
        has_both_sides ? (int)json_integer_value(json_object_get(positions, folder)) : -1;
    free(folders[k]);
  }
  for (int side = 0; side < 2; side++) json_decref(with_side[side]);
  json_decref(positions);
  free(folders);
  return found;
}

void fmb_ab_folders_clear(fmb_ab_folders *folders) {
  fmb_texts_clear(&folders->paths);
  free(folders->files);
}
