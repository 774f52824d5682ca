#include "translator/optimize/Needs.h"

#include "translator/analysis/Dependences.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/Selections.h"
#include "translator/optimize/Inference.h"
#include "translator/optimize/Pipelines.h"

#include "llvm/ADT/Sequence.h"

namespace penumbra {
namespace {

using namespace clang;

constexpr int64_t widestPadding = 8, widestBoundary = 4;

/// The pairs of their subscripts that are invariant but not equal, as C.
std::vector<std::pair<std::string, std::string>>
invariantSubscripts(const Symbols &symbols, const ArrayAccess &write, const ArrayAccess &read) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const auto &[a, b] : llvm::zip(write.indices, read.indices))
    if (a != b && symbols.isInvariant(a) && symbols.isInvariant(b))
      pairs.emplace_back(symbols.spell(a), symbols.spell(b));
  return pairs;
}

class NeedFinder {
public:
  NeedFinder(const FileAnalysis &analysis, const HaloManagement &management, Footprint &footprint)
      : analysis(analysis), program(analysis.program), management(management), footprint(footprint),
        symbols(footprint.symbols), isTask(footprint.construct->as<frontend::Task>() != nullptr) {
    result.footprint = &footprint;
  }

  StencilNeeds find(Diagnostics &diagnostics) {
    std::set<const Expr *> refused;
    for (ArrayAccess &access : footprint.accesses)
      if (isInferred(access.array()) && refused.insert(access.at).second)
        diagnostics.attempt([&] {
          result.needs.push_back(measure(access));
          refused.erase(access.at);
        });
    if (!refused.empty())
      return result;
    if (!isTask)
      diagnostics.attempt([&] {
        refusePlainAccesses();
        refuseHiddenReads();
      });
    if (footprint.construct->as<frontend::Loop>()) {
      diagnostics.attempt([&] { orderUpdatesInPlace(); });
      wrapRows();
    }
    if (!isAlwaysNeeded)
      result.indexRanges = std::move(indexRanges);
    return result;
  }

private:
  bool isInferred(const GlobalArray &array) const {
    return management.inferred[analysis.pointers.numberOf(array)];
  }

  [[noreturn]] void refuse(const ArrayAccess &access, const std::string &message) const {
    Mistake mistake{program.begin(access.at), message};
    if (access.isThroughPointer)
      mistake.note = {program.begin(access.use->name), "the pointer is made here"};
    else if (access.isInCallee)
      mistake.note = {footprint.construct->at(), "the call is in this construct"};
    throw std::move(mistake);
  }

  static std::string fullShadow(const GlobalArray &array, unsigned dimension) {
    Halo halo = Halo::none(array.rank());
    halo.dimensions[dimension] = {Halo::all, Halo::all};
    return formatted("'#pragma xmp shadow {0}{1}'", array.name(), halo.asShadow());
  }

  /// A write, or the read in `a[i + 1] += x` or `a[i + 1] = a[i + 1] + x`.
  bool isPartOfWrite(const ArrayAccess &access) const {
    return llvm::any_of(footprint.accesses, [&](const ArrayAccess &other) {
      return other.writes && &other.array() == &access.array() && other.indices == access.indices;
    });
  }

  Need measure(ArrayAccess &access) {
    const GlobalArray &array = access.array();
    Need need{&access, Halo::none(array.rank()), std::vector<Distance>(array.rank())};
    const Need unaided = need;
    if (llvm::none_of(llvm::seq(array.rank()), [&](unsigned d) { return array.isDistributed(d); }))
      return unaided;
    if (access.isPassedOut && !isTask)
      return passedOut(need);
    for (const UnprovedBound &bound : access.unproved)
      testBound(access, bound);
    for (unsigned d = 0; d < array.rank(); d++)
      if (array.isDistributed(d) && !measureAlong(need, d))
        return unaided;
    need.halo.hasCorners = need.halo.countDimensions() > 1;
    need.isScatter =
        need.isNeighbour && management.reductions.count(&array) != 0 && isPartOfWrite(access);
    if (need.isNeighbour && access.isThroughPointer && !need.isScatter)
      refuse(access, formatted("this {0} a neighbour's element of '{1}' through a plain pointer; "
                               "subscript '{1}' itself, or write its 'shadow' and 'reflect'",
                               access.reads ? "reads" : "writes", array.name()));
    if (need.isNeighbour && access.writes && !need.isScatter)
      refuse(access,
             formatted("this writes an element of '{0}' that another node may own; move the "
                       "loop onto that element, or add to it and follow the loop with "
                       "'#pragma xmp reduce_shadow ({0})'",
                       array.name()));
    for (unsigned d = 0; d < array.rank(); d++)
      if (need.distances[d].period)
        assumePeriod(need, d);
    need.sums = need.halo;
    if (need.isScatter)
      requireCollection(need);
    return need;
  }

