#include "translator/serial/Scalars.h"

#include "translator/analysis/Definitions.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/ElementTypes.h"
#include "translator/check/LoopShape.h"
#include "translator/check/Updates.h"
#include "translator/serial/Library.h"
#include "translator/serial/Slice.h"
#include "llvm/ADT/StringSet.h"

namespace penumbra {
namespace {

using namespace clang;
using Kind = Scalar::Kind;

/// One store, read as a step of a reduction.
struct Step {
  Kind kind;
  int mentions = 1; // of the scalar, the target among them
  bool takesTies = false, takesNaN = false, ignoresNaN = false;
  const IfStmt *guard = nullptr;

  auto meaning() const { return std::tuple(kind, takesTies, takesNaN, ignoresNaN); }
};

class Classifier {
public:
  Classifier(const Program &program, const Effects &effects, const ForStmt *outermost)
      : program(program), effects(effects), outermost(outermost),
        tokens(program.statementRange(outermost)) {}

  std::deque<Scalar> run(llvm::function_ref<bool(const VarDecl *)> isLiveAfter) {
    findVariables();
    findLvalues();
    std::map<const Scalar *, const IfStmt *> guards;
    for (Scalar &scalar : scalars)
      if (const std::optional<Step> step = reductionOf(scalar)) {
        std::tie(scalar.kind, scalar.takesTies, scalar.takesNaN, scalar.ignoresNaN) =
            step->meaning();
        guards[&scalar] = scalar.stores.size() == 1 ? step->guard : nullptr;
      }
    for (Scalar &scalar : scalars)
      if (!scalar.isReduction() && scalar.variable)
        classifyVariable(scalar, guards, isLiveAfter(scalar.variable));
    for (const Scalar &scalar : scalars)
      for (const Expr *store : scalar.kind == Kind::Max || scalar.kind == Kind::Min
                                   ? scalar.stores
                                   : std::vector<const Expr *>())
        checkGuard(scalar, store);
    return std::move(scalars);
  }

private:
  bool isInside(const Decl *declaration) const {
    return program.tokens.holds(tokens, declaration->getLocation());
  }

  void findVariables() {
    for (const Stmt *node : program.index.below(outermost->getBody())) {
      const Expr *target = storeTarget(node);
      const VarDecl *variable = target ? rootVariable(target) : nullptr;
      if (!variable || isInside(variable) || holdsArray(variable->getType()) ||
          stored.contains(variable) || (!variableOf(target) && isPromotable(target)))
        continue;
      stored.insert(variable);
      Scalar &scalar = scalars.emplace_back(Scalar{variable, {}, {}});
      for (const Stmt *other : program.index.below(outermost)) {
        if (isa<DeclRefExpr>(other) && variableOf(cast<Expr>(other)) == variable)
          scalar.mentions.push_back(cast<Expr>(other));
        if (storeTarget(other) && rootVariable(storeTarget(other)) == variable)
          scalar.stores.push_back(cast<Expr>(other));
      }
    }
    stored.insert(controlVariable(outermost));
  }

  /// Whether it is one number, whichever iteration names it.
  bool isPromotable(const Expr *lvalue) const {
    const auto varies = [&](const DeclRefExpr *name) {
      const VarDecl *variable = variableOf(name);
      return variable && (isInside(variable) || variable == controlVariable(outermost) ||
                          program.index.any<Expr>(outermost, [&](const Expr *store) {
                            return storeTarget(store) &&
                                   rootVariable(storeTarget(store)) == variable &&
                                   !holdsArray(variable->getType());
                          }));
    };
    // A subscript in memory may be stale, or change in the nest. No nest writes a pointer.
    const auto loadsSubscript = [](const CastExpr *load) {
      return load->getCastKind() == CK_LValueToRValue && !load->getType()->isPointerType() &&
             !variableOf(load->getSubExpr());
    };
    return !program.index.any<CastExpr>(lvalue, loadsSubscript) &&
           lvalue->getType()->isArithmeticType() && !lvalue->refersToBitField() &&
           !lvalue->HasSideEffects(program.context) && !program.index.contains<CallExpr>(lvalue) &&
           !program.index.any<DeclRefExpr>(lvalue, varies);
  }

