#include "runtime/base/Host.h"
#include "runtime/base/World.h"
#include "runtime/memory/Arena.h"
#include "runtime/memory/SharedBlock.h"
#include "runtime/memory/SharedMemory.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <gtest/gtest.h>
#include <random>
#include <set>

namespace penumbra::runtime {
namespace {

SharedBlock allocate(std::size_t bytes, std::size_t alignment = 8, Fill fill = Fill::Zero) {
  return SharedBlock(allocateStorage(bytes, alignment, fill));
}

bool holdsOnly(const Storage &storage, int value) {
  return std::string(storage.bytes, static_cast<char>(value))
             .compare(0, storage.bytes, reinterpret_cast<const char *>(storage.data),
                      storage.bytes) == 0;
}

constexpr std::size_t mebibyte = std::size_t{1} << 20;

std::size_t addressSpaceInUse() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * pageSize();
}

struct stat statusOfSegment() {
  struct stat status{};
  EXPECT_EQ(fstat(ownSegment(), &status), 0);
  return status;
}

TEST(FreeRanges, JoinsNeighbours) {
  FreeRanges ranges;
  ranges.give(0, 10);
  ranges.give(20, 10);
  ranges.give(40, 10);
  EXPECT_EQ(ranges.take(11), std::nullopt);
  ranges.give(10, 10);
  EXPECT_TRUE(ranges.hasRoomFor(30));
  EXPECT_FALSE(ranges.hasRoomFor(31));
  EXPECT_EQ(ranges.take(25), 0U);
  EXPECT_EQ(ranges.take(6), 40U);
}

TEST(Arena, TakesFewSlabsAndLittleMoreAddressSpaceThanIsAsked) {
  for (const std::size_t bytes : {3 * mebibyte, 33 * mebibyte, 1025 * mebibyte}) {
    SlabTable slabs;
    Arena arena(Arena::Backing::Private, slabs);
    std::vector<std::byte *> taken;
    while (taken.size() < 1000 && taken.size() * bytes < 32768 * mebibyte) {
      ASSERT_TRUE(taken.emplace_back(arena.take(bytes)));
      ASSERT_LE(slabs.find(taken.back()), 32);
      ASSERT_LE(arena.mappedBytes(), taken.size() * bytes * 3 / 2 + 32 * mebibyte);
    }
    for (std::byte *pages : taken)
      arena.give(pages, bytes);
    EXPECT_EQ(arena.mappedBytes(), 0U);
    EXPECT_EQ(slabs.find(taken.front()), SlabTable::none);
  }
}

TEST(Arena, LetsThePinnerGoOfASlabOnlyWhenItIsEmpty) {
  struct Pinner final : SlabPinner {
    void letGoOf(PageRange slab) override { released = slab.base; }
    std::byte *released = nullptr;
  } pinner;
  SlabTable slabs;
  Arena arena(Arena::Backing::Private, slabs);
  std::byte *first = arena.take(pageSize()), *second = arena.take(pageSize());
  slabs.pinnerOf(slabs.find(first)) = &pinner;
  *first = std::byte{1};
  arena.give(first, pageSize());
  EXPECT_EQ(*first, std::byte{0});
  EXPECT_EQ(pinner.released, nullptr);
  arena.give(second, pageSize());
  EXPECT_EQ(pinner.released, first);
}

TEST(Storage, BlocksAreZeroedAlignedAndDisjoint) {
  std::minstd_rand random(1);
  std::vector<SharedBlock> blocks(40);
  for (int step = 0; step < 400; ++step) {
    const int slot = static_cast<int>(random() % blocks.size());
    SharedBlock &block = blocks[slot];
    ASSERT_TRUE(!block || holdsOnly(*block, slot + 1));
    const std::size_t alignment = std::size_t{1} << random() % 15;
    block = allocate(random() % 4 << random() % 18, alignment);
    ASSERT_TRUE(block && holdsOnly(*block, 0));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block->data) % std::max<std::size_t>(alignment, 64),
              0U);
    EXPECT_EQ(findStorage(block->data + block->bytes / 2), block.get());
    std::memset(block->data, slot + 1, block->bytes);
  }
}

TEST(Storage, EqualArraysStartInDifferentCacheSets) {
  trimStorage();
  std::vector<SharedBlock> blocks;
  std::set<std::uintptr_t> offsets;
  while (blocks.size() < 32)
    offsets.insert(reinterpret_cast<std::uintptr_t>(blocks.emplace_back(allocate(8192))->data) %
                   4096);
  EXPECT_EQ(offsets.size(), blocks.size());
}

TEST(Storage, KnowsWhatIsItsOwn) {
  SharedBlock block = allocate(100);
  const std::byte *data = block->data;
  EXPECT_TRUE(isStorageAddress(data));
  EXPECT_FALSE(isStorageAddress(&block));
  EXPECT_FALSE(isStorageAddress(nullptr));
  EXPECT_EQ(findStorage(data + 100), nullptr);
  block.reset();
  EXPECT_EQ(findStorage(data), nullptr);
  EXPECT_EQ(allocate(100)->data, data);
}

TEST(Storage, LargeBlocksAreLazyAndImpossibleOnesAreRefused) {
  const std::size_t bytes = std::size_t{3} << 30;
  const std::size_t before = addressSpaceInUse();
  const SharedBlock block = allocate(bytes);
  ASSERT_TRUE(block);
  EXPECT_LT(addressSpaceInUse(), before + bytes + 2 * mebibyte);
  EXPECT_EQ(block->data[bytes - 1], std::byte{0});
  EXPECT_FALSE(allocate(std::size_t{1} << 50));
  EXPECT_FALSE(allocate(~std::size_t{0}));
  EXPECT_FALSE(allocateSharedBlock(std::size_t{1} << 50));
}

TEST(Segment, PeersOnTheHostSeeABlock) {
  ASSERT_TRUE(hostSharesMemory()) << whyNoSharedMemory();
  const SharedBlock block = allocateSharedBlock(5 << 20);
  block->data[block->bytes - 1] = static_cast<std::byte>(world().rank + 1);
  std::vector<SharedOffset> offsets(world().size);
  MPI_Allgather(&block->shared, 1, MPI_UINT64_T, offsets.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
  for (const int rank : hostRanks())
    EXPECT_EQ(peerAddress(rank, offsets[rank])[block->bytes - 1], static_cast<std::byte>(rank + 1));
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST(Segment, CoversItsSlabsAndGivesMemoryBack) {
  trimStorage();
  const blkcnt_t before = statusOfSegment().st_blocks;
  SharedBlock block = allocateSharedBlock(70 * mebibyte);
  ASSERT_TRUE(block);
  EXPECT_GE(statusOfSegment().st_size, block->shared + roundUp(block->bytes, hugePageSize) - 4096);
  EXPECT_GT(statusOfSegment().st_blocks, before);
  block.reset();
  EXPECT_LE(statusOfSegment().st_blocks, before + 2 * hugePageSize / 512);
}

TEST(Segment, HasNoNameThatCouldOutliveTheJob) { EXPECT_EQ(statusOfSegment().st_nlink, 0U); }

} // namespace
} // namespace penumbra::runtime
