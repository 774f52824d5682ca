#include "translator/serial/Lifting.h"

#include "translator/analysis/Calls.h"
#include "translator/analysis/Definitions.h"
#include "translator/check/ElementTypes.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/check/Selections.h"
#include "translator/check/Updates.h"
#include "translator/kernels/Outline.h"
#include "translator/serial/InnerLoops.h"
#include "translator/serial/Library.h"

namespace penumbra {
namespace {

using namespace clang;
using Kind = Scalar::Kind;

constexpr size_t mostBoxedLoops = 3;
/// Two short loops may still be a small grid, unless the outer one is as short as this.
constexpr int64_t fewRows = 4;

/// Obstacles are thrown as mistakes.
class NestLifter {
public:
  NestLifter(const Program &program, const Effects &effects, Sums sums, Slices &slices,
             Liveness &liveness, const Stmt *statement)
      : program(program), effects(effects), sums(sums), slices(slices), liveness(liveness),
        outermost(dyn_cast<ForStmt>(statement)) {
    nest.statement = statement;
    tokens = {outermost ? startOfLoopPragmas(program, outermost) : program.begin(statement),
              program.statementRange(statement).end};
  }

  SerialNest run() {
    checkErrorStates();
    if (outermost) {
      checkJumps();
      readPragmas();
      nest.scalars = scalarsOf(program, effects, outermost, [&](const VarDecl *variable) {
        return !privateNames.contains(variable->getName()) &&
               liveness.isLiveAfter(outermost, variable);
      });
      findBoxedLoops();
      checkScalars();
    }
    findOutline();
    if (!llvm::any_of(nest.scalars,
                      [](const Scalar &scalar) { return scalar.kind == Kind::Running; }) &&
        !collapses)
      nest.independentLoops = loopsToTakeAsIndependent(program, effects, nest.statement);
    if (outermost && !collapses && !isUnderDirective(program, nest.loops.back().loop))
      nest.edgeCases = edgeCasesOf(program, effects, nest.outline, nest.loops.back());
    SliceRequest request{&nest.outline, nest.loops, nest.independentLoops, {}, {}};
    for (const Scalar &scalar : nest.scalars) {
      if (scalar.kind == Kind::Running)
        request.running.push_back(scalar.variable);
      if (!scalar.variable)
        request.promoted.insert(scalar.mentions.begin(), scalar.mentions.end());
    }
    nest.slice = slices.ofNest(request);
    if (outermost && nest.slice.ignoresOutermostLoop)
      reject(tokens.begin, "its iterations may all write the same elements");
    return std::move(nest);
  }

private:
  void checkJumps() const {
    for (const Stmt *jump : program.index.jumpsBelow(outermost))
      if (isa<ReturnStmt, GotoStmt>(jump) ||
          (isa<BreakStmt>(jump) && targetOf(program, cast<BreakStmt>(jump)) == outermost))
        reject(program.begin(jump), "this leaves the loop early");
  }

  void checkErrorStates() const {
    if (slices.file.looksAtMathErrors && program.index.contains<CallExpr>(nest.statement))
      reject(tokens.begin, "its file looks at 'errno', which its calls may set");
    if (slices.file.looksAtFloatingPointFlags)
      reject(tokens.begin, "its file looks at the floating-point flags, which it may set");
  }

