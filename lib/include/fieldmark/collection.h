/* A collection owns named fields, each with its own count and layout. */
#ifndef FIELDMARK_COLLECTION_H
#define FIELDMARK_COLLECTION_H

#include <fieldmark/field.h>

typedef struct fm_collection fm_collection;

FM_API fm_status fm_collection_create(fm_context *ctx, fm_collection **collection);

/* Destroys its fields too. NULL is allowed. */
FM_API void fm_collection_destroy(fm_collection *collection);

/* Creates an empty field under a new name. The collection owns it; `field` may be NULL. */
FM_API fm_status fm_collection_add(fm_collection *collection, const char *name,
                                   const fm_entry *entries, int entry_count,
                                   const fm_field_options *options, fm_field **field);

FM_API fm_status fm_collection_field(const fm_collection *collection, const char *name,
                                     fm_field **field);

/* Destroys one field. */
FM_API fm_status fm_collection_remove(fm_collection *collection, const char *name);

FM_API int fm_collection_count(const fm_collection *collection);

/* Names in the order they were added; NULL if `index` is out of range. */
FM_API const char *fm_collection_name(const fm_collection *collection, int index);

#endif
