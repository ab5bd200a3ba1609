/* Rank 0 handles the header. The data moves in rounds, in each of which a rank has one slab of one
 * window, through collective MPI-IO. A lone process, which may have no MPI, moves rows itself.
 * A slab has the file's type, and is converted on its way to its window. */
#include "io/npy_parallel.h"

#include "core/hash.h"
#include "exchange/comm.h"
#include "io/npy_file.h"
#include "view/view.h"

#include <fieldmark/copy.h>

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { LONG_PATH = 200 };

typedef struct opened {
  fmi_npy_header header;
  int64_t start;          /* of the data */
  char partial[PATH_MAX]; /* the path of a file that is being written */
} opened;

typedef struct transfer {
  const fmi_npy_share *share;
  bool writes;
  opened at;
  fm_view whole; /* packed, in the file's order */
  fmi_windows slabs;
  char *data;
  FILE *own; /* rank 0's */
  int alias; /* a descriptor through which MPI has the file, or -1 */
  MPI_File file;
} transfer;

static fm_status in_mpi_io(int code) {
  return fmi_mpi("use the file", code) == FM_OK ? FM_OK : FM_ERROR_IO;
}

static int64_t bytes_in_file(const transfer *t, const fmi_window *window) {
  return fm_view_count(&window->view) * fm_type_size(t->whole.type);
}

static fm_status add_slabs(transfer *t, fmi_window window, int axis) {
  int64_t bytes = bytes_in_file(t, &window);
  if (bytes <= FMI_SLAB_BYTES) return bytes ? FMI_APPEND(&t->slabs, &window) : FM_OK;
  int64_t extent = window.view.extent[axis], count = fmi_max(FMI_SLAB_BYTES / (bytes / extent), 1);
  for (int64_t begin = 0; begin < extent; begin += count) {
    fmi_window slab = window;
    slab.view = fmi_view_slice(window.view, axis, begin, fmi_min(begin + count, extent));
    slab.origin[axis] += begin;
    FM_TRY(add_slabs(t, slab, axis + 1));
  }
  return FM_OK;
}

static fm_status list_slabs(transfer *t) {
  const fmi_npy_header *header = &t->at.header;
  t->whole = (fm_view){.type = header->type, .ndim = header->ndim};
  for (int axis = 0; axis < header->ndim; axis++)
    t->whole.extent[axis] = header->extent[fmi_npy_axis_at(header, axis)];
  fmi_view_pack(&t->whole);
  int64_t most = 0;
  for (int k = 0; k < t->share->windows.count; k++) {
    const fmi_window *given = &t->share->windows.at[k];
    fmi_window window = {.view = fmi_npy_in_file_order(header, given->view)};
    for (int axis = 0; axis < header->ndim; axis++)
      window.origin[axis] = given->origin[fmi_npy_axis_at(header, axis)];
    most = fmi_max(most, bytes_in_file(t, &window));
    FM_TRY(add_slabs(t, window, 0));
  }
  t->data = fmi_calloc((size_t)fmi_min(most, FMI_SLAB_BYTES), t->writes ? 2 : 1);
  return t->data ? FM_OK : FM_ERROR_MEMORY;
}

/* A slab in the file: runs of `bytes`, repeated along its first `axes` axes. */
typedef struct runs {
  int64_t offset, bytes;
  int axes;
} runs;

static runs runs_of(const transfer *t, const fmi_window *slab) {
  runs r = {t->at.start, fm_type_size(t->whole.type), t->whole.ndim};
  for (int axis = 0; axis < t->whole.ndim; axis++)
    r.offset += slab->origin[axis] * t->whole.stride[axis];
  while (r.axes > 0 && r.bytes == t->whole.stride[r.axes - 1])
    r.bytes *= slab->view.extent[--r.axes];
  return r;
}

static fm_status move_alone(const transfer *t, const fmi_window *slab) {
  runs r = runs_of(t, slab);
  for (int64_t run = 0; run < bytes_in_file(t, slab) / r.bytes; run++) {
    int64_t offset = r.offset, rest = run;
    for (int axis = r.axes - 1; axis >= 0; rest /= slab->view.extent[axis--])
      offset += rest % slab->view.extent[axis] * t->whole.stride[axis];
    char *data = t->data + run * r.bytes;
    if (fseeko(t->own, offset, SEEK_SET) != 0 ||
        (t->writes ? fwrite(data, (size_t)r.bytes, 1, t->own)
                   : fread(data, (size_t)r.bytes, 1, t->own)) != 1)
      return feof(t->own) ? FM_FAIL(FM_ERROR_FORMAT, "it is truncated within its data")
                          : fmi_system_error();
  }
  return FM_OK;
}

static fm_status move_bytes(const transfer *t, bool writes, char *data, int bytes) {
  MPI_Status done;
  int moved = 0;
  FM_TRY(in_mpi_io(writes ? MPI_File_write_at_all(t->file, 0, data, bytes, MPI_BYTE, &done)
                          : MPI_File_read_at_all(t->file, 0, data, bytes, MPI_BYTE, &done)));
  if (bytes) MPI_Get_count(&done, MPI_BYTE, &moved);
  return moved == bytes
             ? FM_OK
             : FM_FAIL(FM_ERROR_IO, "MPI moved %d bytes of %d; the disk may be full", moved, bytes);
}

