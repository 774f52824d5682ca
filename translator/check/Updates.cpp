#include "translator/check/Updates.h"

#include "llvm/ADT/TypeSwitch.h"

namespace penumbra {
namespace {

using namespace clang;
using frontend::Operator;

bool areAlike(const Program &program, const Expr *a, const Expr *b) {
  llvm::FoldingSetNodeID first, second;
  a->IgnoreParenCasts()->Profile(first, program.context, /*Canonical=*/true);
  b->IgnoreParenCasts()->Profile(second, program.context, /*Canonical=*/true);
  return first == second;
}

std::optional<Operator> kindOf(BinaryOperatorKind opcode) {
  static const std::map<BinaryOperatorKind, Operator> kinds = {
      {BO_Add, Operator::Sum},     {BO_Sub, Operator::Sum},    {BO_Mul, Operator::Product},
      {BO_Div, Operator::Product}, {BO_And, Operator::BitAnd}, {BO_Or, Operator::BitOr},
      {BO_Xor, Operator::BitXor},  {BO_LAnd, Operator::And},   {BO_LOr, Operator::Or}};
  const auto found = kinds.find(opcode);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

/// Whether `target` is an operand of a chain such as `a + target - b`.
bool isInChain(const Program &program, const Expr *target, const Expr *chain, Operator kind) {
  const auto *binary = dyn_cast<BinaryOperator>(chain->IgnoreParenCasts());
  if (!binary || kindOf(binary->getOpcode()) != kind)
    return areAlike(program, target, chain);
  return isInChain(program, target, binary->getLHS(), kind) ||
         (binary->getOpcode() != BO_Sub && binary->getOpcode() != BO_Div &&
          isInChain(program, target, binary->getRHS(), kind));
}

/// Follows `+` and `-` down to the target, and collects the operands on either side of that path.
bool collectTerms(const Program &program, const Expr *target, const Expr *chain,
                  std::vector<SumTerm> &terms) {
  chain = chain->IgnoreParenImpCasts();
  if (const auto *cast = dyn_cast<CStyleCastExpr>(chain))
    return program.context.hasSameUnqualifiedType(cast->getType(), target->getType()) &&
           collectTerms(program, target, cast->getSubExpr(), terms);
  const auto *binary = dyn_cast<BinaryOperator>(chain);
  if (!binary || !binary->isAdditiveOp())
    return areAlike(program, target, chain);
  const bool subtracts = binary->getOpcode() == BO_Sub;
  if (collectTerms(program, target, binary->getLHS(), terms))
    terms.push_back({binary->getRHS(), subtracts});
  else if (!subtracts && collectTerms(program, target, binary->getRHS(), terms))
    terms.insert(terms.begin(), {binary->getLHS(), false});
  else
    return false;
  return true;
}

/// What `if (condition) target = value` computes, if the condition compares the two.
std::optional<Operator> extremeOf(const Program &program, const Expr *condition, const Expr *target,
                                  const Expr *value) {
  condition = condition->IgnoreParenImpCasts();
  if (const auto *unary = dyn_cast<UnaryOperator>(condition);
      unary && unary->getOpcode() == UO_LNot)
    return extremeOf(program, unary->getSubExpr(), value, target);
  const auto *binary = dyn_cast<BinaryOperator>(condition);
  if (binary && binary->isLogicalOp()) {
    const std::optional<Operator> left = extremeOf(program, binary->getLHS(), target, value);
    return left ? left : extremeOf(program, binary->getRHS(), target, value);
  }
  if (!binary || !binary->isRelationalOp())
    return std::nullopt;
  const Expr *lesser = binary->getLHS(), *greater = binary->getRHS();
  if (binary->getOpcode() == BO_GT || binary->getOpcode() == BO_GE)
    std::swap(lesser, greater);
  if (areAlike(program, lesser, target) && areAlike(program, greater, value))
    return Operator::Max;
  if (areAlike(program, lesser, value) && areAlike(program, greater, target))
    return Operator::Min;
  return std::nullopt;
}

bool isConstantNaN(const Program &program, const Expr *value) {
  llvm::APFloat number(0.0);
  return value && value->EvaluateAsFloat(number, program.context) && number.isNaN();
}

} // namespace

Place placeOf(const Expr *lvalue) {
  Place place;
  while (true) {
    lvalue = lvalue->IgnoreParenImpCasts();
    const auto *unary = dyn_cast<UnaryOperator>(lvalue);
    if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue)) {
      lvalue = subscript->getBase();
    } else if (const auto *member = dyn_cast<MemberExpr>(lvalue)) {
      place.member = member->getMemberDecl();
      lvalue = member->getBase();
    } else if (unary && unary->getOpcode() == UO_Deref) {
      lvalue = unary->getSubExpr();
    } else {
      place.variable = variableOf(lvalue);
      return place;
    }
  }
}

const GlobalArray *globalArrayOf(const Program &program, const Expr *lvalue) {
  while (true) {
    lvalue = lvalue->IgnoreParenImpCasts();
    if (const Use *use = program.useAt(lvalue))
      return use->array;
    if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue))
      lvalue = subscript->getBase();
    else if (const auto *member = dyn_cast<MemberExpr>(lvalue))
      lvalue = member->getBase();
    else
      return nullptr;
  }
}

std::vector<const Expr *> storesBelow(const Program &program, const Stmt *root, Place place) {
  std::vector<const Expr *> stores;
  for (const Stmt *node : program.index.below(root))
    if (const Expr *target = storeTarget(node); target && placeOf(target).overlaps(place))
      stores.push_back(cast<Expr>(node));
  return stores;
}

const Expr *assignedValue(const Stmt *store) {
  const auto *assignment = dyn_cast<BinaryOperator>(store);
  return assignment && assignment->getOpcode() == BO_Assign ? assignment->getRHS() : nullptr;
}

