// Finds out whether a nest's results depend on stale shadow cells, by running it twice.
//
// The first run has the owners' values in those cells. Then all that it wrote is put back, and the
// second run has the values that the cells really held. If the results are equal, the program goes
// on from the second run. If not, the second is made again as a control, and more runs halve the
// list of cells until one is left to name.
//
// Results are the owned elements of the arrays that the nest writes, and its floating-point
// reductions. No run communicates, so each node has its rerun alone.
#pragma once

#include "runtime/safety/StaleCell.h"
#include "xmprt/safety.h"

#include <vector>

namespace penumbra::runtime {

struct ResultHash {
  std::uint64_t sum = 0, words = 0;
};

class Rerun {
public:
  struct WrittenArray {
    StoredArray part;
    std::vector<xmprt_numbers> numbers; ///< in one element
  };

  /// Prepares the first run. The cells' values must outlive the rerun.
  Rerun(const Site *site, std::vector<StaleCell> cells, std::vector<WrittenArray> written);

  /// For the nest's variables. They are restored in the order in which they were saved.
  void save(const void *variable, std::size_t size);
  void restore(void *variable, std::size_t size);
  void addResult(const void *variable, Index size, xmprt_type type);

  /// Ends a run. Returns whether there is another, for which the arrays are then restored.
  bool repeats();

private:
  std::uint64_t takeResult();
  void prepareRun(std::size_t freshCount);

  const Site *site;
  std::vector<StaleCell> cells;
  std::vector<WrittenArray> written;
  std::vector<std::vector<std::byte>> savedArrays;
  std::vector<std::byte> savedVariables, savedCells;
  std::size_t restoredBytes = 0;

  ResultHash hash;
  std::uint64_t freshResult = 0, staleResult = 0;
  int runs = 0;
  /// The run has the owners' values in the first `fresh` cells. With `harmless` cells fresh it gave
  /// the stale result, and with `harmful` another.
  std::size_t fresh = 0, harmless = 0, harmful = 0;
};

} // namespace penumbra::runtime
