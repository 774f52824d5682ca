// Values and calls.
#include "translator/serial/Library.h"
#include "translator/serial/SliceBuilder.h"

#include "clang/AST/RecordLayout.h"
#include "llvm/Support/SaveAndRestore.h"

namespace penumbra {

using namespace clang;

static bool isNumber(QualType type) { return type->isIntegerType() || type->isPointerType(); }

void SliceBuilder::emitInto(int target, xmprt_operation operation, int left, int right,
                            int64_t value) {
  slice.code.push_back({operation, target, left, right, value});
}

int SliceBuilder::emit(xmprt_operation operation, int left, int right, int64_t value) {
  emitInto(slice.registerCount, operation, left, right, value);
  return slice.registerCount++;
}

int SliceBuilder::addressOf(std::variant<std::string, const FunctionDecl *> address) {
  const auto position = llvm::find(slice.addresses, address) - slice.addresses.begin();
  const bool isCallee = address.index() == 1;
  if (position == static_cast<ptrdiff_t>(slice.addresses.size()))
    slice.addresses.push_back(std::move(address));
  return isCallee ? static_cast<int>(position) : emit(XMPRT_OP_ADDRESS, none, none, position);
}

std::vector<SliceBuilder::Leaf> SliceBuilder::leavesOf(QualType type) const {
  if (isNumber(type))
    return {{"", 0, type}};
  const RecordDecl *record = type->getAsRecordDecl();
  std::vector<Leaf> leaves;
  if (!record || record->isUnion() || !record->isCompleteDefinition())
    return leaves;
  for (const FieldDecl *field : record->fields())
    for (const Leaf &leaf :
         field->isUnnamedBitField() ? std::vector<Leaf>() : leavesOf(field->getType()))
      leaves.push_back(
          {(field->getIdentifier() ? "." + field->getName().str() : "") + leaf.path,
           static_cast<int64_t>(program.context.getFieldOffset(field) / 8) + leaf.offset, leaf.type,
           leaf.isBitField || field->isBitField()});
  return leaves;
}

SliceBuilder::Registers SliceBuilder::unknown(QualType type) {
  Registers registers(leavesOf(type).size());
  std::generate(registers.begin(), registers.end(), [&] { return emit(XMPRT_OP_UNKNOWN); });
  return registers;
}

void SliceBuilder::assign(const Registers &to, const Registers &from) {
  for (const auto &[k, target] : llvm::enumerate(to))
    from.size() == to.size() ? emitInto(target, XMPRT_OP_COPY, from[k])
                             : emitInto(target, XMPRT_OP_UNKNOWN);
}

SliceBuilder::Registers SliceBuilder::copyOf(const Registers &from) {
  Registers copy;
  for (const int source : from)
    copy.push_back(emit(XMPRT_OP_COPY, source));
  return copy;
}

int SliceBuilder::number(const Expr *expression) {
  const Registers value = evaluate(expression);
  return value.size() == 1 && isNumber(expression->getType()) ? value.front()
                                                              : emit(XMPRT_OP_UNKNOWN);
}

/// 0 or 1. A null condition is one of which nothing is known.
int SliceBuilder::truthOf(const Expr *condition) {
  const auto *binary = condition ? dyn_cast<BinaryOperator>(condition->IgnoreParens()) : nullptr;
  if (binary && (binary->isComparisonOp() || binary->isLogicalOp()))
    return number(condition);
  const int zero = constant(0);
  return emit(XMPRT_OP_EQUAL,
              emit(XMPRT_OP_EQUAL, condition ? number(condition) : emit(XMPRT_OP_UNKNOWN), zero),
              zero);
}

/// Evaluates the extents of the variable-length arrays that the type spells out, where C does.
void SliceBuilder::noteSizes(QualType type) {
  if (!type->isVariablyModifiedType() || type->getAs<TypedefType>() ||
      type->getAs<TypeOfExprType>())
    return;
  if (type->isPointerType())
    return noteSizes(type->getPointeeType());
  if (const ArrayType *array = program.context.getAsArrayType(type))
    noteSizes(array->getElementType());
  if (const VariableArrayType *array = program.context.getAsVariableArrayType(type);
      array && array->getSizeExpr()) {
    const int extent = number(array->getSizeExpr());
    sizes[array->getSizeExpr()] = emit(XMPRT_OP_MULTIPLY, extent, sizeOf(array->getElementType()));
  }
}

int SliceBuilder::sizeOf(QualType type) {
  if (type->isVoidType() || type->isFunctionType())
    return constant(1);
  if (type->isIncompleteType())
    return emit(XMPRT_OP_UNKNOWN);
  if (type->isConstantSizeType())
    return constant(program.context.getTypeSizeInChars(type).getQuantity());
  const VariableArrayType *array = program.context.getAsVariableArrayType(type);
  const auto known = sizes.find(array ? array->getSizeExpr() : nullptr);
  return known != sizes.end() ? known->second : emit(XMPRT_OP_UNKNOWN);
}

int SliceBuilder::converted(int value, QualType type) {
  if (type->isBooleanType())
    return emit(XMPRT_OP_EQUAL, emit(XMPRT_OP_EQUAL, value, constant(0)), constant(0));
  const auto bits =
      static_cast<int64_t>(type->isIntegerType() ? program.context.getIntWidth(type) : 64);
  return bits >= 64 ? value
                    : emit(XMPRT_OP_CONVERT, value, none,
                           type->isSignedIntegerOrEnumerationType() ? -bits : bits);
}

int SliceBuilder::arithmetic(BinaryOperatorKind kind, int left, QualType leftType, int right,
                             QualType rightType, QualType type) {
  const int isUnsigned = leftType->isUnsignedIntegerType() ? 1 : 0;
  if (leftType->isPointerType() && rightType->isPointerType() && kind == BO_Sub)
    return emit(XMPRT_OP_DIVIDE, emit(XMPRT_OP_SUBTRACT, left, right),
                sizeOf(leftType->getPointeeType()));
  if (BinaryOperator::isAdditiveOp(kind) && leftType->isPointerType())
    right = emit(XMPRT_OP_MULTIPLY, right, sizeOf(leftType->getPointeeType()));
  else if (kind == BO_Add && rightType->isPointerType())
    left = emit(XMPRT_OP_MULTIPLY, left, sizeOf(rightType->getPointeeType()));
  if (BinaryOperator::isComparisonOp(kind)) {
    if (kind == BO_GT || kind == BO_LE)
      std::swap(left, right);
    const int holds = emit(BinaryOperator::isEqualityOp(kind) ? XMPRT_OP_EQUAL : XMPRT_OP_LESS,
                           left, right, isUnsigned);
    return kind == BO_LT || kind == BO_GT || kind == BO_EQ
               ? holds
               : emit(XMPRT_OP_SUBTRACT, constant(1), holds);
  }
  static const std::map<BinaryOperatorKind, xmprt_operation> operations = {
      {BO_Add, XMPRT_OP_ADD},         {BO_Sub, XMPRT_OP_SUBTRACT},  {BO_Mul, XMPRT_OP_MULTIPLY},
      {BO_Div, XMPRT_OP_DIVIDE},      {BO_Rem, XMPRT_OP_REMAINDER}, {BO_Shl, XMPRT_OP_SHIFT_LEFT},
      {BO_Shr, XMPRT_OP_SHIFT_RIGHT}, {BO_And, XMPRT_OP_AND},       {BO_Or, XMPRT_OP_OR},
      {BO_Xor, XMPRT_OP_XOR}};
  const int result = emit(operations.at(kind), left, right, isUnsigned);
  // Under -fwrapv a signed product wraps too, as a hash may rely on.
  return type->isUnsignedIntegerType() || kind == BO_Mul || kind == BO_Shl ? converted(result, type)
                                                                           : result;
}

SliceBuilder::Registers SliceBuilder::evaluate(const Expr *expression) {
  expression = expression->IgnoreParens();
  const QualType type = expression->getType();
  if (expression->isLValue()) {
    const llvm::SaveAndRestore above(
        isAboveKernel,
        isAboveKernel ||
            (request && llvm::is_contained(request->outline->hoistedLoads, expression)));
    const Place place = locate(expression);
    return type->isArrayType() || type->isVoidType() ? Registers() : load(expression, place);
  }
  if (isa<IntegerLiteral, CharacterLiteral, DeclRefExpr, UnaryExprOrTypeTraitExpr, OffsetOfExpr,
          ConstantExpr>(expression) &&
      type->isIntegerType())
    if (const Constant value = program.constant(expression))
      return {constant(*value)};
  if (const auto *cast = dyn_cast<CastExpr>(expression))
    return evaluateCast(cast);
  if (const auto *binary = dyn_cast<BinaryOperator>(expression))
    return evaluateBinary(binary);
  if (const auto *unary = dyn_cast<UnaryOperator>(expression))
    return evaluateUnary(unary);
  if (const auto *choice = dyn_cast<ConditionalOperator>(expression))
    return evaluateChoice(choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr(), type);
  if (const auto *call = dyn_cast<CallExpr>(expression))
    return evaluateCall(call);
  if (const auto *list = dyn_cast<InitListExpr>(expression))
    return evaluateList(list);
  if (const auto *member = dyn_cast<MemberExpr>(expression))
    return load(member, locateMember(member));
  if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(expression);
      size && size->getKind() == UETT_SizeOf) {
    noteSizes(size->isArgumentType() ? size->getArgumentType() : program.context.IntTy);
    return {sizeOf(size->getTypeOfArgument())};
  }
  if (const auto *block = dyn_cast<StmtExpr>(expression)) {
    const auto *last = dyn_cast_or_null<Expr>(block->getSubStmt()->body_back());
    for (const Stmt *statement : block->getSubStmt()->body())
      walk(statement == last ? nullptr : statement);
    return last ? evaluate(last) : Registers();
  }
  if (isa<ImplicitValueInitExpr>(expression))
    return Registers(leavesOf(type).size(), constant(0));
  if (!isa<IntegerLiteral, FloatingLiteral, ImaginaryLiteral, DeclRefExpr, ConstantExpr,
           UnaryExprOrTypeTraitExpr>(expression))
    reject(program.begin(expression), "the effects of this are not known");
  return unknown(type);
}

