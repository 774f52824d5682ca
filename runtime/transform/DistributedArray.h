// The operands of the transformational procedures, and their working copies.
//
// A procedure copies an operand to whichever mapping suits it, and so handles shadows, replicas and
// node subsets without knowing of them. Failures are reported at currentSite().
#pragma once

#include "runtime/memory/Scratch.h"
#include "runtime/plan/ArraySection.h"
#include "xmprt.h"

#include <string>

namespace penumbra::runtime {

struct DistributedArray {
  const char *name;
  Layout layout;
  std::vector<NodeSet> slices;
  xmprt_element element;
  std::byte *data = nullptr;
  Scratch storage; ///< holds `data` in a working copy

  static DistributedArray of(void *descriptor);
  /// These also fail if a node that is needed is not executing. A result needs every replica.
  static DistributedArray input(void *descriptor);
  static DistributedArray result(void *descriptor);

  /// A working array on the same nodes as this one, or on the executing ones. Local.
  DistributedArray companion(const Layout &mapping) const;
  static DistributedArray onExecutingNodes(const Layout &mapping, xmprt_element element);

  int rank() const { return layout.rank(); }
  Index extent(int d) const { return layout.dimension(d).extent; }
  ArraySection whole() const { return ArraySection::whole(layout, slices); }
  LocalSection share() const;
  template <class T>
  T *as() const {
    return reinterpret_cast<T *>(data);
  }

  /// Assigns between sections of equal shape, converting arithmetic types. Collective.
  void assign(const ArraySection &mine, const DistributedArray &source,
              const ArraySection &theirs) const;
  void assign(const DistributedArray &source) const { assign(whole(), source, source.whole()); }
};

/// Blocks along one dimension over the executing nodes, with no shadow and no replicas. The
/// dimension is the first that has an index for every node, or else the longest.
struct Slabs {
  explicit Slabs(const std::vector<Index> &extents);
  /// Along a dimension of the caller's choice.
  Slabs(const std::vector<Index> &extents, int dimension);

  /// A copy of `source` in this mapping. Collective.
  DistributedArray load(const DistributedArray &source, xmprt_element element) const;

  int dimension;
  Layout layout;
};

xmprt_element elementOfType(xmprt_type type);

/// Each names the procedure when it fails.
void requireRank(const char *procedure, const DistributedArray &array, int rank);
void requireExtents(const char *procedure, const DistributedArray &array,
                    const std::vector<Index> &extents);
void requireSameType(const char *procedure, const DistributedArray &a, const DistributedArray &b);

} // namespace penumbra::runtime
