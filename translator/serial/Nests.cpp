#include "translator/serial/Nests.h"

#include "translator/analysis/Calls.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/check/Selections.h"
#include "translator/check/Updates.h"
#include "translator/serial/Library.h"
#include "translator/serial/Lifting.h"

#include "clang/Basic/SourceManager.h"

namespace penumbra {
namespace {

using namespace clang;

class NestFinder {
public:
  NestFinder(const Program &program, const Effects &effects, Sums sums, Slices &slices)
      : program(program), effects(effects), sums(sums), slices(slices), liveness(program, effects) {
  }

  SerialNests run() {
    for (const FunctionDecl *function : effects.calls().defined())
      if (!program.context.getSourceManager().isInSystemHeader(function->getLocation()))
        search(function->getBody());
    return std::move(found);
  }

private:
  bool touchesArrays(const Stmt *root) const {
    return program.index.any<Expr>(root, [&](const Expr *node) {
      const auto *call = dyn_cast<CallExpr>(node);
      return (node->isLValue() && (isa<ArraySubscriptExpr>(node) || rootPointer(node))) ||
             (call && !isPureInNest(effects, call));
    });
  }

  /// Such as `u[source] += pulse`, between the nests of a time step.
  bool isPointUpdate(const Stmt *node) const {
    const Expr *target = isa<BinaryOperator>(node) ? storeTarget(node) : nullptr;
    const auto isOverElements = [&](const Stmt *loop) {
      return isa<ForStmt, WhileStmt, DoStmt>(loop) &&
             !program.index.contains<ForStmt>(*std::next(loop->child_begin(), isa<ForStmt>(loop) ? 4
                                                                              : isa<WhileStmt>(loop)
                                                                                  ? 1
                                                                                  : 0)) &&
             !program.index.any<CallExpr>(
                 loop, [&](const CallExpr *call) { return !isOfCLibrary(program, call); });
    };
    if (!target || !isa<ArraySubscriptExpr>(target) || !target->getType()->isFloatingType() ||
        !isStatement(program, cast<Expr>(node)) ||
        program.index.any<Expr>(
            node, [&](const Expr *part) { return part != node && storeTarget(part); }) ||
        (rootVariable(target) && rootVariable(target)->hasLocalStorage()))
      return false;
    int loops = 0;
    for (const Stmt *outer = node; (outer = program.index.parent(outer));
         loops += isa<ForStmt, WhileStmt, DoStmt>(outer) ? 1 : 0)
      if (isOverElements(outer))
        return false;
    const Stmt *body = program.index.function(node)->getBody();
    return loops > 0 ? hasNestOrCallBeside(node)
                     : !program.index.function(node)->isMain() &&
                           llvm::count_if(program.index.below(body), storeTarget) <= 4;
  }

  bool hasNestOrCallBeside(const Stmt *node) const {
    while (!isa<ForStmt, WhileStmt, DoStmt>(node = program.index.parent(node))) {
    }
    return (!found.nests.empty() &&
            program.statementRange(node).contains(found.nests.back().outline.tokens)) ||
           program.index.any<CallExpr>(node, [&](const CallExpr *call) {
             const FunctionDecl *callee = effects.definitionOf(call);
             return callee ? program.index.contains<ForStmt>(callee->getBody()) ||
                                 !effects.calls().calledFrom(callee->getBody()).empty()
                           : isOfOtherFile(program, call);
           });
  }

  /// Whether a long loop below stores to memory or sums, in this function or in one that it calls.
  bool hasLongLoop(const Stmt *root, bool countsSums, int depth = 0) const {
    constexpr int mostDepth = 8;
    const auto isLong = [&](const ForStmt *loop) {
      const auto works = [&](const Expr *node) {
        const Expr *target = storeTarget(node);
        return isa<CallExpr>(node) ? !isPureInNest(effects, cast<CallExpr>(node))
                                   : target && (countsSums || !variableOf(target));
      };
      return isLongLoop(program, effects, loop) && program.index.any<Expr>(loop->getBody(), works);
    };
    return program.index.any<ForStmt>(root, isLong) ||
           program.index.any<CallExpr>(root, [&](const CallExpr *call) {
             const FunctionDecl *callee = effects.definitionOf(call);
             return callee ? depth < mostDepth &&
                                 hasLongLoop(callee->getBody(), /*countsSums=*/true, depth + 1)
                           : isOfOtherFile(program, call);
           });
  }

