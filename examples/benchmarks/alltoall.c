#include "alltoall.h"

#include "../twin/host.h"
#include "../twin/memory.h"
#include "../twin/reducer.h"
#include "../twin/tile.h"
#include "squares.h"

#include <stdio.h>

struct slabs make_slabs(int size) {
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (size % (ranks * LINE_DOUBLES) != 0)
    abort_twin("%d rows do not divide among %d ranks in blocks of %d", size, ranks, LINE_DOUBLES);
  const size_t count = (size_t)size * (size_t)(size / ranks);
  return (struct slabs){.size = size,
                        .rank = rank,
                        .ranks = ranks,
                        .share = size / ranks,
                        .source = allocate_shared_field(count, sizeof(double)),
                        .target = allocate_field(count, sizeof(double)),
                        .sent = allocate_field(count, sizeof(double)),
                        .received = allocate_field(count, sizeof(double))};
}

// One contender. A rank has one square of share x share for each rank, and gets one from each.
struct way {
  struct slabs slabs;
  struct square_copy into_target;
  void (*move)(const struct way *way);
  MPI_Datatype square_in_slab;
  struct reducer *barrier;
  char name[40];
};

static void place_square(const struct way *way, bool transposes, int peer, const double *from,
                         long from_stride) {
  const struct slabs *slabs = &way->slabs;
  const long n = slabs->share;
  const bool side_by_side = way->into_target.transposes;
  copy_square((struct square_copy){transposes, way->into_target.streams},
              slabs->target + peer * (side_by_side ? n : n * n), side_by_side ? slabs->size : n,
              from, from_stride, n);
}

// Copies this rank's square straight from `source`, the slab of `peer`, to the target.
static void fetch_square(const struct way *way, int peer, const double *source) {
  place_square(way, way->into_target.transposes, peer, source + way->slabs.rank * way->slabs.share,
               way->slabs.size);
}

static void pack_square(const struct slabs *slabs, struct square_copy how, int peer) {
  const long n = slabs->share;
  copy_square(how, slabs->sent + peer * n * n, n, slabs->source + peer * n, slabs->size, n);
}

// Columns need no unpacking.
static double *landing(const struct way *way) {
  return way->into_target.transposes ? way->slabs.received : way->slabs.target;
}

static void unpack_square(const struct way *way, bool transposes, int peer) {
  const long n = way->slabs.share;
  if (landing(way) != way->slabs.target)
    place_square(way, transposes, peer, way->slabs.received + peer * n * n, n);
}

// The textbook's way, in which MPI copies the rank's own square too.
static void by_alltoall(const struct way *way) {
  const struct slabs *slabs = &way->slabs;
  const int count = slabs->share * slabs->share;
  for (int peer = 0; peer < slabs->ranks; peer++)
    pack_square(slabs, (struct square_copy){.streams = way->into_target.streams}, peer);
  MPI_Alltoall(slabs->sent, count, MPI_DOUBLE, landing(way), count, MPI_DOUBLE, MPI_COMM_WORLD);
  for (int peer = 0; peer < slabs->ranks; peer++)
    unpack_square(way, true, peer);
}

// The rank's own square is copied once, and has a count of 0.
static void exchange_others(const struct way *way, bool packing_transposes) {
  const struct slabs *slabs = &way->slabs;
  int counts[slabs->ranks], offsets[slabs->ranks];
  for (int peer = 0; peer < slabs->ranks; peer++) {
    counts[peer] = peer == slabs->rank ? 0 : slabs->share * slabs->share;
    offsets[peer] = peer * slabs->share * slabs->share;
    if (peer != slabs->rank)
      pack_square(slabs, packing_transposes ? way->into_target : (struct square_copy){0}, peer);
  }
  MPI_Alltoallv(slabs->sent, counts, offsets, MPI_DOUBLE, landing(way), counts, offsets, MPI_DOUBLE,
                MPI_COMM_WORLD);
  for (int peer = 0; peer < slabs->ranks; peer++)
    if (peer != slabs->rank)
      unpack_square(way, !packing_transposes, peer);
  fetch_square(way, slabs->rank, slabs->source);
}

static void by_alltoallv(const struct way *way) { exchange_others(way, false); }
static void by_alltoallv_transposed(const struct way *way) { exchange_others(way, true); }

// A derived type takes the place of packing.
static void by_alltoallw(const struct way *way) {
  const struct slabs *slabs = &way->slabs;
  const int n = slabs->share, ranks = slabs->ranks;
  int sent[ranks], sent_at[ranks], received[ranks], received_at[ranks];
  MPI_Datatype squares[ranks], doubles[ranks];
  for (int peer = 0; peer < ranks; peer++) {
    sent[peer] = peer != slabs->rank;
    sent_at[peer] = peer * n * (int)sizeof(double);
    squares[peer] = way->square_in_slab;
    received[peer] = sent[peer] * n * n;
    received_at[peer] = sent_at[peer] * n;
    doubles[peer] = MPI_DOUBLE;
  }
  MPI_Alltoallw(slabs->source, sent, sent_at, squares, landing(way), received, received_at, doubles,
                MPI_COMM_WORLD);
  for (int peer = 0; peer < ranks; peer++)
    if (peer != slabs->rank)
      unpack_square(way, true, peer);
  fetch_square(way, slabs->rank, slabs->source);
}

// Every square is copied once, between two barriers.
static void through_window(const struct way *way) {
  const struct slabs *slabs = &way->slabs;
  reduce_double(way->barrier, 0, MPI_SUM);
  for (int step = 1; step <= slabs->ranks; step++) {
    const int peer = (slabs->rank + step) % slabs->ranks;
    fetch_square(way, peer, counterpart(slabs->source, peer));
  }
  reduce_double(way->barrier, 0, MPI_SUM);
}

static void run(void *context, long repetitions) {
  const struct way *way = context;
  for (long repetition = 0; repetition < repetitions; repetition++)
    way->move(way);
}

struct contender *add_slab_contenders(const struct slabs *slabs, bool transposes,
                                      struct contender *list) {
  const struct {
    const char *name;
    void (*move)(const struct way *way);
    bool applies;
  } routes[] = {{"mpi:alltoall", by_alltoall, true},
                {"mpi:alltoallv", by_alltoallv, true},
                {"mpi:alltoallv transposed", by_alltoallv_transposed, transposes},
                {"mpi:alltoallw", by_alltoallw, true},
                {"window:pull", through_window, all_on_one_host()}};

  struct way common = {.slabs = *slabs, .barrier = create_reducer(true)};
  MPI_Type_vector(slabs->share, slabs->share, slabs->size, MPI_DOUBLE, &common.square_in_slab);
  MPI_Type_commit(&common.square_in_slab);
  for (size_t route = 0; route < sizeof routes / sizeof *routes; route++)
    for (int streams = 0; streams < 2 && routes[route].applies; streams++) {
      struct way *way = allocate_field(1, sizeof *way);
      *way = common;
      way->into_target = (struct square_copy){transposes, streams};
      way->move = routes[route].move;
      snprintf(way->name, sizeof way->name, "%s%s", routes[route].name,
               streams ? ", streamed" : "");
      *list++ = (struct contender){way->name, run, way};
    }
  return list;
}
