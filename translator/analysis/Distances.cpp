#include "translator/analysis/Distances.h"

namespace penumbra {
namespace {

constexpr size_t mostAlternatives = 512;
constexpr int64_t widestClamp = 64; // of a distance that depends on the iteration
constexpr int64_t fewIterations = 8;

/// One of the values that a subscript may take.
struct Alternative {
  Affine value;
  Facts facts;
  std::optional<Affine> modulus = {}; // it is `value % modulus`
  llvm::SmallVector<SymbolId, 2> decided = {};
  Facts conditions = {};                   // those of `facts` that the cases chosen have added
  llvm::SmallVector<Affine, 1> jumps = {}; // from the cases chosen to those passed over
};

std::optional<Reach> boundsOf(const Affine &form, const Facts &facts) {
  const std::optional<int64_t> low = leastValue(form, facts);
  const std::optional<int64_t> high = low ? greatestValue(form, facts) : std::nullopt;
  return high ? std::optional(Reach{std::min(*low, *high), *high}) : std::nullopt;
}

int64_t depthOf(Reach reach) { return std::max(-reach.low, reach.high); }

class DistanceFinder {
public:
  DistanceFinder(const Footprint &footprint, const ArrayAccess &access, unsigned dimension,
                 Affine anchor, Wrapping wrapping)
      : symbols(footprint.symbols), access(access), anchor(std::move(anchor)),
        mayWrap(wrapping == Wrapping::Recognise) {
    if (const auto found = footprint.extents.find({&access.array(), dimension});
        found != footprint.extents.end())
      extent = found->second;
    if (const auto found = footprint.templateSizes.find({&access.array(), dimension});
        found != footprint.templateSizes.end())
      templateSize = found->second;
  }

  std::optional<Distance> measure(const Affine &index) {
    pending.push_back({index, access.facts});
    for (size_t count = 0; !pending.empty(); count++)
      if (count > mostAlternatives || !examine(pending.pop_back_val()))
        return std::nullopt;
    if (result.period)
      result.image = commonImage(index);
    return result;
  }

private:
  bool examine(Alternative alternative) {
    stripRemainders(alternative);
    if (!alternative.value.isSafeFromOverflow())
      return false;
    if (decideAChoiceIn(alternative.value, alternative))
      return true;
    alternative.facts = symbols.completed(alternative.facts, alternative.value);
    if (!alternative.decided.empty() && isImpossible(alternative.facts))
      return true;
    return place(alternative) || decideAChoiceIn(alternative.facts, alternative);
  }

  void stripRemainders(Alternative &alternative) const {
    const std::optional<SymbolId> id = alternative.value.loneSymbol();
    if (id && symbols[*id].remainder && alternative.value.constant == 0 && !alternative.modulus &&
        alternative.value != anchor) {
      const auto &[dividend, modulus] = *symbols[*id].remainder;
      const Facts facts = symbols.completed(alternative.facts, dividend);
      if ((!mayWrap || modulus != extent) && proves(facts, dividend) &&
          proves(facts, modulus - dividend - 1))
        alternative.value = dividend;
      else if (mayWrap && symbols.isInvariant(modulus))
        alternative.modulus = modulus;
    }
    if (alternative.modulus)
      alternative.value = symbols.reduced(alternative.value, *alternative.modulus);
  }

  /// Queues one alternative for each case of a choice that `form` mentions, if it mentions one.
  bool decideAChoiceIn(const Affine &form, const Alternative &alternative) {
    const bool isValue = &form == &alternative.value;
    const auto *term = llvm::find_if(form.terms, [&](const Affine::Term &candidate) {
      const Symbol &symbol = symbols[candidate.first];
      return !symbol.cases.empty() && (mayWrap || !symbol.limit) &&
             anchor.coefficient(candidate.first) == 0 &&
             (isValue || !llvm::is_contained(alternative.decided, candidate.first));
    });
    if (term == form.terms.end())
      return false;
    result.isCertain = false;
    if (const std::optional<int64_t> limit = symbols[term->first].limit)
      result.greatestIndex = std::min(*limit, result.greatestIndex.value_or(*limit));
    std::set<std::pair<Affine, Facts>> seen;
    for (const auto &[value, facts] : symbols[term->first].cases) {
      if (!seen.emplace(value, facts).second)
        continue;
      Alternative next = alternative;
      next.value = next.value.substituted(term->first, value);
      next.decided.push_back(term->first);
      const Affine difference = Affine::of(term->first) - value;
      Facts added = facts;
      llvm::append_range(added, Facts{difference, -difference});
      llvm::append_range(next.facts, added);
      llvm::copy_if(added, std::back_inserter(next.conditions),
                    [&](const Affine &fact) { return !llvm::is_contained(access.facts, fact); });
      for (const Symbol::Case &other : symbols[term->first].cases)
        if (isValue && other.value != value)
          next.jumps.push_back(other.value - value);
      pending.push_back(std::move(next));
    }
    return true;
  }

