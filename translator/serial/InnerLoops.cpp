#include "translator/serial/InnerLoops.h"

#include "translator/check/LoopShape.h"
#include "translator/check/Selections.h"
#include "translator/serial/Library.h"
#include "translator/serial/Nests.h"

#include "llvm/ADT/StringSet.h"

namespace penumbra {
namespace {

using namespace clang;

/// gcc tests up to ten pairs itself.
constexpr size_t mostPairsLeftToCompiler = 8;

bool isDeclaredIn(const Program &program, const Stmt *statement, const VarDecl *variable) {
  return program.tokens.holds(program.statementRange(statement), variable->getLocation());
}

/// Whether turns could share memory that the runtime does not see, such as a callee's own array.
bool hasHiddenMemory(const Program &program, const Effects &effects, const Stmt *root,
                     int depth = 0) {
  constexpr int mostDepth = 8;
  return program.index.any<Expr>(root, [&](const Expr *node) {
    if (const auto *call = dyn_cast<CallExpr>(node)) {
      const FunctionDecl *callee = effects.definitionOf(call);
      return callee ? depth == mostDepth ||
                          hasHiddenMemory(program, effects, callee->getBody(), depth + 1)
                    : !isPureInNest(effects, call);
    }
    const Expr *target = storeTarget(node);
    const VarDecl *named = isa<DeclRefExpr>(node) ? variableOf(node) : nullptr;
    return isa<CompoundLiteralExpr>(node) || (depth > 0 && target && !rootVariable(target)) ||
           (named && named->hasLocalStorage() && isDeclaredIn(program, root, named) &&
            (holdsArray(named->getType()) || effects.isAddressTaken(named))) ||
           (target && rootVariable(target) && !holdsArray(rootVariable(target)->getType()) &&
            effects.isAddressTaken(rootVariable(target)));
  });
}

/// `g->u` of `g->u[j][i].x`; null if it has no subscript.
const Expr *arrayOf(const Expr *lvalue) {
  const Expr *array = nullptr;
  for (const Expr *part = lvalue->IgnoreParenImpCasts();; part = part->IgnoreParenImpCasts())
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(part))
      array = part = element->getBase();
    else if (const auto *member = dyn_cast<MemberExpr>(part);
             member && !array && !member->isArrow())
      part = member->getBase();
    else
      return array;
}

bool looksIndependent(const Program &program, const Stmt *nest, const LoopShape &shape) {
  llvm::StringMap<llvm::StringSet<>> elementsByArray;
  llvm::StringSet<> written;
  for (const Stmt *node : program.index.below(shape.loop->getBody())) {
    const auto *load = dyn_cast<CastExpr>(node);
    const Expr *target = storeTarget(node);
    const Expr *lvalue =
        load && load->getCastKind() == CK_LValueToRValue ? load->getSubExpr() : target;
    if (!lvalue || variableOf(lvalue) || lvalue->getType()->isPointerType())
      continue;
    const Expr *array = arrayOf(lvalue);
    const auto isCounter = [&](const DeclRefExpr *name) {
      return variableOf(name) == shape.variable ||
             (variableOf(name) && isDeclaredIn(program, shape.loop, variableOf(name)));
    };
    if (target && (!array || !program.index.any<DeclRefExpr>(target, isCounter) ||
                   target->HasSideEffects(program.context) ||
                   (rootVariable(target) && isDeclaredIn(program, nest, rootVariable(target)))))
      return false;
    if (array)
      elementsByArray[program.spell(array)].insert(program.spell(lvalue->IgnoreParens()));
    if (target)
      written.insert(program.spell(array));
  }
  size_t elements = 0;
  for (const auto &[array, spellings] : elementsByArray) {
    if (written.contains(array) && spellings.size() > 1)
      return false;
    elements += spellings.size();
  }
  return !written.empty() && written.size() * (elements - 1) > mostPairsLeftToCompiler;
}

class EdgeFinder {
public:
  EdgeFinder(const Program &program, const Outline &outline, const LoopShape &shape)
      : program(program), outline(outline), shape(shape) {}

  EdgeCases run() {
    search(shape.loop->getBody());
    return std::move(found);
  }

private:
  void search(const Stmt *node) {
    if (!node || isa<UnaryExprOrTypeTraitExpr>(node))
      return;
    if (isa<BinaryOperator, ConditionalOperator>(node)) {
      const EdgeCases before = found;
      if (isTest(cast<Expr>(node)) || followsCounter(cast<Expr>(node)))
        return;
      found = before;
    }
    for (const Stmt *child : node->children())
      search(child);
  }

