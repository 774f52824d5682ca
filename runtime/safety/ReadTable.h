// The reads that a nest is sure to make, as the table that xmprt/safety.h describes. Pure.
#pragma once

#include "runtime/mapping/Index.h"
#include "xmprt/safety.h"

#include <optional>
#include <vector>

namespace penumbra::runtime {

class ReadTable {
public:
  /// Some bytes of the elements of one of the nest's arrays.
  struct Read {
    int array;
    xmprt_type type;
    Index offset, size;
    int counters, facts, indices; ///< lists in the table
  };

  /// Copies the values; the table is static, or null for no reads.
  ReadTable(const int *table, const xmprt_index *values);

  std::vector<Read> readsOf(int array) const;

  /// Searches for an iteration in which the read is of this element. Once the searches of one
  /// object have taken some tens of milliseconds in all, the answer is no.
  bool reaches(const Read &read, const PerDimension<Index> &element);

private:
  /// `sign * (form - target) >= 0`
  struct Inequality {
    int form, sign;
    Index target;
  };

  Index lengthOf(int list) const { return table[list]; }
  int itemOf(int list, Index position) const { return table[list + 1 + position]; }

  // These have no value while a counter that they need has none.
  std::optional<Index> valueOfForm(int form, int leftOut = 0) const;
  std::optional<Index> valueOfSymbol(int symbol) const;
  bool allHold(int facts) const;

  bool isSolvable(const Read &read, const std::vector<Inequality> &system);

  const int *table;
  std::vector<Index> values;
  std::vector<std::pair<int, Index>> counters; // those that the search has set, outermost first
  Index stepsLeft = Index{1} << 20;
};

} // namespace penumbra::runtime
