// Puts, gets and atomic operations. Threads may make them at once.
#include "runtime/coarray/Images.h"
#include "runtime/copy/Copy.h"

#include <cstring>
#include <numeric>

namespace penumbra::runtime {
namespace {

/// One side of a transfer, measured and checked. Nothing is allocated for it.
class Side {
public:
  Side(const Site *site, const xmprt_side &given) : given(given) {
    measure(site);
    auto *first = static_cast<std::byte *>(const_cast<void *>(given.first));
    lowest = {0, 0, first + span.begin};
    if (count > 0)
      check(site);
    if (given.coarray)
      lowest = images(site).locate(site, *given.coarray, given.image, lowest.nearby);
  }

  /// The largest part of an element that divides every stride.
  Index unit() const {
    Index unit = given.element_size;
    for (int d = 0; d < given.rank; ++d)
      unit = std::gcd(unit, given.sweeps[d].stride);
    return unit;
  }

  /// From `lowest`. A scalar is repeated `copies` times.
  Region region(Index unit, Index copies) const {
    Region region{-span.begin / unit, {}};
    for (int d = 0; d < given.rank; ++d)
      region.loops.push_back({given.sweeps[d].count, given.sweeps[d].stride / unit});
    if (count != copies)
      region.loops.push_back({copies, 0});
    region.loops.push_back({given.element_size / unit, 1});
    return region;
  }

  const xmprt_side &given;
  Index count = 1;
  Interval span; ///< in bytes, from the first element
  bool isDense = true;
  Target lowest{};

private:
  void measure(const Site *site) {
    span = {0, given.element_size};
    for (int d = given.rank - 1; d >= 0; --d) {
      const xmprt_sweep sweep = given.sweeps[d];
      isDense = isDense && (sweep.count == 1 || sweep.stride == span.end);
      Index reach = 0, &end = sweep.stride < 0 ? span.begin : span.end;
      if (__builtin_mul_overflow(count, sweep.count, &count) ||
          __builtin_mul_overflow(std::max<Index>(sweep.count - 1, 0), sweep.stride, &reach) ||
          __builtin_add_overflow(end, reach, &end))
        fail(site, "the size of the section of '{}' overflows", given.name);
    }
  }

  void check(const Site *site) const {
    if (!given.first)
      fail(site, "'{}' is a null pointer", given.name);
    const Index start =
        reinterpret_cast<Index>(lowest.nearby) - reinterpret_cast<Index>(given.array);
    const Index size = std::max<Index>(given.element_size, 1);
    if (given.array && (start < 0 || start > given.array_bytes - span.size()))
      fail(site, "the section is outside '{}': it spans elements {} to {} in storage order, of {}",
           given.name, floorDiv(start, size), floorDiv(start + span.size() - 1, size),
           given.array_bytes / size);
    if (given.coarray)
      requireInside(site, *given.coarray, lowest.nearby, span.size());
  }
};

/// Local scratch memory as a side.
class DenseSide {
public:
  DenseSide(const xmprt_side &like, Index count)
      : buffer(count * like.element_size), sweep{count, like.element_size},
        side{like.name,         nullptr, XMPRT_OWN_IMAGE, buffer.data(), like.type,
             like.element_size, 1,       &sweep,          nullptr,       0} {}
  DenseSide(const DenseSide &) = delete;
  DenseSide &operator=(const DenseSide &) = delete;

