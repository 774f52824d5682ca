// Every method and option against the serial model, over many shapes and orders of events.
#include "runtime/base/World.h"
#include "runtime/tune/Tuner.h"
#include "tests/runtime/reflect/HaloFixture.h"
#include "tests/runtime/support/Failures.h"
#include "tests/runtime/support/FakeDevice.h"

#include <chrono>
#include <deque>
#include <map>
#include <random>
#include <thread>

namespace penumbra::runtime {
namespace {

constexpr auto block = XMPRT_BLOCK, whole = XMPRT_WHOLE;
constexpr xmprt_width none{0, 0, 0}, one{1, 1, 0}, two{2, 2, 0}, all{0, 0, XMPRT_FULL};
constexpr xmprt_width oneRound{1, 1, periodic}, twoRound{2, 2, periodic};

const Shape torus{"torus", {{7, block, one, oneRound}, {6, block, one, oneRound}}};
const Shape ring{"ring", {{13, block, two, twoRound}}};
const Shape longFaces{"long faces", {{6, block, one, oneRound}, {2100, whole, none, none}}};

const std::vector<Shape> shapes{
    torus,
    ring,
    {"open ends", {{9, block, two, two}, {5, block, one, one}}},
    {"orthogonal", {{7, block, two, twoRound}, {6, block, one, one}}, XMPRT_ORTHOGONAL},
    {"one-sided", {{12, block, {2, 1, 0}, {2, 0, 0}}}},
    {"partial widths", {{8, block, two, {0, 1, periodic}}, {7, block, two, {1, 2, 0}}}},
    {"width 0 carries the sender's shadow", {{6, block, one, oneRound}, {6, block, one, none}}},
    {"empty blocks", {{2, block, one, oneRound}, {1, block, one, oneRound}}},
    {"wider than a block", {{5, block, {7, 3, 0}, {7, 3, periodic}}, {3, block, two, two}}},
    {"three dimensions",
     {{4, block, one, oneRound}, {3, block, one, one}, {4, block, one, oneRound}}},
    {"undistributed and periodic", {{6, block, one, one}, {3, whole, two, twoRound}}},
    {"full shadow", {{7, XMPRT_CYCLIC, all, all}, {5, block, one, oneRound}}},
    {"replicas", {{8, block, one, oneRound}}, 0, sizeof(double), /*replicated=*/true},
    {"bytes", {{5, block, one, oneRound}, {7, block, one, oneRound}}, 0, 1},
    {"structs", {{6, block, one, one}, {4, block, two, twoRound}}, 0, 20},
};

/// Enough calls to use both slots of a channel twice.
constexpr int steadyCalls = 4;

class RandomDelay {
public:
  void operator()() {
    if (random() % 4 == 0)
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 150));
  }

private:
  std::minstd_rand random{static_cast<unsigned>(world().rank) + 1};
};

void expectReflects(xmprt_site *site, TestArray &array, int calls, xmprt_index async = XMPRT_NONE) {
  for (int call = 0; call < calls; ++call) {
    array.fill(call);
    reflect(site, {&array}, async);
    if (async != XMPRT_NONE)
      waitAsync(async);
    EXPECT_TRUE(array.isReflected()) << "call " << call;
  }
}

using Exchange = OnHostAndDevice;
INSTANTIATE_TEST_SUITE_P(, Exchange, testing::Bool(),
                         [](const auto &info) { return info.param ? "Device" : "Host"; });

TEST_P(Exchange, FillsExactlyTheSelectedCells) {
  forEachSetting([] {
    for (const Shape &shape : shapes) {
      TestArray array(shape);
      expectReflects(newSite(), array, 2);
    }
  });
}

TEST_P(Exchange, AsynchronousCallsDoTheSame) {
  forEachProtocol([] {
    for (const Shape &shape : shapes) {
      TestArray array(shape);
      expectReflects(newSite(), array, 3, /*async=*/-7);
    }
  });
}

