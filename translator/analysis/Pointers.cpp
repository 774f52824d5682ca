#include "translator/analysis/Pointers.h"

#include "translator/check/LoopShape.h"

namespace penumbra {

using namespace clang;

Pointers::Pointers(const Program &program, const Effects &effects)
    : program(program), effects(effects), calls(effects.calls()) {
  for (const GlobalArray &array : program.arrays)
    numbers.try_emplace(&array, numbers.size());
  solve();
  describeStorage();
  for (const Stmt *node : program.index.all())
    findPlainUses(node);
  for (const FunctionDecl *function : calls.addressTaken())
    if (escaped.count(function) != 0)
      escapedFunctions.insert(function);
}

void Pointers::describeStorage() {
  // Any aligned member may be that of a struct which other files see.
  for (const GlobalArray &array : program.arrays)
    if (isa<FieldDecl>(array.declaration) && !calls.isWholeProgram()) {
      escaped.insert(array.declaration);
      for (const Target &target : contents[array.declaration])
        escaped.insert(target.object);
    }
  exposedArrays = none();
  for (const GlobalArray &array : program.arrays) {
    Objects &objects = storage[&array];
    if (array.isArrayObject())
      distributed.insert(*objects.insert(array.declaration).first);
    for (const Target &target : array.isArrayObject() ? Targets() : contents[array.declaration])
      objects.insert(target.object);
    if (objects.empty())
      objects.insert(&array);
    for (const Object object : objects) {
      arraysByObject.try_emplace(object, none()).first->second.set(numberOf(array));
      if (escaped.count(object) != 0)
        exposedArrays.set(numberOf(array));
    }
  }
  arraysByObject[nullptr] = exposedArrays;
  for (const GlobalArray &array : program.arrays) {
    Targets targets;
    for (const Object object : storageOf(array))
      targets.insert({object});
    aliases.push_back(arraysOf(targets));
  }
}

void Pointers::findPlainUses(const Stmt *node) {
  const auto note = [&](const Targets &targets) {
    for (const Target &target : targets)
      if (target.bareName && !program.index.enclosing<UnaryExprOrTypeTraitExpr>(node))
        plainUses.try_emplace(target.object, PlainUse{target.bareName, node});
  };
  if (!isa<Expr>(node))
    return;
  const auto *unary = dyn_cast<UnaryOperator>(node);
  const auto *binary = dyn_cast<BinaryOperator>(node);
  const auto *cast = dyn_cast<CastExpr>(node);
  const Expr *addressed = unary && unary->getOpcode() == UO_AddrOf ? unary->getSubExpr()
                          : cast && cast->getCastKind() == CK_ArrayToPointerDecay &&
                                  !isa_and_nonnull<ArraySubscriptExpr>(program.index.user(cast))
                              ? cast->getSubExpr()
                              : nullptr;
  if (addressed && !program.objectNames.contains(addressed->IgnoreParens()) &&
      !(program.useAt(addressed) && program.useAt(addressed)->subscripts.empty()))
    for (const Target &target : placesOf(addressed))
      if (target.object && !program.index.enclosing<UnaryExprOrTypeTraitExpr>(node))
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
    if (subscript->getBase()->IgnoreParenImpCasts()->getType()->isPointerType() &&
        !program.findArray(subscript->getBase()))
      note(targetsOf(subscript->getBase()));
  } else if (const auto *member = dyn_cast<MemberExpr>(node); member && member->isArrow()) {
    note(targetsOf(member->getBase()));
  } else if (unary && (unary->getOpcode() == UO_Deref || unary->isIncrementDecrementOp())) {
    note(targetsOf(unary->getSubExpr()));
  } else if (binary && binary->getType()->isPointerType() &&
             (binary->isAdditiveOp() || binary->isCompoundAssignmentOp())) {
    note(targetsOf(binary));
  }
}

ArraySet Pointers::arraysOf(const Targets &targets) const {
  ArraySet arrays = none();
  for (const Target &target : targets)
    if (const auto found = arraysByObject.find(target.object); found != arraysByObject.end())
      arrays |= found->second;
  // An array whose storage comes from another file may be any that other files can reach.
  if (arrays.anyCommon(exposedArrays))
    for (const unsigned number : exposedArrays.set_bits())
      if (storageOf(program.arrays[number]).count(nullptr) != 0)
        arrays.set(number);
  return arrays;
}