std::optional<Operator> reductionKindOf(const Program &program, const Expr *store) {
  if (const auto *compound = dyn_cast<CompoundAssignOperator>(store))
    return kindOf(BinaryOperator::getOpForCompoundAssignment(compound->getOpcode()));
  if (!assignedValue(store))
    return Operator::Sum;
  const Expr *target = storeTarget(store), *value = assignedValue(store)->IgnoreParenCasts();
  const auto isTarget = [&](const Expr *other) { return areAlike(program, target, other); };

  if (const auto *binary = dyn_cast<BinaryOperator>(value))
    if (const std::optional<Operator> kind = kindOf(binary->getOpcode());
        kind && isInChain(program, target, binary, *kind))
      return kind;
  if (const auto *call = dyn_cast<CallExpr>(value);
      call && llvm::any_of(call->arguments(), isTarget))
    for (const auto &[word, kind] : {std::pair("max", Operator::Max), {"min", Operator::Min}})
      if (calleeName(call).contains_insensitive(word))
        return kind;
  if (const auto *choice = dyn_cast<ConditionalOperator>(value)) {
    // Whichever arm the target is, `a > b ? a : b` is a maximum.
    if (isTarget(choice->getTrueExpr()) || isTarget(choice->getFalseExpr()))
      return extremeOf(program, choice->getCond(), choice->getFalseExpr(), choice->getTrueExpr());
  }
  const auto *guard = program.index.enclosing<IfStmt>(store);
  if (!guard || !llvm::is_contained(program.index.below(guard->getThen()), store))
    return std::nullopt;
  return extremeOf(program, guard->getCond(), target, value);
}

std::optional<std::vector<SumTerm>> termsOf(const Program &program, const Expr *store) {
  const auto *assignment = dyn_cast<BinaryOperator>(store);
  if (!assignment || !isValueDiscarded(program, store))
    return std::nullopt;
  const BinaryOperatorKind opcode = assignment->getOpcode();
  if (opcode == BO_AddAssign || opcode == BO_SubAssign)
    return std::vector<SumTerm>{{assignment->getRHS(), opcode == BO_SubAssign}};
  std::vector<SumTerm> terms;
  if (opcode != BO_Assign || assignment->getLHS()->HasSideEffects(program.context) ||
      !collectTerms(program, assignment->getLHS(), assignment->getRHS(), terms) || terms.empty())
    return std::nullopt;
  return terms;
}

bool isValueDiscarded(const Program &program, const Expr *expression) {
  const Stmt *user = program.index.user(expression);
  const auto is = [&](const Expr *operand) {
    return operand && operand->IgnoreParenImpCasts() == expression->IgnoreParenImpCasts();
  };
  if (const auto *comma = dyn_cast<BinaryOperator>(user); comma && comma->isCommaOp())
    return is(comma->getLHS()) || isValueDiscarded(program, comma);
  if (const auto *cast = dyn_cast<CastExpr>(user))
    return cast->getType()->isVoidType();
  if (const auto *block = dyn_cast<CompoundStmt>(user)) {
    const auto *value = dyn_cast_or_null<StmtExpr>(program.index.parent(block));
    return !value || !is(dyn_cast<Expr>(block->body_back())) || isValueDiscarded(program, value);
  }
  return llvm::TypeSwitch<const Stmt *, bool>(user)
      .Case<IfStmt, ForStmt, WhileStmt, DoStmt>([&](auto *node) { return !is(node->getCond()); })
      .Default(llvm::IsaPred<SwitchCase, LabelStmt>);
}

bool isFloatingSum(const Construct &construct, const frontend::Reduced &item) {
  return item.kind == Operator::Sum &&
         construct.selection(item.variable).element.getAtomicUnqualifiedType()->isFloatingType();
}

Operator withoutLocations(Operator kind) {
  if (kind == Operator::FirstMax || kind == Operator::LastMax)
    return Operator::Max;
  return kind > Operator::Min ? Operator::Min : kind;
}

const frontend::Reduced *reducedItem(const Construct &construct, Place place) {
  ArrayRef<frontend::Reduced> items;
  if (const auto *loop = construct.as<frontend::Loop>())
    items = loop->reductions;
  else if (const auto *reduction = construct.as<frontend::Reduction>())
    items = reduction->items;
  const auto names = [&](const frontend::Variable &variable) {
    return placeOf(construct.operand(variable.name)).overlaps(place);
  };
  const auto *found = llvm::find_if(items, [&](const frontend::Reduced &item) {
    return names(item.variable) || llvm::any_of(item.locations, names);
  });
  return found == items.end() ? nullptr : found;
}

bool keepsNaN(const Program &program, const Construct &construct, const frontend::Reduced &item) {
  const Selection &value = construct.selection(item.variable);
  const Place place = placeOf(value.base);
  if (item.kind < Operator::Max || !value.element->isRealFloatingType() || !place.variable ||
      isConstantNaN(program, place.variable->getAnyInitializer()))
    return false;
  bool usesLibrary = false, compares = false;
  for (const Expr *store :
       storesBelow(program, program.index.function(construct.marker)->getBody(), place)) {
    const Expr *assigned = assignedValue(store);
    if (assigned && isConstantNaN(program, assigned)) {
      if (!program.nestAround(store))
        return false;
      compares = true;
    } else if (assigned && (program.nestAround(store) || reductionKindOf(program, store))) {
      const auto *call = dyn_cast<CallExpr>(assigned->IgnoreParenCasts());
      const StringRef name = call ? calleeName(call) : "";
      (name.contains("fmax") || name.contains("fmin") ? usesLibrary : compares) = true;
    }
  }
  return compares || !usesLibrary;
}

} // namespace penumbra