SliceBuilder::Registers SliceBuilder::evaluateCast(const CastExpr *cast) {
  const Expr *operand = cast->getSubExpr();
  const QualType type = cast->getType(), from = operand->getType();
  if (isa<ExplicitCastExpr>(cast))
    noteSizes(type);
  if (cast->getCastKind() == CK_ArrayToPointerDecay)
    return {settledAddress(locate(operand))};
  const Registers value =
      cast->getCastKind() == CK_FunctionToPointerDecay ? Registers() : evaluate(operand);
  if (cast->getCastKind() == CK_LValueToRValue || cast->getCastKind() == CK_NoOp)
    return value;
  if (!isNumber(type) || !isNumber(from) || value.size() != 1)
    return unknown(type);
  if (from->isPointerType() && type->isIntegerType() && !type->isBooleanType())
    reject(program.begin(cast), "an address differs between ranks");
  const bool widens =
      from->isIntegerType() && type->isIntegerType() &&
      program.context.getIntWidth(from) < program.context.getIntWidth(type) &&
      (from->isUnsignedIntegerOrEnumerationType() || type->isSignedIntegerOrEnumerationType());
  return {widens ? value.front() : converted(value.front(), type)};
}

SliceBuilder::Registers SliceBuilder::evaluateUnary(const UnaryOperator *unary) {
  const Expr *operand = unary->getSubExpr();
  const QualType type = unary->getType();
  if (unary->getOpcode() == UO_AddrOf)
    return {operand->isLValue() ? settledAddress(locate(operand)) : emit(XMPRT_OP_UNKNOWN)};
  if (unary->getOpcode() == UO_LNot)
    return {emit(XMPRT_OP_SUBTRACT, constant(1), truthOf(operand))};
  if (unary->isIncrementDecrementOp()) {
    const Place place = locate(operand);
    const Registers old = load(operand, place);
    Registers next;
    if (isNumber(type))
      next = {arithmetic(unary->isIncrementOp() ? BO_Add : BO_Sub, old.front(), type, constant(1),
                         program.context.IntTy, type)};
    if (isNumber(type) && program.context.isPromotableIntegerType(type))
      next = {converted(next.front(), type)};
    store(operand, place, next);
    return unary->isPrefix() ? next : old;
  }
  const Registers value = evaluate(operand);
  if (!type->isIntegerType() || value.size() != 1)
    return unknown(type);
  if (unary->getOpcode() == UO_Minus || unary->getOpcode() == UO_Not)
    return {arithmetic(BO_Sub, constant(unary->getOpcode() == UO_Not ? -1 : 0), type, value.front(),
                       type, type)};
  return value;
}