bool Pointers::isSeenToReach(const Expr *expression, bool isArgument,
                             const GlobalArray &array) const {
  return llvm::any_of(isArgument ? reachableFrom(expression) : placesOf(expression),
                      [&](const Target &target) {
                        return target.object ? storageOf(array).count(target.object) != 0
                                             : target.bareName && target.bareName->array == &array;
                      });
}

bool Pointers::isLent(const GlobalArray &array) const {
  return llvm::any_of(contents.at(nullptr), [&](const Target &target) {
    return target.object && storageOf(array).count(target.object) != 0;
  });
}

bool Pointers::hasOtherAccessPaths(const GlobalArray &array) const {
  const auto *variable = dyn_cast<VarDecl>(array.declaration);
  return array.storage == GlobalArray::Storage::Parameter ||
         array.storage == GlobalArray::Storage::Borrowed || isLent(array) ||
         (variable && effects.isAddressTaken(variable)) ||
         llvm::any_of(storageOf(array), [&](Object object) {
           return object && object != &array &&
                  (!isDistributed(object) || hasInnerPointers(object) || plainUseOf(object) ||
                   arraysByObject.at(object).count() > 1);
         });
}

const GlobalArray *Pointers::mustAliasOf(const GlobalArray &array) const {
  // In a recursion it is its own.
  if (mustAliases.try_emplace(&array, &array).second) {
    const GlobalArray *alias = findMustAlias(array);
    mustAliases[&array] = alias;
  }
  return mustAliases.lookup(&array);
}

const GlobalArray *Pointers::findMustAlias(const GlobalArray &array) const {
  const auto *own = dyn_cast<VarDecl>(array.declaration);
  if (!own ||
      (!array.isArrayObject() && (effects.isAddressTaken(own) || calls.isVisibleOutside(own))))
    return nullptr;
  const auto *parameter = dyn_cast<ParmVarDecl>(array.declaration);
  if (!parameter || !effects.isImmutable(parameter))
    return &array;
  const auto *function = cast<FunctionDecl>(parameter->getDeclContext());
  const GlobalArray *common = nullptr;
  for (const CallExpr *call : calls.callsOf(function)) {
    const unsigned position = parameter->getFunctionScopeIndex();
    const Use *given = position < call->getNumArgs()
                           ? program.useAt(call->getArg(position)->IgnoreParenCasts())
                           : nullptr;
    if (!given || !given->subscripts.empty() || given->array->rank() != array.rank())
      return &array;
    // The callee could assign a pointer that is not the caller's own.
    const auto *variable = dyn_cast<VarDecl>(given->array->declaration);
    const bool staysTheSame =
        variable && (given->array->isArrayObject() || !mayChange(variable, call));
    const GlobalArray *alias = staysTheSame ? mustAliasOf(*given->array) : nullptr;
    if (!alias || (common && common != alias))
      return &array;
    common = alias;
  }
  return common && !calls.hasUnknownCallers(function) ? common : &array;
}

const Pointers::Objects &Pointers::objectsUnder(const Expr *lvalue) const {
  const auto [known, isNew] = knownObjects.try_emplace(lvalue);
  for (const Target &target : isNew ? placesOf(lvalue) : Targets())
    known->second.insert(target.object);
  return known->second;
}

bool Pointers::overlap(const Objects &a, const Objects &b) const {
  const auto meets = [&](const Objects &these, const Objects &those) {
    return llvm::any_of(these, [&](Object object) {
      return those.count(object) != 0 || (those.count(nullptr) != 0 && escaped.count(object) != 0);
    });
  };
  return meets(a, b) || meets(b, a);
}

/// `restrict` allows pointers derived from the restricted one, which no other parameter is.
bool Pointers::isRestricted(const Expr *lvalue, const Expr *other) const {
  const auto parameterOf = [&](const Expr *place) -> const VarDecl * {
    const VarDecl *variable = rootPointer(place) ? variableOf(rootPointer(place)) : nullptr;
    return isa_and_nonnull<ParmVarDecl>(variable) && effects.isImmutable(variable) ? variable
                                                                                   : nullptr;
  };
  const VarDecl *pointer = parameterOf(lvalue);
  return pointer && pointer->getType().isRestrictQualified() &&
         (rootVariable(other) || (parameterOf(other) && parameterOf(other) != pointer));
}

