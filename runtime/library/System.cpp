// The library's system and control functions. Start-up is in startup/, xmp_malloc in arrays/.
#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/collectives/Communicators.h"
#include "xmp.h"

#include <cstdlib>
#include <ctime>

using namespace penumbra::runtime;

int xmp_node_num() { return executingPosition() + 1; }
int xmpc_node_num() { return executingPosition(); }
int xmpc_this_image() { return executingPosition(); }
int xmp_num_nodes() { return executingSet().size(); }
int xmp_num_images() { return executingSet().size(); }
int xmp_all_node_num() { return world().rank + 1; }
int xmpc_all_node_num() { return world().rank; }
int xmp_all_num_nodes() { return world().size; }

double xmp_wtime() { return now(); }

double xmp_wtick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return static_cast<double>(resolution.tv_sec) + static_cast<double>(resolution.tv_nsec) * 1e-9;
}

int xmp_test_async(int async_id) {
  const AtSite at(takeCallerSite());
  return testId(async_id);
}

void xmp_barrier() {
  const AtSite at(takeCallerSite());
  barrier(currentSite(), executingSet());
}

MPI_Comm xmp_get_mpi_comm() {
  const AtSite at(takeCallerSite());
  return executingCommunicator();
}

void *xmprt_allocate_scratch(const xmprt_site *site, xmprt_index count, xmprt_index element_size) {
  // Enough for any vector type; aligned_alloc wants a multiple of it.
  constexpr xmprt_index alignment = 64;
  xmprt_index bytes = 0;
  void *scratch = nullptr;
  if (count >= 0 && !__builtin_mul_overflow(count, element_size, &bytes) &&
      !__builtin_add_overflow(bytes, alignment, &bytes))
    scratch = std::aligned_alloc(alignment, bytes / alignment * alignment);
  if (!scratch)
    fail(site, "cannot allocate a temporary of {} elements of {} bytes", count, element_size);
  return scratch;
}

void xmprt_free_scratch(void *scratch) { std::free(scratch); }
