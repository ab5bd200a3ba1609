#include "core/hash.h"

uint64_t fmi_hash(uint64_t hash, const void *data, size_t bytes) {
  for (size_t k = 0; k < bytes; k++)
    hash = (hash + ((const uint8_t *)data)[k] + 1) * UINT64_C(0x9e3779b97f4a7c15);
  return hash;
}
