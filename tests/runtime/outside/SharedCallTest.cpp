// What whole programs cannot show: the hook, and ranks that part ways outside a SharedCall.
#include "runtime/outside/SharedCall.h"

#include "runtime/base/Progress.h"
#include "runtime/base/World.h"
#include "runtime/outside/Outside.h"
#include "runtime/outside/Path.h"
#include "tests/runtime/support/Failures.h"

namespace penumbra::runtime {
namespace {

int ownRank() { return world().rank; }

TEST(SharedCall, RunsTheHookFirstAndLeavesTheErrnoOfRankZero) {
  startSteps();
  static int hookCalls = 0;
  beforeOutsideCall = [] {
    ++hookCalls;
    EXPECT_EQ(once({Call::Query, "within the hook"}, ownRank), ownRank());
  };
  const int callsSeen = once({Call::Effect, "probe"}, [] {
    errno = EDOM + ownRank();
    return hookCalls;
  });
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(callsSeen, 1);
  EXPECT_EQ(hookCalls, 1);
  beforeOutsideCall = nullptr;
}

// Last, since the paths stay apart.
TEST(Path, RanksThatWaitInDifferentPlacesStop) {
  startWatchingPaths();
  notePassed(ownRank());
  EXPECT_FAILURE(waitUntil(nullptr, [] { return false; }), "wait in different places");
  serveWhileWaiting(nullptr);
}

} // namespace
} // namespace penumbra::runtime
