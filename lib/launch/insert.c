/* Launches of insert kernels, and the buffer that they insert into.
 *
 * Nobody knows beforehand how many blocks a kernel will use. So the blocks claim their places in
 * the buffer from a counter, and a launch that overflows it is repeated with a larger one. If an
 * empty buffer has room for every block of the box, each has its place reserved instead, which
 * saves the atomics and the wait for the counter. */
#include "launch/frames.h"
#include "sparse/sparse.h"

/* The most that a buffer starts with, unless the grid's options give its size. */
enum { FIRST_BYTES = 8 << 20 };

/* The counter of claimed places takes two words, since put_bytes writes 16 bytes at a time. */
enum { COUNTER_WORDS = 2 };

typedef struct insertion {
  fm_sparse *grid;
  const fmi_launch *begun;
  const void *args;
  fm_box box;
  int64_t *claimed; /* the counter, or NULL if the places are reserved */
  int64_t blocks;   /* that the box meets, in the patches that have been visited */
} insertion;

static fm_status zero(const fm_sparse *g, void *data, int64_t bytes) {
  fm_view view;
  FM_TRY(fm_view_wrap(g->ctx, FM_SPACE_DEFAULT, data, FM_U8, 1, &bytes, NULL, &view));
  return fm_fill_bytes(g->ctx, view, 0);
}

static int64_t key_bytes(int64_t blocks) {
  return blocks * (int64_t)sizeof(int64_t);
}

static int64_t mask_bytes(const fm_sparse *g, int64_t blocks) {
  return blocks * g->store.view.words * (int64_t)sizeof(uint32_t);
}

/* One allocation holds the keys, the counter and the masks. The masks and the cells have a spare
 * block, which takes what overflows. The cells start as zero, since a merge reads some that were
 * not inserted. */
static fm_status allocate(const fm_sparse *g, fmi_insert_buffer *b) {
  const int64_t blocks = (int64_t)b->capacity + 1;
  const int64_t before_masks = fmi_round_up(b->capacity, COUNTER_WORDS) + COUNTER_WORDS;
  FM_TRY(fmi_sparse_field(g, blocks, &b->field));
  FM_TRY(fm_alloc(g->ctx, FM_SPACE_DEFAULT, key_bytes(before_masks) + mask_bytes(g, blocks),
                  (void **)&b->keys));
  b->masks = (uint32_t *)(b->keys + before_masks);
  return zero(g, fm_field_data(b->field), fm_field_bytes(b->field));
}

static int64_t *counter_of(const fmi_insert_buffer *b) {
  return (int64_t *)b->masks - COUNTER_WORDS;
}

static fm_status copy_blocks(const fm_sparse *g, const fmi_insert_buffer *to,
                             const fmi_insert_buffer *from) {
  if (from->count == 0) return FM_OK;
  const int64_t cells = (int64_t)from->count << g->store.view.bits;
  FM_TRY(fmi_field_copy("fm_sparse_launch", g->ctx, to->field, from->field, cells));
  FM_TRY(fm_copy_bytes(g->ctx, to->keys, from->keys, key_bytes(from->count)));
  return fm_copy_bytes(g->ctx, to->masks, from->masks, mask_bytes(g, from->count));
}

/* On failure, the buffer is as it was. */
static fm_status grow(fm_sparse *g, int64_t capacity) {
  if (capacity >= INT32_MAX)
    return FM_FAIL(FM_ERROR_MEMORY,
                   "fm_sparse_launch: %" PRId64 " blocks are more than the buffer can hold",
                   capacity);
  fmi_insert_buffer larger = g->buffer;
  larger.capacity = (int32_t)capacity;
  larger.field = NULL;
  larger.keys = NULL;
  fm_status status = allocate(g, &larger);
  if (status == FM_OK) status = copy_blocks(g, &larger, &g->buffer);
  const fmi_insert_buffer *dropped = status == FM_OK ? &g->buffer : &larger;
  fm_field_destroy(dropped->field);
  fm_free(g->ctx, FM_SPACE_DEFAULT, dropped->keys);
  if (status == FM_OK) g->buffer = larger;
  return status;
}

/* Makes the job for the part of the box in a patch, and returns how many blocks that meets. */
static int64_t job_in_patch(const insertion *in, const fm_patch *patch, fm_sparse_job *job) {
  const fm_box cells = fmi_box_meet(in->box, patch->owned);
  if (!fmi_sparse_job(in->grid, &cells, job)) return 0;
  int64_t along[3]; /* the blocks that the cells meet */
  for (int at = 0; at < 3; at++) {
    const int shift = job->view.shift[at];
    const int32_t first = job->begin[at] >> shift, last = (job->end[at] - 1) >> shift;
    along[at] = last - first + 1;
  }
  const fmi_insert_buffer *b = &in->grid->buffer;
  job->insert = (fm_insert_job){.capacity = b->capacity,
                                .first_block = in->claimed ? 0 : (int32_t)in->blocks,
                                .places = {(uint32_t)along[FMI_Y], (uint32_t)along[FMI_X]},
                                .keys = b->keys,
                                .claimed = in->claimed,
                                .masks = b->masks};
  return along[FMI_Z] * along[FMI_Y] * along[FMI_X];
}

