// What -fxmp-check knows of one local section.
//
// Staleness is judged by value. Around each nest the owners of the shadow cells send what they hold
// now into `truth`; a read of a cell that differs from it is stale. So it does not matter how the
// owner wrote: by name, through a pointer, by gmove or by I/O. A cell that no longer holds what was
// `delivered` has been written by this node in some such way, and is the program's own.
#pragma once

#include "runtime/arrays/Binding.h"
#include "runtime/exchange/Traffic.h"
#include "runtime/reflect/Recorded.h"
#include "xmprt/check.h"

#include <cstdlib>
#include <memory>

namespace penumbra::runtime {

/// A line of the source as a number that means the same on every node; 0 if unknown.
using Place = std::uint32_t;
Place placeOf(const Site *site);

/// An iteration of an ordered nest.
struct Moment {
  std::array<std::int32_t, 4> order;
  bool isSet;
};

/// What the running nests allow.
struct NestState {
  bool mayWriteShadow = false, mayReadStale = false;
  const Moment *moment = nullptr; ///< in an ordered nest
};

/// A product of triplets of global indices, none of them empty.
struct IndexBox {
  int rank;
  PerDimension<Triplet> indices;

  /// Calls `visit(indices)` with the first element of each row along the last dimension.
  template <typename Visit>
  void forEachRow(const Visit &visit, int dimension = 0, PerDimension<Index> first = {}) const {
    const bool isLast = dimension + 1 == rank;
    for (Index k = 0; k < (isLast ? 1 : indices[dimension].count); ++k) {
      first[dimension] = indices[dimension][k];
      isLast ? visit(first) : forEachRow(visit, dimension + 1, first);
    }
  }
};

/// Offsets in a local section.
using CellRuns = std::vector<Interval>;

/// The cells of a box that an access cannot pass over.
struct EdgeCells {
  CellRuns shadow;
  CellRuns mirrored; ///< for a write: owned cells of which a shadow may hold a copy
};

/// The cells that a reflect or a reduce_shadow touches on this node.
struct ExchangeCells {
  HaloExtent extent;
  bool reduces;
  CellRuns written, read;
};

/// Zeroed memory that costs nothing until it is touched; most of an array is never near a shadow.
template <typename T>
class SparseArray {
public:
  SparseArray() = default;
  explicit SparseArray(Index count) : items(static_cast<T *>(std::calloc(count + 1, sizeof(T)))) {
    if (!items)
      fail(nullptr, "cannot allocate {} bytes for -fxmp-check", count * sizeof(T));
  }
  T &operator[](Index i) const { return items.get()[i]; }
  std::byte *bytes() const { return reinterpret_cast<std::byte *>(items.get()); }
  explicit operator bool() const { return items != nullptr; }

private:
  struct Free {
    void operator()(T *pointer) const { std::free(pointer); }
  };
  std::unique_ptr<T, Free> items;
};

class Watch {
public:
  using Indices = PerDimension<Index>;

  explicit Watch(const BoundArray &array);
  Watch(const Watch &) = delete;
  Watch &operator=(const Watch &) = delete;
  ~Watch();

  /// Changes whenever a watch dies, so that those who remember one can tell.
  static std::uint64_t generation();

  const Layout layout;
  const NodeSet nodes;
  const int node;
  const Index elementSize;
  std::byte *const data;

  /// Checks `count` elements, `step` apart along `dimension`, and returns where the first is
  /// stored. Threads may call it at once.
  Index access(const xmprt_access &access, const NestState &nest, const Index *first, int dimension,
               Index count, Index step);

  /// Nothing unless the box is stored, in one block along each dimension.
  std::optional<EdgeCells> edgeOf(const IndexBox &box, bool writes) const;
  /// Checks the box that has this edge. No exchange may be pending.
  void accessEdge(const xmprt_access &access, const NestState &nest, const EdgeCells &edge);

