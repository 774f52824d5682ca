#include "translator/kernels/Boxes.h"

#include "translator/analysis/Definitions.h"
#include "translator/analysis/Dependences.h"
#include "translator/analysis/Distances.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/kernels/Cutting.h"
#include "translator/kernels/Outline.h"
#include "translator/kernels/Types.h"

namespace penumbra {
namespace {

using namespace clang;

std::optional<unsigned> axisOf(const GlobalArray &array, unsigned dimension) {
  const auto *first = llvm::find_if(llvm::ArrayRef(array.dimensions),
                                    [](const GlobalArray::Dimension &d) { return d.axis; });
  const unsigned skipped = first - array.dimensions.data();
  return dimension >= skipped && dimension - skipped < Kernel::axisCount
             ? std::optional(dimension - skipped)
             : std::nullopt;
}

/// A loop of at most so many turns is left to the C compiler, which may unroll it.
constexpr int64_t mostUnrolledTurns = 64;

/// Obstacles are thrown as mistakes.
class Lifter {
public:
  Lifter(const FileAnalysis &analysis, const Footprint &footprint)
      : analysis(analysis), program(analysis.program), footprint(footprint),
        construct(*footprint.construct), directive(construct.as<frontend::Loop>()),
        nest(directive ? &program.nests.at(construct.at()) : nullptr),
        outermost(directive ? cast<ForStmt>(construct.body) : nullptr) {}

  Kernel run() {
    checkEffects();
    checkMappings();
    if (directive)
      checkDirective();
    checkPragmas();
    findAccumulators();
    kernel.accumulates = kernel.runsAtOnce = !accumulators.empty();
    kernel.isThreaded = runsInThreads(program, construct);
    if (kernel.accumulates && !directive)
      reject(construct.at(), "the task's result is needed as soon as it ends");
    // Threads would combine its results in another order.
    const bool runsWhole = kernel.accumulates && hasLoopPragmas;
    size_t depth = 0;
    for (const ForStmt *loop = runsWhole ? nullptr : outermost; loop;
         loop = kernel.accumulates ? nullptr : innerLoopOf(analysis, footprint, loop))
      addLoop(loop, depth++);
    kernel.leadsWithFirstAxis = !kernel.loops.empty() && kernel.loops[0].shape.loop == outermost &&
                                kernel.loops[0].axis == 0 && !kernel.loops[0].shape.countsDown;
    describeAccesses();
    findOutline();
    describeOtherReads();
    return std::move(kernel);
  }

private:
  void checkEffects() const {
    if (footprint.directive)
      reject(program.begin(footprint.directive), "it holds another directive");
    if (footprint.irregularity)
      reject(program.begin(footprint.irregularity), "it holds a jump, or code of unknown effect");
    if (const auto jumps = program.index.jumpsBelow(construct.body); !directive && !jumps.empty())
      reject(program.begin(jumps.front()), "it holds a jump");
    if (!footprint.calls.empty())
      reject(program.begin(footprint.calls.front()), "the effects of this call are not known");
    for (const OtherAccess &other : footprint.others) {
      if (other.writes)
        reject(program.begin(other.expression),
               "this stores to memory that is not part of a global array");
      if (other.expression->getType().isVolatileQualified())
        reject(program.begin(other.expression), "this is volatile");
      // With an origin, the run tests it.
      if (other.origin.empty() &&
          (analysis.arraysOf(other).any() || analysis.pointers.mayLieInOtherFile(other.expression)))
        reject(program.begin(other.expression),
               "this may read a global array through a plain pointer");
    }
    for (const ArrayAccess &access : footprint.accesses)
      if (access.at->getType().isVolatileQualified())
        reject(program.begin(access.at), "this is volatile");
  }

  void checkMappings() const {
    const FunctionDecl *function = program.index.function(construct.marker);
    std::vector<const IndexSpace *> templates;
    for (const auto &[token, space] : construct.spaces)
      templates.push_back(space);
    for (const Use &use : usesIn(program, construct.tokens)) {
      templates.push_back(use.array->with);
      if (!spellAbove(program, function, use.array->element))
        reject(program.begin(use.name), "the type of its elements belongs to the function");
    }
    for (const IndexSpace *space : templates) {
      if (llvm::any_of(space->dimensions, std::mem_fn(&IndexSpace::Dimension::isCyclic)))
        reject(construct.at(), "the template is cyclic");
    }
    for (const auto &[token, operand] : construct.operands)
      if (!program.objectNames.contains(operand) &&
          (operand->HasSideEffects(program.context) ||
           !usesIn(program, program.rangeOf(operand)).empty() ||
           (directive && !llvm::all_of(analysis.effects.loads(operand), rootVariable))))
        reject(program.begin(operand), "this may not have the same value each time");
  }

