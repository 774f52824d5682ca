// What one node owns of one dimension, under any distribution: an interval, or equal blocks at
// equal distances. Every operation takes constant time.
#pragma once

#include "runtime/mapping/Index.h"

namespace penumbra::runtime {

/// The indices x of `hull()` with `(x - anchor) mod period < width`.
///
///        anchor      anchor + period
///          |  [###.....######.....######.....##)      width 6, period 11
///
/// The hull is tight: it begins and ends with a member. A set without gaps has width == period
/// == 1.
class Stripes {
public:
  Stripes() = default;
  explicit Stripes(Interval interval) : hull_(interval.empty() ? Interval{} : interval) {}
  Stripes(Interval within, Index anchor, Index width, Index period);

  Interval hull() const { return hull_; }
  Index anchor() const { return anchor_; }
  Index width() const { return width_; }
  Index period() const { return period_; }

  bool empty() const { return hull_.empty(); }
  bool isInterval() const { return period_ == 1; }
  Index size() const { return countBelow(hull_.end); }
  bool contains(Index index) const {
    return hull_.contains(index) && (isInterval() || floorMod(index - anchor_, period_) < width_);
  }

  /// How many members are less than `index`: for a member, its position.
  Index countBelow(Index index) const;
  /// The member at a position in [0, size()).
  Index operator[](Index position) const;
  /// The first run of consecutive members at or after `index`; empty if there is none.
  Interval runFrom(Index index) const;

  Stripes clippedTo(Interval interval) const {
    return {hull_.clippedTo(interval), anchor_, width_, period_};
  }
  Stripes shifted(Index by) const { return {hull_.shifted(by), anchor_ + by, width_, period_}; }

private:
  Interval hull_;
  Index anchor_ = 0, width_ = 1, period_ = 1;
};

} // namespace penumbra::runtime