SliceBuilder::Registers SliceBuilder::evaluateBinary(const BinaryOperator *binary) {
  const Expr *left = binary->getLHS(), *right = binary->getRHS();
  if (binary->isCommaOp()) {
    evaluate(left);
    return evaluate(right);
  }
  if (binary->isLogicalOp()) {
    const int result = emit(XMPRT_OP_COPY, truthOf(left));
    const auto goOn = [&] { emitInto(result, XMPRT_OP_COPY, truthOf(right)); };
    const auto stop = [&] {
      emitInto(result, XMPRT_OP_CONSTANT, none, none, binary->getOpcode() == BO_LOr);
    };
    binary->getOpcode() == BO_LAnd ? branch(result, goOn, stop) : branch(result, stop, goOn);
    return {result};
  }
  if (!binary->isAssignmentOp()) {
    const Registers first = evaluate(left), second = evaluate(right);
    if (!isNumber(left->getType()) || !isNumber(right->getType()))
      return binary->isComparisonOp() ? Registers{truthOf(nullptr)} : unknown(binary->getType());
    return {arithmetic(binary->getOpcode(), first.front(), left->getType(), second.front(),
                       right->getType(), binary->getType())};
  }
  Registers value = evaluate(right);
  const Place place = locate(left);
  if (const auto *compound = dyn_cast<CompoundAssignOperator>(binary)) {
    const Registers old = load(left, place);
    const QualType computed = compound->getComputationLHSType();
    const bool isSameType = program.context.hasSameUnqualifiedType(computed, left->getType());
    value =
        isNumber(computed) && isNumber(right->getType())
            ? Registers{arithmetic(BinaryOperator::getOpForCompoundAssignment(binary->getOpcode()),
                                   isSameType ? old.front() : converted(old.front(), computed),
                                   computed, value.front(), right->getType(), computed)}
            : unknown(left->getType());
    if (!isSameType && !value.empty())
      value = {converted(value.front(), left->getType())};
  }
  if (slices.file.viewsPointersAsBytes && place.isInMemory && left->getType()->isCharType() &&
      right->IgnoreParenCasts()->isLValue())
    reject(program.begin(left),
           "these bytes may be part of a pointer, and those differ between ranks");
  store(left, place, value);
  return value;
}

