#include "translator/check/LoopShape.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace penumbra {
namespace {

using namespace clang;

const BinaryOperator *asBinary(const Stmt *node) {
  const auto *expression = dyn_cast_or_null<Expr>(node);
  return expression ? dyn_cast<BinaryOperator>(expression->IgnoreParenImpCasts()) : nullptr;
}

/// The variables that the loop's first clause sets, with their values.
llvm::SmallVector<std::pair<const VarDecl *, const Expr *>, 2> settings(const Stmt *clause) {
  llvm::SmallVector<std::pair<const VarDecl *, const Expr *>, 2> all;
  const BinaryOperator *binary = asBinary(clause);
  if (const auto *declarations = dyn_cast_or_null<DeclStmt>(clause)) {
    for (const Decl *declaration : declarations->decls())
      if (const auto *variable = dyn_cast<VarDecl>(declaration))
        all.emplace_back(variable, variable->getInit());
  } else if (binary && binary->isCommaOp()) {
    all = settings(binary->getLHS());
    all.append(settings(binary->getRHS()));
  } else if (binary && binary->getOpcode() == BO_Assign && variableOf(binary->getLHS())) {
    all.emplace_back(variableOf(binary->getLHS()), binary->getRHS());
  }
  return all;
}

bool stores(const Stmt *node, const VarDecl *variable) {
  const Expr *target = node ? storeTarget(node) : nullptr;
  return node && ((target && variableOf(target) == variable) ||
                  llvm::any_of(node->children(),
                               [&](const Stmt *child) { return stores(child, variable); }));
}

/// Reads a condition as `i OP bound + terms`.
class ConditionReader {
public:
  ConditionReader(const Program &program, LoopShape &shape) : program(program), shape(shape) {}

  bool read() {
    const Expr *condition = shape.loop->getCond();
    const BinaryOperator *test = asBinary(condition);
    if (!test || !test->isComparisonOp()) {
      shape.mustMeetBound = true;
      return condition && readSide(condition, false) && shape.terms.empty();
    }
    const bool isOnRight = !mentionsVariable(test->getLHS());
    shape.bound = (isOnRight ? test->getLHS() : test->getRHS())->IgnoreImpCasts();
    if (test->getOpcode() == BO_EQ ||
        !readSide(isOnRight ? test->getRHS() : test->getLHS(), false) || !hasSeenVariable)
      return false;
    if (shape.negatesBound)
      for (LoopShape::Term &term : shape.terms)
        term.isSubtracted = !term.isSubtracted;
    const BinaryOperatorKind kind = isOnRight != shape.negatesBound
                                        ? BinaryOperator::reverseComparisonOp(test->getOpcode())
                                        : test->getOpcode();
    shape.mustMeetBound = kind == BO_NE;
    shape.countsDown = kind == BO_GT || kind == BO_GE;
    shape.includesBound = kind == BO_LE || kind == BO_GE;
    isUnsigned = test->getLHS()->getType()->isUnsignedIntegerType();
    return shape.bound->getType()->isIntegerType() ||
           (shape.bound->getType()->isRealType() && shape.isCanonical() && kind != BO_NE);
  }

  bool isUnsigned = false; // the comparison

private:
  bool mentionsVariable(const Expr *expression) const {
    return program.index.any<DeclRefExpr>(
        expression, [&](const DeclRefExpr *name) { return variableOf(name) == shape.variable; });
  }

  /// The side that holds the variable, whose other terms move across.
  bool readSide(const Expr *side, bool isSubtracted) {
    side = side->IgnoreParenImpCasts();
    if (!side->getType()->isIntegerType())
      return false;
    if (!mentionsVariable(side)) {
      shape.terms.push_back({side, !isSubtracted});
      return true;
    }
    if (const auto *cast = dyn_cast<CStyleCastExpr>(side))
      return !program.context.isPromotableIntegerType(cast->getType()) &&
             readSide(cast->getSubExpr(), isSubtracted);
    if (const BinaryOperator *sum = asBinary(side))
      return sum->isAdditiveOp() && readSide(sum->getLHS(), isSubtracted) &&
             readSide(sum->getRHS(), isSubtracted != (sum->getOpcode() == BO_Sub));
    if (const auto *unary = dyn_cast<UnaryOperator>(side);
        unary && unary->isIncrementDecrementOp()) {
      shape.stepInCondition = unary;
      side = unary->getSubExpr();
    }
    shape.negatesBound = isSubtracted;
    return variableOf(side) == shape.variable && !std::exchange(hasSeenVariable, true);
  }

