// reduction, bcast, barrier and wait_async through the C interface, over each way that bytes
// travel.
#include "runtime/base/World.h"
#include "runtime/collectives/Async.h"
#include "runtime/collectives/Blocking.h"
#include "runtime/copy/ElementTypes.h"
#include "runtime/startup/Lifetime.h"
#include "tests/runtime/core/Declarations.h"

#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

namespace penumbra::runtime::directives {
namespace {

constexpr Index now = XMPRT_NONE;

enum class Network { SharedMemory, Mpi, InterleavedHosts };

class Collectives : public testing::TestWithParam<Network> {
protected:
  void SetUp() override { use(GetParam()); }
  static void TearDownTestSuite() { use(Network::SharedMemory); }

private:
  static void use(Network network) {
    static Network current = Network::SharedMemory;
    if (std::exchange(current, network) == network)
      return;
    stop();
    setenv("XMP_COLLECTIVES", network == Network::Mpi ? "mpi" : "auto", 1);
    start(MPI_COMM_WORLD);
    if (network != Network::InterleavedHosts || nodeCount() < 3)
      return;
    auto &pretended = const_cast<World &>(world());
    pretended.hostCount = 3;
    pretended.hostOfRank.resize(nodeCount());
    for (int rank = 0; rank < nodeCount(); ++rank)
      pretended.hostOfRank[rank] = rank % 3;
  }
};

INSTANTIATE_TEST_SUITE_P(, Collectives,
                         testing::Values(Network::SharedMemory, Network::Mpi,
                                         Network::InterleavedHosts));

template <typename T>
xmprt_operand scalar(T &value, xmprt_type type) {
  return {"x", nullptr, &value, type, sizeof(T), 0, nullptr, nullptr};
}

template <typename T>
struct Vector {
  Vector(Index size, xmprt_type type) : values(size), size(size), type(type) {}
  xmprt_operand operand(const xmprt_subscript *section = nullptr) {
    return {"v", nullptr, values.data(), type, sizeof(T), 1, &size, section};
  }

