#include "translator/analysis/Pointers.h"

#include "translator/tokens/Markers.h"

namespace penumbra {

using namespace clang;

template <typename Set>
static Set &operator+=(Set &set, const Set &more) {
  set.insert(more.begin(), more.end());
  return set;
}

/// The fields of a union are one.
static const FieldDecl *objectOf(const FieldDecl *field) {
  return field->getParent()->isUnion() ? *field->getParent()->field_begin() : field;
}

static bool mayHoldPointer(QualType type) {
  return type->getBaseElementTypeUnsafe()->isPointerType();
}

Pointers::Pointers(const Program &program, const Calls &calls) : program(program), calls(calls) {
  for (const GlobalArray &array : program.arrays)
    numbers.try_emplace(&array, numbers.size());
  std::vector<const Stmt *> flows;
  llvm::copy_if(program.index.all(), std::back_inserter(flows), [](const Stmt *node) {
    const Expr *target = storeTarget(node);
    const auto *cast = dyn_cast<CastExpr>(node);
    return (target && mayHoldPointer(target->getType())) ||
           (cast && cast->getCastKind() == CK_PointerToIntegral) ||
           isa<CallExpr, ReturnStmt, InitListExpr, CompoundLiteralExpr>(node);
  });
  while (std::exchange(hasGrown, false)) {
    for (const DeclaratorDecl *declaration : program.index.variablesAndFields())
      if (const auto *variable = dyn_cast<VarDecl>(declaration);
          variable && variable->getInit() && mayHoldPointer(variable->getType()))
        flow(variable->getCanonicalDecl(), targetsOf(variable->getInit()));
    for (const Stmt *node : flows)
      flowThrough(node);
    flowFromOutside();
  }
  describeStorage();
  for (const Stmt *node : program.index.all())
    findPlainUses(node);
}

Pointers::Targets Pointers::targetsOf(const Expr *value) const {
  value = value->IgnoreParens();
  const auto *cast = dyn_cast<CastExpr>(value);
  const Use *use = program.useAt(value);
  const auto stamped = [](const Targets &targets, const Use *name) {
    Targets result;
    for (const Target &target : targets)
      result.insert({target.object, name});
    return result;
  };
  if (use && use->subscripts.empty())
    return stamped(use->array->isArrayObject() ? placesOf(use->name) : contentsOf(use->name), use);
  if (value->isLValue())
    return value->getType()->isArrayType() ? stamped(placesOf(value), nullptr) : contentsOf(value);
  // With no declaration it returns int, but the translated call does not.
  if (const CallExpr *allocation = asCallOf(value->IgnoreParenCasts(), "xmp_malloc"))
    return {{allocation}};
  if (cast)
    return cast->getCastKind() == CK_IntegralToPointer ? Targets{Target()}
                                                       : targetsOf(cast->getSubExpr());
  if (const auto *call = dyn_cast<CallExpr>(value))
    return resultOf(call);
  if (const auto *unary = dyn_cast<UnaryOperator>(value); unary && unary->getOpcode() == UO_AddrOf)
    return stamped(placesOf(unary->getSubExpr()), nullptr);
  if (isa<MemberExpr>(value))
    return contentsOf(value);
  if (isa<VAArgExpr, AtomicExpr>(value))
    return {Target()};
  Targets targets;
  if (!mayHoldPointer(value->getType()))
    return targets;
  if (const auto *block = dyn_cast<StmtExpr>(value))
    return targetsOf(llvm::cast<Expr>(block->getSubStmt()->getStmtExprResult()));
  for (const Stmt *child : value->children())
    if (const auto *operand = dyn_cast_or_null<Expr>(child);
        operand && mayHoldPointer(operand->getType()))
      targets += targetsOf(operand);
  return targets;
}

Pointers::Targets Pointers::placesOf(const Expr *lvalue) const {
  lvalue = lvalue->IgnoreParens();
  if (const VarDecl *variable = isa<DeclRefExpr>(lvalue) ? variableOf(lvalue) : nullptr)
    return {{variable}};
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue))
    return targetsOf(subscript->getBase());
  if (const auto *unary = dyn_cast<UnaryOperator>(lvalue))
    return unary->getOpcode() == UO_Deref ? targetsOf(unary->getSubExpr())
                                          : placesOf(unary->getSubExpr());
  const auto *member = dyn_cast<MemberExpr>(lvalue);
  if (!member)
    return {{lvalue}};
  Targets places = {{objectOf(cast<FieldDecl>(member->getMemberDecl()))}};
  if (program.arraysByDeclaration.contains(member->getMemberDecl()))
    return places;
  return places += member->isArrow() ? targetsOf(member->getBase()) : placesOf(member->getBase());
}

