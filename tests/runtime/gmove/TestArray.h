// A global array with a random mapping, declared through the interface that generated code uses.
#pragma once

#include "tests/runtime/mapping/RandomMapping.h"

#include <gtest/gtest.h>

namespace penumbra::runtime {

inline xmprt_site testSite{"test.c", 1, nullptr};

/// Ranks [first, first + count) of the entire set, as `p[first:count]`.
class RankRange {
public:
  RankRange(int first, int count);
  RankRange(const RankRange &) = delete;
  RankRange &operator=(const RankRange &) = delete;
  ~RankRange() { xmprt_release_nodes(&reference.nodes); }

  const xmprt_ref *ref() const { return &reference; }

private:
  xmprt_subscript subscript;
  xmprt_ref reference;
};

/// Runs `body` as a task on some ranks.
void inTask(Interval ranks, const std::function<void()> &body);

/// All ranks, or some consecutive ones of `ranks`.
Interval randomRanks(Random &random, Interval ranks);
Interval allRanks();

class UntypedTestArray {
public:
  UntypedTestArray(const char *name, RandomMapping mapping, Interval ranks, xmprt_element element);
  UntypedTestArray(const UntypedTestArray &) = delete;
  UntypedTestArray &operator=(const UntypedTestArray &) = delete;
  ~UntypedTestArray();

  void *descriptor() const { return xmprt_describe(array, data); }
  xmprt_operand operand(const xmprt_subscript *subscripts) const;

  RandomMapping mapping;

protected:
  /// For each cell of this node's storage, the number of the element if owned, else -1.
  Indices numbers;
  void *data = nullptr;

private:
  const char *name;
  xmprt_element element;
  xmprt_nodes *nodes = nullptr;
  xmprt_template *target = nullptr;
  xmprt_array *array = nullptr;
};

/// Its contents are given and compared as those of the serial array. Shadow cells hold a mark.
template <class T, xmprt_type Type>
class TestArray : public UntypedTestArray {
public:
  TestArray(const char *name, Random &random, const Indices &extents, Interval ranks,
            const std::vector<T> &serial)
      : UntypedTestArray(name, {random, extents, static_cast<int>(ranks.size())}, ranks,
                         {Type, sizeof(T), alignof(T)}) {
    const std::vector<T> cells = localPartOf(serial);
    std::copy(cells.begin(), cells.end(), static_cast<T *>(data));
  }

  /// On random ranks.
  TestArray(const char *name, Random &random, const Indices &extents, const std::vector<T> &serial)
      : TestArray(name, random, extents, randomRanks(random, allRanks()), serial) {}

  bool holds(const std::vector<T> &serial) const {
    const std::vector<T> cells = localPartOf(serial);
    return std::equal(cells.begin(), cells.end(), static_cast<const T *>(data));
  }

private:
  std::vector<T> localPartOf(const std::vector<T> &serial) const {
    std::vector<T> cells;
    for (const Index number : numbers)
      cells.push_back(number < 0 ? T(-77) : serial.at(number));
    return cells;
  }
};

using IntArray = TestArray<int, XMPRT_INT32>;
using DoubleArray = TestArray<double, XMPRT_DOUBLE>;

Index product(const Indices &extents);

/// first, first + 1, ...
template <class T>
std::vector<T> counting(const Indices &extents, int first) {
  std::vector<T> values(product(extents));
  for (T &value : values)
    value = T(first++);
  return values;
}

Indices randomExtents(Random &random, int rank);

/// Runs `check` with each seed, until it fails on any rank.
void forSeeds(int count, const std::function<void(Random &)> &check);

} // namespace penumbra::runtime
