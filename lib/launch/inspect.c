/* Tells a caller what a kernel declares. */
#include "launch/launch.h"

static fm_slot_info info_of(const fm_declaration *d) {
  return (fm_slot_info){.type = d->type,
                        .rows = fm_declared_rows(d),
                        .columns = fm_declared_columns(d),
                        .reach = {d->reach_z, d->reach_y, d->reach_x},
                        .becomes = fmi_slot_it_becomes(d),
                        .op = d->op,
                        .is_read = d->access == FM_ACCESS_READ || d->access == FM_ACCESS_UPDATE,
                        .is_written = fm_declared_output(d),
                        .has_corners = d->has_corners,
                        .pulls = d->pulls,
                        .is_anywhere = d->is_anywhere};
}

fm_status fm_kernel_slots(const fm_body *kernel, fm_type real, fm_slot_info slots[FM_MAX_SLOTS]) {
  static const fm_declarations nothing;
  FM_TRY(fmi_body_check(__func__, kernel));
  FM_REQUIRE(slots, "fm_kernel_slots: slots is NULL");
  const fm_body_variant *variant = fmi_body_variant(kernel, real);
  const fm_declarations *declared = variant->declarations ? variant->declarations() : &nothing;
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++) slots[slot] = info_of(&declared->at[slot]);
  return FM_OK;
}

size_t fm_kernel_args_bytes(const fm_body *kernel) {
  return kernel && kernel->version == FM_BODY_VERSION ? kernel->args_bytes : 0;
}
