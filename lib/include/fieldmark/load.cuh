// Loads for a hand-written CUDA kernel that reads and writes far more than the L2 cache holds.
//
// Such a kernel runs up to 3% faster on an H200 if the cache is asked to evict its reads last. Some
// of them may then stay there, in the place of other data, so smaller work does not ask.
//
// Before compute capability 8.0, the loads carry no such hint, and the copies are synchronous.
#pragma once

#include <cstdint>
#include <cstring>

__host__ __device__ constexpr bool fm_outgrows_cache(int64_t bytes_read) {
  return bytes_read >= 128 << 20;
}

#if __CUDA_ARCH__ >= 800
#define FM_HINTED_LOAD(type, operands, policy)                                                     \
  "ld.global.L2::cache_hint." type " " operands ", " policy ";"
#define FM_START_COPY(how, bytes)                                                                  \
  asm volatile("cp.async." how " [%0], [%1], %3, %2;" ::"r"(whole(shared)), "l"(from),             \
               "l"(policy), "n"(bytes)                                                             \
               : "memory")
#else
#define FM_HINTED_LOAD(type, operands, policy) "ld.global." type " " operands ";"
#define FM_START_COPY(how, bytes) copy_now<bytes>(shared, from)
#endif

class fm_loader {
  uint64_t policy;

  // The mask changes no address, but keeps it in one register. If a part of it is uniform, the
  // assembler of CUDA 13.0 to 13.3 may drop the policy, and leave an illegal instruction.
  __device__ __forceinline__ static uint32_t whole(uint32_t shared) {
    return shared & 0x7FFFFFFF;
  }

#define FM_COPY_THROUGH(type, registers)                                                           \
  asm volatile("{ .reg .b32 w<4>; ld.global." type " " registers ", [%1]; st.shared." type         \
               " [%0], " registers "; }" ::"r"(shared),                                            \
               "l"(from)                                                                           \
               : "memory")

  template <int bytes>
  __device__ __forceinline__ static void copy_now(uint32_t shared, const void *from) {
    if constexpr (bytes == 4)
      FM_COPY_THROUGH("b32", "w0");
    else if constexpr (bytes == 8)
      FM_COPY_THROUGH("v2.b32", "{w0, w1}");
    else
      FM_COPY_THROUGH("v4.b32", "{w0, w1, w2, w3}");
  }

public:
  __device__ __forceinline__ explicit fm_loader(bool outgrows_cache) {
#if __CUDA_ARCH__ >= 800
    uint64_t last, usual;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(last));
    // Not evict_normal, which demotes a line before a neighbouring block can use it.
    asm("createpolicy.fractional.L2::evict_unchanged.b64 %0, 1.0;" : "=l"(usual));
    policy = outgrows_cache ? last : usual;
#else
    policy = outgrows_cache; // never used
#endif
  }

  // 1, 2, 4, 8 or 16 aligned bytes of global memory, which the kernel has not written before.
  template <class T> __device__ __forceinline__ T read(const T *from) const {
    static_assert(16 % sizeof(T) == 0);
    uint32_t w[4];
    if constexpr (sizeof(T) == 1)
      asm(FM_HINTED_LOAD("u8", "%0, [%1]", "%2") : "=r"(*w) : "l"(from), "l"(policy));
    else if constexpr (sizeof(T) == 2)
      asm(FM_HINTED_LOAD("u16", "%0, [%1]", "%2") : "=r"(*w) : "l"(from), "l"(policy));
    else if constexpr (sizeof(T) == 4)
      asm(FM_HINTED_LOAD("b32", "%0, [%1]", "%2") : "=r"(*w) : "l"(from), "l"(policy));
    else if constexpr (sizeof(T) == 8)
      asm(FM_HINTED_LOAD("v2.b32", "{%0, %1}, [%2]", "%3")
          : "=r"(w[0]), "=r"(w[1])
          : "l"(from), "l"(policy));
    else
      asm(FM_HINTED_LOAD("v4.b32", "{%0, %1, %2, %3}, [%4]", "%5")
          : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
          : "l"(from), "l"(policy));
    T value;
    memcpy(&value, w, sizeof value);
    return value;
  }

  // These start copying 16 aligned bytes to an address in shared memory, as
  // __pipeline_memcpy_async does: past the L1 cache, through it, or with the rest of their line
  // fetched into L2. The second also takes 4 or 8 bytes.
  __device__ __forceinline__ void start(uint32_t shared, const void *from) const {
    FM_START_COPY("cg.shared.global.L2::cache_hint", 16);
  }
  template <int bytes = 16>
  __device__ __forceinline__ void start_through_l1(uint32_t shared, const void *from) const {
    FM_START_COPY("ca.shared.global.L2::cache_hint", bytes);
  }
  __device__ __forceinline__ void start_with_line(uint32_t shared, const void *from) const {
    FM_START_COPY("cg.shared.global.L2::cache_hint.L2::128B", 16);
  }
};

#undef FM_COPY_THROUGH
#undef FM_HINTED_LOAD
#undef FM_START_COPY