bool Pointers::mayAlias(const Expr *a, const Expr *b) const {
  const VarDecl *first = rootVariable(a), *second = rootVariable(b);
  // A pointer that is never seen to be set may be anything.
  const Objects &these = objectsUnder(a), &those = objectsUnder(b);
  return !(first && second && first != second) &&
         (these.empty() || those.empty() || overlap(these, those)) && !isRestricted(a, b) &&
         !isRestricted(b, a);
}

bool Pointers::mayRunUnseenCode(const CallExpr *call) const {
  const Calls::Kind kind = calls.kindOf(call);
  return kind == Calls::Kind::Unknown || (kind == Calls::Kind::Foreign && !callbacks().empty());
}

const Pointers::Stores &Pointers::ownStoresOf(const Stmt *root) const {
  const auto [known, isNew] = knownStores.try_emplace(root);
  Stores &stores = known->second;
  const auto add = [&](const Expr *target) {
    // The elements of a global array are never variables.
    if (rootPointer(target) && program.findArray(rootPointer(target)))
      return;
    Objects &objects =
        target->getType()->isFloatingType() ? stores.ofFloatingType : stores.ofAnyType;
    objects.insert(objectsUnder(target).begin(), objectsUnder(target).end());
  };
  for (const Stmt *node : program.index.below(isNew ? root : nullptr)) {
    const auto *name = dyn_cast<DeclRefExpr>(node);
    const auto *call = dyn_cast<CallExpr>(node);
    if (name && program.objectNames.contains(name) && !program.findArray(name))
      add(name);
    else if (const Expr *target = storeTarget(node))
      add(target);
    if (isa<AsmStmt, AtomicExpr>(node) || (call && calls.kindOf(call) == Calls::Kind::Unknown))
      stores.ofAnyType.insert(nullptr);
    if (!call || calls.kindOf(call) == Calls::Kind::Pure)
      continue;
    if (const FunctionDecl *callee = effects.definitionOf(call)) {
      stores.callees.insert(callee);
      continue;
    }
    if (mayRunUnseenCode(call))
      for (const FunctionDecl *function : calls.defined())
        if (calls.hasUnknownCallers(function))
          stores.callees.insert(function);
    // What a library is given from outside, such as a FILE, is its own.
    for (const Expr *argument : call->arguments())
      if (const QualType pointee = argument->getType()->getPointeeType();
          !pointee.isNull() && !pointee.isConstQualified())
        for (const Target &target : reachableFrom(argument))
          if (target.object || pointee->isVoidType() || pointee->isIntegerType())
            stores.ofAnyType.insert(target.object);
  }
  return stores;
}

bool Pointers::mayChange(const Objects &objects, QualType type, const Stmt *root) const {
  const bool mayBeFloating = !type->isIntegerType() && !type->isPointerType();
  llvm::SmallSetVector<const Stmt *, 16> bodies;
  bodies.insert(root);
  for (size_t next = 0; next < bodies.size(); next++) {
    const Stores &stores = ownStoresOf(bodies[next]);
    if (overlap(objects, stores.ofAnyType) ||
        (mayBeFloating && overlap(objects, stores.ofFloatingType)))
      return true;
    for (const FunctionDecl *callee : stores.callees)
      bodies.insert(callee->getBody());
  }
  return false;
}

bool Pointers::mayChange(const VarDecl *variable, const Stmt *root) const {
  if (effects.isPrivate(variable) && variable->getType()->isScalarType())
    return findStore(program, root, variable) != nullptr;
  if (program.coarrays.count(variable->getCanonicalDecl()) != 0 && effects.hasOpaqueCall(root))
    return true;
  return !variable->getType().isConstant(program.context) &&
         mayChange({variable->getCanonicalDecl()}, variable->getType(), root);
}

bool Pointers::mayChange(const Expr *lvalue, const Stmt *root) const {
  return mayChange(objectsUnder(lvalue), lvalue->getType(), root);
}

std::optional<Pointers::PlainUse> Pointers::plainUseOf(Object object) const {
  const auto found = plainUses.find(object);
  return found == plainUses.end() ? std::nullopt : std::optional(found->second);
}

} // namespace penumbra
