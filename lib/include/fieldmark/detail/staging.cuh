// Coalescing for records. In AoS, the threads of a warp would each touch another sector with every
// access. So the warp lists its 32 records' scalars in order, moves neighbours in that list
// together, and transposes them in shared memory. It touches no byte but the declared ones.
#pragma once

#include <fieldmark/detail/cell.cuh>
#include <fieldmark/detail/vector.cuh>

namespace fm_detail {

// The scalars of one size that a kernel loads at its own element, or stores. Narrower ones than 4
// bytes are not staged.
template <class K, int size, bool stores> struct record_list {
  using word = typename bits_of<size>::is;

  static __host__ __device__ constexpr bool lists(fm_declaration d) {
    const bool loads = d.access == FM_ACCESS_UPDATE ||
                       (d.access == FM_ACCESS_READ && !d.is_anywhere && !fm_declared_neighbours(&d));
    return scalar_bytes(d.type) == size && (stores ? fm_declared_output(&d) : loads);
  }

  static __host__ __device__ constexpr int before(int slot) {
    int scalars = 0;
    for (int k = 0; k < slot; k++) {
      const fm_declaration d = K::declarations().at[k];
      scalars += lists(d) ? fm_declared_components(&d) : 0;
    }
    return scalars;
  }

  static constexpr int count = before(kernel_traits<K>::slots);
  static constexpr int pitch = count | 1; // an odd one avoids bank conflicts
  static constexpr int warp_bytes = count > 1 ? FM_WARP_THREADS * pitch * size : 0;
  template <class S> static constexpr bool has = count > 1 && lists(S::declared);
  template <class S> static constexpr int first = before(S::number);

  static FM_DEVICE word *address(const fm_job &job, int64_t element, int scalar) {
    void *found = nullptr;
    each_slot<K>([&](auto s) FM_LAMBDA {
      using S = decltype(s);
      if constexpr (has<S>) {
        const int component = scalar - first<S>;
        if (component >= 0)
          found = component_of(job, s, component) + element * job.slot[S::number].stride;
      }
    });
    return static_cast<word *>(found);
  }

  // All of a warp calls this, each thread with its element and whether that takes part.
  static FM_DEVICE void move(const fm_job &job, word *image, int64_t element, bool takes_part) {
    const uint32_t chosen = __ballot_sync(~0U, takes_part);
    const int thread = (threadIdx.y * blockDim.x + threadIdx.x) % FM_WARP_THREADS;
#pragma unroll 8
    for (int k = 0; k < count; k++) {
      const int item = k * FM_WARP_THREADS + thread, record = item / count, scalar = item % count;
      word *in_memory = address(job, __shfl_sync(~0U, element, record), scalar);
      word &in_image = image[record * pitch + scalar];
      if (!(chosen >> record & 1)) continue;
      if (stores)
        *in_memory = in_image;
      else
        in_image = *in_memory;
    }
  }
};

// A warp's shared memory holds the loaded lists of both sizes, and later the stored ones.
template <class K> struct staging {
  template <int size, bool stores> using list = record_list<K, size, stores>;
  template <bool stores>
  static constexpr int bytes = list<8, stores>::warp_bytes + list<4, stores>::warp_bytes;
  static constexpr int warp_bytes = bytes<false> > bytes<true> ? bytes<false> : bytes<true>;
  template <class S, bool stores>
  static constexpr bool has =
      list<8, stores>::template has<S> || list<4, stores>::template has<S>;

  char *image;
  int thread;

  FM_DEVICE explicit staging(char *shared) {
    const int in_block = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    image = shared + in_block / FM_WARP_THREADS * warp_bytes;
    thread = in_block % FM_WARP_THREADS;
  }

  template <int size, bool stores> FM_DEVICE char *image_of() const {
    return image + (size == 8 ? 0 : list<8, stores>::warp_bytes);
  }

  // This thread's own scalar.
  template <bool stores, class S> FM_DEVICE typename S::scalar &own(S, int component) const {
    using L = list<S::size, stores>;
    auto *scalars = reinterpret_cast<typename S::scalar *>(image_of<S::size, stores>());
    return scalars[thread * L::pitch + L::template first<S> + component];
  }

  template <int size, bool stores>
  FM_DEVICE void move_list(const fm_job &job, int64_t element, bool takes_part) const {
    using L = list<size, stores>;
    if constexpr (L::warp_bytes > 0)
      L::move(job, reinterpret_cast<typename L::word *>(image_of<size, stores>()), element,
              takes_part);
  }

  template <bool stores>
  FM_DEVICE void move(const fm_job &job, int64_t element, bool takes_part) const {
    __syncwarp();
    move_list<8, stores>(job, element, takes_part);
    move_list<4, stores>(job, element, takes_part);
    __syncwarp();
  }
};

} // namespace fm_detail
