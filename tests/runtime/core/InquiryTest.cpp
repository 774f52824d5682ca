// The library's inquiry functions and communicators, on six ranks.
#include "runtime/base/World.h"
#include "runtime/collectives/Communicators.h"
#include "tests/runtime/core/Declarations.h"

#include <algorithm>
#include <array>

namespace penumbra::runtime::directives {
namespace {

constexpr int failed = XMP_FAILURE;

/// What the function stores, or `failed`.
template <typename Function, typename... Arguments>
int ask(Function function, void *descriptor, Arguments... arguments) {
  int answer = -7;
  return function(descriptor, arguments..., &answer) == 0 ? answer : failed;
}

TEST(Inquiry, NumbersNodeDimensionsFromTheRight) {
  const NodeArray p({2, 3});
  EXPECT_EQ(ask(xmp_desc_kind, p), XMP_DESC_NODES);
  EXPECT_EQ(ask(xmp_nodes_ndims, p), 2);
  EXPECT_EQ(ask(xmp_nodes_size, p, 1), 3);
  EXPECT_EQ(ask(xmp_nodes_index, p, 1), me() % 3 + 1);
  EXPECT_EQ(ask(xmpc_nodes_index, p, 2), me() / 3);
  EXPECT_EQ(ask(xmp_nodes_rank, p), me() + 1);
  EXPECT_EQ(ask(xmp_nodes_attr, p), XMP_ENTIRE_NODES);
  EXPECT_EQ(ask(xmp_nodes_attr, NodeArray({star}, XMPRT_FROM_EXECUTING)), XMP_EXECUTING_NODES);
  EXPECT_EQ(ask(xmp_nodes_size, p, 0), failed);
  EXPECT_EQ(ask(xmp_nodes_size, p, 3), failed);
  EXPECT_EQ(ask(xmp_template_ndims, p), failed);
  EXPECT_EQ(ask(xmp_desc_kind, nullptr), failed);
}

TEST(Inquiry, DescribesASubsetAlsoOutsideIt) {
  const NodeArray p({2, 3});
  const NodeArray q({2}, Ref(p, {XMPRT_INDEX(1), XMPRT_TRIPLET(0, 2, 2)}));
  EXPECT_EQ(ask(xmp_nodes_attr, q), XMP_EQUIVALENCE_NODES);
  EXPECT_EQ(ask(xmp_nodes_size, q, 1), 2);
  EXPECT_EQ(ask(xmp_nodes_index, q, 1), me() == 3 ? 1 : me() == 5 ? 2 : 0);
  xmp_desc_t parent = nullptr;
  std::array<int, 6> bounds{};
  EXPECT_EQ(xmp_nodes_equiv(q, &parent, &bounds[0], &bounds[2], &bounds[4]), 0);
  EXPECT_EQ(parent, p.descriptor);
  EXPECT_EQ(bounds, (std::array{1, 2, 3, 2, 2, 1}));
  EXPECT_LT(xmp_nodes_equiv(p, &parent, &bounds[0], &bounds[2], &bounds[4]), 0);

  void *handle = nullptr;
  EXPECT_EQ(xmp_nodes_comm(q, &handle), 0);
  EXPECT_EQ(*static_cast<MPI_Comm *>(handle) != MPI_COMM_NULL, me() == 3 || me() == 5);
}

TEST(Inquiry, DescribesATemplate) {
  const NodeArray p({2, 3});
  const Grid t({{-2, 10}, {0, 5}, {1, 20}}, {gblock({3, 7}), whole, cyclic(2)}, p);
  EXPECT_EQ(ask(xmp_template_fixed, t), 1);
  EXPECT_EQ(ask(xmp_template_lbound, t, 3), -2);
  EXPECT_EQ(ask(xmp_template_ubound, t, 1), 20);
  EXPECT_EQ(xmp_template_gsize(t, 2), 5);
  EXPECT_EQ(xmp_template_lsize(t, 1), 8);
  EXPECT_EQ(ask(xmp_dist_format, t, 1), XMP_CYCLIC);
  EXPECT_EQ(ask(xmp_dist_format, t, 2), XMP_NOT_DISTRIBUTED);
  EXPECT_EQ(ask(xmp_dist_format, t, 3), XMP_GBLOCK);
  EXPECT_EQ(ask(xmp_dist_blocksize, t, 1), 2);
  EXPECT_EQ(xmp_dist_stride(t, 1), 6);
  EXPECT_EQ(ask(xmp_dist_axis, t, 3), 2);
  EXPECT_EQ(ask(xmp_dist_axis, t, 2), failed);
  std::array<int, 2> map{};
  EXPECT_LT(xmp_dist_gblockmap(t, 1, map.data()), 0);
  EXPECT_EQ(xmp_dist_gblockmap(t, 3, map.data()), 0);
  EXPECT_EQ(map, (std::array{3, 7}));
  xmp_desc_t nodes = nullptr;
  EXPECT_EQ(xmp_dist_nodes(t, &nodes), 0);
  EXPECT_EQ(nodes, p.descriptor);

  std::array<int, 2> loop{};
  xmp_sched_template_index(&loop[0], &loop[1], 0, 7, 1, t, 2);
  EXPECT_EQ(loop, (me() < 3 ? std::array{2, 3} : std::array{0, 6}));
}

TEST(Inquiry, FailsForWhatIsNotKnownOrDoesNotFitAnInt) {
  const NodeArray p({6});
  const Grid later({}, {block()}, p);
  EXPECT_EQ(ask(xmp_template_fixed, later), 0);
  EXPECT_EQ(ask(xmp_template_ubound, later, 1), failed);
  EXPECT_EQ(ask(xmp_dist_format, later, 1), XMP_BLOCK);
  const Aligned pointer({{XMPRT_NONE, 0, 0}}, later, {{2, 1, 0}}, XMPRT_POINTER);
  EXPECT_EQ(ask(xmp_array_ubound, pointer, 1), failed);
  EXPECT_EQ(ask(xmp_array_lshadow, pointer, 1), 2);
  EXPECT_EQ(ask(xmp_template_ubound, Grid({{0, Index{1} << 40}}, {block()}, p), 1), failed);
}

TEST(Inquiry, NumbersArrayDimensionsFromTheLeft) {
  const NodeArray p({2, 3});
  const Grid t({{0, 4}, {0, 12}}, {block(), block()}, p);
  const Aligned a({{10, 1, 2}, {5, XMPRT_COLLAPSED, 0}}, t, {{2, 1, 0}, {0, 0, 0}});
  xmp_desc_t with = nullptr;
  EXPECT_EQ(xmp_align_template(a, &with), 0);
  EXPECT_EQ(with, t.descriptor);
  EXPECT_EQ(ask(xmp_align_axis, a, 1), 1);
  EXPECT_EQ(ask(xmp_align_axis, a, 2), failed);
  EXPECT_EQ(ask(xmp_align_offset, a, 1), 2);
  int offset = -1;
  EXPECT_LT(xmp_align_offset(a, 2, &offset), 0);
  EXPECT_EQ(offset, 0);
  EXPECT_EQ(ask(xmp_align_replicated, a, 1), 0);
  EXPECT_EQ(ask(xmp_align_replicated, a, 2), 1);
  EXPECT_EQ(xmp_align_format(a, 1), 202);
  EXPECT_EQ(xmp_align_format(a, 2), 200);
  EXPECT_EQ(xmp_align_size(a, 1), 4);
  EXPECT_EQ(ask(xmp_array_ndims, a), 2);
  EXPECT_EQ(ask(xmp_array_lbound, a, 1), 0);
  EXPECT_EQ(ask(xmp_array_ubound, a, 1), 9);
  EXPECT_EQ(xmp_array_gsize(a, 2), 5);
  EXPECT_EQ(xmp_array_gcgubound(a, 2) - xmp_array_gcglbound(a, 2), 4);
  EXPECT_EQ(xmp_array_type_size(a), sizeof(int));

  const int first = std::max(me() % 3 * 4 - 2, 0);
  const int owned = me() % 3 == 0 ? 2 : 4;
  std::array<int, 2> pair{};
  xmp_array_lbound_global(a, 1, &pair[0]);
  xmp_array_ubound_global(a, 1, &pair[1]);
  EXPECT_EQ(pair, (std::array{first, first + owned - 1}));
  EXPECT_EQ(xmp_array_lcllbound(a, 1), 2);
  EXPECT_EQ(xmp_array_lclubound(a, 1), owned + 1);
  EXPECT_EQ(ask(xmp_array_lsize, a, 1), owned + 3);
  EXPECT_EQ(ask(xmp_array_ushadow, a, 1), 1);
  EXPECT_EQ(ask(xmp_array_gtol, a, 1, 7), 3) << "the owner's position, on every node";
  EXPECT_EQ(ask(xmp_array_gtol, a, 1, 20), failed);
  EXPECT_EQ(ask(xmp_array_lda, a), 5);
  EXPECT_EQ(xmp_array_lead_dim(a, pair.data()), 0);
  EXPECT_EQ(pair, (std::array{5, 1}));
  pair = {7, 0};
  EXPECT_EQ(xmp_array_owner(a, 2, pair.data(), 1), 3);
  void *address = nullptr;
  EXPECT_EQ(xmp_array_laddr(a, &address), 0);
  EXPECT_EQ(address, a.data);
}

TEST(Inquiry, AFullShadowIsAllThatIsNotOwned) {
  const NodeArray p({6});
  const Grid t({{0, 12}}, {block()}, p);
  const Aligned a({{12, 0, 0}}, t, {{0, 0, XMPRT_FULL}});
  EXPECT_EQ(ask(xmp_array_lshadow, a, 1), 2 * me());
  EXPECT_EQ(ask(xmp_array_ushadow, a, 1), 10 - 2 * me());
  EXPECT_EQ(ask(xmp_array_gtol, a, 1, 7), 7);
}

TEST(Communicators, RanksFollowTheTask) {
  const NodeArray p({2, 3});
  const Task column{Ref(p, {XMPRT_TRIPLET(1, 2, -1), XMPRT_OWN})};
  const MPI_Comm communicator = xmp_get_mpi_comm();
  int rank = -1;
  MPI_Comm_rank(communicator, &rank);
  EXPECT_EQ(rank, 1 - me() / 3);
  EXPECT_EQ(rank, xmpc_node_num());
  EXPECT_EQ(xmp_get_mpi_comm(), communicator);
  EXPECT_NE(communicatorOf(executingSet())->get(), communicator);
}

TEST(Communicators, AreStillFormedWhenOneMembersCacheIsFull) {
  // Each ordering is a set of its own. These fill rank 0's cache, and not that of rank 5.
  std::vector<NodeSet> sets;
  std::vector<int> order{0, 1, 2, 3, 4};
  do
    sets.insert(sets.end(), {NodeSet(order), NodeSet({order.begin(), order.begin() + 3})});
  while (std::next_permutation(order.begin(), order.end()));
  sets.insert(sets.end(), 2, NodeSet({5, 0}));
  for (const NodeSet &set : sets) {
    if (!set.contains(me()))
      continue;
    int rank = -1;
    MPI_Comm_rank(*communicatorOf(set), &rank);
    EXPECT_EQ(rank, set.positionOf(me()));
  }
  if (me() == 0 || me() == 5)
    EXPECT_EQ(communicatorOf(NodeSet({5, 0})).use_count(), 1);
}

} // namespace
} // namespace penumbra::runtime::directives
