#include "runtime/serial/Access.h"

#include <numeric>

namespace penumbra::runtime::serial {
namespace {

constexpr double mostRuns = 1 << 22;
/// To send a gap of up to this many bytes costs less than to keep track of it.
constexpr Index shortGap = 512;

/// Whether `sum of stride * k`, for each k in [0, count), can lie in a range. Errs towards yes.
class SumSolver {
public:
  /// Adds `stride * k` for k in `range`.
  void add(Index stride, Interval range) {
    isEmpty = isEmpty || range.empty();
    constant += stride * (stride < 0 ? range.end - 1 : range.begin);
    if (stride == 0 || range.size() < 2)
      return;
    const auto same = std::find_if(terms.begin(), terms.end(), [&](const Loop &term) {
      return term.stride == std::abs(stride);
    });
    if (same != terms.end())
      same->count += range.size() - 1;
    else
      terms.push_back({range.size(), std::abs(stride)});
  }

  bool reaches(Index least, Index most) {
    std::sort(terms.begin(), terms.end(),
              [](const Loop &a, const Loop &b) { return a.stride > b.stride; });
    return !isEmpty && search(0, least - constant, most - constant);
  }

private:
  bool search(std::size_t first, Index least, Index most) {
    if (first == terms.size())
      return least <= 0 && 0 <= most;
    Index divisor = terms[first].stride, rest = 0;
    for (std::size_t k = first + 1; k < terms.size(); ++k) {
      divisor = std::gcd(divisor, terms[k].stride);
      rest += terms[k].stride * (terms[k].count - 1);
    }
    if (ceilDiv(least, divisor) > floorDiv(most, divisor))
      return false;
    const auto [count, stride] = terms[first];
    for (Index k = std::max<Index>(ceilDiv(least - rest, stride), 0);
         k < count && k * stride <= most; ++k)
      if (--budget < 0 || search(first + 1, least - k * stride, most - k * stride))
        return true;
    return false;
  }

  std::vector<Loop> terms;
  Index constant = 0;
  int budget = 4096;
  bool isEmpty = false;
};

constexpr Index far = INT64_MAX / 4;

/// The differences of ordinals that a direction allows.
Interval allowedBy(Direction direction) {
  return {direction == Direction::Later  ? 1
          : direction == Direction::Same ? 0
                                         : -far,
          direction == Direction::Earlier ? 0
          : direction == Direction::Same  ? 1
                                          : far};
}

/// Adds what one loop contributes to the second address less the first.
void addMotions(SumSolver &solver, const Motion &a, const Motion &b, Direction direction) {
  const Interval allowed = allowedBy(direction);
  const Triplet &x = a.ordinals, &y = b.ordinals;
  if (x.count == 1) {
    solver.add(b.stride, y.ordinalsIn(allowed.shifted(x.first)));
  } else if (y.count == 1) {
    solver.add(-a.stride, x.ordinalsIn({y.first - allowed.end + 1, y.first - allowed.begin + 1}));
  } else if (x.step == y.step && a.stride == b.stride) {
    const Triplet differences{y.first - x.last(), x.count + y.count - 1, x.step};
    solver.add(a.stride, differences.ordinalsIn(allowed).shifted(1 - x.count));
  } else {
    const Interval differences{y.first - x.last(), y.last() - x.first + 1};
    solver.add(-a.stride, {0, differences.clippedTo(allowed).empty() ? 0 : x.count});
    solver.add(b.stride, {0, y.count});
  }
}

/// With positive strides, the shortest first. Moves `start` to the lowest address.
std::vector<Loop> loopsOf(const Access &access, Index &start) {
  std::vector<Loop> loops = access.inner;
  for (const auto &[ordinals, stride] : access.motions) {
    start += std::min<Index>(stride * (ordinals.count - 1), 0);
    if (stride != 0 && ordinals.count > 1)
      loops.push_back({ordinals.count, std::abs(stride)});
  }
  std::sort(loops.begin(), loops.end(),
            [](const Loop &a, const Loop &b) { return a.stride < b.stride; });
  return loops;
}

} // namespace

void normalize(Runs &runs) {
  std::sort(runs.begin(), runs.end(), [](Interval a, Interval b) { return a.begin < b.begin; });
  std::size_t kept = 0;
  for (const Interval run : runs)
    if (kept > 0 && run.begin <= runs[kept - 1].end)
      runs[kept - 1].end = std::max(runs[kept - 1].end, run.end);
    else if (!run.empty())
      runs[kept++] = run;
  runs.resize(kept);
}

Runs intersection(const Runs &a, const Runs &b) {
  Runs common;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end(); ++(x->end < y->end ? x : y))
    if (const Interval both = x->clippedTo(*y); !both.empty())
      common.push_back(both);
  return common;
}

