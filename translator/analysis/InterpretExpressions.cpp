// Arithmetic, conditions and calls.
#include "translator/analysis/Interpreter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace penumbra {

using namespace clang;

constexpr int mostFollowedCalls = 20000;

/// The fact that follows a guard if the others do not tell the whole condition. It differs between
/// the two branches, and so is gone once they have joined.
static Affine untold(int branch) { return Affine::of(Symbols::guard) + (branch + 1); }

Affine Interpreter::number(const Expr *expression) {
  const Value value = evaluate(expression);
  return value.number ? *value.number : symbols.add();
}

Interpreter::Value Interpreter::evaluateOffRecord(const Expr *expression) {
  const llvm::SaveAndRestore offRecord(isOffRecord, true);
  const llvm::SaveAndRestore unchanged(state);
  return expression->isLValue() ? locate(expression).content : evaluate(expression);
}

Interpreter::Value Interpreter::evaluate(const Expr *expression) {
  expression = expression->IgnoreParens();
  if (expression->isLValue())
    return load(expression, locate(expression));
  if (const auto *cast = dyn_cast<CastExpr>(expression))
    return evaluateCast(cast);
  if (const auto *binary = dyn_cast<BinaryOperator>(expression))
    return evaluateBinary(binary);
  if (const auto *unary = dyn_cast<UnaryOperator>(expression))
    return evaluateUnary(unary);
  if (const auto *choice = dyn_cast<ConditionalOperator>(expression))
    return evaluateChoice(choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr());
  if (const auto *call = dyn_cast<CallExpr>(expression))
    return evaluateCall(call);
  if (const auto *list = dyn_cast<InitListExpr>(expression))
    return evaluateList(list);
  if (const auto *member = dyn_cast<MemberExpr>(expression))
    return locateMember(member).content;
  if (isa<ImplicitValueInitExpr>(expression) && expression->getType()->isIntegerType())
    return {Affine()};
  if (const auto *block = dyn_cast<StmtExpr>(expression)) {
    const auto *last = dyn_cast_or_null<Expr>(block->getSubStmt()->body_back());
    for (const Stmt *statement : block->getSubStmt()->body())
      walk(statement == last ? nullptr : statement);
    return last ? evaluate(last) : Value();
  }
  if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(expression);
      size && size->isArgumentType())
    evaluateSizes(size->getArgumentType());
  if (const Constant value =
          expression->getType()->isIntegerType() ? program.constant(expression) : std::nullopt)
    return Affine{*value}.isSafeFromOverflow() ? Value{Affine{*value}} : Value();
  if (isa<AtomicExpr, VAArgExpr>(expression) && !footprint.irregularity)
    footprint.irregularity = expression;
  // Operands of other forms, such as `a ?: b`, may or may not be evaluated.
  if (!isa<UnaryExprOrTypeTraitExpr>(expression))
    for (const Stmt *child : expression->children()) {
      const State skipped = state;
      walk(child);
      state = merge(std::move(state), skipped);
    }
  return {};
}

Interpreter::Value Interpreter::evaluateCast(const CastExpr *cast) {
  const Expr *operand = cast->getSubExpr();
  if (cast->getCastKind() == CK_ArrayToPointerDecay)
    return addressOf(locate(operand), operand);
  if (cast->getCastKind() == CK_FunctionToPointerDecay)
    return {};
  if (isa<ExplicitCastExpr>(cast))
    evaluateSizes(cast->getType());
  Value value = evaluate(operand);
  if (!llvm::is_contained({CK_LValueToRValue, CK_NoOp, CK_BitCast, CK_IntegralCast},
                          cast->getCastKind()))
    return {};
  if (cast->getCastKind() == CK_BitCast && cast->getType()->isPointerType())
    return reinterpreted(std::move(value), cast->getType());
  return cast->getCastKind() == CK_IntegralCast ? converted(std::move(value), cast->getType())
                                                : value;
}

