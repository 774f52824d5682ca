// xmp_transpose and xmp_matmul.
#include "runtime/transform/DistributedArray.h"
#include "runtime/transform/LocalProduct.h"
#include "xmp.h"

namespace penumbra::runtime {
namespace {

/// Deep enough for a BLAS to reach its speed.
constexpr Index deepestPanel = 256;

void transpose(const DistributedArray &x, const DistributedArray &a) {
  constexpr const char *procedure = "xmp_transpose";
  requireRank(procedure, a, 2);
  requireExtents(procedure, x, {a.extent(1), a.extent(0)});
  requireSameType(procedure, x, a);
  ArraySection byColumns = a.whole();
  std::swap(byColumns.shape[0], byColumns.shape[1]);
  x.assign(x.whole(), a, byColumns);
}

/// The indices `inner` of a factor's dimension `d`. Its other dimension is mapped like that of `x`,
/// so each node gets what its part of `x` depends on.
DistributedArray panelOf(const DistributedArray &factor, int d, Triplet inner,
                         const DistributedArray &x) {
  std::vector<Alignment> alignments(2, {inner.count, noAxis, 0, {}});
  alignments[1 - d] = x.layout.dimension(1 - d).alignment();
  DistributedArray panel = x.companion(x.layout.companion(alignments));
  ArraySection part = factor.whole();
  part.triplets[d] = inner;
  panel.assign(panel.whole(), factor, part);
  return panel;
}

/// The owners of `x` compute it, panel by panel. A panel is at most half of its factor.
void matmul(const DistributedArray &x, const DistributedArray &a, const DistributedArray &b) {
  constexpr const char *procedure = "xmp_matmul";
  requireRank(procedure, a, 2);
  requireRank(procedure, b, 2);
  requireExtents(procedure, b, {a.extent(1), b.extent(1)});
  requireExtents(procedure, x, {a.extent(0), b.extent(1)});
  requireSameType(procedure, x, a);
  requireSameType(procedure, x, b);
  if (x.element.type == XMPRT_OPAQUE)
    fail(nullptr, "{}: the elements of '{}' are not numbers", procedure, x.name);

  // Apart from x, which may have a shadow or be one of the factors.
  const DistributedArray sums = x.companion(x.layout.withoutShadow());
  const LocalSection share = sums.share();
  std::fill_n(sums.data, share.size * x.element.size, std::byte{});

  const Index depth = a.extent(1);
  const Index panelDepth = std::min(deepestPanel, ceilDiv(depth, 2));
  for (Index k = 0; k < depth; k += panelDepth) {
    const Triplet inner{k, std::min(panelDepth, depth - k), 1};
    const DistributedArray left = panelOf(a, 1, inner, x), right = panelOf(b, 0, inner, x);
    accumulate({share.owned[0].size(), share.owned[1].size(), inner.count, sums.data, left.data,
                right.data},
               x.element.type);
  }
  x.assign(sums);
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmp_transpose(xmp_desc_t x, xmp_desc_t a, int /*mayDestroySource*/) {
  const AtSite at(takeCallerSite());
  transpose(DistributedArray::result(x), DistributedArray::input(a));
}

void xmp_matmul(xmp_desc_t x, xmp_desc_t a, xmp_desc_t b) {
  const AtSite at(takeCallerSite());
  matmul(DistributedArray::result(x), DistributedArray::input(a), DistributedArray::input(b));
}
