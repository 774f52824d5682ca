#include "translator/optimize/Pipelines.h"

#include "translator/analysis/Dependences.h"
#include "translator/check/LoopExits.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/kernels/Cutting.h"

#include "llvm/ADT/MapVector.h"

namespace penumbra {
namespace {

using namespace clang;

/// A loop of at most so many turns, as over components, is cut only if no other can be.
constexpr int64_t mostTurnsOfShortLoop = 8;

class PipelineFinder {
public:
  PipelineFinder(const FileAnalysis &analysis, const StencilNeeds &stencil,
                 ArrayRef<UpdateInPlace> updates, AreSeparated areSeparated)
      : analysis(analysis), program(analysis.program), stencil(stencil),
        footprint(*stencil.footprint), construct(*footprint.construct),
        directive(*construct.as<frontend::Loop>()), nest(program.nests.at(construct.at())),
        updates(updates), areSeparated(areSeparated) {}

  std::optional<Pipeline> find() {
    checkDirective();
    checkEffects();
    findLoops();
    findConflicts();
    for (const ForStmt *loop : splitLoops)
      if (const std::optional<std::string> obstacle = whyNotTiled(loop))
        refuse(*obstacle);
    findSweptArrays();
    if (swept.empty())
      return std::nullopt;
    checkVariables();

    std::optional<std::string> firstObstacle;
    for (const ForStmt *loop : loopsToCut()) {
      Pipeline pipeline{*shapeIn(program, nest, loop), {}, {}, roundsByOrder()};
      const std::optional<std::string> obstacle = complete(pipeline);
      if (!obstacle)
        return pipeline;
      firstObstacle = firstObstacle.value_or(*obstacle);
    }
    refuse(firstObstacle.value_or(whyLoopsEnd.empty() ? "it has no second loop to cut into blocks"
                                                      : whyLoopsEnd));
  }

private:
  [[noreturn]] void refuse(const std::string &cause) const {
    const ArrayAccess &read = *updates.front().read->access;
    throw Mistake{program.begin(read.at),
                  formatted("this reads a neighbour's element of '{0}', which the same nest may "
                            "write, and the nest cannot run as a pipeline, since {1}; write to a "
                            "second array, or sweep red and black points in separate nests (over a "
                            "constant, even extent if that wraps)",
                            read.array().name(), cause),
                  "", std::pair(program.begin(updates.front().write->at), "the write is here")};
  }

  unsigned lineOf(const Stmt *node) const { return program.lineOf(program.begin(node)); }
  std::string describe(const ForStmt *loop) const {
    const VarDecl *variable = controlVariable(loop);
    return variable ? formatted("the loop over '{0}'", variable->getName())
                    : formatted("the loop at line {0}", lineOf(loop));
  }

  void checkDirective() {
    if (directive.reshape)
      refuse("its directive changes the blocks, as 'expand' and 'margin' do");
    if (analysis.calls.mayRunInThreads(construct.marker) || runsOnEveryThread(program, construct))
      refuse("it may be in a parallel region");
    for (const auto &[use, along] : llvm::zip_equal(nest.axes, nest.on->dimensions)) {
      if (along.isCyclic())
        refuse("its template is cyclic");
      if (use.role == Nest::Role::Varies)
        refuse("a subscript of its directive is not a loop's variable plus an offset");
    }
    for (const frontend::Reduced &item : directive.reductions) {
      if (!item.locations.empty())
        refuse("its reduction has locations");
      const Selection &selection = construct.selection(item.variable);
      const VarDecl *variable = variableOf(selection.base);
      if (!variable || !analysis.effects.isPrivate(variable) || selection.rank > 0)
        refuse(
            formatted("it reduces '{0}', which is no local scalar", program.spell(selection.base)));
      reduced.push_back(variable);
    }
  }

  void checkEffects() const {
    if (footprint.directive)
      refuse("it holds another directive");
    if (footprint.irregularity)
      refuse(formatted("line {0} has a jump, or code of unknown effect",
                       lineOf(footprint.irregularity)));
    if (!footprint.calls.empty())
      refuse(formatted("the effects of the call at line {0} are not known",
                       lineOf(footprint.calls.front())));
    for (const OtherAccess &other : footprint.others)
      if (other.writes || analysis.arraysOf(other).anyCommon(writtenArrays()))
        refuse(formatted(other.writes ? "it stores to '{0}', which is not part of a global array"
                                      : "'{0}' may be an element that it writes",
                         program.spell(other.expression)));
    if (llvm::any_of(stencil.needs, std::mem_fn(&Need::isScatter)))
      refuse("it adds to a shadow");
  }

  ArraySet writtenArrays() const {
    ArraySet written = analysis.pointers.none();
    for (const ArrayAccess &access : footprint.accesses)
      if (access.writes)
        written |= analysis.pointers.aliasesOf(access.array());
    return written;
  }