TEST_P(Exchange, SendsLongFaces) {
  TestArray array(longFaces);
  forEachProtocol([&] { expectReflects(newSite(), array, 1); });
  useSettings("pack", "in_place=on");
  expectReflects(newSite(), array, 2);
  useSettings("pack", "in_place=off,messages=split");
  TestArray second(longFaces), third(longFaces), fourth(longFaces);
  for (TestArray *each : {&array, &second, &third, &fourth})
    each->fill(each == &second ? 1 : 0);
  reflect(newSite(), {&array, &second, &third, &fourth});
  for (const TestArray *each : {&array, &second, &third, &fourth})
    EXPECT_TRUE(each->isReflected());
  useSettings("shared", "copy=mailbox,stores=streaming");
  expectReflects(newSite(), array, steadyCalls);
  expectReflects(newSite(), array, steadyCalls, /*async=*/1);
}

TEST_P(Exchange, JoinsArraysOfDifferentMappingsAndTypes) {
  Shape other{"other", {{4, block, two, oneRound}, {9, whole, one, oneRound}}, 0, 3};
  TestArray a(torus), b(other), c(torus);
  forEachSetting([&] {
    int salt = 0;
    for (TestArray *array : {&a, &b, &c})
      array->fill(++salt);
    reflect(newSite(), {&a, &b, &c});
    for (const TestArray *array : {&a, &b, &c})
      EXPECT_TRUE(array->isReflected());
  });
}

TEST_P(Exchange, ReduceShadowGivesTheSameBitsInEveryMethod) {
  static std::map<std::string, std::string> firstResult; // also on the host and the device
  forEachProtocol([&] {
    for (const Shape &shape : shapes)
      for (const xmprt_index async : {XMPRT_NONE, xmprt_index{3}}) {
        if (shape.elementSize != sizeof(double))
          continue;
        TestArray array(shape);
        array.fill(0);
        reduceShadow(newSite(), array, async);
        waitAsync(3);
        EXPECT_TRUE(array.isReduced());
        EXPECT_TRUE(firstResult.emplace(shape.name, array.bytes()).first->second == array.bytes())
            << shape.name;
      }
  });
}

TEST_P(Exchange, FollowsRotatingBuffersOfWhichSomeArePlain) {
  const auto plainIf = [](bool plain) {
    return plain ? TestArray::Memory::PlainBuffer : TestArray::Memory::Runtime;
  };
  TestArray a(torus), b(torus, plainIf(world().rank % 2 == 1)), c(torus), d(torus, plainIf(true));
  forEachProtocol([&] {
    xmprt_site *site = newSite();
    for (int turn = 0; turn < 2; ++turn)
      for (TestArray *array : {&a, &b, &c, &d})
        expectReflects(site, *array, 1 + turn);
  });
}

TEST_P(Exchange, SurvivesRandomDelays) {
  TestArray a(torus), b(shapes[4]);
  RandomDelay delay;
  forEachProtocol([&] {
    xmprt_site *blocking = newSite(), *oneSided = newSite();
    for (int call = 0; call < 40; ++call) {
      a.fill(call);
      b.fill(call);
      delay();
      reflect(oneSided, {&b}, 1);
      delay();
      reflect(blocking, {&a});
      delay();
      EXPECT_TRUE(a.isReflected());
      waitAsync(1);
      EXPECT_TRUE(b.isReflected());
    }
  });
}

TEST_P(Exchange, RanksMayWaitInOppositeOrders) {
  TestArray a(torus), b(torus);
  RandomDelay delay;
  forEachProtocol([&] {
    for (const bool sameSite : {false, true}) {
      xmprt_site *first = newSite(), *second = sameSite ? first : newSite();
      for (int call = 0; call < 2 * steadyCalls; ++call) {
        a.fill(call);
        b.fill(-call);
        reflect(first, {&a}, 0);
        delay();
        reflect(second, {&b}, 1);
        for (const int id : {world().rank % 2, 1 - world().rank % 2}) {
          waitAsync(id);
          EXPECT_TRUE((id == 0 ? a : b).isReflected());
          delay();
        }
      }
    }
  });
}

