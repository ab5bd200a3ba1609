/* Operations on all entries at once, over random records and layouts. */
#include "lib/fields.h"

#include "core/context.h"

#include <stdio.h>
#include <string.h>

enum { ROUNDS = 150, MOST_ENTRIES = 12 };

typedef struct record {
  int count;
  fm_entry entry[MOST_ENTRIES];
} record;

/* A field of random bytes, and a host copy of them. */
typedef struct sample {
  fm_field *field;
  char *model;
} sample;

static record random_record(bool integers) {
  static char names[MOST_ENTRIES][16];
  record r = {.count = 1 + (int)random_below(random_below(4) ? 4 : MOST_ENTRIES)};
  for (int k = 0; k < r.count; k++) {
    snprintf(names[k], sizeof names[k], "e%d", k);
    r.entry[k] = (fm_entry){
        names[k], (fm_type)(integers ? FM_I8 + random_below(8) : FM_F32 + random_below(FM_BF16)),
        1 + (int)random_below(4), random_below(3) ? 1 : 1 + (int)random_below(4), !random_below(4)};
  }
  return r;
}

static sample new_sample(const record *r, int64_t n, bool anywhere) {
  fm_field_options options = {.layout = (fm_layout)random_below(3), .lanes = 1 << random_below(11)};
  if (!random_below(4)) options.min_alignment = 1 << random_below(6);
  if (!random_below(4))
    options.max_alignment = (options.min_alignment ? options.min_alignment : 1) << random_below(3);
  if (anywhere && !random_below(5)) options.space = (fm_space)(FM_SPACE_HOST + random_below(2));
  sample s = {new_field(r->entry, r->count, options, n), NULL};
  s.model = malloc((size_t)fm_field_bytes(s.field) + 1);
  random_bytes(s.model, fm_field_bytes(s.field));
  move_bytes(fm_field_data(s.field), s.model, fm_field_bytes(s.field));
  return s;
}

static char *in_model(const sample *s, const fm_view *entry, int64_t i, int64_t component) {
  return s->model +
         ((char *)fm_view_at(entry, (int64_t[FM_MAX_DIMS]){i, component / entry->extent[2],
                                                           component % entry->extent[2]}) -
          (char *)fm_field_data(s->field));
}

/* Applies dst[to[i]] = src[from[i]] to the model of one entry; a NULL list counts up from its
 * start. */
static void model_move(const sample *dst, const sample *src, int k, int64_t count,
                       const int32_t *to, const int32_t *from, const int64_t *start) {
  fm_view d = entry_of(dst->field, k), s = entry_of(src->field, k);
  for (int64_t i = 0; i < count; i++)
    for (int64_t c = 0; c < d.extent[1] * d.extent[2]; c++) {
      char *a = in_model(dst, &d, to ? to[i] : start[0] + i, c),
           *b = in_model(src, &s, from ? from[i] : start[1] + i, c);
      if (d.type == s.type)
        memcpy(a, b, (size_t)fm_type_size(d.type));
      else
        fm_scalar_store(d.type, a, s.type, fm_scalar_load(s.type, b));
    }
}

static void check_and_free(sample *s, bool padding_too, int round) {
  sample actual = {s->field, malloc((size_t)fm_field_bytes(s->field) + 1)};
  move_bytes(actual.model, fm_field_data(s->field), fm_field_bytes(s->field));
  bool same = !padding_too || memcmp(actual.model, s->model, (size_t)fm_field_bytes(s->field)) == 0;
  for (int k = 0; !padding_too && k < fm_field_entry_count(s->field); k++) {
    fm_view e = entry_of(s->field, k);
    for (int64_t i = 0; i < e.extent[0]; i++)
      for (int64_t c = 0; c < e.extent[1] * e.extent[2]; c++)
        same &= memcmp(in_model(&actual, &e, i, c), in_model(s, &e, i, c),
                       (size_t)fm_type_size(e.type)) == 0;
  }
  free(actual.model);
  free(s->model);
  fm_field_destroy(s->field);
  if (!same) fail_msg("round %d differs from the model", round);
}

