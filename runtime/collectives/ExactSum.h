// A sum of doubles with no rounding error, and so the same in any order. A pure value, which may be
// copied as bytes. It depends neither on the rounding mode nor on flushing to zero.
#pragma once

#include "xmprt/sums.h"

#include <cstddef>
#include <cstdint>

namespace penumbra::runtime {

class ExactSum {
public:
  ExactSum() = default;
  explicit ExactSum(const xmprt_exact_sum &buffered);

  void add(double term);
  ExactSum &operator+=(const ExactSum &other);

  /// To the nearest float or double, ties to even. Infinities, NaN and the sign of zero are those
  /// of IEEE 754 addition, but only this last step can overflow. No terms give -0, its identity.
  template <typename Real>
  Real round() const;

  /// A Combiner, for any number of them in one message.
  static void combine(void *mine, const void *theirs, std::size_t bytes);

private:
  xmprt_exact_total total{};
};

} // namespace penumbra::runtime
