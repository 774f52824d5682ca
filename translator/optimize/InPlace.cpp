#include "translator/optimize/InPlace.h"

#include <numeric>

namespace penumbra {
namespace {

/// Whether `form` is no multiple of `modulus` for any integers; for a modulus of 0, never 0.
bool isNeverMultiple(const Affine &form, int64_t modulus) {
  for (const auto &[symbol, coefficient] : form.terms)
    modulus = std::gcd(modulus, coefficient);
  return modulus == 0 ? form.constant != 0 : form.constant % modulus != 0;
}

/// `u[now]` and `u[1 - now]`, or `u[t % 2]` and `u[(t + 1) % 2]`.
bool areOtherPlanes(const Symbols &symbols, const Affine &a, const Affine &b) {
  if (!symbols.isInvariant(a) || !symbols.isInvariant(b))
    return false;
  if (isNeverMultiple(a - b, 0))
    return true;
  return llvm::any_of((a - b).terms, [&](const Affine::Term &term) {
    const auto &remainder = symbols[term.first].remainder;
    return remainder && remainder->modulus.isConstant() &&
           isNeverMultiple(symbols.reduced(a - b, remainder->modulus), remainder->modulus.constant);
  });
}

/// `a[2 * i]` and `a[2 * i + 1]`, in any two iterations.
bool interleave(const Symbols &symbols, const Affine &a, const Affine &b) {
  int64_t step = 0; // of `a`, from one iteration to another
  for (const auto &[symbol, coefficient] : a.terms)
    if (symbols[symbol].kind != Symbol::Kind::Invariant)
      step = std::gcd(step, coefficient);
  return isNeverMultiple(a - b, step);
}

/// Whether all of one touch's subscripts are below all of the other's.
bool isBelow(const Symbols &symbols, const Touch &a, const Touch &b, unsigned dimension) {
  for (const Affine &lessMost : symbols.allLowerBounds(-a.indices[dimension], a.facts))
    for (const Affine &least : symbols.allLowerBounds(b.indices[dimension], b.facts))
      if (proves({}, least + lessMost - 1))
        return true;
  return false;
}

/// Red-black sweeps: both run only where some sum is a multiple of m, and the iteration that would
/// write the element read has another sum.
bool haveOtherColours(const Symbols &symbols, const Touch &write, const Touch &read,
                      llvm::ArrayRef<Distance> distances) {
  std::map<SymbolId, std::pair<int64_t, std::optional<Affine>>> shifts; // and the period
  for (const auto &[written, index, distance] :
       llvm::zip_equal(write.indices, read.indices, distances))
    if (const std::optional<Affine> image = distance.period ? distance.image : index;
        image && written.loneSymbol() && (*image - written).isConstant())
      shifts[*written.loneSymbol()] = {(*image - written).constant, distance.period};

  const auto differs = [&](const Affine &sum, int64_t modulus) {
    int64_t change = 0;
    for (const auto &[symbol, coefficient] : symbols.reduced(sum, {modulus}).terms) {
      if (symbols[symbol].kind == Symbol::Kind::Invariant || coefficient % modulus == 0)
        continue;
      const auto shift = shifts.find(symbol);
      if (shift == shifts.end())
        return false;
      const auto &[amount, period] = shift->second;
      if (period && (!period->isConstant() || period->constant % modulus != 0))
        return false;
      change += coefficient * amount;
    }
    return change % modulus != 0;
  };
  return llvm::any_of(write.facts, [&](const Affine &sum) {
    const auto isZeroIn = [&](const Facts &facts) {
      return llvm::is_contained(facts, sum) && llvm::is_contained(facts, -sum);
    };
    return isZeroIn(write.facts) && isZeroIn(read.facts) &&
           llvm::any_of(sum.terms, [&](const Affine::Term &term) {
             const auto &remainder = symbols[term.first].remainder;
             return remainder && remainder->modulus.isConstant() &&
                    differs(sum, remainder->modulus.constant);
           });
  });
}

} // namespace

bool neverMeet(const Footprint &footprint, const Touch &write, const Touch &read,
               llvm::ArrayRef<Distance> distances) {
  if (write.indices.size() != read.indices.size())
    return false;
  if (write.member && read.member && write.member != read.member)
    return true;
  const Symbols &symbols = footprint.symbols;
  for (unsigned d = 0; d < write.indices.size(); d++)
    if (areOtherPlanes(symbols, write.indices[d], read.indices[d]) ||
        interleave(symbols, write.indices[d], read.indices[d]) ||
        isBelow(symbols, write, read, d) || isBelow(symbols, read, write, d))
      return true;
  return haveOtherColours(symbols, write, read, distances);
}

std::vector<std::pair<std::string, std::string>>
invariantSubscripts(const Footprint &footprint, const Touch &write, const Touch &read) {
  std::vector<std::pair<std::string, std::string>> pairs;
  const Symbols &symbols = footprint.symbols;
  for (const auto &[a, b] : llvm::zip(write.indices, read.indices))
    if (a != b && symbols.isInvariant(a) && symbols.isInvariant(b))
      pairs.emplace_back(symbols.spell(a), symbols.spell(b));
  return pairs;
}

} // namespace penumbra
