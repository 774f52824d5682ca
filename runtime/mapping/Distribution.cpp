#include "runtime/mapping/Distribution.h"

#include "runtime/mapping/Ordinals.h"

#include <fmt/core.h>
#include <numeric>

namespace penumbra::runtime {
namespace {

void requirePositiveWidth(const char *format, Index width) {
  if (width < 1)
    throw MappingError(fmt::format("the width of {}({}) must be at least 1", format, width));
}

Triplet ascending(Triplet indices) {
  return indices.step > 0 ? indices : Triplet{indices.last(), indices.count, -indices.step};
}

} // namespace

Distribution::Distribution(Kind kind, Interval bounds, int nodeCount, Index width)
    : kind_(kind), nodeCount_(nodeCount), bounds_(bounds), width_(width) {}

Distribution Distribution::whole(Interval bounds) {
  return {Kind::Whole, bounds, 1, bounds.size()};
}

Distribution Distribution::block(Interval bounds, int nodeCount) {
  return block(bounds, nodeCount, std::max<Index>(ceilDiv(bounds.size(), nodeCount), 1));
}

Distribution Distribution::block(Interval bounds, int nodeCount, Index width) {
  requirePositiveWidth("block", width);
  if (width < ceilDiv(bounds.size(), nodeCount))
    throw MappingError(fmt::format("block({}) on {} nodes covers only {} of the {} indices", width,
                                   nodeCount, width * nodeCount, bounds.size()));
  return {Kind::Block, bounds, nodeCount, width};
}

Distribution Distribution::cyclic(Interval bounds, int nodeCount, Index width) {
  requirePositiveWidth("cyclic", width);
  checkedSum(bounds.end, checkedProduct(width, nodeCount)); // loops step a period past the end
  return {Kind::Cyclic, bounds, nodeCount, width};
}

Distribution Distribution::generalBlock(Interval bounds, const std::vector<Index> &sizes) {
  std::vector<Index> starts{bounds.begin};
  Index largest = 0;
  for (const Index size : sizes) {
    if (size < 0)
      throw MappingError(
          fmt::format("entry {} of the gblock map is negative: {}", starts.size() - 1, size));
    starts.push_back(checkedSum(starts.back(), size));
    largest = std::max(largest, size);
  }
  if (starts.back() - bounds.begin != bounds.size())
    throw MappingError(fmt::format("the gblock map sums to {}, but the dimension has {} indices",
                                   starts.back() - bounds.begin, bounds.size()));
  Distribution result(Kind::GeneralBlock, bounds, static_cast<int>(sizes.size()), largest);
  result.starts_ = std::make_shared<const std::vector<Index>>(std::move(starts));
  return result;
}

int Distribution::owner(Index index) const {
  switch (kind_) {
  case Kind::Whole:
    break;
  case Kind::Block:
    return static_cast<int>((index - bounds_.begin) / width_);
  case Kind::Cyclic:
    return static_cast<int>((index - bounds_.begin) / width_ % nodeCount_);
  case Kind::GeneralBlock:
    return static_cast<int>(std::upper_bound(starts_->begin(), starts_->end(), index) -
                            starts_->begin() - 1);
  }
  return 0;
}

Stripes Distribution::owned(int coordinate) const {
  if (coordinate == outside)
    return {};
  switch (kind_) {
  case Kind::Whole:
    break;
  case Kind::Block: {
    if (coordinate >= ceilDiv(bounds_.size(), width_))
      return {};
    const Index begin = bounds_.begin + coordinate * width_;
    return Stripes({begin, begin + std::min(width_, bounds_.end - begin)});
  }
  case Kind::Cyclic:
    return {bounds_, bounds_.begin + coordinate * width_, width_, width_ * nodeCount_};
  case Kind::GeneralBlock:
    return Stripes({(*starts_)[coordinate], (*starts_)[coordinate + 1]});
  }
  return Stripes(bounds_);
}

bool Distribution::ownsAny(int coordinate, Triplet indices) const {
  const Ordinals mine(indices, owned(coordinate));
  return !mine.firstRunIn(mine.range()).empty();
}

std::vector<int> Distribution::owners(Triplet indices) const {
  std::vector<int> result;
  if (indices.count <= 0)
    return result;
  indices = ascending(indices);

  if (kind_ == Kind::Cyclic) { // the owners repeat after one period
    const Index period = width_ * nodeCount_;
    indices.count = std::min(indices.count, period / std::gcd(indices.step, period));
  }
  if (kind_ == Kind::Cyclic && indices.count >= nodeCount_ &&
      indices.hull().size() / width_ >= nodeCount_) {
    for (int coordinate = 0; coordinate < nodeCount_; ++coordinate)
      if (ownsAny(coordinate, indices))
        result.push_back(coordinate);
    return result;
  }
  for (Index k = 0; k < indices.count;) {
    result.push_back(owner(indices[k]));
    k = indices.ordinalsIn(owned(result.back()).runFrom(indices[k])).end;
  }
  std::sort(result.begin(), result.end());
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

xmprt_axis Distribution::axis(int coordinate) const {
  const Interval own = owned(coordinate).hull();
  xmprt_axis result{bounds_.begin, bounds_.end, own.begin, own.end, 1, 1};
  if (own.empty())
    result.own_first = result.own_end = bounds_.end;
  if (kind_ == Kind::Cyclic) {
    result.width = width_;
    result.period = width_ * nodeCount_;
    if (coordinate != outside) {
      result.own_first = bounds_.begin + coordinate * width_;
      result.own_end = bounds_.end;
    }
  }
  return result;
}

bool Distribution::operator==(const Distribution &other) const {
  return kind_ == other.kind_ && nodeCount_ == other.nodeCount_ && bounds_ == other.bounds_ &&
         width_ == other.width_ && (starts_ == other.starts_ || *starts_ == *other.starts_);
}

std::size_t Distribution::hash() const {
  auto result = static_cast<std::size_t>(kind_);
  for (const Index value : {Index{nodeCount_}, bounds_.begin, bounds_.end, width_})
    result = hashCombine(result, value);
  if (starts_)
    for (const Index start : *starts_)
      result = hashCombine(result, start);
  return result;
}

} // namespace penumbra::runtime
