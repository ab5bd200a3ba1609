#include "sparse/work.h"

#include "field/field.h"

#include <stdio.h>

fm_status fmi_work_list(fm_context *ctx, fmi_uploads *work, fm_type type, int64_t count,
                        fm_view *list) {
  void *data = NULL;
  FM_TRY(fmi_uploads_add(ctx, work, NULL, count * fm_type_size(type), &data));
  return fm_view_wrap(ctx, FM_SPACE_DEFAULT, data, type, 1, &count, NULL, list);
}

fm_status fmi_work_copy(fm_context *ctx, fmi_uploads *work, fm_view *view) {
  const fm_view given = *view;
  fm_view list;
  FM_TRY(fmi_work_list(ctx, work, given.type, fm_view_count(&given), &list));
  FM_TRY(fm_view_wrap(ctx, FM_SPACE_DEFAULT, list.data, given.type, given.ndim, given.extent, NULL,
                      view));
  return fm_copy(ctx, *view, given);
}

fm_status fmi_work_field(fm_context *ctx, const fm_entry *entries, int entry_count,
                         fm_layout layout, int64_t count, fm_field **field) {
  const fm_field_options options = {.size = sizeof options, .layout = layout};
  fm_entry named[FM_MAX_ENTRIES];
  char names[FM_MAX_ENTRIES][12];
  for (int k = 0; k < entry_count; k++) {
    snprintf(names[k], sizeof *names, "%d", k);
    named[k] = entries[k];
    named[k].name = names[k];
  }
  FM_TRY(fm_field_create(ctx, named, entry_count, &options, field));
  FM_TRY(fm_field_reserve(*field, count));
  (*field)->count = count;
  return FM_OK;
}
