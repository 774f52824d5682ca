// The planner needs no MPI, so one process can plan as the middle rank of a grid of any size. The
// time and the memory cover the layout and the plan of a reflect with corners.
#include "race.h"
#include "runtime/plan/HaloPlan.h"

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <mpi.h>

using namespace penumbra::runtime;

namespace {

std::size_t heapBytes = 0, peakHeapBytes = 0;

void planInCube(void *context, long repetitions) {
  const int side = *static_cast<const int *>(context);
  const Index extent = Index{32} * side;
  const Shadow shadow{2, 2, false};
  for (long repetition = 0; repetition < repetitions; ++repetition) {
    const Layout layout({3, {side, side, side}}, {3, Distribution::block({0, extent}, side)},
                        {{extent, 0, 0, shadow}, {extent, 1, 0, shadow}, {extent, 2, 0, shadow}});
    const int middle = layout.grid().nodeAt({side / 2, side / 2, side / 2});
    const Plan plan = planReflect(layout, middle, declaredWidths(layout), Corners::Diagonal);
    require(plan.stages.front().sends.size() == 26, "planning", "the planner");
  }
}

void printPeakHeap(const contender &grid) {
  const std::size_t before = peakHeapBytes = heapBytes;
  grid.run(grid.context, 1);
  std::printf("{\"case\": \"memory\", \"contender\": \"%s\", \"bytes\": %zu}\n", grid.name,
              peakHeapBytes - before);
}

/// Each block records the size that was asked for, which malloc's own size would blur.
struct alignas(std::max_align_t) BlockHeader {
  std::size_t bytes;
};

} // namespace

void *operator new(std::size_t bytes) {
  auto *header = static_cast<BlockHeader *>(std::malloc(sizeof(BlockHeader) + bytes));
  if (!header)
    throw std::bad_alloc();
  header->bytes = bytes;
  heapBytes += bytes;
  peakHeapBytes = std::max(peakHeapBytes, heapBytes);
  return header + 1;
}

void operator delete(void *block) noexcept {
  if (!block)
    return;
  BlockHeader *header = static_cast<BlockHeader *>(block) - 1;
  heapBytes -= header->bytes;
  std::free(header);
}

void operator delete(void *block, std::size_t /*bytes*/) noexcept { operator delete(block); }

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, large = 100, small = 3;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const contender grids[] = {{"xmp", planInCube, &large}, {"27", planInCube, &small}};
  race("time", 2, grids);
  if (rank == 0)
    for (const contender &grid : grids)
      printPeakHeap(grid);
  MPI_Finalize();
}