static fm_status count_in_patch(void *user, const fm_patch *patch) {
  insertion *in = user;
  fm_sparse_job job;
  in->blocks += job_in_patch(in, patch, &job);
  return FM_OK;
}

static fm_status run_in_patch(void *user, const fm_patch *patch) {
  insertion *in = user;
  fmi_launch launch = *in->begun;
  const int64_t blocks = job_in_patch(in, patch, &launch.job.sparse);
  if (blocks == 0) return FM_OK;
  in->blocks += blocks;
  FM_REQUIRE(blocks <= UINT32_MAX,
             "fm_sparse_launch: the box meets more than 2^32 blocks of a patch");
  FM_TRY(fmi_launch_bind_field(&launch, in->grid->buffer.field));
  FM_TRY(fmi_launch_check(&launch, NULL));
  FM_REQUIRE(!launch.declared, "%s: %s inserts cells, so it may declare nothing", launch.who,
             launch.body->name);
  launch.job.count = blocks * fmi_sparse_sharers(in->grid);
  FM_TRY(fmi_frame_take_direct(&launch, 1, NULL, launch.job.count));
  FM_TRY(fmi_frame_cover(&launch, launch.job.count));
  return fmi_launch_run_alone(&launch, in->args);
}

static fm_status each_patch(insertion *in, fm_status (*visit)(void *, const fm_patch *)) {
  in->blocks = 0;
  return fm_decomposition_each_owned(in->grid->decomposition, fm_comm_rank(in->grid->comm), visit,
                                     in);
}

/* Runs the kernel once. `needed` gets the blocks that the buffer must hold, which may be more than
 * it does. */
static fm_status attempt(insertion *in, int64_t *needed) {
  fm_sparse *g = in->grid;
  const fmi_insert_buffer *b = &g->buffer;
  const int64_t free_blocks = b->capacity + 1 - b->count;
  uint32_t *free_masks = b->masks + (int64_t)b->count * g->store.view.words;
  FM_TRY(zero(g, free_masks, mask_bytes(g, fmi_min(free_blocks, in->blocks))));

  const bool can_reserve = !b->limit && b->count == 0 && in->blocks <= b->capacity;
  if (can_reserve) {
    /* Places that stay unused keep the key 0, which no block has. */
    in->claimed = NULL;
    *needed = in->blocks;
    FM_TRY(zero(g, b->keys, key_bytes(in->blocks)));
    return each_patch(in, run_in_patch);
  }
  const int64_t start[COUNTER_WORDS] = {b->count};
  in->claimed = counter_of(b);
  FM_TRY(g->ctx->ops->put_bytes(g->ctx, in->claimed, start, sizeof start));
  FM_TRY(each_patch(in, run_in_patch));
  return fmi_copy_now(g->ctx, needed, in->claimed, sizeof *needed);
}

static int64_t first_capacity(const fm_sparse *g, int64_t box_blocks) {
  if (g->buffer.limit) return g->buffer.limit;
  const int64_t block_bytes = (int64_t)g->cell_bytes << g->store.view.bits;
  return fmi_min(box_blocks, FIRST_BYTES / block_bytes + 1);
}

static fm_status insert(insertion *in) {
  fm_sparse *g = in->grid;
  fmi_insert_buffer *b = &g->buffer;
  FM_TRY(each_patch(in, count_in_patch));
  if (in->blocks == 0) return FM_OK;
  if (!b->field) FM_TRY(grow(g, first_capacity(g, in->blocks)));
  int64_t needed;
  FM_TRY(attempt(in, &needed));
  while (needed > b->capacity) {
    if (b->limit)
      return FM_FAIL(FM_ERROR_MEMORY,
                     "fm_sparse_launch: the inserts need a buffer of %" PRId64
                     " blocks, and insert_blocks is %" PRId64 "; flush first, or raise it",
                     needed, b->limit);
    const int64_t half_as_large_again = fmi_min((int64_t)b->capacity * 3 / 2, INT32_MAX - 1);
    FM_TRY(grow(g, fmi_max(needed, half_as_large_again)));
    FM_TRY(attempt(in, &needed));
  }
  const fmi_batch batch = {.first = b->count, .count = (int32_t)needed - b->count};
  if (batch.count > 0) FM_TRY(FMI_APPEND(&b->batches, &batch));
  b->count = (int32_t)needed;
  return FM_OK;
}

fm_status fmi_launch_inserts(fmi_launch *begun, fm_sparse *grid, const fm_box *box,
                             const void *args) {
  insertion in = {.grid = grid, .begun = begun, .args = args};
  in.box = box ? fmi_box_of(*box, grid->store.view.ndim) : grid->decomposition->whole;
  return insert(&in);
}
