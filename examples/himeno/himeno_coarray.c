// Himeno's benchmark in the local view: poisson.h's kernel on each image's own tile, with halos that
// go by puts or by gets, directly or through buffers, between neighbours or under a barrier.
//
// The two pressure arrays take turns, and so do the buffers, so a step synchronises only once.
#include "../support/annotated.h"
#include "../support/range.h"
#include "../twin/memory.h"
#include "poisson.h"

#pragma xmp nodes grid[*][*]

// Room for size M on one image. A coarray's shape is fixed, so a tile is laid out in it by hand.
enum { MOST_POINTS = 128 * 128 * 256 + 1000, MOST_FACE_POINTS = 1 << 17, DIRECTIONS = 9 };

static float pressure[2][MOST_POINTS]:[*];
static float buffers[2][DIRECTIONS][MOST_FACE_POINTS]:[*];

static const char options_usage[] = "  --get      fetch halos, and do not send edges\n"
                                    "  --buffers  pack each face, and move it in one piece\n"
                                    "  --barrier  synchronise all images, and not only neighbours";

static bool pulls, buffered, global;

// Whole rows of a tile, as `planes` runs of `length` points that are one plane apart.
struct face {
  int first, planes, length;
};

struct link {
  int image, direction; // the direction back is DIRECTIONS - 1 less this
  struct face edge, halo, their_edge, their_halo;
};

struct layout {
  int ni, nj, nk;       // stored; the same on all images
  struct range own[2];  // interior points, by global index
  int count, images[8]; // the neighbours
  struct link links[8];
};

static struct range share(int extent, int parts, int part) {
  const int first = (extent - 2) * part / parts;
  return (struct range){1 + first, (extent - 2) * (part + 1) / parts - first};
}

// The edge (depth 0) or halo (depth 1) towards (di, dj) of a tile with so many interior points.
static struct face face_of(const struct layout *layout, const struct range own[2], int di, int dj,
                           int depth) {
  const int i = di < 0 ? 1 - depth : di > 0 ? own[0].count + depth : 1;
  const int j = dj < 0 ? 1 - depth : dj > 0 ? own[1].count + depth : 1;
  return (struct face){(i * layout->nj + j) * layout->nk, di ? 1 : own[0].count,
                       (dj ? 1 : own[1].count) * layout->nk};
}

static struct layout make_layout(const struct problem *problem) {
  int columns;
  xmp_nodes_size(xmp_desc_of(grid), 1, &columns);
  const int rows = xmp_num_images() / columns;
  const int row = xmpc_this_image() / columns, column = xmpc_this_image() % columns;
  if (rows > problem->ni - 2 || columns > problem->nj - 2)
    fail("%d x %d images are too many for this size", rows, columns);
  struct layout layout = {.ni = (problem->ni - 3) / rows + 3,
                          .nj = (problem->nj - 3) / columns + 3,
                          .nk = problem->nk,
                          .own = {share(problem->ni, rows, row), share(problem->nj, columns, column)}};
  if ((double)layout.ni * layout.nj * layout.nk > MOST_POINTS ||
      fmax(layout.ni, layout.nj) * layout.nk > MOST_FACE_POINTS)
    fail("a tile of %d x %d x %d points is too large for the coarrays; use more images", layout.ni,
         layout.nj, layout.nk);

  for (int direction = 0; direction < DIRECTIONS; direction++) {
    const int di = direction / 3 - 1, dj = direction % 3 - 1, i = row + di, j = column + dj;
    if ((di == 0 && dj == 0) || i < 0 || i >= rows || j < 0 || j >= columns)
      continue;
    const struct range theirs[] = {share(problem->ni, rows, i), share(problem->nj, columns, j)};
    layout.images[layout.count] = i * columns + j;
    layout.links[layout.count++] = (struct link){i * columns + j,
                                                 direction,
                                                 face_of(&layout, layout.own, di, dj, 0),
                                                 face_of(&layout, layout.own, di, dj, 1),
                                                 face_of(&layout, theirs, -di, -dj, 0),
                                                 face_of(&layout, theirs, -di, -dj, 1)};
  }
  return layout;
}

