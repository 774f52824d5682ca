// Each image's block, and how this image reaches it.
//
// A block holds control words and then the coarrays (Pages.h), at the same offsets on every image.
// The blocks of this host are mapped, and the others go through the one-sided layer, which a job on
// one host never starts for this. Only startImages is collective. Threads may call at once, but
// for `await`.
#pragma once

#include "runtime/base/Progress.h"
#include "runtime/coarray/Pages.h"
#include "runtime/onesided/LazyAccess.h"

#include <functional>
#include <thread>

namespace penumbra::runtime {

/// Offsets of the control words. Each has one writer at a time, and only its own image polls it.
namespace control {
constexpr Index line = 64;
constexpr Index lockSlots = 65536;

/// Set when the lock that this image waits for is handed to it.
constexpr Index lockGrant = 0;
/// Who waits behind this image, for each lock that it holds or waits for.
constexpr Index lockSuccessor(Index slot) { return line + slot * Index{sizeof(Flag)}; }
/// How often `rank` has named this image in xmp_sync_images.
constexpr Index syncs(int rank) { return lockSuccessor(lockSlots) + rank * line; }
/// The even or the odd signals of `rank` in barriers.
constexpr Index barriers(int rank, Flag number) {
  return syncs(rank) + static_cast<Index>((1 + number % 2) * sizeof(Flag));
}
} // namespace control

/// Bytes of some image's instance of a coarray.
struct Target {
  int rank;
  Index offset;      ///< in the block
  std::byte *nearby; ///< null unless loads and stores reach them
};

class Images {
public:
  Images();
  Images(const Images &) = delete;
  Images &operator=(const Images &) = delete;
  ~Images();

  /// `local` is in this image's instance. Fails if there is no such image.
  Target locate(const Site *site, const xmprt_coarray &coarray, Index image,
                const volatile void *local) const;
  /// For a target that is not nearby.
  RemoteAddress addressOf(int rank, Index offset) const;
  LazyAccess &remote() { return *access; }

  /// Returns the old value.
  std::uint64_t update(const Site *site, const Target &atom, const AtomicUpdate &update);

  Flag load(Index word) const {
    return __atomic_load_n(reinterpret_cast<const Flag *>(own + word), __ATOMIC_ACQUIRE);
  }
  void signal(int rank, Index word, Flag value);

  /// Ends a segment: completes this image's puts, and orders its loads and stores.
  void fence();
  /// Begins one, after a signal has come.
  void refresh();

  /// Waits for something that `rank` must do. If that image has left the program, returns false
  /// when `mayHaveStopped`, and otherwise ends the job. `unknownRank` stands for any image.
  bool await(const Site *site, int rank, bool mayHaveStopped, const std::function<bool()> &done);
  /// For a call that the program may be spinning on: serves other images, and lets them run.
  void notePoll();
  /// A fence and a poll, for the xmp_sync_memory that must be more than the processor's fence.
  void syncMemory();

private:
  struct Span {
    Index offset;
    std::vector<RemoteAddress> starts; ///< by rank
  };

  bool share(const std::vector<PageRun> &runs, Index bytes);
  void mapNeighbours();
  void exposeInPlace(const std::vector<PageRun> &runs, Index controlBytes);
  OneSided &startLayer(Index blockBytes = 0);
  void exposeBlock();
  void serveOthers(bool yields);

  std::byte *own = nullptr;
  SharedBlock controlOnly;    // where the coarrays could not move into a block
  std::vector<char *> blocks; // by rank
  std::vector<Span> spans;    // by offset
  OneSided *layer = nullptr;  // null if all images are nearby, and so use the processor's atomics
  std::optional<LazyAccess> access;
  std::vector<bool> hasStopped; // by rank
  std::thread::id mainThread = std::this_thread::get_id();
};

/// Collective, at start-up, for programs that need it.
void startImages();
bool imagesStarted();
/// Fails unless started.
Images &images(const Site *site);

/// Fails unless `bytes` bytes at `local` lie in this image's instance.
void requireInside(const Site *site, const xmprt_coarray &coarray, const volatile void *local,
                   Index bytes);

/// Posts.cpp: the part of startImages for `post` and `wait`.
void startPosts();

} // namespace penumbra::runtime
