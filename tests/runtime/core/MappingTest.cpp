// Node arrays, references, templates and arrays, through the C interface, on six ranks.
#include "runtime/arrays/ArrayStorage.h"
#include "runtime/arrays/Binding.h"
#include "runtime/arrays/Reference.h"
#include "runtime/base/Startup.h"
#include "tests/runtime/core/Declarations.h"
#include "tests/runtime/support/Setting.h"

#include <numeric>

namespace penumbra::runtime::directives {
namespace {

using Ranks = std::vector<int>;

constexpr Index none = XMPRT_NONE;

Ranks ranksOf(const Ref &ref) { return Selection(&site, ref.ref).ranks().ranks(); }

Ranks shapeOf(xmprt_nodes *nodes) {
  const NodeGrid &grid = static_cast<Nodes *>(nodes)->grid;
  return {grid.sizes.begin(), grid.sizes.begin() + grid.rank};
}

TEST(Nodes, InfersStars) {
  EXPECT_EQ(shapeOf(NodeArray({star, star})), (Ranks{3, 2}));
  EXPECT_EQ(shapeOf(NodeArray({star, 3})), (Ranks{2, 3}));
  const Setting fastest("XMP_NODE_SIZE0", "3");
  EXPECT_EQ(shapeOf(NodeArray({star, star})), (Ranks{2, 3}));
  EXPECT_EQ(shapeOf(NodeArray({star, 2})), (Ranks{3, 2}));
  EXPECT_EQ(shapeOf(NodeArray({star}, XMPRT_FROM_EXECUTING)), Ranks{6});
}

TEST(Nodes, TakeTheirSettingsFromRankZero) {
  const Setting differing("XMP_NODE_SIZE0", world().rank == 0 ? "1" : world().rank < 3 ? "6" : "");
  EXPECT_EQ(shapeOf(NodeArray({star, star})), (Ranks{6, 1}));
  const Setting elsewhere("XMP_PLACEMENT", world().rank == 0 ? "" : "blocked");
  EXPECT_FALSE(textSetting("XMP_PLACEMENT"));
}

TEST(Nodes, SaysWhichRankCountWouldFit) {
  EXPECT_FAILURE(NodeArray({2, 2}), "p[2][2] needs 4 nodes, but the job has 6; run it with -n 4");
  EXPECT_FAILURE(NodeArray({star, 4}),
                 "a multiple of 4 nodes, but the job has 6; run it with -n 4 or 8");
  EXPECT_FAILURE(NodeArray({0, star}), "the size 0, which is less than 1");
  EXPECT_FAILURE(NodeArray({Index{1} << 40, Index{1} << 40}), "overflows");
  const NodeArray p({6});
  EXPECT_FAILURE(NodeArray({3}, Ref(p, {XMPRT_TRIPLET(0, 2, 1)})), "but is defined from 2");
  EXPECT_FAILURE(NodeArray({star}, Ref(p, {XMPRT_TRIPLET(0, 0, 1)})), "no nodes");
  const Setting fastest("XMP_NODE_SIZE0", "4");
  EXPECT_FAILURE(NodeArray({star, star}), "p[*][4] with XMP_NODE_SIZE0=4 needs a multiple of 4");
  const Setting slowest("XMP_NODE_SIZE1", "two");
  EXPECT_FAILURE(NodeArray({star, star}), "XMP_NODE_SIZE1 is 'two'");
}

TEST(Reference, SelectsNodesInElementOrder) {
  const NodeArray p({2, 3});
  EXPECT_EQ(ranksOf(Ref(p)), (Ranks{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(ranksOf(Ref(p, {}, XMPRT_ROUND)), (Ranks{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(ranksOf(Ref(p, {XMPRT_ALL, XMPRT_INDEX(1)})), (Ranks{1, 4}));
  EXPECT_EQ(ranksOf(Ref(p, {XMPRT_ALL, XMPRT_TRIPLET(1, none, 1)})), (Ranks{1, 2, 4, 5}));
  EXPECT_EQ(ranksOf(Ref(p, {XMPRT_ALL, XMPRT_TRIPLET(2, 2, -2)})), (Ranks{2, 0, 5, 3}));
  EXPECT_EQ(ranksOf(Ref(p, {XMPRT_INDEX(2), XMPRT_TRIPLET(2, 3, 1)}, XMPRT_ROUND)), (Ranks{4, 5}));
  EXPECT_EQ(ranksOf(Ref(p, {XMPRT_INDEX(1), XMPRT_TRIPLET(3, 2, 1)}, XMPRT_ROUND)), Ranks{});
  EXPECT_EQ(ranksOf(Ref(p, {XMPRT_ALL, XMPRT_OWN})), (Ranks{me() % 3, me() % 3 + 3}));
  EXPECT_EQ(ranksOf(Ref(p, {XMPRT_INDEX(0), XMPRT_TRIPLET(0, 3, 2)})), (Ranks{0, 2})) << "overrun";
}

TEST(Reference, SelectsTheOwnersOfTemplateElements) {
  const NodeArray p({6});
  const Grid blocks({{1, 9}, {0, 4}}, {block(), whole}, p);
  EXPECT_EQ(ranksOf(Ref(blocks)), (Ranks{0, 1, 2, 3, 4}));
  EXPECT_EQ(ranksOf(Ref(blocks, {XMPRT_INDEX(3), XMPRT_INDEX(0)}, XMPRT_ROUND)), Ranks{1});
  EXPECT_EQ(ranksOf(Ref(blocks, {XMPRT_TRIPLET(9, 3, -4), XMPRT_ALL})), (Ranks{0, 2, 4}));
  EXPECT_EQ(ranksOf(Ref(blocks, {XMPRT_ALL, XMPRT_TRIPLET(0, 0, 1)})), Ranks{});
  const Grid cards({{0, 100}}, {cyclic(2)}, p);
  EXPECT_EQ(ranksOf(Ref(cards, {XMPRT_TRIPLET(11, 2, 1)})), (Ranks{0, 5}));
}

TEST(Reference, RejectsBadSubscripts) {
  const NodeArray p({6});
  EXPECT_FAILURE(ranksOf(Ref(p, {XMPRT_INDEX(6)})), "index 6 of 'p' is outside its bounds 0 to 5");
  EXPECT_FAILURE(ranksOf(Ref(p, {XMPRT_INDEX(0)}, XMPRT_ROUND)), "bounds 1 to 6");
  EXPECT_FAILURE(ranksOf(Ref(p, {XMPRT_TRIPLET(3, 4, 1)})), "index 6 of 'p'");
  EXPECT_FAILURE(ranksOf(Ref(p, {XMPRT_TRIPLET(0, 2, 0)})), "step of 0");
  EXPECT_FAILURE(ranksOf(Ref(p, {XMPRT_TRIPLET(0, -1, 1)})), "negative length -1");
  EXPECT_FAILURE(ranksOf(Ref(Grid({{0, 4}}, {block()}, nullptr))), "'t' is not distributed");
  EXPECT_FAILURE(ranksOf(Ref(Grid({}, {block()}, p))), "'t' is not fixed");
}

TEST(Task, NarrowsAndRestoresTheExecutingSet) {
  const NodeArray p({6});
  if (const Task odd{Ref(p, {XMPRT_TRIPLET(1, 3, 2)})}) {
    EXPECT_EQ(xmp_num_nodes(), 3);
    EXPECT_EQ(xmpc_node_num(), me() / 2);
    EXPECT_EQ(shapeOf(NodeArray({star})), Ranks{6});
    const NodeArray here({star}, XMPRT_FROM_EXECUTING);
    EXPECT_EQ(bool(Task(Ref(here, {XMPRT_INDEX(2)}))), me() == 5);
    EXPECT_FAILURE(Task(Ref(p, {XMPRT_INDEX(0)})), "rank 0, which is outside the executing set");
    EXPECT_EQ(xmprt_is_member(&site, Ref(p, {XMPRT_TRIPLET(0, 2, 1)})), me() == 1);
  }
  EXPECT_EQ(xmp_node_num(), me() + 1);
}

TEST(Nodes, AStarAfterEqualsGivesEachNodeItsSlice) {
  const NodeArray p({2, 3});
  const NodeArray column({star}, Ref(p, {XMPRT_ALL, XMPRT_OWN}));
  EXPECT_EQ(ranksOf(Ref(column)), (Ranks{me() % 3, me() % 3 + 3}));
  const Grid t({{0, 4}}, {block()}, column);
  const Aligned a({{4, 0, 0}}, t);
  const BoundArray bound = bind(&site, xmprt_field{a, a.data});
  EXPECT_EQ(bound.slices, (std::vector{NodeSet({0, 3}), NodeSet({1, 4}), NodeSet({2, 5})}));
  EXPECT_EQ(bound.node, me() / 3);
}

TEST(Template, RejectsBadDistributions) {
  const NodeArray p({6});
  EXPECT_FAILURE(Grid({{0, -2}}, {block()}, p), "negative size -2");
  EXPECT_FAILURE(Grid({{INT64_MAX, 2}}, {block()}, p), "overflows");
  EXPECT_FAILURE(Grid({{0, 8}}, {whole}, p), "distributed in 0 dimensions");
  EXPECT_FAILURE(Grid({}, {cyclic(0)}, p), "block width 0");
  EXPECT_FAILURE(Grid({{0, 13}}, {block(2)}, p), "template 't': ");
  EXPECT_FAILURE(Grid({{0, 8}}, {gblock({4, 4})}, p), "has 2 entries for 6 nodes");
  EXPECT_FAILURE(Grid({{0, 8}}, {gblock({1, 1, 1, 1, 1, 1})}, p), "template 't': ");
  EXPECT_FAILURE(Grid({{0, 8}}, {gblock({9, -1, 0, 0, 0, 0})}, p), "-1");
  const Grid t({{0, 8}}, {block()}, p);
  const xmprt_format format = block();
  EXPECT_FAILURE(xmprt_distribute(&site, t, &format, p), "already distributed");
}

TEST(Template, FixNeedsExactlyWhatWasDeferred) {
  const NodeArray p({6});
  const Grid t({}, {deferredMap}, p);
  const std::vector<int> sizes{0, 5, 1, 1, 1, 2, 99};
  const xmprt_format map = gblock(sizes);
  const xmprt_format other = block();
  const xmprt_bounds bounds{0, 10};
  const xmprt_bounds longer{0, 11};
  EXPECT_FAILURE(xmprt_fix_template(&site, t, nullptr, nullptr), "deferred shape");
  EXPECT_FAILURE(xmprt_fix_template(&site, t, nullptr, &bounds), "deferred gblock map");
  EXPECT_FAILURE(xmprt_fix_template(&site, t, &other, &bounds), "formats differ");
  EXPECT_FAILURE(xmprt_fix_template(&site, t, &map, &longer), "shape differs");
  xmprt_fix_template(&site, t, &map, &bounds);
  EXPECT_EQ(t->axes[0].own_end - t->axes[0].own_first, sizes[me()]);
  EXPECT_FAILURE(xmprt_fix_template(&site, t, &map, &bounds), "already fixed");
}

TEST(Array, RejectsBadAlignments) {
  const NodeArray p({6});
  const Grid t({{0, 12}}, {block()}, p);
  EXPECT_FAILURE(Aligned({{12, 0, 1}}, t), "outside the template");
  EXPECT_FAILURE(Aligned({{12, 0, 0}}, t, {{1, -1, 0}}), "negative width -1");
  EXPECT_FAILURE(Aligned({{12, 0, 0}}, Grid({{0, 12}}, {cyclic()}, p), {{1, 1, 0}}), "is cyclic");
  EXPECT_FAILURE(Aligned({{12, 0, 0}}, Grid({}, {block()}, p)), "'t' is not fixed");
  EXPECT_FAILURE(Aligned({{12, 0, 0}}, Grid({{0, 12}}, {block()}, nullptr)), "not distributed");
}

TEST(Array, AColonAlignsWithTheTemplatesLowerBound) {
  const NodeArray p({6});
  const Grid t({{-5, 12}}, {block()}, p);
  const Aligned a({{12, 0, none}}, t);
  EXPECT_EQ(a->dimensions[0].first, 2 * me());
}

TEST(Array, ARecycledDescriptorForgetsItsLastUse) {
  const NodeArray p({6});
  for (const Index perNode : {2, 2, 3})
    for (const Index width : {1, 1, 0, 2}) {
      const Grid t({{0, 6 * perNode}}, {block()}, p);
      const Aligned a({{12, 0, 0}}, t,
                      width > 0 ? std::vector<xmprt_width>{{width, width, 0}}
                                : std::vector<xmprt_width>{});
      if (me() < 4)
        EXPECT_EQ(a->dimensions[0].first, me() * perNode - width);
      EXPECT_EQ(bind(&site, xmprt_field{a, a.data}).hasShadow, width > 0);
    }
}

TEST(Array, APointerFollowsItsTemplateAndItsStorage) {
  const NodeArray p({6});
  const Grid t({}, {block()}, p);
  Aligned u({{none, 0, 0}, {4, XMPRT_COLLAPSED, 0}}, t, {}, XMPRT_POINTER);
  const Aligned v({{none, 0, 0}, {4, XMPRT_COLLAPSED, 0}}, t, {}, XMPRT_POINTER);
  EXPECT_FAILURE(u.allocate({12, 4}), "'t' is not fixed");
  const xmprt_bounds bounds{0, 12};
  xmprt_fix_template(&site, t, nullptr, &bounds);
  EXPECT_EQ(v->origin, me() * 2 * 4);
  EXPECT_FAILURE(bind(&site, xmprt_field{u, nullptr}), "'a' is not allocated");

  int *shorter = u.allocate({7, 4});
  EXPECT_EQ(u->origin, me() * 2 * 4) << "subscripts stay right for any storage";
  int *longer = u.allocate({12, 4});
  EXPECT_EQ(bind(&site, xmprt_field{v, shorter}).layout.dimension(0).extent, 7);
  EXPECT_EQ(bind(&site, xmprt_field{v, longer}).layout.dimension(0).extent, 12);

  xmp_free(xmprt_describe(v, shorter));
  EXPECT_EQ(xmprt_free_if_storage(longer), 1);
  EXPECT_FAILURE(bind(&site, xmprt_field{u, longer}), "has been freed");
  EXPECT_FAILURE(xmprt_free_if_storage(longer), "freed already");
  EXPECT_EQ(xmprt_free_if_storage(&site), 0);
}

TEST(Array, MallocChecksItsArguments) {
  const NodeArray p({6});
  const Grid t({{0, Index{6} << 58}}, {block()}, p);
  Aligned u({{none, 0, 0}, {4, XMPRT_COLLAPSED, 0}}, t, {}, XMPRT_POINTER);
  EXPECT_FAILURE(u.allocate({8}), "has 1 extents, but 'a' has 2 dimensions");
  EXPECT_FAILURE(u.allocate({8, 5}), "the extent 5, but its type says 4");
  EXPECT_FAILURE(u.allocate({-8, 4}), "negative extent -8");
  EXPECT_FAILURE(u.allocate({Index{7} << 58, 4}), "outside the template");
  EXPECT_FAILURE(u.allocate({Index{6} << 58, 4}), "cannot allocate");
  EXPECT_FAILURE(xmp_free(t), "'t' is not an aligned array");
  Aligned plain({{4, 0, 0}}, t);
  EXPECT_FAILURE(plain.allocate({4}), "needs an aligned pointer");
  EXPECT_FAILURE(xmprt_free_if_storage(plain.data), "does not come from xmp_malloc");
}

TEST(Array, AParameterMustRepeatTheMappingOfItsStorage) {
  const NodeArray p({6});
  const Grid t({{0, 18}}, {block()}, p);
  const Aligned a({{17, 0, 0}}, t, {{1, 1, 0}});
  const auto extentSeen = [&](Index extent, xmprt_template *with, Index width, int *data) {
    const Aligned v({{extent, 0, 0}}, with, {{width, width, 0}}, XMPRT_PARAMETER, data);
    return bind(&site, xmprt_field{v, data}).layout.dimension(0).extent;
  };
  EXPECT_EQ(extentSeen(none, t, 1, a.data), 17);
  EXPECT_EQ(extentSeen(10, t, 1, a.data), 10);
  EXPECT_EQ(extentSeen(17, Grid({{0, 17}}, {gblock({3, 3, 3, 3, 3, 2})}, p), 1, a.data), 17);
  std::vector<int> plainBuffer(5);
  EXPECT_EQ(extentSeen(none, t, 1, plainBuffer.data()), 18);
  EXPECT_FAILURE(extentSeen(17, t, 2, a.data), "has the shadow 2:2 here and 1:1 there");
  EXPECT_FAILURE(extentSeen(18, t, 1, a.data), "has the extent 18 here and 17 there");
  EXPECT_FAILURE(extentSeen(17, Grid({{0, 24}}, {block()}, p), 1, a.data), "this node owns");
}

TEST(Array, FilesShareStaticStorageAndPointerDescriptors) {
  const NodeArray p({6});
  const Grid t({{0, 12}}, {block()}, p);
  static int *storage = nullptr;
  const Aligned incomplete({{none, 0, 0}}, t, {}, XMPRT_STATIC, &storage);
  const Aligned defined({{12, 0, 0}}, t, {}, XMPRT_STATIC, &storage);
  const int *first = storage;
  const Aligned again({{12, 0, 0}}, t, {}, XMPRT_STATIC, &storage);
  EXPECT_EQ(storage, first);
  EXPECT_EQ(storage[1], 0);
  EXPECT_FAILURE(Aligned({{12, 0, 0}}, t, {{1, 1, 0}}, XMPRT_STATIC, &storage), "shadow");

  static int *pointer = nullptr;
  const Grid here({}, {block()}, p);
  const Grid there({}, {block()}, p);
  Aligned inOneFile({{none, 0, 0}}, here, {}, XMPRT_SHARED_POINTER, &pointer);
  const Aligned inAnother({{none, 0, 0}}, there, {}, XMPRT_SHARED_POINTER, &pointer);
  EXPECT_EQ(inOneFile.descriptor, inAnother.descriptor);
  const xmprt_bounds bounds{0, 12};
  const xmprt_bounds other{0, 30};
  xmprt_fix_template(&site, there, nullptr, &bounds);
  EXPECT_EQ(inOneFile->origin, 2 * me());
  EXPECT_FAILURE(xmprt_fix_template(&site, here, nullptr, &other), "distributed differently");
}

TEST(Array, ABorrowedArrayGivesBackWhatItOwns) {
  const NodeArray p({2, 3});
  const Grid t({{0, 4}, {0, 7}}, {block(), cyclic(2)}, p);
  std::vector<int> plain(4 * 7);
  std::iota(plain.begin(), plain.end(), 0);
  {
    const Aligned a({{4, 0, 0}, {7, 1, 0}}, t, {{1, 1, 0}, {0, 0, 0}}, XMPRT_BORROWED,
                    plain.data());
    for (Index i = a->dimensions[0].stride; i < 3 * a->dimensions[0].stride; ++i)
      a.data[i] += 100;
  }
  for (int i = 0; i < 4 * 7; ++i)
    EXPECT_EQ(plain[i], i / 7 / 2 * 3 + i % 7 / 2 % 3 == me() ? i + 100 : i);
}

TEST(Array, LiveArraysHaveDistinctRemoteKeysThatAllNodesShare) {
  const NodeArray p({6});
  const Grid t({{0, 4}}, {block()}, p);
  const Aligned a({{4, 0, 0}}, t);
  const Aligned b({{4, 0, 0}}, t);
  const std::uint64_t key = bind(&site, xmprt_field{b, b.data}).record->remoteKey;
  EXPECT_NE(bind(&site, xmprt_field{a, a.data}).record->remoteKey, key);
  std::uint64_t rootsKey = key;
  MPI_Bcast(&rootsKey, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  EXPECT_EQ(key, rootsKey);
}

} // namespace
} // namespace penumbra::runtime::directives