  /// How far a function of another file goes is not known, but a declared shadow sets a limit.
  Need passedOut(Need need) {
    const GlobalArray &array = need.access->array();
    const std::optional<Halo> shadow = array.shadow ? constantShadow(array) : std::nullopt;
    if (!shadow || (need.access->writes && !shadow->isEmpty()))
      refuse(
          *need.access,
          formatted("cannot infer the halo of '{0}': this function may go from here to a "
                    "neighbour's element; {1}",
                    array.name(),
                    array.shadow
                        ? "make its parameter 'const', or write a 'reflect' of the array"
                        : formatted("say how far with '#pragma xmp shadow', as in '{0}{1}' if it "
                                    "stays in this row or element",
                                    array.name(), Halo::none(array.rank()).asShadow())));
    need.halo = shadow->normalised();
    need.isNeighbour = !shadow->isEmpty();
    isAlwaysNeeded |= need.isNeighbour;
    return need;
  }

  /// Has the run stop, where the access may happen, if the violation is true.
  void addTest(const ArrayAccess &access, const std::string &violation,
               const std::string &problem) {
    std::string condition;
    for (const Affine &fact : access.facts)
      if (!fact.isConstant() && symbols.isInvariant(fact))
        condition += symbols.spell(fact) + " >= 0 && ";
    const Assumptions::Test test{fieldOf(access), condition + "(" + violation + ")",
                                 formatted("the access to '{0}' at line {1} {2}",
                                           access.array().name(),
                                           program.lineOf(program.begin(access.at)), problem)};
    if (llvm::none_of(result.assumptions.tests, [&](const Assumptions::Test &known) {
          return known.field.array == test.field.array && known.violation == test.violation;
        }))
      result.assumptions.tests.push_back(test);
  }

  /// C for the least and the greatest value of an index, if it has them.
  std::optional<std::pair<std::string, std::string>> rangeOf(const Affine &index,
                                                             const Facts &facts) const {
    const auto tightest = [&](int sign, const char *choice) {
      std::string text;
      for (const Affine &bound : symbols.allLowerBounds(index * sign, facts))
        text = text.empty() ? symbols.spell(bound * sign)
                            : formatted("{0}({1}, {2})", choice, text, symbols.spell(bound * sign));
      return text;
    };
    const std::pair range(tightest(1, "xmprt_max"), tightest(-1, "xmprt_min"));
    return range.first.empty() || range.second.empty() ? std::nullopt : std::optional(range);
  }

  void testBound(const ArrayAccess &access, const UnprovedBound &bound) {
    const auto range = rangeOf(bound.index, access.facts);
    if (!range && isTask)
      return;
    if (!range)
      refuse(access, whyUnknown(access, 0, {}, false, false));
    const GlobalArray::Dimension along =
        bound.dimension ? access.array().dimensions[*bound.dimension] : GlobalArray::Dimension();
    const std::string end = bound.dimension ? formatted("xmprt_extent({{0}, {0}) + {1}",
                                                        *bound.dimension, along.above.value_or(0))
                                            : std::to_string(bound.entries);
    addTest(access,
            formatted("{0} <= {1} && ({0} < {2} || {1} >= {3})", range->first, range->second,
                      -along.below.value_or(0), end),
            "leaves the row or member that its pointer points into; subscript the array itself, or "
            "write its 'shadow' and 'reflect'");
  }