/// A `char` or a `short` may be too narrow for an index.
Interpreter::Value Interpreter::converted(Value value, QualType type) {
  if (!value.number || !type->isIntegerType() || program.context.getIntWidth(type) > 16)
    return value;
  const int64_t count = int64_t{1} << program.context.getIntWidth(type);
  const int64_t least = type->isSignedIntegerType() ? -count / 2 : 0, most = least + count - 1;
  const Affine aboveLeast = *value.number - least, belowMost = -*value.number + most;
  const Facts facts = symbols.completed(state.facts, *value.number);
  if (proves(facts, aboveLeast) && proves(facts, belowMost))
    return value;
  if (symbols.reachesBelowZero(aboveLeast, state.facts) ||
      symbols.reachesBelowZero(belowMost, state.facts))
    return least == 0 ? Value{arithmetic(BO_Rem, *value.number, {count}, /*isUnsigned=*/true)}
                      : Value();
  Symbol conversion;
  conversion.cases = {{*value.number, {}}};
  conversion.limit = most;
  return {symbols.add(std::move(conversion))};
}

/// Those of the variable-length arrays that the type spells out. A typedef has evaluated its own.
void Interpreter::evaluateSizes(QualType type) {
  while (type->isVariablyModifiedType() &&
         isa<ArrayType, PointerType>(type = type.IgnoreParens())) {
    const auto *array = dyn_cast<ArrayType>(type);
    if (const auto *variable = dyn_cast_or_null<VariableArrayType>(array);
        variable && variable->getSizeExpr())
      evaluate(variable->getSizeExpr());
    type = array ? array->getElementType() : type->getPointeeType();
  }
}

Interpreter::Value Interpreter::evaluateUnary(const UnaryOperator *unary) {
  const Expr *operand = unary->getSubExpr();
  if (unary->getOpcode() == UO_AddrOf)
    return addressOf(locate(operand));
  if (unary->getOpcode() == UO_LNot)
    return evaluateChoice(unary, nullptr, nullptr);
  if (unary->isIncrementDecrementOp()) {
    const Object object = locate(operand);
    const Value old = load(operand, object);
    const Value next =
        converted(apply(unary->isIncrementOp() ? BO_Add : BO_Sub, operand, old, {Affine{1}}),
                  operand->getType());
    store(operand, object, next);
    return unary->isPrefix() ? next : old;
  }
  const Value value = evaluate(operand);
  if (value.number && unary->getOpcode() == UO_Minus)
    return {-*value.number};
  return unary->getOpcode() == UO_Plus ? value : Value();
}

Interpreter::Value Interpreter::evaluateBinary(const BinaryOperator *binary) {
  if (binary->isComparisonOp() || binary->isLogicalOp())
    return evaluateChoice(binary, nullptr, nullptr);
  const Expr *left = binary->getLHS(), *right = binary->getRHS();
  if (!binary->isAssignmentOp()) {
    const Value first = evaluate(left), second = evaluate(right);
    if (binary->isCommaOp())
      return second;
    return binary->getOpcode() == BO_Add && right->getType()->isPointerType()
               ? apply(BO_Add, right, second, first)
               : apply(binary->getOpcode(), left, first, second);
  }
  const size_t factCount = state.facts.size();
  const auto assignment = program.assignments.find(binary);
  if (assignment != program.assignments.end())
    evaluateSections(assignment->second);
  Value value = evaluate(right);
  const Object target = locate(left);
  if (binary->isCompoundAssignmentOp())
    value = converted(apply(BinaryOperator::getOpForCompoundAssignment(binary->getOpcode()), left,
                            load(left, target), value),
                      left->getType());
  store(left, target, value);
  if (assignment != program.assignments.end())
    state.facts.resize(std::min(factCount, state.facts.size()));
  return value;
}

