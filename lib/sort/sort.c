/* Stable sorts. The back ends sort packed unsigned integers, so other keys are encoded as such. */
#include "sort/sort.h"

#include "copy/overlap.h"
#include "copy/plan.h"
#include "core/options.h"
#include "sort/kernels.h"

/* An output that is not wanted has no data. */
typedef struct request {
  const char *who;
  fm_context *ctx;
  fm_view keys, sorted, order;
  int key_bits;
} request;

/* The work space. An array that is not needed has no data. */
enum { CODES, SORTED_CODES, INDICES, SORTED_INDICES, ARRAYS };

static fm_status check_key_bits(const request *r) {
  const fm_type type = r->keys.type;
  FM_REQUIRE(!r->key_bits || !fm_type_is_float(type),
             "%s: key_bits is %d; it must be 0 for keys of %s", r->who, r->key_bits,
             fm_type_name(type));
  FM_REQUIRE(r->key_bits >= 0 && r->key_bits <= 8 * fm_type_size(type),
             "%s: key_bits is %d; it must be from 0 to %d for keys of %s", r->who, r->key_bits,
             8 * fm_type_size(type), fm_type_name(type));
  return FM_OK;
}

static fm_status check_count(const request *r, const char *name, const fm_view *output) {
  FM_REQUIRE(output->extent[0] == r->keys.extent[0],
             "%s: the counts differ: %s has %" PRId64 ", keys has %" PRId64, r->who, name,
             output->extent[0], r->keys.extent[0]);
  return FM_OK;
}

static fm_status take_outputs(request *r, const fm_view *sorted, const fm_view *order) {
  if (sorted) {
    r->sorted = *sorted;
    FM_TRY(fmi_list_check_output(r->who, "sorted", r->ctx, &r->sorted));
    FM_TRY(check_count(r, "sorted", &r->sorted));
    FM_REQUIRE(sorted->type == r->keys.type, "%s: the types differ: sorted is %s, keys is %s",
               r->who, fm_type_name(sorted->type), fm_type_name(r->keys.type));
  }
  if (order) {
    r->order = *order;
    FM_TRY(fmi_list_check_indices(r->who, "order", r->ctx, &r->order, r->keys.extent[0]));
    FM_TRY(check_count(r, "order", &r->order));
  }
  bool overlaps = false;
  if (sorted && order) FM_TRY(fmi_overlap_views(r->who, &r->sorted, &r->order, &overlaps));
  FM_REQUIRE(!overlaps, "%s: sorted overlaps order; use separate memory", r->who);
  return FM_OK;
}

/* 0 for an integer. */
static uint64_t bits_of_infinity(fm_type type) {
  switch (type) {
  case FM_F16: return fm_f16_from_float(INFINITY).bits;
  case FM_BF16: return fm_bf16_from_float(INFINITY).bits;
  case FM_F32: return fm_float_bits(INFINITY);
  case FM_F64: return (fm_scalar){.f = INFINITY}.u;
  default: return 0;
  }
}

static fmi_coding coding_of(const request *r) {
  const fm_type type = r->keys.type;
  const int size = fm_type_size(type);
  fmi_coding coding = {.keys = fmi_slot_of(r->keys), .code_size = (int32_t)fmi_max(size, 4)};
  if (!fm_type_is_unsigned(type) && !r->key_bits) coding.sign = UINT64_C(1) << (8 * size - 1);
  coding.infinity = bits_of_infinity(type);
  if (r->order.data)
    coding.index_size = fm_type_size(r->order.type);
  else if (coding.infinity)
    coding.index_size = fm_type_size(fmi_index_type(r->keys.extent[0]));
  return coding;
}

/* Whether the back end can write an output where it is. */
static fm_status is_direct(const request *r, const fm_view *output, bool *direct) {
  bool overlaps = true;
  if (output->data && fm_view_is_packed(*output))
    FM_TRY(fmi_overlap_views(r->who, output, &r->keys, &overlaps));
  *direct = !overlaps;
  return FM_OK;
}