  void findLvalues() {
    llvm::StringSet<> seen;
    for (const Stmt *node : program.index.below(outermost->getBody())) {
      const Expr *target = storeTarget(node);
      if (!target || variableOf(target) || stored.contains(rootVariable(target)) ||
          !isPromotable(target) || !seen.insert(spell(target)).second)
        continue;
      Scalar scalar;
      for (const Stmt *other : program.index.below(outermost)) {
        if (other->getStmtClass() == target->getStmtClass() &&
            spell(cast<Expr>(other)) == spell(target) && isPromotable(cast<Expr>(other)))
          scalar.mentions.push_back(cast<Expr>(other));
        if (storeTarget(other) && spell(storeTarget(other)) == spell(target) &&
            isPromotable(storeTarget(other)))
          scalar.stores.push_back(cast<Expr>(other));
      }
      // Its address is taken above the nest, and a pointer that a condition guards may be null.
      const auto isSure = [&](const Expr *mention) {
        return rootVariable(mention) || !isUnderCondition(mention);
      };
      if (reductionOf(scalar) && llvm::any_of(scalar.mentions, isSure))
        scalars.push_back(std::move(scalar));
    }
  }

  bool isUnderCondition(const Stmt *node) const {
    for (const Stmt *parent = program.index.parent(node); isa<Expr>(node) && parent;
         parent = program.index.parent(node = parent))
      if (const auto *choice = dyn_cast<IfStmt>(parent); choice && choice->getCond() == node)
        return isConditional(program, choice, outermost);
    return isConditional(program, node, outermost);
  }

  std::string spell(const Expr *expression) const {
    std::string text = program.spell(expression->IgnoreParenImpCasts());
    llvm::erase(text, ' ');
    return text;
  }

  bool is(const Expr *expression, const Scalar &scalar) const {
    return llvm::is_contained(scalar.mentions, expression->IgnoreParenImpCasts());
  }

  bool hasEffects(const Expr *expression) const {
    return program.index.any<Expr>(expression, [&](const Expr *part) {
      const auto *call = dyn_cast<CallExpr>(part);
      return storeTarget(part) || (call && !isPureInNest(effects, call) && !onlyComputes(call));
    });
  }

  /// Whether the two have one value, which the scalar can hold.
  bool isSameTerm(const Expr *a, const Expr *b, const Scalar &scalar) const {
    const QualType type = a->IgnoreParenImpCasts()->getType();
    const bool fits =
        type->isRealType() &&
        (scalar.type()->isFloatingType() ||
         program.context.hasSameUnqualifiedType(type, scalar.type()) ||
         (type->isIntegerType() && scalar.type()->isSignedIntegerType() &&
          program.context.getIntWidth(type) < program.context.getIntWidth(scalar.type())));
    return fits && spell(a) == spell(b) && !hasEffects(a);
  }

  /// A function of this file that stores only to its own variables.
  bool onlyComputes(const CallExpr *call, int depth = 0) const {
    const FunctionDecl *callee = effects.definitionOf(call);
    return callee && depth < 8 &&
           !program.index.any<Expr>(
               callee->getBody(),
               [&](const Expr *part) {
                 const VarDecl *variable =
                     storeTarget(part) ? rootVariable(storeTarget(part)) : nullptr;
                 const auto *inner = dyn_cast<CallExpr>(part);
                 return (storeTarget(part) && !(variable && variable->hasLocalStorage())) ||
                        (inner && !isPureInNest(effects, inner) && !onlyComputes(inner, depth + 1));
               });
  }

  /// For a condition under which the scalar takes `term`, or with `keeps` under which it does not.
  std::optional<Step> extremeBy(const Expr *condition,
                                llvm::function_ref<bool(const Expr *)> isScalar,
                                llvm::function_ref<bool(const Expr *)> isTerm, bool keeps,
                                bool isFloating) const {
    const auto *test = dyn_cast<BinaryOperator>(condition->IgnoreParenImpCasts());
    if (!test || !test->isRelationalOp())
      return std::nullopt;
    const bool isOnLeft = isScalar(test->getLHS());
    if (!(isOnLeft ? isTerm(test->getRHS()) : isScalar(test->getRHS()) && isTerm(test->getLHS())))
      return std::nullopt;
    const bool isGreater = test->getOpcode() == BO_GT || test->getOpcode() == BO_GE;
    const bool isStrict = test->getOpcode() == BO_GT || test->getOpcode() == BO_LT;
    return Step{(isGreater != isOnLeft) != keeps ? Kind::Max : Kind::Min, 2, isStrict == keeps,
                keeps && isFloating};
  }

  /// `m > x ? m : x` and its kin.
  std::optional<Step> extremeByChoice(const Expr *value,
                                      llvm::function_ref<bool(const Expr *)> isScalar,
                                      const Scalar &scalar) const {
    const auto *choice = dyn_cast<ConditionalOperator>(value->IgnoreParenImpCasts());
    const bool keeps = choice && isScalar(choice->getTrueExpr());
    if (!choice || (!keeps && !isScalar(choice->getFalseExpr())))
      return std::nullopt;
    const Expr *term = keeps ? choice->getFalseExpr() : choice->getTrueExpr();
    return extremeBy(
        choice->getCond(), isScalar,
        [&](const Expr *other) { return isSameTerm(term, other, scalar); }, keeps,
        scalar.type()->isFloatingType());
  }