/* Open MPI's own I/O layer loses the errors of a collective write, so each is read back. */
static fm_status write_surely(const transfer *t, int bytes) {
  char *again = t->data + bytes;
  for (int k = 0; k < bytes; k++) again[k] = (char)~t->data[k];
  FM_TRY(fmi_comm_agree(t->share->comm, move_bytes(t, true, t->data, bytes)));
  FM_TRY(move_bytes(t, false, again, bytes));
  return memcmp(t->data, again, (size_t)bytes)
             ? FM_FAIL(FM_ERROR_IO, "it does not hold what was written; the disk may be full")
             : FM_OK;
}

/* A rank with no slab takes part with no bytes. */
static fm_status move_together(const transfer *t, const fmi_window *slab) {
  runs r = slab ? runs_of(t, slab) : (runs){0, 1, 0};
  MPI_Datatype type, inner;
  MPI_Type_contiguous((int)r.bytes, MPI_BYTE, &type);
  for (int axis = r.axes - 1; slab && axis >= 0; axis--) {
    MPI_Type_create_hvector((int)slab->view.extent[axis], 1, t->whole.stride[axis], inner = type,
                            &type);
    MPI_Type_free(&inner);
  }
  MPI_Type_commit(&type);
  int bytes = slab ? (int)bytes_in_file(t, slab) : 0;
  fm_status status = fmi_comm_agree(
      t->share->comm,
      in_mpi_io(MPI_File_set_view(t->file, r.offset, MPI_BYTE, type, "native", MPI_INFO_NULL)));
  if (status == FM_OK)
    status = t->writes ? write_surely(t, bytes) : move_bytes(t, false, t->data, bytes);
  MPI_Type_free(&type);
  return status;
}

static fm_status copy_slab(const transfer *t, const fmi_window *slab) {
  fm_view packed;
  if (!slab) return FM_OK;
  FM_TRY(fm_view_wrap(NULL, FM_SPACE_HOST, t->data, t->whole.type, slab->view.ndim,
                      slab->view.extent, NULL, &packed));
  if (t->writes) return fm_copy(t->share->ctx, packed, slab->view);
  fmi_npy_swap(&t->at.header, t->data, fmi_view_bytes(&packed));
  return fm_convert(t->share->ctx, slab->view, packed);
}

static fm_status move_slabs(const transfer *t, bool is_alone) {
  const fm_comm *comm = t->share->comm;
  int64_t rounds = t->slabs.count;
  FM_TRY(fmi_comm_max(comm, &rounds));
  for (int k = 0; k < rounds; k++) {
    const fmi_window *slab = k < t->slabs.count ? &t->slabs.at[k] : NULL;
    if (t->writes) FM_TRY(fmi_comm_agree(comm, copy_slab(t, slab)));
    FM_TRY(fmi_comm_agree(comm, is_alone && slab ? move_alone(t, slab) : move_together(t, slab)));
    if (!t->writes) FM_TRY(fmi_comm_agree(comm, copy_slab(t, slab)));
  }
  return FM_OK;
}

/* Open MPI 4 overruns a buffer on a long path, and ROMIO takes what comes before a colon for the
 * name of a file system. Such a file is opened under another name. */
