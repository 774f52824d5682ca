#include "runtime/netcdf/Encoding.h"

#include "runtime/copy/Copy.h"
#include "runtime/copy/ElementTypes.h"
#include "runtime/io/IoError.h"

#include <endian.h>

namespace penumbra::runtime {
namespace {

template <class T>
constexpr bool isNumber = std::is_arithmetic_v<T> && sizeof(T) <= 8;

/// Calls `visit` with a zero of the type, which must be encodable.
template <class Visit>
void visitNumber(xmprt_type type, Visit visit) {
  visitArithmetic(type, [&](auto tag) {
    using T = typename decltype(tag)::Type;
    if constexpr (isNumber<T>)
      visit(T{});
  });
}

template <class Target, class Source>
void requireInRange(const Source *values, Index count) {
  using Limits = std::numeric_limits<Target>;
  for (Index i = 0; i < count; ++i) {
    const long double value = values[i]; // NOLINT(bugprone-signed-char-misuse): it is a number
    if (!(value >= Limits::lowest() && value <= Limits::max()) &&
        (Limits::is_integer || std::isfinite(value)))
      throw IoError(fmt::format("the value {} is not representable in the other type", +values[i]));
  }
}

void convert(xmprt_type from, const void *source, xmprt_type to, void *target, Index count) {
  if (from != to && to != XMPRT_BOOL)
    visitNumber(from, [&](auto given) {
      visitNumber(to, [&](auto wanted) {
        requireInRange<decltype(wanted)>(static_cast<const decltype(given) *>(source), count);
      });
    });
  const Region all{0, {{count, 1}}};
  Copy::between({{all, all}}, from == to ? ElementOperation::assign(sizeOf(to))
                                         : ElementOperation::convert(from, to))
      .run(target, source);
}

template <class Word, class Swap>
void swapEach(void *bytes, Index count, Swap swap) {
  Word *words = static_cast<Word *>(bytes);
  std::transform(words, words + count, words, swap);
}

/// Between the host's byte order and big-endian, either way.
void swapBytes(xmprt_type type, void *bytes, Index count) {
  if (sizeOf(type) == 2)
    swapEach<std::uint16_t>(bytes, count, [](std::uint16_t word) { return htobe16(word); });
  else if (sizeOf(type) == 4)
    swapEach<std::uint32_t>(bytes, count, [](std::uint32_t word) { return htobe32(word); });
  else if (sizeOf(type) == 8)
    swapEach<std::uint64_t>(bytes, count, [](std::uint64_t word) { return htobe64(word); });
}

} // namespace

bool isEncodable(xmprt_type type) {
  return type != XMPRT_OPAQUE &&
         visitArithmetic(type, [](auto tag) { return isNumber<typename decltype(tag)::Type>; });
}

void encode(xmprt_type type, const void *values, xmprt_type stored, void *bytes, Index count) {
  convert(type, values, stored, bytes, count);
  swapBytes(stored, bytes, count);
}

void decode(xmprt_type stored, void *bytes, xmprt_type type, void *values, Index count) {
  swapBytes(stored, bytes, count);
  convert(stored, bytes, type, values, count);
}

} // namespace penumbra::runtime
