/* All of libfieldmark but comm_mpi.h, which needs mpi.h. */
#ifndef FIELDMARK_FIELDMARK_H
#define FIELDMARK_FIELDMARK_H

#include <fieldmark/buffer.h>
#include <fieldmark/cell.h>
#include <fieldmark/collection.h>
#include <fieldmark/collective.h>
#include <fieldmark/context.h>
#include <fieldmark/copy.h>
#include <fieldmark/decomposition.h>
#include <fieldmark/dlpack.h>
#include <fieldmark/element.h>
#include <fieldmark/field.h>
#include <fieldmark/gather.h>
#include <fieldmark/grid.h>
#include <fieldmark/grid_exchange.h>
#include <fieldmark/matrix_market.h>
#include <fieldmark/memory.h>
#include <fieldmark/npy.h>
#include <fieldmark/particle_kernel.h>
#include <fieldmark/plan.h>
#include <fieldmark/reduce.h>
#include <fieldmark/router.h>
#include <fieldmark/row_kernel.h>
#include <fieldmark/row_plan.h>
#include <fieldmark/rows_exchange.h>
#include <fieldmark/scalar.h>
#include <fieldmark/sort.h>
#include <fieldmark/sparse_kernel.h>
#include <fieldmark/stencil.h>
#include <fieldmark/view.h>
#include <fieldmark/vtkhdf.h>

#endif
