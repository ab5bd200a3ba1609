/* Decides whether a launch can take a frame, and sets up the frame that it takes.
 *
 * The fast frames load and store vectors of up to 16 bytes. A launch may take one if the kernel was
 * compiled with it, its shared memory fits the GPU, every slot is contiguous and aligned, and the
 * body spills few registers. Otherwise it takes the scalar frame, which works in any layout. There,
 * each warp stages AoS records in shared memory, so that its accesses still coalesce. */
#include "launch/frames.h"

#include <stdio.h>

/* The slow paths of functions such as sin keep this much in memory, at no cost to the others. */
enum { HARMLESS_SPILL_BYTES = 96 };

static bool is_contiguous(const fm_slot *s) {
  return s->stride == fm_type_size(s->type) && !fmi_slot_has_tiles(s);
}

static int64_t element_bytes_of(const fm_declaration *d) {
  return (int64_t)fm_type_size(d->type) * fm_declared_components(d);
}

/* Why a slot cannot move in vectors of `width` scalars, or NULL if it can. */
static const char *obstacle_in_layout(const fm_slot *s, int64_t width) {
  const int64_t size = fm_type_size(s->type);
  if (s->stride != size || s->step != 1) return "the scalars of a component are not adjacent";
  if (s->tile_jump && INT64_C(1) << s->tile_shift < width)
    return "a tile is narrower than a vector";
  /* The stride of an axis with one component is never used. */
  const int64_t row_stride = s->rows > 1 ? s->row_stride : 0;
  const int64_t column_stride = s->columns > 1 ? s->column_stride : 0;
  const int64_t address_bits = fmi_address(s->data) | s->tile_jump | row_stride | column_stride;
  const bool is_aligned = s->first == 0 && address_bits % (width * size) == 0;
  return is_aligned ? NULL : "a slot is not aligned to a vector";
}

/* Beside a frame's own shared memory, each reduction has a scalar for each warp that a block can
 * have. */
static bool fits_shared_memory(const fmi_launch *launch, int bytes) {
  for (int slot = 0; launch->declared && slot < launch->job.slot_count; slot++)
    if (launch->declared->at[slot].access == FM_ACCESS_REDUCE)
      bytes += FM_WARP_THREADS * (int)sizeof(fm_scalar);
  return bytes <= launch->ctx->tuning.shared_most;
}

/* The state is the inputs that outputs become, and those outputs. */
static bool is_state(const fm_declarations *declared, int slot) {
  if (fm_declared_successor(&declared->at[slot])) return true;
  for (const fm_declaration *d = declared->at; d < declared->at + FM_MAX_SLOTS; d++)
    if (fm_declared_successor(d) && fmi_slot_it_becomes(d) == slot) return true;
  return false;
}

/* Whether the slot is the scalars from `first` on, in C order, of records of `record_bytes`. */
static bool lies_in_record(const fm_slot *s, const char *first, int64_t record_bytes) {
  const int64_t size = fm_type_size(s->type);
  const bool is_in_c_order = (s->columns == 1 || s->column_stride == size) &&
                             (s->rows == 1 || s->row_stride == s->columns * size);
  return s->data == first && s->stride == record_bytes && is_in_c_order && !fmi_slot_has_tiles(s);
}

/* Whether the state's inputs make up whole, aligned records in the order of their slots, and its
 * outputs do so in the same order. See state_record.cuh. */
static bool is_state_in_records(const fmi_launch *launch) {
  const fm_slot *slots = launch->job.slot;
  int output_of[FM_MAX_SLOTS];
  int64_t record_bytes = 0;
  for (int slot = 0; slot < launch->job.slot_count; slot++) output_of[slot] = FMI_NO_SLOT;
  for (int slot = 0; slot < launch->job.slot_count; slot++) {
    const fm_declaration *d = &launch->declared->at[slot];
    if (!fm_declared_successor(d)) continue;
    output_of[fmi_slot_it_becomes(d)] = slot;
    record_bytes += element_bytes_of(d);
  }
  const char *inputs = NULL, *outputs = NULL;
  int64_t offset = 0;
  for (int slot = 0; slot < launch->job.slot_count; slot++) {
    if (output_of[slot] == FMI_NO_SLOT) continue;
    const fm_slot *input = &slots[slot], *output = &slots[output_of[slot]];
    if (offset == 0) inputs = input->data, outputs = output->data;
    if (!lies_in_record(input, inputs + offset, record_bytes)) return false;
    if (!lies_in_record(output, outputs + offset, record_bytes)) return false;
    offset += fm_type_size(input->type) * input->rows * input->columns;
  }
  return (fmi_address(inputs) | fmi_address(outputs)) % FM_VECTOR_BYTES == 0;
}