TEST(whole_fields_copy_and_convert) {
  for (int round = 0; round < ROUNDS; round++) {
    bool converts = round % 3 == 0;
    record from = random_record(converts), to = from;
    for (int k = 0; k < to.count; k++) {
      if (converts && random_below(2)) to.entry[k].type = (fm_type)(FM_F32 + random_below(FM_BF16));
      to.entry[k].row_major ^= !random_below(6);
    }
    int64_t n = random_below(round % 10 ? 6000 : 30000);
    sample dst = new_sample(&to, n, true), src = new_sample(&from, n, true);
    OK((converts ? fm_field_convert : fm_field_copy)(dst.field, src.field));
    for (int k = 0; k < to.count; k++) model_move(&dst, &src, k, n, NULL, NULL, LIST(0, 0));
    check_and_free(&dst, false, round);
    check_and_free(&src, true, round);
  }
}

TEST(a_batch_over_sub_ranges_writes_nothing_else) {
  for (int round = 0; round < ROUNDS; round++) {
    record r = random_record(false);
    int64_t n = 1 + random_below(6000), start[] = {random_below(70), random_below(70)};
    sample dst = new_sample(&r, n + 70, false), src = new_sample(&r, n + 70, false);
    fm_copy_pair pairs[MOST_ENTRIES];
    int used = 0;
    for (int k = 0; k < r.count; k++) {
      if (!random_below(8)) continue;
      OK(fm_view_slice(entry_of(dst.field, k), 0, start[0], start[0] + n, &pairs[used].dst));
      OK(fm_view_slice(entry_of(src.field, k), 0, start[1], start[1] + n, &pairs[used++].src));
      model_move(&dst, &src, k, n, NULL, NULL, start);
    }
    OK(fm_copy_batch(ctx, pairs, used, NULL));
    check_and_free(&dst, true, round);
    check_and_free(&src, true, round);
  }
}

TEST(a_fill_leaves_alone_the_entries_without_a_value) {
  char values[MOST_ENTRIES][128];
  for (int round = 0; round < ROUNDS / 2; round++) {
    record r = random_record(false);
    sample dst = new_sample(&r, random_below(6000), true);
    const void *given[MOST_ENTRIES];
    random_bytes(values, sizeof values);
    for (int k = 0; k < r.count; k++) {
      given[k] = random_below(5) ? values[k] : NULL;
      fm_view e = entry_of(dst.field, k);
      int64_t size = fm_type_size(e.type), components = e.extent[1] * e.extent[2];
      for (int64_t i = 0; given[k] && i < fm_view_count(&e); i++)
        memcpy(in_model(&dst, &e, i / components, i % components),
               values[k] + i % components * size, (size_t)size);
    }
    OK(fm_field_fill(dst.field, given));
    check_and_free(&dst, false, round);
  }
}

TEST(elements_are_gathered_and_scattered_across_layouts) {
  enum { LISTED = 700, PICKED = 1009 };
  int32_t list[LISTED];
  fm_view index = new_array(FM_I32, SHAPE(LISTED));
  for (int round = 0; round < ROUNDS / 2; round++) {
    bool scatters = round % 2;
    record r = random_record(false);
    for (int i = 0; i < LISTED; i++)
      list[i] = scatters ? (i * 37 + round) % PICKED : (int32_t)random_below(PICKED);
    move_bytes(index.data, list, sizeof list);
    sample dst = new_sample(&r, scatters ? PICKED : LISTED, false),
           src = new_sample(&r, scatters ? LISTED : PICKED, false);
    OK((scatters ? fm_field_scatter : fm_field_gather)(dst.field, src.field, index));
    for (int k = 0; k < r.count; k++)
      model_move(&dst, &src, k, LISTED, scatters ? list : NULL, scatters ? NULL : list, LIST(0, 0));
    check_and_free(&dst, false, round);
    check_and_free(&src, true, round);
  }
}

TEST(a_change_of_layout_is_one_pass) {
  const fm_entry particle[] = {
      {"m", FM_F32, 0, 0, 0}, {"x", FM_F64, 3, 0, 0}, {"id", FM_I32, 0, 0, 0}};
  fm_field *aos = new_field(particle, 3, IN_LAYOUT(FM_LAYOUT_AOS), 8192),
           *soa = new_field(particle, 3, IN_LAYOUT(FM_LAYOUT_SOA), 8192);
  fm_copy_pair pairs[3];
  fm_copy_options options = FM_COPY_OPTIONS;
  options.padding = fm_field_data(aos);
  options.padding_bytes = fm_field_bytes(aos);
  for (int k = 0; k < 3; k++) pairs[k] = (fm_copy_pair){entry_of(aos, k), entry_of(soa, k)};
  fm_copy_plan *plan;
  OK(fm_copy_plan_create(ctx, pairs, 3, &options, &plan));
  assert_string_equal(fm_copy_plan_summary(plan), "records:4 records:8");
  fm_copy_plan_destroy(plan);
  fm_field_destroy(aos);
  fm_field_destroy(soa);
}

