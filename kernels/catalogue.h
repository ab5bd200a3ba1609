/* The catalogue's kernels. */
#ifndef FMK_CATALOGUE_H
#define FMK_CATALOGUE_H

#include <fieldmark/kernel.h>

extern const fm_kernel fmk_stream_copy, fmk_stream_fill, fmk_stream_scale, fmk_stream_add,
    fmk_stream_triad, fmk_stream_dot;
extern const fm_kernel fmk_field_copy, fmk_field_copy_entry, fmk_field_fill, fmk_field_pack,
    fmk_field_unpack, fmk_field_gather, fmk_field_scatter, fmk_field_resize, fmk_field_append,
    fmk_field_integrate, fmk_field_update;
extern const fm_kernel fmk_view_copy, fmk_view_convert, fmk_view_fill, fmk_view_reduce,
    fmk_view_upload, fmk_view_download;
extern const fm_kernel fmk_grid_stencil, fmk_grid_heat, fmk_grid_gray_scott, fmk_grid_wave,
    fmk_grid_diffusion, fmk_grid_jacobi, fmk_grid_lbm, fmk_grid_ghost_get, fmk_grid_ghost_put,
    fmk_grid_remap, fmk_grid_reduce, fmk_grid_launch;
extern const fm_kernel fmk_rows_spmv, fmk_rows_reduce, fmk_rows_convert, fmk_rows_pull,
    fmk_rows_push;
extern const fm_kernel fmk_sparse_insert, fmk_sparse_remove, fmk_sparse_lookup, fmk_sparse_stencil,
    fmk_sparse_gray_scott, fmk_sparse_lbm, fmk_sparse_ghost_get, fmk_sparse_rebalance,
    fmk_sparse_reduce, fmk_sparse_dot;
extern const fm_kernel fmk_particles_sort, fmk_particles_migrate, fmk_particles_deposit,
    fmk_particles_interpolate;
extern const fm_kernel fmk_machine_bandwidth, fmk_machine_latency, fmk_machine_flops,
    fmk_machine_launch, fmk_machine_link, fmk_machine_peer, fmk_machine_message, fmk_machine_relay,
    fmk_machine_tensor, fmk_machine_collective;

#endif
