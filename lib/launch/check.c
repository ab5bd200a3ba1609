/* Checks a launch's slots against what its kernel declares, so that a frame can trust them.
 *
 * The types of the slots pick the kernel's variant. Each declaration is then checked on its own,
 * and against what is bound to its slot. Last, no output may overlap another slot. */
#include "launch/launch.h"

#include "copy/overlap.h"
#include "view/view.h"

#include <stdio.h>
#include <string.h>

typedef struct slot_name {
  char text[96];
} slot_name;

static slot_name name_of(const fmi_launch *l, int slot) {
  slot_name name;
  const char *entry = l->operand[slot].name;
  snprintf(name.text, sizeof name.text, entry ? "slot %d ('%s')" : "slot %d", slot, entry);
  return name;
}

/* As in fm_declarations, the tables follow the slots. What is not bound has the type 0. */
static fm_type bound_type(const fmi_launch *l, int slot) {
  if (slot < FM_MAX_SLOTS) return l->job.slot[slot].type;
  const int table = slot - FM_MAX_SLOTS;
  return table < l->table_count ? l->job.table[table].type : 0;
}

static fm_precision precision_of(fm_type real) {
  switch (real) {
  case FM_F64: return FM_AS_F64;
  case FM_F16: return FM_AS_F16;
  case FM_BF16: return FM_AS_BF16;
  default: return FM_AS_F32;
  }
}

const fm_body_variant *fmi_body_variant(const fm_body *body, fm_type real) {
  const fm_body_variant *wanted = &body->variant[precision_of(real)];
  const bool is_compiled = wanted->host != NULL;
  return is_compiled ? wanted : &body->variant[FM_AS_F32];
}

/* Whether a slot that holds data is declared as fm_real: its type then differs between variants. */
static bool is_real(const fm_body *body, int slot) {
  const fm_body_variant *narrow = &body->variant[FM_AS_F32], *wide = &body->variant[FM_AS_F64];
  if (!wide->declarations) return false;
  const fm_declaration *as_wide = &wide->declarations()->at[slot];
  return as_wide->type != narrow->declarations()->at[slot].type &&
         as_wide->access != FM_ACCESS_REDUCE;
}

/* The first slot that is declared as fm_real decides. */
static const fm_body_variant *variant_for(const fmi_launch *l) {
  for (int slot = 0; slot < FM_MAX_SLOTS + FM_MAX_TABLES; slot++)
    if (is_real(l->body, slot)) return fmi_body_variant(l->body, bound_type(l, slot));
  return l->body->variant;
}

static fm_status find_frames(fmi_launch *l) {
  if (l->ctx->backend != FM_BACKEND_CUDA) return FM_OK;
  if (!l->variant->cuda)
    return FM_FAIL(
        FM_ERROR_UNSUPPORTED,
        "%s: %s was compiled for the host alone; add its file with fieldmark_add_kernels()", l->who,
        l->body->name);
  l->cuda = l->variant->cuda();
  FM_REQUIRE(l->cuda->version == FM_BODY_VERSION,
             "%s: the device code of %s was compiled with the headers of another fieldmark; "
             "compile its file again",
             l->who, l->body->name);
  return FM_OK;
}

/* Refuses a declaration that is wrong in itself, whatever is bound to the slot. */
static fm_status check_declaration(const fmi_launch *l, int slot) {
  const fm_declaration *d = &l->declared->at[slot];
  const bool over_cells = fmi_domain_is_grid(l->body->domain),
             is_read = d->access == FM_ACCESS_READ;
  const char *fault = NULL;
  if (d->rows < 0 || d->columns < 0 || d->reach_z < 0 || d->reach_y < 0 || d->reach_x < 0)
    fault = "has a negative count or reach";
  else if (fm_declared_components(d) > FM_MAX_COMPONENTS && !d->is_anywhere)
    fault = "has more components than FM_MAX_COMPONENTS";
  else if (d->access == FM_ACCESS_REDUCE && (d->op < FM_OP_SUM || d->op > FM_OP_MAX))
    fault = "is a reduction that is not a sum, minimum or maximum";
  else if (fm_declared_neighbours(d) && (!over_cells || !is_read || d->is_anywhere))
    fault = "has a reach, which only a cell kernel's FM_READS of a grid may have";
  else if (d->visited_cells && !is_read)
    fault = "is written, and read of neighbours too; write the result to another entry";
  else if (d->is_anywhere && !is_read)
    fault = "is written anywhere; a kernel that scatters declares nothing";
  else if (d->becomes && !fm_declared_output(d))
    fault = "has FM_BECOMES, but is no output";
  FM_REQUIRE(!fault, "%s: slot %d of %s %s", l->who, slot, l->body->name, fault);
  return FM_OK;
}

