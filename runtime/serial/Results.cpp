#include "runtime/serial/Results.h"

#include "runtime/base/World.h"
#include "runtime/collectives/Blocking.h"
#include "runtime/collectives/Collectives.h"
#include "runtime/collectives/ExactSum.h"

#include <cmath>
#include <limits>

namespace penumbra::runtime::serial {
namespace {

/// Calls `action` with a zero of the C++ type, which must be real.
template <typename Action>
void withType(xmprt_type type, Action action) {
  switch (type) {
  case XMPRT_INT8:
    return action(std::int8_t{});
  case XMPRT_INT16:
    return action(std::int16_t{});
  case XMPRT_INT32:
    return action(std::int32_t{});
  case XMPRT_INT64:
    return action(std::int64_t{});
  case XMPRT_BOOL:
  case XMPRT_UINT8:
    return action(std::uint8_t{});
  case XMPRT_UINT16:
    return action(std::uint16_t{});
  case XMPRT_UINT32:
    return action(std::uint32_t{});
  case XMPRT_UINT64:
    return action(std::uint64_t{});
  case XMPRT_FLOAT:
    return action(float{});
  case XMPRT_DOUBLE:
    return action(double{});
  default:
    return action(static_cast<long double>(0));
  }
}

template <typename T>
T valueAt(const void *address) {
  T value{};
  std::memcpy(&value, address, sizeof value);
  return value;
}

bool isExtreme(const xmprt_result &result) {
  return result.kind == XMPRT_RESULT_MAX || result.kind == XMPRT_RESULT_MIN;
}
bool isFloating(const xmprt_result &result) { return result.type >= XMPRT_FLOAT; }
int partsOf(const xmprt_result &result) {
  return result.kind != XMPRT_RESULT_EXACT_SUM ? 0 : result.type >= XMPRT_FLOAT_COMPLEX ? 2 : 1;
}

/// Whether the nest's own comparison would replace the extreme with that value.
bool replaces(const xmprt_result &extreme, const void *value, int flags) {
  bool isTaken = (flags & XMPRT_WAS_NAN) != 0;
  withType(extreme.type, [&](auto zero) {
    const auto old = valueAt<decltype(zero)>(extreme.address),
               next = valueAt<decltype(zero)>(value);
    const auto low = extreme.kind == XMPRT_RESULT_MAX ? old : next,
               high = extreme.kind == XMPRT_RESULT_MAX ? next : old;
    isTaken = isTaken || high > low || (high == low && (flags & XMPRT_TAKES_TIES) != 0) ||
              (std::isnan(old) && (flags & (XMPRT_TAKES_NAN | XMPRT_IGNORES_NAN)) != 0);
  });
  return isTaken;
}

/// Equal numbers differ only if they are zeros, and a maximum that starts at zero never takes
/// another.
bool isOrderFree(const xmprt_result &extreme) {
  bool isFree = !isFloating(extreme) || (extreme.flags & XMPRT_IGNORES_NAN) != 0;
  if (!isFree && (extreme.flags & (XMPRT_TAKES_TIES | XMPRT_TAKES_NAN)) == 0)
    withType(extreme.type, [&](auto zero) {
      const auto start = valueAt<decltype(zero)>(extreme.address);
      isFree = extreme.kind == XMPRT_RESULT_MAX ? start >= zero : start <= zero;
    });
  return isFree;
}

} // namespace

void Results::begin(xmprt_result *given, int givenCount) {
  results = given;
  count = givenCount;
  ordinal = 0;
  std::size_t parts = 0;
  for (int k = 0; k < count; ++k)
    parts += partsOf(results[k]);
  sums.resize(parts);
  for (xmprt_exact_sum &sum : sums)
    xmprt_exact_clear(&sum);
  parts = 0;
  for (int k = 0; k < count; parts += partsOf(results[k++]))
    results[k].sum = sums.data() + parts;
}

bool Results::any() const {
  return std::any_of(results, results + count, [](const xmprt_result &result) {
    return result.kind != XMPRT_RESULT_SCRATCH && result.kind != XMPRT_RESULT_RUNNING;
  });
}

bool Results::keepOrder() const {
  return std::any_of(results, results + count, [](const xmprt_result &result) {
    return result.kind == XMPRT_RESULT_LAST || result.kind == XMPRT_RESULT_RUNNING ||
           result.kind == XMPRT_RESULT_SERIAL_SUM || result.kind == XMPRT_RESULT_PLACE ||
           (isExtreme(result) && !isOrderFree(result));
  });
}

bool Results::needAllBefore() const {
  return std::any_of(results, results + count, [](const xmprt_result &result) {
    return result.kind == XMPRT_RESULT_SERIAL_SUM;
  });
}

void Results::startLaterPart() {
  for (xmprt_result *result = results; result != results + count; ++result)
    if (result->kind == XMPRT_RESULT_SUM || result->kind == XMPRT_RESULT_XOR)
      fillWithIdentity(result->kind == XMPRT_RESULT_SUM ? XMPRT_SUM : XMPRT_BIT_XOR, result->type,
                       result->address, result->size);
    else if (isExtreme(*result) && (result->flags & XMPRT_TAKES_NAN) != 0)
      withType(result->type, [&](auto zero) {
        const auto infinity = std::numeric_limits<decltype(zero)>::infinity();
        const decltype(zero) worst = result->kind == XMPRT_RESULT_MAX ? -infinity : infinity;
        std::memcpy(result->address, &worst, sizeof worst);
      });
}

// Integers and pointers alike wrap in their own width, on a little-endian machine.
void Results::moveTo(Index next, const std::vector<std::optional<Index>> &steps) {
  for (xmprt_result *result = results; result != results + count; ++result)
    if (result->kind == XMPRT_RESULT_RUNNING) {
      std::uint64_t value = 0;
      std::memcpy(&value, result->address, result->size);
      value += steps[result->link].value_or(0) * (next - ordinal);
      std::memcpy(result->address, &value, result->size);
    }
  ordinal = next;
}

void Results::roundSums(const std::byte *totals) {
  for (xmprt_result *result = results; result != results + count; ++result)
    for (int part = 0; part < partsOf(*result); ++part, totals += sizeof(ExactSum)) {
      auto total = valueAt<ExactSum>(totals);
      const auto round = [&](auto zero) {
        void *address = static_cast<decltype(zero) *>(result->address) + part;
        total.add(valueAt<decltype(zero)>(address));
        const auto rounded = total.round<decltype(zero)>();
        std::memcpy(address, &rounded, sizeof rounded);
      };
      result->size / partsOf(*result) == sizeof(float) ? round(float{}) : round(double{});
    }
}

void Results::finishWhole() {
  message.resize(sums.size() * sizeof(ExactSum));
  for (std::size_t k = 0; k < sums.size(); ++k)
    new (&message[k * sizeof(ExactSum)]) ExactSum(sums[k]);
  roundSums(message.data());
}

/// Applies one rank's value of a result to the value so far.
void Results::fold(int k, const Copy *copies) {
  const xmprt_result &result = results[k];
  const Copy &copy = copies[k];
  const auto take = [&](int which) {
    std::memcpy(results[which].address, copies[which].value.data(), results[which].size);
  };
  const auto apply = [&](xmprt_operator kind) {
    elementKernel(kind, result.type == XMPRT_BOOL ? XMPRT_UINT8 : result.type)(
        result.address, copy.value.data(), result.size);
  };
  const bool wasSet = (copy.flags & XMPRT_WAS_SET) != 0;
  if (result.kind == XMPRT_RESULT_LAST && wasSet)
    take(k);
  else if (result.kind == XMPRT_RESULT_SUM)
    apply(XMPRT_SUM);
  else if (result.kind == XMPRT_RESULT_AND || result.kind == XMPRT_RESULT_OR ||
           result.kind == XMPRT_RESULT_XOR)
    apply(result.kind == XMPRT_RESULT_AND  ? XMPRT_BIT_AND
          : result.kind == XMPRT_RESULT_OR ? XMPRT_BIT_OR
                                           : XMPRT_BIT_XOR);
  else if (isExtreme(result) && wasSet && replaces(result, copy.value.data(), copy.flags))
    for (int other = 0; other < count; ++other)
      if (other == k || (results[other].kind == XMPRT_RESULT_PLACE && results[other].link == k))
        take(other);
}

// One message carries everything: the exact sums, and each rank's other values in a place of their
// own.
void Results::combine(const Site *site, const Division &division, bool hasRun) {
  const auto isCopied = [](const xmprt_result &result) {
    return result.kind != XMPRT_RESULT_SCRATCH && result.kind != XMPRT_RESULT_RUNNING &&
           result.kind != XMPRT_RESULT_EXACT_SUM && result.kind != XMPRT_RESULT_SERIAL_SUM;
  };
  const std::size_t copyBytes =
      std::any_of(results, results + count, isCopied) ? sizeof(Copy) * count * division.ranks() : 0;
  const std::size_t sumBytes = sums.size() * sizeof(ExactSum);
  message.assign(copyBytes + sumBytes, std::byte{});
  if (message.empty())
    return;
  auto *copies = reinterpret_cast<Copy *>(message.data());
  for (int k = 0; k < count; ++k)
    if (isCopied(results[k]) && (hasRun || division.positionOf(world().rank) == 0)) {
      Copy &own = copies[division.positionOf(world().rank) * count + k];
      std::memcpy(own.value.data(), results[k].address, results[k].size);
      own.flags = results[k].flags;
      own.hasRun = 1;
    }
  for (std::size_t k = 0; k < sums.size(); ++k)
    new (&message[copyBytes + k * sizeof(ExactSum)]) ExactSum(sums[k]);
  const std::array<Part, 2> parts{
      {{elementKernel(XMPRT_BIT_OR, XMPRT_UINT64), 0, copyBytes, sizeof(std::uint64_t), 0},
       {ExactSum::combine, copyBytes, sumBytes, sizeof(ExactSum), 1}}};
  allReduce(site, world().entire, {{message.data(), message.size()}, parts.data(), parts.size()});

  for (int k = 0; k < count; ++k)
    if (isCopied(results[k]))
      std::memcpy(results[k].address, copies[k].value.data(), results[k].size);
  for (int position = 1; position < division.ranks() && copyBytes > 0; ++position)
    for (int k = 0; k < count; ++k)
      if (copies[position * count + k].hasRun != 0)
        fold(k, copies + static_cast<std::ptrdiff_t>(position) * count);
  roundSums(message.data() + copyBytes);
}

void Results::takeAllOfFirstRank(const Site *site) {
  for (xmprt_result *result = results; result != results + count; ++result)
    if (result->kind != XMPRT_RESULT_SCRATCH && result->type != XMPRT_OPAQUE)
      broadcast(site, world().entire, 0, result->address, result->size);
}

void Results::takeSerialSumsOf(const Site *site, int rank) {
  for (xmprt_result *result = results; result != results + count; ++result)
    if (result->kind == XMPRT_RESULT_SERIAL_SUM)
      broadcast(site, world().entire, rank, result->address, result->size);
}

} // namespace penumbra::runtime::serial