Interpreter::Value Interpreter::apply(BinaryOperatorKind kind, const Expr *leftExpression,
                                      const Value &left, const Value &right) {
  const QualType type = leftExpression->getType();
  if (type->isPointerType() && (kind == BO_Add || kind == BO_Sub)) {
    if (!right.places.empty() || !right.origin.empty() || right.pointsAtOwnVariable)
      return {};
    const Affine distance = right.number ? *right.number : symbols.add();
    return advanced(left, type, kind == BO_Add ? distance : -distance);
  }
  if (!type->isIntegerType() || !right.number)
    return {};
  return {arithmetic(kind, left.number ? *left.number : symbols.add(), *right.number,
                     type->isUnsignedIntegerType())};
}

static bool isPowerOfTwo(const Affine &form) {
  return form.isConstant() && form.constant > 0 && llvm::isPowerOf2_64(form.constant);
}

Affine Interpreter::arithmetic(BinaryOperatorKind kind, const Affine &left, const Affine &right,
                               bool isUnsigned) {
  const auto unlessHuge = [&](const Affine &form) {
    return form.isSafeFromOverflow() ? form : symbols.add();
  };
  const auto isFactor = [](const Affine &form) {
    return form.isConstant() && std::abs(form.constant) <= greatestCoefficient;
  };
  if (kind == BO_Add || kind == BO_Sub)
    return unlessHuge(kind == BO_Add ? left + right : left - right);
  if (kind == BO_Mul && (isFactor(left) || isFactor(right)))
    return unlessHuge(isFactor(left) ? right * left.constant : left * right.constant);
  if ((kind == BO_Shl || kind == BO_Shr) && isFactor(right) && right.constant >= 0 &&
      right.constant < 40 && (kind == BO_Shl || proves(state.facts, left)))
    return arithmetic(kind == BO_Shl ? BO_Mul : BO_Div, left, {int64_t{1} << right.constant},
                      isUnsigned);
  if (kind == BO_And && (isPowerOfTwo(right + 1) || isPowerOfTwo(left + 1)))
    return isPowerOfTwo(right + 1) ? arithmetic(BO_Rem, left, right + 1, /*isUnsigned=*/true)
                                   : arithmetic(BO_Rem, right, left + 1, /*isUnsigned=*/true);
  if (kind != BO_Div && kind != BO_Rem)
    return nonlinear(kind, left, right);
  // A negative sum of unsigned terms is a huge one.
  if ((right.isConstant() && right.constant <= 0) ||
      (isUnsigned && !(kind == BO_Rem && isPowerOfTwo(right)) &&
       symbols.reachesBelowZero(left, state.facts)))
    return symbols.add();
  if (left.isConstant() && right.isConstant() && (left.constant >= 0 || !isUnsigned))
    return {kind == BO_Div ? left.constant / right.constant : left.constant % right.constant};

  if (kind == BO_Rem && isUnsigned && isPowerOfTwo(right)) {
    const Affine bits = nonlinear(BO_And, left, right - 1);
    symbols[*bits.loneSymbol()].facts = {bits, right - bits - 1};
    symbols[*bits.loneSymbol()].remainder = {left, right};
    return bits;
  }
  const Affine result = nonlinear(kind, left, right);
  // An invariant modulus is an extent, unless it has bounds that let it be less than 1.
  if (!proves(symbols.completed(state.facts, right), right - 1) &&
      (!symbols.isInvariant(right) || greatestValue(right, symbols.completed(state.facts, right))))
    return result;
  if (kind == BO_Div && !isFactor(right))
    return result;
  const Affine rest = kind == BO_Rem ? result : left - result * right.constant;
  Symbol &symbol = symbols[*result.loneSymbol()];
  symbol.facts = {right - rest - 1, right + rest - 1};
  if (kind == BO_Rem)
    symbol.remainder = {left, right};
  if (isUnsigned || proves(symbols.completed(state.facts, left), left))
    state.facts.push_back(rest);
  return result;
}