Index bytesIn(const Runs &runs) {
  return std::accumulate(runs.begin(), runs.end(), Index{0},
                         [](Index sum, Interval run) { return sum + run.size(); });
}

Interval Access::hull() const {
  Interval hull{address, address + size};
  for (const auto &[ordinals, stride] : motions)
    (stride < 0 ? hull.begin : hull.end) += stride * (ordinals.count - 1);
  for (const Loop &loop : inner)
    hull.end += loop.stride * (loop.count - 1);
  return hull;
}

double Access::work() const {
  auto bytes = static_cast<double>(size);
  for (const Motion &motion : motions)
    bytes *= static_cast<double>(motion.ordinals.count);
  for (const Loop &loop : inner)
    bytes *= static_cast<double>(loop.count);
  return bytes;
}

std::optional<Access> Access::within(const OrdinalBox &box) const {
  std::array<Interval, mostBoxedLoops> kept;
  for (int k = 0; k < mostBoxedLoops; ++k)
    if ((kept[k] = motions[k].ordinals.ordinalsIn(box[k])).empty())
      return std::nullopt;
  Access part = *this;
  for (int k = 0; k < mostBoxedLoops; ++k) {
    Triplet &ordinals = part.motions[k].ordinals;
    part.address += motions[k].stride * kept[k].begin;
    ordinals = {ordinals[kept[k].begin], kept[k].size(), ordinals.step};
  }
  return part;
}

bool Access::addRuns(Runs &runs, Index widestClosed) const {
  Region starts{address, {}};
  Index length = size;
  double count = 1;
  for (const Loop &loop : loopsOf(*this, starts.offset)) {
    const bool isClosed = hasNumbersInGaps && loop.stride <= widestClosed &&
                          loop.stride - length <= std::max(length, shortGap);
    if (starts.loops.empty() && (loop.stride <= length || isClosed)) {
      length += loop.stride * (loop.count - 1);
    } else {
      starts.loops.insert(starts.loops.begin(), loop);
      count *= static_cast<double>(loop.count);
    }
  }
  if (count > mostRuns)
    return false;
  for (Index k = 0, end = starts.size(); k < end; ++k)
    runs.push_back(Interval{0, length}.shifted(starts[k]).clippedTo(limits));
  return true;
}

void Access::appendTo(std::vector<Index> &key) const {
  key.insert(key.end(), {address, size, static_cast<Index>(kind), isCertain ? 1 : 0,
                         hasNumbersInGaps ? 1 : 0, limits.end, static_cast<Index>(inner.size())});
  for (const auto &[ordinals, stride] : motions)
    key.insert(key.end(), {ordinals.first, ordinals.count, ordinals.step, stride});
  for (const Loop &loop : inner)
    key.insert(key.end(), {loop.count, loop.stride});
}

bool mayMeet(const Access &first, const Access &second, const Directions &directions) {
  if (first.hull().clippedTo(second.hull()).empty())
    return false;
  SumSolver solver;
  for (int k = 0; k < mostBoxedLoops; ++k)
    addMotions(solver, first.motions[k], second.motions[k], directions[k]);
  for (const Loop &loop : first.inner)
    solver.add(-loop.stride, {0, loop.count});
  for (const Loop &loop : second.inner)
    solver.add(loop.stride, {0, loop.count});
  const Index apart = second.address - first.address;
  return solver.reaches(1 - second.size - apart, first.size - 1 - apart);
}

} // namespace penumbra::runtime::serial