static fm_status open_together(transfer *t, const char *path) {
  const fm_comm *comm = t->share->comm;
  const bool needs_alias = strlen(path) > LONG_PATH || strchr(path, ':');
  char alias[32];
  if (needs_alias) t->alias = open(path, (t->writes ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  FM_TRY(fmi_comm_agree(comm, needs_alias && t->alias < 0 ? fmi_system_error() : FM_OK));
  snprintf(alias, sizeof alias, "/proc/self/fd/%d", t->alias);
  const int mode = t->writes ? MPI_MODE_RDWR : MPI_MODE_RDONLY;
  return fmi_comm_agree(comm, in_mpi_io(MPI_File_open(comm->mpi, needs_alias ? alias : path, mode,
                                                      MPI_INFO_NULL, &t->file)));
}

static fm_status move_data(transfer *t, const char *path) {
  const fm_comm *comm = t->share->comm;
  FM_TRY(fmi_comm_agree(comm, list_slabs(t)));
  if (fm_comm_size(comm) == 1) return move_slabs(t, true);
  FM_TRY(open_together(t, path));
  MPI_File_set_errhandler(t->file, MPI_ERRORS_RETURN);
  fm_status status = move_slabs(t, false);
  if (status == FM_OK && t->writes)
    status = fmi_comm_agree(comm, in_mpi_io(MPI_File_sync(t->file)));
  int code = MPI_File_close(&t->file);
  return status == FM_OK ? fmi_comm_agree(comm, in_mpi_io(code)) : status;
}

static fm_status begin(const char *who, const fmi_npy_share *share, fm_status status) {
  if (status == FM_OK && !share->path) status = FM_FAIL(FM_ERROR_ARGUMENT, "%s: path is NULL", who);
  uint64_t hash =
      status == FM_OK ? fmi_hash(share->whole.type, share->path, strlen(share->path)) : 0;
  hash = fmi_hash(hash, &share->as_complex, sizeof share->as_complex);
  return fmi_comm_require_same(
      who, share->comm, status,
      fmi_hash(hash, share->whole.extent, (size_t)share->whole.ndim * sizeof(int64_t)));
}

/* Gives every rank what rank 0 has found. */
static fm_status tell_all(transfer *t, fm_status status) {
  FM_TRY(fmi_comm_agree(t->share->comm, status));
  return fmi_comm_broadcast(t->share->comm, &t->at, sizeof t->at);
}

static fm_status finish(const char *who, transfer *t, fm_status status) {
  if (t->own && !t->writes) fclose(t->own);
  if (t->alias >= 0) close(t->alias);
  free(t->slabs.at);
  free(t->data);
  return status == FM_OK ? FM_OK
                         : FM_FAIL(status, "%s: %s: %s", who, t->share->path, fm_error_message());
}

static fm_status open_for_reading(transfer *t) {
  const fm_view *wanted = &t->share->whole;
  fm_view shape;
  FM_TRY(fmi_npy_open(t->share->path, &t->own, &t->at.header, &shape));
  /* Last axes of 1, as an entry's view has, change no scalar's place. */
  while (shape.ndim > wanted->ndim && shape.extent[shape.ndim - 1] == 1) shape.ndim--;
  t->at.header.ndim = shape.ndim;
  const bool are_floats = fm_type_is_float(shape.type) && fm_type_is_float(wanted->type);
  FM_REQUIRE((are_floats || shape.type == wanted->type) && fmi_view_same_shape(&shape, wanted),
             "it holds %s, but %s is needed", fmi_view_text(&shape).text,
             fmi_view_text(wanted).text);
  t->at.start = ftello(t->own);
  return t->at.start < 0 ? fmi_system_error() : FM_OK;
}

fm_status fmi_npy_read_together(const char *who, fmi_npy_share *share, fm_status status) {
  transfer t = {.share = share, .alias = -1};
  if ((status = begin(who, share, status)) == FM_OK) {
    status = tell_all(&t, fm_comm_rank(share->comm) == 0 ? open_for_reading(&t) : FM_OK);
    status = finish(who, &t, status == FM_OK ? move_data(&t, share->path) : status);
  }
  free(share->windows.at);
  return status;
}

static fm_status open_for_writing(transfer *t, fmi_replacement *replacement) {
  const fm_view *whole = &t->share->whole;
  t->at.header =
      (fmi_npy_header){.version = 1, .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
  FM_TRY(fmi_npy_header_describe(whole, t->share->as_complex, &t->at.header));
  if (fmi_is_written_in_place(t->share->path))
    return FM_FAIL(FM_ERROR_IO, "it is not a regular file");
  FM_TRY(fmi_replace_begin(t->share->path, replacement));
  t->own = replacement->file;
  snprintf(t->at.partial, sizeof t->at.partial, "%s", replacement->partial);
  if (!fmi_npy_header_write(t->own, &t->at.header) || fflush(t->own) != 0)
    return fmi_system_error();
  t->at.start = ftello(t->own);
  /* Past the end of a file, Open MPI's collective read gives what its buffers last held. That could
   * be the very data whose lost write the read is to reveal. */
  return ftruncate(fileno(t->own), t->at.start + fmi_view_bytes(whole)) == 0 ? FM_OK
                                                                             : fmi_system_error();
}

fm_status fmi_npy_write_together(const char *who, fmi_npy_share *share, fm_status status,
                                 fmi_replacement *replacement) {
  transfer t = {.share = share, .writes = true, .alias = -1};
  const bool leads = fm_comm_rank(share->comm) == 0;
  if ((status = begin(who, share, status)) == FM_OK) {
    status = tell_all(&t, leads ? open_for_writing(&t, replacement) : FM_OK);
    if (status == FM_OK) status = move_data(&t, t.at.partial);
    if (status == FM_OK) status = fmi_comm_agree(share->comm, fmi_replace_sync(replacement));
    status = finish(who, &t, status);
  }
  free(share->windows.at);
  return status;
}

fm_status fmi_npy_commit_together(const char *who, const fm_comm *comm, fm_status status,
                                  fmi_replacement *replacements, int count) {
  const bool is_written = status == FM_OK;
  if (is_written && fm_comm_rank(comm) == 0) {
    status = fmi_replace_commit_all(replacements, count);
    if (status != FM_OK) fm_error_set("%s: %s: %s", who, replacements->target, fm_error_message());
  }
  for (int k = 0; k < count; k++) fmi_replace_clear(&replacements[k]);
  return is_written ? fmi_comm_agree(comm, status) : status;
}
