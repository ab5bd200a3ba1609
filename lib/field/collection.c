#include <fieldmark/collection.h>

#include "core/context.h"
#include "core/list.h"

#include <string.h>

typedef struct member {
  char *name;
  fm_field *field;
} member;

struct fm_collection {
  fm_context *ctx;
  FMI_LIST(member) members;
};

static void clear(member *m) {
  fm_field_destroy(m->field);
  free(m->name);
}

static member *search(const fm_collection *collection, const char *name) {
  for (int k = 0; k < collection->members.count; k++)
    if (strcmp(collection->members.at[k].name, name) == 0) return &collection->members.at[k];
  return NULL;
}

static fm_status find(const char *who, const fm_collection *collection, const char *name,
                      member **found) {
  FM_REQUIRE(collection && name, "%s: %s is NULL", who, collection ? "name" : "collection");
  *found = search(collection, name);
  if (*found) return FM_OK;
  fm_error_set("%s: no field '%s'; the collection has%s", who, name,
               collection->members.count ? "" : " none");
  for (int k = 0; k < collection->members.count; k++)
    fm_error_set("%s%s '%s'", fm_error_message(), k ? "," : "", collection->members.at[k].name);
  return FM_ERROR_ARGUMENT;
}

fm_status fm_collection_create(fm_context *ctx, fm_collection **collection) {
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_REQUIRE(collection, "fm_collection_create: collection is NULL");
  fm_collection *made = fmi_calloc(1, sizeof *made);
  if (!made) return FM_ERROR_MEMORY;
  made->ctx = ctx;
  *collection = made;
  return FM_OK;
}

void fm_collection_destroy(fm_collection *collection) {
  if (!collection) return;
  for (int k = 0; k < collection->members.count; k++) clear(&collection->members.at[k]);
  free(collection->members.at);
  free(collection);
}

fm_status fm_collection_add(fm_collection *collection, const char *name, const fm_entry *entries,
                            int entry_count, const fm_field_options *options, fm_field **field) {
  FM_REQUIRE(collection, "fm_collection_add: collection is NULL");
  FM_REQUIRE(name && *name, "fm_collection_add: the field has no name");
  FM_REQUIRE(!search(collection, name),
             "fm_collection_add: the collection already has a field '%s'", name);
  member added = {fmi_calloc(strlen(name) + 1, 1), NULL};
  if (!added.name) return FM_ERROR_MEMORY;
  memcpy(added.name, name, strlen(name) + 1);
  fm_status status = fm_field_create(collection->ctx, entries, entry_count, options, &added.field);
  if (status == FM_OK) status = FMI_APPEND(&collection->members, &added);
  if (status != FM_OK) clear(&added);
  if (status == FM_OK && field) *field = added.field;
  return status;
}

fm_status fm_collection_field(const fm_collection *collection, const char *name, fm_field **field) {
  member *found;
  FM_TRY(find(__func__, collection, name, &found));
  FM_REQUIRE(field, "fm_collection_field: field is NULL");
  *field = found->field;
  return FM_OK;
}

fm_status fm_collection_remove(fm_collection *collection, const char *name) {
  member *found;
  FM_TRY(find(__func__, collection, name, &found));
  clear(found);
  const member *end = collection->members.at + collection->members.count--;
  memmove(found, found + 1, (size_t)(end - found - 1) * sizeof *found);
  return FM_OK;
}

int fm_collection_count(const fm_collection *collection) {
  return collection->members.count;
}

const char *fm_collection_name(const fm_collection *collection, int index) {
  return index >= 0 && index < collection->members.count ? collection->members.at[index].name
                                                         : NULL;
}
