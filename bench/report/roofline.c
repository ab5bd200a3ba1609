/* Arithmetic against intensity, under the ceiling and the measured peaks. */
#include "report/sections.h"

#include <math.h>
#include <string.h>

enum { MOST_KERNELS = 12 };

/* The axis spans at least these, and grows to take in every point and roof. */
#define LEAST_INTENSITY 0.03
#define MOST_INTENSITY 100.0

static double flops_of(const fmb_stored_case *c) {
  return c->flops / c->seconds;
}

static void draw(fmb_page *page, const fmb_groups *kernels, const double *peaks,
                 const char *backend) {
  fmb_group all = {0};
  const int count = kernels->count < MOST_KERNELS ? kernels->count : MOST_KERNELS;
  double ceiling = 0, least = LEAST_INTENSITY, most = MOST_INTENSITY;
  char *data;
  size_t length;
  FILE *out = fmb_must(open_memstream(&data, &length));
  for (const fmb_group *kernel = kernels->at; kernel < kernels->at + count; kernel++) {
    fputs(kernel > kernels->at ? "\n\nintensity " : "intensity ", out);
    fmb_plot_label(out, kernel->key);
    for (int k = 0; k < kernel->count; k++) {
      const fmb_stored_case *c = kernel->cases[k];
      fmb_group_add(&all, c);
      fprintf(out, "\n%.6g %.6g", c->flops / c->useful_bytes, flops_of(c) / 1e9);
      ceiling = fmax(ceiling, c->ceiling);
      least = fmin(least, c->flops / c->useful_bytes / 2);
      most = fmax(most, c->flops / c->useful_bytes * 2);
    }
    fputc('\n', out);
  }
  fclose(out);
  most = fmax(most, 2 * fmax(peaks[0], peaks[1]) / ceiling);
  char *variables = fmb_format(
      "kernels = %d\nceiling = %.6e\npeak32 = %.6e\npeak64 = %.6e\nleast = %.6e\nmost = %.6e",
      count, ceiling / 1e9, peaks[0] / 1e9, peaks[1] / 1e9, least, most);
  fmb_page_subsection(page, "The roofline on %s", backend);
  fputs("<figure>", page->out);
  if (peaks[0] + peaks[1] == 0)
    fputs("<p class=note>Add machine.flops to the run for the flat roofs.</p>", page->out);
  fmb_page_plot(page, "roofline.gp", variables, data);
  fmb_page_figures(page, &all);
  fputs("</figure>\n", page->out);
  free(variables);
  free(all.cases);
  free(data);
}

/* Cases that fit in the cache are under another roof, and are left out. */
void fmb_page_roofline(fmb_page *page, const fmb_stored *stored) {
  for (const char *const *backend = (const char *const[]){"/backend:cuda", "/backend:host", NULL};
       *backend; backend++) {
    fmb_groups kernels = {0};
    double peaks[2] = {0, 0};
    for (const fmb_stored_case *c = stored->cases; c < stored->cases + stored->count; c++) {
      const bool is_peak = fmb_name_is(c->name, "machine.flops/"),
                 is_f64 = strstr(c->name, "/type:f64");
      if (fmb_stored_share(c) == 0 || c->flops <= 0 || !strstr(c->name, *backend)) continue;
      if (is_peak)
        peaks[is_f64] = fmax(peaks[is_f64], flops_of(c));
      else if (!c->fits_in_cache)
        fmb_groups_add(&kernels, fmb_format("%.*s", (int)strcspn(c->name, "/"), c->name), c);
    }
    if (kernels.count) draw(page, &kernels, peaks, strchr(*backend, ':') + 1);
    fmb_groups_clear(&kernels);
  }
}
