// In SoA and AoSoA a thread takes two particles, with all ten loads in flight at once; memory
// bandwidth is the limit. In AoS a thread takes one component, and the limit is that memory moves
// whole sectors of records that are only partly used.
#include "field/integrate.h"

#include <fieldmark/load.cuh>

// Blocks of one warp keep the loads and stores of a tile closest together in time.
constexpr int pair_threads = 32, component_threads = 256;

__device__ __forceinline__ void integrate_component(const fmk_particles &p, int64_t i, int c) {
  float *velocity = fmk_particle_at(&p, FMK_VELOCITY, i, c),
        *position = fmk_particle_at(&p, FMK_POSITION, i, c);
  float v = *velocity, x = *position;
  fmk_integrate(p.dt, *fmk_particle_at(&p, FMK_MASS, i, 0), *fmk_particle_at(&p, FMK_FORCE, i, c),
                &v, &x);
  *velocity = v;
  *position = x;
}

static __global__ void __launch_bounds__(component_threads)
    by_component(const __grid_constant__ fmk_particles p) {
  int64_t item = int64_t(blockIdx.x) * component_threads + threadIdx.x;
  if (item < 3 * p.n) integrate_component(p, item / 3, int(item % 3));
}

static __global__ void __launch_bounds__(pair_threads)
    by_pair(const __grid_constant__ fmk_particles p) {
  const int64_t i = (int64_t(blockIdx.x) * pair_threads + threadIdx.x) * 2;
  if (i + 1 >= p.n) {
    for (int c = 0; i < p.n && c < 3; c++) integrate_component(p, i, c);
    return;
  }
  auto at = [&](int entry, int c) -> float2 & {
    return *reinterpret_cast<float2 *>(fmk_particle_at(&p, entry, i, c));
  };
  const fm_loader loader(fm_outgrows_cache(p.n * 10 * int(sizeof(float))));
  auto read = [&](int entry, int c) { return loader.read(&at(entry, c)); };
  float2 m = read(FMK_MASS, 0), x[3], v[3], f[3];
#pragma unroll
  for (int c = 0; c < 3; c++)
    x[c] = read(FMK_POSITION, c), v[c] = read(FMK_VELOCITY, c), f[c] = read(FMK_FORCE, c);
#pragma unroll
  for (int c = 0; c < 3; c++) {
    fmk_integrate(p.dt, m.x, f[c].x, &v[c].x, &x[c].x);
    fmk_integrate(p.dt, m.y, f[c].y, &v[c].y, &x[c].y);
    at(FMK_POSITION, c) = x[c];
    at(FMK_VELOCITY, c) = v[c];
  }
}

int fmk_integrate_cuda(const fmk_particles *p, void *stream) {
  const int threads = p->mask ? pair_threads : component_threads;
  const int64_t items = p->mask ? (p->n + 1) / 2 : 3 * p->n;
  (p->mask ? by_pair : by_component)<<<unsigned(items / threads + 1), threads, 0,
                                       static_cast<cudaStream_t>(stream)>>>(*p);
  return cudaGetLastError();
}
