#include "runtime/arrays/Binding.h"
#include "runtime/base/World.h"
#include "runtime/tune/Tuner.h"
#include "tests/runtime/gmove/TestArray.h"
#include "tests/runtime/support/Failures.h"
#include "tests/runtime/support/FakeDevice.h"

namespace penumbra::runtime {
namespace {

using Subscripts = std::vector<xmprt_subscript>;

Subscripts subscriptsOf(const RandomSection &section) {
  Subscripts subscripts;
  for (const Triplet &triplet : section.triplets)
    subscripts.push_back(XMPRT_INDEX(triplet.first));
  for (const int d : section.shape) {
    const Triplet &triplet = section.triplets[d];
    subscripts[d] = XMPRT_TRIPLET(triplet.first, triplet.count, triplet.step);
  }
  return subscripts;
}

Indices numbersOf(const RandomSection &section) {
  Indices numbers;
  for (const Indices &element : section.elements()) {
    numbers.push_back(0);
    for (std::size_t d = 0; d < element.size(); ++d)
      numbers.back() = numbers.back() * section.extents[d] + element[d];
  }
  return numbers;
}

/// The serial model.
template <class To, class From>
std::vector<To> assigned(std::vector<To> target, const RandomSection &to,
                         const std::vector<From> &source, const RandomSection &from) {
  const Indices written = numbersOf(to), read = numbersOf(from);
  for (std::size_t k = 0; k < written.size(); ++k)
    target[written[k]] = static_cast<To>(source[read[k % read.size()]]);
  return target;
}

xmprt_operand localOperand(std::vector<int> &values, const Indices &extents,
                           const xmprt_subscript *subscripts) {
  return {"v",
          nullptr,
          values.data(),
          XMPRT_INT32,
          sizeof(int),
          static_cast<int>(extents.size()),
          extents.data(),
          subscripts};
}

/// While it lives, a global array's values are on the device, and its host copy holds none of them.
class MovedToDevice {
public:
  explicit MovedToDevice(const xmprt_operand &operand) {
    const BoundArray array = bind(&testSite, operand);
    host = array.data;
    bytes = array.layout.sectionOf(array.node).size * array.element.size;
    copy = std::memcpy(FakeDevice::map(host, bytes), host, bytes);
    std::memset(host, 1, bytes);
  }
  MovedToDevice(const MovedToDevice &) = delete;
  MovedToDevice &operator=(const MovedToDevice &) = delete;
  ~MovedToDevice() {
    EXPECT_EQ(std::string(static_cast<char *>(host), bytes), std::string(bytes, 1));
    std::memcpy(host, copy, bytes);
    FakeDevice::unmap(host);
  }

private:
  void *host, *copy;
  std::size_t bytes;
};

/// With either side on the device, or both.
void gmoveWithAcc(Random &random, const xmprt_operand &left, const xmprt_operand &right,
                  bool async) {
  const bool isOneArray = left.data == right.data;
  const Index sides = isOneArray ? 3 : random.between(1, 3), id = -5;
  std::optional<MovedToDevice> target, source;
  if ((sides & 1) != 0)
    target.emplace(left);
  if ((sides & 2) != 0 && !isOneArray)
    source.emplace(right);
  xmprt_device_gmove(&testSite, &left, &right, XMPRT_GMOVE_COLLECTIVE, async ? id : XMPRT_NONE,
                     target ? &FakeDevice::table : nullptr,
                     (sides & 2) != 0 ? &FakeDevice::table : nullptr);
  xmprt_wait_async(&testSite, 1, &id, nullptr);
}

void gmove(const xmprt_operand &left, const xmprt_operand &right, bool async = false,
           xmprt_gmove_mode mode = XMPRT_GMOVE_COLLECTIVE) {
  const Index id = -5;
  xmprt_gmove(&testSite, &left, &right, mode, async ? id : XMPRT_NONE);
  xmprt_wait_async(&testSite, 1, &id, nullptr);
}

/// Two sections that conform, or a source that fills.
struct RandomAssignment {
  Indices lengths;
  RandomSection from, to;
  Subscripts right, left;
  std::vector<int> source;
  bool async;

  explicit RandomAssignment(Random &random)
      : lengths(randomExtents(random, random.below(4))),
        from(random, random.oneIn(6) ? Indices{} : lengths), to(random, lengths),
        right(subscriptsOf(from)), left(subscriptsOf(to)), source(counting<int>(from.extents, 1)),
        async(random.oneIn(3)) {}

