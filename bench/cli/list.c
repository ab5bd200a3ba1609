#include "cli/session.h"

#include "common/file.h"
#include "describe/case.h"

static const char *const kinds[] = {"choice", "count", "type",    "layout", "record", "shape",
                                    "list",   "order", "entries", "entry",  "file",   "other"};
_Static_assert(sizeof kinds / sizeof *kinds == FM_AXIS_OTHER + 1, "each kind needs a name");

static json_t *values_json(const fm_axis *axis, const char *text) {
  json_t *list = json_array();
  fmk_values values;
  for (int k = 0;
       text && (k > 0 || fmk_values_parse(axis, text, &values) == FM_OK) && k < values.count; k++)
    json_array_append_new(list, json_string(values.at[k]));
  return list;
}

static json_t *axis_json(const fm_kernel *kernel, int position) {
  fm_axis axis = fmk_axis_at(kernel, position);
  json_t *defaults = values_json(&axis, axis.default_value);
  const char *choices = position == FMK_IMPL                                       ? kernel->impls
                        : axis.kind == FM_AXIS_CHOICE || axis.kind == FM_AXIS_TYPE ? "all"
                                                                                   : NULL;
  json_t *json = json_pack("{sssssO?soso}", "name", axis.name, "kind", kinds[axis.kind], "default",
                           json_array_get(defaults, 0), "choices", values_json(&axis, choices),
                           "awkward", values_json(&axis, axis.awkward ? axis.awkward : "all"));
  json_decref(defaults);
  return json;
}

static json_t *kernel_json(const fm_kernel *kernel) {
  json_t *axes = json_array();
  for (int k = 0; k < fmk_axis_count(kernel); k++)
    json_array_append_new(axes, axis_json(kernel, k));
  return json_pack("{ssss?sbso}", "name", kernel->name, "summary", kernel->summary, "distributed",
                   kernel->distributed, "axes", axes);
}

static void print_axes(const fm_kernel *kernel) {
  for (int k = 0; k < fmk_axis_count(kernel); k++) {
    fm_axis axis = fmk_axis_at(kernel, k);
    const char *preset = k == FMK_BACKEND ? "cuda if present"
                         : k == FMK_RANKS ? "all"
                                          : axis.default_value;
    if (axis.kind == FM_AXIS_CHOICE)
      printf("    %-12s %-16s one of %s\n", axis.name, preset,
             k == FMK_IMPL ? kernel->impls : axis.choices);
    else
      printf("    %-12s %-16s %s%s%s\n", axis.name, preset, kinds[axis.kind],
             axis.awkward ? ", such as " : "", axis.awkward ? axis.awkward : "");
  }
}

fm_status fmb_list(fmb_session *session) {
  const fmb_options *options = &session->options;
  for (int k = 0; k < options->operands.count; k++)
    FM_TRY(fmb_pattern_check(session, options->operands.at[k]));
  json_t *kernels = json_array();
  for (int k = 0; k < session->count; k++) {
    const fm_kernel *kernel = session->list[k].kernel;
    if (!fmb_patterns_allow(session, kernel->name)) continue;
    if (options->json) {
      json_array_append_new(kernels, kernel_json(kernel));
      continue;
    }
    printf("%-18s %s\n", kernel->name, kernel->summary ? kernel->summary : "");
    if (options->operands.count) print_axes(kernel);
  }
  if (options->json) fmb_write_json(stdout, kernels);
  json_decref(kernels);
  return FM_OK;
}
