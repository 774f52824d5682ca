// Deep halos for inferred shadows: how much room the arrays get, and when a time loop exchanges.
#include "xmprt/rims.h"

#include "runtime/arrays/Binding.h"
#include "runtime/arrays/Descriptors.h"
#include "runtime/base/Runtime.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/tiling/HaloDepth.h"
#include "runtime/tiling/Queue.h"

#include <map>

namespace penumbra::runtime {
namespace {

/// A larger block takes so long that latency hardly counts, and room for rims would cost memory.
constexpr double mostElementsOfDeepBlock = 1 << 15;
constexpr int mostTunedDepth = 12;

struct Depths {
  HaloDepth setting;
  std::map<const Site *, HaloDepth> byLoop;
};

double elementsOfLargestBlock(const Template &on) {
  double elements = 1;
  for (const Distribution &along : on.distributions)
    elements *= static_cast<double>(along.width());
  return elements;
}

/// A node may recompute its neighbours' iterations only if they would do the same there.
bool isAlikeOnAllNodes(const Site *site, bool hasArrays, int count,
                       const xmprt_plain_read *scalars) {
  std::string bytes;
  for (int k = 0; k < count; ++k)
    bytes.append(static_cast<const char *>(const_cast<const void *>(scalars[k].start)),
                 scalars[k].size);
  // The values are all equal if no bit is set on one node and clear on another.
  std::vector<unsigned char> bits{static_cast<unsigned char>(!hasArrays)};
  for (const char byte : bytes)
    bits.insert(bits.end(), {static_cast<unsigned char>(byte), static_cast<unsigned char>(~byte)});
  const std::vector<unsigned char> own = bits;
  runQueue();
  allReduce(site, world().entire, bits.data(), bits.size(), XMPRT_UINT8, XMPRT_BIT_OR);
  return bits.front() == 0 && bits == own;
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

int xmprt_most_halo_depth(const xmprt_template *on, xmprt_index cell_elements) {
  if (HaloDepth &setting = localService<Depths>().setting; setting.isForced())
    return setting.forCall(nullptr);
  return on && world().hostCount > 1 &&
                 elementsOfLargestBlock(static_cast<const Template &>(*on)) *
                         static_cast<double>(cell_elements) <=
                     mostElementsOfDeepBlock
             ? mostTunedDepth
             : 1;
}

int xmprt_wants_rim(const xmprt_site *site, xmprt_rim *rim, const xmprt_template *on,
                    int most_depth, xmprt_index step_layers) {
  const auto &space = static_cast<const Template &>(*on);
  if (most_depth == 1 || executingSet().size() != world().size ||
      space.nodes->set.size() != world().size) {
    rim->is_off = 1;
    return 0;
  }
  const AtSite at(site);
  HaloDepth &tuner = localService<Depths>().byLoop[site];
  tuner.noteLatency(site, static_cast<Index>(elementsOfLargestBlock(space) * sizeof(double)));
  const int depth = std::min(tuner.forCall(site), most_depth);
  if (rim->layers >= step_layers)
    return 0;
  rim->is_deep = depth > 1 ? 1 : 0;
  rim->layers = depth > 1 ? depth * step_layers : 0;
  return rim->is_deep;
}

void xmprt_fill_rim(xmprt_site *site, xmprt_rim *rim, int count, const xmprt_field *fields,
                    int scalar_count, const xmprt_plain_read *scalars) {
  const AtSite at(site);
  if (std::exchange(rim->is_verified, 1) == 0) {
    const bool hasArrays =
        std::all_of(fields, fields + count, [](const xmprt_field &field) { return field.data; });
    if (!isAlikeOnAllNodes(site, hasArrays, scalar_count, scalars)) {
      *rim = {/*layers=*/0, /*is_deep=*/0, /*is_off=*/1, /*is_verified=*/0};
      return;
    }
  }
  std::vector<PerDimension<xmprt_width>> widths(count);
  std::vector<xmprt_halo> halos;
  for (int k = 0; k < count; ++k) {
    const Layout &layout = bind(site, fields[k]).layout;
    for (int d = 0; d < layout.rank(); ++d)
      if (layout.dimension(d).nodeAxis != noAxis)
        widths[k][d] = {rim->layers, rim->layers, 0};
    halos.push_back({widths[k].data(), XMPRT_EXACT});
  }
  xmprt_queue_exchange(site, count, fields, halos.data(), nullptr);
}
