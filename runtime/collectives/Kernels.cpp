#include "runtime/collectives/Kernels.h"

#include "runtime/copy/ElementTypes.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace penumbra::runtime {
namespace {

template <typename T>
constexpr bool isInteger =
    std::is_integral_v<T> || std::is_same_v<T, __int128_t> || std::is_same_v<T, __uint128_t>;

/// Integers wrap instead of overflowing, and a signed type shares its unsigned twin's kernels.
template <typename T>
auto wrappingTag() {
  if constexpr (isInteger<T> && !std::is_same_v<T, bool>)
    return TypeTag<std::make_unsigned_t<T>>();
  else
    return TypeTag<T>();
}

/// Whether `b` is further than `a` in the wanted direction.
template <bool greatest, bool nanWins, typename T>
bool isBetter(T b, T a) {
  // NOLINTNEXTLINE(misc-redundant-expression): the test for NaN that also suits __float128
  return (greatest ? b > a : b < a) || (nanWins ? b != b && a == a : a != a && b == b);
}

template <bool greatest, bool nanWins, typename T>
T extreme(T a, T b) {
  if constexpr (!isInteger<T>)
    if (a == 0 && b == 0)
      return greatest ? a + b : -(-a - b);
  return isBetter<greatest, nanWins>(b, a) ? b : a;
}

template <xmprt_operator kind, typename T>
T apply(T a, T b) {
  if constexpr (kind == XMPRT_SUM)
    return static_cast<T>(a + b);
  else if constexpr (kind == XMPRT_PRODUCT && isInteger<T>)
    return static_cast<T>(std::common_type_t<T, unsigned>{a} * b);
  else if constexpr (kind == XMPRT_PRODUCT)
    return a * b;
  else if constexpr (kind == XMPRT_BIT_AND)
    return static_cast<T>(a & b);
  else if constexpr (kind == XMPRT_BIT_OR)
    return static_cast<T>(a | b);
  else if constexpr (kind == XMPRT_BIT_XOR)
    return static_cast<T>(a ^ b);
  else if constexpr (kind == XMPRT_AND)
    return T(a != T() && b != T());
  else if constexpr (kind == XMPRT_OR)
    return T(a != T() || b != T());
  else
    return extreme < withoutFlags(kind) == XMPRT_MAX, withoutFlags(kind) != kind > (a, b);
}

template <xmprt_operator kind, typename T>
void combineElements(void *mine, const void *theirs, std::size_t bytes) {
  T *__restrict results = static_cast<T *>(mine);
  const T *__restrict others = static_cast<const T *>(theirs);
  for (std::size_t i = 0; i < bytes / sizeof(T); ++i)
    results[i] = apply<kind>(results[i], others[i]);
}

template <typename T>
Combiner elementKernelFor(xmprt_operator kind) {
  using Wrapping = typename decltype(wrappingTag<T>())::Type;
  if (kind == XMPRT_SUM)
    return combineElements<XMPRT_SUM, Wrapping>;
  if (kind == XMPRT_AND || kind == XMPRT_OR)
    return kind == XMPRT_AND ? combineElements<XMPRT_AND, Wrapping>
                             : combineElements<XMPRT_OR, Wrapping>;
  if (kind == XMPRT_PRODUCT)
    return combineElements < std::is_same_v<T, bool> ? XMPRT_AND : XMPRT_PRODUCT, Wrapping > ;
  if constexpr (!isComplex<T>) {
    if (kind == XMPRT_MAX || kind == XMPRT_MIN)
      return kind == XMPRT_MAX ? combineElements<XMPRT_MAX, T> : combineElements<XMPRT_MIN, T>;
  }
  if constexpr (!isComplex<T> && !isInteger<T>) {
    constexpr auto max = static_cast<xmprt_operator>(XMPRT_MAX | XMPRT_KEEPS_NAN);
    constexpr auto min = static_cast<xmprt_operator>(XMPRT_MIN | XMPRT_KEEPS_NAN);
    if (kind == max || kind == min)
      return kind == max ? combineElements<max, T> : combineElements<min, T>;
  }
  if constexpr (isInteger<T>) {
    if (kind == XMPRT_BIT_AND)
      return combineElements<XMPRT_BIT_AND, unsigned char>;
    if (kind == XMPRT_BIT_OR)
      return combineElements<XMPRT_BIT_OR, unsigned char>;
    if (kind == XMPRT_BIT_XOR)
      return combineElements<XMPRT_BIT_XOR, unsigned char>;
  }
  return nullptr;
}

bool hasLesserKeys(const void *a, const void *b) {
  const auto *header = static_cast<const LocatedValue *>(a);
  const auto *keysOfA = reinterpret_cast<const std::int64_t *>(header + 1);
  const auto *keysOfB =
      reinterpret_cast<const std::int64_t *>(static_cast<const LocatedValue *>(b) + 1);
  return std::lexicographical_compare(keysOfA, keysOfA + header->keyCount, keysOfB,
                                      keysOfB + header->keyCount);
}

template <bool greatest, bool nanWins, typename T>
void keepBetterRecord(void *mine, const void *theirs, std::size_t bytes) {
  T a;
  T b;
  std::memcpy(&a, mine, sizeof a);
  std::memcpy(&b, theirs, sizeof b);
  if (isBetter<greatest, nanWins>(b, a) ||
      (!isBetter<greatest, nanWins>(a, b) && hasLesserKeys(theirs, mine)))
    std::memcpy(mine, theirs, bytes);
}

} // namespace

Combiner elementKernel(xmprt_operator kind, xmprt_type type) {
  if (type == XMPRT_OPAQUE)
    return nullptr;
  return visitArithmetic(
      type, [&](auto tag) { return elementKernelFor<typename decltype(tag)::Type>(kind); });
}

Combiner locatedKernel(xmprt_operator kind, xmprt_type type) {
  const xmprt_operator plain = withoutFlags(kind);
  const bool greatestWins =
      plain == XMPRT_MAX || plain == XMPRT_FIRST_MAX || plain == XMPRT_LAST_MAX;
  if (type == XMPRT_OPAQUE)
    return nullptr;
  return visitArithmetic(type, [&](auto tag) -> Combiner {
    using T = typename decltype(tag)::Type;
    if constexpr (isComplex<T>)
      return nullptr;
    else if (plain != kind)
      return greatestWins ? keepBetterRecord<true, true, T> : keepBetterRecord<false, true, T>;
    else
      return greatestWins ? keepBetterRecord<true, false, T> : keepBetterRecord<false, false, T>;
  });
}

void fillWithIdentity(xmprt_operator kind, xmprt_type type, void *data, std::size_t bytes) {
  visitArithmetic(type, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    // Only the negative zero leaves every floating-point number as it is, its own kind included.
    std::fill_n(static_cast<T *>(data), bytes / sizeof(T),
                kind == XMPRT_PRODUCT ? T(1) : static_cast<T>(-T(0)));
  });
}

} // namespace penumbra::runtime