  void readPragmas() {
    for (auto entry = program.tokens.pragmas.lower_bound(tokens.begin);
         entry != program.tokens.pragmas.end() && entry->first < tokens.end; ++entry) {
      const std::optional<OpenMPPragma> directive =
          OpenMPPragma::readEither(program, entry->second);
      if (!directive)
        continue;
      const bool isLoop = (directive->has("parallel") && directive->has("for")) ||
                          (directive->has("simd") && !directive->has("for"));
      for (const OpenMPPragma::Clause &clause : directive->clauses) {
        if (!isLoop || directive->isOpenACC() ||
            llvm::is_contained(
                {"target", "teams", "lastprivate", "linear", "ordered", "copyin", "taskloop"},
                clause.name))
          reject(entry->first, "only plain 'parallel for' and 'simd' directives are divided");
        for (const std::string &word : directive->arguments(clause))
          if (clause.name == "private" || clause.name == "reduction" ||
              clause.name == "firstprivate")
            (clause.name == "private"     ? privateNames
             : clause.name == "reduction" ? reducedNames
                                          : copiedNames)
                .insert(word);
      }
      nest.isThreaded = true;
      collapses |= directive->has("collapse");
    }
    for (const auto *names : {&reducedNames, &copiedNames})
      for (const auto &name : *names)
        if (const ValueDecl *variable = lookUp(program, outermost, name.getKey());
            variable && variable->getType()->isArrayType())
          reject(tokens.begin, "its threads have copies of the array '{0}'", name.getKey());
  }

  /// Whether it has one value throughout the nest, as far as variables tell. The run tests memory.
  bool isFixed(const Expr *part) const {
    const auto varies = [&](const DeclRefExpr *name) {
      const VarDecl *variable = variableOf(name);
      return variable && (program.tokens.holds(tokens, variable->getLocation()) ||
                          program.index.any<Expr>(outermost, [&](const Expr *store) {
                            return storeTarget(store) &&
                                   rootVariable(storeTarget(store)) == variable &&
                                   !holdsArray(variable->getType());
                          }));
    };
    const auto hasEffects = [&](const Expr *node) {
      return storeTarget(node) || isa<StmtExpr>(node) ||
             (isa<CallExpr>(node) && !isPureInNest(effects, cast<CallExpr>(node)));
    };
    return !program.index.any<Expr>(part, hasEffects) &&
           !program.index.any<DeclRefExpr>(part, varies);
  }

  /// Null unless its range can be worked out above the nest.
  const LoopShape *boxableShape(const ForStmt *loop) const {
    const LoopShape *shape = effects.countedShape(loop);
    const QualType type = shape ? shape->variable->getType() : QualType();
    const Constant step = shape ? constantStep(program, *shape) : std::nullopt;
    if (!step || !type->isIntegerType() || program.context.isPromotableIntegerType(type) ||
        type.isVolatileQualified() || !shape->bound->getType()->isIntegerType() ||
        (*step < 0) != shape->countsDown || *step == 0)
      return nullptr;
    const bool comparesUnsigned = cast<BinaryOperator>(loop->getCond()->IgnoreParens())
                                      ->getLHS()
                                      ->getType()
                                      ->isUnsignedIntegerType();
    return !(comparesUnsigned && shape->countsDown && (shape->includesBound || *step != -1)) &&
                   isFixed(shape->first) && isFixed(shape->bound) && !hasOwnBreak(program, loop) &&
                   !findStore(program, loop->getBody(), shape->variable)
               ? shape
               : nullptr;
  }

