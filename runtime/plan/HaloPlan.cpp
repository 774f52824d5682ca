// Along each dimension a node has a few links: its own block, and each neighbour's contribution to
// its layers. A transfer is a product of one link per dimension, and the corner schemes differ only
// in which products they take:
//
//     Skipped            Diagonal           Staged: stage 0     stage 1
//     .  x  .            x  x  x              .  x  .           x  .  x
//     x own x            x own x              . own .           x own x
//     .  x  .            x  x  x              .  x  .           x  .  x
#include "runtime/plan/HaloPlan.h"

#include "runtime/mapping/Product.h"
#include "runtime/plan/Intersection.h"

#include <fmt/core.h>
#include <numeric>
#include <optional>

namespace penumbra::runtime {
namespace {

enum class Direction : unsigned char { Send, Receive };

using Links = std::vector<Link>;

std::vector<int> sortedOnce(std::vector<int> numbers) {
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

/// The halo geometry of one dimension.
class HaloAxis {
public:
  /// Cells outside the `window` are left out.
  HaloAxis(const Dimension &dimension, HaloWidth width, std::optional<Interval> window)
      : dimension(dimension), width(width), window(window) {}

  /// Whether any node has anything to receive.
  bool isActive() const {
    return !width.isZero() && (width.periodic || dimension.distribution.nodeCount() > 1);
  }

  /// The owned indices and the layers to update.
  Stripes reach(int coordinate) const {
    if (width.full)
      return dimension.stored(coordinate);
    const Stripes own = dimension.owned(coordinate);
    if (dimension.shadow.any() && !dimension.shadow.full) {
      const Interval layers = dimension.widened(coordinate, width.below, width.above);
      return Stripes(width.periodic ? layers : layers.clippedTo({0, dimension.extent}));
    }
    if (own.empty())
      return own;
    // Under a full shadow a width may be any number, and a cyclic dimension has many blocks.
    const Index below = limited(width.below), above = limited(width.above);
    const Stripes widened({own.hull().begin - below, own.hull().end + above}, own.anchor() - below,
                          own.width() + below + above, own.period());
    return width.periodic ? widened : widened.clippedTo({0, dimension.extent});
  }

  /// The cells of one set, in place: sender and receiver have the same coordinate.
  Link inPlace(int coordinate, const Stripes &all) const {
    const Stripes cells = inWindow(all);
    const Interval hull = cells.hull();
    const End end{{hull.begin, hull.size(), 1}, cells, dimension.stored(coordinate)};
    return {coordinate, intersect(end, end)};
  }

  /// The links that fill layers, by ascending coordinate.
  Links layers(int mine, Direction direction) const {
    Links links;
    if (!isActive())
      return links;
    for (const int other : direction == Direction::Send ? receivers(mine) : senders(mine)) {
      Pieces pieces = direction == Direction::Send ? between(mine, other) : between(other, mine);
      if (!pieces.empty())
        links.push_back({other, std::move(pieces)});
    }
    return links;
  }

private:
  Stripes inWindow(const Stripes &cells) const { return window ? cells.clippedTo(*window) : cells; }

  Index limited(Index layers) const {
    return dimension.shadow.full ? std::min(layers, dimension.extent) : layers;
  }

  /// The copies of the array, laid end to end, that `indices` touches. The real one is 0.
  Interval imagesOf(Interval indices) const {
    if (indices.empty())
      return {};
    if (!width.periodic)
      return {0, 1};
    return {floorDiv(indices.begin, dimension.extent), ceilDiv(indices.end, dimension.extent)};
  }

  std::vector<int> ownersOf(Interval indices) const {
    std::vector<int> owners;
    const Interval images = imagesOf(indices);
    for (Index image = images.begin; image < images.end; ++image) {
      const Interval part =
          indices.shifted(-image * dimension.extent).clippedTo({0, dimension.extent});
      const std::vector<int> more = dimension.owners({part.begin, part.size(), 1});
      owners.insert(owners.end(), more.begin(), more.end());
    }
    return sortedOnce(std::move(owners));
  }

  std::vector<int> senders(int receiver) const { return ownersOf(reach(receiver).hull()); }

  /// Adds the nodes whose blocks lie just outside the array, and which so store shadow cells alone.
  std::vector<int> withNodesBeyondEnds(std::vector<int> coordinates) const {
    const Index layers = dimension.shadow.below + dimension.shadow.above;
    const Interval bounds = dimension.distribution.bounds().shifted(-dimension.offset);
    for (const Interval beyond :
         {Interval{-layers, 0}, Interval{dimension.extent, dimension.extent + layers}}) {
      const Interval part = beyond.clippedTo(bounds);
      const std::vector<int> more = dimension.owners({part.begin, part.size(), 1});
      coordinates.insert(coordinates.end(), more.begin(), more.end());
    }
    return sortedOnce(std::move(coordinates));
  }

  std::vector<int> receivers(int sender) const {
    const Interval own = dimension.owned(sender).hull();
    if (own.empty())
      return {};
    if (!width.full)
      return withNodesBeyondEnds(
          ownersOf({own.begin - limited(width.above), own.end + limited(width.below)}));
    std::vector<int> everyone(dimension.distribution.nodeCount());
    std::iota(everyone.begin(), everyone.end(), 0);
    return everyone;
  }

  Pieces between(int sender, int receiver) const {
    const Triplet whole{0, dimension.extent, 1};
    const End source{whole, inWindow(dimension.owned(sender)), dimension.stored(sender)};
    End target{whole, reach(receiver), dimension.stored(receiver)};
    Pieces pieces;
    const Interval images = imagesOf(target.allowed.hull());
    for (Index image = images.begin; image < images.end; ++image) {
      if (image == 0 && sender == receiver)
        continue;
      target.indices.first = image * dimension.extent;
      for (Piece &piece : intersect(source, target))
        pieces.push_back(std::move(piece));
    }
    return pieces;
  }

  const Dimension &dimension;
  HaloWidth width;
  std::optional<Interval> window;
};

class HaloPlanner {
public:
  /// `carriesShadow` is the rule that a face spans the whole storage of zero-width dimensions.
  HaloPlanner(const Layout &layout, int node, const HaloWidths &widths, bool carriesShadow)
      : layout(layout), node(node), section(layout.sectionOf(node)), widths(widths),
        carriesShadow(carriesShadow) {}

  void restrictTo(int dimension, Interval indices) { windows[dimension] = indices; }

  Plan plan(Corners corners) const {
    Plan result;
    for (int d = 0; d < layout.rank(); ++d) {
      if (!axis(d).isActive())
        continue;
      if (result.stages.empty() || corners == Corners::Staged)
        result.stages.emplace_back();
      if (section.size == 0)
        continue;
      addTransfers(d, corners, Direction::Send, result.stages.back());
      addTransfers(d, corners, Direction::Receive, result.stages.back());
    }
    if (result.stages.empty())
      result.stages.emplace_back();
    return result;
  }

private:
  HaloAxis axis(int d) const { return {layout.dimension(d), widths[d], windows[d]}; }

  /// The links along `d` of the transfers whose last dimension outside the block is `last`.
  Links linksAlong(int d, int last, Corners corners, Direction direction) const {
    const int mine = section.coordinates[d];
    if (d == last)
      return axis(d).layers(mine, direction);
    if (widths[d].isZero() && carriesShadow)
      return {axis(d).inPlace(mine, section.stored[d])};
    if (d < last && corners == Corners::Staged)
      return {axis(d).inPlace(mine, axis(d).reach(mine))};
    Links links =
        d < last && corners == Corners::Diagonal ? axis(d).layers(mine, direction) : Links{};
    links.push_back(axis(d).inPlace(mine, section.owned[d]));
    return links;
  }

  void addTransfers(int last, Corners corners, Direction direction, Stage &stage) const {
    PerDimension<Links> links;
    for (int d = 0; d < layout.rank(); ++d)
      links[d] = linksAlong(d, last, corners, direction);

    const bool sending = direction == Direction::Send;
    forEachChoice(layout.rank(), links, [&](const PerDimension<std::size_t> &choice) {
      int peer = node;
      PerDimension<Factor> factors;
      Index peerStride = 1;
      for (int d = layout.rank() - 1; d >= 0; --d) {
        const Link &link = links[d][choice[d]];
        const Dimension &dimension = layout.dimension(d);
        if (link.pieces.empty())
          return;
        peer +=
            (link.coordinate - section.coordinates[d]) * layout.grid().stride(dimension.nodeAxis);
        factors[d] = sending ? Factor{&link.pieces, section.strides[d], peerStride}
                             : Factor{&link.pieces, peerStride, section.strides[d]};
        peerStride *= dimension.stored(link.coordinate).size();
      }
      if (peer != node)
        appendProduct(layout.rank(), factors,
                      piecesFor(peer, sending ? stage.sends : stage.receives));
      else if (sending)
        appendProduct(layout.rank(), factors, stage.local);
    });
  }

  static Pieces &piecesFor(int peer, std::vector<Transfer> &transfers) {
    const auto place =
        std::partition_point(transfers.begin(), transfers.end(),
                             [&](const Transfer &transfer) { return transfer.peer < peer; });
    if (place != transfers.end() && place->peer == peer)
      return place->pieces;
    return transfers.insert(place, {peer, {}})->pieces;
  }

  const Layout &layout;
  int node;
  LocalSection section;
  const HaloWidths &widths;
  bool carriesShadow;
  PerDimension<std::optional<Interval>> windows;
};

void reverse(Pieces &pieces) {
  for (Piece &piece : pieces)
    std::swap(piece.source, piece.target);
}

void checkWidth(HaloWidth width, Shadow shadow, int d) {
  if (width.below < 0 || width.above < 0)
    throw MappingError(fmt::format("width {} in dimension {} is negative",
                                   std::min(width.below, width.above), d + 1));
  if (shadow.full && width.periodic)
    throw MappingError(
        fmt::format("dimension {} has a full shadow, which cannot be periodic", d + 1));
  if (shadow.full)
    return;
  if (width.full)
    throw MappingError(fmt::format("dimension {} has no full shadow", d + 1));
  if (width.below > shadow.below || width.above > shadow.above) {
    const bool below = width.below > shadow.below;
    throw MappingError(fmt::format("width {} in dimension {} exceeds the shadow, which is {}",
                                   below ? width.below : width.above, d + 1,
                                   below ? shadow.below : shadow.above));
  }
}

} // namespace

HaloWidths declaredWidths(const Layout &layout) {
  HaloWidths widths;
  for (int d = 0; d < layout.rank(); ++d) {
    const Shadow &shadow = layout.dimension(d).shadow;
    widths[d] = {shadow.below, shadow.above, false, shadow.full};
  }
  return widths;
}

void checkWidths(const Layout &layout, const HaloWidths &widths) {
  for (int d = 0; d < layout.rank(); ++d)
    checkWidth(widths[d], layout.dimension(d).shadow, d);
}

Plan planReflect(const Layout &layout, int node, const HaloWidths &widths, Corners corners,
                 Faces faces) {
  return HaloPlanner(layout, node, widths,
                     corners != Corners::Skipped && faces == Faces::WithShadow)
      .plan(corners);
}

Stage planReflectWithin(const Layout &layout, int node, const HaloWidths &widths, Corners corners,
                        int dimension, Interval indices) {
  HaloPlanner planner(layout, node, widths, /*carriesShadow=*/false);
  planner.restrictTo(dimension, indices);
  return planner.plan(corners).stages.front();
}

Plan planReduceShadow(const Layout &layout, int node, const HaloWidths &widths, Corners corners) {
  Plan plan = HaloPlanner(layout, node, widths, false)
                  .plan(corners == Corners::Skipped ? corners : Corners::Diagonal);
  Stage &stage = plan.stages.front();
  std::swap(stage.sends, stage.receives);
  for (Transfer &transfer : stage.sends)
    reverse(transfer.pieces);
  for (Transfer &transfer : stage.receives)
    reverse(transfer.pieces);
  reverse(stage.local);
  return plan;
}

} // namespace penumbra::runtime
