// Puts and gets as a program makes them, over a back end.
//
// A get has delivered when it returns. A put has then only let go of its source, and completes at
// the next complete(). This rank still sees its own accesses in order: the bytes of each open put
// are remembered, and whatever touches them again waits for it first.
//
// Nothing here is collective. Threads may call at once. At most one LazyAccess exists at a time.
#pragma once

#include "runtime/base/Failure.h"
#include "runtime/onesided/OneSided.h"
#include "runtime/onesided/Striding.h"

#include <unordered_map>

namespace penumbra::runtime {

/// Elements in this process, and on a rank. No offset is negative.
struct LocalElements {
  std::byte *base;
  Region region;
};
struct RemoteElements {
  int rank;
  RemoteAddress base;
  Region region;
};

/// Pairs the elements in order, as if all were read before any is written.
void copyElements(const LocalElements &target, const LocalElements &source, Index elementSize);

/// Memory of any alignment that C has, which is not cleared. Fails if there is none.
class Buffer {
public:
  Buffer() = default;
  explicit Buffer(Index bytes)
      : bytes(static_cast<std::byte *>(xmprt_allocate_scratch(nullptr, bytes, 1))) {}
  std::byte *data() const { return bytes.get(); }

private:
  struct Free {
    void operator()(std::byte *scratch) const { xmprt_free_scratch(scratch); }
  };
  std::unique_ptr<std::byte, Free> bytes;
};

class LazyAccess {
public:
  struct Settings {
    std::optional<Striding> striding; ///< chosen for each section unless given
    bool eagerPuts = false;
  };

  LazyAccess(OneSided &layer, Settings settings);
  LazyAccess(const LazyAccess &) = delete;
  LazyAccess &operator=(const LazyAccess &) = delete;
  ~LazyAccess();

  void put(const Site *site, const RemoteElements &target, LocalElements source, Index elementSize);
  void get(const Site *site, const LocalElements &target, const RemoteElements &source,
           Index elementSize);
  std::uint64_t update(const Site *site, int rank, RemoteAddress atom, const AtomicUpdate &update);

  /// Completes all puts.
  void complete();

private:
  Striding stridingFor(const Region &local, const Region &remote, Index elementSize) const;
  /// For a local side that has been packed if it was to be.
  Striding directStridingFor(const Region &local, const Region &remote, Index elementSize) const;
  void fetch(const LocalElements &target, const RemoteElements &source, Index elementSize);
  void orderAfterPuts(int rank, Interval bytes);
  void remember(int rank, Interval bytes);
  std::byte *stage(Index bytes);

  OneSided &layer;
  Settings settings;
  std::unordered_map<int, std::vector<Interval>> openPuts; // by rank
  Buffer staging;                                          // copies of the sources of open puts
  Index stagedBytes = 0;
};

/// Completes the puts of the LazyAccess, if there is one.
void completeLazyPuts();

} // namespace penumbra::runtime
