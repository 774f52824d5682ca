// Part of an array's shadow: what a stencil reads, or an exchange fills. Pure.
#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <string>

namespace penumbra {

struct Halo {
  /// As a depth: all of a full shadow, or all that there is.
  static constexpr int64_t all = INT64_MAX;

  struct Sides {
    int64_t below = 0, above = 0;
    bool isPeriodic = false;

    bool isEmpty() const { return below == 0 && above == 0; }
    auto key() const { return std::tie(below, above, isPeriodic); }
    bool operator==(const Sides &other) const { return key() == other.key(); }
    bool operator<(const Sides &other) const { return key() < other.key(); }
  };

  llvm::SmallVector<Sides, 4> dimensions;
  bool hasCorners = false;

  static Halo none(unsigned rank) { return {llvm::SmallVector<Sides, 4>(rank)}; }
  static Halo whole(unsigned rank) { return {llvm::SmallVector<Sides, 4>(rank, {all, all}), true}; }

  bool isEmpty() const { return countDimensions() == 0; }
  size_t countDimensions() const {
    return dimensions.size() - llvm::count_if(dimensions, std::mem_fn(&Sides::isEmpty));
  }
  /// With no corners or periods that make no difference, so that equal halos compare equal.
  Halo normalised() const;
  /// The least halo that holds both.
  Halo united(const Halo &other) const;
  /// What is also in `other`, with this one's periods.
  Halo cutTo(const Halo &other) const;
  /// Whether to fill this also fills `other`.
  bool covers(const Halo &other) const;
  /// A halo that holds whatever `filled` leaves of this one.
  Halo without(const Halo &filled) const;

  /// `[1][0:2]`
  std::string asShadow() const;
  /// ` width(/periodic/1, 0:2) orthogonal`
  std::string asClauses() const;

  bool operator==(const Halo &other) const {
    return dimensions == other.dimensions && hasCorners == other.hasCorners;
  }
  bool operator!=(const Halo &other) const { return !(*this == other); }
  bool operator<(const Halo &other) const {
    return std::tie(dimensions, hasCorners) < std::tie(other.dimensions, other.hasCorners);
  }
};

} // namespace penumbra