  bool decideAChoiceIn(const Facts &facts, const Alternative &alternative) {
    return llvm::any_of(llvm::reverse(facts),
                        [&](const Affine &fact) { return decideAChoiceIn(fact, alternative); });
  }

  Facts boundsOfAnchor() const {
    Facts bounds;
    llvm::copy_if(access.facts, std::back_inserter(bounds), [&](const Affine &fact) {
      return llvm::any_of(anchor.terms,
                          [&](const Affine::Term &term) { return fact.coefficient(term.first); });
    });
    return bounds;
  }

  /// `a[0]` has a bounded distance from `i` too, but only because the loop has bounds.
  std::optional<Reach> nearReach(const Affine &value, const Alternative &alternative) const {
    const Affine distance = value - anchor;
    const std::optional<Reach> reach = boundsOf(distance, alternative.facts);
    const auto moves = [&](const Affine::Term &term) {
      return symbols[term.first].kind != Symbol::Kind::Invariant &&
             distance.coefficient(term.first) != 0;
    };
    const int64_t span = reach ? reach->high - reach->low : 0;
    if (span <= 2 || llvm::none_of(anchor.terms, moves))
      return reach;
    const std::optional<Reach> iterations =
        boundsOf(anchor, symbols.completed(access.facts, anchor));
    const int64_t length = iterations ? iterations->high - iterations->low : INT64_MAX;
    const bool isAtAnEdge =
        length < fewIterations && !(extent && extent->isConstant() && 2 * span >= extent->constant);
    const bool isNear = (alternative.decided.empty() ? 2 * span : span) < length || isAtAnEdge;
    return isNear && span <= widestClamp ? reach : std::nullopt;
  }

  /// The periods under which the value might have an image near the anchor. A period is always the
  /// array's extent. Where no declaration gives that, it is solved for, but only from a subscript
  /// that has no other way to come near; and the run tests the solution.
  std::vector<Affine> periodsFor(const Alternative &alternative, bool isFar) const {
    if (alternative.modulus)
      return {*alternative.modulus};
    std::vector<Affine> periods;
    if (mayWrap && extent)
      periods.push_back(*extent);
    if (!mayWrap || !isFar || (extent && extent->isConstant()) ||
        (alternative.decided.empty() && !symbols.isInvariant(alternative.value)))
      return periods;
    // The two cases of `i == 0 ? n - 1 : i - 1` are one period apart.
    for (const Affine &jump : alternative.jumps)
      if (const std::optional<Affine> size = magnitudeOf(jump, alternative.facts);
          size && !proves(alternative.facts, anchor - *size))
        periods.push_back(*size);
    // `if (i == 0) x = a[n - 1];` is a period away from `i`, but for a constant.
    if (const std::optional<Affine> size =
            magnitudeOf(alternative.value - anchor, alternative.facts))
      if (!size->isConstant() || templateSize)
        periods.push_back(size->isConstant() ? *templateSize : *size - size->constant);
    return periods;
  }

  /// Of a form that has the same value, other than 0, in all iterations. Sizes count as positive.
  std::optional<Affine> magnitudeOf(const Affine &form, const Facts &facts) const {
    const auto isInvariant = [&](SymbolId id) { return symbols.isInvariant(Affine::of(id)); };
    for (const Affine &value : lowerBounds(form, facts, isInvariant))
      if (value != Affine() && proves(facts, value - form))
        return (value.isConstant() ? value.constant : value.terms[0].second) < 0 ? -value : value;
    return std::nullopt;
  }

  /// Only an element of the array has images. One that a condition chooses, or that is the same in
  /// all iterations, is taken to be one if it makes no other sense and is not seen to be outside.
  bool isElement(const Alternative &alternative, const Affine &period, bool isNear) const {
    const auto &[value, facts, modulus, decided, conditions, jumps] = alternative;
    if (!isNear && (!decided.empty() || symbols.isInvariant(value)))
      return !proves(facts, -value - 1) && !proves(facts, value - period);
    return proves(facts, value) && proves(facts, period - value - 1);
  }