  /// Whether each access that may take part in a dependence lies in the loop.
  bool holdsAllUpdates(const ForStmt *loop) const {
    const ArraySet written = writtenArrays();
    const auto isWritten = [&](const ArrayAccess &access) {
      return written[analysis.pointers.numberOf(access.array())];
    };
    return llvm::count_if(footprint.accessesIn(loop), isWritten) ==
           llvm::count_if(footprint.accesses, isWritten);
  }

  void findLoops() {
    for (const auto *loop = cast<ForStmt>(construct.body); loop;) {
      if (!footprint.counters.contains(loop) || !shapeIn(program, nest, loop) ||
          hasOwnBreak(program, loop)) {
        whyLoopsEnd = formatted("the turns of {0} cannot be counted", describe(loop));
        break;
      }
      if (!holdsAllUpdates(loop)) {
        whyLoopsEnd = formatted("an array that it writes is also used outside {0}", describe(loop));
        break;
      }
      loops.push_back(loop);
      const ForStmt *inner = innerLoopOf(analysis, footprint, loop, reduced);
      if (!inner && program.index.contains<ForStmt>(loop->getBody()))
        whyLoopsEnd = formatted("no loop that holds all its work, and passes no variable from turn "
                                "to turn, ends the body of {0}",
                                describe(loop));
      loop = inner;
    }
    for (const Level &level : nest.levels) {
      if (!isSplit(nest, level))
        continue;
      if (!llvm::is_contained(loops, level.shape.loop))
        refuse(whyLoopsEnd);
      splitLoops.push_back(level.shape.loop);
    }
  }

  void findConflicts() {
    for (const ArrayAccess &write : footprint.accesses)
      for (const ArrayAccess &other : footprint.accesses) {
        if (!write.writes || !mayAlias(write, other) ||
            (!other.writes && areSeparated(write, other)))
          continue;
        if (!write.unproved.empty() || !other.unproved.empty())
          refuse(formatted("the pointer at line {0} may leave its row",
                           lineOf(write.unproved.empty() ? other.at : write.at)));
        if (mayDepend(footprint, write, other))
          conflicts.emplace_back(&write, &other);
      }
  }

  bool mayAlias(const ArrayAccess &a, const ArrayAccess &b) const {
    return analysis.pointers.aliasesOf(a.array())[analysis.pointers.numberOf(b.array())];
  }

  std::optional<std::string> whyNotTiled(const ForStmt *loop) const {
    for (auto carrier = loops.begin(); *carrier != loop; ++carrier)
      for (const auto &[write, other] : conflicts)
        if (mayDependBackwards(footprint, *write, *other, *carrier, loop) ||
            mayDependBackwards(footprint, *other, *write, *carrier, loop))
          return formatted("'{0}' may depend on '{1}' across {2} and against the order of {3}",
                           program.spell(other->at), program.spell(write->at), describe(*carrier),
                           describe(loop));
    return std::nullopt;
  }

  /// The cells of the read's halo that mirror earlier iterations.
  Halo earlierSidesOf(const Need &read) {
    const ArrayAccess &access = *read.access;
    Halo halo = read.halo;
    for (const auto &[d, sides] : llvm::enumerate(halo.dimensions)) {
      if (sides.isEmpty())
        continue;
      if (sides.below == Halo::all)
        refuse("that array has a full shadow");
      if (read.distances[d].period)
        refuse("that subscript wraps round");
      const std::optional<Anchor> anchor = anchorOf(footprint, access, d);
      const Level *level = anchor ? anchor->ownerIndex->level : nullptr;
      if (!level || !llvm::is_contained(splitLoops, level->shape.loop)) {
        sides = {}; // all iterations write one index of this dimension
        continue;
      }
      (level->shape.countsDown ? sides.below : sides.above) = 0;
      if (!sides.isEmpty())
        sweepLoops.insert(level->shape.loop);
    }
    return halo.normalised();
  }

  void findSweptArrays() {
    for (const auto &[write, read] : updates) {
      const Halo halo = earlierSidesOf(*read);
      if (halo.isEmpty())
        continue;
      const std::string name = program.spell(read->access->name->name);
      Swept &array = swept.try_emplace(name, Swept{fieldOf(*read->access), halo, {}}).first->second;
      array.halo = array.halo.united(halo).normalised();
      array.writes.push_back(write);
    }
  }

  /// Blocks change the order of a node's iterations, and so what they leave in a variable.
  void checkVariables() const {
    for (const VarDecl *variable : footprint.outerStores) {
      const auto controls = [&](const ForStmt *loop) { return controlVariable(loop) == variable; };
      if (llvm::is_contained(reduced, variable) || llvm::any_of(loops, controls))
        continue;
      if (carriesScalar(program, loops.front(), variable) ||
          analysis.isLiveAfter(construct, variable))
        refuse(formatted("the value of '{0}' outlasts an iteration, and no 'reduction' clause "
                         "names it",
                         variable->getName()));
    }
  }

