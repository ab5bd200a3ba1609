#include "engine/recipe.h"

enum { MOST_ALIKE = 64 };

/* Parts of two permutations make none. */
static int64_t count_alike(const fm_array *array, int64_t count, fmv_draw draw) {
  if (draw != FMV_LOOKALIKE || array->input == FM_INPUT_PERMUTATION) return 0;
  return count / 4 < MOST_ALIKE ? count / 4 : MOST_ALIKE;
}

fmv_recipe fmv_recipe_of(const fm_array *array, int64_t count, uint64_t seed, fmv_draw draw) {
  const int position_bits = count > 2 ? 64 - __builtin_clzll((uint64_t)count - 1) : 1;
  return (fmv_recipe){.input = array->input,
                      .type = array->type,
                      .takes_small_integers = draw == FMV_SMALL_INTEGERS,
                      .half_bits = (position_bits + 1) / 2,
                      .low = array->low,
                      .high = array->high,
                      .count = count,
                      .alike = count_alike(array, count, draw),
                      .key = fmv_key_of_name(array->name, fmv_seed_of(seed, draw)),
                      .plain_key = fmv_key_of_name(array->name, seed)};
}

/* Given constants, the compiler leaves the other kinds of input out of the loop. */
FM_INLINE void fill_as(fmv_recipe recipe, fm_input input, fm_type type, int64_t first,
                       int64_t count, void *data) {
  recipe.input = input;
  recipe.type = type;
  for (int64_t i = 0; i < count; i++)
    fmv_set_bits(data, fm_type_size(type), i, fmv_recipe_bits(&recipe, first + i));
}

void fmv_recipe_fill(const fmv_recipe *recipe, int64_t first, int64_t count, void *data) {
  const int size = fm_type_size(recipe->type);
  const bool is_bits = recipe->input == FM_INPUT_BITS, is_range = recipe->input == FM_INPUT_RANGE;
  if (is_bits && size == 1)
    fill_as(*recipe, FM_INPUT_BITS, FM_U8, first, count, data);
  else if (is_bits && size == 2)
    fill_as(*recipe, FM_INPUT_BITS, FM_U16, first, count, data);
  else if (is_bits && size == 4)
    fill_as(*recipe, FM_INPUT_BITS, FM_U32, first, count, data);
  else if (is_bits && size == 8)
    fill_as(*recipe, FM_INPUT_BITS, FM_U64, first, count, data);
  else if (is_range && recipe->type == FM_F32)
    fill_as(*recipe, FM_INPUT_RANGE, FM_F32, first, count, data);
  else if (is_range && recipe->type == FM_F64)
    fill_as(*recipe, FM_INPUT_RANGE, FM_F64, first, count, data);
  else
    fill_as(*recipe, recipe->input, recipe->type, first, count, data);
}
