#include "runtime/serial/Access.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace penumbra::runtime::serial {
namespace {

Access randomAccess(std::mt19937 &random) {
  const auto pick = [&](Index least, Index most) {
    return std::uniform_int_distribution<Index>(least, most)(random);
  };
  Access access{Access::Kind::Write, true, true, pick(200, 260), pick(1, 4), {}, {}};
  for (int loop = 0; loop < 2; ++loop)
    access.motions[loop] = {{pick(0, 2), pick(1, 4), pick(1, 2)}, 4 * pick(-4, 6)};
  if (pick(0, 1) == 1)
    access.inner.push_back({pick(2, 3), pick(1, 9)});
  return access;
}

/// The bytes that it touches at each ordinal of loop 0.
std::map<Index, std::set<Index>> enumerate(const Access &access) {
  std::map<Index, std::set<Index>> bytes;
  const auto &[outer, inner, unused] = access.motions;
  const Loop within = access.inner.empty() ? Loop{1, 0} : access.inner.front();
  for (Index i = 0; i < outer.ordinals.count; ++i)
    for (Index j = 0; j < inner.ordinals.count; ++j)
      for (Index k = 0; k < within.count * access.size; ++k)
        bytes[outer.ordinals[i]].insert(access.address + i * outer.stride + j * inner.stride +
                                        k / access.size * within.stride + k % access.size);
  return bytes;
}

TEST(Access, DependenceTestMissesNoMeetingAndIsMostlyExact) {
  std::mt19937 random(1);
  int meetings = 0, falseAlarms = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const Access first = randomAccess(random), second = randomAccess(random);
    bool meets = false;
    for (const auto &[earlier, written] : enumerate(first))
      for (const auto &[later, touched] : enumerate(second))
        for (const Index byte : touched)
          meets = meets || (later > earlier && written.count(byte) != 0);
    const bool mayDo = mayMeet(first, second, {Direction::Later});
    ASSERT_TRUE(mayDo || !meets) << "trial " << trial;
    meetings += meets ? 1 : 0;
    falseAlarms += mayDo && !meets ? 1 : 0;
  }
  EXPECT_GT(meetings, 500);
  EXPECT_LT(falseAlarms, meetings / 2);
}

TEST(Access, RunsAreItsBytes) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 500; ++trial) {
    const Access access = randomAccess(random);
    Runs listed, expected;
    ASSERT_TRUE(access.addRuns(listed, /*widestClosed=*/0));
    for (const auto &[ordinal, bytes] : enumerate(access))
      for (const Index byte : bytes)
        expected.push_back({byte, byte + 1});
    normalize(listed);
    normalize(expected);
    ASSERT_TRUE(listed == expected) << "trial " << trial;
  }
}

} // namespace
} // namespace penumbra::runtime::serial