  bool hasInnerNests(const SerialNest &nest) const {
    if (nest.loops.empty())
      return hasLongLoop(nest.statement, /*countsSums=*/true);
    const Stmt *body = nest.loops.back().loop->getBody();
    const auto holdsLoop = [&](const ForStmt *loop) {
      return program.index.contains<ForStmt>(loop->getBody());
    };
    return hasLongLoop(body, /*countsSums=*/nest.loops.size() == 1 &&
                                 program.index.any<ForStmt>(body, holdsLoop));
  }

  void search(const Stmt *node) {
    if (!node)
      return;
    const bool isLoop = isa<ForStmt>(node) && touchesArrays(node);
    const bool isUnderOwnDirective =
        isa<ForStmt>(node) &&
        llvm::all_of(program.tokens.pragmasAbove(program.begin(node)), [&](const Pragma *pragma) {
          return !OpenMPPragma::readEither(program, *pragma) ||
                 pragma->tokens.begin >= startOfLoopPragmas(program, cast<ForStmt>(node));
        });
    std::optional<Mistake> obstacle;
    if (isUnderDirective(program, node) && !isUnderOwnDirective)
      obstacle = Mistake{program.begin(node),
                         "it is a region of threads; only 'parallel for' loops are divided"};
    else if (isa<WhileStmt>(node) && touchesArrays(node))
      obstacle = Mistake{program.begin(node), "it is no 'for' loop"};
    else if (isLoop || (isa<Expr>(node) && isPointUpdate(node)))
      try {
        SerialNest nest = liftNest(program, effects, sums, slices, liveness, node);
        nest.hasInnerNests = hasInnerNests(nest);
        if (nest.hasInnerNests && nest.isThreaded && !isUnderDirective(program, node))
          reject(program.begin(node), "the loops in it have threads");
        nest.hasInnerNests &= !nest.isThreaded;
        const SerialNest &kept = found.nests.emplace_back(std::move(nest));
        announce(kept);
        return search(kept.hasInnerNests && isLoop ? kept.loops.back().loop->getBody() : nullptr);
      } catch (const Mistake &mistake) {
        obstacle = mistake;
      }
    const size_t known = found.nests.size();
    const std::set<Remark> remarks = obstacle ? found.remarks : std::set<Remark>();
    if (!isa<Expr, DeclStmt>(node) && !isUnderDirective(program, node))
      for (const Stmt *child : node->children())
        if (child && (!isa<Expr>(child) || isStatement(program, cast<Expr>(child))))
          search(child);
    if (!obstacle || !(isLoop || isa<WhileStmt>(node) ||
                       (isa<CompoundStmt>(node) && program.index.contains<ForStmt>(node))))
      return;
    if (found.nests.size() == known)
      found.remarks = remarks;
    const std::string where = program.lineOf(obstacle->token) == program.lineOf(program.begin(node))
                                  ? ""
                                  : formatted(" (line {0})", program.lineOf(obstacle->token));
    found.remarks.insert(
        {program.begin(node), formatted("every rank runs {0} this loop: {1}{2}",
                                        found.nests.size() == known ? "all of" : "each turn of",
                                        obstacle->message, where)});
  }

  void announce(const SerialNest &nest) {
    std::string loops, scalars;
    for (const LoopShape &shape : nest.loops)
      loops += formatted("{0}'{1}'", loops.empty() ? "" : " or ", shape.variable->getName());
    for (const Scalar &scalar : nest.scalars)
      if (scalar.isReduction())
        scalars += formatted("{0}'{1}'", scalars.empty() ? "; it reduces " : ", ",
                             program.spell(scalar.mentions.front()));
    if (!nest.loops.empty())
      found.remarks.insert(
          {program.begin(nest.statement),
           formatted("this nest can be divided along {0}, as far as its pointers allow{1}", loops,
                     scalars)});
  }

  const Program &program;
  const Effects &effects;
  Sums sums;
  Slices &slices;
  Liveness liveness;
  SerialNests found;
};

} // namespace

SerialNests findNests(const Program &program, const Effects &effects, Sums sums, Slices &slices) {
  return NestFinder(program, effects, sums, slices).run();
}

bool isUnderDirective(const Program &program, const Stmt *statement) {
  const auto *expression = dyn_cast<Expr>(statement);
  if (isa<DeclStmt>(statement) || (expression && !isStatement(program, expression)))
    return false;
  return llvm::any_of(
      program.tokens.pragmasAbove(program.begin(statement)), [&](const Pragma *pragma) {
        const std::optional<OpenMPPragma> directive = OpenMPPragma::readEither(program, *pragma);
        return directive && pragma->words.size() > 1 &&
               !llvm::is_contained({"barrier", "flush", "taskwait", "taskyield", "threadprivate",
                                    "declare", "end", "cancel", "cancellation"},
                                   StringRef(pragma->words[1]));
      });
}

} // namespace penumbra
