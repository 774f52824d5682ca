#include "runtime/base/Host.h"
#include "runtime/base/World.h"
#include "runtime/memory/FreeRanges.h"
#include "runtime/memory/SharedBlock.h"
#include "runtime/memory/SharedMemory.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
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

TEST(FreeRanges, JoinsNeighboursButNotSlabs) {
  FreeRanges ranges;
  const std::uint64_t border = slabSpan(1);
  ranges.give(border - 30, 10);
  ranges.give(border - 10, 10);
  ranges.give(border, 10);
  EXPECT_EQ(ranges.take(11), std::nullopt);
  ranges.give(border - 20, 10);
  EXPECT_EQ(ranges.take(31), std::nullopt);
  EXPECT_EQ(ranges.take(25), border - 30);
  EXPECT_EQ(ranges.take(6), border);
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
  const SharedBlock block = allocate(bytes);
  ASSERT_TRUE(block);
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

TEST(Segment, HasNoNameThatCouldOutliveTheJob) {
  struct stat status{};
  ASSERT_EQ(fstat(ownSegment(), &status), 0);
  EXPECT_EQ(status.st_nlink, 0U);
}

} // namespace
} // namespace penumbra::runtime