  bool place(const Alternative &alternative) {
    const Affine &value = alternative.value;
    const std::optional<Reach> plain = nearReach(value, alternative);
    if (plain && !alternative.modulus &&
        depthOf(*plain) <= (alternative.decided.empty() ? fewIterations : 1))
      return addPlain(alternative, *plain);
    // A case may prove nearer, or impossible, once the choices in its condition and in the loop's
    // bounds are made.
    if (decideAChoiceIn(alternative.conditions, alternative) ||
        (!alternative.decided.empty() && decideAChoiceIn(boundsOfAnchor(), alternative)))
      return true;
    const bool isFar = !plain || depthOf(*plain) > fewIterations;
    for (const Affine &period : periodsFor(alternative, isFar)) {
      if (!alternative.modulus && !isElement(alternative, period, plain.has_value()))
        continue;
      std::optional<std::pair<Affine, Reach>> best;
      for (const int64_t turns : turnsToTry(value, period, alternative.facts)) {
        const Affine image = value - period * turns;
        const std::optional<Reach> reach = nearReach(image, alternative);
        if (reach && (!best || depthOf(*reach) < depthOf(best->second)))
          best = {image, *reach};
      }
      if (best && (alternative.modulus || best->first != value))
        return addWrapped(alternative, period, best->first, best->second);
    }
    return plain && !alternative.modulus && addPlain(alternative, *plain);
  }

  std::vector<int64_t> turnsToTry(const Affine &value, const Affine &period,
                                  const Facts &facts) const {
    int64_t turns = 0;
    if (!period.isConstant())
      turns = (value - anchor).coefficient(period.terms[0].first) / period.terms[0].second;
    else if (const std::optional<Reach> reach = boundsOf(value - anchor, facts))
      turns = (reach->low + reach->high) / 2 / period.constant;
    return {turns, turns + 1, turns - 1};
  }

  void add(const Alternative &alternative, const Affine &image, Reach reach) {
    result.reach = images.empty() ? reach : result.reach.hull(reach);
    images.emplace_back(image, alternative.facts);
    result.isCertain &= llvm::all_of((image - anchor).terms, [&](const Affine::Term &term) {
      return symbols[term.first].kind == Symbol::Kind::Counter &&
             anchor.coefficient(term.first) == 0;
    });
  }

  bool addPlain(const Alternative &alternative, Reach reach) {
    const Affine &value = alternative.value;
    add(alternative, value, reach);
    // A choice that is still open may rule that out.
    for (const Affine &fact : alternative.facts)
      for (const auto &[symbol, coefficient] : fact.terms)
        if (!symbols[symbol].cases.empty() && !llvm::is_contained(alternative.decided, symbol))
          return true;
    result.passesBelow |= reach.low < 0 && symbols.reachesBelowZero(value, alternative.facts) &&
                          !proves(alternative.facts, value);
    result.passesAbove |= reach.high > 0 && extent &&
                          symbols.reachesBelowZero(*extent - value - 1, alternative.facts) &&
                          !proves(alternative.facts, *extent - value - 1);
    return true;
  }

  bool addWrapped(const Alternative &alternative, const Affine &period, const Affine &image,
                  Reach reach) {
    if (result.period && result.period != period)
      return false;
    // A shadow is measured from the array's end where the loop itself runs past that.
    const std::optional<int64_t> least = leastValue(image, alternative.facts);
    const std::optional<int64_t> most = greatestValue(image - period + 1, alternative.facts);
    if (!(least && most) && decideAChoiceIn(alternative.facts, alternative))
      return true;
    result.period = period;
    result.isCertain = false;
    result.staysNearArray &= least && most;
    result.wrapsBelow |= least.value_or(reach.low) < 0;
    result.wrapsAbove |= most.value_or(reach.high) > 0;
    if (least.value_or(0) < 0)
      reach.low = std::min(reach.low, *least);
    if (most.value_or(0) > 0)
      reach.high = std::max(reach.high, *most);
    add(alternative, image, reach);
    return true;
  }

  std::optional<Affine> commonImage(const Affine &index) const {
    std::vector<Affine> candidates;
    if (result.reach.low == result.reach.high)
      candidates.push_back(anchor + result.reach.low);
    const Affine undecided = symbols.reduced(index, *result.period);
    for (const int64_t turns : {0, 1, -1, 2})
      candidates.push_back(undecided - *result.period * turns);
    // `x = i - c[k]; if (x < 0) x += n;` has the first case's value as its image throughout.
    for (Affine value = index; value.loneSymbol() && !symbols[*value.loneSymbol()].cases.empty();) {
      const std::vector<Symbol::Case> &cases = symbols[*value.loneSymbol()].cases;
      for (const Symbol::Case &one : cases)
        candidates.push_back(one.value);
      value = cases.front().value;
    }
    llvm::append_range(candidates, llvm::make_first_range(images));
    for (const Affine &candidate : candidates)
      if (llvm::all_of(images, [&](const std::pair<Affine, Facts> &image) {
            return proves(image.second, candidate - image.first) &&
                   proves(image.second, image.first - candidate);
          }))
        return candidate;
    return std::nullopt;
  }

