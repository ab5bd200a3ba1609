/* Whether this process's MPI takes device memory. One that does not crashes on it, so it cannot be
 * tried. */
#ifndef FMI_CUDA_AWARE_H
#define FMI_CUDA_AWARE_H

/* From the best to the worst. */
typedef enum fmi_cuda_awareness {
  FMI_CUDA_AWARE,
  FMI_CUDA_PERHAPS_AWARE, /* only the user can know */
  FMI_CUDA_UNAWARE
} fmi_cuda_awareness;

#define FMI_NEEDS_CUDA_AWARE                                                                       \
  "the direct transport needs a CUDA-aware MPI, and this one is not, or has CUDA switched off"

fmi_cuda_awareness fmi_mpi_cuda_awareness(void);

/* The same, from MPI's answers: to MPIX_Query_cuda_support, its version text, and whether its own
 * setting has CUDA on, which is only asked if it matters. */
fmi_cuda_awareness fmi_cuda_awareness_of(int says_so, const char *version, int (*is_on)(void));

#endif