TEST(a_small_batch_is_one_launch_on_a_device) {
  const fm_entry entries[] = {{"m", FM_F32, 0, 0, 0}, {"s", FM_F32, 3, 3, 0}};
  fm_field *aos = new_field(entries, 2, IN_LAYOUT(FM_LAYOUT_AOS), 1001),
           *soa = new_field(entries, 2, IN_LAYOUT(FM_LAYOUT_SOA), 1001);
  fm_copy_pair pairs[2];
  for (int k = 0; k < 2; k++) pairs[k] = (fm_copy_pair){entry_of(soa, k), entry_of(aos, k)};
  fm_copy_plan *plan;
  OK(fm_copy_plan_create(ctx, pairs, 2, NULL, &plan));
  assert_int_equal(strchr(fm_copy_plan_summary(plan), ';') != NULL,
                   !ctx->tuning.has_costly_launches);
  fm_copy_plan_destroy(plan);
  fm_field_destroy(aos);
  fm_field_destroy(soa);
}

TEST(a_mismatch_of_count_type_or_shape_names_both_sides) {
  const fm_entry kinds[] = {{"a", FM_F32, 3, 0, 0}, {"b", FM_F64, 3, 0, 0}, {"c", FM_F32, 1, 3, 0}};
  fm_field *fields[4];
  for (int k = 0; k < 4; k++)
    fields[k] = new_field(&kinds[k % 3], 1, IN_LAYOUT(FM_LAYOUT_AOS), k < 3 ? 5 : 6);
  REFUSED(fm_field_copy(fields[0], fields[1]), "dst's 'a' is 3x1 f32, src's 'b' is 3x1 f64");
  REFUSED(fm_field_convert(fields[0], fields[2]), "dst's 'a' is 3x1 f32, src's 'c' is 1x3 f32");
  REFUSED(fm_field_copy(fields[0], fields[3]), "dst has 5, src has 6");
  REFUSED(fm_field_gather(fields[0], fields[3], new_array(FM_I64, SHAPE(6))),
          "index has 6, dst has 5");
  REFUSED(fm_field_gather(fields[0], fields[0], new_array(FM_I64, SHAPE(5))), "fm_field_swap");
  OK(fm_field_swap(fields[0], fields[3]));
  assert_true(fm_field_count(fields[0]) == 6 && fm_field_count(fields[3]) == 5);
  for (int k = 0; k < 4; k++) fm_field_destroy(fields[k]);
}

TEST(a_field_is_copied_to_and_from_one_on_a_host_context) {
  const fm_entry entry = {"v", FM_I32, 3, 0, 0};
  fm_context *host;
  fm_field *there, *from = new_field(&entry, 1, IN_LAYOUT(FM_LAYOUT_SOA), 5000),
                   *to = new_field(&entry, 1, IN_LAYOUT(FM_LAYOUT_AOSOA), 5000);
  OK(fm_context_create(
      &(fm_context_options){sizeof(fm_context_options), .backend = FM_BACKEND_HOST}, &host));
  OK(fm_field_create(host, &entry, 1, NULL, &there));
  OK(fm_field_resize(there, 5000));
  OK(fm_copy(ctx, entry_of(from, 0), new_array(FM_I32, SHAPE(5000, 3, 1))));
  OK(fm_field_copy(there, from));
  OK(fm_field_copy(to, there));
  const double *values = values_of(entry_of(to, 0));
  for (int i = 0; i < 15000; i++)
    assert_true(((const int32_t *)fm_field_data(there))[i] == i && values[i] == i);
  fm_field_destroy(there);
  fm_field_destroy(from);
  fm_field_destroy(to);
  fm_context_destroy(host);
}

GROUP(field_batches, CASE(whole_fields_copy_and_convert),
      CASE(a_batch_over_sub_ranges_writes_nothing_else),
      CASE(a_fill_leaves_alone_the_entries_without_a_value),
      CASE(elements_are_gathered_and_scattered_across_layouts),
      CASE(a_change_of_layout_is_one_pass), CASE(a_small_batch_is_one_launch_on_a_device),
      CASE(a_mismatch_of_count_type_or_shape_names_both_sides),
      CASE(a_field_is_copied_to_and_from_one_on_a_host_context))
