/* What machine.collective does not reach: the other types, and the refusals. */
#include "lib/lists.h"

enum { COUNT = 37 };

/* Element i of rank r is i + r. */
static fm_view new_ramp(fm_type type, int64_t count) {
  const int rank = fm_comm_rank(comm);
  fm_view ramp;
  OK(fm_view_slice(new_array(type, SHAPE(count + rank)), 0, rank, count + rank, &ramp));
  return ramp;
}

static double sum_of_ramps(fm_type type, int i) {
  double sum = 0;
  for (int rank = 0; rank < fm_comm_size(comm); rank++) sum += rounded_to(type, i + rank);
  return rounded_to(type, sum);
}

static void check_sums(fm_collective_op op, fm_type type, fm_transport transport) {
  const int ranks = fm_comm_size(comm), scatters = op == FM_REDUCE_SCATTER;
  const fm_view src = new_ramp(type, (int64_t)COUNT * (scatters ? ranks : 1)),
                dst = new_array(type, SHAPE(COUNT));
  fm_collective *plan;
  const fm_status status = fm_collective_plan(ctx, comm, op, type, COUNT, transport, &plan);
  if (transport == FM_TRANSPORT_NCCL && status == FM_ERROR_UNSUPPORTED) skip();
  OK(status);
  OK(fm_collective_run(plan, dst.data, src.data));
  const double *sums = values_of(dst);
  const int first = scatters ? fm_comm_rank(comm) * COUNT : 0;
  for (int i = 0; i < COUNT; i++) assert_true(sums[i] == sum_of_ramps(type, first + i));
  fm_collective_destroy(plan);
}

static void check_types(fm_transport transport) {
  const fm_type types[] = {FM_F32, FM_F64, FM_I32, FM_I64, FM_U32, FM_U64, FM_F16, FM_BF16};
  for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
    check_sums(FM_ALL_REDUCE, types[k], transport);
    check_sums(FM_REDUCE_SCATTER, types[k], transport);
  }
}

TEST(mpi_sums_every_type) {
  check_types(FM_TRANSPORT_AUTO);
  check_types(FM_TRANSPORT_STAGED);
}

TEST(nccl_sums_every_type) {
  check_types(FM_TRANSPORT_NCCL);
}

static fm_status try_plan(fm_collective_op op, fm_type type, int64_t count,
                          fm_transport transport) {
  fm_collective *plan = NULL;
  const fm_status status = fm_collective_plan(ctx, comm, op, type, count, transport, &plan);
  fm_collective_destroy(plan);
  return status;
}

TEST(bad_arguments_are_refused_on_every_rank) {
  const int64_t is_first = fm_comm_rank(comm) == 0;
  REFUSED(try_plan(FM_BROADCAST, FM_U8, 1, FM_TRANSPORT_AUTO), "4 or 8 bytes");
  REFUSED(try_plan(FM_BROADCAST, (fm_type)17, 1, FM_TRANSPORT_AUTO), "type is invalid");
  REFUSED(try_plan((fm_collective_op)5, FM_U32, 1, FM_TRANSPORT_AUTO), "op 5");
  REFUSED(try_plan(FM_BROADCAST, FM_U32, 1 - is_first, FM_TRANSPORT_AUTO), "count is 0");
  REFUSED(try_plan(FM_ALL_GATHER, FM_U64, INT64_MAX, FM_TRANSPORT_AUTO), "count is");
  FAILS(try_plan(FM_BROADCAST, FM_U32, 1, FM_TRANSPORT_IPC), FM_ERROR_UNSUPPORTED, "not ipc");
  if (fm_comm_size(comm) > 1)
    REFUSED(try_plan(FM_BROADCAST, FM_U32, 1 + is_first, FM_TRANSPORT_AUTO), "differ");
}

TEST(mpi_is_not_given_more_than_it_can_count) {
  if (!comm) skip();
  const int64_t piece = INT32_MAX / fm_comm_size(comm) + INT64_C(1);
  FAILS(try_plan(FM_ALL_GATHER, FM_U32, piece, FM_TRANSPORT_AUTO), FM_ERROR_UNSUPPORTED, "2^31");
}

TEST(a_plan_says_which_transport_it_took) {
  const bool is_on_gpu = fm_context_backend(ctx) == FM_BACKEND_CUDA;
  fm_collective *plan;
  OK(fm_collective_plan(ctx, comm, FM_BROADCAST, FM_U32, 1, FM_TRANSPORT_STAGED, &plan));
  assert_int_equal(fm_collective_transport(plan),
                   is_on_gpu ? FM_TRANSPORT_STAGED : FM_TRANSPORT_DIRECT);
  fm_collective_destroy(plan);
}

GROUP(collectives, CASE(mpi_sums_every_type), CASE(nccl_sums_every_type),
      CASE(bad_arguments_are_refused_on_every_rank), CASE(mpi_is_not_given_more_than_it_can_count),
      CASE(a_plan_says_which_transport_it_took))
