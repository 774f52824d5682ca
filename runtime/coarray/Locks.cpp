// `lock` and `unlock`, as the queue locks of Mellor-Crummey and Scott.
//
// The xmp_lock_t holds the tail of a queue: the ticket of the last image that has asked, or 0. A
// ticket names an image and one of its slots, in which the next to ask leaves its own ticket.
//
//   lock:    swap my ticket into the tail; if there was one, write mine into its slot, and wait for
//            a grant
//   unlock:  if my slot is empty, try to swap 0 for my ticket; if that fails, wait for the slot.
//            Then grant the lock to the image that it names.
//
// So locks are granted in order of asking, and each wait polls this image's own memory.
#include "runtime/base/Runtime.h"
#include "runtime/base/World.h"
#include "runtime/coarray/Images.h"
#include "xmp.h"

#include <map>

namespace penumbra::runtime {
namespace {

struct Ticket {
  int rank;
  Index slot;

  static Ticket from(Flag word) {
    return {static_cast<int>((word - 1) / control::lockSlots),
            static_cast<Index>((word - 1) % control::lockSlots)};
  }
  Flag word() const { return 1 + rank * control::lockSlots + slot; }
};

class Locks {
public:
  /// These return an XMP_STAT_*. Unless `mayWait`, a lock held elsewhere gives nothing.
  std::optional<int> lock(const Site *site, const Target &lock, bool mayWait) {
    if (slotHolding(lock) != held.end())
      return XMP_STAT_LOCKED;
    const Ticket own{world().rank, takeSlot(site)};
    all.signal(own.rank, control::lockSuccessor(own.slot), 0);
    all.signal(own.rank, control::lockGrant, 0);
    all.fence(); // both are clear before the ticket lets other images write to them
    const Flag last = all.update(
        site, lock,
        {mayWait ? XMPRT_ATOMIC_SWAP : XMPRT_ATOMIC_COMPARE_SWAP, sizeof(Flag), own.word()});
    if (last != 0 && !mayWait) {
      freeSlots.push_back(own.slot);
      all.notePoll();
      return std::nullopt;
    }
    if (last != 0) {
      const Ticket ahead = Ticket::from(last);
      all.signal(ahead.rank, control::lockSuccessor(ahead.slot), own.word());
      all.await(site, ahead.rank, false, [&] { return all.load(control::lockGrant) != 0; });
    }
    all.refresh();
    remember(lock, own.slot);
    return XMP_STAT_SUCCESS;
  }

  int unlock(const Site *site, const Target &lock) {
    const auto holding = slotHolding(lock);
    if (holding == held.end())
      return all.update(site, lock, {XMPRT_ATOMIC_LOAD, sizeof(Flag)}) == 0
                 ? XMP_STAT_UNLOCKED
                 : XMP_STAT_LOCKED_OTHER_IMAGE;
    const Ticket own{world().rank, holding->second};
    const auto successor = [&] { return all.load(control::lockSuccessor(own.slot)); };
    all.fence();
    const Flag last =
        successor() != 0
            ? successor()
            : all.update(site, lock, {XMPRT_ATOMIC_COMPARE_SWAP, sizeof(Flag), 0, own.word()});
    if (last != own.word()) {
      all.await(site, unknownRank, false, [&] { return successor() != 0; });
      all.signal(Ticket::from(successor()).rank, control::lockGrant, 1);
    }
    freeSlots.push_back(own.slot);
    spare = held.extract(holding);
    return XMP_STAT_SUCCESS;
  }

private:
  using Held = std::map<std::pair<int, Index>, Index>; // the slot, by the lock's rank and offset

  Held::iterator slotHolding(const Target &lock) { return held.find({lock.rank, lock.offset}); }

  void remember(const Target &lock, Index slot) {
    if (!spare) {
      held[{lock.rank, lock.offset}] = slot;
      return;
    }
    spare.key() = {lock.rank, lock.offset};
    spare.mapped() = slot;
    held.insert(std::move(spare));
  }

  Index takeSlot(const Site *site) {
    if (freeSlots.empty() && held.size() == control::lockSlots)
      fail(site, "an image can hold at most {} locks at once", control::lockSlots);
    if (freeSlots.empty())
      return static_cast<Index>(held.size());
    const Index slot = freeSlots.back();
    freeSlots.pop_back();
    return slot;
  }

  Images &all = images(nullptr);
  Held held;
  Held::node_type spare; // so that a lock in a loop allocates nothing
  std::vector<Index> freeSlots;
};

Target locateLock(const Site *site, const xmprt_coarray &coarray, Index image,
                  const volatile void *local) {
  requireInside(site, coarray, local, sizeof(xmp_lock_t));
  return images(site).locate(site, coarray, image, local);
}

void report(const Site *site, const xmprt_coarray &coarray, const Target &lock, int outcome,
            int *status) {
  if (status)
    *status = outcome;
  else if (outcome != XMP_STAT_SUCCESS)
    fail(site, "the lock '{}' on rank {} is {}", coarray.name, lock.rank,
         outcome == XMP_STAT_LOCKED     ? "held by this image already"
         : outcome == XMP_STAT_UNLOCKED ? "not locked"
                                        : "held by another image");
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_lock(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
                const volatile void *local, int *acquired, int *status) {
  const Target lock = locateLock(site, *coarray, image, local);
  const std::optional<int> outcome = localService<Locks>().lock(site, lock, /*mayWait=*/!acquired);
  if (acquired)
    *acquired = outcome == XMP_STAT_SUCCESS;
  report(site, *coarray, lock, outcome.value_or(XMP_STAT_SUCCESS), status);
}

void xmprt_unlock(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
                  const volatile void *local, int *status) {
  const Target lock = locateLock(site, *coarray, image, local);
  report(site, *coarray, lock, localService<Locks>().unlock(site, lock), status);
}
