/* What the Python tests call through ctypes. */
#include <fieldmark/fieldmark.h>

FM_API int interop_open(int on_gpu);
FM_API int interop_copy(const struct DLManagedTensor *dst, const struct DLManagedTensor *src);
FM_API struct DLManagedTensor *interop_lend(const char *path);
FM_API int interop_loans(void);
FM_API int interop_rewrite(const char *from, const char *to, int version, int big_endian,
                           int fortran_order);

static fm_context *ctx;
static int loans;

int interop_open(int on_gpu) {
  fm_context_options options = FM_CONTEXT_OPTIONS;
  options.backend = on_gpu ? FM_BACKEND_CUDA : FM_BACKEND_HOST;
  return (int)fm_context_create(&options, &ctx);
}

int interop_copy(const struct DLManagedTensor *dst, const struct DLManagedTensor *src) {
  fm_view to, from;
  return fm_dlpack_import(dst, &to) || fm_dlpack_import(src, &from) || fm_convert(ctx, to, from) ||
         fm_context_sync(ctx);
}

static void end_loan(void *buffer) {
  fm_buffer_destroy(buffer);
  loans--;
}

/* A matrix from a file, in a pitched buffer, as its [1:, ::2].T. */
struct DLManagedTensor *interop_lend(const char *path) {
  fm_buffer_options options = FM_BUFFER_OPTIONS;
  options.row_alignment = 128;
  fm_buffer *buffer;
  fm_view view;
  struct DLManagedTensor *tensor;
  if (fm_npy_load(ctx, path, &options, &buffer) ||
      fm_view_slice(fm_buffer_view(buffer), 0, 1, fm_buffer_view(buffer).extent[0], &view) ||
      fm_view_step(view, 1, 2, &view) || fm_view_permute(view, (int[]){1, 0}, &view) ||
      fm_dlpack_export(view, end_loan, buffer, &tensor))
    return NULL;
  loans++;
  return tensor;
}

int interop_loans(void) {
  return loans;
}

int interop_rewrite(const char *from, const char *to, int version, int big_endian,
                    int fortran_order) {
  fm_npy_options options = {sizeof options, version, big_endian, fortran_order, 0};
  fm_buffer *buffer = NULL;
  int failed = fm_npy_load(ctx, from, NULL, &buffer) ||
               fm_npy_write(ctx, to, fm_buffer_view(buffer), &options);
  fm_buffer_destroy(buffer);
  return failed;
}
