// A "position" counts bits from that of the least subnormal double, 2^-1074.
#include "runtime/collectives/ExactSum.h"

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <limits>

// Integers and sums of two doubles have the same bits under any instruction set.
#if defined __x86_64__
#define FOR_EACH_VECTOR_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

namespace penumbra::runtime {
namespace {

using Total = xmprt_exact_total;
using Bits = std::uint64_t;

constexpr int digitBits = 32, fractionBits = 52, infiniteExponent = 2047;
constexpr Bits digitMask = (Bits{1} << digitBits) - 1, signBit = Bits{1} << 63U;
constexpr Bits hiddenBit = Bits{1} << fractionBits;

enum Seen : unsigned {
  MinusZero = 1,
  OtherFinite = 2,
  PlusInfinity = 4,
  MinusInfinity = 8,
  NaN = 16
};

template <typename To, typename From>
To bitCast(From from) {
  return __builtin_bit_cast(To, from);
}

/// Leaves every digit but the last, which has the sign, from 0 to 2^32 - 1.
void carry(Total &total) {
  for (int d = 0; d + 1 < XMPRT_EXACT_DIGITS; ++d) {
    total.digits[d + 1] += total.digits[d] >> digitBits;
    total.digits[d] &= digitMask;
  }
  total.uncarried = 0;
}

void countAdditions(Total &total, int additions) {
  constexpr int mostUncarried = 1 << 29;
  total.uncarried += additions;
  if (total.uncarried > mostUncarried)
    carry(total);
}

void addUnits(Total &total, std::int64_t units, unsigned position) {
  const __int128 shifted = static_cast<__int128>(units) * (std::int64_t{1} << position % digitBits);
  xmprt_index *digits = total.digits + position / digitBits;
  digits[0] += static_cast<std::uint32_t>(shifted);
  digits[1] += static_cast<std::uint32_t>(shifted >> digitBits);
  digits[2] += static_cast<std::int64_t>(shifted >> 2 * digitBits);
  countAdditions(total, 1);
}

void addTerm(Total &total, double term) {
  const Bits bits = bitCast<Bits>(term), fraction = bits % hiddenBit;
  const unsigned exponent = (bits & ~signBit) >> fractionBits;
  const bool isNegative = bits >= signBit;
  if (exponent == infiniteExponent) {
    total.seen |= fraction != 0 ? NaN : isNegative ? MinusInfinity : PlusInfinity;
    return;
  }
  total.seen |= bits == signBit ? MinusZero : OtherFinite;
  const auto units = static_cast<std::int64_t>(exponent > 0 ? fraction + hiddenBit : fraction);
  addUnits(total, isNegative ? -units : units, std::max(exponent, 1U) - 1);
}

void addTotal(Total &total, const Total &other) {
  for (int d = 0; d < XMPRT_EXACT_DIGITS; ++d)
    total.digits[d] += other.digits[d];
  total.seen |= other.seen;
  countAdditions(total, other.uncarried + 1);
}

void addBuffered(Total &total, const xmprt_exact_sum &sum) {
  for (xmprt_index i = 0; i < sum.buffered; ++i)
    addTerm(total, sum.terms[i]);
}

/// Bounds on the biased exponents of the terms that are not 0. If there are none, least > greatest.
struct Exponents {
  int least, greatest;
};

FOR_EACH_VECTOR_WIDTH Exponents exponentsOfBuffer(const double *terms, int count) {
  Bits least = ~Bits{0}, greatest = 0;
  for (int i = 0; i < count; ++i) {
    const Bits magnitude = bitCast<Bits>(terms[i]) & ~signBit;
    least = std::min(least, magnitude - 1);
    greatest = std::max(greatest, magnitude);
  }
  return {static_cast<int>(least >> fractionBits), static_cast<int>(greatest >> fractionBits)};
}

/// Rounds each term to whole units of the position, leaves the remainder in its place, and returns
/// the sum of the units. No term may exceed 2^51 units.
///
/// Adding 1.5 * 2^52 units does the rounding, and the low bits of that sum are the count.
FOR_EACH_VECTOR_WIDTH std::int64_t extractUnits(double *terms, int count, int position) {
  const Bits offsetBits = (position + 1) * hiddenBit + hiddenBit / 2;
  const auto offset = bitCast<double>(offsetBits);
  Bits units = 0;
  for (int i = 0; i < count; ++i) {
    const double rounded = terms[i] + offset;
    units += bitCast<Bits>(rounded);
    terms[i] -= rounded - offset;
  }
  return static_cast<std::int64_t>(units - count * offsetBits);
}

/// In passes of 52 bits each. False, with nothing done, where single terms are quicker or the
/// remainders would not be exact.
bool addBufferByVectors(Total &total, double *terms, int count) {
  constexpr int mostPasses = 16;
  const auto [least, greatest] = exponentsOfBuffer(terms, count);
  if (least > greatest) {
    const bool hasPlusZero =
        std::any_of(terms, terms + count, [](double zero) { return bitCast<Bits>(zero) == 0; });
    total.seen |= hasPlusZero ? OtherFinite : MinusZero;
    return true;
  }
  const int lowest = least - 1, highest = greatest + 1;
  const bool staysNormal = lowest >= fractionBits && highest + 2 < infiniteExponent;
  if (!staysNormal || highest - lowest >= mostPasses * fractionBits ||
      std::fegetround() != FE_TONEAREST)
    return false;
  for (int position = highest; position > lowest; position -= fractionBits)
    addUnits(total, extractUnits(terms, count, position), position);
  addUnits(total, extractUnits(terms, count, lowest), lowest);
  total.seen |= OtherFinite;
  return true;
}

/// The absolute value of a total, bit by bit.
class Magnitude {
public:
  explicit Magnitude(const Total &signedTotal) : total(signedTotal) {
    carry(total);
    wasNegative = total.digits[XMPRT_EXACT_DIGITS - 1] < 0;
    if (!wasNegative)
      return;
    for (xmprt_index &digit : total.digits)
      digit = -digit;
    carry(total);
  }