  bool roundsByOrder() const {
    return llvm::any_of(directive.reductions, [&](const frontend::Reduced &item) {
      return construct.selection(item.variable).element->isFloatingType() &&
             item.kind != frontend::Operator::Max && item.kind != frontend::Operator::Min;
    });
  }

  /// The best first. All nodes can work at once on the blocks of a loop that is not divided. Blocks
  /// of the only loop that the sweep follows would let no node start sooner.
  std::vector<const ForStmt *> loopsToCut() const {
    std::vector<const ForStmt *> candidates = loops;
    if (sweepLoops.size() == 1)
      llvm::erase(candidates, *sweepLoops.begin());
    const auto drawbacks = [&](const ForStmt *loop) {
      const bool isDivided = llvm::is_contained(splitLoops, loop);
      const LoopShape *shape = analysis.effects.countedShape(loop);
      return std::tuple(shape && hasAtMostTurns(program, *shape, mostTurnsOfShortLoop), isDivided,
                        isDivided && loop == splitLoops.front(), program.begin(loop));
    };
    llvm::sort(candidates,
               [&](const ForStmt *a, const ForStmt *b) { return drawbacks(a) < drawbacks(b); });
    return candidates;
  }

  /// Fills in what follows from the loop that is cut. Returns why it cannot be cut, if so.
  std::optional<std::string> complete(Pipeline &pipeline) const {
    const ForStmt *loop = pipeline.cut.loop;
    const auto isFixed = [&](const LoopShape &shape) {
      return hasFixedRange(program, footprint, shape) && !shape.setsOtherVariables;
    };
    if (rangeMayTrap(analysis, pipeline.cut))
      for (auto outer = loops.begin(); *outer != loop; ++outer)
        pipeline.guards.push_back(*shapeIn(program, nest, *outer));
    if (!isFixed(pipeline.cut) || !llvm::all_of(pipeline.guards, isFixed))
      return formatted("the range of {0} is not known above the nest", describe(loop));
    if (std::optional<std::string> obstacle = whyNotTiled(loop))
      return obstacle;
    for (const auto &[name, array] : swept) {
      const std::optional<Pipeline::SweptArray> described = along(loop, array);
      if (!described)
        return formatted("no subscript of '{0}' follows {1} in each store", name, describe(loop));
      pipeline.arrays.push_back(*described);
    }
    return std::nullopt;
  }

  struct Swept {
    Field field;
    Halo halo;
    std::vector<const ArrayAccess *> writes;
  };

  std::optional<Pipeline::SweptArray> along(const ForStmt *loop, const Swept &array) const {
    for (unsigned d = 0; d < array.field.array->rank(); d++) {
      const auto offsetOf = [&](const ArrayAccess *write) {
        return write->indices[d] - Affine::of(footprint.counters.at(loop));
      };
      if (!llvm::all_of(array.writes, [&](auto *write) { return offsetOf(write).isConstant(); }))
        continue;
      const int64_t first = offsetOf(array.writes.front()).constant;
      Reach written{first, first};
      for (const ArrayAccess *write : array.writes)
        written = written.hull({offsetOf(write).constant, offsetOf(write).constant});
      return Pipeline::SweptArray{array.field, array.halo, d, written};
    }
    return std::nullopt;
  }

  const FileAnalysis &analysis;
  const Program &program;
  const StencilNeeds &stencil;
  const Footprint &footprint;
  const Construct &construct;
  const frontend::Loop &directive;
  const Nest &nest;
  const ArrayRef<UpdateInPlace> updates;
  const AreSeparated areSeparated;

  std::vector<const VarDecl *> reduced;
  std::vector<const ForStmt *> loops;      // that hold all the work, outermost first
  std::vector<const ForStmt *> splitLoops; // those that the nodes share out
  std::set<const ForStmt *> sweepLoops;    // those along which new values pass between nodes
  std::string whyLoopsEnd;                 // empty if the last is an innermost loop
  std::vector<std::pair<const ArrayAccess *, const ArrayAccess *>> conflicts; // the write first
  llvm::MapVector<std::string, Swept, std::map<std::string, unsigned>> swept; // by name
};

} // namespace

std::optional<Pipeline> pipelineOf(const FileAnalysis &analysis, const StencilNeeds &stencil,
                                   ArrayRef<UpdateInPlace> updates, AreSeparated areSeparated) {
  return PipelineFinder(analysis, stencil, updates, areSeparated).find();
}

} // namespace penumbra
