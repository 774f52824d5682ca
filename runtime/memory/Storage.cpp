#include "runtime/memory/Storage.h"

#include "runtime/base/Host.h"
#include "runtime/memory/Arena.h"
#include "runtime/memory/SharedBlock.h"
#include "runtime/memory/SharedMemory.h"
#include "runtime/memory/Snapshot.h"

#include <pthread.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

namespace penumbra::runtime {
namespace {

constexpr std::size_t cacheLine = 64;
constexpr std::size_t mebibyte = std::size_t{1} << 20;

// Shared pages are claimed at once rather than on first touch, and the larger an array, the less of
// it is halo. Without huge pages the loops lose more than direct copies save much sooner.
constexpr std::size_t largestSharedArray = 256 * mebibyte;
constexpr std::size_t largestSharedArrayInSmallPages = 16 * mebibyte;

constexpr std::size_t largestSpareBuffer = mebibyte / 32;
constexpr std::size_t mostSpareBlocks = 32;
constexpr std::size_t mostSpareBytes = 256 * mebibyte;

SlabTable privateSlabs, sharedSlabs, symmetricSlabs;

struct Block : Storage {
  Arena *arena = nullptr; ///< null in a child of fork, if the pages were shared
  std::byte *pages = nullptr;
  std::size_t span = 0;
  std::size_t alignment = 0;
  bool live = false;
  bool worthKeeping = true; ///< as a spare, once released
  std::vector<PageRange> secondMappings{};
};

/// Slabs reserve no memory, so this stands in for the check that malloc gets from the kernel.
bool exceedsMachine(std::size_t bytes) {
  struct sysinfo machine{};
  return sysinfo(&machine) == 0 && bytes / machine.mem_unit > machine.totalram + machine.totalswap;
}

class Heap {
public:
  Heap();

  std::mutex mutex;
  Arena privateArena{Arena::Backing::Private, privateSlabs};
  Arena sharedArena{Arena::Backing::Segment, sharedSlabs};
  Arena symmetricArena{Arena::Backing::Pool, symmetricSlabs};
  std::size_t ranksSharingArrays = 1;
  bool keepsArraysSymmetric = false;

  Block *reuse(const Arena &arena, std::size_t bytes, std::size_t alignment);
  Block *create(Arena &arena, std::size_t bytes, std::size_t alignment);
  void release(Block &block);
  Block *find(const void *pointer);
  void trimTo(std::size_t count, std::size_t bytes);

private:
  std::size_t nextStagger(std::size_t alignment);
  void destroy(const Block &block);
  bool isShared(const Block &block) const { return block.arena && block.arena != &privateArena; }
  void beforeFork();
  void afterFork();
  void separateFromParent();

