// From `p[1][:]` or `t(i)` to the nodes that it denotes. All local.
#pragma once

#include "runtime/arrays/Descriptors.h"

namespace penumbra::runtime {

/// The indices that a subscript selects along one dimension of an array. Behind a pointer `extent`
/// is XMPRT_NONE, and any index may be valid. Fails for a zero step, a negative or unknown length,
/// or an index out of bounds.
Triplet resolveSubscript(const Site *site, const char *name, int dimension,
                         xmprt_subscript subscript, Index extent);

/// A product of coordinate lists, one for each dimension of a node array.
class Selection {
public:
  /// `*` selects this node's coordinate, or 0 on a node outside the array.
  Selection(const Site *site, const xmprt_ref &ref);

  Nodes &nodes() const { return *array; }
  bool containsThisNode() const;
  /// Whether it depends on the node, through a `*`.
  bool isSlice() const { return ownAxes != 0; }
  /// In element order.
  NodeSet ranks() const;
  /// What ranks() is on any node, each set once.
  std::vector<NodeSet> slices() const;
  /// As Nodes::inParent.
  std::vector<Triplet> triplets() const;

private:
  void selectNodes(const Site *site, const xmprt_ref &ref);
  void selectOwners(const Site *site, const xmprt_ref &ref);
  void selectOwn(int axis);

  Nodes *array;
  PerDimension<NodeSet> coordinates;
  unsigned ownAxes = 0;
};

/// The set of an `on` clause, or the executing set for null. Fails if it reaches outside that.
NodeSet resolveOn(const Site *site, const xmprt_ref *on);

/// The nodes with which this one combines the results of a loop on `on`.
NodeSet loopReductionGroup(const Site *site, const xmprt_ref &on);

} // namespace penumbra::runtime