SliceBuilder::Registers SliceBuilder::evaluateChoice(const Expr *condition, const Expr *ifTrue,
                                                     const Expr *ifFalse, QualType type) {
  const int truth = truthOf(condition);
  const Registers result = unknown(type);
  branch(
      truth, [&] { assign(result, evaluate(ifTrue)); }, [&] { assign(result, evaluate(ifFalse)); });
  return result;
}

SliceBuilder::Registers SliceBuilder::evaluateList(const InitListExpr *list) {
  Registers value;
  for (const Expr *part : list->inits())
    if (part)
      llvm::append_range(value, evaluate(part));
  const RecordDecl *record = list->getType()->getAsRecordDecl();
  const bool isInStep =
      !list->getType()->isArrayType() && value.size() == leavesOf(list->getType()).size() &&
      !(record && llvm::any_of(record->fields(), std::mem_fn(&FieldDecl::isBitField)));
  return isInStep ? value : unknown(list->getType());
}

std::optional<SliceBuilder::Registers> SliceBuilder::evaluateLibraryCall(const CallExpr *call) {
  const StringRef name = plainCalleeName(call);
  const bool isOnBytes = llvm::is_contained({"memcpy", "memmove", "memset", "memcmp"}, name) &&
                         call->getNumArgs() == 3;
  const bool storesOneNumber = isMathematicsWithOutput(call);
  if (!isOnBytes && !storesOneNumber && !isPureInNest(effects, call))
    return std::nullopt;
  llvm::SmallVector<int> arguments;
  for (const Expr *argument : call->arguments())
    arguments.push_back(number(argument));
  for (const auto &[k, argument] : llvm::enumerate(call->arguments())) {
    if (!argument->getType()->isPointerType() || (!isOnBytes && !storesOneNumber))
      continue;
    const QualType given = argument->IgnoreParenImpCasts()->getType();
    const QualType element =
        given->isArrayType() ? program.context.getBaseElementType(given) : given->getPointeeType();
    const bool writes = storesOneNumber || (k == 0 && name != "memcmp");
    if (writes && (element.isNull() || element->isVoidType() || holdsPointer(element)))
      reject(program.begin(argument), "this may store pointers, which differ between ranks");
    slice.writesText |= writes && element->isCharType();
    emitInto(none, writes ? XMPRT_OP_WRITE : XMPRT_OP_READ, arguments[k],
             isOnBytes ? arguments[2] : sizeOf(element));
  }
  if (name == "expect" || (isOnBytes && name != "memcmp"))
    return Registers{arguments.front()};
  if (!llvm::is_contained({"abs", "labs", "llabs"}, name))
    return unknown(call->getType());
  const int result = emit(XMPRT_OP_COPY, arguments.front());
  branch(
      emit(XMPRT_OP_LESS, result, constant(0)),
      [&] { emitInto(result, XMPRT_OP_SUBTRACT, constant(0), result); }, [] {});
  return Registers{result};
}

SliceBuilder::Registers SliceBuilder::evaluateCall(const CallExpr *call) {
  const FunctionDecl *callee = effects.definitionOf(call);
  if (const std::optional<Registers> value = callee ? std::nullopt : evaluateLibraryCall(call))
    return *value;
  if (callee) {
    const Slice &inner = slices.ofFunction(callee);
    slice.writesText |= inner.writesText;
  } else if (isOfOtherFile(program, call)) {
    callee = call->getDirectCallee()->getCanonicalDecl();
    slice.writesText = true;
  } else {
    reject(program.begin(call),
           call->getDirectCallee() ? "'{0}' has effects, or is not known"
                                   : "the effects of this call are not known",
           calleeName(call));
  }
  Registers shared = unknown(call->getType());
  const size_t resultCount = shared.size();
  for (const Expr *argument : call->arguments())
    llvm::append_range(shared, evaluate(argument));
  shared = copyOf(shared);
  emitInto(shared.empty() ? 0 : shared.front(), XMPRT_OP_CALL, static_cast<int>(shared.size()),
           static_cast<int>(resultCount), addressOf(callee));
  shared.resize(resultCount);
  return shared;
}

} // namespace penumbra
