#include "vtkhdf/series.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENDING ".series"
#define FIRST_LINE "{\"file-series-version\": \"1.0\", \"files\": [\n"
#define BEFORE_NAME " {\"name\": \""
#define BEFORE_TIME "\", \"time\": "
#define LAST_LINE "]}\n"

typedef struct listed_file {
  char line[PATH_MAX + 64];
  const char *name; /* within the line; NULL after the last file */
  double time;
} listed_file;

bool fmi_is_series(const char *path) {
  const size_t length = strlen(path), ending = strlen(ENDING);
  return length >= ending && strcmp(path + length - ending, ENDING) == 0;
}

/* With its last slash. */
static size_t folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (size_t)(slash + 1 - path) : 0;
}

fm_status fmi_series_check(const char *who, const char *series, const char *path) {
  const size_t folder = folder_length(series);
  FM_REQUIRE(fmi_is_series(series), "%s: the series %s must end with " ENDING, who, series);
  FM_REQUIRE(strncmp(series, path, folder) == 0 && path[folder] != '/',
             "%s: %s must start with the folder of the series %s", who, path, series);
  for (const char *at = path + folder; *at; at++)
    FM_REQUIRE(*at != '"' && *at != '\\' && (unsigned char)*at >= ' ',
               "%s: %s has a quote, a backslash or a control character, so no series takes it", who,
               path);
  return FM_OK;
}

static fm_status refuse_list(void) {
  return FM_FAIL(FM_ERROR_FORMAT, "it is not a series as fieldmark writes them");
}

/* Close `*list`, if it is set, even if this fails. */
static fm_status open_list(const char *series, FILE **list) {
  char line[sizeof FIRST_LINE];
  if (fmi_is_written_in_place(series)) return FM_FAIL(FM_ERROR_IO, "it is not a regular file");
  *list = fopen(series, "re");
  if (!*list) return fmi_system_error();
  return fgets(line, sizeof line, *list) && strcmp(line, FIRST_LINE) == 0 ? FM_OK : refuse_list();
}

static fm_status read_next(FILE *list, listed_file *file) {
  file->name = NULL;
  if (!fgets(file->line, sizeof file->line, list)) return refuse_list();
  if (strcmp(file->line, LAST_LINE) == 0) return FM_OK;
  if (strncmp(file->line, BEFORE_NAME, strlen(BEFORE_NAME)) != 0) return refuse_list();
  char *name = file->line + strlen(BEFORE_NAME), *name_end = strstr(name, BEFORE_TIME), *time_end;
  if (!name_end) return refuse_list();
  *name_end = '\0';
  file->name = name;
  file->time = strtod(name_end + strlen(BEFORE_TIME), &time_end);
  return *time_end == '}' && isfinite(file->time) ? FM_OK : refuse_list();
}

static void write_line(FILE *list, const char *name, double time, const char *comma) {
  fprintf(list, BEFORE_NAME "%s" BEFORE_TIME "%.17g}%s\n", name, time, comma);
}

static fm_status copy_earlier(FILE *old, FILE *list, const char *name, double time) {
  for (listed_file file;;) {
    FM_TRY(read_next(old, &file));
    if (!file.name) return FM_OK;
    if (file.time < time && strcmp(file.name, name) != 0)
      write_line(list, file.name, file.time, ",");
  }
}

static fm_status extend(const char *series, const char *name, double time, FILE **old,
                        fmi_replacement *replacement) {
  if (access(series, F_OK) == 0 || errno != ENOENT) FM_TRY(open_list(series, old));
  FM_TRY(fmi_replace_begin(series, replacement));
  fputs(FIRST_LINE, replacement->file);
  if (*old) FM_TRY(copy_earlier(*old, replacement->file, name, time));
  write_line(replacement->file, name, time, "");
  fputs(LAST_LINE, replacement->file);
  return fmi_replace_sync(replacement);
}

static fm_status find_last(const char *series, FILE **list, char *path) {
  const int folder = (int)folder_length(series);
  FM_TRY(open_list(series, list));
  *path = '\0';
  for (listed_file file;;) {
    FM_TRY(read_next(*list, &file));
    if (!file.name) return *path ? FM_OK : FM_FAIL(FM_ERROR_FORMAT, "it lists no file");
    if (snprintf(path, PATH_MAX, "%.*s%s", folder, series, file.name) >= PATH_MAX)
      return refuse_list();
  }
}

/* JSON has a decimal point, whatever the caller's locale has. */
static fm_status enter_c_locale(locale_t *callers) {
  const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  *callers = uselocale(plain);
  return FM_OK;
}

fm_status fmi_series_extend(const char *series, const char *path, double time,
                            fmi_replacement *replacement) {
  locale_t callers;
  FILE *old = NULL;
  FM_TRY(enter_c_locale(&callers));
  const fm_status status = extend(series, path + folder_length(series), time, &old, replacement);
  if (old) fclose(old);
  freelocale(uselocale(callers));
  return status;
}

fm_status fmi_series_last(const char *series, char *path) {
  locale_t callers;
  FILE *list = NULL;
  FM_TRY(enter_c_locale(&callers));
  const fm_status status = find_last(series, &list, path);
  if (list) fclose(list);
  freelocale(uselocale(callers));
  return status;
}
