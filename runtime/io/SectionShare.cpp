#include "runtime/io/SectionShare.h"

#include "runtime/transport/RegionType.h"

namespace penumbra::runtime {
namespace {

/// What is laid out along a dimension: the type of the later dimensions, or a single element.
struct Item {
  MPI_Datatype type;
  Index denseBytes; ///< its size if it is one run of bytes, else 0
};

template <class Position>
void appendRuns(const std::vector<Interval> &runs, Item item, Position position,
                TypeSequence &sequence) {
  for (const Interval run : runs) {
    const Index start = position(run.begin);
    const Index stride = run.size() > 1 ? position(run.begin + 1) - start : item.denseBytes;
    sequence.append(item.denseBytes > 0 && stride == item.denseBytes
                        ? byteRunType(run.size() * stride)
                        : repeatedType(item.type, run.size(), stride),
                    start);
  }
}

/// An item at `position(k)` for every member k, ascending.
template <class Position>
Datatype typeAlong(const Ordinals &members, Item item, Position position) {
  Interval rest = members.range();
  const Index period = members.period(), repeats = rest.size() / period;
  TypeSequence sequence;
  if (period > 1 && repeats > 1) {
    const std::vector<Interval> runs = members.runsIn({rest.begin, rest.begin + period});
    TypeSequence onePeriod;
    appendRuns(runs, item, position, onePeriod);
    const Index first = runs.front().begin;
    sequence.append(
        repeatedType(onePeriod.join(), repeats, position(first + period) - position(first)), 0);
    rest.begin += repeats * period;
  }
  appendRuns(members.runsIn(rest), item, position, sequence);
  return sequence.join();
}

} // namespace

SectionShare::SectionShare(ArraySection section, Index elementSize, int rank)
    : whole(std::move(section)), elementSize(elementSize),
      storage(whole.layout.sectionOf(whole.nodeOf(rank))) {
  for (int d = 0; d < storage.rank; ++d)
    mine.emplace_back(whole.triplets[d], storage.owned[d]);
  Index stride = elementSize;
  for (int d = storage.rank - 1; d >= 0; --d)
    strides[d] = std::exchange(stride, stride * whole.triplets[d].count);
}

Index SectionShare::bytesBefore(Index offset) const {
  if (offset <= 0)
    return 0;
  Index count = 0;
  bool isMine = true; // the indices so far of the element in which `offset` falls
  for (int d = 0; d < storage.rank; ++d) {
    const Index k = offset / strides[d];
    offset %= strides[d];
    count = count * mine[d].size() + (isMine ? mine[d].countBelow(k) : 0);
    isMine = isMine && !mine[d].firstRunIn({k, k + 1}).empty();
  }
  return count * elementSize + (isMine ? offset : 0);
}

template <class Position>
Datatype SectionShare::nestedType(Position position) const {
  Datatype type = byteRunType(elementSize);
  for (int d = storage.rank - 1; d >= 0; --d)
    type = typeAlong(mine[d], {type, d == storage.rank - 1 ? elementSize : 0},
                     [&](Index k) { return position(d, k); });
  return type;
}

Datatype SectionShare::fileType() const {
  Datatype tile;
  MPI_Type_create_resized(nestedType([&](int d, Index k) { return k * strides[d]; }), 0,
                          sectionBytes(), tile.out());
  return committed(std::move(tile));
}

Datatype SectionShare::memoryType() const {
  return committed(nestedType([&](int d, Index k) {
    return storage.stored[d].countBelow(whole.triplets[d][k]) * storage.strides[d] * elementSize;
  }));
}

} // namespace penumbra::runtime