Pointers::Targets Pointers::contentsOf(const Expr *lvalue) const {
  Targets targets;
  if (!mayHoldPointer(lvalue->getType()))
    return targets;
  const auto *member = dyn_cast<MemberExpr>(lvalue->IgnoreParens());
  for (const Target &place : placesOf(lvalue)) {
    const bool isWholeStruct = member && place.object &&
                               place.object != objectOf(cast<FieldDecl>(member->getMemberDecl()));
    if (const auto found = contents.find(place.object); found != contents.end() && !isWholeStruct)
      targets += found->second;
  }
  return targets;
}

Pointers::Targets Pointers::resultOf(const CallExpr *call) const {
  Targets targets;
  if (!mayHoldPointer(call->getType()))
    return targets;
  if (calleeName(call) == descriptorMarker) {
    const Expr *name = call->getNumArgs() == 1 ? call->getArg(0)->IgnoreParenImpCasts() : nullptr;
    for (const Target &target : name ? targetsOf(name) : Targets())
      targets.insert({target.object});
    return targets;
  }
  for (const FunctionDecl *callee : calls.calleesOf(call))
    if (const auto found = contents.find(callee); found != contents.end())
      targets += found->second;
  if (calls.kindOf(call) == Calls::Kind::Unknown && calls.calleesOf(call).empty())
    return {Target()};
  if (!calls.calleesOf(call).empty())
    return targets;
  targets.insert({call});
  for (const Expr *argument : call->arguments())
    targets += targetsOf(argument);
  return targets;
}

/// Through pointers to pointers, and through the fields of whatever its type leads to.
Pointers::Targets Pointers::reachableFrom(const Expr *argument) const {
  llvm::SetVector<Object> holders;
  Targets reached = targetsOf(argument);

  for (const Target &target : reached)
    holders.insert(target.object);
  llvm::SetVector<const Type *> types;
  types.insert(argument->IgnoreParenCasts()->getType().getCanonicalType().getTypePtr());
  for (size_t next = 0; next < types.size(); next++) {
    types.insert(
        types[next]->getPointeeOrArrayElementType()->getCanonicalTypeInternal().getTypePtr());
    if (const RecordDecl *record = types[next]->getAsRecordDecl())
      for (const FieldDecl *field : record->fields()) {
        holders.insert(objectOf(field));
        types.insert(field->getType().getCanonicalType().getTypePtr());
        if (program.arraysByDeclaration.contains(field))
          reached.insert({field});
      }
  }
  for (size_t next = 0; next < holders.size(); next++)
    if (const auto found = contents.find(holders[next]); found != contents.end() && holders[next])
      for (const Target &target : found->second) {
        reached.insert(target);
        holders.insert(target.object);
      }
  return reached;
}

void Pointers::flow(Object into, const Targets &targets) {
  Targets &held = contents[into];
  const size_t count = held.size();
  hasGrown |= (held += targets).size() != count;
}

