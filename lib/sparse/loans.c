/* The host finds the boxes whose cells are lent, from the decomposition alone. Kernels then find
 * the active cells in those. */
#include "sparse/loans.h"

#include "grid/box_search.h"
#include "sort/sort.h"
#include "sparse/work.h"

typedef struct survey {
  const fm_sparse *grid;
  fm_ghost_reach reach;
  bool by_direction;
  FMI_LIST(fmi_lent_box) boxes;
  FMI_LIST(fm_box_node) leaves;
} survey;

/* Ghosts before a patch are read only by offsets that point back, and so on for each axis. */
static uint32_t directions_to(const fm_ghost_region *region, int ndim) {
  uint32_t directions = 1U << FMI_ANY_DIRECTION;
  for (int direction = 0; direction < FMI_ANY_DIRECTION; direction++) {
    const int sign[] = {direction / 9 - 1, direction / 3 % 3 - 1, direction % 3 - 1};
    bool reaches = true;
    for (int axis = 0, at = 3 - ndim; at < 3; axis++, at++) {
      if (region->ghosts.end[axis] <= region->to.owned.begin[axis]) reaches &= sign[at] < 0;
      if (region->ghosts.begin[axis] >= region->to.owned.end[axis]) reaches &= sign[at] > 0;
    }
    directions |= (uint32_t)reaches << direction;
  }
  return directions;
}

static fm_status add_region(void *user, const fm_ghost_region *region) {
  survey *s = user;
  const fm_sparse_view *view = &s->grid->store.view;
  fmi_lent_box box = {.rank = region->to.rank, .group = s->boxes.count};
  fm_box_node leaf = {.end = {1, 1, 1}, .value = s->boxes.count};
  bool is_ghost = region->to.rank != region->from.rank;
  for (int axis = 0, at = 3 - view->ndim; at < 3; axis++, at++) {
    leaf.begin[at] = (int32_t)region->source.begin[axis];
    leaf.end[at] = (int32_t)region->source.end[axis];
    if (fmi_is_seamless(view, at)) continue;
    box.shift[at] = (int32_t)(region->ghosts.begin[axis] - region->source.begin[axis]);
    is_ghost |= box.shift[at] != 0;
  }
  if (!is_ghost) return FM_OK;
  box.directions = s->by_direction ? directions_to(region, view->ndim) : FMI_ALL_DIRECTIONS;
  FM_TRY(FMI_APPEND(&s->boxes, &box));
  return FMI_APPEND(&s->leaves, &leaf);
}

static fm_status add_patch(void *user, const fm_patch *patch) {
  const survey *s = user;
  return fm_decomposition_each_outgoing(s->grid->decomposition, patch->number, s->reach, add_region,
                                        user);
}

static int by_destination(const void *left, const void *right) {
  const fmi_lent_box *a = left, *b = right;
  int order = fmi_compare(a->rank, b->rank);
  for (int at = 0; at < 3 && !order; at++) order = fmi_compare(a->shift[at], b->shift[at]);
  return order;
}

/* Sorts the boxes, and names each group by its first. Until then, a box's group is its leaf. */
static void group_boxes(survey *s) {
  fmi_lent_box *boxes = s->boxes.at;
  qsort(boxes, (size_t)s->boxes.count, sizeof *boxes, by_destination);
  for (int k = 0, first = 0; k < s->boxes.count; k++) {
    if (by_destination(&boxes[first], &boxes[k])) first = k;
    s->leaves.at[boxes[k].group].value = k;
    boxes[k].group = first;
  }
}

static fm_status create_list(fm_context *ctx, int64_t count, fm_field **loans) {
  static const fm_entry entries[] = {[FMI_LOAN_CELL] = {.type = FM_I64},
                                     [FMI_LOAN_GHOST] = {.type = FM_I64},
                                     [FMI_LOAN_KEY] = {.type = FM_I64},
                                     [FMI_LOAN_RANK] = {.type = FM_I32}};
  return fmi_work_field(ctx, entries, FMI_LOAN_ENTRIES, FM_LAYOUT_SOA, count, loans);
}

/* Sets the job's `blocks`. */
static fm_status find_lending_blocks(fm_context *ctx, fmi_uploads *work, fmi_loan_job *job,
                                     int64_t *count) {
  fm_view flags, blocks;
  FM_TRY(fmi_work_list(ctx, work, FM_U8, job->view.slots, &flags));
  FM_TRY(fmi_work_list(ctx, work, FM_I32, job->view.slots, &blocks));
  job->flags = flags.data;
  job->blocks = blocks.data;
  FM_TRY(fm_launch(ctx, &fmi_flag_lending_block, job->view.slots, NULL, 0, job, sizeof *job));
  return fm_nonzero(ctx, &blocks, flags, count);
}

static fm_status find_cells(fm_context *ctx, fmi_uploads *work, fmi_loan_job job,
                            fm_field **loans) {
  int64_t blocks, count;
  FM_TRY(find_lending_blocks(ctx, work, &job, &blocks));
  const int64_t words = blocks * job.view.words;
  fm_view starts;
  FM_TRY(fmi_work_list(ctx, work, FM_I64, words + 1, &starts));
  job.starts = starts.data;
  FM_TRY(fm_launch(ctx, &fmi_count_loans, words, NULL, 0, &job, sizeof job));
  FM_TRY(fm_scan(ctx, starts, fmi_list_at(ctx, job.starts, FM_I64, words), FM_SCAN_EXCLUSIVE));
  FM_TRY(fmi_copy_now(ctx, &count, &job.starts[words], sizeof count));
  FM_TRY(create_list(ctx, count, loans));
  const fm_view *lists = (*loans)->views;
  job.cells = lists[FMI_LOAN_CELL].data;
  job.ghosts = lists[FMI_LOAN_GHOST].data;
  job.keys = lists[FMI_LOAN_KEY].data;
  job.ranks = lists[FMI_LOAN_RANK].data;
  return fm_launch(ctx, &fmi_write_loans, words, NULL, 0, &job, sizeof job);
}

static fm_status search_boxes(survey *s, fm_field **loans) {
  fm_context *ctx = s->grid->ctx;
  fm_box_node *search = NULL;
  void *boxes = NULL;
  fmi_uploads work = {0};
  group_boxes(s);
  fm_status status = fmi_box_search_build(ctx, s->leaves.at, s->leaves.count, &search);
  if (status == FM_OK)
    status = fmi_upload(ctx, s->boxes.at, s->boxes.count * (int64_t)sizeof *s->boxes.at, &boxes);
  const fmi_loan_job job = {.view = s->grid->store.view, .search = search, .boxes = boxes};
  if (status == FM_OK) status = find_cells(ctx, &work, job, loans);
  fmi_uploads_clear(ctx, &work);
  fm_free(ctx, FM_SPACE_DEFAULT, boxes);
  fm_free(ctx, FM_SPACE_DEFAULT, search);
  return status;
}

fm_status fmi_loans_list(const fm_sparse *g, fm_ghost_reach reach, bool by_direction,
                         fm_field **loans) {
  survey s = {.grid = g, .reach = reach, .by_direction = by_direction};
  fm_status status =
      fm_decomposition_each_owned(g->decomposition, fm_comm_rank(g->comm), add_patch, &s);
  if (status == FM_OK)
    status = s.boxes.count ? search_boxes(&s, loans) : create_list(g->ctx, 0, loans);
  free(s.boxes.at);
  free(s.leaves.at);
  return status;
}