  /// The loop that ends the body, if what comes before it only sets variables for it.
  const ForStmt *innerLoopOf(const ForStmt *loop) const {
    const auto *block = dyn_cast<CompoundStmt>(loop->getBody());
    const auto *inner = dyn_cast_or_null<ForStmt>(block ? block->body_back() : loop->getBody());
    if (!inner)
      return nullptr;
    const auto isBefore = [&](const Stmt *node) {
      return program.begin(node) < program.begin(inner);
    };
    const auto isInTheWay = [&](const Stmt *node) {
      const Expr *target = storeTarget(node);
      const VarDecl *variable = target ? rootVariable(target) : nullptr;
      const auto isScratch = [&](const Scalar &scalar) {
        return scalar.variable == variable && scalar.kind == Kind::Scratch;
      };
      const bool isOwn =
          variable && tokens.contains(program.tokens.indexOf(variable->getLocation()));
      if (isBefore(node))
        return isa<ContinueStmt>(node) ||
               (isa<CallExpr>(node) && !isPureInNest(effects, cast<CallExpr>(node))) ||
               (target && (!variable || !(isOwn || llvm::any_of(nest.scalars, isScratch))));
      // A variable that outlives a turn of the inner loop must not carry anything through it.
      const auto isReduced = [&](const Scalar &scalar) {
        return scalar.variable == variable && scalar.isReduction();
      };
      const auto *unary = dyn_cast<UnaryOperator>(node);
      const auto *decay = dyn_cast<CastExpr>(node);
      if (!target && (unary ? unary->getOpcode() == UO_AddrOf
                            : decay && decay->getCastKind() == CK_ArrayToPointerDecay))
        if (const VarDecl *exposed =
                rootVariable(unary ? unary->getSubExpr() : decay->getSubExpr());
            exposed && exposed->hasLocalStorage() &&
            !exposed->getType().isConstant(program.context))
          return TokenRange{tokens.begin, program.begin(inner)}.contains(
              program.tokens.indexOf(exposed->getLocation()));
      return variable && variable != controlVariable(inner) && !holdsArray(variable->getType()) &&
             program.tokens.indexOf(variable->getLocation()) < program.begin(inner) &&
             llvm::none_of(nest.scalars, isReduced) && !isSetInEachTurn(program, inner, variable);
    };
    return llvm::any_of(program.index.below(loop->getBody()), isInTheWay) ? nullptr : inner;
  }

  void findBoxedLoops() {
    if (!boxableShape(outermost))
      reject(tokens.begin, "its number of iterations is not known when it starts");
    const bool hasRunning = llvm::any_of(
        nest.scalars, [](const Scalar &scalar) { return scalar.kind == Kind::Running; });
    for (const ForStmt *loop = outermost;
         loop && boxableShape(loop) && nest.loops.size() < mostBoxedLoops;
         loop = hasRunning ? nullptr : innerLoopOf(loop))
      nest.loops.push_back(*boxableShape(loop));
    const size_t kept =
        nest.loops.size() > 1 && !hasAtMostTurns(program, nest.loops.front(), fewRows) ? 1 : 0;
    while (nest.loops.size() > kept && hasAtMostTurns(program, nest.loops.back(), fewTurns))
      nest.loops.pop_back();
    if (nest.loops.empty())
      reject(tokens.begin, "it is short");
    for (const LoopShape &shape : nest.loops)
      nest.isCounterLive.push_back(!shape.declaresVariable && !nest.isThreaded &&
                                   liveness.isLiveAfter(outermost, shape.variable));
    // The ends of their ranges give their values, unless the body goes on to change them.
    for (const LoopShape &shape : nest.loops)
      for (Scalar &scalar : nest.scalars)
        if (scalar.variable == shape.variable &&
            llvm::all_of(scalar.stores, [&](const Expr *store) {
              return program.statementRange(shape.loop).contains(program.begin(store));
            }))
          scalar.kind = Kind::Scratch;
        else if (scalar.variable == shape.variable)
          reject(program.begin(shape.loop), "'{0}' counts this loop, and is set outside it too",
                 shape.variable->getName());
  }

  void checkScalars() const {
    for (const Scalar &scalar : nest.scalars) {
      const TokenIndex at = program.begin(scalar.stores.front());
      const std::string name = program.spell(scalar.mentions.front());
      const bool isFloatingSum = scalar.kind == Kind::Sum && scalar.type()->isFloatingType();
      if (nest.isThreaded && scalar.kind != Kind::Scratch &&
          (!scalar.isReduction() || !reducedNames.contains(name) || scalar.kind == Kind::Place))
        reject(at, "threads share '{0}'", name);
      if (isFloatingSum &&
          ((sums == Sums::Serial && nest.isThreaded) ||
           (sums == Sums::Exact &&
            StringRef(runtimeTypeName(program.context, scalar.type())).contains("LONG_DOUBLE"))))
        reject(at, "the terms of '{0}' cannot be added as -fxmp-sums asks", name);
    }
  }