  /// A task may store to any element that its own node has. Returns false if the index has no
  /// bounds.
  bool testOwnership(const ArrayAccess &access, unsigned d, const Anchor &anchor) {
    const auto range =
        rangeOf(access.indices[d] - anchor.index + anchor.ownerIndex->index, access.facts);
    if (!range || !symbols.isInvariant(anchor.ownerIndex->index))
      return false;
    addTest(access,
            formatted("{1} <= {2} && (xmprt_is_split({{1}, {0}, {1}, {3}) || "
                      "xmprt_is_split({{1}, {0}, {3}, {2}))",
                      anchor.axis, range->first, range->second,
                      symbols.spell(anchor.ownerIndex->index)),
            "goes to an element that the task's node does not own; give that element a task of its "
            "own, or add to it and follow the task with 'reduce_shadow'");
    return true;
  }

  /// Some reduce_shadow must reach the cell, and the shadow must be as wide as that one asks.
  void requireCollection(Need &need) const {
    const GlobalArray &array = need.access->array();
    for (const auto &[named, construct] :
         llvm::make_range(management.reductions.equal_range(&array))) {
      const frontend::Reflect &directive = *construct->as<frontend::Reflect>();
      Halo collected = Halo::whole(array.rank()), asked = need.halo;
      collected.hasCorners = !directive.orthogonal;
      for (const auto &[width, sides, needed] :
           llvm::zip(directive.widths, collected.dimensions, asked.dimensions)) {
        const auto valueOf = [&, construct = construct](const std::optional<frontend::Expr> &part) {
          return part ? program.constant(construct->operand(*part)) : std::nullopt;
        };
        const Constant below = valueOf(width.below),
                       above = width.above ? valueOf(width.above) : below;
        sides = {below.value_or(Halo::all), above.value_or(Halo::all), width.periodic};
        needed = {below.value_or(needed.below), above.value_or(needed.above), needed.isPeriodic};
      }
      if (collected.covers(need.halo)) {
        need.halo = asked;
        return;
      }
    }
    refuse(*need.access, formatted("no 'reduce_shadow' collects what this adds; write '#pragma xmp "
                                   "reduce_shadow ({0}){1}'",
                                   array.name(), need.halo.asClauses()));
  }

  /// Returns false for an access that is left to the programmer.
  bool measureAlong(Need &need, unsigned d) {
    const ArrayAccess &access = *need.access;
    const GlobalArray &array = access.array();
    const bool isGathered = array.dimensions[d].hasFullShadow;
    const bool mayWrap = !isGathered && !access.isThroughPointer &&
                         d < access.use->subscripts.size() && !isSection(access.use->subscripts[d]);
    const std::optional<Anchor> anchor = anchorOf(footprint, access, d);
    const std::optional<Distance> distance =
        anchor ? distanceOf(footprint, access, d, anchor->index,
                            mayWrap ? Wrapping::Recognise : Wrapping::Ignore)
               : std::nullopt;
    const std::optional<Reach> expansion = anchor ? expansionAt(program, *anchor) : std::nullopt;
    if (distance && distance->greatestIndex)
      addTest(access,
              formatted("{{1}->axes[{0}].end - 1 + {1} > {2}", anchor->axis,
                        distance->period ? 0 : distance->reach.high, *distance->greatestIndex),
              "has a subscript whose type is too narrow for the template; make it an 'int'");
    const bool isOwnElement = distance && distance->reach.isZero() && !distance->period;
    if (isOwnElement && expansion && expansion->low >= 0 && expansion->high <= 0)
      return true;
    const bool isSum = management.reductions.count(&array) != 0 && isPartOfWrite(access);
    if (isTask && (isPartOfWrite(access) || access.isThroughPointer) && !(isSum && distance) &&
        anchor && !anchor->isAssumed && testOwnership(access, d, *anchor))
      return true;
    need.isNeighbour |= !distance || !distance->reach.isZero();
    if (isGathered) {
      need.halo.dimensions[d] = {Halo::all, Halo::all};
      return isAlwaysNeeded = true;
    }
    if (!distance || !expansion || anchor->isAssumed || array.axisOf(d)->isCyclic()) {
      if (isSum && array.shadow)
        result.unmeasuredSums.push_back(&access);
      if ((isSum && array.shadow) ||
          (isTask && (!anchor || anchor->isAssumed || access.isThroughPointer)))
        return false;
      refuse(access, whyUnknown(access, d, anchor, distance.has_value(), expansion.has_value()));
    }
    need.distances[d] = *distance;
    const auto [below, above] = layersFor(distance->reach, *expansion);
    need.halo.dimensions[d] = {below, above, distance->wrapsBelow || distance->wrapsAbove};
    addIndexRange(access, *anchor, *distance);
    return true;
  }

