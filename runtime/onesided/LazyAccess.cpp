#include "runtime/onesided/LazyAccess.h"

#include "runtime/copy/Copy.h"

#include <utility>

namespace penumbra::runtime {
namespace {

constexpr Index stagingBytes = Index{1} << 20;
/// Copying this much costs less than waiting until the library has read it.
constexpr Index mostBytesToStage = Index{16} << 10;
constexpr std::size_t mostIntervalsPerRank = 64;

LazyAccess *current = nullptr;

Interval bytesOf(std::uint64_t base, const Region &region, Index elementSize) {
  const Interval hull = region.hull();
  return Interval{hull.begin * elementSize, hull.end * elementSize}.shifted(
      static_cast<Index>(base));
}

bool overlap(Interval a, Interval b) { return !a.clippedTo(b).empty(); }
Interval hullOf(Interval a, Interval b) {
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

Region denseLike(const Region &region) { return {0, {{region.size(), 1}}}; }

bool repeatsElements(const Region &region) {
  return std::any_of(region.loops.begin(), region.loops.end(),
                     [](Loop loop) { return loop.stride == 0; });
}

} // namespace

void copyElements(const LocalElements &target, const LocalElements &source, Index elementSize) {
  const auto bytes = [&](const LocalElements &side) {
    return bytesOf(reinterpret_cast<std::uintptr_t>(side.base), side.region, elementSize);
  };
  if (const std::optional<Piece> piece = pairUp(source.region, target.region);
      piece && !overlap(bytes(target), bytes(source)))
    return Copy::between({*piece}, ElementOperation::assign(elementSize))
        .run(target.base, source.base);
  const Buffer buffer(target.region.size() * elementSize);
  const LocalElements dense{buffer.data(), denseLike(target.region)};
  copyElements(dense, source, elementSize);
  copyElements(target, dense, elementSize);
}

LazyAccess::LazyAccess(OneSided &layer, Settings settings)
    : layer(layer), settings(settings), staging(stagingBytes) {
  current = this;
}

LazyAccess::~LazyAccess() {
  complete();
  current = nullptr;
}

Striding LazyAccess::stridingFor(const Region &local, const Region &remote,
                                 Index elementSize) const {
  if (repeatsElements(local) || (settings.striding && !pairUp(local, remote)))
    return Striding::Packed;
  return settings.striding ? *settings.striding : chooseStriding(local, remote, elementSize);
}

Striding LazyAccess::directStridingFor(const Region &local, const Region &remote,
                                       Index elementSize) const {
  return settings.striding.value_or(Striding::Packed) == Striding::Packed
             ? chooseStriding(local, remote, elementSize)
             : *settings.striding;
}

void LazyAccess::put(const Site *site, const RemoteElements &target, LocalElements source,
                     Index elementSize) {
  const std::lock_guard lock(libraryMutex());
  const AtSite at(site);
  const Interval written = bytesOf(target.base, target.region, elementSize);
  orderAfterPuts(target.rank, written);

  const Index bytes = target.region.size() * elementSize;
  const bool packs = bytes <= mostBytesToStage ||
                     stridingFor(source.region, target.region, elementSize) == Striding::Packed;
  const Buffer oversized = packs && bytes > stagingBytes ? Buffer(bytes) : Buffer();
  if (packs) {
    const LocalElements dense{oversized.data() ? oversized.data() : stage(bytes),
                              denseLike(target.region)};
    copyElements(dense, source, elementSize);
    source = dense;
  }

  const Piece piece = *pairUp(source.region, target.region);
  if (directStridingFor(source.region, target.region, elementSize) == Striding::Strided) {
    layer.compile({piece}, elementSize)->put(target.rank, target.base, source.base);
  } else {
    const Runs runs = runsOf(piece);
    forEachPair(runs.starts, [&](Index from, Index to) {
      layer.put(target.rank, target.base + to * elementSize, source.base + from * elementSize,
                runs.length * elementSize);
    });
  }
  remember(target.rank, written);
  if (settings.eagerPuts)
    complete();
  else if (!packs || oversized.data())
    layer.releaseSources(target.rank);
}

void LazyAccess::get(const Site *site, const LocalElements &target, const RemoteElements &source,
                     Index elementSize) {
  const std::lock_guard lock(libraryMutex());
  const AtSite at(site);
  orderAfterPuts(source.rank, bytesOf(source.base, source.region, elementSize));
  const bool mayPack = settings.striding.value_or(Striding::Packed) == Striding::Packed;
  if (mayPack && isWorthFetchingWhole(source.region, elementSize)) {
    const Interval hull = source.region.hull();
    const Buffer whole(hull.size() * elementSize);
    layer.get(whole.data(), source.rank, source.base + hull.begin * elementSize,
              hull.size() * elementSize);
    layer.flush(source.rank);
    copyElements(target, {whole.data(), {source.region.offset - hull.begin, source.region.loops}},
                 elementSize);
  } else if (stridingFor(target.region, source.region, elementSize) == Striding::Packed) {
    const Buffer buffer(source.region.size() * elementSize);
    const LocalElements dense{buffer.data(), denseLike(source.region)};
    fetch(dense, source, elementSize);
    copyElements(target, dense, elementSize);
  } else {
    fetch(target, source, elementSize);
  }
}

void LazyAccess::fetch(const LocalElements &target, const RemoteElements &source,
                       Index elementSize) {
  const Piece piece = *pairUp(source.region, target.region);
  if (directStridingFor(target.region, source.region, elementSize) == Striding::Strided) {
    layer.compile({piece}, elementSize)->get(target.base, source.rank, source.base);
  } else {
    const Runs runs = runsOf(piece);
    forEachPair(runs.starts, [&](Index from, Index to) {
      layer.get(target.base + to * elementSize, source.rank, source.base + from * elementSize,
                runs.length * elementSize);
    });
  }
  layer.flush(source.rank);
}

std::uint64_t LazyAccess::update(const Site *site, int rank, RemoteAddress atom,
                                 const AtomicUpdate &update) {
  const std::lock_guard lock(libraryMutex());
  const AtSite at(site);
  orderAfterPuts(rank, bytesOf(atom, {}, static_cast<Index>(update.bytes)));
  return layer.update(rank, atom, update);
}

void LazyAccess::complete() {
  const std::lock_guard lock(libraryMutex());
  for (const auto &[rank, intervals] : openPuts)
    layer.flush(rank);
  openPuts.clear();
  stagedBytes = 0;
}

void LazyAccess::orderAfterPuts(int rank, Interval bytes) {
  const auto open = openPuts.find(rank);
  if (open == openPuts.end() ||
      std::none_of(open->second.begin(), open->second.end(),
                   [&](Interval earlier) { return overlap(earlier, bytes); }))
    return;
  layer.flush(rank);
  openPuts.erase(open);
}

// Too many intervals are joined with their gaps, which only costs a flush that was not needed.
void LazyAccess::remember(int rank, Interval bytes) {
  std::vector<Interval> &open = openPuts[rank];
  if (!open.empty() && (open.back().end == bytes.begin || open.size() == mostIntervalsPerRank))
    open.back() = hullOf(open.back(), bytes);
  else
    open.push_back(bytes);
}

std::byte *LazyAccess::stage(Index bytes) {
  if (stagedBytes + bytes > stagingBytes)
    complete();
  constexpr Index alignment = 16; // OpenSHMEM's strided calls move typed words
  return staging.data() +
         std::exchange(stagedBytes, stagedBytes + ceilDiv(bytes, alignment) * alignment);
}

void completeLazyPuts() {
  if (current)
    current->complete();
}

} // namespace penumbra::runtime