/// The same symbol each time for the same operands.
Affine Interpreter::nonlinear(BinaryOperatorKind kind, const Affine &left, const Affine &right) {
  const auto [known, isNew] = operations.try_emplace({kind, left, right});
  if (!isNew)
    return known->second;
  // Its text may be evaluated where the program would not have divided.
  const bool mayTrap = (kind == BO_Div || kind == BO_Rem) && !right.isConstant();
  if (mayTrap || !symbols.isInvariant(left) || !symbols.isInvariant(right))
    return known->second = symbols.add();
  return known->second =
             symbols.add({Symbol::Kind::Invariant,
                          formatted("(({0}) {1} ({2}))", symbols.spell(left),
                                    BinaryOperator::getOpcodeStr(kind), symbols.spell(right))});
}

/// Null operands stand for 1 and 0.
Interpreter::Value Interpreter::evaluateChoice(const Expr *condition, const Expr *ifTrue,
                                               const Expr *ifFalse) {
  auto [trueState, falseState] = test(condition);
  std::vector<Outcome> outcomes;
  for (auto [side, operand] : {std::pair(&trueState, ifTrue), std::pair(&falseState, ifFalse)}) {
    if (!side->isReached)
      continue;
    state = std::move(*side);
    Value value = operand ? evaluate(operand) : Value{Affine{side == &trueState ? 1 : 0}};
    if (state.isReached)
      outcomes.emplace_back(std::move(value), state.facts);
    *side = std::move(state);
  }
  state = merge(std::move(trueState), falseState);
  return join(outcomes);
}

std::pair<Interpreter::State, Interpreter::State> Interpreter::test(const Expr *condition) {
  condition = condition->IgnoreParens();
  if (const auto *unary = dyn_cast<UnaryOperator>(condition);
      unary && unary->getOpcode() == UO_LNot) {
    auto [ifTrue, ifFalse] = test(unary->getSubExpr());
    return {std::move(ifFalse), std::move(ifTrue)};
  }
  const auto *binary = dyn_cast<BinaryOperator>(condition);
  if (binary && binary->isLogicalOp()) {
    const bool isAnd = binary->getOpcode() == BO_LAnd;
    auto first = test(binary->getLHS());
    State &decided = isAnd ? first.second : first.first;
    state = std::move(isAnd ? first.first : first.second);
    auto second = state.isReached ? test(binary->getRHS()) : std::pair(state, state);
    State &either = isAnd ? second.second : second.first;
    either = merge(std::move(either), decided);
    llvm::append_values(either.facts, Affine::of(Symbols::guard), untold(isAnd));
    return second;
  }
  const bool isComparison = binary && binary->isComparisonOp();
  const Value left = evaluate(isComparison ? binary->getLHS() : condition);
  const Value right = isComparison ? evaluate(binary->getRHS()) : Value{Affine()};
  std::optional<Affine> difference;
  if (left.number && right.number)
    difference = *left.number - *right.number;
  // As unsigned numbers, negative sums compare as huge ones.
  if (difference && isComparison && binary->getLHS()->getType()->isUnsignedIntegerType() &&
      binary->isRelationalOp() &&
      (symbols.reachesBelowZero(*left.number, state.facts) ||
       symbols.reachesBelowZero(*right.number, state.facts)))
    difference.reset();
  const BinaryOperatorKind kind = isComparison ? binary->getOpcode() : BO_NE;
  return {assuming(kind, difference),
          assuming(BinaryOperator::negateComparisonOp(kind), difference)};
}

