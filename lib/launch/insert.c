/* Launches of insert kernels, and the buffer that they insert into. */
#include "launch/frames.h"
#include "sparse/sparse.h"

enum { FIRST_BYTES = 8 << 20 };

typedef struct launch {
  fm_sparse *grid;
  const fmi_launch *begun;
  const void *args;
  fm_box box;
  bool runs; /* or else only counts the blocks */
  int64_t *claimed, blocks;
} launch;

static fm_status zero(const fm_sparse *g, void *data, int64_t bytes) {
  fm_view view;
  FM_TRY(fm_view_wrap(g->ctx, FM_SPACE_DEFAULT, data, FM_U8, 1, &bytes, NULL, &view));
  return fm_fill_bytes(g->ctx, view, 0);
}

/* The keys are followed by the counter, and then by the masks, the spare block's included. The
 * cells start as zero, since a merge reads some that were not inserted. */
static fm_status grow(fm_sparse *g, int64_t capacity) {
  fmi_insert_buffer *b = &g->buffer;
  const int64_t words = g->store.view.words;
  if (capacity >= INT32_MAX)
    return FM_FAIL(FM_ERROR_MEMORY,
                   "fm_sparse_launch: %" PRId64 " blocks are more than the buffer can hold",
                   capacity);
  fm_field *field = NULL;
  int64_t *keys = NULL, count = fmi_round_up(capacity, 2) + 2;
  fm_status status = fmi_sparse_field(g, capacity + 1, &field);
  if (status == FM_OK)
    status =
        fm_alloc(g->ctx, FM_SPACE_DEFAULT,
                 count * (int64_t)sizeof *keys + (capacity + 1) * words * (int64_t)sizeof *b->masks,
                 (void **)&keys);
  if (status == FM_OK) status = zero(g, fm_field_data(field), fm_field_bytes(field));
  if (status == FM_OK && b->count)
    status = fmi_field_copy("fm_sparse_launch", g->ctx, field, b->field,
                            (int64_t)b->count << g->store.view.bits);
  if (status == FM_OK)
    status = fm_copy_bytes(g->ctx, keys, b->keys, b->count * (int64_t)sizeof *keys);
  if (status == FM_OK)
    status =
        fm_copy_bytes(g->ctx, keys + count, b->masks, b->count * words * (int64_t)sizeof *b->masks);
  fm_field_destroy(status == FM_OK ? b->field : field);
  fm_free(g->ctx, FM_SPACE_DEFAULT, status == FM_OK ? b->keys : keys);
  FM_TRY(status);
  b->field = field;
  b->keys = keys;
  b->masks = (uint32_t *)(keys + count);
  b->capacity = (int32_t)capacity;
  return FM_OK;
}

static fm_status run_job(const launch *l, const fm_sparse_job *job, int64_t blocks) {
  fmi_launch one = *l->begun;
  FM_TRY(fmi_launch_bind_field(&one, l->grid->buffer.field));
  FM_TRY(fmi_launch_check(&one, NULL));
  FM_REQUIRE(!one.declared, "%s: %s inserts cells, so it may declare nothing", one.who,
             one.body->name);
  one.job.sparse = *job;
  one.job.count = blocks * fmi_sparse_sharers(l->grid);
  FM_TRY(fmi_frame_take_direct(&one, 1, NULL, one.job.count));
  FM_TRY(fmi_frame_cover(&one, one.job.count));
  return fmi_launch_run_alone(&one, l->args);
}