  /// `fmax(m, x)`, or a function of this file that is one such choice.
  std::optional<Step> extremeByCall(const CallExpr *call, const Scalar &scalar) const {
    if (call->getNumArgs() != 2 || !(is(call->getArg(0), scalar) || is(call->getArg(1), scalar)))
      return std::nullopt;
    const StringRef name = plainCalleeName(call).rtrim("fl");
    if ((name == "fmax" || name == "fmin") && scalar.type()->isFloatingType() &&
        !effects.definitionOf(call) &&
        program.context.getFloatingTypeOrder(call->getType(), scalar.type()) >= 0)
      return Step{name == "fmax" ? Kind::Max : Kind::Min, 2, false, false, true};
    const FunctionDecl *callee = effects.definitionOf(call);
    const auto *body =
        callee && callee->getNumParams() == 2 ? cast<CompoundStmt>(callee->getBody()) : nullptr;
    const auto *exit =
        body && body->size() == 1 ? dyn_cast<ReturnStmt>(body->body_front()) : nullptr;
    const auto hasItsType = [&](QualType type) {
      return program.context.hasSameUnqualifiedType(type, scalar.type());
    };
    if (!exit || !exit->getRetValue() || !hasItsType(call->getType()) ||
        !hasItsType(call->getArg(0)->getType()) || !hasItsType(call->getArg(1)->getType()))
      return std::nullopt;
    const ParmVarDecl *own = callee->getParamDecl(is(call->getArg(0), scalar) ? 0 : 1);
    const size_t uses = llvm::count_if(readsBelow(program, exit),
                                       [&](const Expr *read) { return variableOf(read) == own; });
    return uses == 2 ? extremeByChoice(
                           exit->getRetValue(),
                           [&](const Expr *part) { return variableOf(part) == own; }, scalar)
                     : std::nullopt;
  }

  const IfStmt *guardOf(const Stmt *store) const {
    const Stmt *parent = program.index.parent(store);
    const Stmt *branch = isa<CompoundStmt>(parent) ? parent : store;
    const auto *guard = dyn_cast<IfStmt>(program.index.parent(branch));
    return guard && guard->getThen() == branch && !guard->getElse() ? guard : nullptr;
  }

  std::optional<Step> stepOf(const Expr *store, const Scalar &scalar) const {
    const QualType type = scalar.type();
    const auto *assignment = dyn_cast<BinaryOperator>(store);
    if (!isValueDiscarded(program, store) || !is(storeTarget(store), scalar) ||
        !isNumeric(program.context, type) ||
        llvm::is_contained({"XMPRT_INT128", "XMPRT_UINT128", "XMPRT_FLOAT128"},
                           StringRef(runtimeTypeName(program.context, type))))
      return std::nullopt;
    const bool canAdd = !type->isBooleanType();
    if (!assignment)
      return canAdd && type->isIntegerType() ? std::optional(Step{Kind::Sum}) : std::nullopt;
    if (const auto terms = termsOf(program, store)) {
      const auto isExact = [&](const SumTerm &term) {
        return type->isFloatingType() || term.value->getType()->isIntegerType();
      };
      return canAdd && llvm::all_of(*terms, isExact)
                 ? std::optional(Step{Kind::Sum, assignment->isCompoundAssignmentOp() ? 1 : 2})
                 : std::nullopt;
    }
    const Expr *value = assignment->getRHS()->IgnoreParenImpCasts();
    const auto *combined =
        assignment->isCompoundAssignmentOp() ? assignment : dyn_cast<BinaryOperator>(value);
    const BinaryOperatorKind kind =
        !combined ? BO_Comma
        : combined->isCompoundAssignmentOp()
            ? BinaryOperator::getOpForCompoundAssignment(combined->getOpcode())
            : combined->getOpcode();
    if (BinaryOperator::isBitwiseOp(kind) &&
        (is(combined->getLHS(), scalar) || is(combined->getRHS(), scalar)) &&
        (canAdd || kind == BO_Or))
      return Step{kind == BO_And  ? Kind::And
                  : kind == BO_Or ? Kind::Or
                                  : Kind::Xor,
                  combined == assignment ? 1 : 2};
    if (assignment->isCompoundAssignmentOp() || !type->isRealType())
      return std::nullopt;
    const auto isScalar = [&](const Expr *part) { return is(part, scalar); };
    if (std::optional<Step> step = extremeByChoice(value, isScalar, scalar)) {
      step->mentions = 3;
      return step;
    }
    if (const std::optional<Step> step =
            isa<CallExpr>(value) ? extremeByCall(cast<CallExpr>(value), scalar) : std::nullopt)
      return step;
    const IfStmt *guard = guardOf(store);
    std::optional<Step> step =
        guard
            ? extremeBy(
                  guard->getCond(), isScalar,
                  [&](const Expr *other) { return isSameTerm(value, other, scalar); }, false, false)
            : std::nullopt;
    if (step)
      step->guard = guard;
    return step;
  }