  /// A stencil on a few indices, such as a boundary, often lies in one block with all that it
  /// reads.
  void addIndexRange(const ArrayAccess &access, const Anchor &anchor, const Distance &distance) {
    std::optional<Affine> first, last;
    for (const Affine &least : symbols.allLowerBounds(anchor.ownerIndex->index, access.facts))
      for (const Affine &lessMost : symbols.allLowerBounds(-anchor.ownerIndex->index, access.facts))
        if (proves({}, least + lessMost + widestBoundary - 1))
          std::tie(first, last) = std::pair(least, -lessMost);
    const Nest *nest = anchor.ownerIndex->nest;
    if (distance.period || !first || !last ||
        (nest && nest->construct->as<frontend::Loop>()->reshape))
      isAlwaysNeeded = true;
    else
      indexRanges.push_back({access.array().with, anchor.axis,
                             symbols.spell(*first + std::min<int64_t>(distance.reach.low, 0)),
                             symbols.spell(*last + std::max<int64_t>(distance.reach.high, 0))});
  }

  static std::string whyUnknown(const ArrayAccess &access, unsigned d,
                                const std::optional<Anchor> &anchor, bool hasDistance,
                                bool hasExpansion) {
    const GlobalArray &array = access.array();
    const std::string gather = formatted("declare {0} to have all of it gathered, or write its "
                                         "'shadow' and 'reflect'",
                                         fullShadow(array, d));
    const std::string start = formatted("cannot infer the halo of '{0}': ", array.name());
    if (access.isThroughPointer)
      return start + formatted("a plain pointer may reach a neighbour's element; subscript '{0}' "
                               "itself, or write its 'shadow' and 'reflect'",
                               array.name());
    if (!anchor)
      return start +
             formatted("its dimension {0} is distributed, but no subscript of the "
                       "directive divides it here; ",
                       d + 1) +
             gather;
    if (!hasDistance)
      return start +
             formatted("subscript {0} is not the loop's variable plus an offset with constant "
                       "bounds; make it so, ",
                       d + 1) +
             gather;
    if (!hasExpansion)
      return start + "the widths of the loop's clause are not constant; write its 'shadow' and "
                     "'reflect'";
    if (anchor->isAssumed)
      return start + formatted("it is aligned with '{0}', whose blocks may not be those of the "
                               "loop's template; use one template, or write its 'shadow' and "
                               "'reflect'",
                               array.with->name);
    return start + formatted("its dimension {0} is cyclic; distribute it in blocks, or ", d + 1) +
           gather;
  }

  void assumePeriod(const Need &need, unsigned d) {
    const ArrayAccess &access = *need.access;
    const Distance &distance = need.distances[d];
    const Constant extent = access.array().dimensions[d].extent;
    if (!distance.wrapsBelow && !distance.wrapsAbove && distance.staysNearArray)
      return;
    const bool isKnown = extent.value_or(0) > 0 && distance.period->isConstant();
    if (isKnown && *extent != distance.period->constant)
      refuse(access, formatted("this subscript wraps round at {0}, but that dimension of '{1}' has "
                               "extent {2}; make them equal, or use 'gmove' for the ends",
                               distance.period->constant, access.array().name(), *extent));
    const Assumptions::Period period{fieldOf(access), d, symbols.spell(*distance.period),
                                     !distance.staysNearArray};
    std::vector<Assumptions::Period> &periods = result.assumptions.periods;
    if ((!isKnown || period.needsWholeTemplate) &&
        llvm::none_of(periods, [&](const Assumptions::Period &known) {
          return known.field.array == period.field.array && known.dimension == d &&
                 known.period == period.period &&
                 known.needsWholeTemplate == period.needsWholeTemplate;
        }))
      periods.push_back(period);
  }