static void send_edge(const struct link *link, int turn, int plane) {
  const int length = link->edge.length, points = link->edge.planes * length;
  for (int n = 0; n < link->edge.planes; n++) {
    const int edge = link->edge.first + n * plane, halo = link->their_halo.first + n * plane;
    if (buffered)
      buffers[turn][pulls ? link->direction : DIRECTIONS / 2][n * length:length] =
          pressure[turn][edge:length];
    else if (!pulls)
      pressure[turn][halo:length]:[link->image] = pressure[turn][edge:length];
  }
  // No neighbour lies in the middle direction, so its buffer is free for packing.
  if (buffered && !pulls)
    buffers[turn][DIRECTIONS - 1 - link->direction][0:points]:[link->image] =
        buffers[turn][DIRECTIONS / 2][0:points];
}

static void receive_halo(const struct link *link, int turn, int plane) {
  const int length = link->halo.length, points = link->halo.planes * length;
  if (buffered && pulls)
    buffers[turn][DIRECTIONS / 2][0:points] =
        buffers[turn][DIRECTIONS - 1 - link->direction][0:points]:[link->image];
  for (int n = 0; n < link->halo.planes; n++) {
    const int edge = link->their_edge.first + n * plane, halo = link->halo.first + n * plane;
    if (buffered)
      pressure[turn][halo:length] =
          buffers[turn][pulls ? DIRECTIONS / 2 : link->direction][n * length:length];
    else if (pulls)
      pressure[turn][halo:length] = pressure[turn][edge:length]:[link->image];
  }
}

static void exchange_halo(const struct layout *layout, int turn) {
  for (int n = 0; n < layout->count; n++)
    send_edge(&layout->links[n], turn, layout->nj * layout->nk);
  if (global)
    xmp_sync_all(NULL);
  else
    xmp_sync_images(layout->count, layout->images, NULL);
  for (int n = 0; n < layout->count; n++)
    receive_halo(&layout->links[n], turn, layout->nj * layout->nk);
}

// Takes this program's own options out of the arguments, and returns how many are left.
static int read_options(int argc, char **argv) {
  int kept = 0;
  for (int at = 0; at < argc; at++) {
    bool *option = strcmp(argv[at], "--get") == 0       ? &pulls
                   : strcmp(argv[at], "--buffers") == 0 ? &buffered
                   : strcmp(argv[at], "--barrier") == 0 ? &global
                                                        : NULL;
    if (option)
      *option = true;
    else
      argv[kept++] = argv[at];
  }
  return kept;
}

int main(int argc, char **argv) {
  start_program("himeno_coarray", xmpc_this_image());
  if (explained_usage(argc, argv, usage)) {
    say("%s", options_usage);
    return 0;
  }
  const struct problem problem = read_problem(read_options(argc, argv), argv);
  const struct layout layout = make_layout(&problem);
  const int ni = layout.own[0].count + 2, last_j = layout.own[1].count;
  const int nj = layout.nj, nk = layout.nk;
  const int i_offset = layout.own[0].first - 1, j_offset = layout.own[1].first - 1;

#define DEFINITION(name) (*name)[nj][nk] = allocate_field((size_t)ni * nj * nk, sizeof(float))
  float FOR_EACH_COEFFICIENT(DEFINITION);
  float(*p)[nj][nk] = (void *)pressure[0], (*next)[nj][nk] = (void *)pressure[1];

#pragma omp parallel for
  for (int i = 0; i < ni; i++)
    for (int j = 0; j < nj; j++)
      for (int k = 0; k < nk; k++)
        INITIALIZE_POINT(problem, i + i_offset)
  xmp_sync_all(NULL);

  const double start = start_timing();
  double gosa = 0;
  for (int iteration = 0; iteration < problem.iterations; iteration++) {
    begin_exchange();
    exchange_halo(&layout, iteration % 2);
    end_exchange();

    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i < ni - 1; i++)
      for (int j = 1; j <= last_j; j++)
#pragma omp simd reduction(+ : sum)
        for (int k = 1; k < nk - 1; k++)
          RELAX_POINT(sum)
    gosa = sum;
#pragma xmp reduction(+:gosa)

    void *old = p;
    p = next;
    next = old;
  }
  const double seconds = finish_timing(start);

  uint64_t checksum = 0;
  for (int i = 1; i < ni - 1; i++)
    for (int j = 1; j <= last_j; j++)
      for (int k = 1; k < nk - 1; k++)
        checksum += point_checksum(&problem, i + i_offset, j + j_offset, k, p[i][j][k]);
#pragma xmp reduction(+:checksum)
  say_result(&problem, seconds, gosa, checksum);
  return 0;
}
