#include "translator/check/LoopShape.h"

#include "llvm/Support/CheckedArithmetic.h"

namespace penumbra {
namespace {

using namespace clang;

const BinaryOperator *asBinary(const Stmt *node) {
  const auto *expression = dyn_cast_or_null<Expr>(node);
  return expression ? dyn_cast<BinaryOperator>(expression->IgnoreParenImpCasts()) : nullptr;
}

bool readCondition(LoopShape &shape) {
  const BinaryOperator *test = asBinary(shape.loop->getCond());
  if (!test || !test->isRelationalOp())
    return false;
  const bool isReversed = variableOf(test->getLHS()) != shape.variable;
  if (isReversed && variableOf(test->getRHS()) != shape.variable)
    return false;
  const BinaryOperatorKind kind =
      isReversed ? BinaryOperator::reverseComparisonOp(test->getOpcode()) : test->getOpcode();
  shape.bound = (isReversed ? test->getLHS() : test->getRHS())->IgnoreImpCasts();
  shape.countsDown = kind == BO_GT || kind == BO_GE;
  shape.includesBound = kind == BO_LE || kind == BO_GE;
  return shape.bound->getType()->isRealType();
}

bool readIncrement(LoopShape &shape) {
  const Expr *increment = shape.loop->getInc() ? shape.loop->getInc()->IgnoreParens() : nullptr;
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
  for (const Expr *part : {shape.bound, shape.step})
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
  if (const auto *declaration = dyn_cast_or_null<DeclStmt>(loop->getInit()))
    return dyn_cast<VarDecl>(*declaration->decl_begin());
  const BinaryOperator *assignment = asBinary(loop->getInit());
  while (assignment && assignment->isCommaOp())
    assignment = asBinary(assignment->getLHS());
  return assignment && assignment->getOpcode() == BO_Assign ? variableOf(assignment->getLHS())
                                                            : nullptr;
}

std::variant<LoopShape, Mistake> shapeOf(const Program &program, const ForStmt *loop) {
  const auto mistake = [&](const Stmt *part, const char *rule) {
    return Mistake{program.begin(part ? part : loop),
                   formatted("a distributed loop must {0}", rule)};
  };
  LoopShape shape;
  shape.loop = loop;
  shape.variable = controlVariable(loop);
  const auto *declaration = dyn_cast_or_null<DeclStmt>(loop->getInit());
  shape.declaresVariable = declaration != nullptr;
  if (shape.variable && declaration && declaration->isSingleDecl())
    shape.first = shape.variable->getInit();
  else if (shape.variable && !declaration && !asBinary(loop->getInit())->isCommaOp())
    shape.first = asBinary(loop->getInit())->getRHS();
  if (!shape.first || isa<InitListExpr>(shape.first))
    return mistake(loop->getInit(), "start by setting one variable, as in 'i = first'");
  shape.first = shape.first->IgnoreImpCasts();
  if (!shape.variable->getType()->isIntegerType())
    return mistake(loop->getInit(), "have an integer variable");
  if (!readCondition(shape))
    return mistake(loop->getCond(), "compare its variable with a bound by <, <=, > or >=");
  if (!readIncrement(shape))
    return mistake(loop->getInc(), "change its variable by a fixed integer step, as in 'i += 2'");
  if (const Constant step = constantStep(program, shape);
      step && (*step == 0 || (*step < 0) != shape.countsDown))
    return mistake(loop->getInc(), "step towards its bound");
  if (std::optional<Mistake> variation = findVariation(program, shape))
    return *variation;
  return shape;
}

std::vector<LoopShape> loopsDownTo(const Program &program, const Nest &nest, const Level &level) {
  std::vector<LoopShape> shapes;
  for (const ForStmt *loop = level.shape.loop;
       loop && nest.construct->tokens.contains(program.begin(loop));
       loop = program.index.enclosing<ForStmt>(loop))
    if (const auto shape = shapeOf(program, loop); std::holds_alternative<LoopShape>(shape))
      shapes.insert(shapes.begin(), std::get<LoopShape>(shape));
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