  Buffer buffer;
  xmprt_sweep sweep;
  xmprt_side side;
};

/// Between elements of one type.
void move(const Site *site, const Side &target, const Side &source) {
  std::byte *const to = target.lowest.nearby, *const from = source.lowest.nearby;
  if (to && from && target.isDense && source.isDense && target.count == source.count) {
    std::memmove(to, from, target.span.size());
    return;
  }
  if (!to && !from) {
    const DenseSide relay(source.given, source.count);
    move(site, Side(site, relay.side), source);
    return move(site, target, Side(site, relay.side));
  }
  const Index unit = std::gcd(target.unit(), source.unit());
  Region written = target.region(unit, target.count), read = source.region(unit, target.count);
  if (to && from)
    return copyElements({to, std::move(written)}, {from, std::move(read)}, unit);
  Images &all = images(site);
  const auto remote = [&](const Target &place, Region &region) {
    return RemoteElements{place.rank, all.addressOf(place.rank, place.offset), std::move(region)};
  };
  if (from)
    all.remote().put(site, remote(target.lowest, written), {from, std::move(read)}, unit);
  else
    all.remote().get(site, {to, std::move(written)}, remote(source.lowest, read), unit);
}

void moveConverting(const Site *site, const Side &target, const Side &source) {
  const DenseSide before(source.given, source.count), after(target.given, source.count);
  move(site, Side(site, before.side), source);
  const Region all{0, {{source.count, 1}}};
  Copy::between({{all, all}}, ElementOperation::convert(source.given.type, target.given.type))
      .run(after.buffer.data(), before.buffer.data());
  move(site, target, Side(site, after.side));
}

Target locateElement(const Site *site, const xmprt_coarray &coarray, Index image,
                     const volatile void *local, Index bytes) {
  requireInside(site, coarray, local, bytes);
  return images(site).locate(site, coarray, image, local);
}

/// Whether the program has probably looked only to see if the atom has changed.
bool isPoll(const AtomicUpdate &update, std::uint64_t old) {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * update.bytes);
  switch (update.operation) {
  case XMPRT_ATOMIC_COMPARE_SWAP:
    return old != (update.expected & mask) || update.operand == update.expected;
  case XMPRT_ATOMIC_ADD:
  case XMPRT_ATOMIC_XOR:
    return update.operand == 0;
  default:
    return true;
  }
}

} // namespace
} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_transfer(const xmprt_site *site, const xmprt_side *target, const xmprt_side *source) {
  const Side to(site, *target), from(site, *source);
  if (source->rank > 0 && from.count != to.count)
    fail(site,
         "the sections differ in size: {} elements of '{}' on the left, {} of '{}' on the right",
         to.count, target->name, from.count, source->name);
  if (to.count == 0 || target->element_size == 0)
    return;
  if (target->type == source->type || target->type == XMPRT_OPAQUE || source->type == XMPRT_OPAQUE)
    move(site, to, from);
  else
    moveConverting(site, to, from);
}

void xmprt_put(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
               const volatile void *local, const void *value, xmprt_index bytes) {
  const Target target = locateElement(site, *coarray, image, local, bytes);
  if (target.nearby || bytes == 0) {
    std::copy_n(static_cast<const std::byte *>(value), bytes, target.nearby);
    return;
  }
  Images &all = images(site);
  all.remote().put(site, {target.rank, all.addressOf(target.rank, target.offset), {}},
                   {static_cast<std::byte *>(const_cast<void *>(value)), {}}, bytes);
}

void xmprt_get(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
               const volatile void *local, void *value, xmprt_index bytes) {
  const Target source = locateElement(site, *coarray, image, local, bytes);
  if (source.nearby || bytes == 0) {
    std::copy_n(source.nearby, bytes, static_cast<std::byte *>(value));
    return;
  }
  Images &all = images(site);
  all.remote().get(site, {static_cast<std::byte *>(value), {}},
                   {source.rank, all.addressOf(source.rank, source.offset), {}}, bytes);
}

unsigned long xmprt_atomic(const xmprt_site *site, const xmprt_coarray *coarray, xmprt_index image,
                           const volatile void *local, xmprt_index bytes,
                           xmprt_atomic_operation operation, unsigned long operand,
                           unsigned long expected) {
  if ((reinterpret_cast<Index>(local) & (bytes - 1)) != 0)
    fail(site, "the atom in '{}' is not aligned to its size", coarray->name);
  const AtomicUpdate update{operation, static_cast<std::size_t>(bytes), operand, expected};
  Images &all = images(site);
  const std::uint64_t old =
      all.update(site, locateElement(site, *coarray, image, local, bytes), update);
  if (isPoll(update, old))
    all.notePoll();
  return old;
}
