// Keeps the ranks' copies of the program's memory coherent for code that all of them run.
//
// All ranks are at the same statement and know the same owners, so a fetch needs no request: each
// owner broadcasts. Every call is collective.
//
// A plain loop over a large block would leave all of it resident on every rank. So such a block is
// *streamed*: only its latest few strips stay with all ranks, and then go back to their owners.
#pragma once

#include "runtime/serial/Inspector.h"
#include "runtime/serial/Objects.h"
#include "runtime/serial/Owners.h"

#include "xmprt/serial.h"
#include <cerrno>
#include <deque>
#include <memory>

namespace penumbra::runtime::serial {

/// The program must not see what a message does to errno.
class KeptErrno {
public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno &) = delete;
  KeptErrno &operator=(const KeptErrno &) = delete;
  ~KeptErrno() { errno = value; }

private:
  int value = errno;
};

class Memory final : public TableSource {
public:
  Memory();

  const std::shared_ptr<const Owners> &owners() const { return current; }
  /// After a divided nest, or one that is queued.
  void noteNest(const std::shared_ptr<const Owners> &after, bool writesText);

  /// `use` is XMPRT_LOADS or one of its kin. Returns at once for recent bytes.
  void observe(Interval bytes, int use) {
    for (const Interval window : windows[use == XMPRT_STORES_POINTERS ? 1 : 0])
      if (window.begin <= bytes.begin && bytes.end <= window.end)
        return;
    observeSlowly(bytes, use);
  }
  /// The bytes from there to the end of their array or block, or just one.
  Interval restOfAllocation(Index address) const;
  /// By common addresses.
  void fetch(const Runs &runs);
  void fetchAll();
  /// Between statements.
  void retireStrips();
  bool hasWrittenText() const { return writesText; }

  void *allocate(Index size, Index alignment, bool isZeroed);
  void release(void *block);
  void track(Interval bytes) {
    objects.add(bytes);
    windows = {};
  }
  void untrack(Index start);
  void neverDivide(Index address);
  bool mayDivide(Interval common) const;

  bool prepare(Interval bytes, bool isSure) override;
  bool mayChange(Interval bytes) override { return !objects.overlapping(bytes).empty(); }

  Interval objectAround(Index address) override {
    const Objects::Object *object = objects.at(address);
    return object ? object->bytes : Interval{};
  }

  Objects objects;

private:
  struct Stream {
    Interval bytes;
    Index stripsLeft; // before it is taken for random access, and made whole
    std::set<Index> stripsWithPointers;
  };

  void observeSlowly(Interval bytes, int use);
  Interval enterStrips(Stream &stream, Interval bytes, int use);
  void retireStrip();
  void stopStreaming(Interval common);
  void forget(Interval common);
  void updateWatch() const;
  template <typename Change>
  void edit(Change change);

  std::shared_ptr<const Owners> current;
  /// Addresses that need no test: for numbers, and for stores of pointers.
  std::array<std::array<Interval, 4>, 2> windows{};
  unsigned nextWindow = 0;
  int fetchesSinceNest = 0;
  bool writesText = false;
  std::map<Index, Stream> streams; // by their common addresses
  std::deque<Interval> strips;     // that all ranks hold, the oldest first
  Runs probes;                     // in streams, since the latest nest
  Runs undivided;
  std::vector<std::byte> buffer;
};

} // namespace penumbra::runtime::serial
