#include "field/layout.h"

#include "core/context.h"
#include "core/hash.h"
#include "core/list.h"
#include "core/options.h"

#include <string.h>

enum { DEFAULT_LANES = 32, MOST_LANES = 1 << 20, MOST_TILE_ALIGNMENT = 32 };

static fm_status check_alignment(const char *who, const char *name, int alignment) {
  FM_REQUIRE(!alignment || (fmi_is_power_of_two(alignment) && alignment <= FM_ALIGNMENT),
             "%s: %s is %d; it must be a power of two up to %d", who, name, alignment,
             FM_ALIGNMENT);
  return FM_OK;
}

static fm_status check_options(const char *who, const fm_context *ctx, fm_field_options *o) {
  FM_REQUIRE((unsigned)o->layout <= FM_LAYOUT_AOSOA, "%s: layout %d is not an fm_layout", who,
             (int)o->layout);
  FM_REQUIRE(!o->lanes || (fmi_is_power_of_two(o->lanes) && o->lanes <= MOST_LANES),
             "%s: lanes is %d; it must be a power of two up to %d", who, o->lanes, MOST_LANES);
  FM_TRY(check_alignment(who, "min_alignment", o->min_alignment));
  FM_TRY(check_alignment(who, "max_alignment", o->max_alignment));
  if (!o->max_alignment) o->max_alignment = FM_ALIGNMENT;
  FM_REQUIRE(o->min_alignment <= o->max_alignment, "%s: min_alignment %d exceeds max_alignment %d",
             who, o->min_alignment, o->max_alignment);
  if (o->layout != FM_LAYOUT_AOSOA)
    o->lanes = o->layout == FM_LAYOUT_AOS;
  else if (!o->lanes)
    o->lanes = DEFAULT_LANES;
  return fmi_context_resolve(who, ctx, &o->space);
}

static fm_status check_entry(const char *who, const fm_entry *entries, int k) {
  const fm_entry *entry = &entries[k];
  FM_REQUIRE(entry->name && *entry->name, "%s: entry %d has no name", who, k);
  FM_REQUIRE(fm_type_is_valid(entry->type), "%s: entry '%s' has type %d, which is not an fm_type",
             who, entry->name, (int)entry->type);
  FM_REQUIRE(entry->rows >= 0 && entry->columns >= 0 &&
                 fmi_max(entry->rows, 1) * fmi_max(entry->columns, 1) <= FMI_MOST_COMPONENTS,
             "%s: entry '%s' is %d by %d; it may have up to %d components", who, entry->name,
             entry->rows, entry->columns, FMI_MOST_COMPONENTS);
  for (int other = 0; other < k; other++)
    FM_REQUIRE(strcmp(entries[other].name, entry->name) != 0,
               "%s: entries %d and %d are both named '%s'", who, other, k, entry->name);
  return FM_OK;
}

fm_status fmi_layout_init(const char *who, const fm_context *ctx, const fm_entry *entries,
                          int count, const fm_field_options *options, fmi_layout *layout) {
  FM_TRY(fmi_options_read(who, options, &layout->options, sizeof layout->options));
  FM_TRY(check_options(who, ctx, &layout->options));
  FM_REQUIRE(count >= 1 && count <= FM_MAX_ENTRIES, "%s: %d entries; a field has 1 to %d", who,
             count, FM_MAX_ENTRIES);
  FM_REQUIRE(entries, "%s: entries is NULL", who);
  size_t bytes = (size_t)count * sizeof *entries;
  for (int k = 0; k < count; k++) {
    FM_TRY(check_entry(who, entries, k));
    bytes += strlen(entries[k].name) + 1;
  }
  layout->entry = fmi_calloc(1, bytes);
  if (!layout->entry) return FM_ERROR_MEMORY;
  layout->count = count;
  char *names = (char *)(layout->entry + count);
  for (int k = 0; k < count; k++) {
    const fm_entry *entry = &entries[k];
    layout->entry[k] = (fm_entry){names, entry->type, (int)fmi_max(entry->rows, 1),
                                  (int)fmi_max(entry->columns, 1), entry->row_major != 0};
    names = stpcpy(names, entry->name) + 1;
  }
  return FM_OK;
}

void fmi_layout_clear(fmi_layout *layout) {
  free(layout->entry);
}

const fm_field_options *fmi_grid_layout(const fm_field_options *given) {
  static const fm_field_options soa = {.size = sizeof soa, .layout = FM_LAYOUT_SOA};
  return given ? given : &soa;
}

fm_status fmi_layout_find(const char *who, const fmi_layout *layout, const char *name, int *index) {
  for (*index = 0; *index < layout->count; ++*index)
    if (name ? strcmp(layout->entry[*index].name, name) == 0 : layout->count == 1) return FM_OK;
  if (name)
    fm_error_set("%s: no entry '%s'; the field has", who, name);
  else
    fm_error_set("%s: the entry needs a name, since the field has", who);
  for (int k = 0; k < layout->count; k++)
    fm_error_set("%s%s '%s'", fm_error_message(), k ? "," : "", layout->entry[k].name);
  return FM_ERROR_ARGUMENT;
}