  const Program &program;
  LoopShape &shape;
  bool hasSeenVariable = false;
};

bool readIncrement(LoopShape &shape) {
  if (shape.stepInCondition && shape.loop->getInc())
    return false;
  const Expr *increment =
      shape.loop->getInc() ? shape.loop->getInc()->IgnoreParens() : shape.stepInCondition;
  const Expr *target = increment ? storeTarget(increment) : nullptr;
  if (!target || variableOf(target) != shape.variable)
    return false;
  if (const auto *unary = dyn_cast<UnaryOperator>(increment)) {
    shape.subtractsStep = unary->isDecrementOp();
    return true;
  }
  const BinaryOperator *change = asBinary(increment);
  if (change->getOpcode() == BO_Assign)
    change = asBinary(change->getRHS());
  const BinaryOperatorKind kind = change ? change->getOpcode() : BO_Comma;
  shape.subtractsStep = kind == BO_Sub || kind == BO_SubAssign;
  if (!shape.subtractsStep && kind != BO_Add && kind != BO_AddAssign)
    return false;
  if (variableOf(change->getLHS()) == shape.variable)
    shape.step = change->getRHS()->IgnoreImpCasts();
  else if (kind == BO_Add && variableOf(change->getRHS()) == shape.variable)
    shape.step = change->getLHS()->IgnoreImpCasts();
  return shape.step && shape.step->getType()->isIntegerType();
}

std::optional<Mistake> findVariation(const Program &program, const LoopShape &shape) {
  const Stmt *body = shape.loop->getBody();
  if (const Stmt *store = findStore(program, body, shape.variable))
    return Mistake{program.begin(store),
                   formatted("the body of a distributed loop assigns its variable '{0}'",
                             shape.variable->getName())};
  const auto parts = shape.parts();
  for (const Expr *part : llvm::drop_begin(parts))
    for (const Stmt *node : program.index.below(part)) {
      const auto *name = dyn_cast<DeclRefExpr>(node);
      const VarDecl *variable = name ? variableOf(name) : nullptr;
      if (storeTarget(node) ||
          (variable && (variable == shape.variable || findStore(program, body, variable))))
        return Mistake{program.begin(node),
                       "the bound and step of a distributed loop must not change while it runs"};
    }
  return std::nullopt;
}

} // namespace

const VarDecl *controlVariable(const ForStmt *loop) {
  const auto candidates = settings(loop->getInit());
  for (const auto &[variable, value] : candidates)
    if (candidates.size() == 1 || stores(loop->getInc(), variable) ||
        stores(loop->getCond(), variable))
      return variable;
  return candidates.empty() ? nullptr : candidates.front().first;
}

std::variant<LoopShape, Mistake> distributedShapeOf(const Program &program, const ForStmt *loop) {
  const auto mistake = [&](const Stmt *part, const char *rule) {
    return Mistake{program.begin(part ? part : loop),
                   formatted("a distributed loop must {0}", rule)};
  };
  LoopShape shape;
  shape.loop = loop;
  shape.variable = controlVariable(loop);
  for (const auto &[variable, value] : settings(loop->getInit()))
    if (variable == shape.variable)
      shape.first = value;
  const auto *declaration = dyn_cast_or_null<DeclStmt>(loop->getInit());
  shape.setsOtherVariables = shape.first && (declaration ? !declaration->isSingleDecl()
                                                         : asBinary(loop->getInit())->isCommaOp());
  shape.declaresVariable = declaration && !shape.setsOtherVariables;
  if (!shape.first || isa<InitListExpr>(shape.first))
    return mistake(loop->getInit(), "start by setting its variable, as in 'i = first'");
  shape.first = shape.first->IgnoreImpCasts();
  if (!shape.variable->getType()->isIntegerType())
    return mistake(loop->getInit(), "have an integer variable");
  if (const BinaryOperator *test = asBinary(loop->getCond()); test && test->isLogicalOp())
    return mistake(test, "have one bound; write 'i < a && i < b' as 'i < (a < b ? a : b)'");
  if (const BinaryOperator *steps = asBinary(loop->getInc()); steps && steps->isCommaOp())
    return mistake(steps, "step its variable alone; compute the others from it in the body");
  ConditionReader condition(program, shape);
  if (!condition.read())
    return mistake(loop->getCond(), "compare its variable with a bound by <, <=, >, >= or !=");
  if (!readIncrement(shape))
    return mistake(loop->getInc(), "change its variable by a fixed integer step, as in 'i += 2'");
  const Constant step = constantStep(program, shape);
  if (shape.mustMeetBound && !step)
    return mistake(loop->getInc(), "have a constant step if its condition is '!='");
  shape.endsByWrapping = step == -1 && condition.isUnsigned && shape.isCanonical() &&
                         !shape.countsDown && !shape.mustMeetBound;
  if (shape.mustMeetBound || shape.endsByWrapping)
    shape.countsDown = step < 0;
  if (step && (*step == 0 || (*step < 0) != shape.countsDown))
    return mistake(loop->getInc(), "step towards its bound");
  if (std::optional<Mistake> variation = findVariation(program, shape))
    return *variation;
  return shape;
}

