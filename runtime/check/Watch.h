// What -fxmp-check knows of one local section.
//
// Staleness is judged by value. Around each nest the owners of the shadow cells send what they hold
// now into `truth`; a read of a cell that differs from it is stale. So it does not matter how the
// owner wrote: by name, through a pointer, by gmove or by I/O. A cell that no longer holds what was
// `delivered` has been written by this node in some such way, and is the program's own.
#pragma once

#include "runtime/arrays/Binding.h"
#include "runtime/exchange/Traffic.h"
#include "runtime/plan/HaloPlan.h"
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

  /// A write to a shadow cell that nothing has explained, in a program that may yet reduce_shadow.
  struct Doubt {
    const Site *site = nullptr;
    std::string message;
  };
  const std::shared_ptr<Doubt> doubt = std::make_shared<Doubt>();

  // The steps of a reflect or reduce_shadow. `plan` is its diagonal plan.
  void beginExchange(const Site *site, const Plan &plan, bool reduces);
  void endExchange(const Plan &plan);
  void markFilled(const Site *site, const Plan &plan, const HaloWidths &widths);
  void markReduced();

  // The steps of learning what the owners hold. Between them the caller runs the traffic.
  void addLearning(Traffic &traffic, Addresses &addresses, const NodeSet &present, bool isOrdered);
  void endLearning(bool isOrdered);

private:
  enum class State : std::uint8_t { Unfilled, Filled, Own };
  struct Cell {
    State state;
    std::uint16_t arriving, leaving; // pending exchanges that write it, and that read it
    Place exchange;                  // the last to involve it
  };
  struct Reading {
    Moment moment;
    const Site *site;
    Index offset, size;
  };

  std::string describe(const char *name, const Indices &indices) const;
  std::string describeOwned() const;
  Indices indicesAt(Index offset) const;
  bool isQuiet(int dimension, Interval indices, bool writes) const;
  bool isBeyondEnds(const Indices &indices) const;
  bool isProgramsOwn(const Indices &indices) const;

  void accessOwned(const xmprt_access &access, const NestState &nest, const Indices &indices,
                   Index offset);
  void readShadow(const xmprt_access &access, const NestState &nest, const Indices &indices,
                  Index offset);
  void writeShadow(const xmprt_access &access, const NestState &nest, const Indices &indices,
                   Index offset);
  void raiseDoubt(const Site *site, const std::string &message);
  [[noreturn]] void failPending(const xmprt_access &access, const Indices &indices,
                                Index offset) const;
  [[noreturn]] void failStale(const Site *site, const char *name, Index offset) const;
  bool holds(const SparseArray<std::byte> &copy, Index offset, Index from, Index size) const;
  void save(SparseArray<std::byte> &copy, Interval run);

  const std::string allocatedName;
  const LocalSection section;
  Plan wholeShadow;
  PerDimension<bool> isPeriodicBelow{}, isPeriodicAbove{};
  bool knowsTruth = false, hasOwnCells = false, isReduced = false, isReducing = false;
  Place lastReflect = 0;
  int pendingExchanges = 0;

  SparseArray<Cell> cells;
  SparseArray<std::byte> truth, delivered;
  SparseArray<Place> lastWrites; // by the owner, since the last reflect
  SparseArray<Moment> writeMoments;
  SparseArray<Reading> readings;
};

/// The watch of the storage that `field` names. It lives as long as that storage. Thread-safe.
std::shared_ptr<Watch> watchOf(const Site *site, const xmprt_field &field);

} // namespace penumbra::runtime
