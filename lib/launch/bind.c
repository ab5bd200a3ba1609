/* Begins a launch, and binds its slots and tables. */
#include "launch/launch.h"

#include "rows/table.h"
#include "view/view.h"

#include <string.h>

static const char *const domain_names[] = {
    [FM_OVER_ELEMENTS] = "elements",
    [FM_OVER_ROWS] = "rows",
    [FM_OVER_CELLS] = "the cells of a dense grid",
    [FM_OVER_ACTIVE_CELLS] = "the active cells of a sparse grid",
    [FM_OVER_NEW_CELLS] = "cells to insert into a sparse grid"};

fm_status fmi_body_check(const char *who, const fm_body *body) {
  FM_REQUIRE(body, "%s: kernel is NULL", who);
  FM_REQUIRE(body->version == FM_BODY_VERSION,
             "%s: the kernel was compiled with the headers of another fieldmark than %s; compile "
             "its file again",
             who, fm_version());
  return FM_OK;
}

fm_status fmi_launch_begin(const char *who, fm_context *ctx, const fm_body *body, fm_domain domain,
                           fmi_launch *launch) {
  FM_TRY(fmi_context_ready(who, ctx));
  FM_TRY(fmi_body_check(who, body));
  const bool suits =
      body->domain == domain || (body->domain == FM_OVER_CELLS && domain == FM_OVER_ACTIVE_CELLS);
  FM_REQUIRE(suits, "%s: %s runs over %s, and not over %s", who, body->name,
             domain_names[body->domain], domain_names[domain]);
  memset(launch, 0, sizeof *launch);
  launch->who = who;
  launch->ctx = ctx;
  launch->body = body;
  launch->job.faults = ctx->faults;
  return FM_OK;
}

static fm_addressing addressing_of(const fm_slot *slot) {
  if (fmi_slot_has_tiles(slot)) return FM_ADDRESS_TILED;
  const bool is_dense = slot->stride == fm_type_size(slot->type) || slot->count <= 1;
  return is_dense ? FM_ADDRESS_DENSE : FM_ADDRESS_STRIDED;
}

/* The job's addressing is the most general that any of its slots needs. */
static void bind(fmi_launch *launch, int slot, fmi_operand operand) {
  fm_job *job = &launch->job;
  launch->operand[slot] = operand;
  job->slot[slot] = fmi_slot_of(*operand.view);
  job->slot_count = (int16_t)fmi_max(job->slot_count, slot + 1);
  job->addressing = (int8_t)fmi_max(job->addressing, addressing_of(&job->slot[slot]));
}

static fm_status check_view(const char *who, const fm_view *view) {
  FM_TRY(fmi_view_check(who, "a view", view));
  FM_TRY(fmi_view_check_aligned(who, "a view", view));
  FM_REQUIRE(view->ndim <= 3, "%s: a view has %d dimensions; accessors take up to 3", who,
             view->ndim);
  const fm_tile tile = fmi_view_simplify(*view).tile;
  FM_REQUIRE(!view->tile.lanes || view->tile.axis == 0,
             "%s: a view tiles axis %d; only axis 0 may be tiled", who, view->tile.axis);
  FM_REQUIRE(!tile.lanes || (tile.lanes <= INT32_MAX && fmi_abs(tile.step) <= INT32_MAX),
             "%s: a view has a tile whose lanes or step pass 2^31", who);
  return FM_OK;
}

fm_status fmi_launch_bind_view(fmi_launch *launch, int slot, const fm_view *view) {
  if (check_view(launch->who, view) != FM_OK)
    return FM_FAIL(FM_ERROR_ARGUMENT, "%s (slot %d)", fm_error_message(), slot);
  bind(launch, slot, (fmi_operand){.view = view});
  return FM_OK;
}

void fmi_launch_bind_entry(fmi_launch *launch, int slot, const fm_field *field, int entry) {
  bind(launch, slot,
       (fmi_operand){
           .view = &field->views[entry], .field = field, .name = field->layout.entry[entry].name});
  launch->job.slot[slot].count = field->count;
}

fm_status fmi_launch_bind_field(fmi_launch *launch, const fm_field *field) {
  const int first = launch->job.slot_count, entries = field->layout.count;
  FM_REQUIRE(first + entries <= FM_MAX_SLOTS,
             "%s: there are more than %d entries; bind those that the kernel needs in a plan",
             launch->who, FM_MAX_SLOTS);
  for (int entry = 0; entry < entries; entry++)
    fmi_launch_bind_entry(launch, first + entry, field, entry);
  return FM_OK;
}

fm_status fmi_launch_bind_tables(fmi_launch *launch, const fm_rows_view *tables, int count) {
  const char *who = launch->who;
  FM_REQUIRE(tables, "%s: tables is NULL", who);
  FM_REQUIRE(count >= 1 && count <= FM_MAX_TABLES, "%s: %d tables; a launch takes 1 to %d", who,
             count, FM_MAX_TABLES);
  for (int k = 0; k < count; k++) {
    const fm_view place = {.space = tables[k].space, .device = tables[k].device};
    FM_TRY(fmi_rows_view_check(who, &tables[k]));
    FM_TRY(fmi_context_require_reach(who, "a table", launch->ctx, &place));
    launch->job.table[k] = tables[k];
  }
  launch->table_count = count;
  return FM_OK;
}
