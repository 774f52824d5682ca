// The operands of the async reductions, broadcasts and gmoves that have not been waited for.
#pragma once

#include "runtime/mapping/Index.h"
#include "xmprt.h"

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

} // namespace penumbra::runtime