  /// Pointers that come from other files are left to OtherFiles.cpp.
  void refusePlainAccesses() const {
    for (const OtherAccess &other : footprint.others)
      for (const GlobalArray &array : program.arrays)
        if (isInferred(array) &&
            analysis.pointers.isSeenToReach(other.expression, other.isArgument, array))
          reject(program.begin(other.expression),
                 "cannot infer the halo of '{0}': this may {1} a neighbour's element through a "
                 "plain pointer; subscript '{0}' itself, or write its 'shadow' and 'reflect'",
                 array.name(), other.reads ? "read" : "write");
  }

  /// A call through a pointer, a callback and a recursion are not followed.
  void refuseHiddenReads() const {
    for (const CallExpr *call : footprint.calls)
      for (const FunctionDecl *callee : analysis.calls.mayBeReachedBy(call))
        for (const Use &use : usesIn(program, program.statementRange(callee->getBody())))
          if (isInferred(*use.array) && !use.subscripts.empty())
            throw Mistake{program.begin(call),
                          formatted("cannot infer the halo of '{0}': this call is indirect or "
                                    "recursive, and may read it; "
                                    "call '{1}' directly, or write its 'shadow' and 'reflect'",
                                    use.array->name(), callee->getName()),
                          "", std::pair(program.begin(use.name), "the access is here")};
  }

  void orderUpdatesInPlace() {
    // An access that repeats another has the same outcome.
    std::set<std::tuple<std::string, std::vector<Affine>, Facts, const FieldDecl *, bool>> seen;
    const auto isNew = [&](const ArrayAccess &access) {
      return seen
          .emplace(program.spell(access.name->name), access.indices, access.facts, access.member,
                   access.writes)
          .second;
    };
    std::vector<const ArrayAccess *> writes;
    for (const ArrayAccess &access : footprint.accesses)
      if (access.writes && isNew(access))
        writes.push_back(&access);
    std::vector<UpdateInPlace> updates;
    for (const Need &need : result.needs) {
      if (need.isScatter && need.access->writes)
        refuseReadsOfPartialSums(*need.access);
      if (!need.isNeighbour || need.isScatter || !need.access->reads || !isNew(*need.access))
        continue;
      const ArraySet &aliases = analysis.pointers.aliasesOf(need.access->array());
      for (const ArrayAccess *write : writes)
        if (aliases[analysis.pointers.numberOf(write->array())] && !separate(*write, *need.access))
          updates.push_back({write, &need});
    }
    if (!updates.empty())
      result.pipeline = pipelineOf(analysis, result, updates, [&](auto &write, auto &read) {
        return separated.count(keyOf(write, read)) != 0;
      });
  }

  void refuseReadsOfPartialSums(const ArrayAccess &scatter) const {
    for (const Need &need : result.needs)
      if (const ArrayAccess &read = *need.access; &read.array() == &scatter.array() &&
                                                  !isPartOfWrite(read) &&
                                                  mayDepend(footprint, scatter, read))
        throw Mistake{program.begin(read.at),
                      formatted("this reads '{0}' while the nest adds to its neighbours; read it "
                                "in another nest, after the 'reduce_shadow'",
                                read.array().name()),
                      "", std::pair(program.begin(scatter.at), "the sum is here")};
  }

  /// The two names, and the subscripts that may tell their elements apart.
  using SeparationKey =
      std::tuple<std::string, std::string, decltype(Assumptions::Separation::subscripts)>;

  SeparationKey keyOf(const ArrayAccess &write, const ArrayAccess &read) const {
    return {program.spell(write.name->name), program.spell(read.name->name),
            invariantSubscripts(symbols, write, read)};
  }

  /// Returns whether the two are proved to touch different elements, or the run will test that.
  bool separate(const ArrayAccess &write, const ArrayAccess &read) {
    const SeparationKey key = keyOf(write, read);
    const auto &[writtenName, readName, subscripts] = key;
    if (separated.count(key) != 0 || !mayDepend(footprint, write, read))
      return true;
    const GlobalArray *identity = analysis.pointers.mustAliasOf(read.array());
    if (subscripts.empty() &&
        (writtenName == readName ||
         (identity && identity == analysis.pointers.mustAliasOf(write.array()))))
      return false;
    separated.insert(key);
    result.assumptions.separations.push_back({fieldOf(write), fieldOf(read), subscripts});
    return true;
  }

