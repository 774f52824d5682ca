// Where an lvalue is, and loads and stores there.
#include "translator/serial/SliceBuilder.h"

#include "clang/AST/RecordLayout.h"

namespace penumbra {

using namespace clang;

SliceBuilder::Place SliceBuilder::locateVariable(const DeclRefExpr *name) {
  const VarDecl *variable = variableOf(name);
  const QualType type = name->getType();
  Place place;
  if (const auto known = variables.find(variable); known != variables.end())
    place = known->second;
  else if (!variable || request || variable->getTLSKind() != VarDecl::TLS_None ||
           llvm::none_of(variable->redecls(), [](const VarDecl *one) {
             return one->getLexicalDeclContext()->isTranslationUnit();
           }))
    reject(program.begin(name), "'{0}' cannot be found from outside the function",
           name->getDecl()->getName());
  else
    place = {
        true, {}, addressOf("&" + variable->getName().str()), !type.isConstant(program.context)};
  if (place.isInMemory && type->isConstantArrayType()) {
    place.array = place.address;
    place.arrayBytes = program.context.getTypeSizeInChars(type).getQuantity();
  }
  return place;
}

SliceBuilder::Place SliceBuilder::pointee(const Expr *pointer, const Expr *subscript) {
  const auto *decay = dyn_cast<CastExpr>(pointer->IgnoreParens());
  const QualType element = pointer->getType()->getPointeeType();
  Place place = decay && decay->getCastKind() == CK_ArrayToPointerDecay
                    ? locate(decay->getSubExpr())
                    : Place{true, {}, number(pointer)};
  if (!place.isInMemory)
    place = {true, {}, emit(XMPRT_OP_PRIVATE)};
  // The members of one struct do not recur at any stride.
  place.mayHoldPointers |= subscript && holdsPointer(element);
  if (subscript)
    place.address = emit(XMPRT_OP_ADD, place.address,
                         emit(XMPRT_OP_MULTIPLY, number(subscript), sizeOf(element)));
  return place;
}

SliceBuilder::Place SliceBuilder::locateMember(const MemberExpr *member) {
  const Expr *base = member->getBase();
  const auto *field = cast<FieldDecl>(member->getMemberDecl());
  Place place = member->isArrow()  ? pointee(base, nullptr)
                : base->isLValue() ? locate(base)
                                   : Place{false, evaluate(base)};
  place.isBitField = field->isBitField();
  if (place.isInMemory) {
    const auto *user = dyn_cast_or_null<UnaryOperator>(program.index.user(member));
    slice.hasPointersInGaps |=
        holdsPointer(program.context.getRecordType(field->getParent())) &&
        !field->getType()->isPointerType() &&
        (holdsArray(field->getType()) || (user && user->getOpcode() == UO_AddrOf));
    place.mayHoldPointers |= member->isArrow() && !holdsArray(field->getType()) &&
                             holdsPointer(base->getType()->getPointeeType());
    place.address = emit(XMPRT_OP_ADD, place.address,
                         constant(static_cast<int64_t>(program.context.getFieldOffset(field) / 8)));
    return place;
  }
  size_t first = 0;
  for (const FieldDecl *earlier : field->getParent()->fields())
    first += earlier->getFieldIndex() < field->getFieldIndex() && !earlier->isUnnamedBitField()
                 ? leavesOf(earlier->getType()).size()
                 : 0;
  place.registers =
      field->getParent()->isUnion()
          ? unknown(field->getType())
          : Registers(ArrayRef(place.registers).slice(first, leavesOf(field->getType()).size()));
  return place;
}

SliceBuilder::Place SliceBuilder::locate(const Expr *lvalue) {
  lvalue = lvalue->IgnoreParens();
  if (request && request->promoted.contains(lvalue))
    return {false, unknown(lvalue->getType())};
  if (lvalue->getType().isVolatileQualified() || lvalue->getType()->isAtomicType())
    reject(program.begin(lvalue), "this is volatile");
  if (const auto *name = dyn_cast<DeclRefExpr>(lvalue))
    return locateVariable(name);
  if (const auto *member = dyn_cast<MemberExpr>(lvalue))
    return locateMember(member);
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue);
      subscript && subscript->getBase()->getType()->isPointerType())
    return pointee(subscript->getBase(), subscript->getIdx());
  const auto *unary = dyn_cast<UnaryOperator>(lvalue);
  if (unary && unary->getOpcode() == UO_Deref)
    return pointee(unary->getSubExpr(), nullptr);
  if (unary && (unary->getOpcode() == UO_Real || unary->getOpcode() == UO_Imag) &&
      lvalue->getType()->isFloatingType()) {
    Place place = locate(unary->getSubExpr());
    if (place.isInMemory && unary->getOpcode() == UO_Imag)
      place.address = emit(XMPRT_OP_ADD, place.address, sizeOf(lvalue->getType()));
    return place;
  }
  if (const auto *literal = dyn_cast<CompoundLiteralExpr>(lvalue))
    return {false, copyOf(evaluate(literal->getInitializer()))};
  if (!isa<StringLiteral, PredefinedExpr>(lvalue))
    reject(program.begin(lvalue), "the effects of this are not known");
  return {true, {}, emit(XMPRT_OP_PRIVATE)};
}

