#include "translator/optimize/Halo.h"

namespace penumbra {

static std::string widthText(const Halo::Sides &sides) {
  if (sides.below == Halo::all)
    return "*";
  return std::to_string(sides.below) +
         (sides.above == sides.below ? "" : ":" + std::to_string(sides.above));
}

Halo Halo::normalised() const {
  Halo result = *this;
  result.hasCorners &= countDimensions() > 1;
  for (Sides &sides : result.dimensions)
    sides.isPeriodic &= !sides.isEmpty();
  return result;
}

Halo Halo::united(const Halo &other) const {
  Halo result = *this;
  result.hasCorners |= other.hasCorners;
  for (auto [sides, more] : llvm::zip_equal(result.dimensions, other.dimensions))
    sides = {std::max(sides.below, more.below), std::max(sides.above, more.above),
             sides.isPeriodic || more.isPeriodic};
  return result;
}

Halo Halo::cutTo(const Halo &other) const {
  Halo result = *this;
  result.hasCorners &= other.hasCorners;
  for (auto [sides, limit] : llvm::zip_equal(result.dimensions, other.dimensions))
    sides = {std::min(sides.below, limit.below), std::min(sides.above, limit.above),
             sides.isPeriodic};
  // A full shadow is filled whole or not at all.
  for (auto [sides, before] : llvm::zip_equal(result.dimensions, dimensions))
    if (before.below == all && !sides.isEmpty())
      sides = before;
  return result.normalised();
}

bool Halo::covers(const Halo &other) const { return other.without(*this).isEmpty(); }

Halo Halo::without(const Halo &filled) const {
  Halo rest = normalised();
  for (auto [sides, done] : llvm::zip_equal(rest.dimensions, filled.dimensions)) {
    const bool reachesEnds = done.isPeriodic || !sides.isPeriodic;
    sides.below = reachesEnds && done.below >= sides.below ? 0 : sides.below;
    sides.above = reachesEnds && done.above >= sides.above ? 0 : sides.above;
  }
  const bool needsCorners = normalised().hasCorners && !(filled.hasCorners && rest.isEmpty());
  return needsCorners ? normalised() : rest.normalised();
}

std::string Halo::asShadow() const {
  std::string text;
  for (const Sides &sides : dimensions)
    text += "[" + widthText(sides) + "]";
  return text;
}

std::string Halo::asClauses() const {
  std::string widths;
  for (const Sides &sides : dimensions)
    widths += (widths.empty() ? "" : ", ") + std::string(sides.isPeriodic ? "/periodic/" : "") +
              widthText(sides);
  const bool gathers = llvm::any_of(dimensions, [](const Sides &s) { return s.below == all; });
  return (gathers ? "" : " width(" + widths + ")") +
         (!hasCorners && countDimensions() > 1 ? " orthogonal" : "");
}

} // namespace penumbra
