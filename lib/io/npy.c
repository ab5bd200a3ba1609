/* Moves a .npy file's data through a bounded host buffer, which the copy engine packs or unpacks.
 */
#include <fieldmark/npy.h>

#include "copy/overlap.h"
#include "core/context.h"
#include "core/options.h"
#include "io/npy_header.h"
#include "view/view.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SLAB_BYTES = 64 << 20 };

typedef struct stream {
  fm_context *ctx;
  FILE *file;
  fmi_npy_header header;
  bool writes;
  char *slab;
} stream;

static fm_status system_error(void) {
  return FM_FAIL(FM_ERROR_IO, "%s", strerror(errno));
}

static int64_t bytes_of(const fm_view *view) {
  return fm_view_count(view) * fm_type_size(view->type);
}

static void swap_if_foreign(const stream *s, int64_t bytes) {
  if (s->header.big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)) return;
  int size = fm_type_size(s->header.type);
  for (char *scalar = s->slab; scalar < s->slab + bytes; scalar += size)
    for (int low = 0, high = size - 1; low < high; low++, high--) {
      char kept = scalar[low];
      scalar[low] = scalar[high];
      scalar[high] = kept;
    }
}

static fm_status move_slab(const stream *s, fm_view view) {
  size_t bytes = (size_t)bytes_of(&view);
  fm_view packed;
  FM_TRY(
      fm_view_wrap(NULL, FM_SPACE_HOST, s->slab, view.type, view.ndim, view.extent, NULL, &packed));
  if (s->writes) {
    FM_TRY(fm_copy(s->ctx, packed, view));
    swap_if_foreign(s, (int64_t)bytes);
    return fwrite(s->slab, 1, bytes, s->file) == bytes ? FM_OK : system_error();
  }
  if (fread(s->slab, 1, bytes, s->file) != bytes)
    return ferror(s->file) ? system_error()
                           : FM_FAIL(FM_ERROR_FORMAT, "it is truncated within its data");
  swap_if_foreign(s, (int64_t)bytes);
  return fm_copy(s->ctx, view, packed);
}

static fm_status move_slabs(const stream *s, fm_view view, int axis) {
  if (bytes_of(&view) <= SLAB_BYTES) return move_slab(s, view);
  int64_t extent = view.extent[axis], count = fmi_max(SLAB_BYTES / (bytes_of(&view) / extent), 1);
  for (int64_t begin = 0; begin < extent; begin += count)
    FM_TRY(
        move_slabs(s, fmi_view_slice(view, axis, begin, fmi_min(begin + count, extent)), axis + 1));
  return FM_OK;
}

static fm_status move_data(stream *s, fm_view view) {
  int order[FM_MAX_DIMS];
  for (int axis = 0; axis < view.ndim; axis++)
    order[axis] = s->header.fortran_order ? view.ndim - 1 - axis : axis;
  FM_TRY(fm_view_permute(view, order, &view));
  s->slab = fmi_calloc((size_t)fmi_min(bytes_of(&view), SLAB_BYTES), 1);
  fm_status status = s->slab ? move_slabs(s, view, 0) : FM_ERROR_MEMORY;
  free(s->slab);
  return status;
}

/* Gives the file's shape as a view without data. A short file is refused before any allocation. */
static fm_status open_for_reading(stream *s, const char *path, fm_view *shape) {
  s->file = fopen(path, "rb");
  if (!s->file) return system_error();
  FM_TRY(fmi_npy_header_read(s->file, &s->header));
  if (fm_view_wrap(NULL, FM_SPACE_HOST, s, s->header.type, s->header.ndim, s->header.extent, NULL,
                   shape) != FM_OK)
    return FM_FAIL(FM_ERROR_FORMAT, "its shape holds more than 2^58 bytes");
  struct stat info;
  if (fstat(fileno(s->file), &info) != 0) return system_error();
  int64_t left = info.st_size - ftell(s->file);
  if (S_ISREG(info.st_mode) && left < bytes_of(shape))
    return FM_FAIL(FM_ERROR_FORMAT,
                   "it is truncated: %s needs %" PRId64 " bytes of data, and it has %" PRId64,
                   fmi_view_text(shape).text, bytes_of(shape), left);
  return FM_OK;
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
  fm_status status = open_for_reading(&s, path, &shape);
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
  fm_status status = open_for_reading(&s, path, &shape);
  if (status == FM_OK && (shape.type != dst.type || !fmi_view_same_shape(&shape, &dst)))
    status = FM_FAIL(FM_ERROR_ARGUMENT, "it holds %s, but dst is %s", fmi_view_text(&shape).text,
                     fmi_view_text(&dst).text);
  if (status == FM_OK) status = move_data(&s, dst);
  return finish(__func__, path, s.file, status);
}

static fm_status write_file(stream *s, const char *path, fm_view src) {
  s->file = fopen(path, "wb");
  if (!s->file) return system_error();
  fm_status status = fmi_npy_header_write(s->file, &s->header) ? move_data(s, src) : system_error();
  return fclose(s->file) != 0 && status == FM_OK ? system_error() : status;
}

/* Writes beside `path` and renames. What is not a regular file, such as a pipe, is written to. */
static fm_status replace_file(stream *s, const char *path, fm_view src) {
  static _Atomic unsigned serial;
  struct stat info;
  if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode)) return write_file(s, path, src);
  size_t room = strlen(path) + 48;
  char *partial = fmi_calloc(room, 1);
  if (!partial) return FM_ERROR_MEMORY;
  snprintf(partial, room, "%s.%ld.%u.partial", path, (long)getpid(), serial++);
  fm_status status = write_file(s, partial, src);
  if (status == FM_OK && rename(partial, path) != 0) status = system_error();
  if (status != FM_OK) remove(partial);
  free(partial);
  return status;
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
                         .fortran_order = chosen.fortran_order,
                         .type = src.type,
                         .ndim = src.ndim}};
  memcpy(s.header.extent, src.extent, sizeof src.extent);
  return finish(__func__, path, NULL, replace_file(&s, path, src));
}
