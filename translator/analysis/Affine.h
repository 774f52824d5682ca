// Integer sums of symbols, and what follows from inequalities between them. Pure.
//
// isl does the reasoning, within a budget. Past that the answer is "unknown", so a question may
// fail to see what is true, but whatever it proves holds.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace penumbra {

using SymbolId = unsigned;

/// `constant + c1 * s1 + c2 * s2 + ...`
struct Affine {
  using Term = std::pair<SymbolId, int64_t>;

  int64_t constant = 0;
  llvm::SmallVector<Term, 2> terms = {}; // by symbol; no coefficient is 0

  static Affine of(SymbolId symbol) { return {0, {{symbol, 1}}}; }

  bool isConstant() const { return terms.empty(); }
  int64_t coefficient(SymbolId symbol) const;
  /// The `s` of `s + constant`.
  std::optional<SymbolId> loneSymbol() const;
  Affine substituted(SymbolId symbol, const Affine &value) const;
  /// Sums of a few such forms, and their products with a coefficient, fit in 64 bits.
  bool isSafeFromOverflow() const;

  Affine operator+(const Affine &other) const;
  Affine operator*(int64_t factor) const;
  Affine operator-() const { return *this * -1; }
  Affine operator-(const Affine &other) const { return *this + -other; }
  Affine operator+(int64_t amount) const { return {constant + amount, terms}; }
  Affine operator-(int64_t amount) const { return {constant - amount, terms}; }
  bool operator==(const Affine &other) const {
    return constant == other.constant && terms == other.terms;
  }
  bool operator!=(const Affine &other) const { return !(*this == other); }
  bool operator<(const Affine &other) const {
    return terms != other.terms ? terms < other.terms : constant < other.constant;
  }
};

constexpr int64_t greatestCoefficient = int64_t{1} << 16;
constexpr int64_t greatestConstant = int64_t{1} << 44;

/// Forms that are each at least 0.
using Facts = std::vector<Affine>;

bool isImpossible(const Facts &facts);
/// Whether `form >= 0` follows.
bool proves(const Facts &facts, const Affine &form);

/// Forms of the kept symbols alone that `form` is never below. Impossible facts give the bound 0.
std::vector<Affine> lowerBounds(const Affine &form, const Facts &facts,
                                llvm::function_ref<bool(SymbolId)> isKept);

std::optional<int64_t> leastValue(const Affine &form, const Facts &facts);
std::optional<int64_t> greatestValue(const Affine &form, const Facts &facts);

} // namespace penumbra
