/* The catalogue, but stream.triad does part of its work twice: PLANTED_PERCENT of it, up to 100. */
#include <fieldmark/main.h>

#include <stdlib.h>
#include <string.h>

static const fm_kernel *triad;
static fm_kernel slowed;
static double percent;

static fm_status describe(const fm_case *c, fm_problem *problem) {
  fm_case own = *c;
  own.kernel = triad;
  return triad->describe(&own, problem);
}

static fm_status run_slowly(fm_run *run) {
  fm_case c = *run->c;
  fm_run own = *run;
  fm_view parts[3];
  c.kernel = triad;
  own.c = &c;
  for (int pass = 0; pass < 2; pass++) {
    const double share = pass ? percent / 100 : 1;
    for (int k = 0; k < 3; k++)
      FM_TRY(fm_view_slice(run->array[k], 0, 0, (int64_t)(share * (double)*run->array[k].extent),
                           &parts[k]));
    own.array = parts;
    FM_TRY(triad->run(&own));
  }
  return FM_OK;
}

int main(int argc, char **argv) {
  enum { MOST_KERNELS = 256 };
  static fm_checked_kernel list[MOST_KERNELS];
  const char *given = getenv("PLANTED_PERCENT");
  int count;
  const fm_checked_kernel *catalogue = fm_catalogue(&count);
  percent = given ? strtod(given, NULL) : 0;
  for (int k = 0; k < count && k < MOST_KERNELS; k++) {
    list[k] = catalogue[k];
    if (strcmp(list[k].kernel->name, "stream.triad") != 0) continue;
    slowed = *(triad = list[k].kernel);
    slowed.describe = describe;
    slowed.run = run_slowly;
    list[k].kernel = &slowed;
  }
  return fm_main(argc, argv, list, count);
}
