// Runs a suite on every rank, with XMP started. Rank 0 prints as usual; the others print failures.
#include "runtime/base/World.h"
#include "runtime/onesided/OneSided.h"
#include "runtime/startup/Lifetime.h"
#include "xmprt.h"

#include <cstdlib>
#include <gtest/gtest.h>
#include <iostream>

namespace runtime = penumbra::runtime;

namespace {

class FailurePrinter : public testing::EmptyTestEventListener {
public:
  explicit FailurePrinter(int rank) : rank(rank) {}

  void OnTestPartResult(const testing::TestPartResult &result) override {
    if (result.failed())
      std::cerr << "[rank " << rank << "] " << result;
  }

private:
  int rank;
};

} // namespace

int main(int argc, char **argv) {
  xmprt_register_v1(nullptr, XMPRT_NEEDS_HALOS | XMPRT_NEEDS_REMOTE | XMPRT_NEEDS_IMAGES);
  // A suite may start OpenSHMEM in mid-run, which prepareOneSided cannot foresee.
  setenv("OMPI_MCA_memory", "^patcher", /*replace=*/0);
  runtime::startMpi(&argc, &argv, MPI_THREAD_SERIALIZED);
  runtime::start(MPI_COMM_WORLD);
  testing::InitGoogleTest(&argc, argv);
  if (const int rank = runtime::world().rank; rank != 0) {
    testing::TestEventListeners &listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter(rank));
  }
  const int status = RUN_ALL_TESTS();
  runtime::stop();
  runtime::finalizeLibraries();
  return status;
}