void Pointers::flowThrough(const Stmt *node) {
  if (const auto *call = dyn_cast<CallExpr>(node)) {
    flowThroughCall(call);
  } else if (const auto *exit = dyn_cast<ReturnStmt>(node)) {
    if (exit->getRetValue() && mayHoldPointer(exit->getRetValue()->getType()))
      flow(program.index.function(exit), targetsOf(exit->getRetValue()));
  } else if (const auto *written = dyn_cast<InitListExpr>(node)) {
    const InitListExpr *list = written->isSemanticForm() ? written : written->getSemanticForm();
    if (const RecordDecl *record = list->getType()->getAsRecordDecl())
      for (const auto &[field, part] : llvm::zip(record->fields(), list->inits()))
        flow(objectOf(field),
             part && mayHoldPointer(part->getType()) ? targetsOf(part) : Targets());
    // Braces may have been left out.
    for (const Expr *part : list->inits())
      if (isa_and_nonnull<InitListExpr>(part))
        flowThrough(part);
  } else if (const auto *literal = dyn_cast<CompoundLiteralExpr>(node)) {
    flow(literal, targetsOf(literal->getInitializer()));
  } else if (const auto *cast = dyn_cast<CastExpr>(node)) {
    flow(nullptr, targetsOf(cast->getSubExpr()));
  } else if (const auto *assignment = dyn_cast<BinaryOperator>(node)) {
    const Targets targets = targetsOf(assignment->getRHS());
    const auto *member = dyn_cast<MemberExpr>(assignment->getLHS()->IgnoreParens());
    for (const Target &place : placesOf(assignment->getLHS()))
      if (!member || !place.object ||
          place.object == objectOf(llvm::cast<FieldDecl>(member->getMemberDecl())))
        flow(place.object, targets);
  }
}

void Pointers::flowThroughCall(const CallExpr *call) {
  const Calls::Functions callees = calls.calleesOf(call);
  const Calls::Kind kind = calls.kindOf(call);
  for (const auto &[i, argument] : llvm::enumerate(call->arguments())) {
    if (argument->getType()->isArithmeticType())
      continue;
    for (const FunctionDecl *callee : callees)
      flow(i < callee->getNumParams() ? callee->getParamDecl(i) : nullptr, targetsOf(argument));
    if (callees.empty() && (kind == Calls::Kind::Foreign || kind == Calls::Kind::Unknown))
      flow(nullptr, reachableFrom(argument));
  }
  if (call->getNumArgs() == 3 && calleeName(call).contains("mem"))
    for (const Target &source : targetsOf(call->getArg(1)))
      for (const Target &target : targetsOf(call->getArg(0)))
        flow(target.object, Targets(contents[source.object]));
}

/// What other files hold, they may store anywhere that they can reach.
void Pointers::flowFromOutside() {
  const Targets outside = {Target()};
  flow(nullptr, outside);
  for (const FunctionDecl *function : calls.defined())
    for (const ParmVarDecl *parameter : function->parameters())
      if (calls.hasUnknownCallers(function) && mayHoldPointer(parameter->getType()))
        flow(parameter, outside);
  for (const DeclaratorDecl *declaration : program.index.variablesAndFields())
    if (const auto *variable = dyn_cast<VarDecl>(declaration);
        variable && variable->hasExternalFormalLinkage() && !calls.isWholeProgram() &&
        mayHoldPointer(variable->getType()))
      flow(variable->getCanonicalDecl(), outside);
  for (const Target &target : Targets(contents[nullptr]))
    if (target.object)
      flow(target.object, outside);
}

void Pointers::describeStorage() {
  for (const Target &target : contents[nullptr])
    lent.insert(target.object);
  std::set<Object> reachable = lent;
  for (const DeclaratorDecl *declaration : program.index.variablesAndFields()) {
    const auto *variable = dyn_cast<VarDecl>(declaration);
    if (calls.isWholeProgram() || (variable && !variable->hasExternalFormalLinkage()))
      continue;
    // Any field may be that of a struct which other files see.
    reachable.insert(declaration->getCanonicalDecl());
    for (const Target &target : contents[declaration->getCanonicalDecl()])
      reachable.insert(target.object);
  }
  for (const FunctionDecl *function : calls.defined())
    for (const Target &target : calls.hasUnknownCallers(function) ? contents[function] : Targets())
      reachable.insert(target.object);

  exposedArrays = none();
  for (const GlobalArray &array : program.arrays) {
    std::set<Object> &objects = storage[&array];
    if (array.isArrayObject())
      distributed.insert(*objects.insert(array.declaration).first);
    for (const Target &target : array.isArrayObject() ? Targets() : contents[array.declaration])
      objects.insert(target.object);
    if (objects.empty())
      objects.insert(&array);
    for (const Object object : objects) {
      arraysByObject.try_emplace(object, none()).first->second.set(numberOf(array));
      if (reachable.count(object) != 0)
        exposedArrays.set(numberOf(array));
    }
  }
  arraysByObject[nullptr] = exposedArrays;
  for (const auto &[holder, targets] : contents)
    for (const Target &target : targets)
      if (target.object)
        pointedAt.insert(target.object);
}

