#include "runtime/report/Bandwidth.h"

#include "runtime/base/Host.h"
#include "runtime/base/Progress.h"
#include "runtime/base/Threads.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace penumbra::runtime {
namespace {

constexpr long mebibyte = 1 << 20;
/// For each rank, whose program may still hold its arrays.
constexpr long leastBytes = 48 * mebibyte, mostBytes = 256 * mebibyte;
constexpr long cachesToFill = 4;
constexpr int passes = 3;

/// `values` is divided among the threads, and each one's part into three arrays.
template <typename Body>
void forEachPart(double *values, long count, Body body) {
  const int threads = availableThreads();
  const long length = count / threads / 3;
  parallelFor(threads, [&](int part) {
    double *first = values + 3 * length * part;
    body(first, first + length, first + 2 * length, length);
  });
}

double fastestTriadSeconds(MPI_Comm communicator, double *values, long count) {
  forEachPart(values, count,
              [](double *a, double *, double *, long length) { std::fill_n(a, 3 * length, 1.0); });
  std::array<double, passes> seconds{};
  for (double &pass : seconds) {
    MPI_Barrier(communicator);
    const double began = now();
    forEachPart(values, count, [](double *a, const double *b, const double *c, long length) {
      for (long i = 0; i < length; ++i)
        a[i] = b[i] + 3 * c[i];
    });
    pass = now() - began;
  }
  MPI_Allreduce(MPI_IN_PLACE, seconds.data(), passes, MPI_DOUBLE, MPI_MAX, communicator);
  return *std::min_element(seconds.begin(), seconds.end());
}

} // namespace

double measureBandwidth(MPI_Comm communicator) {
  long bytes = std::clamp(cachesToFill * sysconf(_SC_LEVEL3_CACHE_SIZE) /
                              static_cast<long>(hostRanks().size()),
                          leastBytes, mostBytes);
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_LONG, MPI_MAX, communicator);
  void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  double bytesPerSecond = 0;
  if (holdsOnAll(communicator, memory != MAP_FAILED)) {
    madvise(memory, bytes, MADV_HUGEPAGE); // as for the program's arrays
    bytesPerSecond = static_cast<double>(bytes) /
                     fastestTriadSeconds(communicator, static_cast<double *>(memory),
                                         bytes / static_cast<long>(sizeof(double)));
  }
  if (memory != MAP_FAILED)
    munmap(memory, bytes);
  return bytesPerSecond;
}

} // namespace penumbra::runtime