static fm_status check_pulls(const fmi_launch *l, int slot) {
  const fm_declaration *d = &l->declared->at[slot];
  for (int c = 0; d->pulls && c < fm_declared_components(d); c++) {
    const int *offset = d->pulls[c];
    const int axes_crossed = (offset[FMI_Z] != 0) + (offset[FMI_Y] != 0) + (offset[FMI_X] != 0);
    bool is_near = d->has_corners || axes_crossed <= 1;
    for (int axis = 0; axis < 3; axis++)
      is_near &= fm_is_within(offset[axis], fmi_reach_along(d, axis));
    FM_REQUIRE(is_near, "%s: %s pulls component %d of slot %d from beyond the slot's reach", l->who,
               l->body->name, c, slot);
  }
  return FM_OK;
}

static bool can_become(const fm_declaration *output, const fm_declaration *input) {
  const bool has_same_shape = fm_declared_rows(input) == fm_declared_rows(output) &&
                              fm_declared_columns(input) == fm_declared_columns(output);
  const bool is_plain_input = input->access == FM_ACCESS_READ && !input->is_anywhere;
  return is_plain_input && input->type == output->type && has_same_shape;
}

static fm_status check_successor(const fmi_launch *l, int slot) {
  const fm_declaration *all = l->declared->at, *d = &all[slot];
  const int input = fmi_slot_it_becomes(d);
  bool suits = input >= 0 && input < FM_MAX_SLOTS && can_become(d, &all[input]);
  for (int other = 0; other < slot; other++) suits &= all[other].becomes != d->becomes;
  FM_REQUIRE(suits,
             "%s: slot %d of %s becomes slot %d, which must be an input of the same type and shape "
             "that no other output becomes",
             l->who, slot, l->body->name, input);
  return FM_OK;
}

/* A reduction may be left unbound. A plan then keeps its result for fm_plan_fetch. */
static fm_status check_result(const fmi_launch *l, int slot) {
  const fmi_operand *result = &l->operand[slot];
  if (!result->view) return FM_OK;
  FM_REQUIRE(!result->field && fm_view_count(result->view) == 1 && !result->view->read_only,
             "%s: %s of %s is a reduction, so it takes a view of one element to write to", l->who,
             name_of(l, slot).text, l->body->name);
  return FM_OK;
}

static fm_status check_binding(const fmi_launch *l, int slot) {
  const fm_declaration *d = &l->declared->at[slot];
  const fm_slot *s = &l->job.slot[slot];
  const char *who = l->who, *kernel = l->body->name;
  FM_REQUIRE(l->operand[slot].view, "%s: %s declares slot %d, but nothing is bound to it", who,
             kernel, slot);
  FM_REQUIRE(s->type == d->type || !is_real(l->body, slot),
             "%s: %s declares %s as fm_real, but it holds %s; all such slots must hold one float "
             "type that the kernel takes",
             who, kernel, name_of(l, slot).text, fm_type_name(s->type));
  FM_REQUIRE(s->type == d->type, "%s: %s declares %s as %s, but it holds %s", who, kernel,
             name_of(l, slot).text, fm_type_name(d->type), fm_type_name(s->type));
  const bool has_shape = s->rows == fm_declared_rows(d) && s->columns == fm_declared_columns(d);
  FM_REQUIRE(has_shape || l->by_component,
             "%s: %s declares %s as %dx%d, but it has %" PRId64 " rows and %" PRId64 " columns",
             who, kernel, name_of(l, slot).text, fm_declared_rows(d), fm_declared_columns(d),
             s->rows, s->columns);
  FM_REQUIRE(!s->read_only || !fm_declared_output(d), "%s: %s writes %s, which is read-only", who,
             kernel, name_of(l, slot).text);
  const bool is_entry = l->operand[slot].field != NULL;
  const bool is_at_each_cell = fmi_domain_is_grid(l->body->domain) && !d->is_anywhere;
  FM_REQUIRE(!is_at_each_cell || is_entry,
             "%s: %s takes slot %d at each cell, so it must be bound to a grid", who, kernel, slot);
  const bool needs_32_bit_strides = d->weights || d->visited_cells || is_at_each_cell;
  FM_REQUIRE(!needs_32_bit_strides || s->stride + s->tile_jump <= INT32_MAX,
             "%s: %s lies in records or tiles of more than 2 GiB", who, name_of(l, slot).text);
  return FM_OK;
}

static fm_status check_table(const fmi_launch *l, int table) {
  const fm_declaration *d = &l->declared->at[FM_MAX_SLOTS + table];
  const fm_rows_view *rows = &l->job.table[table];
  FM_REQUIRE(table < l->table_count, "%s: %s declares table %d, but the launch has %d", l->who,
             l->body->name, table, l->table_count);
  FM_REQUIRE(rows->type == d->type, "%s: %s declares table %d as %s, but it holds %s", l->who,
             l->body->name, table, fm_type_name(d->type), fm_type_name(rows->type));
  FM_REQUIRE(rows->count >= l->job.table->count,
             "%s: table %d has %" PRId64 " rows, and the launch takes %" PRId64, l->who, table,
             rows->count, l->job.table->count);
  return FM_OK;
}

