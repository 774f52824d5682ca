// An ordered list of distinct nodes, each named by its rank in the entire node set. A pure value.
//
// Evenly spaced ranks, which include the entire set and a grid's rows and columns, take constant
// space and time. Any other list is shared between copies. Equal lists have equal representations.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace penumbra::runtime {

class NodeSet {
public:
  static constexpr int absent = -1;

  NodeSet() = default;
  explicit NodeSet(std::vector<int> ranks);
  static NodeSet strided(int first, int count, int step = 1) {
    NodeSet set;
    set.first = count > 0 ? first : 0;
    set.count = count;
    set.step = count > 1 ? step : 1;
    return set;
  }

  int size() const { return count; }
  bool empty() const { return count == 0; }
  int operator[](int position) const { return list ? listed(position) : first + position * step; }

  /// Where `rank` stands, or `absent`.
  int positionOf(int rank) const {
    if (list || step != 1)
      return search(rank);
    return rank >= first && rank - first < count ? rank - first : absent;
  }
  bool contains(int rank) const { return positionOf(rank) != absent; }

  /// The first member that `other` lacks, or `absent` if this is a subset of it.
  int firstOutside(const NodeSet &other) const;
  /// The members at the given positions.
  NodeSet select(const NodeSet &positions) const;
  /// The members that are also in `other`, in this set's order.
  NodeSet intersect(const NodeSet &other) const;

  std::vector<int> ranks() const;
  std::size_t hash() const;
  /// "ranks 0, 2, 4", shortened if long.
  std::string describe() const;

  friend bool operator==(const NodeSet &a, const NodeSet &b) {
    return a.first == b.first && a.count == b.count && a.step == b.step &&
           (a.list == b.list || a.listEquals(b));
  }
  friend bool operator!=(const NodeSet &a, const NodeSet &b) { return !(a == b); }

private:
  struct List;
  int listed(int position) const;
  int search(int rank) const;
  bool listEquals(const NodeSet &other) const;

  int first = 0, count = 0, step = 1;
  std::shared_ptr<const List> list;
};

struct NodeSetHash {
  std::size_t operator()(const NodeSet &set) const { return set.hash(); }
};

} // namespace penumbra::runtime