/// The present state, where `difference` compares so with 0.
Interpreter::State Interpreter::assuming(BinaryOperatorKind comparison,
                                         const std::optional<Affine> &difference) {
  Facts added;
  if (difference && comparison == BO_NE) {
    const Facts known = symbols.completed(state.facts, *difference);
    const auto isParity = [&](const Affine::Term &term) {
      const auto &remainder = symbols[term.first].remainder;
      const Affine parity = Affine::of(term.first), other = parity - *difference * term.second;
      if (!remainder || remainder->modulus != Affine{2} || std::abs(term.second) != 1 ||
          !proves(known, parity) || !proves(known, other) || !proves(known, -other + 1))
        return false;
      added = {parity + other - 1, -parity - other + 1};
      return true;
    };
    if (llvm::none_of(difference->terms, isParity))
      for (const Affine &side : {*difference, -*difference})
        if (proves(known, side))
          added.push_back(side - 1);
  } else if (difference) {
    if (comparison != BO_LT && comparison != BO_LE)
      added.push_back(*difference - (comparison == BO_GT ? 1 : 0));
    if (comparison != BO_GT && comparison != BO_GE)
      added.push_back(-*difference - (comparison == BO_LT ? 1 : 0));
  }
  State result = state;
  result.isReached &= llvm::none_of(
      added, [](const Affine &fact) { return fact.isConstant() && fact.constant < 0; });
  llvm::append_range(result.facts, added);
  const auto isCounter = [&](const Affine::Term &term) {
    return symbols[term.first].kind == Symbol::Kind::Counter;
  };
  if (added.empty() || (!difference->isConstant() && llvm::none_of(difference->terms, isCounter)))
    result.facts.push_back(Affine::of(Symbols::guard));
  if (added.empty())
    result.facts.push_back(untold(comparison));
  return result;
}

Interpreter::Value Interpreter::evaluateList(const InitListExpr *list) {
  Value value;
  for (const Expr *part : list->inits())
    value.parts.push_back(part ? evaluate(part) : Value());
  if (list->hasArrayFiller())
    value.parts.push_back(evaluate(list->getArrayFiller()));
  if (list->getType()->isScalarType() && !value.parts.empty())
    return value.parts.front();
  // An unnamed bit-field has no initialiser, so the parts after it would be out of step.
  const RecordDecl *record = list->getType()->getAsRecordDecl();
  return record && (record->isUnion() ||
                    llvm::any_of(record->fields(), std::mem_fn(&FieldDecl::isUnnamedBitField)))
             ? Value()
             : value;
}

Interpreter::Value Interpreter::evaluateCall(const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  if (!callee)
    evaluate(call->getCallee());
  std::vector<Value> arguments;
  for (const Expr *argument : call->arguments())
    arguments.push_back(program.objectNames.contains(argument->IgnoreParenImpCasts())
                            ? Value()
                            : evaluate(argument));

  const FunctionDecl *definition = effects.definitionOf(call);
  const auto isRunning = [&](const Frame &frame) { return frame.function == definition; };
  if (definition && llvm::none_of(frames, isRunning) && ++followedCalls < mostFollowedCalls)
    return follow(definition, arguments);
  if (llvm::is_contained({"abs", "labs", "llabs"}, calleeName(call)) && arguments.size() == 1 &&
      arguments[0].number) {
    const Affine x = *arguments[0].number;
    return join({{{x}, {x}}, {{-x}, {-x}}});
  }
  if (calleeName(call) == "__builtin_expect")
    return arguments.front();
  if (effects.isPure(call) || isOffRecord)
    return {};
  footprint.calls.push_back(call);
  for (const auto &[argument, value] : llvm::zip_equal(call->arguments(), arguments))
    if (!argument->getType()->isArithmeticType())
      passToUnknown(call, argument, value, arguments);
  return {};
}

Interpreter::Value Interpreter::follow(const FunctionDecl *callee,
                                       const std::vector<Value> &arguments) {
  State caller = state;
  state.variables.clear();
  for (const auto &[i, parameter] : llvm::enumerate(callee->parameters())) {
    Value value = i < arguments.size() && isFollowed(parameter) ? arguments[i] : Value();
    if (!parameter->getType()->isIntegerType() || !value.number)
      value.number = unknown(parameter->getType()).number;
    state.variables[parameter] = std::move(value);
  }
  frames.push_back({callee});
  const llvm::SaveAndRestore outsideSwitches(switches, {});
  walk(callee->getBody());
  const Value result = join(frames.back().results);
  frames.pop_back();
  state = std::move(caller);
  return result;
}

} // namespace penumbra
