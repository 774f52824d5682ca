#include "translator/optimize/Pieces.h"

#include "translator/analysis/Dependences.h"
#include "translator/analysis/Distances.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"

namespace penumbra {
namespace {

using namespace clang;

std::optional<unsigned> axisOf(const GlobalArray &array, unsigned dimension) {
  const auto *first = llvm::find_if(llvm::ArrayRef(array.dimensions),
                                    [](const GlobalArray::Dimension &d) { return d.axis; });
  const unsigned skipped = first - array.dimensions.data();
  return dimension >= skipped && dimension - skipped < ChainedNest::axisCount
             ? std::optional(dimension - skipped)
             : std::nullopt;
}

class NestSplitter {
public:
  NestSplitter(const FileAnalysis &analysis, const Footprint &footprint)
      : analysis(analysis), program(analysis.program), footprint(footprint),
        construct(*footprint.construct), nest(program.nests.at(construct.at())),
        directive(*construct.as<frontend::Loop>()), outermost(cast<ForStmt>(construct.body)) {}

  std::variant<DivisibleNest, Obstacle> run() {
    if (std::optional<Obstacle> obstacle = findObstacle())
      return *obstacle;
    findAccumulators();
    ChainedNest &description = result.description;
    description.accumulates = !result.accumulators.empty() || !directive.reductions.empty();
    description.isThreaded = runsInThreads(program, construct);
    if (description.accumulates &&
        startOfLoopPragmas(program, outermost) != program.begin(outermost))
      return Obstacle{construct.at(), "threads would combine its results in another order"};
    size_t depth = 0;
    for (const ForStmt *loop = outermost; loop;
         loop = description.accumulates ? nullptr : innerLoopOf(loop))
      addLoop(loop, depth++);
    description.leadsWithFirstAxis =
        !description.loops.empty() && description.loops[0].shape.loop == outermost &&
        description.loops[0].axis == 0 && !description.loops[0].shape.countsDown;
    describeAccesses();
    return result;
  }

private:
  std::optional<Obstacle> findObstacle() const {
    const auto at = [&](const Stmt *node, std::string reason) {
      return Obstacle{program.begin(node), std::move(reason)};
    };
    if (directive.reshape && directive.reshape->kind != frontend::Reshape::Kind::Expand)
      return Obstacle{construct.at(), "the nest is a margin"};
    if (llvm::any_of(nest.on->dimensions, std::mem_fn(&IndexSpace::Dimension::isCyclic)))
      return Obstacle{construct.at(), "the template is cyclic"};
    if (footprint.directive)
      return at(footprint.directive, "the nest holds another directive");
    if (footprint.irregularity)
      return at(footprint.irregularity, "the nest holds a jump, or code of unknown effect");
    if (!footprint.calls.empty())
      return at(footprint.calls.front(), "the effects of this call are not known");
    for (const OtherAccess &other : footprint.others)
      if (other.writes)
        return at(other.expression, "this stores to memory that is not part of a global array");
      else if (other.expression->getType().isVolatileQualified())
        return at(other.expression, "this is volatile");
      else if (analysis.arraysOf(other).any())
        return at(other.expression, "this may read a global array through a plain pointer");
    for (const ArrayAccess &access : footprint.accesses)
      if (access.at->getType().isVolatileQualified())
        return at(access.at, "this is volatile");
    for (const auto &[token, selection] : construct.selections)
      if (!variableOf(selection.base) || !analysis.effects.isPrivate(variableOf(selection.base)) ||
          selection.rank > 0)
        return at(selection.base, "this reduction variable is no local scalar");
    for (const auto &[token, operand] : construct.operands)
      if (!mayBeRepeated(program, operand))
        return at(operand, "this may not have the same value each time");
    for (const frontend::Reduced &item : directive.reductions)
      if (!item.locations.empty())
        return Obstacle{construct.at(), "the reduction has locations"};
    return std::nullopt;
  }

  void findAccumulators() {
    for (const VarDecl *variable : footprint.outerStores)
      if (carriesScalar(program, outermost, variable) || analysis.isLiveAfter(construct, variable))
        result.accumulators.push_back(variable);
    for (const auto &[token, selection] : construct.selections)
      if (!llvm::is_contained(result.accumulators, variableOf(selection.base)))
        result.accumulators.push_back(variableOf(selection.base));
  }