  template <class T>
  std::vector<T> before() const {
    return counting<T>(to.extents, -100000);
  }
  template <class T>
  std::vector<T> after() const {
    return assigned(before<T>(), to, source, from);
  }
};

template <class T, xmprt_type Type, bool Acc = false>
void checkRedistribution(Random &random) {
  const RandomAssignment move(random);
  const IntArray a("a", random, move.from.extents, move.source);
  const TestArray<T, Type> b("b", random, move.to.extents, move.before<T>());
  if (Acc)
    gmoveWithAcc(random, b.operand(move.left.data()), a.operand(move.right.data()), move.async);
  else
    gmove(b.operand(move.left.data()), a.operand(move.right.data()), move.async);
  EXPECT_TRUE(b.holds(move.after<T>()));
  EXPECT_TRUE(a.holds(move.source));
}

TEST(Gmove, MatchesTheSerialModelBetweenRandomMappings) {
  forSeeds(300, checkRedistribution<int, XMPRT_INT32>);
}

TEST(Gmove, ConvertsBetweenArithmeticTypes) {
  forSeeds(40, checkRedistribution<double, XMPRT_DOUBLE>);
}

TEST(Gmove, ALargeMoveIsRightInEveryCallWhileItIsTuned) {
  forSeeds(6, [](Random &random) {
    const Indices extents{90, 100};
    const IntArray a("a", random, extents, counting<int>(extents, 1));
    const IntArray same("same", random, extents, counting<int>(extents, 0));
    const DoubleArray converted("converted", random, extents, counting<double>(extents, 0));
    for (int call = 0; call < Tuner::mostCalls(2) + 3; ++call) {
      std::vector<int> values = counting<int>(extents, call), gathered(values.size());
      gmove(a.operand(nullptr), localOperand(values, extents, nullptr));
      gmove(same.operand(nullptr), a.operand(nullptr));
      gmove(converted.operand(nullptr), a.operand(nullptr));
      gmove(localOperand(gathered, extents, nullptr), a.operand(nullptr));
      EXPECT_TRUE(same.holds(values));
      EXPECT_TRUE(converted.holds(counting<double>(extents, call)));
      EXPECT_EQ(gathered, values);
    }
  });
}

TEST(Gmove, ATunedMoveSurvivesOverlapAndOneNodeForgettingIt) {
  const Index length = 20000;
  Random random(3);
  std::vector<int> serial = counting<int>({length}, 1), one(1), many(300);
  Random sameMapping = random;
  const IntArray a("a", random, {length}, allRanks(), serial);
  const IntArray b("b", sameMapping, {length}, allRanks(), serial);
  const xmprt_subscript head = XMPRT_TRIPLET(0, length - 1, 1),
                        tail = XMPRT_TRIPLET(1, length - 1, 1);
  for (int call = 0; call < 20; ++call) {
    const bool inPlace = call % 7 == 6;
    std::vector<int> shifted = serial;
    std::copy(serial.begin(), serial.end() - 1, shifted.begin() + 1);
    gmove((inPlace ? a : b).operand(&tail), a.operand(&head));
    EXPECT_TRUE((inPlace ? a : b).holds(shifted));
    if (inPlace)
      serial = shifted;
    for (Index k = 0; call == 10 && world().rank == 0 && k < 300; ++k) {
      const xmprt_subscript element = XMPRT_TRIPLET(k, 1, 1);
      gmove(localOperand(many, {300}, &element), localOperand(one, {1}, nullptr), /*async=*/true);
    }
  }
}

TEST(Gmove, MovesDeviceCopies) {
  forSeeds(150, checkRedistribution<int, XMPRT_INT32, true>);
  forSeeds(40, checkRedistribution<double, XMPRT_DOUBLE, true>);
}

TEST(Gmove, ReadsBeforeItWritesWithinOneArray) {
  forSeeds(100, [](Random &random) {
    const RandomSection to(random, randomExtents(random, 1 + random.below(2)));
    RandomSection from(random, to);
    if (random.oneIn(5)) {
      from.shape.clear();
      for (Triplet &triplet : from.triplets)
        triplet.count = 1;
    }
    const std::vector<int> before = counting<int>(to.extents, 1);
    const IntArray a("a", random, to.extents, before);
    gmove(a.operand(subscriptsOf(to).data()), a.operand(subscriptsOf(from).data()),
          random.oneIn(2));
    EXPECT_TRUE(a.holds(assigned(before, to, before, from)));
    const IntArray b("b", random, to.extents, before);
    gmoveWithAcc(random, b.operand(subscriptsOf(to).data()), b.operand(subscriptsOf(from).data()),
                 random.oneIn(2));
    EXPECT_TRUE(b.holds(assigned(before, to, before, from)));
  });
}

TEST(Gmove, MovesToAndFromLocalData) {
  forSeeds(100, [](Random &random) {
    RandomAssignment move(random);
    const IntArray a("a", random, move.from.extents, move.source);
    const IntArray b("b", random, move.to.extents, move.before<int>());
    Indices toExtents = move.to.extents;
    if (random.oneIn(2))
      toExtents[0] = XMPRT_NONE;
    const xmprt_operand local = localOperand(move.source, move.from.extents, move.right.data());
    for (const xmprt_operand &right : {a.operand(move.right.data()), local}) {
      std::vector<int> result = move.before<int>();
      gmove(localOperand(result, toExtents, move.left.data()), right, move.async);
      EXPECT_EQ(result, move.after<int>());
    }
    gmove(b.operand(move.left.data()), local, move.async);
    EXPECT_TRUE(b.holds(move.after<int>()));
  });
}

TEST(Gmove, InAndOutReachNodesThatDoNotTakePart) {
  forSeeds(150, [](Random &random) {
    const RandomAssignment move(random);
    const bool out = random.oneIn(2);
    const Index first = random.below(world().size);
    const Interval task{first, random.between(first + 1, world().size)};
    const IntArray a("a", random, move.from.extents, randomRanks(random, out ? task : allRanks()),
                     move.source);
    const DoubleArray b("b", random, move.to.extents, randomRanks(random, out ? allRanks() : task),
                        move.before<double>());
    xmprt_barrier(&testSite, nullptr);
    inTask(task, [&] {
      gmove(b.operand(move.left.data()), a.operand(move.right.data()), move.async,
            out ? XMPRT_GMOVE_OUT : XMPRT_GMOVE_IN);
    });
    xmprt_barrier(&testSite, nullptr);
    EXPECT_TRUE(b.holds(move.after<double>()));
  });
}

TEST(Gmove, OmittedLengthsReachTheEndAndZeroLengthsDoNothing) {
  std::vector<int> v{1, 2, 3, 4, 5}, w(3);
  const xmprt_subscript backwards = XMPRT_TRIPLET(4, XMPRT_NONE, -2), none = XMPRT_TRIPLET(9, 0, 1);
  gmove(localOperand(w, {3}, nullptr), localOperand(v, {5}, &backwards));
  gmove(localOperand(w, {3}, &none), localOperand(v, {5}, &none));
  EXPECT_EQ(w, (std::vector<int>{5, 3, 1}));
}

TEST(Gmove, NamesWhatIsWrong) {
  Random random(1);
  std::vector<int> v = counting<int>({8}, 0);
  const IntArray a("a", random, {8}, {0, 1}, v);
  const auto from = [&](xmprt_subscript subscript) {
    gmove(localOperand(v, {4}, nullptr), a.operand(&subscript));
  };
  EXPECT_FAILURE(from(XMPRT_TRIPLET(0, 5, 1)), "section of 'v' is [4], but that of 'a' is [5]");
  EXPECT_FAILURE(from(XMPRT_TRIPLET(2, 4, 2)), "index 8 in dimension 1 of 'a' is outside");
  EXPECT_FAILURE(from(XMPRT_INDEX(-1)), "index -1 in dimension 1 of 'a' is outside");
  EXPECT_FAILURE(from(XMPRT_TRIPLET(0, 4, 0)), "in dimension 1 of 'a' has a step of 0");
  EXPECT_FAILURE(from(XMPRT_TRIPLET(0, -4, 1)), "of 'a' has the negative length -4");
  EXPECT_FAILURE(from(XMPRT_TRIPLET(0, 4, INT64_MAX)), "index 27670116110564327421 in");
  EXPECT_FAILURE(gmove(localOperand(v, {XMPRT_NONE}, nullptr), a.operand(nullptr)),
                 "needs a length");

  const Indices extents{8};
  const xmprt_operand local = localOperand(v, extents, nullptr), global = a.operand(nullptr);
  EXPECT_FAILURE(gmove(local, global, false, XMPRT_GMOVE_OUT), "must be a global array");
  xmprt_operand null = local;
  null.data = nullptr;
  EXPECT_FAILURE(gmove(null, global), "the left side is a null pointer");
  if (world().size > 1)
    inTask({1, 2}, [&] {
      EXPECT_FAILURE(gmove(local, global), "rank 0 owns part of the section of 'a'");
      EXPECT_FAILURE(gmove(global, local, false, XMPRT_GMOVE_IN), "only 'gmove out' allows that");
      EXPECT_FAILURE(gmove(global, global, false, XMPRT_GMOVE_OUT), "only 'gmove in' allows that");
    });
}

} // namespace
} // namespace penumbra::runtime