/* A copy may fail for lack of memory. So if either output needs one, neither is written before. */
static fm_status allocate(const request *r, const fmi_coding *coding, fm_view *work) {
  const int64_t count = r->keys.extent[0];
  const bool keys_are_codes = !coding->sign && coding->code_size == fm_type_size(r->keys.type);
  const fm_type wide_type = fm_type_size(r->keys.type) >= 4 ? r->keys.type : FM_U32;
  const fm_type index_type = r->order.data ? r->order.type : fmi_index_type(count);
  bool sorted_is_direct = false, order_is_direct = false;
  if (!coding->infinity || !r->sorted.data) FM_TRY(is_direct(r, &r->order, &order_is_direct));
  if (keys_are_codes && (order_is_direct || !r->order.data))
    FM_TRY(is_direct(r, &r->sorted, &sorted_is_direct));

  if (!keys_are_codes || !fm_view_is_packed(r->keys))
    FM_TRY(fmi_list_create(r->ctx, wide_type, count, &work[CODES]));
  if (!sorted_is_direct) FM_TRY(fmi_list_create(r->ctx, wide_type, count, &work[SORTED_CODES]));
  if (!coding->index_size) return FM_OK;
  FM_TRY(fmi_list_create(r->ctx, index_type, count, &work[INDICES]));
  return order_is_direct ? FM_OK
                         : fmi_list_create(r->ctx, index_type, count, &work[SORTED_INDICES]);
}

static void *either(const fm_view *work, const fm_view *callers) {
  return work->data ? work->data : callers->data;
}

static fm_status sort_codes(const request *r, fmi_coding coding, const fm_view *work) {
  const int64_t count = r->keys.extent[0];
  coding.codes = work[CODES].data;
  coding.indices = work[INDICES].data;
  if (coding.codes || coding.indices)
    FM_TRY(fm_launch(r->ctx, &fmi_encode_keys, count, NULL, 0, &coding, sizeof coding));
  const fmi_sort_job job = {.sorted_keys = either(&work[SORTED_CODES], &r->sorted),
                            .sorted_values = either(&work[SORTED_INDICES], &r->order),
                            .keys = either(&work[CODES], &r->keys),
                            .values = coding.indices,
                            .count = count,
                            .key_size = coding.code_size,
                            .value_size = coding.index_size,
                            .bits = r->key_bits ? r->key_bits : 8 * fm_type_size(r->keys.type)};
  return r->ctx->ops->sorting->sort(r->ctx, &job);
}

/* Brings the results that are still in the work space to the caller's lists. */
static fm_status deliver(const request *r, fmi_coding coding, const fm_view *work) {
  fm_copy_pair pairs[2];
  int used = 0;
  if (r->order.data && work[SORTED_INDICES].data)
    pairs[used++] = (fm_copy_pair){r->order, work[SORTED_INDICES]};
  if (r->sorted.data && work[SORTED_CODES].data) {
    /* Decoding floats reads the keys, which `sorted` may be. */
    const bool is_copied = coding.infinity || used;
    fm_view keys = fmi_list_at(r->ctx, either(&work[CODES], &work[SORTED_CODES]), r->keys.type,
                               r->keys.extent[0]);
    coding.codes = work[SORTED_CODES].data;
    coding.indices = work[SORTED_INDICES].data;
    coding.sorted = fmi_slot_of(is_copied ? keys : r->sorted);
    FM_TRY(fm_launch(r->ctx, &fmi_decode_keys, keys.extent[0], NULL, 0, &coding, sizeof coding));
    if (is_copied) pairs[used++] = (fm_copy_pair){r->sorted, keys};
  }
  return used ? fmi_copy(r->who, r->ctx, pairs, used, NULL) : FM_OK;
}

fm_status fmi_sort(const char *who, fm_context *ctx, const fm_view *sorted, const fm_view *order,
                   fm_view keys, const fm_sort_options *given) {
  fm_sort_options options;
  FM_TRY(fmi_context_ready(who, ctx));
  FM_TRY(fmi_options_read(who, given, &options, sizeof options));
  FM_TRY(fmi_list_check(who, "keys", ctx, &keys));
  request r = {.who = who, .ctx = ctx, .keys = keys, .key_bits = options.key_bits};
  FM_TRY(check_key_bits(&r));
  FM_TRY(take_outputs(&r, sorted, order));
  if (keys.extent[0] == 0 || (!sorted && !order)) return FM_OK;

  const fmi_coding coding = coding_of(&r);
  fm_view work[ARRAYS] = {0};
  fm_status status = allocate(&r, &coding, work);
  if (status == FM_OK) status = sort_codes(&r, coding, work);
  if (status == FM_OK) status = deliver(&r, coding, work);
  for (int k = 0; k < ARRAYS; k++) fm_free(ctx, FM_SPACE_DEFAULT, work[k].data);
  return status;
}

fm_status fm_sort(fm_context *ctx, const fm_view *sorted, const fm_view *order, fm_view keys,
                  const fm_sort_options *options) {
  return fmi_sort(__func__, ctx, sorted, order, keys, options);
}