  bool hasShadow() const { return static_cast<bool>(states); }
  bool hasPendingExchange() const { return pendingExchanges > 0; }
  /// Whether this node has written a shadow cell since it last learnt.
  bool hasComputedShadow() const { return hasOwnCells; }
  bool wrapsRound() const { return isPeriodic; }

  /// A write to a shadow cell that nothing has explained, in a program that may yet reduce_shadow.
  struct Doubt {
    const Site *site = nullptr;
    std::string message;
  };
  const std::shared_ptr<Doubt> doubt = std::make_shared<Doubt>();

  // The steps of a reflect or reduce_shadow.
  std::shared_ptr<const ExchangeCells> cellsOf(const HaloExtent &extent, bool reduces);
  void beginExchange(const Site *site, const ExchangeCells &cells);
  void endExchange(const ExchangeCells &cells);
  void markFilled(const Site *site, const ExchangeCells &cells);
  void markReduced();

  // The steps of learning what the owners hold. The caller runs the traffic on the addresses, which
  // are numbered from `nextAddress`. Unless it `wraps`, cells beyond the array's ends are left out.
  void addLearning(Traffic &traffic, int &nextAddress, const NodeSet &present, bool wraps) const;
  void listLearningAddresses(Addresses &addresses) const;
  void endLearning();

  void beginOrderedNest();
  bool isInOrderedNest() const { return static_cast<bool>(writeMoments); }
  /// After a learning: fails if a cell was read that its owner wrote in an earlier iteration.
  void endOrderedNest();

private:
  enum class State : std::uint8_t { Unfilled, Filled, Own };
  /// The pending exchanges that write a cell, and that read it.
  struct InFlight {
    std::uint16_t arriving, leaving;
  };
  struct Reading {
    Moment moment;
    const Site *site;
    Index offset, size;
  };

  std::string describe(const char *name, const Indices &indices) const;
  std::string describeOwned() const;
  Indices indicesAt(Index offset) const;
  Interval quietIndices(int dimension, bool writes) const;
  bool isQuiet(int dimension, Interval indices, bool writes) const;
  bool isBeyondEnds(const Indices &indices) const;
  bool isProgramsOwn(const Indices &indices) const;

  void accessOwned(const xmprt_access &access, const NestState &nest, const Indices &indices,
                   Index offset);
  void readShadow(const xmprt_access &access, const NestState &nest, Index offset);
  void writeShadow(const xmprt_access &access, const NestState &nest, Index offset);
  bool isSurelyFresh(Interval run) const;
  void adoptIfTrue(Interval run);
  Plan planWholeShadow(bool wraps) const;
  void raiseDoubt(const Site *site, const std::string &message);
  [[noreturn]] void failPending(const xmprt_access &access, const Indices &indices,
                                Index offset) const;
  [[noreturn]] void failStale(const Site *site, const char *name, Index offset) const;
  bool holds(const SparseArray<std::byte> &copy, Index offset, Index from, Index size) const;
  void save(SparseArray<std::byte> &copy, Interval run);

  const std::string allocatedName;
  const LocalSection section;
  CellRuns wholeShadow, innerShadow; // with and without the cells beyond the array's ends
  std::vector<std::shared_ptr<const ExchangeCells>> exchanges;
  PerDimension<bool> isPeriodicBelow{}, isPeriodicAbove{};
  bool isPeriodic = false, knowsTruth = false, hasOwnCells = false, isReduced = false,
       isReducing = false;
  Place lastReflect = 0;
  int pendingExchanges = 0;

  SparseArray<State> states;
  SparseArray<InFlight> inFlight;
  SparseArray<Place> lastExchanges; // to involve each cell
  SparseArray<std::byte> truth, delivered;
  SparseArray<Place> lastWrites; // by the owner, since the last reflect
  SparseArray<Moment> writeMoments;
  SparseArray<Reading> readings;
};

/// The watch of the storage that `field` names. It lives as long as that storage. Thread-safe.
std::shared_ptr<Watch> watchOf(const Site *site, const xmprt_field &field);

} // namespace penumbra::runtime
