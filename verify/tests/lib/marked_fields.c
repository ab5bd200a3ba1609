#include "lib/marked_fields.h"

#include "core/context.h"

void go_through_records(fm_context *context) {
  context->tuning.records_from = 1;
  context->tuning.cached_bytes = 4096;
}

void mark_field(fm_field *field, int first_entry) {
  for (int k = first_entry; k < fm_field_entry_count(field); k++) {
    const fm_view entry = entry_of(field, k);
    const int64_t bytes = fm_view_count(&entry) * fm_type_size(entry.type);
    void *values = new_bytes(FM_SPACE_HOST, bytes);
    random_bytes(values, bytes);
    write_list(entry, entry.type, values);
  }
}

const entry_copy *copy_entries(const fm_field *field) {
  const int count = fm_field_entry_count(field);
  entry_copy *copies = new_bytes(FM_SPACE_HOST, count * (int64_t)sizeof *copies);
  for (int k = 0; k < count; k++) {
    const fm_view entry = entry_of(field, k);
    copies[k].bytes = read_list(entry, entry.type);
    copies[k].size = entry.extent[1] * entry.extent[2] * fm_type_size(entry.type);
  }
  return copies;
}

void assert_elements(const fm_field *now, const entry_copy *before, const int64_t *origin) {
  const entry_copy *got = copy_entries(now);
  for (int k = 0; k < fm_field_entry_count(now); k++) {
    const int64_t size = got[k].size;
    for (int64_t i = 0; i < fm_field_count(now); i++)
      if (origin[i] >= 0)
        assert_memory_equal(got[k].bytes + i * size, before[k].bytes + origin[i] * size,
                            (size_t)size);
  }
}

int64_t *new_permutation(int64_t count, int64_t reach) {
  int64_t *numbers = new_bytes(FM_SPACE_HOST, count * (int64_t)sizeof *numbers);
  for (int64_t i = 0; i < count; i++) {
    const int64_t other = i - random_below((i < reach ? i : reach) + 1);
    numbers[i] = i;
    numbers[i] = numbers[other];
    numbers[other] = i;
  }
  return numbers;
}
