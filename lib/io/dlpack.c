/* Who owns a DLPack tensor, and whose stream waits for whose. */
#include <fieldmark/dlpack.h>

#include "core/context.h"
#include "core/list.h"
#include "core/options.h"
#include "io/dlpack_array.h"
#include "view/view.h"

/* PyTorch refuses the per-thread stream's number. That stream follows the legacy one, so it is
 * enough for a producer to make that one wait. */
intptr_t fm_dlpack_stream(const fm_context *ctx) {
  return ctx->stream == FM_STREAM_PER_THREAD ? FM_DLPACK_LEGACY_STREAM : (intptr_t)ctx->stream;
}

/* A stream's number means nothing on another GPU, so work there could not be ordered. */
static fm_status check_device(const char *who, const char *name, const fm_context *ctx,
                              const fm_view *view) {
  return view->space == FM_SPACE_DEVICE ? fmi_context_require_reach(who, name, ctx, view) : FM_OK;
}

fm_status fm_dlpack_import_versioned(const fm_context *ctx,
                                     const struct DLManagedTensorVersioned *tensor, fm_view *view) {
  FM_REQUIRE(ctx, "fm_dlpack_import_versioned: ctx is NULL");
  FM_REQUIRE(tensor && view, "fm_dlpack_import_versioned: %s is NULL", tensor ? "view" : "tensor");
  if (tensor->major != FMI_DL_MAJOR)
    return FM_FAIL(FM_ERROR_UNSUPPORTED,
                   "fm_dlpack_import_versioned: the tensor has version %" PRIu32 ".%" PRIu32
                   "; %d.x is supported, and fm_dlpack_import takes a tensor without a version",
                   tensor->major, tensor->minor, FMI_DL_MAJOR);
  fm_view made;
  FM_TRY(fmi_dl_array_to_view(__func__, &tensor->array, &made));
  if (tensor->array.memory == FMI_DL_MANAGED) {
    made.space = fm_context_space(ctx);
    made.device = ctx->device;
  }
  FM_TRY(check_device(__func__, "the tensor", ctx, &made));
  made.read_only = (tensor->flags & FMI_DL_READ_ONLY) != 0;
  *view = made;
  return FM_OK;
}

fm_status fm_dlpack_import(const struct DLManagedTensor *tensor, fm_view *view) {
  FM_REQUIRE(tensor && view, "fm_dlpack_import: %s is NULL", tensor ? "view" : "tensor");
  return fmi_dl_array_to_view(__func__, &tensor->array, view);
}

bool fm_dlpack_is_copy(const struct DLManagedTensorVersioned *tensor) {
  return tensor && tensor->major == FMI_DL_MAJOR && (tensor->flags & FMI_DL_IS_COPY);
}

fm_status fm_dlpack_release(fm_context *ctx, struct DLManagedTensorVersioned *tensor) {
  if (!tensor) return FM_OK;
  if (ctx) FM_TRY(fmi_context_refuse_capture(__func__, ctx, "this call waits for the device"));
  const fm_status status = ctx ? fm_context_sync(ctx) : FM_OK;
  if (tensor->deleter) tensor->deleter(tensor);
  return status;
}

/* An exported tensor, with all that it points at. */
typedef struct loan {
  union {
    struct DLManagedTensorVersioned versioned;
    struct DLManagedTensor unversioned;
  };
  int64_t shape[FM_MAX_DIMS], strides[FM_MAX_DIMS];
  fm_dlpack_options options;
} loan;

static void end_loan(loan *ended) {
  const fm_dlpack_options options = ended->options;
  free(ended);
  if (options.release) options.release(options.user);
}

static void delete_versioned(struct DLManagedTensorVersioned *tensor) {
  end_loan(tensor->producer);
}

static void delete_unversioned(struct DLManagedTensor *tensor) {
  end_loan(tensor->producer);
}

/* Makes a loan, whose tensor the caller fills in with `array`. */
static fm_status begin_loan(const char *who, fm_view view, const fm_dlpack_options *options,
                            fmi_dl_array *array, loan **made) {
  loan *own = fmi_calloc(1, sizeof *own);
  if (!own) return FM_ERROR_MEMORY;
  own->options = *options;
  *array = (fmi_dl_array){.shape = own->shape, .strides = own->strides};
  const fm_status status = fmi_dl_array_from_view(who, view, options->as_complex != 0, array);
  if (status == FM_OK)
    *made = own;
  else
    free(own);
  return status;
}

/* The protocol's numbers for the default streams are CUDA's own handles for them. */
static fm_status make_consumer_wait(fm_context *ctx, const fm_view *view, intptr_t stream) {
  if (stream == FM_DLPACK_NO_ORDERING) return FM_OK;
  if (view->space != FM_SPACE_DEVICE || ctx->backend == FM_BACKEND_HOST)
    return fm_context_sync(ctx);
  return fm_stream_wait_for_context(ctx, (void *)stream); /* NOLINT(performance-no-int-to-ptr) */
}

fm_status fm_dlpack_export_versioned(fm_context *ctx, fm_view view, intptr_t stream,
                                     const fm_dlpack_options *options,
                                     struct DLManagedTensorVersioned **tensor) {
  fm_dlpack_options chosen;
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_REQUIRE(tensor, "fm_dlpack_export_versioned: tensor is NULL");
  FM_REQUIRE(stream > 0 || stream == FM_DLPACK_NO_ORDERING,
             "fm_dlpack_export_versioned: stream is %" PRIdPTR "; pass 1 for None or the legacy "
             "default stream, 2 for the per-thread one, a cudaStream_t, or -1 for no ordering",
             stream);
  FM_TRY(fmi_options_read(__func__, options, &chosen, sizeof chosen));
  FM_TRY(fmi_view_check(__func__, "the view", &view));
  FM_TRY(check_device(__func__, "the view", ctx, &view));
  fmi_dl_array array;
  loan *own;
  FM_TRY(begin_loan(__func__, view, &chosen, &array, &own));
  const fm_status status = make_consumer_wait(ctx, &view, stream);
  if (status != FM_OK) {
    free(own);
    return FM_FAIL(status, "fm_dlpack_export_versioned: %s", fm_error_message());
  }
  own->versioned = (struct DLManagedTensorVersioned){.major = FMI_DL_MAJOR,
                                                     .minor = FMI_DL_MINOR,
                                                     .producer = own,
                                                     .deleter = delete_versioned,
                                                     .array = array};
  if (view.read_only) own->versioned.flags |= FMI_DL_READ_ONLY;
  if (chosen.is_copy) own->versioned.flags |= FMI_DL_IS_COPY;
  *tensor = &own->versioned;
  return FM_OK;
}

fm_status fm_dlpack_export(fm_view view, void (*release)(void *user), void *user,
                           struct DLManagedTensor **tensor) {
  FM_REQUIRE(tensor, "fm_dlpack_export: tensor is NULL");
  FM_TRY(fmi_view_check(__func__, "the view", &view));
  FM_REQUIRE(!view.read_only, "fm_dlpack_export: the view is read-only, which a DLManagedTensor "
                              "cannot say; use fm_dlpack_export_versioned");
  const fm_dlpack_options options = {.release = release, .user = user};
  fmi_dl_array array;
  loan *own;
  FM_TRY(begin_loan(__func__, view, &options, &array, &own));
  own->unversioned = (struct DLManagedTensor){array, own, delete_unversioned};
  *tensor = &own->unversioned;
  return FM_OK;
}
