#include "runtime/serial/Value.h"

#include <numeric>

namespace penumbra::runtime::serial {

/// Above every address, and a sum of a few such numbers fits in 64 bits.
constexpr double largest = 0x1p58;

Value Value::of(Index constant) {
  Value value(Kind::Known);
  value.constant = constant;
  return value.checked();
}

Value Value::of(Index constant, Term term) {
  Value value = of(constant);
  if (!value.isKnown() ||
      std::abs(static_cast<double>(term.coefficient)) * static_cast<double>(term.count) > largest)
    return {};
  value.add(term);
  return value.checked();
}

Value Value::anyOf(Index least, Index most, Index step) {
  return of(least).isKnown() && of(most).isKnown()
             ? of(least, {freeChoice, step, (most - least) / step + 1})
             : Value();
}

Value Value::checked() const {
  double size = std::abs(static_cast<double>(constant));
  for (const Term &term : *this)
    size += std::abs(static_cast<double>(term.coefficient)) * static_cast<double>(term.count);
  return size > largest ? Value() : *this;
}

// A loop's term stays even for a single turn, since it gives the stride.
void Value::add(Term term) {
  if (term.coefficient == 0 || (term.loop == freeChoice && term.count == 1))
    return;
  for (Term *same = terms.data(); same != end(); ++same)
    if (same->loop == term.loop && term.loop != freeChoice) {
      if ((same->coefficient += term.coefficient) == 0)
        *same = terms[--termCount];
      return;
    }
  if (termCount < mostTerms) {
    terms[termCount++] = term;
    return;
  }
  Term &shortest = *std::min_element(terms.begin(), terms.end(), [](const Term &a, const Term &b) {
    return std::pair(a.loop != freeChoice, a.span()) < std::pair(b.loop != freeChoice, b.span());
  });
  for (const Term &merged : {shortest, term})
    constant -= merged.coefficient < 0 ? merged.span() : 0;
  const Index step = std::gcd(shortest.coefficient, term.coefficient);
  shortest = {freeChoice, step, (shortest.span() + term.span()) / step + 1};
}

bool Value::isExact() const {
  return isKnown() &&
         std::none_of(begin(), end(), [](const Term &term) { return term.loop == freeChoice; });
}

std::optional<Index> Value::single() const {
  const bool varies = std::any_of(begin(), end(), [](const Term &term) { return term.count > 1; });
  return isKnown() && !varies ? std::optional(constant) : std::nullopt;
}

Index Value::least() const {
  return std::accumulate(begin(), end(), constant, [](Index sum, const Term &term) {
    return sum - (term.coefficient < 0 ? term.span() : 0);
  });
}

Index Value::most() const {
  return std::accumulate(begin(), end(), constant, [](Index sum, const Term &term) {
    return sum + (term.coefficient > 0 ? term.span() : 0);
  });
}

Index Value::coefficientOf(int loop) const {
  const Term *found =
      std::find_if(begin(), end(), [&](const Term &term) { return term.loop == loop; });
  return found == end() ? 0 : found->coefficient;
}

Value Value::operator+(const Value &other) const {
  if (!isKnown() || !other.isKnown())
    return isPrivate() != other.isPrivate() ? Value(Kind::Private) : Value();
  Value sum = *this;
  sum.constant += other.constant;
  for (const Term &term : other)
    sum.add(term);
  return sum.checked();
}

Value Value::operator*(Index factor) const {
  const auto magnitude = static_cast<double>(std::max(std::abs(least()), std::abs(most())));
  if (!isKnown() || magnitude * std::abs(static_cast<double>(factor)) > largest)
    return {};
  Value product = of(constant * factor);
  for (const Term &term : *this)
    if (Index coefficient = 0; __builtin_mul_overflow(term.coefficient, factor, &coefficient))
      return {};
    else
      product.add({term.loop, coefficient, term.count});
  return product.checked();
}

bool Value::isSameAs(const Value &other) const {
  const Value difference = isExact() && other.isExact() ? *this - other : Value();
  return difference.single() == 0;
}

std::optional<Value> Value::dividedExactly(Index divisor) const {
  Value quotient = of(floorDiv(constant, divisor));
  for (const Term &term : *this)
    if (term.coefficient % divisor == 0)
      quotient.add({term.loop, term.coefficient / divisor, term.count});
    else if (term.count > 1)
      return std::nullopt;
  return quotient;
}

Value Value::afterLoop(int loop) const {
  Value after(kind);
  after.constant = constant;
  for (const Term &term : *this)
    if (term.loop == loop)
      after.constant += term.coefficient * (term.count - 1);
    else
      after.add(term);
  return after;
}

Value Value::outsideLoop(int loop) const {
  Value outside(kind);
  outside.constant = constant;
  for (const Term &term : *this)
    outside.add({term.loop == loop ? freeChoice : term.loop, term.coefficient, term.count});
  return outside;
}

// The terms that both have stay, so `i - 1` or `i + 1` is `i - 1 + 2 * k`.
Value Value::join(const Value &a, const Value &b) {
  if (!a.isKnown() || !b.isKnown())
    return a.isPrivate() && b.isPrivate() ? a : Value();
  Value common = of(0);
  for (const Term &term : a)
    if (term.loop != freeChoice && b.coefficientOf(term.loop) == term.coefficient)
      common.add(term);
  const Value x = a - common, y = b - common;
  if (!x.isKnown() || !y.isKnown())
    return {};
  Index step = x.constant - y.constant;
  for (const Value *rest : {&x, &y})
    for (const Term &term : *rest)
      step = std::gcd(step, term.count > 1 ? term.coefficient : 0);
  return common + anyOf(std::min(x.least(), y.least()), std::max(x.most(), y.most()),
                        std::max<Index>(std::abs(step), 1));
}

} // namespace penumbra::runtime::serial
