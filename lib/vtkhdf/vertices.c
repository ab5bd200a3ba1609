/* VTK's readers count a piece's points in 32 bits, so a long list is cut into pieces. They do not
 * depend on the ranks. Each piece numbers its points from 0, and has one more offset than cells. */
#include "vtkhdf/vertices.h"

#include "view/view.h"

#include <fieldmark/copy.h>

enum { VTK_VERTEX = 1, COORDINATES = 3, MOST_PIECES = 1 << 20 };

static fm_view host_list(void *data, fm_type type, int64_t count) {
  fm_view list = {.data = data, .type = type, .space = FM_SPACE_HOST, .ndim = 1, .extent = {count}};
  fmi_view_pack(&list);
  return list;
}

static fm_status add_list(fmi_vtk_file *file, const char *path, fm_type type, int64_t count) {
  return fmi_vtk_add_set(file, path, host_list(NULL, type, count));
}

static fm_status add_points(fmi_vtk_file *file, fm_view coordinates, fm_type type,
                            fmi_item_range range, fmi_vertices *v) {
  const fm_view whole = {.type = type, .ndim = 2, .extent = {range.all, COORDINATES}};
  const int64_t extent[] = {range.count, COORDINATES};
  fm_view own;
  v->points = fmi_calloc((size_t)range.count, COORDINATES * (size_t)fm_type_size(type));
  if (!v->points) return FM_ERROR_MEMORY;
  FM_TRY(fm_view_wrap(NULL, FM_SPACE_HOST, v->points, type, 2, extent, NULL, &own));
  FM_TRY(fm_convert(file->ctx, fmi_view_slice(own, 1, 0, coordinates.extent[1]), coordinates));
  FM_TRY(fmi_vtk_add_set(file, "VTKHDF/Points", whole));
  return fmi_vtk_add_items(file, own, range.first);
}

static fm_status add_piece_sizes(fmi_vtk_file *file, int64_t all, int64_t pieces, fmi_vertices *v) {
  static const char *const paths[] = {"VTKHDF/NumberOfPoints", "VTKHDF/NumberOfCells",
                                      "VTKHDF/NumberOfConnectivityIds"};
  const int64_t most = file->options.piece_points;
  v->piece_sizes = fmi_calloc((size_t)pieces, sizeof *v->piece_sizes);
  if (!v->piece_sizes) return FM_ERROR_MEMORY;
  for (int64_t piece = 0; piece < pieces; piece++)
    v->piece_sizes[piece] = fmi_min(most, all - piece * most);
  for (size_t k = 0; k < sizeof paths / sizeof *paths; k++) {
    FM_TRY(add_list(file, paths[k], FM_I64, pieces));
    if (fm_comm_rank(file->comm) == 0)
      FM_TRY(fmi_vtk_add_items(file, host_list(v->piece_sizes, FM_I64, pieces), 0));
  }
  return FM_OK;
}

static fm_status add_types(fmi_vtk_file *file, fmi_item_range range) {
  static const uint8_t vertex = VTK_VERTEX;
  fm_view types;
  FM_TRY(fm_view_broadcast(host_list((void *)&vertex, FM_U8, 1), 1, &range.count, &types));
  FM_TRY(add_list(file, "VTKHDF/Types", FM_U8, range.all));
  return fmi_vtk_add_items(file, types, range.first);
}

static fm_status add_connectivity(fmi_vtk_file *file, fmi_item_range range, fmi_vertices *v) {
  v->numbers = fmi_calloc((size_t)range.count, sizeof *v->numbers);
  if (!v->numbers) return FM_ERROR_MEMORY;
  for (int64_t k = 0; k < range.count; k++)
    v->numbers[k] = (int32_t)((range.first + k) % file->options.piece_points);
  FM_TRY(add_list(file, "VTKHDF/Connectivity", FM_I32, range.all));
  return fmi_vtk_add_items(file, host_list(v->numbers, FM_I32, range.count), range.first);
}

/* A vertex's offset is its number. The rank with a piece's last point adds the piece's size. With
 * no points at all, the one offset is the zero that a new file holds. */
static fm_status add_offsets(fmi_vtk_file *file, fmi_item_range range, int64_t pieces,
                             const fmi_vertices *v) {
  const int64_t most = file->options.piece_points, own_end = range.first + range.count;
  FM_TRY(add_list(file, "VTKHDF/Offsets", FM_I32, range.all + pieces));
  for (int64_t begin = range.first, end; begin < own_end; begin = end) {
    const int64_t piece = begin / most, piece_end = piece * most + v->piece_sizes[piece];
    end = fmi_min(own_end, piece_end);
    const fm_view numbers = host_list(v->numbers + (begin - range.first), FM_I32, end - begin);
    FM_TRY(fmi_vtk_add_items(file, numbers, begin + piece));
    if (end == piece_end)
      FM_TRY(fmi_vtk_add_items(file, host_list(&v->piece_sizes[piece], FM_I64, 1), end + piece));
  }
  return FM_OK;
}

fm_status fmi_vtk_add_vertices(fmi_vtk_file *file, fm_view coordinates, fm_type type,
                               fmi_item_range range, fmi_vertices *vertices) {
  const int64_t pieces = fmi_max(fmi_ceil_div(range.all, file->options.piece_points), 1);
  FM_REQUIRE(pieces <= MOST_PIECES,
             "%s: piece_points is %" PRId64 ", which makes %" PRId64 " pieces; a file has up to %d",
             file->who, file->options.piece_points, pieces, MOST_PIECES);
  file->facts.points = range.all;
  FM_TRY(fmi_vtk_add_type(file, "UnstructuredGrid"));
  FM_TRY(add_piece_sizes(file, range.all, pieces, vertices));
  FM_TRY(add_points(file, coordinates, type, range, vertices));
  FM_TRY(add_types(file, range));
  FM_TRY(add_connectivity(file, range, vertices));
  return add_offsets(file, range, pieces, vertices);
}

void fmi_vertices_clear(fmi_vertices *vertices) {
  free(vertices->points);
  free(vertices->numbers);
  free(vertices->piece_sizes);
}
