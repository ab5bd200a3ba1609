#include "io/npy_file.h"

#include "view/view.h"

#include <sys/stat.h>

fm_status fmi_npy_open(const char *path, FILE **file, fmi_npy_header *header, fm_view *shape) {
  *file = fopen(path, "rb");
  if (!*file) return fmi_system_error();
  FM_TRY(fmi_npy_header_read(*file, header));
  if (fm_view_wrap(NULL, FM_SPACE_HOST, header, header->type, header->ndim, header->extent, NULL,
                   shape) != FM_OK)
    return FM_FAIL(FM_ERROR_FORMAT, "its shape holds more than 2^58 bytes");
  struct stat info;
  if (fstat(fileno(*file), &info) != 0) return fmi_system_error();
  int64_t left = info.st_size - ftell(*file);
  if (S_ISREG(info.st_mode) && left < fmi_view_bytes(shape))
    return FM_FAIL(FM_ERROR_FORMAT,
                   "it is truncated: %s needs %" PRId64 " bytes of data, and it has %" PRId64,
                   fmi_view_text(shape).text, fmi_view_bytes(shape), left);
  return FM_OK;
}

bool fmi_npy_is_swapped(const fmi_npy_header *header) {
  return header->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

void fmi_npy_swap(const fmi_npy_header *header, char *data, int64_t bytes) {
  if (fmi_npy_is_swapped(header)) fmi_swap_bytes(header->type, data, bytes);
}

void fmi_swap_bytes(fm_type type, char *data, int64_t bytes) {
  int size = fm_type_size(type);
  for (char *scalar = data; scalar < data + bytes; scalar += size)
    for (int low = 0, high = size - 1; low < high; low++, high--) {
      char kept = scalar[low];
      scalar[low] = scalar[high];
      scalar[high] = kept;
    }
}

int fmi_npy_axis_at(const fmi_npy_header *header, int place) {
  const int reversed = header->fortran_order ? header->ndim - header->is_complex : 0;
  return place < reversed ? reversed - 1 - place : place;
}

fm_view fmi_npy_in_file_order(const fmi_npy_header *header, fm_view view) {
  int order[FM_MAX_DIMS];
  for (int place = 0; place < view.ndim; place++) order[place] = fmi_npy_axis_at(header, place);
  fm_view_permute(view, order, &view);
  return view;
}
