#include "translator/analysis/Affine.h"

#include "llvm/ADT/STLExtras.h"

#include <limits>
#include <map>
#include <numeric>

namespace penumbra {
namespace {

constexpr size_t mostRows = 256;

/// Inequalities, with only the strongest for each left side. To drop one is always safe.
class System {
public:
  explicit System(const Facts &facts) {
    for (const Affine &fact : facts)
      add(fact);
  }

  bool isImpossible = false;

  void add(Affine row) {
    if (row.isConstant()) {
      isImpossible |= row.constant < 0;
      return;
    }
    int64_t divisor = 0;
    for (const auto &[symbol, coefficient] : row.terms)
      divisor = std::gcd(divisor, coefficient);
    for (auto &[symbol, coefficient] : row.terms)
      coefficient /= divisor;
    row.constant = row.constant / divisor - (row.constant % divisor < 0 ? 1 : 0);
    if (!row.isModest() || rows.size() >= mostRows)
      return;
    int64_t &constant = rows.try_emplace(row.terms, row.constant).first->second;
    constant = std::min(constant, row.constant);
  }

  void eliminateAllBut(llvm::function_ref<bool(SymbolId)> isKept) {
    while (const std::optional<SymbolId> symbol = cheapestBut(isKept))
      eliminate(*symbol);
  }

  Facts facts() const {
    Facts result;
    for (const auto &[terms, constant] : rows)
      result.push_back({constant, terms});
    return result;
  }

private:
  /// The symbol whose elimination makes the fewest rows.
  std::optional<SymbolId> cheapestBut(llvm::function_ref<bool(SymbolId)> isKept) const {
    std::map<SymbolId, std::pair<size_t, size_t>> signs;
    for (const auto &[terms, constant] : rows)
      for (const auto &[symbol, coefficient] : terms)
        if (!isKept(symbol))
          ++(coefficient > 0 ? signs[symbol].first : signs[symbol].second);
    const auto cheapest = llvm::min_element(signs, [](const auto &a, const auto &b) {
      return a.second.first * a.second.second < b.second.first * b.second.second;
    });
    return cheapest == signs.end() ? std::nullopt : std::optional(cheapest->first);
  }

  void eliminate(SymbolId symbol) {
    Facts lower, upper;
    for (auto row = rows.begin(); row != rows.end();) {
      Affine form{row->second, row->first};
      const int64_t coefficient = form.coefficient(symbol);
      row = coefficient == 0 ? std::next(row) : rows.erase(row);
      if (coefficient != 0)
        (coefficient > 0 ? lower : upper).push_back(std::move(form));
    }
    for (const Affine &a : lower)
      for (const Affine &b : upper)
        add(a * -b.coefficient(symbol) + b * a.coefficient(symbol));
  }

  std::map<decltype(Affine::terms), int64_t> rows;
};

bool isNever(SymbolId) { return false; }

} // namespace

int64_t Affine::coefficient(SymbolId symbol) const {
  for (const Term &term : terms)
    if (term.first == symbol)
      return term.second;
  return 0;
}

std::optional<SymbolId> Affine::loneSymbol() const {
  return terms.size() == 1 && terms[0].second == 1 ? std::optional(terms[0].first) : std::nullopt;
}

Affine Affine::substituted(SymbolId symbol, const Affine &value) const {
  return *this + (value - of(symbol)) * coefficient(symbol);
}

bool Affine::isModest() const {
  return constant > -greatestConstant && constant < greatestConstant &&
         llvm::all_of(
             terms, [](const Term &term) { return std::abs(term.second) <= greatestCoefficient; });
}

Affine Affine::operator+(const Affine &other) const {
  Affine sum{constant + other.constant, terms};
  for (const Term &term : other.terms) {
    auto *place = llvm::lower_bound(sum.terms, term, llvm::less_first());
    if (place == sum.terms.end() || place->first != term.first)
      sum.terms.insert(place, term);
    else if ((place->second += term.second) == 0)
      sum.terms.erase(place);
  }
  return sum;
}

Affine Affine::operator*(int64_t factor) const {
  if (factor == 0)
    return {};
  Affine product{constant * factor, terms};
  for (Term &term : product.terms)
    term.second *= factor;
  return product;
}

bool isImpossible(const Facts &facts) {
  System system(facts);
  system.eliminateAllBut(isNever);
  return system.isImpossible;
}

bool proves(Facts facts, const Affine &form) {
  if (form.isConstant())
    return form.constant >= 0;
  facts.push_back(-form - 1);
  return isImpossible(facts);
}

std::vector<Affine> lowerBounds(const Affine &form, const Facts &facts,
                                llvm::function_ref<bool(SymbolId)> isKept) {
  if (llvm::all_of(llvm::make_first_range(form.terms), isKept))
    return {form};
  constexpr SymbolId result = std::numeric_limits<SymbolId>::max();
  System system({Affine::of(result) - form});
  for (const Affine &fact : facts)
    system.add(fact);
  system.eliminateAllBut([&](SymbolId symbol) { return symbol == result || isKept(symbol); });
  std::vector<Affine> bounds;
  for (const Affine &row : system.facts())
    if (row.coefficient(result) == 1)
      bounds.push_back(Affine::of(result) - row);
  return bounds;
}

std::optional<int64_t> leastValue(const Affine &form, const Facts &facts) {
  const std::vector<Affine> bounds = lowerBounds(form, facts, isNever);
  return bounds.empty() ? std::nullopt : std::optional(bounds.front().constant);
}

std::optional<int64_t> greatestValue(const Affine &form, const Facts &facts) {
  const std::optional<int64_t> least = leastValue(-form, facts);
  return least ? std::optional(-*least) : std::nullopt;
}

} // namespace penumbra
