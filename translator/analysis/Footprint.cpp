#include "translator/analysis/Footprint.h"

namespace penumbra {

Affine Symbols::add(Symbol symbol) {
  table.push_back(std::move(symbol));
  return Affine::of(table.size() - 1);
}

Affine Symbols::addChoice(std::vector<Symbol::Case> cases) {
  const Affine choice = add();
  if (!llvm::all_of(
          cases, [](const Symbol::Case &c) { return c.value.isConstant() && c.facts.empty(); })) {
    table.back().cases = std::move(cases);
    return choice;
  }
  const auto [least, most] = std::minmax_element(
      cases.begin(), cases.end(), [](const auto &a, const auto &b) { return a.value < b.value; });
  table.back().facts = {choice - least->value, most->value - choice};
  return choice;
}

bool Symbols::isInvariant(const Affine &form) const {
  return llvm::all_of(form.terms, [&](const Affine::Term &term) {
    return table[term.first].kind == Symbol::Kind::Invariant;
  });
}

Facts Symbols::completed(Facts facts, const Affine &form) const {
  llvm::SmallDenseSet<SymbolId, 16> seen;
  // By value, since `facts` grows.
  const auto addThoseOf = [&](const Affine mentions) { // NOLINT(performance-*)
    for (const auto &[symbol, coefficient] : mentions.terms)
      if (seen.insert(symbol).second)
        llvm::append_range(facts, table[symbol].facts);
  };
  addThoseOf(form);
  for (size_t next = 0; next < facts.size(); next++) // NOLINT(modernize-loop-convert)
    addThoseOf(facts[next]);
  return facts;
}

const std::vector<Affine> &Symbols::allLowerBounds(const Affine &form, const Facts &facts) const {
  const auto [known, isNew] = knownBounds.try_emplace({form, facts});
  if (isNew)
    known->second = lowerBounds(form, completed(facts, form), [&](SymbolId id) {
      return table[id].kind == Symbol::Kind::Invariant;
    });
  return known->second;
}

std::optional<Affine> Symbols::lowerBound(const Affine &form, const Facts &facts) const {
  const std::vector<Affine> &bounds = allLowerBounds(form, facts);
  const auto simplest = llvm::min_element(
      bounds, [](const Affine &a, const Affine &b) { return a.terms.size() < b.terms.size(); });
  return simplest == bounds.end() ? std::nullopt : std::optional(*simplest);
}

std::optional<Affine> Symbols::upperBound(const Affine &form, const Facts &facts) const {
  const std::optional<Affine> bound = lowerBound(-form, facts);
  return bound ? std::optional(-*bound) : std::nullopt;
}

bool Symbols::reachesBelowZero(const Affine &form, const Facts &facts) const {
  const std::optional<Affine> bound = lowerBound(form, facts);
  const auto growsWithSizes = [](const Affine &other) {
    return !other.isConstant() &&
           llvm::all_of(other.terms, [](const Affine::Term &term) { return term.second > 0; });
  };
  return bound && bound->isConstant() && bound->constant < 0 &&
         llvm::none_of(allLowerBounds(form, facts), growsWithSizes);
}

Affine Symbols::reduced(Affine form, const Affine &modulus) const {
  const auto isIdle = [&](const Affine::Term &term) {
    const std::optional<Symbol::Remainder> &remainder = table[term.first].remainder;
    return remainder && (remainder->modulus == modulus ||
                         (modulus.isConstant() && remainder->modulus.isConstant() &&
                          remainder->modulus.constant % modulus.constant == 0));
  };
  while (form.isSafeFromOverflow()) {
    const auto *term = llvm::find_if(form.terms, isIdle);
    if (term == form.terms.end())
      break;
    form = form.substituted(term->first, table[term->first].remainder->dividend);
  }
  return form;
}

std::string Symbols::spell(const Affine &form) const {
  return spell(form, [&](SymbolId id) { return table[id].text; });
}

// Each symbol is widened, since it may be unsigned.
std::string Symbols::spell(const Affine &form, llvm::function_ref<std::string(SymbolId)> textOf) {
  std::string text;
  const auto append = [&](int64_t factor, const std::string &term) {
    text += factor < 0 ? (text.empty() ? "-" : " - ") : (text.empty() ? "" : " + ");
    text += term;
  };
  for (const auto &[symbol, factor] : form.terms)
    append(factor, (std::abs(factor) == 1 ? "" : formatted("{0} * ", std::abs(factor))) +
                       "(xmprt_index)" + textOf(symbol));
  if (form.constant != 0 || text.empty())
    append(form.constant, std::to_string(std::abs(form.constant)));
  return text;
}

} // namespace penumbra
