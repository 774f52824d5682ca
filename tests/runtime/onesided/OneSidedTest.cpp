#include "runtime/base/World.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/memory/SharedBlock.h"
#include "runtime/onesided/Directory.h"

#include <gtest/gtest.h>
#include <numeric>

namespace penumbra::runtime {
namespace {

int nextRank() { return (world().rank + 1) % world().size; }
int previousRank() { return (world().rank + world().size - 1) % world().size; }
void meet() { barrier(nullptr, world().entire); }

TEST(OneSided, PutsGetsAndSignalsReachPublishedStorage) {
  ASSERT_TRUE(oneSided()) << whyNoOneSided();
  OneSided &layer = *oneSided();
  const SharedBlock block = allocatePrivateBlock(16 * sizeof(Flag));
  auto *words = reinterpret_cast<Flag *>(block->data);
  std::iota(words, words + 8, 100 * world().rank);
  publishStorage(42, words);
  meet();
  const RemoteAddress remote = findRemoteStorage(nextRank(), 42).value();

  std::array<Flag, 4> fetched{};
  const Piece oddWordsBackwards{{7, {{4, -2}}}, {0, {{4, 1}}}};
  layer.compile({oddWordsBackwards}, sizeof(Flag))->get(fetched.data(), nextRank(), remote);
  layer.put(nextRank(), remote + 8 * sizeof(Flag), words, 2 * sizeof(Flag));
  layer.flush(nextRank());
  layer.signal(nextRank(), remote + 15 * sizeof(Flag), 1);
  const Flag base = 100 * nextRank();
  EXPECT_EQ(fetched, (std::array{base + 7, base + 5, base + 3, base + 1}));

  waitUntil(nullptr, [&] { return __atomic_load_n(&words[15], __ATOMIC_ACQUIRE) == 1; });
  layer.synchronize();
  EXPECT_EQ(words[9], Flag(100 * previousRank() + 1));
  meet();
  withdrawStorage(42, words);
  EXPECT_EQ(layer.expose(&fetched), std::nullopt);
}

TEST(Directory, KeepsCollidingKeysApartAndRestoresHiddenMeanings) {
  const SharedBlock block = allocatePrivateBlock(100);
  const auto keyOf = [](int k) { return std::uint64_t{61} * k; }; // all in one bucket
  for (int k = 0; k < 40; ++k)
    publishStorage(keyOf(k), block->data + k);
  publishStorage(keyOf(1), block->data + 90);
  publishStorage(keyOf(2), block->data + 91);
  withdrawStorage(keyOf(2), block->data + 91);
  withdrawStorage(keyOf(3), block->data + 3);
  meet();
  const RemoteAddress base = findRemoteStorage(nextRank(), keyOf(0)).value();
  EXPECT_EQ(findRemoteStorage(nextRank(), keyOf(1)), base + 90);
  EXPECT_EQ(findRemoteStorage(nextRank(), keyOf(2)), base + 2);
  EXPECT_EQ(findRemoteStorage(nextRank(), keyOf(3)), std::nullopt);
  EXPECT_EQ(findRemoteStorage(nextRank(), keyOf(39)), base + 39);
  meet();
}

} // namespace
} // namespace penumbra::runtime
