/* The kernels that find and link the blocks of a new set. */
#include "sparse/kernels.h"

#include "core/arithmetic.h"

FM_ELEMENT_KERNEL(fmi_sieve_repeats, fmi_sieve, it, sieve) {
  if (it.index == 0) *sieve->places = 0;
  sieve->places[it.index + 1] = sieve->keys[it.index] != (it.index ? sieve->keys[it.index - 1] : 0);
}

FM_ELEMENT_KERNEL(fmi_sieve_empty, fmi_sieve, it, sieve) {
  uint32_t any = 0;
  for (int word = 0; word < sieve->view.words; word++)
    any |= sieve->view.present[(it.index + 1) * sieve->view.words + word];
  if (it.index == 0) *sieve->places = 0;
  sieve->places[it.index + 1] = any != 0;
}

FM_ELEMENT_KERNEL(fmi_sieve_write, fmi_sieve, it, sieve) {
  if (it.index == 0) *sieve->kept = -1;
  if (sieve->places[it.index + 1] > sieve->places[it.index])
    sieve->kept[sieve->places[it.index + 1]] = sieve->keys[it.index];
}

FM_ELEMENT_KERNEL(fmi_find_block, fmi_block_search, it, search) {
  int64_t key = search->keys[it.index];
  int32_t block = fm_sparse_block_before(&search->view, key);
  if (search->inverts)
    search->numbers[block] = (int32_t)it.index;
  else
    search->numbers[it.index] = search->view.keys[block] == key ? block : 0;
}

/* fm_sparse_block_before, in steps that double from a guess. */
FM_INLINE int32_t block_near(const fm_sparse_view *view, int64_t guess, int64_t key) {
  int64_t low = fmi_min(fmi_max(guess, 0), view->slots - 1), high = low + 1;
  for (int64_t step = 1; view->keys[low] > key && low > 0; step *= 2)
    low = fmi_max((high = low) - step, 0);
  for (int64_t step = 1; high < view->slots && view->keys[high] <= key; step *= 2)
    high = fmi_min((low = high) + step, view->slots);
  while (high - low > 1) {
    const int64_t middle = (low + high) / 2;
    if (view->keys[middle] <= key)
      low = middle;
    else
      high = middle;
  }
  return (int32_t)low;
}

/* Three blocks along x are neighbours in the keys too, so one search finds them. It starts
 * where they would be if the blocks were spread evenly. */
FM_ELEMENT_KERNEL(fmi_link_blocks, fm_sparse_view, it, view) {
  const int32_t block = (int32_t)(it.index / 9), row = (int32_t)(it.index % 9), dz = row / 3 - 1,
                dy = row % 3 - 1;
  const int64_t key = view->keys[block],
                last = key + dz * view->key_pitch[0] + dy * view->key_pitch[1] + 1;
  const float spacing =
      (float)view->slots / (float)(view->keys[view->slots - 1] - view->keys[view->slots > 1] + 1);
  const bool exists = block && (view->ndim == 3 || !dz) && (view->ndim > 1 || !dy);
  int32_t *table = (int32_t *)view->table + (int64_t)block * FM_TABLE_ROW,
          found =
              exists ? block_near(view, block + (int64_t)(spacing * (float)(last - key)), last) : 0;
  for (int dx = 0; dx < 3; dx++)
    table[3 * row + 2 - dx] = found && view->keys[found] == last - dx ? found-- : 0;
  if (row < FM_TABLE_ROW - FM_TABLE_ORIGIN) {
    int64_t place = row == 0   ? key / view->key_pitch[0]
                    : row == 1 ? key % view->key_pitch[0] / view->key_pitch[1]
                               : key % view->key_pitch[1];
    table[FM_TABLE_ORIGIN + row] = block && row < 3 && row + view->ndim >= 3
                                       ? (int32_t)(place - FMI_MARGIN) * (1 << view->shift[row])
                                       : 0;
  }
}

/* Multiplying by an odd number spreads low bits upwards, and the shift brings high ones down. */
FM_INLINE uint64_t hash_with(uint64_t hash, uint64_t word) {
  const uint64_t product = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return product ^ product >> 29;
}

FM_ELEMENT_KERNEL(fmi_hash_block, fmi_census_job, it, job) {
  const fm_sparse_view *view = &job->view;
  const int64_t block = it.index + 1;
  uint64_t hash = hash_with(1, (uint64_t)view->keys[block]);
  uint32_t ghosts = 0;
  for (int64_t word = block * view->words; word < (block + 1) * view->words; word++) {
    hash = hash_with(hash, (uint64_t)view->own[word] << 32 | view->present[word]);
    ghosts |= view->present[word] & ~view->own[word];
  }
  job->has_ghosts[block] = ghosts != 0;
  fm_atomic_add_u64(job->hash, hash_with(hash, 0));
}

FM_ELEMENT_KERNEL(fmi_sieve_rim, fmi_census_job, it, job) {
  const int32_t *around = job->view.table + (it.index + 1) * FM_TABLE_ROW;
  bool is_rim = false;
  for (int k = 0; k < FM_TABLE_ORIGIN; k++) is_rim |= around[k] && job->has_ghosts[around[k]];
  job->places[it.index + 1] = is_rim;
}

FM_ELEMENT_KERNEL(fmi_list_rim_first, fmi_census_job, it, job) {
  const int64_t rim_before = job->places[it.index], rim = job->places[job->view.slots - 1];
  const bool is_rim = job->places[it.index + 1] > rim_before;
  job->blocks[is_rim ? rim_before : rim + it.index - rim_before] = (int32_t)it.index + 1;
}
