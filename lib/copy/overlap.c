#include "copy/overlap.h"

#include "view/solve.h"

/* Bounds the time that a batch of very many interleaved pieces can take to check. */
enum { MOST_COMPARISONS = 1 << 20 };

typedef struct side {
  const char *begin, *end;
  const fmi_piece *piece;
  bool source;
} side;

static int size_of(const side *s) {
  return s->source ? s->piece->unit.src_size : s->piece->unit.dst_size;
}

/* Adds a side's axes, counted up from its lowest address. */
static void add_axes(fmi_sum *sum, const side *s, int sign) {
  for (int k = 0; k < s->piece->ndim; k++) {
    const fmi_axis *axis = &s->piece->axis[k];
    fmi_sum_add(sum, sign * fmi_abs(s->source ? axis->src : axis->dst), axis->extent - 1);
  }
}

static fmi_answer share_a_byte(const side *a, const side *b) {
  fmi_sum sum;
  sum.count = 0;
  add_axes(&sum, a, 1);
  add_axes(&sum, b, -1);
  int64_t gap = fmi_address(b->begin) - fmi_address(a->begin);
  return fmi_solve(&sum, gap - size_of(a) + 1, gap + size_of(b) - 1, NULL);
}

/* Two different indices differ on some last axis, by 1 or more; earlier axes may differ either way.
 * An axis whose stride clears all earlier ones needs no search. */
static fmi_answer aliases_itself(const fmi_piece *piece) {
  int64_t size = piece->unit.dst_size, reach = 0;
  for (int last = 0; last < piece->ndim; last++) {
    const fmi_axis *axis = &piece->axis[last];
    if (axis->dst < reach + size) {
      fmi_sum sum = {0};
      fmi_sum_add(&sum, axis->dst, axis->extent - 2);
      for (int k = 0; k < last; k++)
        fmi_sum_add(&sum, piece->axis[k].dst, 2 * (piece->axis[k].extent - 1));
      fmi_answer answer =
          fmi_solve(&sum, reach - axis->dst - size + 1, reach - axis->dst + size - 1, NULL);
      if (answer != FMI_NO) return answer;
    }
    reach += (axis->extent - 1) * axis->dst;
  }
  return FMI_NO;
}

static int by_address(const void *a, const void *b) {
  int64_t left = fmi_address(((const side *)a)->begin),
          right = fmi_address(((const side *)b)->begin);
  return (left > right) - (left < right);
}

/* Compares the sides whose bounds meet. Past the limit, sources count as overlapping. */
static fm_status sweep(const char *who, side *sides, int count, bool *overlaps) {
  qsort(sides, (size_t)count, sizeof *sides, by_address);
  int comparisons = 0;
  int64_t end[2] = {0, 0}; /* of the destinations and the sources so far */
  for (const side *a = sides; a < sides + count; a++) {
    for (const side *b = a + 1; b < sides + count && fmi_address(b->begin) < fmi_address(a->end) &&
                                comparisons < MOST_COMPARISONS;
         b++, comparisons++) {
      if (a->source != b->source)
        *overlaps = *overlaps || share_a_byte(a, b) != FMI_NO;
      else if (!a->source)
        FM_REQUIRE(share_a_byte(a, b) != FMI_YES, "%s: the destinations at %p and %p share a byte",
                   who, (const void *)a->begin, (const void *)b->begin);
    }
    if (comparisons == MOST_COMPARISONS) {
      for (const side *b = sides; b < sides + count; b++) {
        *overlaps |= fmi_address(b->begin) < end[!b->source];
        end[b->source] = fmi_max(end[b->source], fmi_address(b->end));
      }
      break;
    }
  }
  return FM_OK;
}

/* The first `written` pieces have a destination; the rest are read at theirs. */
static fm_status check(const char *who, const fmi_pieces *pieces, int written, bool *overlaps) {
  *overlaps = false;
  for (int k = 0; k < written; k++) {
    fmi_answer answer = aliases_itself(&pieces->at[k]);
    FM_REQUIRE(
        answer == FMI_NO,
        "%s: the destination at %p %s itself: its strides must give each element its own bytes",
        who, (void *)pieces->at[k].dst, answer == FMI_YES ? "aliases" : "may alias");
  }
  side *sides = fmi_calloc(2 * (size_t)pieces->count, sizeof *sides);
  if (!sides) return FM_ERROR_MEMORY;
  int count = 0;
  for (int k = 0; k < pieces->count; k++)
    for (int source = k >= written; source <= (pieces->at[k].src != NULL); source++) {
      side *s = &sides[count++];
      *s = (side){.piece = &pieces->at[k], .source = source};
      fmi_piece_bounds(s->piece, s->source, &s->begin, &s->end);
    }
  fm_status status = sweep(who, sides, count, overlaps);
  free(sides);
  return status;
}

fm_status fmi_overlap_check(const char *who, const fmi_pieces *pieces, bool *overlaps) {
  return check(who, pieces, pieces->count, overlaps);
}

fm_status fmi_overlap_views(const char *who, const fm_view *dst, const fm_view *src,
                            bool *overlaps) {
  fmi_pieces pieces = {0};
  fm_status status = fmi_pieces_add(&pieces, dst, NULL, 0);
  int written = pieces.count;
  if (status == FM_OK) status = fmi_pieces_add(&pieces, src, src, 0);
  if (status == FM_OK) status = check(who, &pieces, written, overlaps);
  free(pieces.at);
  return status;
}
