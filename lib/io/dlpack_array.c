#include "io/dlpack_array.h"

#include "view/view.h"

static uint8_t code_of(fm_type type) {
  if (type == FM_BF16) return FMI_DL_BFLOAT;
  if (fm_type_is_float(type)) return FMI_DL_FLOAT;
  return fm_type_is_unsigned(type) ? FMI_DL_UNSIGNED : FMI_DL_SIGNED;
}

/* A complex number gives the type of its parts. */
static fm_status read_type(const char *who, fmi_dl_type given, fm_type *type) {
  const bool is_complex = given.code == FMI_DL_COMPLEX;
  const int scalars = is_complex ? 2 : 1;
  int code = is_complex ? FMI_DL_FLOAT : given.code;
  if (given.code == FMI_DL_BOOL && given.bits == 8) code = FMI_DL_UNSIGNED;
  for (*type = FM_F32; given.lanes == 1 && fm_type_is_valid(*type); ++*type)
    if (code == code_of(*type) && given.bits == 8 * scalars * fm_type_size(*type)) return FM_OK;
  return FM_FAIL(FM_ERROR_UNSUPPORTED,
                 "%s: the type with code %d, %d bits and %d lanes is not supported; f16, bf16, "
                 "f32, f64, complex, bool and 8- to 64-bit integers are",
                 who, given.code, given.bits, given.lanes);
}

static fm_status read_memory(const char *who, const fmi_dl_array *array, fm_view *view) {
  switch (array->memory) {
  case FMI_DL_HOST: view->space = FM_SPACE_HOST; return FM_OK;
  case FMI_DL_PINNED: view->space = FM_SPACE_PINNED; return FM_OK;
  case FMI_DL_CUDA:
  case FMI_DL_MANAGED:
    view->space = FM_SPACE_DEVICE;
    view->device = array->device;
    return FM_OK;
  default:
    return FM_FAIL(FM_ERROR_UNSUPPORTED, "%s: device type %d is neither the host nor CUDA", who,
                   (int)array->memory);
  }
}

static fm_status read_axes(const char *who, const fmi_dl_array *array, fm_view *view) {
  const bool is_complex = array->type.code == FMI_DL_COMPLEX;
  const int most = FM_MAX_DIMS - is_complex, element_bytes = array->type.bits / 8;
  FM_REQUIRE(array->ndim >= 0 && array->ndim <= most,
             "%s: the tensor has %d dimensions; 0 to %d are allowed%s", who, array->ndim, most,
             is_complex ? " for complex numbers" : "");
  FM_REQUIRE(array->shape || array->ndim == 0, "%s: the tensor's shape is NULL", who);
  view->ndim = array->ndim + is_complex;
  for (int axis = 0; axis < array->ndim; axis++) {
    const int64_t stride = array->strides ? array->strides[axis] : 0;
    view->extent[axis] = array->shape[axis];
    FM_REQUIRE(!__builtin_mul_overflow(stride, element_bytes, &view->stride[axis]),
               "%s: stride %" PRId64 " of axis %d overflows", who, stride, axis);
  }
  if (is_complex) {
    view->extent[array->ndim] = 2;
    view->stride[array->ndim] = fm_type_size(view->type);
  }
  return FM_OK;
}

fm_status fmi_dl_array_to_view(const char *who, const fmi_dl_array *array, fm_view *view) {
  FM_REQUIRE(array->byte_offset <= (uint64_t)FMI_MAX_SPAN,
             "%s: the tensor's byte_offset is %" PRIu64 ", which is more than 2^58", who,
             array->byte_offset);
  fm_view made = {.data = array->data ? (char *)array->data + array->byte_offset : NULL};
  FM_TRY(read_type(who, array->type, &made.type));
  FM_TRY(read_memory(who, array, &made));
  FM_TRY(read_axes(who, array, &made));
  FM_TRY(fmi_view_check(who, "the tensor", &made));
  if (!array->strides) fmi_view_pack(&made);
  *view = made;
  return FM_OK;
}

/* Consumers load a complex number whole, so it is aligned to its own size. */
static fm_status check_complex(const char *who, const fm_view *view) {
  const int last = view->ndim - 1, part = fm_type_size(view->type);
  FM_REQUIRE(code_of(view->type) == FMI_DL_FLOAT && last >= 0 && view->extent[last] == 2,
             "%s: the view is %s, but complex numbers need a last axis of two f16, f32 or f64", who,
             fmi_view_text(view).text);
  uintptr_t offsets = (uintptr_t)view->data;
  for (int axis = 0; axis < last; axis++)
    if (view->extent[axis] > 1) offsets |= (uintptr_t)view->stride[axis];
  FM_REQUIRE(view->stride[last] == part && offsets % (uintptr_t)(2 * part) == 0,
             "%s: the parts of each complex number must be adjacent, and start on a multiple of %d "
             "bytes; copy the view to a buffer",
             who, 2 * part);
  return FM_OK;
}

static int32_t memory_of(fm_space space) {
  if (space == FM_SPACE_DEVICE) return FMI_DL_CUDA;
  return space == FM_SPACE_PINNED ? FMI_DL_PINNED : FMI_DL_HOST;
}

fm_status fmi_dl_array_from_view(const char *who, fm_view view, bool as_complex,
                                 fmi_dl_array *array) {
  view = fmi_view_simplify(view);
  FM_REQUIRE(!view.tile.lanes,
             "%s: axis %d runs across tiles, which strides cannot express; copy it to a buffer",
             who, view.tile.axis);
  FM_TRY(fmi_view_check_aligned(who, "the view", &view));
  if (as_complex) FM_TRY(check_complex(who, &view));
  const int element_bytes = (as_complex ? 2 : 1) * fm_type_size(view.type);
  const uint8_t code = as_complex ? FMI_DL_COMPLEX : code_of(view.type);
  array->data = view.data;
  array->memory = memory_of(view.space);
  array->device = view.space == FM_SPACE_DEVICE ? view.device : 0;
  array->ndim = view.ndim - as_complex;
  array->type = (fmi_dl_type){code, (uint8_t)(8 * element_bytes), 1};
  array->byte_offset = 0;
  for (int axis = 0; axis < array->ndim; axis++) {
    array->shape[axis] = view.extent[axis];
    array->strides[axis] = view.stride[axis] / element_bytes;
  }
  return FM_OK;
}
