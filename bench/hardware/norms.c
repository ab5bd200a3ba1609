/* Answers "is this normal?": by theory, and by reference results for the same model. */
#include "hardware/hardware.h"

#include "results/sources.h"
#include "results/text.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* Hosts differ more than GPUs do, and a link or a launch depends on the host. */
#define USUAL_DIFFERENCE 0.1

enum { LEAST_CACHES = 8 };

fmb_unit fmb_figure_unit(const json_t *figure) {
  fmb_unit unit = FMB_SECONDS;
  while (unit > 0 && strcmp(fmb_text_of(figure, "unit"), fmb_unit_names[unit]) != 0) unit--;
  return unit;
}

double fmb_figure_share(const json_t *figure, const char *norm) {
  const double own = fmb_number_of(figure, "median"), other = fmb_number_of(figure, norm);
  return own <= 0 || other <= 0                   ? 0
         : fmb_figure_unit(figure) == FMB_SECONDS ? other / own
                                                  : own / other;
}

bool fmb_figure_is_unusual(const json_t *figure) {
  const double share = fmb_figure_share(figure, "reference");
  return share > 0 && fabs(share - 1) > USUAL_DIFFERENCE;
}

/* The context describes rank 0's card. */
static double in_theory(const json_t *figure, const json_t *context) {
  const char *name = fmb_text_of(figure, "name");
  const double bytes = fmb_name_is(name, "machine.bandwidth/") ? fmb_name_count(name, "bytes")
                       : fmb_name_is(name, "stream.copy/")     ? 8 * fmb_name_count(name, "n")
                                                               : 0;
  if (!*fmb_text_of(figure, "gpu") ||
      strcmp(fmb_text_of(figure, "gpu"), fmb_text_of(context, "gpu")) != 0)
    return 0;
  if (bytes >= LEAST_CACHES * fmb_number_of(context, "gpu_cache_bytes"))
    return fmb_number_of(context, "gpu_peak_bytes_per_second");
  if (fmb_name_is(name, "machine.flops/"))
    return fmb_number_of(context,
                         strstr(name, "/type:f32") ? "gpu_peak_f32_flops" : "gpu_peak_f64_flops");
  if (!fmb_name_is(name, "machine.link/") || !strstr(name, "/memory:pinned")) return 0;
  return fmb_number_of(context, "gpu_peak_link_bytes_per_second") *
         (strstr(name, "/direction:both") ? 2 : 1);
}

/* A part's figure does not depend on how many others there are. Messages depend on the site. */
static void compare_with(json_t *figure, const json_t *references) {
  char *name = fmb_name_without(fmb_text_of(figure, "name"), "ranks");
  const json_t *other;
  size_t k;
  json_array_foreach(references, k, other) {
    char *other_name = fmb_name_without(fmb_text_of(other, "name"), "ranks");
    if (strcmp(name, other_name) == 0 &&
        strcmp(fmb_text_of(figure, "gpu"), fmb_text_of(other, "gpu")) == 0 &&
        !fmb_name_is(name, "machine.message/") && fmb_number_of(other, "median") > 0)
      json_object_set_new(figure, "reference", json_real(fmb_number_of(other, "median")));
    free(other_name);
  }
  free(name);
}

/* They lie in ../share from the program, in a build as in an installation. */
static char *installed_results(void) {
  char program[PATH_MAX] = "";
  const char *slash =
      readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
  return fmb_format("%.*s/../share/fieldmark/results", slash ? (int)(slash - program) : 0, program);
}

fm_status fmb_reference_check(const char *reference) {
  fmb_sources sources = {0};
  fm_status status = fmb_sources_find(&sources, &reference, 1);
  for (int k = 0; status == FM_OK && k < sources.count; k++) {
    fmb_stored stored;
    status = fmb_sources_read(&sources, k, &stored);
    fmb_stored_clear(&stored);
  }
  fmb_sources_warn(&sources);
  fmb_sources_clear(&sources);
  return status;
}

void fmb_hardware_add_norms(json_t *hardware, const json_t *context, const char *reference) {
  json_t *figures = json_object_get(hardware, "figures"), *figure;
  size_t k;
  json_array_foreach(figures, k, figure) {
    if (in_theory(figure, context) > 0)
      json_object_set_new(figure, "theoretical", json_real(in_theory(figure, context)));
  }
  const char *model = *fmb_text_of(context, "gpu") ? "gpu" : "cpu";
  char *installed = installed_results();
  fmb_sources sources = {0};
  fmb_sources_find(&sources, &(const char *){reference ? reference : installed}, 1);
  for (int p = 0; p < sources.count && !json_object_get(hardware, "reference_date"); p++) {
    fmb_stored stored;
    const json_t *references =
        fmb_stored_load(sources.at[p].path, &stored) == FM_OK
            ? json_object_get(json_object_get(stored.root, "hardware"), "figures")
            : NULL;
    if (references &&
        strcmp(fmb_text_of(stored.context, model), fmb_text_of(context, model)) == 0) {
      json_object_set_new(hardware, "reference_date",
                          fmb_json_text(fmb_text_of(stored.context, "date")));
      json_array_foreach(figures, k, figure) compare_with(figure, references);
    }
    fmb_stored_clear(&stored);
  }
  fmb_sources_clear(&sources);
  free(installed);
}

static fmb_quantity share_text(double share) {
  fmb_quantity quantity = {"-"};
  if (share > 0) snprintf(quantity.text, sizeof quantity.text, "%.0f%%", 100 * share);
  return quantity;
}

fmb_naming fmb_naming_of_figures(const json_t *figures) {
  fmb_texts names = {0};
  const json_t *figure;
  size_t k;
  json_array_foreach(figures, k, figure) fmb_texts_add(&names, "%s", fmb_text_of(figure, "name"));
  const fmb_naming naming = fmb_naming_of(names.at, names.count);
  fmb_texts_clear(&names);
  return naming;
}

void fmb_hardware_print(const json_t *hardware) {
  fmb_naming naming = fmb_naming_of_figures(json_object_get(hardware, "figures"));
  const json_t *item;
  size_t k, compared = 0, unusual = 0, shown = 0;
  json_array_foreach(json_object_get(hardware, "figures"), k, item) {
    compared += fmb_figure_share(item, "reference") > 0;
    unusual += fmb_figure_is_unusual(item);
    if (fmb_figure_share(item, "theoretical") == 0 && !fmb_figure_is_unusual(item)) continue;
    if (!shown++)
      printf("\n%14s %10s %13s  %s\n", "median part", "of theory", "of reference", "figure");
    printf("%14s %10s %13s  %s\n",
           fmb_value_text(fmb_figure_unit(item), fmb_number_of(item, "median")).text,
           share_text(fmb_figure_share(item, "theoretical")).text,
           share_text(fmb_figure_share(item, "reference")).text,
           fmb_naming_short(&naming, fmb_text_of(item, "name")));
  }
  fmb_naming_clear(&naming);
  if (compared)
    printf("%zu of %zu figures are within %.0f%% of the reference results for this model.\n",
           compared - unusual, compared, 100 * USUAL_DIFFERENCE);
  else
    puts("There are no reference results for this model; --reference takes your own.");
  json_array_foreach(json_object_get(hardware, "findings"), k, item)
      printf("SLOW %s\n", json_string_value(item));
}