int64_t fmi_layout_lanes(const fmi_layout *layout) {
  return layout->options.lanes;
}

static int64_t alignment_of(const fmi_layout *layout, const fm_entry *entry) {
  const fm_field_options *o = &layout->options;
  int64_t size = fm_type_size(entry->type);
  int64_t natural = o->lanes ? fmi_min(o->lanes * size, MOST_TILE_ALIGNMENT) : FM_ALIGNMENT;
  return fmi_max(size, fmi_min(fmi_max(natural, o->min_alignment), o->max_alignment));
}

/* Lays the entries out in one tile, or for SoA in the whole buffer, and returns its size. With
 * `views`, it moves each view's data to its entry and sets its component strides. */
static int64_t lay_out(const fmi_layout *layout, int64_t capacity, fm_view *views) {
  int64_t lanes = layout->options.lanes, offset = 0, widest = 1;
  for (int k = 0; k < layout->count; k++) {
    const fm_entry *entry = &layout->entry[k];
    int64_t size = fm_type_size(entry->type), alignment = alignment_of(layout, entry);
    int64_t pitch = lanes ? lanes * size : fmi_round_up(capacity * size, alignment);
    offset = fmi_round_up(offset, alignment);
    if (views) {
      if (views[k].data) views[k].data = (char *)views[k].data + offset;
      views[k].stride[1] = entry->row_major ? entry->columns * pitch : pitch;
      views[k].stride[2] = entry->row_major ? pitch : entry->rows * pitch;
    }
    offset += pitch * entry->rows * entry->columns;
    widest = fmi_max(widest, alignment);
  }
  return lanes ? fmi_round_up(offset, widest) : offset;
}

bool fmi_layout_size(const fmi_layout *layout, int64_t count, int64_t *capacity, int64_t *bytes) {
  int64_t lanes = layout->options.lanes, unit = lay_out(layout, 1, NULL);
  /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a record has at least one entry */
  if (count / fmi_max(lanes, 1) >= FMI_MAX_SPAN / unit - 1) return false;
  *capacity = lanes ? fmi_round_up(count, lanes) : count;
  *bytes = lanes ? *capacity / lanes * unit : lay_out(layout, count, NULL);
  return true;
}

void fmi_layout_views(const fmi_layout *layout, const fm_view *buffer, int64_t capacity,
                      int64_t count, fm_view *views) {
  for (int k = 0; k < layout->count; k++) {
    const fm_entry *entry = &layout->entry[k];
    views[k] = (fm_view){.data = buffer->data,
                         .type = entry->type,
                         .space = buffer->space,
                         .device = buffer->device,
                         .ndim = 3,
                         .extent = {count, entry->rows, entry->columns},
                         .stride = {fm_type_size(entry->type)}};
  }
  int64_t tile_bytes = lay_out(layout, capacity, views), lanes = layout->options.lanes;
  for (int k = 0; k < layout->count; k++) {
    if (lanes == 1) views[k].stride[0] = tile_bytes;
    if (lanes > 1) views[k].tile = (fm_tile){.lanes = lanes, .stride = tile_bytes, .step = 1};
  }
}

uint64_t fmi_layout_hash(uint64_t hash, const fmi_layout *layout) {
  const fm_field_options *o = &layout->options;
  for (const fm_entry *e = layout->entry; e < layout->entry + layout->count; e++) {
    int facts[] = {(int)e->type, e->rows,          e->columns,      e->row_major,
                   o->lanes,     o->min_alignment, o->max_alignment};
    hash = fmi_hash(hash, facts, sizeof facts);
  }
  return hash;
}

fm_status fmi_entries_check_alike(const char *who, const fm_entry *x, const fm_entry *y) {
  FM_REQUIRE(x->type == y->type && x->rows == y->rows && x->columns == y->columns,
             "%s: the entries differ: '%s' is %dx%d %s, and '%s' is %dx%d %s", who, x->name,
             x->rows, x->columns, fm_type_name(x->type), y->name, y->rows, y->columns,
             fm_type_name(y->type));
  return FM_OK;
}

fm_status fmi_layout_check_same_entries(const char *who, const fmi_layout *a, const fmi_layout *b) {
  FM_REQUIRE(a->count == b->count, "%s: one grid has %d entries and the other %d", who, a->count,
             b->count);
  for (int k = 0; k < a->count; k++)
    FM_REQUIRE(a->entry[k].type == b->entry[k].type && a->entry[k].rows == b->entry[k].rows &&
                   a->entry[k].columns == b->entry[k].columns,
               "%s: entry %d differs in shape or type", who, k);
  return FM_OK;
}

bool fmi_layout_same_tiles(const fmi_layout *a, const fmi_layout *b) {
  bool same = a->options.lanes && a->options.lanes == b->options.lanes && a->count == b->count;
  for (int k = 0; same && k < a->count; k++) {
    const fm_entry *x = &a->entry[k], *y = &b->entry[k];
    same = x->type == y->type && x->rows == y->rows && x->columns == y->columns &&
           x->row_major == y->row_major && alignment_of(a, x) == alignment_of(b, y);
  }
  return same;
}