  std::vector<T> values;
  Index size;
  xmprt_type type;
};

xmprt_reduced reduced(xmprt_operator kind, const xmprt_operand &value) {
  return {kind, value, 0, nullptr, 0, nullptr};
}

void await(Index id) {
  if (id != now)
    xmprt_wait_async(&site, 1, &id, nullptr);
}

void reduce(const std::vector<xmprt_reduced> &items, const xmprt_ref *on = nullptr,
            Index id = now) {
  xmprt_reduction(&site, static_cast<int>(items.size()), items.data(), on, id);
  await(id);
}

int sumOfRanks() { return nodeCount() * (nodeCount() - 1) / 2; }

template <typename T>
void checkKinds(xmprt_type type, Index id) {
  const auto check = [&](xmprt_operator kind, T (*valueOf)(int), T (*serial)(T, T)) {
    T expected = valueOf(0);
    for (int rank = 1; rank < nodeCount(); ++rank)
      expected = serial(expected, valueOf(rank));
    T value = valueOf(me());
    reduce({reduced(kind, scalar(value, type))}, nullptr, id);
    EXPECT_TRUE(value == expected) << "type " << type << ", kind " << kind;
  };
  const auto small = [](int rank) { return T(rank % 3 + 1); };
  const auto zeroOnOne = [](int rank) { return T(rank == 1 ? 0 : 2); };
  // The largest values of an unsigned type, and negative ones of any other.
  const auto aroundZero = [](int rank) { return T(rank % 4 - 1); };
  check(XMPRT_SUM, small, [](T a, T b) { return T(a + b); });
  check(XMPRT_AND, zeroOnOne, [](T a, T b) { return T(a != T() && b != T()); });
  check(XMPRT_OR, zeroOnOne, [](T a, T b) { return T(a != T() || b != T()); });
  if constexpr (!std::is_same_v<T, bool>)
    check(XMPRT_PRODUCT, small, [](T a, T b) { return T(a * b); });
  if constexpr (!isComplex<T>) {
    check(XMPRT_MAX, aroundZero, [](T a, T b) { return a > b ? a : b; });
    check(XMPRT_MIN, aroundZero, [](T a, T b) { return a < b ? a : b; });
  }
  if constexpr (std::is_integral_v<T>) {
    check(XMPRT_BIT_AND, aroundZero, [](T a, T b) { return T(a & b); });
    check(XMPRT_BIT_OR, small, [](T a, T b) { return T(a | b); });
    check(XMPRT_BIT_XOR, aroundZero, [](T a, T b) { return T(a ^ b); });
  }
}

TEST_P(Collectives, ReducesEveryTypeAndKindAsSerialCodeWould) {
  for (int number = XMPRT_BOOL; number <= XMPRT_LONG_DOUBLE_COMPLEX; ++number) {
    const auto type = static_cast<xmprt_type>(number);
    visitArithmetic(type, [&](auto tag) {
      checkKinds<typename decltype(tag)::Type>(type, GetParam() == Network::Mpi ? -5 : now);
    });
  }
}

TEST_P(Collectives, MaximumIgnoresNanAndAgreesOnZero) {
  double someNan = me() == 0 && nodeCount() > 1 ? NAN : me();
  double zero = me() == nodeCount() - 1 ? 0.0 : -0.0;
  reduce({reduced(XMPRT_MAX, scalar(someNan, XMPRT_DOUBLE)),
          reduced(XMPRT_MAX, scalar(zero, XMPRT_DOUBLE))});
  EXPECT_EQ(someNan, nodeCount() - 1);
  EXPECT_FALSE(std::signbit(zero));
}

TEST_P(Collectives, SumsInOneOrderWhateverTheLengthAndMode) {
  const float mine = std::pow(-3.1F, static_cast<float>(me() * 5 % 7));
  float expected = mine;
  reduce({reduced(XMPRT_SUM, scalar(expected, XMPRT_FLOAT))});
  for (const Index size : {0, 1, 60, 61, 4095, 4099, 30011, 600001})
    for (const Index id : {now, Index{1}}) {
      Vector<float> v(size, XMPRT_FLOAT);
      Vector<int> w(size, XMPRT_INT32);
      char flag = me() == 0 ? 1 : 0;
      std::fill(v.values.begin(), v.values.end(), mine);
      std::iota(w.values.begin(), w.values.end(), me());
      reduce({reduced(XMPRT_OR, scalar(flag, XMPRT_INT8)), reduced(XMPRT_SUM, v.operand()),
              reduced(XMPRT_SUM, w.operand())},
             nullptr, id);
      int wrong = flag != 1;
      for (int i = 0; i < size; ++i)
        wrong += v.values[i] != expected || w.values[i] != i * nodeCount() + sumOfRanks();
      EXPECT_EQ(wrong, 0) << size << " elements, id " << id;
    }
}

TEST_P(Collectives, LocationsComeFromTheRightNode) {
  const int last = nodeCount() - 1;
  const auto winner = [&](xmprt_operator kind, double value, std::array<Index, 2> when, Index id) {
    Vector<int> where(id == now ? 9000 : 3, XMPRT_INT32);
    where.values.back() = me();
    const xmprt_operand location = where.operand();
    reduce({{kind, scalar(value, XMPRT_DOUBLE), 1, &location, 2, when.data()}}, nullptr, id);
    return where.values.back();
  };
  for (const Index id : {now, Index{3}}) {
    EXPECT_EQ(winner(XMPRT_MAX, me() - me() % 2, {}, id), last / 2 * 2)
        << "the lowest node of a tie";
    EXPECT_EQ(winner(XMPRT_MIN, -me(), {}, id), last);
    EXPECT_EQ(winner(XMPRT_FIRST_MAX, 1, {7, -me()}, id), last);
    EXPECT_EQ(winner(XMPRT_LAST_MIN, 1, {-me(), me()}, id), 0);
    EXPECT_EQ(winner(XMPRT_FIRST_MIN, 1, {me() == last ? 9 : XMPRT_NONE, 0}, id), last);
    EXPECT_EQ(winner(XMPRT_LAST_MAX, 1, {me() == last ? -9 : XMPRT_NONE, 0}, id), last);
  }
}

TEST_P(Collectives, BroadcastsFromEveryNode) {
  const NodeArray p({star});
  const Grid t({{1, 2 * nodeCount()}}, {block()}, p);
  for (int root = 0; root < nodeCount(); ++root) {
    Vector<int> v(root % 2 == 0 ? 10 : 300000, XMPRT_INT32);
    std::fill(v.values.begin(), v.values.end(), me());
    std::array<char, 3> record{1, 2, static_cast<char>(me())};
    const xmprt_subscript inner = XMPRT_TRIPLET(1, v.size - 2, 1);
    const std::array variables{scalar(record, XMPRT_OPAQUE), v.operand(&inner)};
    const Index id = root % 3 == 2 ? root : now;
    xmprt_bcast(&site, 2, variables.data(), Ref(t, {XMPRT_INDEX(2 * root + 2)}), nullptr, id);
    await(id);
    EXPECT_EQ(record[2], root);
    EXPECT_EQ(std::count(v.values.begin() + 1, v.values.end() - 1, root), v.size - 2);
    EXPECT_EQ(v.values.front() + v.values.back(), 2 * me());
  }
}

/// Each rank is late at random, so that senders run far ahead and rings and buffers fill up.
TEST_P(Collectives, SurviveRandomDelaysOnOverlappingSets) {
  const NodeArray p({star});
  std::mt19937 shared(7);
  std::mt19937 own(me());
  int wrong = 0;
  for (int round = 0; round < 600; ++round) {
    const int first = static_cast<int>(shared() % nodeCount());
    const int count = 1 + static_cast<int>(shared() % (nodeCount() - first));
    const Ref on(p, {XMPRT_TRIPLET(first, count, 1)});
    Vector<int> v(std::array{1, 60, 61, 9000, 32000}[shared() % (round % 5 + 1)], XMPRT_INT32);
    std::fill(v.values.begin(), v.values.end(), round + me());
    const bool reduces = round / 40 % 2 == 0 && shared() % 2 == 0;
    if (own() % 16 == 0)
      std::this_thread::sleep_for(std::chrono::microseconds(own() % 500));
    const xmprt_operand operand = v.operand();
    if (reduces)
      reduce({reduced(XMPRT_MAX, operand)}, on);
    else
      xmprt_bcast(&site, 1, &operand, nullptr, on, now);
    const bool member = me() >= first && me() < first + count;
    const int source = !member ? me() : reduces ? first + count - 1 : first;
    wrong += std::count(v.values.begin(), v.values.end(), round + source) != v.size;
  }
  EXPECT_EQ(wrong, 0);
}

TEST_P(Collectives, ABarrierWaitsForTheLastNode) {
  int arrivals = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  const int late = nodeCount() - 1;
  if (me() == 0)
    MPI_Irecv(&arrivals, 1, MPI_INT, late, 0, MPI_COMM_WORLD, &request);
  if (me() == late) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const int one = 1;
    MPI_Ssend(&one, 1, MPI_INT, 0, 0, MPI_COMM_WORLD); // needs progress inside rank 0's barrier
  }
  xmprt_barrier(&site, nullptr);
  int complete = 0;
  MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
  EXPECT_TRUE(complete);
}

TEST(Async, NeedsNoHelpFromAPeerInsideMpi) {
  const NodeArray p({star});
  const Ref reversed(p, {XMPRT_TRIPLET(nodeCount() - 1, nodeCount(), -1)});
  int sum = me();
  int token = 0;
  const xmprt_reduced item = reduced(XMPRT_SUM, scalar(sum, XMPRT_INT32));
  // A rank starts only after its predecessor has, and waits only after its successor has waited.
  if (me() > 0)
    MPI_Recv(&token, 1, MPI_INT, me() - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  xmprt_reduction(&site, 1, &item, reversed, INT32_MIN);
  if (me() + 1 < nodeCount()) {
    EXPECT_EQ(xmp_test_async(INT32_MIN), 0);
    MPI_Sendrecv_replace(&token, 1, MPI_INT, me() + 1, 0, me() + 1, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  }
  await(INT32_MIN);
  if (me() > 0)
    MPI_Send(&token, 1, MPI_INT, me() - 1, 0, MPI_COMM_WORLD);
  EXPECT_EQ(sum, sumOfRanks());
}

TEST(Async, IdsAreSharedAndWaitedForInAnyOrder) {
  std::array<int, 3> sums{me(), 2 * me(), 3 * me()};
  for (int i = 0; i < 3; ++i) {
    const xmprt_reduced item = reduced(XMPRT_SUM, scalar(sums[i], XMPRT_INT32));
    xmprt_reduction(&site, 1, &item, nullptr, i % 2);
  }
  await(me() % 2);
  while (!xmp_test_async(1 - me() % 2)) {
  }
  EXPECT_EQ(sums, (std::array{sumOfRanks(), 2 * sumOfRanks(), 3 * sumOfRanks()}));
  EXPECT_EQ(xmp_test_async(77), 1);
  EXPECT_FALSE(anyPending());
}

TEST(Async, LargeSetsGoThroughMpiCollectives) {
  EXPECT_EQ(asyncRouteFor(1000, 8), AsyncRoute::MpiCollective);
  const NodeSet set = NodeSet::strided(nodeCount() - 1, nodeCount(), -1);
  std::vector<std::uint64_t> values(5000, me() == 0 ? ~std::uint64_t{0} : 1);
  int last = me();
  const auto bytes = [](auto *data, std::size_t count) {
    return Bytes{reinterpret_cast<std::byte *>(data), count * sizeof *data};
  };
  Bundle maxima;
  maxima.addReduced(bytes(values.data(), 5000),
                    partFor(&site, "v", XMPRT_MAX, XMPRT_UINT64, 40000));
  Bundle copied;
  copied.place(bytes(&last, 1), copied.reserve(sizeof last));
  addPending(&site, 0, startAllReduce(set, std::move(maxima), AsyncRoute::MpiCollective));
  addPending(&site, 0, startBroadcast(set, 0, std::move(copied), AsyncRoute::MpiCollective));
  await(0);
  EXPECT_EQ(std::count(values.begin(), values.end(), ~std::uint64_t{0}), 5000);
  EXPECT_EQ(last, nodeCount() - 1);
}

TEST(Async, StorageIsNotReusedWhileAnOperationIsPending) {
  struct Switch : Operation {
    bool progress() override { return on; }
    bool on = false;
  };
  const auto operation = std::make_shared<Switch>();
  addPending(&site, 0, operation);
  bool released = false;
  afterPending([&] { released = true; });
  progressPending();
  EXPECT_FALSE(released);
  operation->on = true;
  waitForAll(&site);
  EXPECT_TRUE(released);
}

/// Needs 7 GB a rank; the target `large_collectives` runs it.
TEST(DISABLED_Large, CountsPassTwoGibibytes) {
  Vector<unsigned char> v((Index{1} << 31) + 5, XMPRT_UINT8);
  const auto allAre = [&](int value) {
    return v.values.front() == value && std::memcmp(&v.values[0], &v.values[1], v.size - 1) == 0;
  };
  for (const Index id : {now, Index{0}}) {
    std::memset(v.values.data(), me() + 1, v.size);
    const xmprt_operand operand = v.operand();
    xmprt_bcast(&site, 1, &operand, nullptr, nullptr, id);
    await(id);
    EXPECT_TRUE(allAre(1));
    reduce({reduced(XMPRT_SUM, operand)}, nullptr, id);
    EXPECT_TRUE(allAre(nodeCount()));
  }
}

/// The serial result of `s = 100; loop on ref reduction(+:s) s += 1`, if each member runs one
/// iteration.
int countInLoop(const Ref &on) {
  int sum = 100;
  const xmprt_reduced item = reduced(XMPRT_SUM, scalar(sum, XMPRT_INT32));
  xmprt_begin_loop_reduction(&site, 1, &item, on);
  sum += xmprt_is_member(&site, on);
  xmprt_end_loop_reduction(&site, 1, &item, on);
  return sum;
}

TEST(LoopReduction, CountsTheStartValueOnceInEachSlice) {
  if (nodeCount() != 6)
    GTEST_SKIP();
  const NodeArray p({2, 3});
  const Grid t({{0, 2}, {0, 3}}, {block(), block()}, p);
  EXPECT_EQ(countInLoop(Ref(t, {XMPRT_LOOP, XMPRT_LOOP})), 106);
  EXPECT_EQ(countInLoop(Ref(t, {XMPRT_LOOP, XMPRT_OWN})), 102);
  EXPECT_EQ(countInLoop(Ref(p, {XMPRT_ALL, XMPRT_LOOP})), 103);
  EXPECT_EQ(countInLoop(Ref(t, {XMPRT_INDEX(1), XMPRT_LOOP})), 103);
  EXPECT_EQ(countInLoop(Ref(t, {XMPRT_LOOP, XMPRT_TRIPLET(1, 2, 1)})), 102);

  const NodeArray row({3}, Ref(p, {XMPRT_INDEX(1), XMPRT_ALL}));
  EXPECT_EQ(countInLoop(Ref(row, {XMPRT_LOOP})), 103) << "nodes outside receive the result";
  const NodeArray column({2}, Ref(p, {XMPRT_ALL, XMPRT_OWN}));
  EXPECT_EQ(countInLoop(Ref(column, {XMPRT_LOOP})), 102);
  const Task half{Ref(p, {XMPRT_OWN, XMPRT_ALL})};
  EXPECT_EQ(countInLoop(Ref(t, {XMPRT_LOOP, XMPRT_LOOP})), 103);
  EXPECT_EQ(countInLoop(Ref(t, {XMPRT_LOOP, XMPRT_OWN})), 101);
  xmprt_barrier(&site, Ref(p)); // sibling tasks may meet on a whole node array
}

TEST(Operands, AGlobalArrayMustBeReplicatedOverTheSet) {
  if (nodeCount() != 6)
    GTEST_SKIP();
  const NodeArray p({2, 3});
  const Grid t({{0, 4}, {0, 3}}, {block(), block()}, p);
  const Aligned a({{4, 0, 0}}, t);
  a.data[0] = a.data[1] = me();
  const xmprt_reduced item =
      reduced(XMPRT_SUM, {"a", a, a.data, XMPRT_INT32, sizeof(int), 1, nullptr, nullptr});
  reduce({item}, Ref(p, {XMPRT_OWN, XMPRT_ALL}));
  EXPECT_EQ(a.data[1], me() < 3 ? 3 : 12);
  EXPECT_FAILURE(reduce({item}), "'a' is not replicated");
}

TEST(Operands, MistakesAreReported) {
  const NodeArray p({star});
  Vector<double> v(6, XMPRT_DOUBLE);
  std::complex<double> z;
  EXPECT_FAILURE(reduce({reduced(XMPRT_BIT_OR, v.operand())}), "'|' reduction does not suit");
  EXPECT_FAILURE(reduce({reduced(XMPRT_MAX, scalar(z, XMPRT_DOUBLE_COMPLEX))}), "does not suit");
  EXPECT_FAILURE(reduce({reduced(XMPRT_FIRST_MAX, v.operand())}), "needs location variables");

  const auto bcast = [&](xmprt_subscript section, const xmprt_ref *from, const xmprt_ref *on) {
    const xmprt_operand operand = v.operand(&section);
    xmprt_bcast(&site, 1, &operand, from, on, now);
  };
  EXPECT_FAILURE(bcast(XMPRT_TRIPLET(0, 3, 2), nullptr, nullptr), "not contiguous");
  EXPECT_FAILURE(bcast(XMPRT_TRIPLET(4, 3, 1), nullptr, nullptr),
                 "index 6 in dimension 1 of 'v' is outside");
  if (nodeCount() == 1)
    return;
  EXPECT_FAILURE(bcast(XMPRT_ALL, Ref(p), nullptr), "must be one node, but it is ranks 0, 1");
  EXPECT_FAILURE(bcast(XMPRT_ALL, Ref(p, {XMPRT_INDEX(me() == 0)}), Ref(p, {XMPRT_OWN})),
                 "is outside the set that receives it");
}

} // namespace
} // namespace penumbra::runtime::directives