static const char *obstacle_in_frame(const fmi_launch *launch, const fm_cuda_frame *compiled,
                                     int64_t row_alignment) {
  if (launch->is_plain) return "the options ask for it";
  if (!compiled->function) return "a thread has no registers for more than one element";
  if (row_alignment < compiled->cells[FMI_X]) return "rows are not aligned to a vector";
  if (!fits_shared_memory(launch, compiled->shared_bytes))
    return "the GPU has too little shared memory";
  return NULL;
}

static const char *obstacle_in_slots(const fmi_launch *launch, fm_frame frame) {
  const bool takes_records = frame == FM_FRAME_RECORDS || frame == FM_FRAME_RECORD_MARCH;
  if (takes_records && !is_state_in_records(launch)) return "the state is not a whole record";
  for (int slot = 0; slot < launch->job.slot_count; slot++) {
    const fm_declaration *d = &launch->declared->at[slot];
    const fm_slot *s = &launch->job.slot[slot];
    if (d->weights && !is_contiguous(s)) return "a grid is not SoA";
    const bool moves_as_record = takes_records && is_state(launch->declared, slot);
    if (!fm_declared_per_element(d) || moves_as_record) continue;
    const char *obstacle = obstacle_in_layout(s, fmi_frame_of(launch, frame)->cells[FMI_X]);
    if (obstacle) return obstacle;
  }
  return NULL;
}

fm_status fmi_frame_obstacle(const fmi_launch *launch, fm_frame frame, int64_t row_alignment,
                             const char **obstacle) {
  const fm_cuda_frame *compiled = fmi_frame_of(launch, frame);
  *obstacle = obstacle_in_frame(launch, compiled, row_alignment);
  if (!*obstacle) *obstacle = obstacle_in_slots(launch, frame);
  if (*obstacle) return FM_OK;
  int spill_bytes;
  FM_TRY(launch->ctx->ops->count_spills(launch->ctx, launch->cuda, compiled, &spill_bytes));
  if (spill_bytes > HARMLESS_SPILL_BYTES)
    *obstacle = "the body's values do not stay in registers; FM_UNROLL may help";
  return FM_OK;
}

/* Whether a thread loads the slot at its own element only. */
static bool is_loaded_at_element(const fm_declaration *d) {
  return d->access != FM_ACCESS_WRITE && !fm_declared_neighbours(d);
}

/* Whether to stage the slots that a thread stores, or else those that it loads. That pays if any of
 * them is in AoS. It is possible if each has one stride, which is not negative and fits 32 bits. */
static bool should_stage(const fmi_launch *launch, bool for_stores) {
  bool has_records = false;
  for (int slot = 0; slot < launch->job.slot_count; slot++) {
    const fm_declaration *d = &launch->declared->at[slot];
    const fm_slot *s = &launch->job.slot[slot];
    const bool is_moved = for_stores ? fm_declared_output(d) : is_loaded_at_element(d);
    if (!fm_declared_per_element(d) || !is_moved) continue;
    if (fmi_slot_has_tiles(s) || s->stride < 0 || s->stride > INT32_MAX) return false;
    has_records |= s->stride > fm_type_size(s->type);
  }
  return has_records;
}

/* Each warp stages records and table rows in shared memory of its own. A block's threads are halved
 * until it takes at most half of the shared memory that a block may have, or is one warp. */
static void plan_staging(fmi_launch *launch, const fm_cuda_frame *frame) {
  fm_job *job = &launch->job;
  const int warp_bytes = frame->shared_bytes / (frame->threads / FM_WARP_THREADS);
  const int most_bytes = launch->ctx->tuning.shared_most / 2;
  if (launch->declared && warp_bytes > 0 && warp_bytes <= most_bytes && !launch->is_plain) {
    job->stages_reads = (int8_t)should_stage(launch, false);
    job->stages_writes = (int8_t)should_stage(launch, true);
  }
  const bool needs_shared = job->stages_reads || job->stages_writes || launch->table_count;
  if (!needs_shared) {
    launch->shape.shared_bytes = 0;
    return;
  }
  int threads = frame->threads;
  while (threads > FM_WARP_THREADS && threads / FM_WARP_THREADS * warp_bytes > most_bytes)
    threads /= 2;
  launch->shape.threads[FMI_X] = (uint32_t)threads;
  launch->shape.shared_bytes = threads / FM_WARP_THREADS * warp_bytes;
}