  /// And safe to evaluate above the loop.
  bool isInvariant(const Expr *expression) const {
    expression = expression->IgnoreParenImpCasts();
    if (!expression->getType()->isIntegerType())
      return false;
    if (program.constant(expression) || llvm::is_contained(outline.hoistedLoads, expression))
      return true;
    if (const auto *binary = dyn_cast<BinaryOperator>(expression))
      return (binary->isAdditiveOp() || binary->getOpcode() == BO_Mul) &&
             isInvariant(binary->getLHS()) && isInvariant(binary->getRHS());
    const VarDecl *variable = rootVariable(expression);
    return variable && variable != shape.variable && !holdsArray(variable->getType()) &&
           !isDeclaredIn(program, shape.loop, variable) &&
           !program.index.any<Expr>(outline.body, [&](const Expr *node) {
             const auto *unary = dyn_cast<UnaryOperator>(node);
             return (unary && unary->getOpcode() == UO_AddrOf &&
                     rootVariable(unary->getSubExpr()) == variable) ||
                    (storeTarget(node) && rootVariable(storeTarget(node)) == variable &&
                     program.statementRange(shape.loop).contains(program.begin(node)));
           });
  }

  bool isTest(const Expr *expression) {
    const auto *test = dyn_cast<BinaryOperator>(expression->IgnoreParenImpCasts());
    if (!test || !test->isComparisonOp() || !test->getLHS()->getType()->isIntegerType())
      return false;
    const Expr *moving = isInvariant(test->getLHS()) ? test->getRHS() : test->getLHS();
    // An unsigned sum may wrap round, and so pass the other side twice.
    const auto isUnsigned = [](const Expr *part) {
      return part->getType()->isUnsignedIntegerType();
    };
    const bool isBare = variableOf(moving) && isUnsigned(moving->IgnoreParenImpCasts());
    if (!isInvariant(moving == test->getLHS() ? test->getRHS() : test->getLHS()) ||
        (!isBare && program.index.any<Expr>(moving, isUnsigned)) || !followsCounter(moving))
      return false;
    found.tests.push_back(test);
    return true;
  }

  /// Whether it is the counter plus a constant, if the cases that this adds hold.
  bool followsCounter(const Expr *expression) {
    expression = expression->IgnoreParenImpCasts();
    if (!expression->getType()->isIntegerType() || expression->getType()->isEnumeralType())
      return false;
    if (const auto *choice = dyn_cast<ConditionalOperator>(expression)) {
      const Expr *yes = choice->getTrueExpr(), *no = choice->getFalseExpr();
      if (!isTest(choice->getCond()) || (isInvariant(yes) && isInvariant(no)) ||
          !(isInvariant(yes) || followsCounter(yes)) || !(isInvariant(no) || followsCounter(no)))
        return false;
      found.wraps.push_back(choice);
      return true;
    }
    const auto *binary = dyn_cast<BinaryOperator>(expression);
    if (!binary)
      return variableOf(expression) == shape.variable;
    if (binary->getOpcode() == BO_Add && isInvariant(binary->getLHS()))
      return followsCounter(binary->getRHS());
    const bool isRemainder = binary->getOpcode() == BO_Rem;
    constexpr int64_t mostColours = 8;
    if (!(binary->isAdditiveOp() || isRemainder) || !isInvariant(binary->getRHS()) ||
        (isRemainder && program.constant(binary->getRHS()).value_or(INT64_MAX) <= mostColours) ||
        !followsCounter(binary->getLHS()))
      return false;
    if (isRemainder) {
      found.wraps.push_back(binary);
      found.divisors.push_back(binary->getRHS());
    }
    return true;
  }

  const Program &program;
  const Outline &outline;
  const LoopShape &shape;
  EdgeCases found;
};

} // namespace

bool isLongLoop(const Program &program, const Effects &effects, const ForStmt *loop) {
  const LoopShape *shape = effects.countedShape(loop);
  return shape && !hasAtMostTurns(program, *shape, fewTurns);
}

std::vector<const ForStmt *> loopsToTakeAsIndependent(const Program &program,
                                                      const Effects &effects, const Stmt *nest) {
  const auto isLong = [&](const ForStmt *loop) { return isLongLoop(program, effects, loop); };
  std::vector<const ForStmt *> loops;
  for (const Stmt *node : program.index.below(nest))
    if (const auto *loop = dyn_cast<ForStmt>(node);
        loop && isLong(loop) && !isUnderDirective(program, loop) &&
        !program.index.any<ForStmt>(loop->getBody(), isLong) &&
        !program.index.contains<WhileStmt, BreakStmt>(loop) &&
        !program.index.contains<ConditionalOperator, CallExpr>(loop->getCond()) &&
        !hasHiddenMemory(program, effects, loop->getBody()) &&
        looksIndependent(program, nest, *effects.countedShape(loop)))
      loops.push_back(loop);
  return loops;
}

EdgeCases edgeCasesOf(const Program &program, const Effects &effects, const Outline &outline,
                      const LoopShape &shape) {
  const auto isLong = [&](const ForStmt *loop) { return isLongLoop(program, effects, loop); };
  return program.index.any<ForStmt>(shape.loop->getBody(), isLong)
             ? EdgeCases()
             : EdgeFinder(program, outline, shape).run();
}

} // namespace penumbra
