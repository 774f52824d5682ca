#include "runtime/serial/Division.h"

namespace penumbra::runtime::serial {
namespace {

using Parallelism = Footprint::Parallelism;

/// A shorter loop is likely one over components, which are used together.
constexpr Index leastLongLoop = 32;
constexpr std::size_t mostGuides = 8;
/// Columns are slower to send than rows, so two loops are divided only if slabs would be thinner
/// than this, and the halos shrink to that share.
constexpr Index leastRowsInSlab = 16;
constexpr double shareForTwoLoops = 0.75;
/// Rather than move data, a rank takes on this much more than its share.
constexpr double toleratedImbalance = 1.25;

/// The accesses that say best where an iteration belongs: the largest, and writes first.
std::vector<const Access *> guidesOf(const Footprint &footprint, int loop) {
  std::vector<const Access *> guides;
  for (const Access &access : footprint.accesses)
    if (access.kind != Access::Kind::ReadAbove &&
        (access.motions[loop].stride != 0 || footprint.counts[loop] == 1))
      guides.push_back(&access);
  const auto rating = [&](const Access *access) {
    return std::pair(access->writes() &&
                         access->motions[loop].ordinals.count * 4 >= footprint.counts[loop],
                     access->work());
  };
  std::sort(guides.begin(), guides.end(),
            [&](const Access *a, const Access *b) { return rating(a) > rating(b); });
  // Of a stencil's reads, the middle one.
  std::vector<const Access *> middles;
  while (!guides.empty() && middles.size() < mostGuides) {
    const Access *first = guides.front();
    const auto others = std::partition(guides.begin(), guides.end(), [&](const Access *access) {
      return access == first ||
             (rating(access) == rating(first) && !access->hull().clippedTo(first->hull()).empty());
    });
    std::sort(guides.begin(), others,
              [](const Access *a, const Access *b) { return a->address < b->address; });
    middles.push_back(guides[(others - guides.begin()) / 2]);
    guides.erase(guides.begin(), others);
  }
  return middles;
}

/// The loop with the widest stride, so that each rank gets long runs.
std::optional<int> loopToDivide(const Footprint &footprint, int ranks,
                                const DivisionPolicy &policy) {
  std::optional<int> best;
  std::tuple<bool, bool, Index> bestRating;
  for (int loop = 0; loop < (policy.keepsOrder ? 1 : std::max(footprint.loopCount, 1)); ++loop) {
    if (footprint.parallelism[loop] == Parallelism::None)
      continue;
    const std::vector<const Access *> guides = guidesOf(footprint, loop);
    const Motion motion = guides.empty() ? Motion() : guides.front()->motions[loop];
    const bool isLong = footprint.counts[loop] >= std::max(leastLongLoop, Index{2} * ranks);
    // A table of rows that are anywhere gives no stride, but its loop is the outermost.
    const Index stride = loop == 0 && motion.ordinals.count * 4 < footprint.counts[0]
                             ? INT64_MAX
                             : std::abs(motion.stride) / motion.ordinals.step;
    const std::tuple rating(isLong, footprint.parallelism[loop] != Parallelism::InTurn,
                            isLong ? stride : footprint.counts[loop]);
    if (!best || rating > bestRating) {
      best = loop;
      bestRating = rating;
    }
  }
  return best;
}

std::vector<Index> evenCuts(Index count, int parts) {
  std::vector<Index> cuts;
  for (Index position = 0; position <= parts; ++position)
    cuts.push_back(count / parts * position + count % parts * position / parts);
  return cuts;
}

/// Cuts that leave each iteration with the rank that has the guide's bytes. Absent if none has.
template <typename PositionOf>
std::optional<std::vector<Index>> cutsByOwner(const Footprint &footprint, int loop, int parts,
                                              const Owners &owners, const Access &guide,
                                              PositionOf positionOf) {
  const auto &[ordinals, stride] = guide.motions[loop];
  const Index count = footprint.counts[loop], reach = 4 * std::abs(stride) + guide.size;
  const auto positionAt = [&, ordinals = ordinals,
                           stride = stride](Index ordinal) -> std::optional<int> {
    const Index address =
        guide.address + stride * floorDiv(ordinal - ordinals.first, ordinals.step);
    for (const Interval near :
         {Interval{address, address + reach}, Interval{address - reach, address}})
      if (const auto [first, end] = owners.within(near); first != end)
        return positionOf((near.begin == address ? first : end - 1)->owner);
    return std::nullopt;
  };
  std::vector<Index> cuts{0};
  for (int position = 1; position < parts; ++position) {
    Interval left{cuts.back(), count};
    while (!left.empty()) {
      const Index middle = left.begin + left.size() / 2;
      const std::optional<int> found = positionAt(middle);
      if (!found)
        return std::nullopt;
      left = *found >= position ? Interval{left.begin, middle} : Interval{middle + 1, left.end};
    }
    cuts.push_back(left.begin);
  }
  cuts.push_back(count);
  return cuts;
}

bool isBalanced(const std::vector<Index> &cuts) {
  Index largest = 0;
  for (std::size_t k = 1; k < cuts.size(); ++k)
    largest = std::max(largest, cuts[k] - cuts[k - 1]);
  return static_cast<double>(largest - 1) * static_cast<double>(cuts.size() - 1) <=
         toleratedImbalance * static_cast<double>(cuts.back());
}

/// The ranks along loop 1 with which the busiest rank's halo is smallest.
int columnsWithLeastHalo(const Footprint &footprint, int ranks) {
  const auto halo = [&](int columns) {
    const int rows = ranks / columns;
    return static_cast<double>(std::min(rows - 1, 2) * ceilDiv(footprint.counts[1], columns) +
                               std::min(columns - 1, 2) * ceilDiv(footprint.counts[0], rows));
  };
  int best = 1;
  for (int columns = 2; columns < ranks && footprint.counts[0] < leastRowsInSlab * ranks; ++columns)
    if (ranks % columns == 0 && halo(columns) < std::min(halo(best), shareForTwoLoops * halo(1)))
      best = columns;
  return best;
}

/// As the guide's bytes already are, if that is a grid of ranks; or else by the bytes moved.
std::optional<Division> divideTwoLoops(const Footprint &footprint, const Owners &owners,
                                       const Access &guide) {
  const int ranks = owners.ranks;
  for (int columns = 2; columns < ranks; ++columns) {
    if (ranks % columns != 0)
      continue;
    const auto outer = cutsByOwner(footprint, 0, ranks / columns, owners, guide,
                                   [&](int owner) { return owner / columns; });
    const auto inner = cutsByOwner(footprint, 1, columns, owners, guide,
                                   [&](int owner) { return owner % columns; });
    if (outer && inner && isBalanced(*outer) && isBalanced(*inner))
      return Division{0, Parallelism::Full, *outer, false, *inner};
  }
  const int columns = columnsWithLeastHalo(footprint, ranks);
  if (columns == 1)
    return std::nullopt;
  return Division{0, Parallelism::Full, evenCuts(footprint.counts[0], ranks / columns), false,
                  evenCuts(footprint.counts[1], columns)};
}

bool mayDivideTwoLoops(const Footprint &footprint, const Access &guide) {
  const auto isFit = [&](int loop) {
    return footprint.parallelism[loop] == Parallelism::Full && footprint.scratch[loop].empty() &&
           guide.motions[loop].stride > 0;
  };
  return footprint.loopCount >= 2 && isFit(0) && isFit(1);
}

/// Whether the nest covers only a corner of what is divided, as a boundary loop does.
bool isSmallPart(const Access &guide, const Owners &owners) {
  const auto [first, end] = owners.within(guide.hull());
  return std::any_of(first, end, [&](const Holding &holding) {
    return static_cast<double>(holding.bytes.size()) > 4 * guide.work();
  });
}

struct Needs {
  Runs touched, written;
  Runs recomputed = {}; ///< what it writes with its rim
};

/// Absent if they are too scattered. Gaps within an iteration, and between two, count if they are
/// short.
std::optional<Needs> needsOf(const Footprint &footprint, int loop, const OrdinalBox &box,
                             bool closesGaps) {
  Needs needs;
  for (const Access &access : footprint.accesses) {
    const std::optional<Access> part = access.within(box);
    if (!part || access.kind == Access::Kind::ReadAbove || footprint.isScratch(access, loop))
      continue;
    const Index stride = std::abs(access.motions[loop].stride);
    const Index widestClosed = !closesGaps                       ? 0
                               : stride == 0 && !access.writes() ? INT64_MAX
                                                                 : stride;
    if (!part->addRuns(access.writes() ? needs.written : needs.touched, widestClosed))
      return std::nullopt;
    if (needs.touched.size() > (1U << 16))
      normalize(needs.touched);
  }
  normalize(needs.written);
  // An owner must have all that it may leave unwritten.
  needs.touched.insert(needs.touched.end(), needs.written.begin(), needs.written.end());
  normalize(needs.touched);
  return needs;
}

/// Returns false unless all that the rim writes is then current, as no other iteration writes it.
bool addRim(const Footprint &footprint, const Division &division, int rank, bool closesGaps,
            Needs &needs) {
  const int loop = division.loop;
  const OrdinalBox work = division.workOf(footprint, rank);
  std::optional<Needs> wide = needsOf(footprint, loop, work, closesGaps);
  for (const Interval beyond :
       {Interval{0, work[loop].begin}, Interval{work[loop].end, division.cuts.back()}}) {
    OrdinalBox rest = work;
    rest[loop] = beyond;
    const std::optional<Needs> others = needsOf(footprint, loop, rest, closesGaps);
    if (!wide || !others || !intersection(wide->written, others->written).empty())
      return false;
  }
  needs.touched = std::move(wide->touched);
  needs.recomputed = std::move(wide->written);
  return true;
}

/// By rank. Absent if two ranks would own one byte.
std::optional<std::vector<Needs>> needsOfAll(const Footprint &footprint, const Division &division,
                                             bool closesGaps) {
  std::vector<Needs> all;
  Runs written = footprint.scratch[division.loop];
  Index bytes = bytesIn(written);
  for (int rank = 0; rank < division.ranks(); ++rank) {
    std::optional<Needs> needs =
        needsOf(footprint, division.loop, division.partOf(footprint, rank), closesGaps);
    if (!needs || (division.rim > 0 && !addRim(footprint, division, rank, closesGaps, *needs)))
      return std::nullopt;
    bytes += bytesIn(needs->written);
    written.insert(written.end(), needs->written.begin(), needs->written.end());
    all.push_back(std::move(*needs));
  }
  normalize(written);
  return bytesIn(written) == bytes ? std::optional(std::move(all)) : std::nullopt;
}

} // namespace

OrdinalBox Division::partOf(const Footprint &footprint, int rank) const {
  OrdinalBox box = footprint.box();
  const int row = positionOf(rank) / columns(), column = rank % columns();
  box[loop] = {cuts[row], cuts[row + 1]};
  if (!innerCuts.empty())
    box[1] = {innerCuts[column], innerCuts[column + 1]};
  return box;
}

OrdinalBox Division::workOf(const Footprint &footprint, int rank) const {
  OrdinalBox box = partOf(footprint, rank);
  if (!box[loop].empty())
    box[loop] = Interval{box[loop].begin - rim, box[loop].end + rim}.clippedTo({0, cuts.back()});
  return box;
}

std::optional<Division> chooseDivision(const Footprint &footprint, const Owners &owners,
                                       const DivisionPolicy &policy) {
  const std::optional<int> loop = loopToDivide(footprint, owners.ranks, policy);
  if (!loop || policy.isForbidden)
    return std::nullopt;
  const Index count = footprint.counts[*loop];
  Division division{*loop, footprint.parallelism[*loop], evenCuts(count, owners.ranks)};
  if (policy.needsAllBefore || (policy.keepsOrder && division.parallelism == Parallelism::Pipeline))
    division.parallelism = Parallelism::InTurn;
  const std::vector<const Access *> guides = guidesOf(footprint, *loop);
  division.isReversed = !guides.empty() && guides.front()->motions[*loop].stride < 0;

  const auto isStale = [&](const Access &access) {
    return access.kind != Access::Kind::ReadAbove && owners.hasStale(access.hull());
  };
  const bool isSmall = footprint.work < policy.leastWorkToDivide ||
                       division.parallelism == Parallelism::InTurn || count == 1;
  if (isSmall && !policy.isForced &&
      std::none_of(footprint.accesses.begin(), footprint.accesses.end(), isStale))
    return std::nullopt;
  const auto positionOf = [&](int owner) { return division.positionOf(owner); };
  const bool followsOwners = footprint.work < policy.leastWorkToDivide && !policy.isForced;
  for (const Access *guide : guides) {
    const std::optional<std::vector<Index>> cuts =
        cutsByOwner(footprint, *loop, owners.ranks, owners, *guide, positionOf);
    if (cuts && (isBalanced(*cuts) || isSmallPart(*guide, owners) ||
                 (followsOwners && footprint.loopCount < 2))) {
      division.cuts = *cuts;
      return division;
    }
  }
  const std::vector<const Access *> rows = guidesOf(footprint, 0);
  if (!policy.keepsOrder && !policy.needsAllBefore && !rows.empty() &&
      mayDivideTwoLoops(footprint, *rows.front()))
    return divideTwoLoops(footprint, owners, *rows.front()).value_or(division);
  return division;
}

std::optional<DividedCall> planDividedCall(const Footprint &footprint, const Division &division,
                                           const Owners &owners, int rank) {
  std::optional<std::vector<Needs>> all = needsOfAll(footprint, division, /*closesGaps=*/true);
  if (!all)
    all = needsOfAll(footprint, division, /*closesGaps=*/false);
  if (!all)
    return std::nullopt;

  struct Arrival {
    int distance, rank;
    Interval bytes;
  };
  std::vector<Arrival> arrivals;
  std::vector<std::pair<Index, Index>> sent(owners.ranks); // bytes and runs
  DividedCall call{{}, false, 0, 0, Owners(owners.ranks)};
  for (int reader = 0; reader < owners.ranks; ++reader)
    for (const Interval run : (*all)[reader].touched)
      for (auto [holding, end] = owners.within(run); holding != end; ++holding) {
        if (owners.isHolder(*holding, reader))
          continue;
        const Interval bytes = run.clippedTo(holding->bytes);
        const int apart = std::abs(reader - holding->owner);
        arrivals.push_back({std::min(apart, owners.ranks - apart), reader, bytes});
        call.mostBytes = std::max(call.mostBytes, sent[holding->owner].first += bytes.size());
        call.mostRuns = std::max(call.mostRuns, ++sent[holding->owner].second);
        if (reader == rank)
          call.before.receives[holding->owner].push_back(bytes);
        if (holding->owner == rank)
          call.before.sends[reader].push_back(bytes);
      }
  call.hasTransfers = !arrivals.empty();

  OwnersEditor editor(owners);
  std::sort(arrivals.begin(), arrivals.end(),
            [](const Arrival &a, const Arrival &b) { return a.distance < b.distance; });
  for (const Arrival &arrival : arrivals)
    editor.addHolder(arrival.bytes, arrival.rank);
  for (int position = 0; position < owners.ranks; ++position) {
    const int writer = division.positionOf(position);
    for (const Interval run : (*all)[writer].written)
      editor.assign(run, writer);
    if (division.innerCuts.empty() && division.cuts[position] < division.cuts.back() &&
        division.cuts[position + 1] == division.cuts.back())
      for (const Interval run : footprint.scratch[division.loop])
        editor.assign(run, writer);
  }
  for (int holder = 0; holder < owners.ranks; ++holder)
    for (const Interval run : (*all)[holder].recomputed)
      editor.addHolder(run, holder);
  call.after = editor.finish();
  return call;
}

void widenRim(const Footprint &footprint, const Owners &owners, int rank, int haloDepth,
              Division &division, DividedCall &call) {
  if (division.parallelism != Parallelism::Full || !division.innerCuts.empty() ||
      !footprint.scratch[division.loop].empty())
    return;
  for (Division wider = division; (wider.rim = --haloDepth) > 0;) {
    std::optional<DividedCall> planned = planDividedCall(footprint, wider, owners, rank);
    if (!planned)
      return;
    if (call.hasTransfers || !planned->hasTransfers) {
      division = std::move(wider);
      call = std::move(*planned);
      return;
    }
  }
}

Transfers planBlock(const Footprint &footprint, const Division &division, Interval block,
                    int rank) {
  // The hulls tell cheaply which of a writer's accesses matter to a reader.
  const auto flowing = [&](int writer, int reader) {
    Runs written, read;
    OrdinalBox from = division.partOf(footprint, writer);
    const OrdinalBox to = division.partOf(footprint, reader);
    from[1] = block;
    for (const Access &write : footprint.accesses) {
      const std::optional<Access> source =
          write.writes() && !footprint.isScratch(write, 0) ? write.within(from) : std::nullopt;
      const std::size_t known = read.size();
      for (const Access &other : footprint.accesses)
        if (const std::optional<Access> sink =
                source && !other.writes() ? other.within(to) : std::nullopt)
          if (const Interval both = source->hull().clippedTo(sink->hull()); !both.empty())
            read.push_back(both);
      if (read.size() > known)
        source->addRuns(written, 0);
    }
    normalize(written);
    normalize(read);
    return intersection(written, read);
  };
  Transfers transfers;
  for (int peer = 0; peer < division.ranks(); ++peer) {
    const bool isBefore = division.positionOf(peer) < division.positionOf(rank);
    if (peer == rank)
      continue;
    if (Runs runs = isBefore ? flowing(peer, rank) : flowing(rank, peer); !runs.empty())
      (isBefore ? transfers.receives : transfers.sends)[peer] = std::move(runs);
  }
  return transfers;
}

} // namespace penumbra::runtime::serial
