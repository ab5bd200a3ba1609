/* Groups, names and tables. */
#include "report/page.h"

#include "alloc.h"
#include "results/file.h"
#include "results/units.h"

#include <math.h>
#include <string.h>

void fmb_groups_add(fmb_groups *groups, char *key, const fmb_stored_case *c) {
  int k = groups->count - 1;
  while (k >= 0 && strcmp(groups->at[k].key, key) != 0) k--;
  fmb_group *group = k < 0 ? FMB_GROW(groups->at, groups->count) : &groups->at[k];
  free(group->key);
  group->key = key;
  *FMB_GROW(group->cases, group->count) = c; /* NOLINT(bugprone-sizeof-expression) */
}

static int by_measure(const void *a, const void *b, void *measure) {
  double left = (*(fmb_measure_of *)measure)(*(const fmb_stored_case *const *)a),
         right = (*(fmb_measure_of *)measure)(*(const fmb_stored_case *const *)b);
  return (left > right) - (left < right);
}

void fmb_group_sort(const fmb_group *group, fmb_measure_of measure) {
  qsort_r(group->cases, (size_t)group->count, sizeof(void *), by_measure, &measure);
}

void fmb_groups_clear(fmb_groups *groups) {
  for (int k = 0; k < groups->count; k++) {
    free(groups->at[k].key);
    free(groups->at[k].cases);
  }
  free(groups->at);
}

static bool has_part(const char *name, const char *part, size_t length) {
  for (const char *at = name; at; at = strchr(at, '/')) {
    at += *at == '/';
    if (strncmp(at, part, length) == 0 && (at[length] == '/' || !at[length])) return true;
  }
  return false;
}

char *fmb_name_parts(const fmb_group *groups, int count, const char *name, bool shared) {
  char *text = fmb_must(calloc(strlen(name) + 1, 1)), *end = text;
  for (size_t length; *name; name += length + (name[length] == '/')) {
    length = strcspn(name, "/");
    bool everywhere = true;
    for (int k = 0; k < count; k++) everywhere &= has_part(groups[k].key, name, length);
    if (everywhere != shared) continue;
    if (end > text) *end++ = ' ';
    for (size_t k = 0; k < length; k++) *end++ = (char)(name[k] == ':' ? '=' : name[k]);
  }
  return text;
}

void fmb_page_name(fmb_page *page, const char *name) {
  char *text = fmb_name_for_people(name);
  fmb_write_escaped(page->out, text);
  free(text);
}

static void write_row(fmb_page *page, const fmb_stored_case *c) {
  FILE *out = page->out;
  fputs("<tr><td class=case>", out);
  fmb_page_name(page, c->name);
  if (c->verdict != FMV_PASS) {
    fprintf(out, "<td colspan=5 class=bad>%s: ", c->verdict == FMV_FAIL ? "failed" : "skipped");
    fmb_write_escaped(out, c->reason);
  } else {
    double share = 100 * fmb_stored_share(c);
    fprintf(out, "<td class=n>%s<td class=n>%.1f%%<td class=n>%s", fmb_time_text(c->seconds).text,
            100 * c->spread, fmb_speed_text(fmb_stored_speed(c)).text);
    fprintf(out, c->ceiling > 0 ? "<td class=share style=\"--share:%.0f%%\">%.1f%%" : "<td>",
            fmin(share, 100), share);
    const fmb_rate rate = fmb_rate_of(c->useful_bytes, c->flops, c->trips);
    fprintf(out, "<td class=note>%s %s%s%s",
            rate.unit == FMB_BYTES_A_SECOND
                ? ""
                : fmb_value_text(rate.unit, fmb_rate_value(rate, c->seconds)).text,
            c->fits_in_cache ? "fits in cache " : "", c->throttled ? "throttled " : "",
            c->shares_gpu ? "ranks share a GPU " : "");
    if (c->is_fused) fputs("fused steps", out);
  }
  fputc('\n', out);
}

void fmb_page_table(fmb_page *page, const fmb_group *group, const char *summary, bool is_open) {
  fprintf(page->out, "<details%s><summary>", is_open ? " open" : "");
  fmb_write_escaped(page->out, summary);
  fprintf(page->out,
          " (%d)</summary>\n<table class=cases><tr><th>Case<th class=n>Time<th class=n>Spread<th "
          "class=n>GB/s<th>Of the ceiling<th>\n",
          group->count);
  for (int k = 0; k < group->count; k++) write_row(page, group->cases[k]);
  fputs("</table></details>\n", page->out);
}

void fmb_page_curves(fmb_page *page, const fmb_groups *groups, fmb_curves how) {
  enum { MOST_CURVES = 7 }; /* the colours of plots/style.gp */
  fmb_group together[MOST_CURVES];
  int count = 0, drawn = 0;
  for (int k = 0; k < groups->count; k++) {
    const fmb_group *curve = &groups->at[k];
    if (curve->count < how.least_points) continue;
    if (!drawn++) fprintf(page->out, "<h3>%s</h3>\n", how.heading);
    if (count == MOST_CURVES || (count && !how.go_together(together, curve))) {
      how.draw(page, together, count);
      count = 0;
    }
    together[count++] = *curve;
  }
  if (count) how.draw(page, together, count);
}