  bool isOfNegative() const { return wasNegative; }

  /// One more than the position of the highest bit that is set; 0 for zero.
  int width() const {
    for (int d = XMPRT_EXACT_DIGITS - 1; d >= 0; --d)
      if (total.digits[d] != 0)
        return d * digitBits + 64 - __builtin_clzll(total.digits[d]);
    return 0;
  }

  /// In units of the position, to the nearest, ties to even. The result must fit.
  Bits roundedAt(int position) const {
    const Bits units = bitsFrom(position);
    const bool reachesHalf = position > 0 && bitsFrom(position - 1) % 2 == 1;
    return units + (reachesHalf && (units % 2 == 1 || hasBitsBelow(position - 1)));
  }

private:
  Bits bitsFrom(int position) const {
    const int first = position / digitBits;
    __uint128_t window = 0;
    for (int d = std::min(first + 2, XMPRT_EXACT_DIGITS - 1); d >= first; --d)
      window = (window << digitBits) + total.digits[d];
    return static_cast<Bits>(window >> position % digitBits);
  }

  bool hasBitsBelow(int position) const {
    const xmprt_index *cut = total.digits + position / digitBits;
    return *cut % (xmprt_index{1} << position % digitBits) != 0 ||
           std::any_of(total.digits, cut, [](xmprt_index digit) { return digit != 0; });
  }

  Total total;
  bool wasNegative;
};

} // namespace

ExactSum::ExactSum(const xmprt_exact_sum &buffered) : total(buffered.total) {
  addBuffered(total, buffered);
}

void ExactSum::add(double term) { addTerm(total, term); }

ExactSum &ExactSum::operator+=(const ExactSum &other) {
  addTotal(total, other.total);
  return *this;
}

void ExactSum::combine(void *mine, const void *theirs, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes / sizeof(ExactSum); ++i)
    static_cast<ExactSum *>(mine)[i] += static_cast<const ExactSum *>(theirs)[i];
}

template <typename Real>
Real ExactSum::round() const {
  using Limits = std::numeric_limits<Real>;
  using RealBits = std::conditional_t<sizeof(Real) == sizeof(Bits), Bits, std::uint32_t>;
  constexpr int leastPosition = 1074 + Limits::min_exponent - Limits::digits;

  const unsigned infinities = total.seen & (PlusInfinity | MinusInfinity);
  if ((total.seen & NaN) != 0 || infinities == (PlusInfinity | MinusInfinity))
    return Limits::quiet_NaN();
  if (infinities != 0)
    return infinities == PlusInfinity ? Limits::infinity() : -Limits::infinity();
  if ((total.seen & OtherFinite) == 0)
    return -Real(0);

  const Magnitude magnitude(total);
  const int position = std::max(magnitude.width() - Limits::digits, leastPosition);
  // The hidden bit, and any carry from rounding, add to the exponent's field.
  const Bits bits = (static_cast<Bits>(position - leastPosition) << (Limits::digits - 1)) +
                    magnitude.roundedAt(position);
  const auto result = bitCast<Real>(
      static_cast<RealBits>(std::min<Bits>(bits, bitCast<RealBits>(Limits::infinity()))));
  return magnitude.isOfNegative() ? -result : result;
}

template float ExactSum::round<float>() const;
template double ExactSum::round<double>() const;

} // namespace penumbra::runtime

using namespace penumbra::runtime;

void xmprt_exact_clear(xmprt_exact_sum *sum) {
  sum->total = {};
  sum->buffered = 0;
}

void xmprt_exact_merge(xmprt_exact_sum *into, const xmprt_exact_sum *from) {
  addTotal(into->total, from->total);
  addBuffered(into->total, *from);
}

void xmprt_exact_flush(xmprt_exact_sum *sum) {
  if (sum->buffered > 0 &&
      !addBufferByVectors(sum->total, sum->terms, static_cast<int>(sum->buffered)))
    addBuffered(sum->total, *sum);
  sum->buffered = 0;
}
