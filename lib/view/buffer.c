#include <fieldmark/buffer.h>
#include <fieldmark/memory.h>

#include "core/context.h"
#include "core/list.h"
#include "core/options.h"
#include "view/view.h"

struct fm_buffer {
  fm_context *ctx;
  fm_view view;
};

/* Pads the last axis to whole multiples of `alignment` bytes, and gives the size of the array. */
static fm_status pitch_rows(fm_view *view, int alignment, int64_t *bytes) {
  fm_view padded = *view;
  int64_t size = fm_type_size(view->type);
  if (view->ndim > 1 && alignment > size)
    padded.extent[view->ndim - 1] = fmi_round_up(view->extent[view->ndim - 1], alignment / size);
  FM_TRY(fmi_view_check("fm_buffer_create", "the pitched buffer", &padded));
  fmi_view_pack(&padded);
  for (int axis = 0; axis < view->ndim; axis++) view->stride[axis] = padded.stride[axis];
  *bytes = fm_view_count(&padded) * size;
  return FM_OK;
}

fm_status fm_buffer_create(fm_context *ctx, fm_type type, int ndim, const int64_t *extent,
                           const fm_buffer_options *options, fm_buffer **buffer) {
  fm_buffer_options chosen;
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_TRY(fmi_options_read(__func__, options, &chosen, sizeof chosen));
  FM_REQUIRE(buffer, "fm_buffer_create: buffer is NULL");
  FM_REQUIRE(!chosen.row_alignment || (fmi_is_power_of_two(chosen.row_alignment) &&
                                       chosen.row_alignment <= FM_ALIGNMENT),
             "fm_buffer_create: row_alignment is %d; it must be a power of two up to %d",
             chosen.row_alignment, FM_ALIGNMENT);
  fm_view view;
  int64_t bytes;
  if (fm_view_wrap(ctx, chosen.space, &view, type, ndim, extent, NULL, &view) != FM_OK)
    return FM_FAIL(FM_ERROR_ARGUMENT, "fm_buffer_create: %s", fm_error_message());
  FM_TRY(pitch_rows(&view, chosen.row_alignment, &bytes));

  fm_buffer *made = fmi_calloc(1, sizeof *made);
  fm_status status = made ? fm_alloc(ctx, view.space, bytes, &view.data) : FM_ERROR_MEMORY;
  if (status != FM_OK) {
    free(made);
    return status;
  }
  *made = (fm_buffer){ctx, view};
  *buffer = made;
  return FM_OK;
}

void fm_buffer_destroy(fm_buffer *buffer) {
  if (buffer) fm_free(buffer->ctx, buffer->view.space, buffer->view.data);
  free(buffer);
}

fm_view fm_buffer_view(const fm_buffer *buffer) {
  return buffer->view;
}