TEST_P(Exchange, OneDirectiveMayBePendingManyTimes) {
  const int count = world().size == 2 ? 1000 : 50;
  std::deque<TestArray> arrays;
  for (int id = 0; id < count; ++id)
    arrays.emplace_back(ring);
  forEachProtocol([&] {
    xmprt_site *site = newSite();
    for (int id = 0; id < count; ++id) {
      arrays[id].fill(id);
      reflect(site, {&arrays[id]}, id);
    }
    for (int k = 0; k < count; ++k) {
      const int id = world().rank % 2 == 0 ? k : count - 1 - k;
      waitAsync(id);
      EXPECT_TRUE(arrays[id].isReflected());
    }
    expectReflects(site, arrays[0], steadyCalls, 0);
  });
}

/// Passes a token up the ranks, with `action` between its arrival and its departure.
template <typename Action>
void inRankOrder(Action action) {
  if (world().rank > 0)
    MPI_Recv(nullptr, 0, MPI_BYTE, world().rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  action();
  if (world().rank + 1 < world().size)
    MPI_Send(nullptr, 0, MPI_BYTE, world().rank + 1, 0, MPI_COMM_WORLD);
}

TEST_P(Exchange, NeedsNoHelpFromAPeerInItsOwnReceive) {
  TestArray small(torus), large(longFaces);
  forEachProtocol([&] {
    for (const auto &[array, calls] : {std::pair(&small, Tuner::mostCalls(3)), {&large, 2}}) {
      xmprt_site *site = newSite();
      for (int call = 0; call < calls; ++call) {
        array->fill(call);
        inRankOrder([&, array = array] { reflect(site, {array}, 1); });
        inRankOrder([] { waitAsync(1); });
        EXPECT_TRUE(array->isReflected());
      }
    }
  });
}

TEST_P(Exchange, StaysRightWhileTheTunerSwitches) {
  for (const char *method : {"", "pack", "rdma", "shared"}) {
    useSettings(method);
    for (const Shape &shape :
         {shapes[7],
          Shape{"wide",
                {{9, block, one, oneRound}, {8, block, one, oneRound}, {32, whole, none, none}}}}) {
      TestArray array(shape);
      expectReflects(newSite(), array, Tuner::mostCalls(8) + 2);
    }
  }
}

TEST_P(Exchange, WidthsMayVaryBeyondTheCache) {
  TestArray array({"varying", {{20, block, {6, 6, 0}, none}}});
  forEachProtocol([&] {
    xmprt_site *site = newSite();
    for (int call = 0; call < 55; ++call) {
      array.shape.axes[0].width = {call % 7, call / 7 % 7, periodic};
      expectReflects(site, array, 1);
    }
  });
}

/// The nodes [first, first + count) as the executing set, for a scope.
class Task {
public:
  Task(int first, int count) {
    const xmprt_index all = XMPRT_NONE;
    nodes = xmprt_declare_nodes(site, "all", 1, &all, XMPRT_FROM_ENTIRE, nullptr);
    const xmprt_subscript range = XMPRT_TRIPLET(first, count, 1);
    const xmprt_ref on{nodes, nullptr, XMPRT_SQUARE, &range};
    entered = xmprt_enter_task(site, &on);
  }
  Task(const Task &) = delete;
  Task &operator=(const Task &) = delete;
  ~Task() {
    xmprt_leave_task(&entered);
    xmprt_release_nodes(&nodes);
  }

  int entered;

private:
  xmprt_site *site = newSite();
  xmprt_nodes *nodes;
};

TEST_P(Exchange, SiblingTasksRunOneDirectiveAtTheirOwnPace) {
  if (world().size == 1)
    GTEST_SKIP() << "needs two tasks";
  forEachProtocol([] {
    xmprt_site *blocking = newSite(), *async = newSite();
    for (const int border : {1, world().size / 2, 1}) {
      const bool low = world().rank < border;
      const Task task(low ? 0 : border, low ? border : world().size - border);
      TestArray array(ring);
      expectReflects(blocking, array, low ? 3 : 11);
      expectReflects(async, array, low ? 11 : 2, 5);
    }
  });
}

TEST_P(Exchange, ATaskNeedsOnlyTheOwnersOfItsShadows) {
  if (world().size == 1)
    GTEST_SKIP() << "needs a node outside the task";
  TestArray downward({"downward", {{12, block, one, {1, 0, 0}}}});
  forEachProtocol([&] {
    if (const Task task(0, world().size - 1); task.entered)
      expectReflects(newSite(), downward, steadyCalls);
  });
  if (const Task task(1, 1); task.entered)
    EXPECT_FAILURE(reflect(newSite(), {&downward}),
                   "reflect of 'u': the shadow mirrors elements of rank 0, which is outside");
}

TEST_P(Exchange, RefusesWidthsThatTheShadowCannotHold) {
  const auto tryWidth = [](xmprt_width shadow, xmprt_width width) {
    const TestArray array({"", {{12, block, shadow, width}}});
    reflect(newSite(), {&array});
  };
  EXPECT_FAILURE(tryWidth(two, {1, 3, 0}),
                 "reflect of 'u': width 3 in dimension 1 exceeds the shadow, which is 2");
  EXPECT_FAILURE(tryWidth(two, {-1, 0, 0}), "'u': width -1 in dimension 1 is negative");
  EXPECT_FAILURE(tryWidth(all, oneRound), "'u': dimension 1 has a full shadow, which cannot be");
  const TestArray structs(shapes.back());
  const xmprt_field field = structs.field();
  EXPECT_FAILURE(xmprt_reduce_shadow(newSite(), 1, &field, nullptr, 0, XMPRT_NONE),
                 "reduce_shadow of 'u': its elements are not numbers");
}

class DeviceExchange : public testing::Test {
protected:
  void SetUp() override { OnHostAndDevice::isOnDevice = true; }
  void TearDown() override { OnHostAndDevice::isOnDevice = false; }
};

TEST_F(DeviceExchange, MovesOnlyTheHaloInTwoLaunches) {
  constexpr Index rows = 60, columns = 7;
  const Shape slabs{"slabs", {{rows, block, two, twoRound}, {columns, whole, one, oneRound}}};
  Shape bytes = slabs;
  bytes.elementSize = 1;
  TestArray a(slabs), b(slabs), c(bytes);
  // Rows go to the neighbours. Columns wrap around on the device, as does everything on one node.
  const int others = world().size > 1 ? 1 : 0;
  const Index halo = 4 * (columns + 2) * (sizeof(double) + 1) * others;
  forEachSetting([&] {
    xmprt_site *site = newSite();
    for (int call = 0; call < 6; ++call) {
      TestArray &swapped = call % 2 == 0 ? a : b;
      swapped.fill(3 * call);
      c.fill(0);
      FakeDevice::counts = {};
      reflect(site, {&swapped, &c});
      EXPECT_TRUE(swapped.isReflected() && c.isReflected());
      const FakeDevice::Counts &counts = FakeDevice::counts;
      EXPECT_EQ(std::tuple(counts.launches, counts.downloads, counts.bytesDown),
                std::tuple(1 + others, others, halo));
      if (call >= 2) { // by now the lists of boxes for both buffers are on the device
        EXPECT_EQ(std::tuple(counts.uploads, counts.bytesUp), std::tuple(others, halo));
      }
    }
  });
}

TEST_F(DeviceExchange, FollowsTheProgramToAnotherDevice) {
  TestArray array(torus);
  xmprt_site *site = newSite();
  for (const int number : {0, 1, 0}) {
    FakeDevice::number = number;
    expectReflects(site, array, 2);
  }
}

TEST_F(DeviceExchange, NamesAnArrayThatIsAbsent) {
  const TestArray array(ring);
  FakeDevice::unmap(const_cast<void *>(array.field().data));
  if (world().size <= 4) { // every node owns some of it
    EXPECT_FAILURE(reflect(newSite(), {&array}), "'u' is not present on the device");
  }
}

} // namespace
} // namespace penumbra::runtime
