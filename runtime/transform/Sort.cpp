// xmp_sort_up and xmp_sort_down, by sample sort: each node sorts a slab, regular samples of the
// slabs choose one range of values for each node, and the nodes sort what they then receive.
#include "runtime/collectives/Communicators.h"
#include "runtime/copy/ElementTypes.h"
#include "runtime/transform/DistributedArray.h"
#include "runtime/transform/Shuffle.h"
#include "xmp.h"

#include <cstring>

namespace penumbra::runtime {
namespace {

/// A node receives at most its even share plus the array's size over the samples per node.
constexpr int fewestSamples = 16, mostSamples = 256;

/// The order of one element type, in which a NaN is greater than any number.
struct Order {
  bool (*less)(const void *a, const void *b) = nullptr;
  void (*sort)(void *values, Index count) = nullptr;
};

template <class T>
Order orderOf(TypeTag<T> /*tag*/) {
  if constexpr (isComplex<T>) {
    return {};
  } else {
    static constexpr auto isNumber = [](T value) {
      return value == value; // NOLINT(misc-redundant-expression)
    };
    return {[](const void *a, const void *b) {
              const T left = *static_cast<const T *>(a), right = *static_cast<const T *>(b);
              return isNumber(left) && (left < right || !isNumber(right));
            },
            [](void *values, Index count) {
              T *first = static_cast<T *>(values);
              std::sort(first, std::partition(first, first + count, isNumber));
            }};
  }
}

/// A value of a sorted slab. Its place breaks ties, so that equal values spread over the nodes.
struct Sample {
  alignas(16) std::byte value[16];
  Index place;
};

class SampleSort {
public:
  SampleSort(const DistributedArray &slab, Order order)
      : slab(slab), order(order), places(slab.share().owned[0].hull()) {}

  /// The ascending result, in blocks of whatever sizes came about.
  DistributedArray run() const {
    order.sort(slab.data, places.size());
    const Shuffle shuffle(countsPerNode());
    Scratch received = shuffle.send(slab.data, slab.element.size);
    const Index count = shuffle.receivedCount();
    order.sort(received.data(), count);

    const Index extent = slab.extent(0);
    const Distribution blocks =
        Distribution::generalBlock({0, extent}, gathered(std::vector{count}));
    return {slab.name,       Layout(slab.layout.grid(), {blocks}, {{extent, 0, 0, {}}}),
            slab.slices,     slab.element,
            received.data(), std::move(received)};
  }

private:
  template <class T>
  std::vector<T> gathered(const std::vector<T> &mine) const {
    std::vector<T> all(mine.size() * nodeCount);
    const int bytes = static_cast<int>(mine.size() * sizeof(T));
    const SharedCommunicator communicator = communicatorOf(executingSet());
    awaitCall([&](MPI_Request *request) {
      MPI_Iallgather(mine.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, *communicator,
                     request);
    });
    return all;
  }

  Sample sampleAt(Index place) const {
    Sample sample{{}, place};
    std::memcpy(sample.value, slab.data + (place - places.begin) * slab.element.size,
                slab.element.size);
    return sample;
  }

  bool precedes(const Sample &a, const Sample &b) const {
    return order.less(a.value, b.value) || (!order.less(b.value, a.value) && a.place < b.place);
  }

  std::vector<Sample> sortedSamples() const {
    constexpr Index unused = -1;
    const int sampleCount = std::clamp(nodeCount, fewestSamples, mostSamples);
    std::vector<Sample> mine(sampleCount, Sample{{}, unused});
    for (int i = 0; i < sampleCount && !places.empty(); ++i)
      mine[i] = sampleAt(places.begin + places.size() * i / sampleCount);

    std::vector<Sample> all = gathered(mine);
    all.erase(std::remove_if(all.begin(), all.end(),
                             [](const Sample &sample) { return sample.place == unused; }),
              all.end());
    std::sort(all.begin(), all.end(),
              [this](const Sample &a, const Sample &b) { return precedes(a, b); });
    return all;
  }

  /// The first place of this node's slab whose value does not precede `splitter`.
  Index cutAt(const Sample &splitter) const {
    Interval open = places;
    while (!open.empty()) {
      const Index middle = open.begin + open.size() / 2;
      if (precedes(sampleAt(middle), splitter))
        open.begin = middle + 1;
      else
        open.end = middle;
    }
    return open.begin;
  }

  std::vector<Index> countsPerNode() const {
    const std::vector<Sample> samples = sortedSamples();
    std::vector<Index> counts;
    Index begin = places.begin;
    for (int node = 1; node <= nodeCount; ++node) {
      const Index end =
          node == nodeCount ? places.end : cutAt(samples[samples.size() * node / nodeCount]);
      counts.push_back(end - std::exchange(begin, end));
    }
    return counts;
  }

  const DistributedArray &slab;
  Order order;
  Interval places; // the slab's global indices
  int nodeCount = executingSet().size();
};

enum class Sense : unsigned char { Up, Down };

void sort(const char *procedure, xmp_desc_t from, xmp_desc_t to, Sense sense) {
  const AtSite at(takeCallerSite());
  const DistributedArray source = DistributedArray::input(from);
  const DistributedArray target = DistributedArray::result(to);
  requireRank(procedure, source, 1);
  requireExtents(procedure, target, source.layout.extents());
  requireSameType(procedure, target, source);
  const xmprt_type type = source.element.type;
  const Order order =
      type == XMPRT_OPAQUE ? Order{} : visitArithmetic(type, [](auto tag) { return orderOf(tag); });
  if (!order.sort)
    fail(nullptr, "{}: the elements of '{}' are not real numbers", procedure, source.name);
  const Index extent = source.extent(0);
  if (extent == 0)
    return;

  const DistributedArray sorted =
      SampleSort(Slabs(source.layout.extents()).load(source, source.element), order).run();
  ArraySection inOrder = sorted.whole();
  if (sense == Sense::Down)
    inOrder.triplets[0] = {extent - 1, extent, -1};
  target.assign(target.whole(), sorted, inOrder);
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmp_sort_up(xmp_desc_t src, xmp_desc_t dst) { sort("xmp_sort_up", src, dst, Sense::Up); }

void xmp_sort_down(xmp_desc_t src, xmp_desc_t dst) { sort("xmp_sort_down", src, dst, Sense::Down); }
