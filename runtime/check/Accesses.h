// What an access is checked against besides its watch: the nests that are running, and the operands
// of the async reductions, broadcasts and gmoves that have not been waited for.
#pragma once

#include "runtime/check/Watch.h"

#include <list>
#include <vector>

namespace penumbra::runtime {

struct PendingOperand {
  const xmprt_site *site;
  const char *name;
  const volatile void *data;
  Index elementSize;
  bool isGlobal, isWritten;
  std::vector<Index> extents;
  std::vector<Triplet> selected; ///< by dimension
};

/// Changed only by directives, so threads may read it freely.
std::list<PendingOperand> &pendingOperands();

/// Whether this node is inside a loop on a template, where the others may not follow.
bool isInsideNest();
/// `change` is 1 as a nest with these flags begins, and -1 as it ends.
void countNest(unsigned flags, int change);
NestState runningNests();

/// As watchOf, but quick for those that this thread has used of late.
Watch &findWatch(const Site *site, const xmprt_field &field);

/// As Watch::access.
Index checkRun(const xmprt_access &access, const NestState &nest, const Index *first, int dimension,
               Index count, Index step);

} // namespace penumbra::runtime