void Pointers::findPlainUses(const Stmt *node) {
  const auto note = [&](const Targets &targets) {
    for (const Target &target : targets)
      if (target.bareName)
        plainUses.try_emplace(target.object, PlainUse{target.bareName, node});
  };
  const auto *expression = dyn_cast<Expr>(node);
  if (!expression || program.index.enclosing<UnaryExprOrTypeTraitExpr>(node))
    return;
  const auto *unary = dyn_cast<UnaryOperator>(node);
  const auto *binary = dyn_cast<BinaryOperator>(node);
  const auto *cast = dyn_cast<CastExpr>(node);
  const Expr *addressed = unary && unary->getOpcode() == UO_AddrOf ? unary->getSubExpr()
                          : cast && cast->getCastKind() == CK_ArrayToPointerDecay &&
                                  !isa_and_nonnull<ArraySubscriptExpr>(program.index.user(cast))
                              ? cast->getSubExpr()
                              : nullptr;
  if (addressed && !(program.useAt(addressed) && program.useAt(addressed)->subscripts.empty()))
    for (const Target &target : placesOf(addressed))
      if (target.object)
        pointedInto.insert(target.object);

  if (const auto *call = dyn_cast<CallExpr>(node)) {
    const StringRef name = calleeName(call);
    if (name == "xmp_malloc")
      distributed.insert(call);
    if (calls.calleesOf(call).empty() && name != "free" && !name.starts_with("__xmp_") &&
        name != "xmp_free" && !name.ends_with("printf"))
      for (const Expr *argument : call->arguments())
        note(argument->getType()->isPointerType() ? targetsOf(argument) : Targets());
  } else if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(node)) {
    if (!program.findArray(subscript->getBase()))
      note(targetsOf(subscript->getBase()));
  } else if (const auto *member = dyn_cast<MemberExpr>(node); member && member->isArrow()) {
    note(targetsOf(member->getBase()));
  } else if (unary && (unary->getOpcode() == UO_Deref || unary->isIncrementDecrementOp())) {
    note(targetsOf(unary->getSubExpr()));
  } else if (binary && (binary->isAdditiveOp() || binary->isCompoundAssignmentOp())) {
    note(targetsOf(binary));
  }
}

ArraySet Pointers::arraysOf(Targets targets, Outside outside) const {
  if (outside == Outside::Ignore)
    targets.erase(Target());
  ArraySet arrays = none();
  for (const Target &target : targets)
    if (const auto found = arraysByObject.find(target.object); found != arraysByObject.end())
      arrays |= found->second;
  // An array whose storage comes from another file may be any that other files can reach.
  if (outside == Outside::Include && arrays.anyCommon(exposedArrays))
    for (const unsigned number : exposedArrays.set_bits())
      if (storageOf(program.arrays[number]).count(nullptr) != 0)
        arrays.set(number);
  return arrays;
}

ArraySet Pointers::arraysUnder(const Expr *lvalue, Outside outside) const {
  return arraysOf(placesOf(lvalue), outside);
}

ArraySet Pointers::arraysBehind(const Expr *argument, Outside outside) const {
  return arraysOf(reachableFrom(argument), outside);
}

ArraySet Pointers::aliasesOf(const GlobalArray &array) const {
  Targets targets;
  for (const Object object : storageOf(array))
    targets.insert({object});
  return arraysOf(targets, Outside::Include);
}

bool Pointers::isLent(const GlobalArray &array) const {
  return llvm::any_of(storageOf(array),
                      [&](Object object) { return object && lent.count(object); });
}

bool Pointers::mayChangeUnseen(const GlobalArray &array) const {
  const auto *variable = dyn_cast<VarDecl>(array.declaration);
  return !variable || (!array.isArrayObject() &&
                       (pointedAt.contains(variable) ||
                        (variable->hasExternalFormalLinkage() && !calls.isWholeProgram())));
}

std::optional<Pointers::PlainUse> Pointers::plainUseOf(Object object) const {
  const auto found = plainUses.find(object);
  return found == plainUses.end() ? std::nullopt : std::optional(found->second);
}

} // namespace penumbra
