#include "runtime/mapping/Stripes.h"

namespace penumbra::runtime {

Stripes::Stripes(Interval within, Index anchor, Index width, Index period) {
  if (within.empty())
    return;
  if (width >= period) {
    hull_ = within;
    return;
  }
  const Index firstPhase = floorMod(within.begin - anchor, period);
  const Index lastPhase = floorMod(within.end - 1 - anchor, period);
  const Index gapBefore = firstPhase < width ? 0 : period - firstPhase;
  if (gapBefore >= within.size())
    return;
  hull_ = {within.begin + gapBefore, within.end - std::max<Index>(lastPhase + 1 - width, 0)};

  const Index firstBlock = gapBefore > 0 ? hull_.begin : hull_.begin - firstPhase;
  if (hull_.end - firstBlock > width) {
    anchor_ = firstBlock;
    width_ = width;
    period_ = period;
  }
}

Index Stripes::countBelow(Index index) const {
  index = std::clamp(index, hull_.begin, hull_.end);
  if (isInterval())
    return index - hull_.begin;
  const Index x = index - anchor_;
  return x / period_ * width_ + std::min(x % period_, width_) - (hull_.begin - anchor_);
}

Index Stripes::operator[](Index position) const {
  if (isInterval())
    return hull_.begin + position;
  const Index x = position + (hull_.begin - anchor_);
  return anchor_ + x / width_ * period_ + x % width_;
}

Interval Stripes::runFrom(Index index) const {
  const Index position = countBelow(index);
  if (position == size())
    return {};
  const Index begin = (*this)[position];
  if (isInterval())
    return {begin, hull_.end};
  return {begin, begin + std::min(width_ - (begin - anchor_) % period_, hull_.end - begin)};
}

} // namespace penumbra::runtime