std::optional<LoopShape> shapeOf(const Program &program, const ForStmt *loop) {
  const std::variant<LoopShape, Mistake> found = distributedShapeOf(program, loop);
  const auto *shape = std::get_if<LoopShape>(&found);
  if (!shape || !shape->isCanonical() || shape->mustMeetBound || shape->setsOtherVariables)
    return std::nullopt;
  // A cast of the variable may change its value.
  const BinaryOperator *test = asBinary(loop->getCond());
  return variableOf(test->getLHS()) == shape->variable ||
                 variableOf(test->getRHS()) == shape->variable
             ? std::optional(*shape)
             : std::nullopt;
}

std::optional<LoopShape> shapeIn(const Program &program, const Nest &nest, const ForStmt *loop) {
  for (const Level &level : nest.levels)
    if (level.shape.loop == loop)
      return level.shape;
  return shapeOf(program, loop);
}

std::vector<LoopShape> loopsDownTo(const Program &program, const Nest &nest, const Level &level) {
  std::vector<LoopShape> shapes;
  for (const ForStmt *loop = level.shape.loop;
       loop && nest.construct->tokens.contains(program.begin(loop));
       loop = program.index.enclosing<ForStmt>(loop))
    if (const std::optional<LoopShape> shape = shapeIn(program, nest, loop))
      shapes.insert(shapes.begin(), *shape);
  return shapes;
}

const Stmt *targetOf(const Program &program, const BreakStmt *jump) {
  const Stmt *node = jump;
  do
    node = program.index.parent(node);
  while (!isa<ForStmt, WhileStmt, DoStmt, SwitchStmt>(node));
  return node;
}

bool hasOwnBreak(const Program &program, const ForStmt *loop) {
  return program.index.any<BreakStmt>(
      loop, [&](const BreakStmt *jump) { return targetOf(program, jump) == loop; });
}

bool hasAtMostTurns(const Program &program, const LoopShape &shape, int64_t turns) {
  const Constant first = program.constant(shape.first);
  const Constant bound = shape.bound ? program.constant(shape.bound) : std::nullopt;
  return first && bound && __int128{*bound} - *first <= turns && __int128{*first} - *bound <= turns;
}

Constant constantStep(const Program &program, const LoopShape &shape) {
  const Constant step = shape.step ? program.constant(shape.step) : 1;
  return step && shape.subtractsStep ? llvm::checkedSub<int64_t>(0, *step) : step;
}

const Stmt *findStore(const Program &program, const Stmt *root, const VarDecl *variable) {
  for (const Stmt *node : program.index.below(root)) {
    const Expr *target = storeTarget(node);
    if (const auto *name = dyn_cast<DeclRefExpr>(node);
        name && program.objectNames.contains(name) && !program.findArray(name))
      target = name;
    if (target && variableOf(target) == variable)
      return node;
  }
  return nullptr;
}

std::optional<IndexPlusOffset>
asIndexPlusOffset(const Program &program, const Expr *expression,
                  llvm::function_ref<bool(const DeclRefExpr *)> isIndex) {
  Constant offset = 0;
  while (const BinaryOperator *sum = asBinary(expression)) {
    const bool isLeft = program.index.any<DeclRefExpr>(sum->getLHS(), isIndex);
    const Expr *term = isLeft ? sum->getRHS() : sum->getLHS();
    const bool subtracts = sum->getOpcode() == BO_Sub;
    if (!sum->isAdditiveOp() || (subtracts && !isLeft) ||
        program.index.any<DeclRefExpr>(term, isIndex))
      return std::nullopt;
    Constant value = program.constant(term);
    // In an unsigned sum, -2 has become 4294967294.
    if (value && sum->getType()->isUnsignedIntegerType())
      value =
          llvm::SignExtend64(*value, std::min(64U, program.context.getIntWidth(sum->getType())));

    offset = offset && value ? llvm::checkedMulAdd<int64_t>(subtracts ? -1 : 1, *value, *offset)
                             : std::nullopt;
    expression = isLeft ? sum->getLHS() : sum->getRHS();
  }
  const auto *index = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  if (!index || !isIndex(index))
    return std::nullopt;
  return IndexPlusOffset{index, offset};
}

} // namespace penumbra