int64_t fmi_launch_bytes_read(const fmi_launch *launch) {
  int64_t bytes = 0;
  for (int slot = 0; slot < launch->job.slot_count; slot++) {
    const fm_declaration *d = &launch->declared->at[slot];
    if (fm_declared_per_element(d) && d->access != FM_ACCESS_WRITE) bytes += element_bytes_of(d);
  }
  return bytes;
}

void fmi_frame_take(fmi_launch *launch, fm_frame frame, const char *reason, int64_t items) {
  launch->frame = frame;
  launch->reason = reason;
  if (launch->declared) {
    const int64_t bytes_read = items * fmi_launch_bytes_read(launch);
    launch->job.is_large = (int8_t)(bytes_read >= launch->ctx->tuning.large_bytes);
  }
  if (!launch->cuda) return;
  const fm_cuda_frame *compiled = fmi_frame_of(launch, frame);
  launch->shape = (fm_cuda_shape){.threads = {1, 1, (uint32_t)compiled->threads},
                                  .shared_bytes = compiled->shared_bytes};
  if (frame == FM_FRAME_SCALAR) plan_staging(launch, compiled);
}

fm_status fmi_frame_take_vectors(fmi_launch *launch, fm_frame frame, int64_t row_alignment,
                                 const char *obstacle, int64_t items) {
  if (launch->cuda && !obstacle)
    FM_TRY(fmi_frame_obstacle(launch, frame, row_alignment, &obstacle));
  if (obstacle)
    fmi_frame_take(launch, FM_FRAME_SCALAR, obstacle, items);
  else
    fmi_frame_take(launch, frame, "the slots are contiguous and aligned", items);
  return FM_OK;
}

fm_status fmi_frame_take_direct(fmi_launch *launch, int64_t row_alignment, const char *obstacle,
                                int64_t items) {
  if (launch->declared)
    return fmi_frame_take_vectors(launch, FM_FRAME_VECTOR, row_alignment, obstacle, items);
  /* The plain frames are numbered like the kinds of addressing. */
  const fm_frame plain = launch->job.is_sparse ? FM_FRAME_TILED : (fm_frame)launch->job.addressing;
  fmi_frame_take(launch, plain, "the kernel declares nothing", items);
  return FM_OK;
}

fm_status fmi_frame_cover(fmi_launch *launch, int64_t items) {
  int64_t block_items = FMI_TASK_ITEMS;
  if (launch->cuda) {
    if (!fits_shared_memory(launch, launch->shape.shared_bytes))
      return FM_FAIL(FM_ERROR_UNSUPPORTED,
                     "%s: one warp's tables and records need %d bytes of shared memory, which is "
                     "too much for this GPU",
                     launch->who, launch->shape.shared_bytes);
    const int32_t *cells = fmi_frame_of(launch, launch->frame)->cells;
    block_items =
        (int64_t)launch->shape.threads[FMI_X] * cells[FMI_Z] * cells[FMI_Y] * cells[FMI_X];
  }
  const int64_t blocks = fmi_ceil_div(items, block_items);
  FM_REQUIRE(blocks <= INT32_MAX, "%s: the launch needs more than 2^31 - 1 blocks", launch->who);
  launch->shape.blocks = (uint32_t)blocks;
  return FM_OK;
}

static const char *reason_on_host(const fmi_launch *launch) {
  for (int slot = 0; slot < launch->job.slot_count; slot++) {
    const fm_slot *s = &launch->job.slot[slot];
    if (fm_declared_per_element(&launch->declared->at[slot]) && !is_contiguous(s))
      return "a slot is not contiguous, so it is staged for the vector loop";
  }
  return "the slots are contiguous, and the vector loop reads them in place";
}

void fmi_frame_describe(const fmi_launch *launch, char *text, size_t size) {
  static const char *const names[FM_FRAMES] = {
      [FM_FRAME_DENSE] = "plain",       [FM_FRAME_STRIDED] = "plain",
      [FM_FRAME_TILED] = "plain",       [FM_FRAME_SCALAR] = "scalar",
      [FM_FRAME_VECTOR] = "vector",     [FM_FRAME_RECORDS] = "vector of records",
      [FM_FRAME_MARCH] = "march",       [FM_FRAME_RECORD_MARCH] = "march of records",
      [FM_FRAME_FUSED] = "fused march", [FM_FRAME_PLANAR] = "planar vector"};
  if (launch->declared && !launch->cuda) {
    snprintf(text, size, "sheets: %s", reason_on_host(launch));
    return;
  }
  const bool stages = launch->job.stages_reads || launch->job.stages_writes;
  snprintf(text, size, "%s%s: %s", names[launch->frame], stages ? " with staged records" : "",
           launch->reason);
}
