#include "vtkhdf/series.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *name_of(const json_t *file) {
  return json_string_value(json_object_get(file, "name"));
}

static double time_of(const json_t *file) {
  return json_number_value(json_object_get(file, "time"));
}

static fm_status check_files(const json_t *files) {
  if (!json_is_array(files))
    return FM_FAIL(FM_ERROR_FORMAT, "it is not a series: it has no list called \"files\"");
  for (size_t k = 0; k < json_array_size(files); k++) {
    const json_t *file = json_array_get(files, k);
    if (!name_of(file) || !json_is_number(json_object_get(file, "time")))
      return FM_FAIL(FM_ERROR_FORMAT,
                     "its file %zu needs a \"name\" in quotes and a \"time\" without", k + 1);
  }
  return FM_OK;
}

/* Release `*list` even if this fails. */
static fm_status read_list(const char *series, json_t **list) {
  if (fmi_is_written_in_place(series)) return FM_FAIL(FM_ERROR_IO, "it is not a regular file");
  FILE *file = fopen(series, "re");
  if (!file) return fmi_system_error();
  char start[sizeof BYTE_ORDER_MARK];
  const bool has_mark = fgets(start, sizeof start, file) && strcmp(start, BYTE_ORDER_MARK) == 0;
  json_error_t error = {.text = "it cannot be read"};
  if (has_mark || fseek(file, 0, SEEK_SET) == 0)
    *list = json_loadf(file, JSON_REJECT_DUPLICATES, &error);
  fclose(file);
  if (!*list)
    return FM_FAIL(FM_ERROR_FORMAT, "it is not JSON in UTF-8: line %d: %s", error.line, error.text);
  return check_files(json_object_get(*list, "files"));
}

/* With its last slash. */
static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash + 1 - path) : 0;
}

static bool find_folder(const char *path, int length, struct stat *info) {
  char folder[PATH_MAX + 1];
  snprintf(folder, sizeof folder, "%.*s.", length, path);
  return stat(folder, info) == 0;
}

/* The end of `path` that follows the series' folder, however the two paths spell that. */
static fm_status name_in_list(const char *series, const char *path, const char **name) {
  struct stat home, folder;
  if (!find_folder(series, folder_length(series), &home)) return fmi_system_error();
  for (int length = folder_length(path); length >= 0; length--) {
    const bool ends_folder = (length == 0 || path[length - 1] == '/') && path[length] != '/';
    *name = path + length;
    if (ends_folder && find_folder(path, length, &folder) && folder.st_dev == home.st_dev &&
        folder.st_ino == home.st_ino)
      return FM_OK;
  }
  return FM_FAIL(FM_ERROR_ARGUMENT, "%s must lie in the folder of this series, or below it", path);
}

static fm_status add_file(json_t *files, const char *name, double time) {
  for (size_t k = json_array_size(files); k-- > 0;) {
    const json_t *file = json_array_get(files, k);
    if (time_of(file) >= time || strcmp(name_of(file), name) == 0) json_array_remove(files, k);
  }
  json_error_t error;
  json_t *file = json_pack_ex(&error, 0, "{sssf}", "name", name, "time", time);
  FM_REQUIRE(file, "it cannot list %s: %s", name, error.text);
  return json_array_append_new(files, file) == 0 ? FM_OK
                                                 : FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
}

static fm_status write_list(const char *series, const json_t *list, fmi_replacement *replacement) {
  FM_TRY(fmi_replace_begin(series, replacement));
  if (json_dumpf(list, replacement->file, JSON_INDENT(1)) != 0) return fmi_system_error();
  fputc('\n', replacement->file);
  return fmi_replace_sync(replacement);
}

fm_status fmi_series_extend(const char *series, const char *path, double time,
                            fmi_replacement *replacement) {
  const char *name = path;
  FM_TRY(name_in_list(series, path, &name));
  const bool is_new = access(series, F_OK) != 0 && errno == ENOENT;
  json_t *list = is_new ? json_pack("{sss[]}", "file-series-version", "1.0", "files") : NULL;
  fm_status status = is_new ? FM_OK : read_list(series, &list);
  if (status == FM_OK) status = add_file(json_object_get(list, "files"), name, time);
  if (status == FM_OK) status = write_list(series, list, replacement);
  json_decref(list);
  return status;
}

static fm_status find_latest(const char *series, const json_t *files, char *path, double *time) {
  const json_t *latest = json_array_get(files, 0);
  if (!latest) return FM_FAIL(FM_ERROR_FORMAT, "it lists no file");
  for (size_t k = 1; k < json_array_size(files); k++)
    if (time_of(json_array_get(files, k)) >= time_of(latest)) latest = json_array_get(files, k);
  *time = time_of(latest);
  const int folder = *name_of(latest) == '/' ? 0 : folder_length(series);
  if (snprintf(path, PATH_MAX, "%.*s%s", folder, series, name_of(latest)) >= PATH_MAX)
    return FM_FAIL(FM_ERROR_FORMAT, "the path of its latest file has %d bytes or more", PATH_MAX);
  return FM_OK;
}

fm_status fmi_series_latest(const char *series, char *path, double *time) {
  json_t *list = NULL;
  fm_status status = read_list(series, &list);
  if (status == FM_OK) status = find_latest(series, json_object_get(list, "files"), path, time);
  json_decref(list);
  return status;
}
