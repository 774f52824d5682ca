// What the inspector knows of an integer or a pointer, over many iterations at once. Pure.
//
// It is `constant + c1 * k1 + c2 * k2 + ...`, where each k runs from 0 to below its count. A k is
// the turn of an open loop, or else stands for a choice that nothing else is known to follow.
#pragma once

#include "runtime/mapping/Index.h"

#include <cstdint>
#include <optional>

namespace penumbra::runtime::serial {

class Value {
public:
  enum class Kind : unsigned char { Unknown, Known, Private };
  static constexpr int freeChoice = -1, mostTerms = 6;

  struct Term {
    int loop = freeChoice; ///< its depth among the open loops
    Index coefficient = 0, count = 1;

    Index span() const { return std::abs(coefficient) * (count - 1); }
  };

  Value() = default;
  explicit Value(Kind kind) : kind(kind) {}
  /// These give an unknown value for numbers that are too large to compute with safely.
  static Value of(Index constant);
  static Value of(Index constant, Term term);
  /// Any multiple of `step` from `least` on, up to `most`.
  static Value anyOf(Index least, Index most, Index step = 1);

  bool isKnown() const { return kind == Kind::Known; }
  bool isPrivate() const { return kind == Kind::Private; }
  /// Whether no term is a free choice, so that it takes all its values.
  bool isExact() const;
  /// The one value that it has, if it has only one.
  std::optional<Index> single() const;
  Index first() const { return constant; }
  Index least() const;
  Index most() const;

  const Term *begin() const { return terms.data(); }
  const Term *end() const { return terms.data() + termCount; }
  Index coefficientOf(int loop) const;

  Value operator+(const Value &other) const;
  Value operator*(Index factor) const;
  Value operator-(const Value &other) const { return *this + other * -1; }
  bool isSameAs(const Value &other) const;

  /// The quotient, if all coefficients are multiples of the positive divisor. Rounds down.
  std::optional<Value> dividedExactly(Index divisor) const;
  /// At the last turn of the loop.
  Value afterLoop(int loop) const;
  /// At any turn of it.
  Value outsideLoop(int loop) const;
  /// One that covers both.
  static Value join(const Value &a, const Value &b);

private:
  void add(Term term);
  Value checked() const;

  Kind kind = Kind::Unknown;
  int termCount = 0;
  Index constant = 0;
  std::array<Term, mostTerms> terms{};
};

} // namespace penumbra::runtime::serial
