#include <fieldmark/dlpack.h>

#include "core/list.h"
#include "view/view.h"

#ifdef FMI_HAVE_DLPACK

#include <dlpack/dlpack.h>

typedef struct exported {
  DLManagedTensor tensor;
  int64_t shape[FM_MAX_DIMS], strides[FM_MAX_DIMS];
  void (*release)(void *user);
  void *user;
} exported;

static DLDataType dtype_of(fm_type type) {
  uint8_t code = fm_type_is_float(type) ? kDLFloat : fm_type_is_unsigned(type) ? kDLUInt : kDLInt;
  return (DLDataType){code, (uint8_t)(8 * fm_type_size(type)), 1};
}

static fm_status import_type(DLDataType dtype, fm_type *type) {
  for (*type = FM_F32; *type <= FM_U64; ++*type)
    if (dtype.code == dtype_of(*type).code && dtype.bits == dtype_of(*type).bits &&
        dtype.lanes == 1)
      return FM_OK;
  return FM_FAIL(FM_ERROR_UNSUPPORTED,
                 "fm_dlpack_import: the type with code %d, %d bits and %d lanes is not f32, f64 or "
                 "an 8- to 64-bit integer",
                 dtype.code, dtype.bits, dtype.lanes);
}

static fm_status import_device(DLDevice device, fm_view *view) {
  switch (device.device_type) {
  case kDLCPU: view->space = FM_SPACE_HOST; return FM_OK;
  case kDLCUDAHost: view->space = FM_SPACE_PINNED; return FM_OK;
  case kDLCUDA:
  case kDLCUDAManaged:
    view->space = FM_SPACE_DEVICE;
    view->device = device.device_id;
    return FM_OK;
  default:
    return FM_FAIL(FM_ERROR_UNSUPPORTED,
                   "fm_dlpack_import: device type %d is neither the host nor CUDA",
                   (int)device.device_type);
  }
}

fm_status fm_dlpack_import(const struct DLManagedTensor *tensor, fm_view *view) {
  FM_REQUIRE(tensor && view, "fm_dlpack_import: %s is NULL", tensor ? "view" : "tensor");
  const DLTensor *t = &tensor->dl_tensor;
  FM_REQUIRE(t->ndim >= 0 && t->ndim <= FM_MAX_DIMS,
             "fm_dlpack_import: the tensor has %d dimensions; 0 to %d are allowed", t->ndim,
             FM_MAX_DIMS);
  FM_REQUIRE(t->shape || t->ndim == 0, "fm_dlpack_import: the tensor's shape is NULL");
  fm_view made = {.data = t->data ? (char *)t->data + t->byte_offset : NULL, .ndim = t->ndim};
  FM_TRY(import_type(t->dtype, &made.type));
  FM_TRY(import_device(t->device, &made));
  for (int axis = 0; axis < t->ndim; axis++) {
    made.extent[axis] = t->shape[axis];
    FM_REQUIRE(!t->strides || !__builtin_mul_overflow(t->strides[axis], fm_type_size(made.type),
                                                      &made.stride[axis]),
               "fm_dlpack_import: stride %" PRId64 " of axis %d overflows", t->strides[axis], axis);
  }
  FM_TRY(fmi_view_check(__func__, "the tensor", &made));
  if (!t->strides) fmi_view_pack(&made);
  *view = made;
  return FM_OK;
}

static void delete_exported(DLManagedTensor *tensor) {
  exported own = *(exported *)tensor->manager_ctx;
  free(tensor->manager_ctx);
  if (own.release) own.release(own.user);
}

fm_status fm_dlpack_export(fm_view view, void (*release)(void *user), void *user,
                           struct DLManagedTensor **tensor) {
  FM_REQUIRE(tensor, "fm_dlpack_export: tensor is NULL");
  FM_TRY(fmi_view_check(__func__, "the view", &view));
  view = fmi_view_simplify(view);
  FM_REQUIRE(!view.read_only,
             "fm_dlpack_export: the view is read-only, which a DLManagedTensor cannot say");
  FM_REQUIRE(!view.tile.lanes,
             "fm_dlpack_export: axis %d runs across tiles, which strides cannot express; copy it "
             "to a buffer",
             view.tile.axis);
  FM_TRY(fmi_view_check_aligned(__func__, "the view", &view));
  exported *own = fmi_calloc(1, sizeof *own);
  if (!own) return FM_ERROR_MEMORY;
  for (int axis = 0; axis < view.ndim; axis++) {
    own->shape[axis] = view.extent[axis];
    own->strides[axis] = view.stride[axis] / fm_type_size(view.type);
  }
  DLDevice device = {view.space == FM_SPACE_PINNED ? kDLCUDAHost : kDLCPU, 0};
  if (view.space == FM_SPACE_DEVICE) device = (DLDevice){kDLCUDA, view.device};
  own->tensor = (DLManagedTensor){
      .dl_tensor = {view.data, device, view.ndim, dtype_of(view.type), own->shape, own->strides, 0},
      .manager_ctx = own,
      .deleter = delete_exported};
  own->release = release;
  own->user = user;
  *tensor = &own->tensor;
  return FM_OK;
}

#else

static fm_status unsupported(const char *who) {
  return FM_FAIL(
      FM_ERROR_UNSUPPORTED,
      "%s: fieldmark was built without dlpack/dlpack.h; install libdlpack-dev and build again",
      who);
}

fm_status fm_dlpack_import(const struct DLManagedTensor *tensor, fm_view *view) {
  (void)tensor, (void)view;
  return unsupported(__func__);
}

fm_status fm_dlpack_export(fm_view view, void (*release)(void *user), void *user,
                           struct DLManagedTensor **tensor) {
  (void)view, (void)release, (void)user, (void)tensor;
  return unsupported(__func__);
}

#endif