  /// The loop that ends the body, if what comes before it may be repeated and carries nothing.
  const ForStmt *innerLoopOf(const ForStmt *loop) const {
    const Stmt *body = loop->getBody();
    const auto *block = dyn_cast<CompoundStmt>(body);
    const auto *inner = dyn_cast_or_null<ForStmt>(block ? block->body_back() : body);
    if (!inner)
      return nullptr;
    const TokenRange before{program.begin(body), program.begin(inner)};
    for (const ArrayAccess &access : footprint.accesses)
      if (access.writes &&
          (access.isInCallee ? llvm::any_of(program.index.below(body),
                                            [&](const Stmt *node) {
                                              return isa<CallExpr>(node) &&
                                                     before.contains(program.begin(node));
                                            })
                             : before.contains(program.begin(access.at))))
        return nullptr;
    // Its bounds will be evaluated above the nest.
    if (program.index.any<ContinueStmt>(
            body, [&](const Stmt *jump) { return before.contains(program.begin(jump)); }))
      return nullptr;
    std::vector<const VarDecl *> variables = footprint.outerStores;
    for (const Stmt *node : program.index.below(outermost))
      if (const auto *declarations = dyn_cast<DeclStmt>(node);
          declarations && program.begin(node) < program.begin(inner))
        for (const Decl *declaration : declarations->decls())
          if (const auto *variable = dyn_cast<VarDecl>(declaration))
            variables.push_back(variable);
    const auto carries = [&](const VarDecl *variable) {
      const QualType type = variable->getType();
      return !type.isConstant(program.context) &&
             (!analysis.effects.isPrivate(variable) || !type->isScalarType() ||
              carriesScalar(program, inner, variable));
    };
    return llvm::any_of(variables, carries) ? nullptr : inner;
  }

  /// Whether it has one value throughout the nest, and may be evaluated above it.
  bool isFixed(const Expr *part) const {
    return !part ||
           (!part->HasSideEffects(program.context) &&
            !program.index.any<DeclRefExpr>(part, [&](const DeclRefExpr *name) {
              const VarDecl *variable = variableOf(name);
              return variable &&
                     (program.findArray(name) ||
                      llvm::is_contained(footprint.outerStores, variable) ||
                      construct.tokens.contains(program.tokens.indexOf(variable->getLocation())));
            }));
  }

  bool mayTrap(const Expr *part) const {
    return !program.constant(part) &&
           (llvm::any_of(analysis.effects.loads(part), std::not_fn(variableOf)) ||
            program.index.any<BinaryOperator>(part, [&](const BinaryOperator *op) {
              return llvm::is_contained({BO_Div, BO_Rem}, op->getOpcode()) &&
                     !program.constant(op->getRHS());
            }));
  }

  /// That of the dimension which the loop's variable subscripts, in a store if there is one.
  std::optional<unsigned> axisAlong(SymbolId counter) const {
    for (const bool needsStore : {true, false})
      for (const ArrayAccess &access : footprint.accesses)
        for (const auto &[d, index] : llvm::enumerate(access.indices))
          if ((access.writes || !needsStore) &&
              footprint.symbols.isInvariant(index - Affine::of(counter)))
            return axisOf(access.array(), d);
    return std::nullopt;
  }

  /// To cut the innermost loop only pays where an exchange makes that necessary.
  bool isWorthCutting(const ForStmt *loop, unsigned axis) const {
    return axis == 0 || program.index.contains<ForStmt>(loop->getBody()) ||
           llvm::any_of(footprint.accesses, [&](const ArrayAccess &access) {
             return llvm::any_of(llvm::enumerate(access.array().dimensions),
                                 [&](const auto &entry) {
                                   return axisOf(access.array(), entry.index()) == axis &&
                                          (entry.value().below != 0 || entry.value().above != 0);
                                 });
           });
  }

  void addLoop(const ForStmt *loop, size_t depth) {
    const LoopShape *shape = analysis.effects.countedShape(loop);
    const auto counter = footprint.counters.find(loop);
    if (!shape || counter == footprint.counters.end() || hasOwnBreak(program, loop) ||
        !constantStep(program, *shape) || !isFixed(shape->first) || !isFixed(shape->bound) ||
        llvm::is_contained(result.accumulators, shape->variable))
      return;
    // The bounds are evaluated above the nest, if the loops around this one are known not to be
    // empty there.
    const bool mayFail = loop != outermost && (mayTrap(shape->first) || mayTrap(shape->bound));
    const std::vector<ChainedNest::Loop> &cut = result.description.loops;
    if (mayFail && cut.size() != depth)
      return;
    const std::optional<unsigned> axis = axisAlong(counter->second);
    if (!axis || counters.count(*axis) != 0 || !isWorthCutting(loop, *axis))
      return;
    const auto level =
        llvm::find_if(nest.levels, [&](const Level &l) { return l.shape.loop == loop; });
    result.description.loops.push_back(
        {*shape, level == nest.levels.end() ? nullptr : &*level, *axis, mayFail});
    counters[*axis] = Affine::of(counter->second);
  }

