// Each rank keeps a hash table in its own exposed memory, and a lookup gets one bucket after the
// other. Entries never move and buckets are never unlinked, so a lookup is not disturbed by the
// owner's changes to other keys.
#include "runtime/onesided/Directory.h"

#include "runtime/base/World.h"
#include "runtime/memory/SharedBlock.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace penumbra::runtime {
namespace {

struct Entry {
  std::uint64_t key;
  RemoteAddress address; // 0 in a free entry
};

struct Bucket {
  std::array<Entry, 15> entries;
  RemoteAddress next;
  Bucket *localNext;
};

constexpr std::size_t bucketCount = 61;

class Directory {
public:
  explicit Directory(OneSided &layer) : layer(layer), table(addBuckets(bucketCount)) {
    tables = gatherFromAll(world().communicator, exposed(table));
  }

  void publish(std::uint64_t key, const void *data) {
    const std::optional<RemoteAddress> address = layer.expose(data);
    if (!address)
      return;
    const std::lock_guard lock(mutex);
    Meanings &meanings = published[key];
    if (!meanings.entry)
      meanings.entry = &freeEntry(key);
    meanings.stack.push_back({data, *address});
    *meanings.entry = {key, *address};
  }

  void withdraw(std::uint64_t key, const void *data) {
    const std::lock_guard lock(mutex);
    const auto found = published.find(key);
    if (found == published.end())
      return;
    auto &[entry, stack] = found->second;
    const auto isWithdrawn = [data](const Meaning &meaning) { return meaning.data == data; };
    stack.erase(std::remove_if(stack.begin(), stack.end(), isWithdrawn), stack.end());
    entry->address = stack.empty() ? 0 : stack.back().address;
    if (stack.empty())
      published.erase(found);
  }

  std::optional<RemoteAddress> find(int rank, std::uint64_t key) const {
    Bucket bucket{};
    bucket.next = tables[rank] + key % bucketCount * sizeof(Bucket);
    while (bucket.next != 0) {
      layer.get(&bucket, rank, bucket.next, sizeof bucket);
      layer.flush(rank);
      for (const Entry &entry : bucket.entries)
        if (entry.key == key && entry.address != 0)
          return entry.address;
    }
    return std::nullopt;
  }

private:
  struct Meaning {
    const void *data;
    RemoteAddress address;
  };
  struct Meanings {
    Entry *entry = nullptr;
    std::vector<Meaning> stack; // the last is the one in force
  };

  RemoteAddress exposed(const Bucket *bucket) {
    const std::optional<RemoteAddress> address = bucket ? layer.expose(bucket) : std::nullopt;
    if (!address)
      fail(nullptr, "cannot make memory remotely accessible");
    return *address;
  }

  Bucket *addBuckets(std::size_t count) {
    const SharedBlock &block = blocks.emplace_back(layer.allocate(count * sizeof(Bucket)));
    return block ? reinterpret_cast<Bucket *>(block->data) : nullptr;
  }

  Entry &freeEntry(std::uint64_t key) {
    for (Bucket *bucket = &table[key % bucketCount];; bucket = bucket->localNext) {
      for (Entry &entry : bucket->entries)
        if (entry.address == 0)
          return entry;
      if (!bucket->localNext) {
        bucket->localNext = addBuckets(1);
        bucket->next = exposed(bucket->localNext);
      }
    }
  }

  OneSided &layer;
  std::vector<SharedBlock> blocks;
  Bucket *table;
  std::vector<RemoteAddress> tables; // by rank
  std::unordered_map<std::uint64_t, Meanings> published;
  std::mutex mutex;
};

} // namespace

void startDirectory() {
  startOneSided();
  if (OneSided *layer = oneSided()) {
    layer->placeArrays();
    startService<Directory>(*layer);
  }
}

void publishStorage(std::uint64_t key, const void *data) {
  if (auto *directory = findService<Directory>())
    directory->publish(key, data);
}

void withdrawStorage(std::uint64_t key, const void *data) {
  if (auto *directory = findService<Directory>())
    directory->withdraw(key, data);
}

std::optional<RemoteAddress> findRemoteStorage(int rank, std::uint64_t key) {
  const auto *directory = findService<Directory>();
  return directory ? directory->find(rank, key) : std::nullopt;
}

} // namespace penumbra::runtime