  std::optional<Step> reductionOf(const Scalar &scalar) const {
    std::optional<Step> common;
    size_t mentions = 0;
    for (const Expr *store : scalar.stores) {
      const std::optional<Step> step = stepOf(store, scalar);
      if (!step || (common && common->meaning() != step->meaning()))
        return std::nullopt;
      common = step;
      mentions += step->mentions;
    }
    return mentions == scalar.mentions.size() ? common : std::nullopt;
  }

  /// Under `if (x > m)` there may be nothing but the extreme and its places.
  void checkGuard(const Scalar &extreme, const Expr *store) const {
    const IfStmt *guard = stepOf(store, extreme)->guard;
    const auto *block = guard ? dyn_cast<CompoundStmt>(guard->getThen()) : nullptr;
    for (const Stmt *statement : block ? ArrayRef<const Stmt *>(block->body_begin(), block->size())
                                       : ArrayRef<const Stmt *>()) {
      const auto isItsPlace = [&](const Scalar &other) {
        return other.extreme == &extreme && other.stores.front() == statement;
      };
      if (statement != store && llvm::none_of(scalars, isItsPlace))
        reject(program.begin(statement), "this depends on the running value of '{0}'",
               program.spell(extreme.mentions.front()));
    }
  }

  bool movesByFixedSteps(const Scalar &scalar) const {
    const auto isStep = [&](const Expr *store) {
      const auto *compound = dyn_cast<CompoundAssignOperator>(store);
      return (isa<UnaryOperator>(store) ||
              (compound && BinaryOperator::isAdditiveOp(BinaryOperator::getOpForCompoundAssignment(
                               compound->getOpcode())))) &&
             !program.index.any<IfStmt>(outermost, [&](const IfStmt *choice) {
               return program.statementRange(choice).contains(program.begin(store));
             });
    };
    return (scalar.type()->isIntegerType() || scalar.type()->isPointerType()) &&
           llvm::all_of(scalar.stores, isStep);
  }

  void classifyVariable(Scalar &scalar, const std::map<const Scalar *, const IfStmt *> &guards,
                        bool isLive) const {
    const bool isNumber =
        scalar.type()->isArithmeticType() && program.context.getTypeSize(scalar.type()) <= 256;
    const Expr *place =
        scalar.mentions.size() == 1 ? assignedValue(scalar.stores.front()) : nullptr;
    for (const auto &[extreme, guard] : guards)
      if (guard && place && isNumber && guardOf(scalar.stores.front()) == guard &&
          !hasEffects(place) &&
          program.context.hasSameUnqualifiedType(
              assignedValue(extreme->stores.front())->IgnoreParenImpCasts()->getType(),
              extreme->type())) {
        scalar.kind = Kind::Place;
        scalar.extreme = extreme;
        return;
      }
    if (isSetInEachTurn(program, outermost, scalar.variable) && (!isLive || isNumber))
      scalar.kind = isLive ? Kind::Last : Kind::Scratch;
    else if (movesByFixedSteps(scalar))
      scalar.kind = Kind::Running;
    else
      reject(program.begin(scalar.stores.front()),
             "'{0}' carries a value from one iteration to the next", scalar.variable->getName());
  }

  const Program &program;
  const Effects &effects;
  const ForStmt *outermost;
  TokenRange tokens;
  std::deque<Scalar> scalars;
  llvm::DenseSet<const VarDecl *> stored;
};

} // namespace

std::deque<Scalar> scalarsOf(const Program &program, const Effects &effects,
                             const ForStmt *outermost,
                             llvm::function_ref<bool(const VarDecl *)> isLiveAfter) {
  return Classifier(program, effects, outermost).run(isLiveAfter);
}

bool isSetInEachTurn(const Program &program, const ForStmt *loop, const VarDecl *variable) {
  const TokenRange body = program.statementRange(loop->getBody());
  return llvm::all_of(readsBelow(program, loop), [&](const Expr *read) {
    return variableOf(read) != variable ||
           (body.contains(program.begin(read)) && isSetBefore(program, read, body));
  });
}

} // namespace penumbra
