/* Usage: two_devices FROM TO OWNER
 *
 * Copies views and fields from one device to another, and checks every value. The copies of views
 * are asked of a context on OWNER. For each copy it prints which way its bytes went. */
#include "require.h"
#include "standin.h"

#include <fieldmark/fieldmark.h>

#include <cuda_runtime_api.h>

/* Enough to go round the ring of buffers twice. */
enum { ROWS = 601, COLUMNS = 703, COUNT = ROWS * COLUMNS };

static fm_context *sender, *receiver, *owner;
static fms_counts before;

static fm_context *context_on(const char *device) {
  fm_context_options options = FM_CONTEXT_OPTIONS;
  fm_context *made;
  options.backend = FM_BACKEND_CUDA;
  options.device = (int)strtol(device, NULL, 10);
  OK(fm_context_create(&options, &made));
  return made;
}

static void print_route(const char *name, int64_t bytes) {
  printf("{\"copy\": \"%s\", \"bytes\": %lld, \"peer\": %lld, \"host\": %lld, \"pinned\": %lld}\n",
         name, (long long)bytes, (long long)(fms_count.peer_bytes - before.peer_bytes),
         (long long)(fms_count.host_bytes - before.host_bytes),
         (long long)(fms_count.pinned_bytes - before.pinned_bytes));
}

static fm_view on_host(double *values, const fm_view *shape) {
  fm_view view;
  OK(fm_view_wrap(NULL, FM_SPACE_HOST, values, FM_F64, shape->ndim, shape->extent, NULL, &view));
  return view;
}

/* Element i gets first + i. */
static void count_into(fm_context *ctx, fm_view view, int first) {
  static double values[COUNT];
  for (int i = 0; i < COUNT; i++) values[i] = first + i;
  OK(fm_convert(ctx, view, on_host(values, &view)));
}

static void require_counting(fm_context *ctx, fm_view view, int first, int step) {
  static double values[COUNT];
  OK(fm_convert(ctx, on_host(values, &view), view));
  for (int i = 0; i < COUNT; i++) REQUIRE(values[i] == first + step * i);
}

static fm_view new_matrix(fm_context *ctx, fm_type type, bool is_transposed) {
  const int64_t extent[] = {is_transposed ? COLUMNS : ROWS, is_transposed ? ROWS : COLUMNS};
  void *data;
  fm_view view;
  OK(fm_alloc(ctx, FM_SPACE_DEVICE, (int64_t)COUNT * fm_type_size(type), &data));
  OK(fm_view_wrap(ctx, FM_SPACE_DEVICE, data, type, 2, extent, NULL, &view));
  if (is_transposed) OK(fm_view_permute(view, (const int[]){1, 0}, &view));
  return view;
}

static void copy_matrix(const char *name, fm_type to_type, bool transposes_src,
                        bool transposes_dst) {
  const fm_view src = new_matrix(sender, FM_I32, transposes_src);
  const fm_view dst = new_matrix(receiver, to_type, transposes_dst);
  count_into(sender, src, 1);
  before = fms_count;
  OK(fm_convert(owner, dst, src));
  print_route(name, COUNT * (int64_t)sizeof(int32_t));
  require_counting(receiver, dst, 1, 1);
  fm_free(sender, FM_SPACE_DEVICE, src.data);
  fm_free(receiver, FM_SPACE_DEVICE, dst.data);
}

static fm_field *new_field(fm_context *ctx, fm_layout layout) {
  const fm_entry entries[] = {{.name = "id", .type = FM_I32}, {.name = "mass", .type = FM_F32}};
  fm_field_options options = FM_FIELD_OPTIONS;
  fm_field *field;
  options.layout = layout;
  OK(fm_field_create(ctx, entries, 2, &options, &field));
  OK(fm_field_resize(field, COUNT));
  return field;
}

static fm_view entry_of(const fm_field *field, const char *name) {
  fm_view view;
  OK(fm_field_entry(field, name, &view));
  return view;
}

/* Both contexts still have work queued: the fill of the source, and the zeroing of the target. */
static void copy_field(void) {
  fm_field *src = new_field(sender, FM_LAYOUT_AOS), *dst = new_field(receiver, FM_LAYOUT_AOSOA);
  count_into(sender, entry_of(src, "id"), 5);
  OK(fm_fill(sender, entry_of(src, "mass"), &(float){9}));
  before = fms_count;
  OK(fm_field_copy(dst, src));
  print_route("field", COUNT * (int64_t)(sizeof(int32_t) + sizeof(float)));
  require_counting(receiver, entry_of(dst, "id"), 5, 1);
  require_counting(receiver, entry_of(dst, "mass"), 9, 0);
  fm_field_destroy(src);
  fm_field_destroy(dst);
}

static int current_device(void) {
  int device;
  CUDA(cudaGetDevice(&device));
  return device;
}

int main(int argc, char **argv) {
  REQUIRE(argc == 4);
  sender = context_on(argv[1]);
  receiver = context_on(argv[2]);
  owner = context_on(argv[3]);
  CUDA(cudaSetDevice(fm_context_device(owner)));
  copy_matrix("packed", FM_I32, false, false);
  copy_matrix("gathered", FM_I32, true, false);
  OK(fm_context_trim(owner));
  copy_matrix("converted", FM_F64, false, true);
  copy_field();
  const int chosen = fm_context_device(owner);
  fm_context_destroy(owner);
  fm_context_destroy(receiver);
  fm_context_destroy(sender);
  REQUIRE(current_device() == chosen);
  return EXIT_SUCCESS;
}