/* Two entries of one field, or of fields that own their memory, overlap only if they are the same
 * entry. That saves the general search. */
static fm_status find_overlap(const fmi_launch *l, int output, int other, bool *overlaps) {
  const fmi_operand *a = &l->operand[output], *b = &l->operand[other];
  const bool are_entries = a->field && b->field;
  const bool own_their_memory = are_entries && !a->field->borrowed && !b->field->borrowed;
  const bool needs_no_search = own_their_memory || (are_entries && a->field == b->field);
  *overlaps = a->view == b->view;
  if (needs_no_search || fm_view_count(a->view) == 0 || fm_view_count(b->view) == 0) return FM_OK;
  return fmi_overlap_views(l->who, a->view, b->view, overlaps);
}

/* An output may share memory with an input only to work in place: both have the same elements, and
 * the body reads no element of that input but its own. */
static fm_status check_apart(const fmi_launch *l, int output, int other) {
  const fm_declaration *d = &l->declared->at[other];
  if (other == output || d->access == FM_ACCESS_NONE || d->access == FM_ACCESS_REDUCE) return FM_OK;
  const bool is_distant = fm_declared_neighbours(d) || d->is_anywhere || d->weights;
  const bool is_same =
      !memcmp(&l->job.slot[output], &l->job.slot[other], offsetof(fm_slot, read_only));
  const bool is_replaced = fmi_slot_it_becomes(&l->declared->at[output]) == other;
  if (is_same && d->access == FM_ACCESS_READ && !is_distant && !is_replaced) return FM_OK;
  bool overlaps;
  FM_TRY(find_overlap(l, output, other, &overlaps));
  FM_REQUIRE(!overlaps, "%s: %s writes %s, which overlaps %s, %s", l->who, l->body->name,
             name_of(l, output).text, name_of(l, other).text,
             is_distant              ? "an input that it reads at a distance"
             : fm_declared_output(d) ? "another output"
             : is_replaced           ? "the input that it becomes"
                                     : "an input with other elements there");
  return FM_OK;
}

static fm_status check_declared(fmi_launch *l) {
  const fm_declaration *all = l->declared->at;
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++) {
    if (all[slot].access == FM_ACCESS_NONE) continue;
    FM_TRY(check_declaration(l, slot));
    FM_TRY(check_pulls(l, slot));
    if (all[slot].becomes) FM_TRY(check_successor(l, slot));
    FM_TRY(all[slot].access == FM_ACCESS_REDUCE ? check_result(l, slot) : check_binding(l, slot));
  }
  for (int table = 0; table < FM_MAX_TABLES; table++)
    if (all[FM_MAX_SLOTS + table].access != FM_ACCESS_NONE) FM_TRY(check_table(l, table));
  FM_TRY(fmi_launch_check_particles(l));
  for (int output = 0; output < l->job.slot_count; output++)
    for (int other = 0; fm_declared_output(&all[output]) && other < l->job.slot_count; other++)
      FM_TRY(check_apart(l, output, other));
  return FM_OK;
}

/* The back end must be able to reach every view, except those that take a reduction's result. */
static fm_status check_spaces(const fmi_launch *l) {
  for (int slot = 0; slot < l->job.slot_count; slot++) {
    const fm_view *view = l->operand[slot].view;
    const bool is_result = l->declared && l->declared->at[slot].access == FM_ACCESS_REDUCE;
    if (!view || is_result || l->job.slot[slot].count == 0) continue;
    if (fmi_context_require_reach(l->who, "a view", l->ctx, view) != FM_OK)
      return FM_FAIL(FM_ERROR_ARGUMENT, "%s (slot %d)", fm_error_message(), slot);
  }
  return FM_OK;
}

fm_status fmi_launch_check(fmi_launch *launch, const fm_declarations *narrowed) {
  launch->variant = variant_for(launch);
  FM_TRY(find_frames(launch));
  if (launch->variant->declarations)
    launch->declared = narrowed ? narrowed : launch->variant->declarations();
  FM_TRY(check_spaces(launch));
  return launch->declared ? check_declared(launch) : FM_OK;
}

fm_status fmi_launch_check_args(const char *who, const fm_body *body, const void *args,
                                size_t args_bytes) {
  FM_REQUIRE(args || body->args_bytes == 0, "%s: args is NULL", who);
  FM_REQUIRE(args_bytes == body->args_bytes, "%s: args_bytes is %zu, but %s takes %zu", who,
             args_bytes, body->name, body->args_bytes);
  return FM_OK;
}

int fmi_launch_reach(const fmi_launch *launch, int axis) {
  int reach = 0;
  for (int slot = 0; launch->declared && slot < launch->job.slot_count; slot++)
    reach = (int)fmi_max(reach, fmi_reach_along(&launch->declared->at[slot], axis));
  return reach;
}