  void findOutline() {
    OutlineRequest request{nest.statement,
                           tokens,
                           {},
                           {},
                           {},
                           {},
                           [&](const VarDecl *variable) {
                             return !variable->getType().isConstant(program.context) &&
                                    (variable->isFileVarDecl()
                                         ? holdsArray(variable->getType())
                                         : variable->getType()->isArrayType());
                           },
                           {}};
    for (const LoopShape &shape : nest.loops)
      request.boxedLoops.push_back(shape.loop);
    if (outermost && !nest.loops.front().declaresVariable)
      request.scratch.push_back(nest.loops.front().variable);
    for (const Scalar &scalar : nest.scalars)
      if (scalar.variable)
        (scalar.kind == Kind::Scratch ? request.scratch : request.results)
            .push_back(scalar.variable);
    for (const auto &name : privateNames)
      if (const auto *variable =
              dyn_cast_or_null<VarDecl>(lookUp(program, nest.statement, name.getKey()));
          variable && !llvm::is_contained(request.scratch, variable->getCanonicalDecl()))
        request.scratch.push_back(variable->getCanonicalDecl());
    // Loads that the nest's own stores may change are left where they are.
    request.isUnchanged = [&](const Expr *lvalue) {
      const auto isPromoted = [&](const Scalar &scalar) {
        return !scalar.variable && llvm::is_contained(scalar.mentions, lvalue);
      };
      const auto isStoredAlike = [&](const Expr *store) {
        return storeTarget(store) && !variableOf(storeTarget(store)) &&
               isa<MemberExpr>(lvalue) == isa<MemberExpr>(storeTarget(store)) &&
               program.context.hasSameUnqualifiedType(storeTarget(store)->getType(),
                                                      lvalue->getType());
      };
      return variableOf(lvalue) || (llvm::none_of(nest.scalars, isPromoted) &&
                                    !program.index.any<Expr>(nest.statement, isStoredAlike));
    };
    std::variant<Outline, Obstacle> outline = outlineOf(program, effects, request);
    if (const auto *obstacle = std::get_if<Obstacle>(&outline))
      reject(obstacle->token, "{0}", obstacle->reason);
    nest.outline = std::move(std::get<Outline>(outline));
    // A promoted lvalue is replaced as a whole.
    llvm::erase_if(nest.outline.hoistedLoads, [&](const Expr *load) {
      return llvm::any_of(nest.scalars, [&](const Scalar &scalar) {
        return !scalar.variable && llvm::any_of(scalar.mentions, [&](const Expr *mention) {
          return program.rangeOf(mention).contains(program.rangeOf(load));
        });
      });
    });
  }

  const Program &program;
  const Effects &effects;
  Sums sums;
  Slices &slices;
  Liveness &liveness;
  const ForStmt *outermost; // null for an assignment
  TokenRange tokens;
  SerialNest nest;
  bool collapses = false; // OpenMP then allows nothing between its loops
  llvm::StringSet<> privateNames, reducedNames, copiedNames; // by OpenMP's clauses
};

} // namespace

bool Liveness::isLiveAfter(const Stmt *nest, const VarDecl *variable) {
  const Stmt *body = program.index.function(nest)->getBody();
  if (!effects.isPrivate(variable) || program.index.contains<LabelStmt>(body))
    return true;
  if (seen.insert(body).second)
    for (const DeclRefExpr *read : readsBelow(program, body))
      reads[variableOf(read)].push_back(read);
  const TokenRange tokens = program.statementRange(nest);
  return llvm::any_of(reads[variable], [&](const Expr *read) {
    return !tokens.contains(program.begin(read)) &&
           !isSetBefore(program, read, {0, program.tokens.size()}, tokens);
  });
}

SerialNest liftNest(const Program &program, const Effects &effects, Sums sums, Slices &slices,
                    Liveness &liveness, const Stmt *statement) {
  return NestLifter(program, effects, sums, slices, liveness, statement).run();
}

} // namespace penumbra
