/* The address formulas of docs/fields.md. */
#ifndef FMI_LAYOUT_H
#define FMI_LAYOUT_H

#include <fieldmark/field.h>

enum { FMI_MOST_COMPONENTS = 1 << 20 }; /* of an entry */

/* A field's entries and options, checked and with every default filled in. */
typedef struct fmi_layout {
  fm_field_options options;
  int count;
  fm_entry *entry;
} fmi_layout;

fm_status fmi_layout_init(const char *who, const fm_context *ctx, const fm_entry *entries,
                          int count, const fm_field_options *options, fmi_layout *layout);
void fmi_layout_clear(fmi_layout *layout);

/* A caller's options for a dense or sparse grid's field, which is SoA by default. */
const fm_field_options *fmi_grid_layout(const fm_field_options *given);

/* The position of an entry. Without a name, there must be only one. */
fm_status fmi_layout_find(const char *who, const fmi_layout *layout, const char *name, int *index);

/* Elements in one tile: a record of AoS is a tile of one. 0 for SoA. */
int64_t fmi_layout_lanes(const fmi_layout *layout);

/* The capacity that holds `count` elements, and its bytes; false if that is beyond any memory. */
bool fmi_layout_size(const fmi_layout *layout, int64_t count, int64_t *capacity, int64_t *bytes);

/* Writes the view of every entry, for a buffer like `buffer`, which gives data, space and device.
 */
void fmi_layout_views(const fmi_layout *layout, const fm_view *buffer, int64_t capacity,
                      int64_t count, fm_view *views);

/* Adds all that ranks must agree on to a hash. */
uint64_t fmi_layout_hash(uint64_t hash, const fmi_layout *layout);

/* Refuses two entries that differ in shape or type. */
fm_status fmi_entries_check_alike(const char *who, const fm_entry *x, const fm_entry *y);

/* Refuses two layouts whose entries differ in number, shape or type. */
fm_status fmi_layout_check_same_entries(const char *who, const fmi_layout *a, const fmi_layout *b);

/* Whether tiles of the two hold the same scalars at the same offsets. Never for SoA. */
bool fmi_layout_same_tiles(const fmi_layout *a, const fmi_layout *b);

/* The bytes of one element of an entry. */
FM_INLINE int64_t fmi_entry_bytes(const fm_entry *entry) {
  return (int64_t)fm_type_size(entry->type) * entry->rows * entry->columns;
}

#endif
