/* Moves a .npy file's data through a bounded host buffer, which the copy engine packs or unpacks.
 */
#include <fieldmark/npy.h>

#include "copy/overlap.h"
#include "core/context.h"
#include "core/options.h"
#include "io/npy_file.h"
#include "view/view.h"

typedef struct stream {
  fm_context *ctx;
  FILE *file;
  fmi_npy_header header;
  bool writes;
  char *slab;
} stream;

static fm_status move_slab(const stream *s, fm_view view) {
  size_t bytes = (size_t)fmi_view_bytes(&view);
  fm_view packed;
  FM_TRY(
      fm_view_wrap(NULL, FM_SPACE_HOST, s->slab, view.type, view.ndim, view.extent, NULL, &packed));
  if (s->writes) {
    FM_TRY(fm_copy(s->ctx, packed, view));
    fmi_npy_swap(&s->header, s->slab, (int64_t)bytes);
    return fwrite(s->slab, 1, bytes, s->file) == bytes ? FM_OK : fmi_system_error();
  }
  if (fread(s->slab, 1, bytes, s->file) != bytes)
    return ferror(s->file) ? fmi_system_error()
                           : FM_FAIL(FM_ERROR_FORMAT, "it is truncated within its data");
  fmi_npy_swap(&s->header, s->slab, (int64_t)bytes);
  return fm_copy(s->ctx, view, packed);
}

static fm_status move_slabs(const stream *s, fm_view view, int axis) {
  if (fmi_view_bytes(&view) <= FMI_SLAB_BYTES) return move_slab(s, view);
  int64_t extent = view.extent[axis],
          count = fmi_max(FMI_SLAB_BYTES / (fmi_view_bytes(&view) / extent), 1);
  for (int64_t begin = 0; begin < extent; begin += count)
    FM_TRY(
        move_slabs(s, fmi_view_slice(view, axis, begin, fmi_min(begin + count, extent)), axis + 1));
  return FM_OK;
}

static fm_status move_data(stream *s, fm_view view) {
  view = fmi_npy_in_file_order(&s->header, view);
  s->slab = fmi_calloc((size_t)fmi_min(fmi_view_bytes(&view), FMI_SLAB_BYTES), 1);
  fm_status status = s->slab ? move_slabs(s, view, 0) : FM_ERROR_MEMORY;
  free(s->slab);
  return status;
}

static fm_status finish(const char *who, const char *path, FILE *file, fm_status status) {
  if (file) fclose(file);
  return status == FM_OK ? FM_OK : FM_FAIL(status, "%s: %s: %s", who, path, fm_error_message());
}

fm_status fm_npy_load(fm_context *ctx, const char *path, const fm_buffer_options *options,
                      fm_buffer **buffer) {
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_REQUIRE(path && buffer, "fm_npy_load: %s is NULL", path ? "buffer" : "path");
  stream s = {.ctx = ctx};
  fm_view shape;
  fm_buffer *made = NULL;
  fm_status status = fmi_npy_open(path, &s.file, &s.header, &shape);
  if (status == FM_OK)
    status = fm_buffer_create(ctx, shape.type, shape.ndim, shape.extent, options, &made);
  if (status == FM_OK) status = move_data(&s, fm_buffer_view(made));
  if (status == FM_OK)
    *buffer = made;
  else
    fm_buffer_destroy(made);
  return finish(__func__, path, s.file, status);
}

fm_status fm_npy_read(fm_context *ctx, const char *path, fm_view dst) {
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_TRY(fmi_view_check_writable(__func__, "dst", &dst));
  FM_REQUIRE(path, "fm_npy_read: path is NULL");
  fm_view shape = {.type = dst.type, .ndim = 1};
  bool unused;
  FM_TRY(fmi_overlap_views(__func__, &dst, &shape, &unused));
  stream s = {.ctx = ctx};
  fm_status status = fmi_npy_open(path, &s.file, &s.header, &shape);
  if (status == FM_OK && (shape.type != dst.type || !fmi_view_same_shape(&shape, &dst)))
    status = FM_FAIL(FM_ERROR_ARGUMENT, "it holds %s, but dst is %s", fmi_view_text(&shape).text,
                     fmi_view_text(&dst).text);
  if (status == FM_OK) status = move_data(&s, dst);
  return finish(__func__, path, s.file, status);
}

static fm_status write_file(stream *s, const char *path, fm_view src,
                            fmi_replacement *replacement) {
  FM_TRY(fmi_replace_begin(path, replacement));
  s->file = replacement->file;
  if (!fmi_npy_header_write(s->file, &s->header)) return fmi_system_error();
  FM_TRY(move_data(s, src));
  return fmi_replace_commit(replacement);
}

fm_status fm_npy_write(fm_context *ctx, const char *path, fm_view src,
                       const fm_npy_options *options) {
  fm_npy_options chosen;
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_TRY(fmi_view_check(__func__, "src", &src));
  FM_TRY(fmi_options_read(__func__, options, &chosen, sizeof chosen));
  FM_REQUIRE(path, "fm_npy_write: path is NULL");
  FM_REQUIRE(chosen.version >= 0 && chosen.version <= 3,
             "fm_npy_write: version is %d; it must be 1, 2 or 3", chosen.version);
  stream s = {.ctx = ctx,
              .writes = true,
              .header = {.version = chosen.version ? chosen.version : 1,
                         .big_endian = chosen.big_endian,
                         .fortran_order = chosen.fortran_order}};
  FM_TRY(finish(__func__, path, NULL, fmi_npy_header_describe(&src, chosen.as_complex, &s.header)));
  fmi_replacement replacement = {0};
  const fm_status status = write_file(&s, path, src, &replacement);
  fmi_replace_clear(&replacement);
  return finish(__func__, path, NULL, status);
}