  /// `u[i][(j + 1) % N]` does not vectorise even where rows are whole. If the array is exchanged
  /// anyway, its rows get a periodic shadow too.
  void wrapRows() {
    std::map<const GlobalArray *, bool> mayPad;
    for (const Need &need : result.needs)
      if (need.isNeighbour && !mayPad.count(&need.access->array()))
        mayPad[&need.access->array()] =
            isAlwaysNeeded && mayPadRows(analysis, need.access->array());
    for (const ArrayAccess &access : footprint.accesses)
      for (auto &[array, isAllowed] : mayPad)
        isAllowed &= !access.writes || (&access.array() != array && hasSeparation(access, *array));
    for (Need &need : result.needs)
      if (mayPad[&need.access->array()] && !need.access->isInCallee)
        wrapRow(need);
  }

  bool hasSeparation(const ArrayAccess &write, const GlobalArray &array) const {
    return !analysis.pointers.aliasesOf(array)[analysis.pointers.numberOf(write.array())] ||
           llvm::any_of(result.assumptions.separations, [&](const Assumptions::Separation &known) {
             return known.written.array == &write.array() && known.read.array == &array &&
                    known.subscripts.empty();
           });
  }

  void wrapRow(Need &need) const {
    const ArrayAccess &access = *need.access;
    const unsigned last = access.array().rank() - 1;
    const auto counter = footprint.counters.find(program.index.enclosing<ForStmt>(access.at));
    const auto extent = footprint.extents.find({&access.array(), last});
    if (counter == footprint.counters.end() || extent == footprint.extents.end() ||
        isSection(access.use->subscripts[last]))
      return;
    const std::optional<Distance> distance =
        distanceOf(footprint, access, last, Affine::of(counter->second), Wrapping::Recognise);
    if (!distance || distance->period != extent->second || !distance->image ||
        distance->greatestIndex || !distance->staysNearArray ||
        spellAt(footprint, access, *distance->image).empty() ||
        std::max(-distance->reach.low, distance->reach.high) > widestPadding)
      return;
    need.distances[last] = *distance;
    need.halo.dimensions[last] = {distance->wrapsBelow ? -distance->reach.low : 0,
                                  distance->wrapsAbove ? distance->reach.high : 0, true};
    need.halo.hasCorners = true;
    need.halo = need.halo.normalised();
  }

  const FileAnalysis &analysis;
  const Program &program;
  const HaloManagement &management;
  Footprint &footprint;
  const Symbols &symbols;
  const bool isTask;
  StencilNeeds result;
  std::vector<PlannedExchange::IndexRange> indexRanges;
  std::set<SeparationKey> separated;
  bool isAlwaysNeeded = false;
};

} // namespace

HaloManagement::HaloManagement(const FileAnalysis &analysis) : inferred(analysis.pointers.none()) {
  const Pointers &pointers = analysis.pointers;
  std::set<Pointers::Object> reflected;
  for (const auto &[at, construct] : analysis.program.constructs) {
    const auto *reflect = construct.as<frontend::Reflect>();
    for (size_t i = 0; reflect && i < reflect->arrays.size(); i++) {
      const GlobalArray &array = construct.array(reflect->arrays[i]);
      const ArraySet aliases = pointers.aliasesOf(array);
      for (const unsigned alias : aliases.set_bits())
        if (reflect->reduces)
          reductions.emplace(&analysis.program.arrays[alias], &construct);
      if (!reflect->reduces) {
        reflected.insert(&array);
        reflected.insert(pointers.storageOf(array).begin(), pointers.storageOf(array).end());
      }
    }
  }
  reflected.erase(nullptr);
  for (const GlobalArray &array : analysis.program.arrays) {
    const std::set<Pointers::Object> &storage = pointers.storageOf(array);
    const auto isLeftToUs = [&](Pointers::Object object) {
      return (object || storage.size() == 1) && reflected.count(object) == 0;
    };
    inferred[pointers.numberOf(array)] =
        reflected.count(&array) == 0 && llvm::any_of(storage, isLeftToUs);
  }
}

StencilNeeds needsOf(const FileAnalysis &analysis, const HaloManagement &management,
                     Footprint &footprint, Diagnostics &diagnostics) {
  return NeedFinder(analysis, management, footprint).find(diagnostics);
}

} // namespace penumbra
