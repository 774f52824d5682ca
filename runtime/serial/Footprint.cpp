#include "runtime/serial/Footprint.h"

namespace penumbra::runtime::serial {
namespace {

using Parallelism = Footprint::Parallelism;
/// A write, and an access that may be the same one.
using Pairs = std::vector<std::pair<const Access *, const Access *>>;

constexpr std::size_t mostPairs = 1 << 20;

/// Those whose hulls overlap. Absent if there are too many.
std::optional<Pairs> conflictsAmong(const std::vector<Access> &accesses) {
  std::vector<std::pair<Interval, const Access *>> sorted;
  for (const Access &access : accesses)
    sorted.emplace_back(access.hull(), &access);
  std::sort(sorted.begin(), sorted.end(),
            [](const auto &a, const auto &b) { return a.first.begin < b.first.begin; });
  Pairs pairs;
  for (auto a = sorted.begin(); a != sorted.end(); ++a)
    for (auto b = a; b != sorted.end() && b->first.begin < a->first.end; ++b) {
      if (a->second->writes())
        pairs.emplace_back(a->second, b->second);
      if (b->second->writes() && a != b)
        pairs.emplace_back(b->second, a->second);
      if (pairs.size() > mostPairs)
        return std::nullopt;
    }
  return pairs;
}

bool staysPut(const Access &access, int loop) {
  return access.writes() && access.motions[loop].stride == 0;
}

/// The bytes that several iterations write at one place, if the last iteration is sure to write
/// all.
Runs scratchOf(const Footprint &footprint, int loop) {
  Runs written, writtenLast;
  OrdinalBox last = footprint.box();
  last[loop].begin = last[loop].end - 1;
  for (const Access &access : footprint.accesses) {
    if (staysPut(access, loop) && access.motions[loop].ordinals.count > 1 &&
        !access.addRuns(written, 0))
      return {};
    if (const std::optional<Access> part = access.within(last);
        part && staysPut(access, loop) && access.isCertain)
      part->addRuns(writtenLast, 0);
  }
  normalize(written);
  normalize(writtenLast);
  return intersection(written, writtenLast) == written ? written : Runs();
}

Parallelism parallelismOf(const Footprint &footprint, const Pairs &pairs, int loop) {
  Parallelism found = Parallelism::Full;
  const auto along = [loop](Direction direction, Direction next = Direction::Any) {
    Directions directions{};
    directions[loop] = direction;
    directions[1] = loop == 0 ? next : directions[1];
    return directions;
  };
  bool blocksMayCross = footprint.loopCount < 2;
  for (const auto &[write, other] : pairs) {
    const bool isScratch = footprint.isScratch(*write, loop);
    if (isScratch && footprint.isScratch(*other, loop))
      continue;
    const bool isLater = mayMeet(*write, *other, along(Direction::Later));
    // A rank keeps the old value until it is sent the new one, so an earlier read is no obstacle.
    // With a loop further out, nothing says which of two iterations comes first.
    if ((isScratch && mayMeet(*write, *other)) || (isLater && (other->writes() || loop > 0)) ||
        (loop > 0 && mayMeet(*write, *other, along(Direction::Earlier))))
      return Parallelism::None;
    found = isLater ? Parallelism::Pipeline : found;
    blocksMayCross =
        blocksMayCross ||
        (loop == 0 && (mayMeet(*write, *other, along(Direction::Later, Direction::Earlier)) ||
                       mayMeet(*write, *other, along(Direction::Earlier, Direction::Later))));
  }
  return found == Parallelism::Pipeline && (blocksMayCross || !footprint.scratch[0].empty())
             ? Parallelism::InTurn
             : found;
}

} // namespace

Footprint::Footprint(std::vector<Access> given, int loopCount,
                     const std::array<Index, mostBoxedLoops> &counts)
    : accesses(std::move(given)), loopCount(loopCount), counts(counts) {
  for (const Access &access : accesses)
    work += access.work();
  const std::optional<Pairs> pairs = conflictsAmong(accesses);
  for (int loop = 0; pairs && loop < std::max(loopCount, 1); ++loop) {
    scratch[loop] = scratchOf(*this, loop);
    parallelism[loop] = parallelismOf(*this, *pairs, loop);
  }
}

bool Footprint::isScratch(const Access &access, int loop) const {
  Runs own;
  if (scratch[loop].empty() || !staysPut(access, loop) || !access.addRuns(own, 0))
    return false;
  normalize(own);
  return intersection(own, scratch[loop]) == own;
}

bool Footprint::hasParallelLoop() const {
  return std::any_of(parallelism.begin(), parallelism.end(), [](Parallelism one) {
    return one == Parallelism::Full || one == Parallelism::Pipeline;
  });
}

OrdinalBox Footprint::box() const { return {{{0, counts[0]}, {0, counts[1]}, {0, counts[2]}}}; }

} // namespace penumbra::runtime::serial
