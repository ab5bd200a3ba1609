// Launch bounds that every architecture can meet.
#pragma once

// The threads that one processor holds.
#if __CUDA_ARCH__ == 750
#define FM_PROCESSOR_THREADS 1024
#elif (__CUDA_ARCH__ > 800 && __CUDA_ARCH__ < 900) || __CUDA_ARCH__ >= 1100
#define FM_PROCESSOR_THREADS 1536
#else
#define FM_PROCESSOR_THREADS 2048
#endif

// Leaves registers for `blocks` on each processor, or for as many as it has threads for. The
// assembler warns of a bound beyond that, and ignores it.
#define FM_LAUNCH_BOUNDS(threads, blocks)                                                          \
  __launch_bounds__(threads, (threads) * (blocks) <= FM_PROCESSOR_THREADS                          \
                                 ? (blocks)                                                        \
                                 : FM_PROCESSOR_THREADS / (threads))