  std::map<const std::byte *, Block> blocks; // live and spare, by their data
  std::vector<Block *> spares;               // oldest first
  std::size_t spareBytes = 0, spareBytesLimit = mostSpareBytes;
  std::size_t staggered = 0;
  std::optional<Snapshot> snapshot; // during a fork
};

// Never destroyed: arrays outlive main.
Heap &heap() {
  static auto *const state = new Heap;
  return *state;
}

// system, popen and posix_spawn do not run these handlers, and so copy nothing.
Heap::Heap() {
  pthread_atfork([] { heap().beforeFork(); }, [] { heap().afterFork(); },
                 [] {
                   heap().separateFromParent();
                   heap().afterFork();
                 });
}

void Heap::beforeFork() {
  mutex.lock();
  std::vector<PageRange> shared;
  for (const auto &[data, block] : blocks)
    if (block.live && isShared(block)) {
      shared.insert(shared.end(), block.secondMappings.begin(), block.secondMappings.end());
      if (block.secondMappings.empty())
        shared.push_back({block.pages, block.span});
    }
  snapshot.emplace(std::move(shared));
}

void Heap::afterFork() {
  snapshot.reset();
  mutex.unlock();
}

// The child may go on to allocate and free, but in private memory only, and without MPI.
void Heap::separateFromParent() {
  snapshot->replaceOriginals();
  for (auto &[data, block] : blocks)
    if (isShared(block))
      block.arena = nullptr;
  ranksSharingArrays = 1;
  keepsArraysSymmetric = false;
  unpinSlabs();
}

Block *Heap::reuse(const Arena &arena, std::size_t bytes, std::size_t alignment) {
  const auto spare = std::find_if(spares.rbegin(), spares.rend(), [&](const Block *block) {
    return block->arena == &arena && block->bytes == bytes && block->alignment == alignment;
  });
  if (spare == spares.rend())
    return nullptr;
  Block *block = *spare;
  spares.erase(std::next(spare).base());
  spareBytes -= block->span;
  block->owner = nullptr;
  block->live = true;
  return block;
}

// Steps through all 64 lines of a 4 KiB page, with successive blocks far apart.
std::size_t Heap::nextStagger(std::size_t alignment) {
  constexpr std::size_t step = 23, lines = 64;
  return staggered++ * step % lines * cacheLine / alignment * alignment;
}

Block *Heap::create(Arena &arena, std::size_t bytes, std::size_t alignment) {
  if (exceedsMachine(bytes))
    return nullptr;
  spareBytesLimit = std::min(mostSpareBytes, addressSpaceLimit() / 16);
  // A program whose sizes have changed should not hold the old ones as well.
  if (bytes >= mebibyte)
    trimTo(mostSpareBlocks, spareBytes - std::min(spareBytes, bytes));
  const std::size_t stagger = nextStagger(alignment);
  const std::size_t slack = alignment > pageSize() ? alignment : stagger;
  const std::size_t span = roundUp(slack + std::max<std::size_t>(bytes, 1), pageSize());
  std::byte *pages = arena.take(span);
  if (!pages && &arena == &privateArena) {
    trimTo(0, 0);
    pages = arena.take(span);
  }
  if (!pages)
    return nullptr;
  std::byte *data = pages + stagger + -reinterpret_cast<std::uintptr_t>(pages) % alignment;
  Block &block = blocks[data];
  block = {{data, bytes, sharedOffsetOf(data), nullptr}, &arena, pages, span, alignment, true};
  return &block;
}

void Heap::release(Block &block) {
  block.live = false;
  block.secondMappings.clear();
  if (!block.worthKeeping) {
    destroy(block);
    return;
  }
  spares.push_back(&block);
  spareBytes += block.span;
  trimTo(mostSpareBlocks, spareBytesLimit);
}

void Heap::destroy(const Block &block) {
  if (block.arena)
    block.arena->give(block.pages, block.span);
  blocks.erase(blocks.find(block.data));
}

void Heap::trimTo(std::size_t count, std::size_t bytes) {
  while (spares.size() > count || spareBytes > bytes) {
    const Block *oldest = spares.front();
    spares.erase(spares.begin());
    spareBytes -= oldest->span;
    destroy(*oldest);
  }
}

Block *Heap::find(const void *pointer) {
  const auto *address = static_cast<const std::byte *>(pointer);
  const auto after = blocks.upper_bound(address);
  if (after == blocks.begin())
    return nullptr;
  Block &block = std::prev(after)->second;
  return block.live && address < block.data + std::max<std::size_t>(block.bytes, 1) ? &block
                                                                                    : nullptr;
}

/// With `sharers`, a new block must keep the arena within the sharingBudget of that many ranks.
Block *allocateIn(Arena &arena, std::size_t bytes, std::size_t alignment, Fill fill,
                  std::size_t sharers = 0) {
  Block *block = heap().reuse(arena, bytes, alignment);
  if (!block && sharers > 0 && arena.mappedBytes() + bytes > sharingBudget(sharers))
    return nullptr;
  if (!block)
    return heap().create(arena, bytes, alignment);
  if (fill == Fill::Zero)
    std::memset(block->data, 0, bytes);
  return block;
}

/// A large buffer is released when its method has lost, and will not be asked for again.
SharedBlock allocateBlockIn(Arena &arena, std::size_t bytes) {
  Block *block = allocateIn(arena, bytes, 2 * cacheLine, Fill::Zero);
  if (block)
    block->worthKeeping = bytes <= largestSpareBuffer;
  return SharedBlock(block);
}

bool belongsInSegment(std::size_t bytes) {
  const bool smallPages = heap().sharedArena.lacksHugePages();
  return heap().ranksSharingArrays > 1 &&
         bytes <= (smallPages ? largestSharedArrayInSmallPages : largestSharedArray);
}

} // namespace

void shareStorageWithHost() {
  const std::lock_guard lock(heap().mutex);
  heap().ranksSharingArrays = hostSharesMemory() ? hostRanks().size() : 1;
}

std::size_t sharingBudget(std::size_t hostSize) { return addressSpaceLimit() / 4 / hostSize; }

void adoptSymmetricPool(PageRange pool) {
  const std::lock_guard lock(heap().mutex);
  heap().symmetricArena.adopt(pool);
}

void keepArraysSymmetric(bool keep) {
  const std::lock_guard lock(heap().mutex);
  heap().keepsArraysSymmetric = keep;
}

Storage *allocateStorage(std::size_t bytes, std::size_t alignment, Fill fill) {
  alignment = std::max(alignment, cacheLine);
  const std::lock_guard lock(heap().mutex);
  Block *block = nullptr;
  if (heap().keepsArraysSymmetric)
    block = allocateIn(heap().symmetricArena, bytes, alignment, fill);
  else if (belongsInSegment(bytes))
    block = allocateIn(heap().sharedArena, bytes, alignment, fill, heap().ranksSharingArrays);
  return block ? block : allocateIn(heap().privateArena, bytes, alignment, fill);
}

SharedBlock allocateSharedBlock(std::size_t bytes) {
  const std::lock_guard lock(heap().mutex);
  return hostSharesMemory() ? allocateBlockIn(heap().sharedArena, bytes) : nullptr;
}

SharedBlock allocatePrivateBlock(std::size_t bytes) {
  const std::lock_guard lock(heap().mutex);
  return allocateBlockIn(heap().privateArena, bytes);
}

SharedBlock allocateSymmetricBlock(std::size_t bytes) {
  const std::lock_guard lock(heap().mutex);
  return allocateBlockIn(heap().symmetricArena, bytes);
}

void releaseStorage(Storage *storage) {
  const std::lock_guard lock(heap().mutex);
  if (storage)
    heap().release(*static_cast<Block *>(storage));
}

void trimStorage() {
  const std::lock_guard lock(heap().mutex);
  heap().trimTo(0, 0);
}

void noteSecondMapping(Storage &storage, PageRange mapping) {
  const std::lock_guard lock(heap().mutex);
  static_cast<Block &>(storage).secondMappings.push_back(mapping);
}

Storage *findStorage(const void *pointer) {
  if (!isStorageAddress(pointer))
    return nullptr;
  const std::lock_guard lock(heap().mutex);
  return heap().find(pointer);
}

bool isStorageAddress(const void *pointer) noexcept {
  return sharedSlabs.find(pointer) != SlabTable::none ||
         privateSlabs.find(pointer) != SlabTable::none ||
         symmetricSlabs.find(pointer) != SlabTable::none;
}

SharedOffset sharedOffsetOf(const void *pointer) noexcept { return sharedSlabs.offsetOf(pointer); }

PageRange pinSlabAround(const void *pointer, SlabPinner &pinner) noexcept {
  for (SlabTable *slabs : {&sharedSlabs, &privateSlabs, &symmetricSlabs})
    if (const int slab = slabs->find(pointer); slab != SlabTable::none) {
      slabs->pinnerOf(slab).store(&pinner, std::memory_order_release);
      return slabs->rangeOf(slab);
    }
  return {};
}

void unpinSlabs() noexcept {
  for (SlabTable *slabs : {&sharedSlabs, &privateSlabs, &symmetricSlabs})
    for (int slab = 0; slab < slabLimit; ++slab)
      slabs->pinnerOf(slab) = nullptr;
}

} // namespace penumbra::runtime
