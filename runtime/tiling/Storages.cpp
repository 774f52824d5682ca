#include "runtime/tiling/Storages.h"

#include <algorithm>

namespace penumbra::runtime {

static bool overlap(Interval a, Interval b) { return !a.clippedTo(b).empty(); }

void Storages::clear() {
  known.clear();
  plainReads.clear();
}

StorageId Storages::add(const View &view, bool writes) {
  auto found = std::find_if(known.begin(), known.end(),
                            [&](const Known &other) { return other.view == view; });
  if (found == known.end()) {
    const int number = static_cast<int>(known.size());
    found = known.insert(found, {view, {number, number}});
  }
  found->isWritten |= writes;
  return found->id;
}

void Storages::addPlainRead(Interval bytes) {
  if (std::find(plainReads.begin(), plainReads.end(), bytes) == plainReads.end())
    plainReads.push_back(bytes);
}

bool Storages::conflictsWith(Interval bytes, bool writes) const {
  const auto conflicts = [&](const Known &storage) {
    return (writes || storage.isWritten) && overlap(storage.view.bytes, bytes);
  };
  const auto isOverwritten = [&](Interval read) { return writes && overlap(read, bytes); };
  return std::any_of(known.begin(), known.end(), conflicts) ||
         std::any_of(plainReads.begin(), plainReads.end(), isOverwritten);
}

void Storages::joinOverlapping(std::vector<Step> &steps) {
  for (const Known &a : known)
    for (const Known &b : known)
      if (overlap(a.view.bytes, b.view.bytes) && a.id.memory != b.id.memory) {
        const int from = a.id.memory, to = b.id.memory;
        for (Known &other : known)
          other.id.memory = other.id.memory == from ? to : other.id.memory;
      }
  for (Step &step : steps) {
    for (NestAccess &access : step.accesses)
      access.storage = known[access.storage.view].id;
    for (UnaffectedCells &unaffected : step.unaffected)
      unaffected.storage = known[unaffected.storage.view].id;
  }
}

} // namespace penumbra::runtime
