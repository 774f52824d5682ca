// One iterator over a Cartesian product of any rank.
#pragma once

#include "runtime/mapping/Index.h"

namespace penumbra::runtime {

/// Calls `visit(choice)` for every way to choose an entry number from each of the first `rank`
/// lists, in row-major order. At rank 0 there is one way.
template <class Lists, class Visit>
void forEachChoice(int rank, const Lists &lists, Visit &&visit) {
  for (int d = 0; d < rank; ++d)
    if (lists[d].empty())
      return;
  PerDimension<std::size_t> choice{};
  for (int d = 0; d >= 0;) {
    visit(choice);
    for (d = rank - 1; d >= 0 && ++choice[d] == lists[d].size(); --d)
      choice[d] = 0;
  }
}

} // namespace penumbra::runtime