int SliceBuilder::settledAddress(const Place &place) {
  return place.isInMemory ? place.address : emit(XMPRT_OP_PRIVATE);
}

SliceBuilder::Registers SliceBuilder::load(const Expr *lvalue, const Place &place) {
  const QualType type = lvalue->getType();
  if (!place.isInMemory)
    return place.isBitField ? unknown(type) : copyOf(place.registers);
  const int size = sizeOf(type);
  if (place.isRecorded) {
    // C keeps a subscript inside its array, whatever its value.
    const int address =
        place.array == none || !type->isConstantSizeType()
            ? place.address
            : emit(XMPRT_OP_WITHIN, place.address, place.array,
                   place.arrayBytes - program.context.getTypeSizeInChars(type).getQuantity());
    emitInto(none, isAboveKernel ? XMPRT_OP_READ_ABOVE : XMPRT_OP_READ, address,
             place.isBitField ? emit(XMPRT_OP_ADD, size, constant(1)) : size);
  }
  Registers value;
  for (const Leaf &leaf : leavesOf(type)) {
    const auto bytes =
        static_cast<int>(program.context.getTypeSizeInChars(leaf.type).getQuantity());
    value.push_back(place.isBitField || leaf.isBitField || bytes > 8
                        ? emit(XMPRT_OP_UNKNOWN)
                        : emit(XMPRT_OP_LOAD,
                               leaf.offset == 0
                                   ? place.address
                                   : emit(XMPRT_OP_ADD, place.address, constant(leaf.offset)),
                               leaf.type->isPointerType()                      ? 0
                               : leaf.type->isSignedIntegerOrEnumerationType() ? -bytes
                                                                               : bytes));
  }
  return value;
}

void SliceBuilder::store(const Expr *lvalue, const Place &place, const Registers &value) {
  if (!place.isInMemory)
    return assign(place.registers, place.isBitField ? Registers() : value);
  const VarDecl *variable = rootVariable(lvalue);
  const auto known = variables.find(variable);
  const auto isOwn = [&](const xmprt_instruction &instruction) {
    return instruction.target == known->second.address && instruction.operation == XMPRT_OP_PRIVATE;
  };
  if (known != variables.end() && llvm::any_of(slice.code, isOwn))
    return;
  if (variable && (!holdsArray(variable->getType()) || !place.isRecorded))
    reject(program.begin(lvalue), "this stores to '{0}', which all iterations share",
           variable->getName());
  if (place.mayHoldPointers || holdsPointer(lvalue->getType()))
    reject(program.begin(lvalue),
           "this stores to pointers or beside them, and those differ between ranks");
  if (place.isBitField)
    reject(program.begin(lvalue), "this stores to a bit-field");
  slice.writesText |= lvalue->getType()->isCharType() || lvalue->getType()->isRecordType();
  emitInto(none, XMPRT_OP_WRITE, place.address, sizeOf(lvalue->getType()));
}

} // namespace penumbra