  using Bounds = std::pair<std::optional<Affine>, std::optional<Affine>>;

  Bounds boundsOf(const ArrayAccess &access, unsigned dimension) const {
    if (!access.unproved.empty())
      return {};
    const std::optional<unsigned> axis = axisOf(access.array(), dimension);
    Affine form = access.indices[dimension];
    if (axis && counters.count(*axis) != 0)
      form = form - counters.at(*axis);
    const Symbols &symbols = footprint.symbols;
    const auto isChoice = [&](const Affine::Term &term) {
      return !symbols[term.first].cases.empty();
    };
    if (llvm::none_of(form.terms, isChoice))
      return {symbols.lowerBound(form, access.facts), symbols.upperBound(form, access.facts)};
    const std::optional<Distance> distance = distanceOf(
        footprint, access, dimension, access.indices[dimension] - form, Wrapping::Ignore);
    return distance ? Bounds(Affine{distance->reach.low}, Affine{distance->reach.high}) : Bounds();
  }

  static Bounds united(const Bounds &a, const Bounds &b) {
    const auto pick = [](const std::optional<Affine> &x, const std::optional<Affine> &y,
                         bool wantsLeast) -> std::optional<Affine> {
      if (!x || !y || !(*x - *y).isConstant())
        return std::nullopt;
      return ((*x - *y).constant < 0) == wantsLeast ? x : y;
    };
    return {pick(a.first, b.first, true), pick(a.second, b.second, false)};
  }

  /// The accesses to one array are described as one, where that loses no bound.
  void describeAccesses() {
    struct Group {
      const ArrayAccess *access;
      std::vector<Bounds> bounds;
    };
    std::vector<Group> groups;
    for (const ArrayAccess &access : footprint.accesses) {
      Group next{&access, {}};
      for (unsigned d = 0; d < access.indices.size(); d++)
        next.bounds.push_back(boundsOf(access, d));
      const auto absorbs = [&](Group &group) {
        if (&group.access->array() != &access.array() || group.access->writes != access.writes ||
            program.spell(group.access->name->name) != program.spell(access.name->name))
          return false;
        std::vector<Bounds> hull;
        for (const auto &[a, b] : llvm::zip_equal(group.bounds, next.bounds)) {
          hull.push_back(united(a, b));
          if ((a.first && b.first && !hull.back().first) ||
              (a.second && b.second && !hull.back().second))
            return false;
        }
        group.bounds = std::move(hull);
        return true;
      };
      if (llvm::none_of(groups, absorbs))
        groups.push_back(std::move(next));
    }
    const auto spell = [&](const std::optional<Affine> &bound) {
      return bound ? footprint.symbols.spell(*bound) : "";
    };
    for (const auto &[access, bounds] : groups) {
      ChainedNest::Access &described = result.description.accesses.emplace_back();
      described = {{&access->array(), access->name->name}, access->writes, {}};
      for (const auto &[d, along] : llvm::enumerate(bounds))
        described.spans.push_back(
            {axisOf(access->array(), d), spell(along.first), spell(along.second)});
    }
  }

  const FileAnalysis &analysis;
  const Program &program;
  const Footprint &footprint;
  const Construct &construct;
  const Nest &nest;
  const frontend::Loop &directive;
  const ForStmt *outermost;
  DivisibleNest result;
  std::map<unsigned, Affine> counters; // by axis
};

} // namespace

std::variant<DivisibleNest, Obstacle> divide(const FileAnalysis &analysis,
                                             const Footprint &footprint) {
  return NestSplitter(analysis, footprint).run();
}

bool mayBeRepeated(const Program &program, const Expr *operand) {
  return program.objectNames.contains(operand) ||
         (!operand->HasSideEffects(program.context) &&
          !program.index.any<DeclRefExpr>(
              operand, [&](const DeclRefExpr *name) { return program.findArray(name); }));
}

} // namespace penumbra