  const Symbols &symbols;
  const ArrayAccess &access;
  const Affine anchor;
  const bool mayWrap;
  std::optional<Affine> extent, templateSize;

  llvm::SmallVector<Alternative, 1> pending;
  std::vector<std::pair<Affine, Facts>> images;
  Distance result;
};

bool haveSameBlocks(const IndexSpace &a, const IndexSpace &b) {
  return a.onto == b.onto &&
         llvm::equal(a.dimensions, b.dimensions, [](const auto &x, const auto &y) {
           return x.lower && x.size && x.lower == y.lower && x.size == y.size &&
                  x.format == y.format && x.format != frontend::Format::Kind::Gblock &&
                  x.width == y.width;
         });
}

} // namespace

std::optional<Anchor> anchorOf(const Footprint &footprint, const ArrayAccess &access,
                               unsigned dimension) {
  const GlobalArray &array = access.array();
  const std::optional<unsigned> axis = array.dimensions[dimension].axis;
  const auto offset = footprint.offsets.find({&array, dimension});
  if (!axis || offset == footprint.offsets.end())
    return std::nullopt;
  if (const auto own = access.ownerIndices.find({array.with, *axis});
      own != access.ownerIndices.end())
    return Anchor{own->second.index - offset->second, &own->second, *axis};
  for (const auto &[place, ownerIndex] : access.ownerIndices)
    if (place.second == *axis)
      return Anchor{ownerIndex.index - offset->second, &ownerIndex, *axis,
                    !haveSameBlocks(*place.first, *array.with)};
  return std::nullopt;
}

std::optional<Reach> expansionAt(const Program &program, const Anchor &anchor) {
  const Nest *nest = anchor.ownerIndex->nest;
  const auto *loop = nest ? nest->construct->as<frontend::Loop>() : nullptr;
  if (!loop || !loop->reshape)
    return Reach();
  const frontend::Width &width = loop->reshape->widths[anchor.axis];
  const Constant below = program.constant(nest->construct->operand(*width.below));
  const Constant above =
      program.constant(nest->construct->operand(width.above.value_or(*width.below)));
  if (!below || !above)
    return std::nullopt;
  const Reach reach{-*below, *above};
  return loop->reshape->kind == frontend::Reshape::Kind::Expand ? reach : reach.hull({});
}

std::pair<int64_t, int64_t> layersFor(Reach reach, Reach expansion) {
  return {std::max<int64_t>(-reach.low - expansion.low, 0),
          std::max<int64_t>(reach.high + expansion.high, 0)};
}

std::optional<Distance> distanceOf(const Footprint &footprint, const ArrayAccess &access,
                                   unsigned dimension, const Affine &anchor, Wrapping wrapping) {
  const Affine &index = access.indices[dimension];
  if (index == anchor)
    return Distance();
  return DistanceFinder(footprint, access, dimension, anchor, wrapping).measure(index);
}

std::string spellAt(const Footprint &footprint, const ArrayAccess &access, Affine form) {
  std::map<SymbolId, std::string> texts;
  for (const auto &[id, coefficient] : form.terms) {
    const Symbol &symbol = footprint.symbols[id];
    const auto holds = [&, id = id](bool mayDiffer) {
      return llvm::find_if(access.visible, [&](const auto &binding) {
        return binding.second.loneSymbol() == id &&
               (binding.second.constant == 0 ||
                (mayDiffer && binding.first->getType()->isSignedIntegerType()));
      });
    };
    const auto variable = holds(false) != access.visible.end() ? holds(false) : holds(true);
    const auto isVisible = [&](const auto &binding) {
      return llvm::is_contained(access.visible, binding);
    };
    if (variable != access.visible.end()) {
      texts[id] = variable->first->getName().str();
      form.constant -= coefficient * variable->second.constant;
    } else if (!symbol.text.empty() && (symbol.kind == Symbol::Kind::Invariant
                                            ? !access.isInCallee
                                            : llvm::all_of(symbol.bindings, isVisible))) {
      texts[id] = symbol.text;
    } else {
      return "";
    }
  }
  return Symbols::spell(form, [&](SymbolId id) { return texts.at(id); });
}

} // namespace penumbra