static fm_status insert_in_patch(void *user, const fm_patch *patch) {
  launch *l = user;
  const fmi_insert_buffer *b = &l->grid->buffer;
  const fm_box cells = fmi_box_meet(l->box, patch->owned);
  fm_sparse_job job;
  if (!fmi_sparse_job(l->grid, &cells, &job)) return FM_OK;
  int64_t places[3];
  for (int at = 0; at < 3; at++) {
    const int shift = job.view.shift[at];
    places[at] = ((job.end[at] - 1) >> shift) - (job.begin[at] >> shift) + 1;
  }
  const int64_t first_block = l->blocks, blocks = places[0] * places[1] * places[2];
  l->blocks += blocks;
  if (!l->runs) return FM_OK;
  FM_REQUIRE(blocks <= UINT32_MAX,
             "fm_sparse_launch: the box meets more than 2^32 blocks of a patch");
  job.insert = (fm_insert_job){.capacity = b->capacity,
                               .first_block = l->claimed ? 0 : (int32_t)first_block,
                               .places = {(uint32_t)places[1], (uint32_t)places[2]},
                               .keys = b->keys,
                               .claimed = l->claimed,
                               .masks = b->masks};
  return run_job(l, &job, blocks);
}

static fm_status each_patch(launch *l) {
  l->blocks = 0;
  return fm_decomposition_each_owned(l->grid->decomposition, fm_comm_rank(l->grid->comm),
                                     insert_in_patch, l);
}

/* Gives the blocks that the buffer must hold, which may be more than it does.
 *
 * The first launch into a buffer that has room for all its box gives every block a place. That
 * saves the atomics and the wait. Places that stay unused keep the key 0, which no block has. */
static fm_status attempt(launch *l, int64_t *needed) {
  fm_sparse *g = l->grid;
  const fmi_insert_buffer *b = &g->buffer;
  const int64_t start[2] = {b->count}, words = g->store.view.words;
  FM_TRY(zero(g, b->masks + b->count * words,
              fmi_min(b->capacity + 1 - b->count, l->blocks) * words * (int64_t)sizeof *b->masks));
  l->runs = true;
  l->claimed = b->limit || b->count || l->blocks > b->capacity ? (int64_t *)b->masks - 2 : NULL;
  FM_TRY(l->claimed ? g->ctx->ops->put_bytes(g->ctx, l->claimed, start, sizeof start)
                    : zero(g, b->keys, l->blocks * (int64_t)sizeof *b->keys));
  FM_TRY(each_patch(l));
  *needed = l->blocks;
  return l->claimed ? fmi_copy_now(g->ctx, needed, l->claimed, sizeof *needed) : FM_OK;
}

static fm_status insert(launch *l) {
  fm_sparse *g = l->grid;
  fmi_insert_buffer *b = &g->buffer;
  FM_TRY(each_patch(l));
  if (!l->blocks) return FM_OK;
  if (!b->field)
    FM_TRY(grow(
        g, b->limit ? b->limit
                    : fmi_min(l->blocks, (FIRST_BYTES >> g->store.view.bits) / g->cell_bytes + 1)));
  int64_t needed;
  FM_TRY(attempt(l, &needed));
  while (needed > b->capacity) {
    if (b->limit)
      return FM_FAIL(FM_ERROR_MEMORY,
                     "fm_sparse_launch: the inserts need a buffer of %" PRId64
                     " blocks, and insert_blocks is %" PRId64 "; flush first, or raise it",
                     needed, b->limit);
    FM_TRY(
        grow(g, fmi_max(needed, fmi_min(b->capacity + (int64_t)b->capacity / 2, INT32_MAX - 1))));
    FM_TRY(attempt(l, &needed));
  }
  if (needed > b->count)
    FM_TRY(FMI_APPEND(&b->batches,
                      (&(fmi_batch){.first = b->count, .count = (int32_t)needed - b->count})));
  b->count = (int32_t)needed;
  return FM_OK;
}

fm_status fmi_launch_inserts(fmi_launch *begun, fm_sparse *grid, const fm_box *box,
                             const void *args) {
  launch l = {.grid = grid,
              .begun = begun,
              .args = args,
              .box = box ? fmi_box_of(*box, grid->store.view.ndim) : grid->decomposition->whole};
  return insert(&l);
}
