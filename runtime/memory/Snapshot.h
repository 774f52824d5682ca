// What lets a child of fork see shared pages as it sees private ones: as they were at the fork.
//
// The kernel copies only private pages on write. So the parent copies the shared ones into an
// anonymous file just before the fork, and the child maps that file over them. A file takes no
// addresses, of which `ulimit -v` may have left few.
#pragma once

#include "runtime/memory/AddressSpace.h"

#include <vector>

namespace penumbra::runtime {

class Snapshot {
public:
  explicit Snapshot(std::vector<PageRange> ranges);
  Snapshot(const Snapshot &) = delete;
  Snapshot &operator=(const Snapshot &) = delete;
  ~Snapshot();

  /// For the child. If the copy failed, it says so and loses its access to the pages, which leaves
  /// it able to call exec.
  void replaceOriginals() const;

private:
  bool append(PageRange range) const;

  std::vector<PageRange> ranges;
  int descriptor;
  int error = 0;
};

} // namespace penumbra::runtime
