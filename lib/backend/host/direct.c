/* Runs parts on the host, a segment of a row at a time. */
#include "backend/host/host.h"

#include <string.h>

enum { SEGMENT_BYTES = 64 << 10, PATTERN_BYTES = 1024 };

fmi_segments fmi_host_segments(const fmi_part *part, int64_t most) {
  fmi_segments all = {.part = *part, .segment = most};
  fmi_walk_axis *axis = all.part.axis;
  if (part->ndim) axis[part->loop.axis].extent = fmi_divisor_of(part->loop.extent);
  all.length = part->run ? part->run / part->unit.dst_size : axis[0].extent.value;
  if (part->run) axis[0].dst = axis[0].src = part->unit.dst_size;
  all.count = all.per_row = fmi_ceil_div(all.length, most);
  for (int k = 1; k < part->ndim; k++) all.count *= axis[k].extent.value;
  return all;
}

int64_t fmi_host_segment(const fmi_segments *all, int64_t k, fmi_offsets *at) {
  int64_t row = all->per_row == 1 ? k : k / all->per_row,
          begin = (k - row * all->per_row) * all->segment;
  *at = fmi_walk(all->part.axis, 1, all->part.ndim, (uint32_t)row, -1, NULL);
  at->dst += begin * all->part.axis[0].dst;
  at->src += begin * all->part.axis[0].src;
  return fmi_min(all->segment, all->length - begin);
}

static void run_segment(const fmi_part *part, const char *pattern, fmi_offsets at, int64_t units,
                        bool streams) {
  char *dst = part->dst + at.dst;
  int64_t bytes = units * part->unit.dst_size;
  if (part->run && part->src) {
    fmi_host_write(dst, part->src + at.src, bytes, streams);
  } else if (part->run) {
    for (int64_t done = 0, some; done < bytes; done += some) {
      some = fmi_min(PATTERN_BYTES - fmi_address(dst + done) % PATTERN_BYTES, bytes - done);
      fmi_host_write(dst + done, pattern, some, streams);
    }
  } else {
    fmi_host_move(part->unit, dst, part->axis[0].dst, part->src ? part->src + at.src : pattern,
                  part->src ? part->axis[0].src : 0, units);
  }
}

void fmi_host_direct(const fmi_step *step) {
#pragma omp parallel if (step->bytes > FMI_PARALLEL_BYTES)
  {
    for (const fmi_part *part = step->table, *end = part + step->parts; part < end; part++) {
      fmi_segments all = fmi_host_segments(part, SEGMENT_BYTES / part->unit.dst_size);
      uint64_t pattern[PATTERN_BYTES / sizeof(uint64_t)];
      for (size_t k = 0; !part->src && k < sizeof pattern / sizeof *pattern; k++)
        pattern[k] = part->pattern;
#pragma omp for schedule(static) nowait
      for (int64_t k = 0; k < all.count; k++) {
        fmi_offsets at;
        int64_t units = fmi_host_segment(&all, k, &at);
        run_segment(&all.part, (const char *)pattern, at, units, step->bytes > FMI_STREAM_BYTES);
      }
    }
    fmi_host_fence();
  }
}