  void checkDirective() const {
    if (directive->reshape && directive->reshape->kind != frontend::Reshape::Kind::Expand)
      reject(construct.at(), "it is a margin");
    for (const Level &level : nest->levels)
      if (hasOwnBreak(program, level.shape.loop))
        reject(program.begin(level.shape.loop), "a 'break' leaves this loop");
    for (const auto &[token, selection] : construct.selections)
      if (!variableOf(selection.base) || !analysis.effects.isPrivate(variableOf(selection.base)) ||
          selection.rank > 0)
        reject(program.begin(selection.base), "this reduction variable is no local scalar");
    for (const frontend::Reduced &item : directive->reductions)
      if (!item.locations.empty())
        reject(construct.at(), "the reduction has locations");
  }

  void checkPragmas() {
    tokens = {outermost ? std::min(construct.at(), startOfLoopPragmas(program, outermost))
                        : program.begin(construct.body),
              program.lastPrintedToken(construct.tokens) + 1};
    bool isOutside = analysis.calls.mayRunInThreads(construct.marker), hasTeam = false;
    for (const Pragma *pragma : program.tokens.pragmasAbove(program.begin(construct.body)))
      isOutside |= OpenMPPragma::read(program, *pragma) &&
                   !(outermost && OpenMPPragma::read(program, *pragma)->governsLoop());
    for (auto entry = program.tokens.pragmas.lower_bound(tokens.begin);
         entry != program.tokens.pragmas.end() && entry->first < tokens.end; ++entry) {
      const std::vector<std::string> &words = entry->second.words;
      const std::optional<OpenMPPragma> openMP = OpenMPPragma::read(program, entry->second);
      hasTeam |= openMP && openMP->has("parallel");
      isOutside |= openMP && !hasTeam && words.size() > 1 && words[1] != "simd";
      hasLoopPragmas |= openMP.has_value();
      if (!entry->second.isXmp &&
          (((program.openMP || program.openMPSimd) && llvm::is_contained(words, "simd") &&
            llvm::is_contained(words, "reduction")) ||
           llvm::is_contained(words, "vectorize")))
        reject(entry->first, "the width of its vectors may decide its result");
    }
    if (isOutside)
      reject(construct.at(), "it may be in a parallel region");
  }

  void findAccumulators() {
    for (const VarDecl *variable : footprint.outerStores)
      if (!analysis.isScratch(construct, variable))
        accumulators.push_back(variable);
    for (const auto &[token, selection] : construct.selections)
      if (!llvm::is_contained(accumulators, variableOf(selection.base)))
        accumulators.push_back(variableOf(selection.base));
  }

  std::vector<const ForStmt *> boxedLoops() const {
    std::vector<const ForStmt *> loops;
    for (const Kernel::Loop &loop : kernel.loops)
      loops.push_back(loop.shape.loop);
    return loops;
  }

  /// Elements that are numbers cannot be members of a struct.
  bool isUnchanged(const Expr *lvalue) const {
    const auto writesStructs = [](const ArrayAccess &access) {
      return access.writes && access.array().element->isRecordType();
    };
    return rootVariable(lvalue) ||
           (isa<MemberExpr>(lvalue) && llvm::none_of(footprint.accesses, writesStructs)) ||
           (!analysis.pointers.mayChange(lvalue, construct.body) &&
            analysis.pointers.arraysUnder(lvalue).none());
  }

  void findOutline() {
    OutlineRequest request{construct.body,
                           tokens,
                           accumulators,
                           {},
                           boxedLoops(),
                           [this](const Expr *lvalue) { return isUnchanged(lvalue); },
                           [](const VarDecl *) { return false; },
                           {}};
    for (const VarDecl *variable : footprint.outerStores)
      if (!llvm::is_contained(accumulators, variable))
        request.scratch.push_back(variable);
    for (SymbolId id = 0; id < footprint.symbols.count(); id++)
      if (footprint.symbols[id].kind == Symbol::Kind::Invariant)
        addIdentifiers(footprint.symbols[id].text, request.otherNames);
    for (const auto &[token, operand] : construct.operands)
      for (const Stmt *node : program.index.below(operand))
        if (const auto *name = dyn_cast<DeclRefExpr>(node);
            name && directive &&
            name->getDecl()->getLocation() != program.tokens[construct.at()].getLocation())
          request.otherNames.insert(name->getDecl()->getName());
    std::variant<Outline, Obstacle> outline = outlineOf(program, analysis.effects, request);
    if (const auto *obstacle = std::get_if<Obstacle>(&outline))
      reject(obstacle->token, "{0}", obstacle->reason);
    kernel.outline = std::move(std::get<Outline>(outline));
  }

