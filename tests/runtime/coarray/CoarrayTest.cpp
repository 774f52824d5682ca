// The choices for strided sections, and the mistakes that only a run can show. The language itself
// is tried by tests/programs/coarray.
#include "runtime/base/World.h"
#include "runtime/onesided/Striding.h"
#include "tests/runtime/support/Failures.h"
#include "xmp.h"
#include "xmprt/coarrays.h"

namespace penumbra::runtime {
namespace {

TEST(Striding, PairsShapesThatHaveCommonLoops) {
  const Piece piece = pairUp({1, {{2, 100}, {6, 2}}}, {5, {{4, 10}, {3, 1}}}).value();
  EXPECT_EQ(piece, (Piece{{1, {{2, 100}, {2, 6}, {3, 2}}}, {5, {{2, 20}, {2, 10}, {3, 1}}}}));
  EXPECT_FALSE(pairUp({0, {{2, 10}, {3, 1}}}, {0, {{3, 10}, {2, 1}}}));
  EXPECT_TRUE(pairUp({0, {{2, 3}, {3, 1}}}, {0, {{3, 10}, {2, 1}}}));
}

TEST(Striding, ChoosesByTheLengthOfTheRuns) {
  const Region dense{0, {{4096, 1}}}, rows{0, {{4, 2000}, {1024, 1}}}, comb{0, {{4096, 20}}};
  EXPECT_EQ(chooseStriding(dense, dense, 8), Striding::Runs);
  EXPECT_EQ(chooseStriding(dense, rows, 8), Striding::Runs);
  EXPECT_EQ(chooseStriding(dense, rows, 1), Striding::Strided);
  EXPECT_EQ(chooseStriding(comb, comb, 8), Striding::Strided);
  EXPECT_EQ(chooseStriding(comb, rows, 8), Striding::Packed);
  EXPECT_TRUE(isWorthFetchingWhole({0, {{4096, 2}}}, 8));
  EXPECT_FALSE(isWorthFetchingWhole(comb, 8));
}

TEST(Striding, StridedCallsRunAlongTheLongestForwardLoop) {
  const Region box{0, {{90, -10000}, {50, 200}, {25, 4}}};
  Piece piece{box, box};
  EXPECT_EQ(takeLongestLoop(piece).value().source, (Loop{50, 200}));
  EXPECT_EQ(piece.target.loops.size(), 2U);
}

struct alignas(65536) Pages {
  long words[4];
} pages;
xmprt_coarray coarray = XMPRT_COARRAY(pages.words, 0), late = XMPRT_COARRAY(pages.words, 0);
xmprt_coarray *const registered[] = {&coarray, nullptr};
[[maybe_unused]] const bool isRegistered = (xmprt_register_coarrays(registered), true);

TEST(Coarrays, ReferencesAreChecked) {
  long value = 0;
  const auto get = [&](const xmprt_coarray &from, Index image, Index element) {
    xmprt_get(nullptr, &from, image, pages.words + element, &value, 8);
  };
  EXPECT_FAILURE(get(coarray, world().size, 0), "does not exist");
  EXPECT_FAILURE(get(coarray, -1, 0), "image -1 of 'pages.words' does not exist");
  EXPECT_FAILURE(get(coarray, 0, 4), "bytes 32 to 39, of 32");
  EXPECT_FAILURE(get(late, 0, 0), "loaded after XMP had started");

  long local[8] = {};
  const auto transfer = [&](xmprt_sweep there, xmprt_sweep here) {
    const xmprt_side target{"there", &coarray, 0,      pages.words, XMPRT_INT64,
                            8,       1,        &there, nullptr,     0};
    const xmprt_side source{"here", nullptr, 0,     local, XMPRT_INT64,
                            8,      1,       &here, local, sizeof local};
    xmprt_transfer(nullptr, &target, &source);
  };
  EXPECT_FAILURE(transfer({2, 8}, {3, 8}), "2 elements of 'there' on the left, 3 of 'here'");
  EXPECT_FAILURE(transfer({3, 16}, {3, 8}), "outside the coarray");
  EXPECT_FAILURE(transfer({3, 8}, {3, 32}), "elements 0 to 8 in storage order, of 8");
}

TEST(Coarrays, SyncCallsAndLocksAreChecked) {
  const int twice[] = {0, 0};
  EXPECT_FAILURE(xmp_sync_images(-1, twice, nullptr), "-1 images");
  EXPECT_FAILURE(xmp_sync_images(2, twice, nullptr), "named twice");
  EXPECT_FAILURE(xmp_sync_image(world().size, nullptr), "does not exist");

  const auto lock = [] {
    xmprt_lock(nullptr, &coarray, XMPRT_OWN_IMAGE, pages.words, nullptr, nullptr);
  };
  const auto unlock = [](Index image) {
    xmprt_unlock(nullptr, &coarray, image, pages.words, nullptr);
  };
  EXPECT_FAILURE(unlock(XMPRT_OWN_IMAGE), "is not locked");
  lock();
  EXPECT_FAILURE(lock(), "held by this image already");
  xmp_sync_all(nullptr);
  if (world().rank > 0) {
    EXPECT_FAILURE(unlock(0), "held by another image");
  }
  xmp_sync_all(nullptr);
  unlock(XMPRT_OWN_IMAGE);
}

} // namespace
} // namespace penumbra::runtime