  void readVariable(const VarDecl *variable) {
    if (variable->getType().isConstant(program.context) ||
        llvm::is_contained(kernel.variablesRead, variable))
      return;
    const ValueDecl *visible = lookUp(program, construct.marker, variable->getName());
    if (visible && visible->getCanonicalDecl() == variable &&
        !visible->getType()->isIncompleteType())
      kernel.variablesRead.push_back(variable);
    else
      kernel.pointersRead.insert("0");
  }

  void describeOtherReads() {
    const Outline &outline = kernel.outline;
    for (const OtherAccess &other : footprint.others) {
      const Expr *lvalue = other.expression;
      const TokenIndex at = program.begin(lvalue);
      const VarDecl *variable = rootVariable(lvalue);
      const auto holds = [&](const Expr *load) { return program.rangeOf(load).contains(at); };
      const auto isCopy = [&](const Capture &capture) {
        return capture.variable == variable && capture.kind != Capture::Kind::Reference;
      };
      if (isInHeader(program, lvalue, boxedLoops()) || llvm::any_of(outline.hoistedLoads, holds)) {
        if (!variable && !isUnchanged(lvalue))
          reject(at, "the nest may change this");
        if (!other.origin.empty())
          kernel.pointersReadAbove.insert(other.origin);
      } else if (!variable) {
        kernel.pointersRead.insert(other.origin.empty() ? "0" : other.origin);
      } else if (!tokens.contains(at) || llvm::none_of(outline.captures, isCopy)) {
        readVariable(variable);
      }
    }
    // A helper reads an aligned pointer when it runs, and the program may have swapped it by then.
    for (const ArrayAccess &access : footprint.accesses)
      if (const VarDecl *pointer = rootVariable(access.use->name);
          !tokens.contains(program.begin(access.use->name)) && pointer &&
          pointer->hasGlobalStorage() && !access.use->array->isArrayObject())
        readVariable(pointer);
      else if (!tokens.contains(program.begin(access.use->name)) &&
               isa<MemberExpr>(access.use->name))
        kernel.pointersRead.insert("0");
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

  /// A short loop is cut only where an exchange makes that necessary.
  bool isWorthCutting(const LoopShape &shape, unsigned axis) const {
    const auto hasShadowAlong = [&](const ArrayAccess &access) {
      return llvm::any_of(llvm::enumerate(access.array().dimensions), [&](const auto &entry) {
        return axisOf(access.array(), entry.index()) == axis &&
               (entry.value().below != 0 || entry.value().above != 0);
      });
    };
    return axis == 0 || !hasAtMostTurns(program, shape, mostUnrolledTurns) ||
           llvm::any_of(footprint.accesses, hasShadowAlong);
  }

  void addLoop(const ForStmt *loop, size_t depth) {
    const LoopShape *shape = analysis.effects.countedShape(loop);
    const auto counter = footprint.counters.find(loop);
    if (!shape || counter == footprint.counters.end() || hasOwnBreak(program, loop) ||
        !constantStep(program, *shape) || !hasFixedRange(program, footprint, *shape) ||
        llvm::is_contained(accumulators, shape->variable))
      return;
    // The bounds are evaluated above the nest, if the loops around this one are known not to be
    // empty there.
    const bool mayFail = loop != outermost && rangeMayTrap(analysis, *shape);
    const std::vector<Kernel::Loop> &cut = kernel.loops;
    if (mayFail && cut.size() != depth)
      return;
    const std::optional<unsigned> axis = axisAlong(counter->second);
    if (!axis || counters.count(*axis) != 0 || !isWorthCutting(*shape, *axis))
      return;
    const auto level =
        llvm::find_if(nest->levels, [&](const Level &l) { return l.shape.loop == loop; });
    kernel.loops.push_back(
        {*shape, level == nest->levels.end() ? nullptr : &*level, *axis, mayFail});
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
      Kernel::Access &described = kernel.accesses.emplace_back();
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
  const frontend::Loop *directive; // these three are null for a task
  const Nest *nest;
  const ForStmt *outermost;
  TokenRange tokens;
  bool hasLoopPragmas = false;
  Kernel kernel;
  std::vector<const VarDecl *> accumulators; // they carry values through the whole nest
  std::map<unsigned, Affine> counters;       // by axis
};

} // namespace

std::variant<Kernel, Obstacle> kernelOf(const FileAnalysis &analysis, const Footprint &footprint) {
  try {
    return Lifter(analysis, footprint).run();
  } catch (const Mistake &mistake) {
    return Obstacle{mistake.token, mistake.message};
  }
}

} // namespace penumbra
