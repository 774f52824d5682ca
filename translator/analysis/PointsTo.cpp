// Where the address in each pointer may have come from.
#include "translator/analysis/Pointers.h"

#include "translator/tokens/Markers.h"

#include "llvm/ADT/SetOperations.h"

namespace penumbra {

using namespace clang;

template <typename Set>
static Set &operator+=(Set &set, const Set &more) {
  set.insert(more.begin(), more.end());
  return set;
}

/// Holds the pointers that are copied under another type: as bytes, or as another struct.
constexpr char bytesObject = 0;
constexpr Pointers::Object bytes = &bytesObject;

/// The fields of a union are one.
static const FieldDecl *objectOf(const FieldDecl *field) {
  return field->getParent()->isUnion() ? *field->getParent()->field_begin() : field;
}

static bool mayHoldPointer(QualType type) {
  return QualType(type->getBaseElementTypeUnsafe(), 0).getAtomicUnqualifiedType()->isPointerType();
}

/// The fields of all the structs that the type holds or, if so asked, points to.
static std::vector<const FieldDecl *> fieldsOf(QualType type, bool followsPointers) {
  std::vector<const FieldDecl *> fields;
  llvm::SmallSetVector<const Type *, 8> types;
  types.insert(type.getCanonicalType().getTypePtr());
  for (size_t next = 0; next < types.size(); next++) {
    if (followsPointers || types[next]->isArrayType())
      types.insert(
          types[next]->getPointeeOrArrayElementType()->getCanonicalTypeInternal().getTypePtr());
    if (const RecordDecl *record = types[next]->getAsRecordDecl())
      for (const FieldDecl *field : record->fields()) {
        fields.push_back(field);
        types.insert(field->getType().getCanonicalType().getTypePtr());
      }
  }
  return fields;
}

static Pointers::Objects pointerFieldsOf(QualType type, bool followsPointers) {
  Pointers::Objects objects;
  for (const FieldDecl *field : fieldsOf(type, followsPointers))
    if (mayHoldPointer(field->getType()))
      objects.insert(objectOf(field));
  return objects;
}

void Pointers::solve() {
  std::vector<const Stmt *> flows;
  llvm::copy_if(program.index.all(), std::back_inserter(flows), [](const Stmt *node) {
    if (const auto *conversion = dyn_cast<CastExpr>(node))
      return llvm::is_contained({CK_PointerToIntegral, CK_BitCast}, conversion->getCastKind());
    if (const auto *call = dyn_cast<CallExpr>(node))
      return !call->getType()->isArithmeticType() ||
             llvm::any_of(call->arguments(),
                          [](const Expr *given) { return !given->getType()->isArithmeticType(); });
    const Expr *target = storeTarget(node);
    return (target && mayHoldPointer(target->getType())) ||
           (isa<AtomicExpr>(node) && mayHoldPointer(cast<AtomicExpr>(node)->getValueType())) ||
           isa<ReturnStmt, InitListExpr, CompoundLiteralExpr, AsmStmt>(node);
  });
  // Pointers that are themselves members of a union are one object already.
  std::vector<Objects> unions;
  for (const DeclaratorDecl *declaration : program.index.variablesAndFields())
    if (const auto *field = dyn_cast<FieldDecl>(declaration);
        field && field->getParent()->isUnion() && !mayHoldPointer(field->getType()))
      unions.push_back(pointerFieldsOf(program.context.getRecordType(field->getParent()),
                                       /*followsPointers=*/false));
  while (std::exchange(hasGrown, false)) {
    for (const DeclaratorDecl *declaration : program.index.variablesAndFields())
      if (const auto *variable = dyn_cast<VarDecl>(declaration);
          variable && variable->getInit() && mayHoldPointer(variable->getType()))
        flow(variable->getCanonicalDecl(), targetsOf(variable->getInit()));
    for (const Objects &members : unions)
      mix(members);
    for (const Stmt *node : flows)
      flowThrough(node);
    flowFromOutside();
  }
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
  if (cast && cast->getCastKind() == CK_IntegralToPointer) {
    Targets targets = {Target()};
    return contents.count(bytes) != 0 ? targets += contents.at(bytes) : targets;
  }
  if (cast) {
    Targets targets = targetsOf(cast->getSubExpr());
    // `(double **)&handle` leads to a member of the struct.
    if (cast->getCastKind() == CK_BitCast && cast->getType()->isPointerType() &&
        mayHoldPointer(cast->getType()->getPointeeType()))
      for (const Object slot : slotsOf(targets))
        targets.insert({slot});
    return targets;
  }
  if (value->getType()->isFunctionType())
    return placesOf(value);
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
  if (const auto *name = dyn_cast<DeclRefExpr>(lvalue); name && isa<FunctionDecl>(name->getDecl()))
    return {{cast<FunctionDecl>(name->getDecl())->getDefinition()}};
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
  holders.set_union(slotsOf(reached));
  for (const FieldDecl *field :
       fieldsOf(argument->IgnoreParenCasts()->getType(), /*followsPointers=*/true)) {
    holders.insert(objectOf(field));
    if (program.arraysByDeclaration.contains(field))
      reached.insert({field});
  }
  for (size_t next = 0; next < holders.size(); next++)
    if (const auto found = contents.find(holders[next]); found != contents.end() && holders[next])
      for (const Target &target : found->second) {
        reached.insert(target);
        holders.insert(target.object);
      }
  return reached;
}

Pointers::Objects Pointers::slotsOf(const Targets &targets) const {
  Objects all;
  for (const Target &target : targets)
    if (const auto found = slots.find(target.object); found != slots.end())
      all += found->second;
  return all;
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
    std::vector<const FieldDecl *> fields;
    if (const RecordDecl *record = list->getType()->getAsRecordDecl())
      llvm::copy_if(record->fields(), std::back_inserter(fields),
                    std::not_fn(&FieldDecl::isUnnamedBitField));
    for (const auto &[field, part] : llvm::zip(fields, list->inits()))
      flow(objectOf(field), part && mayHoldPointer(part->getType()) ? targetsOf(part) : Targets());
    // Braces may have been left out.
    for (const Expr *part : list->inits())
      if (isa_and_nonnull<InitListExpr>(part))
        flowThrough(part);
  } else if (const auto *literal = dyn_cast<CompoundLiteralExpr>(node)) {
    flow(literal, targetsOf(literal->getInitializer()));
  } else if (const auto *cast = dyn_cast<CastExpr>(node)) {
    flowThroughCast(cast);
  } else if (isa<AsmStmt, AtomicExpr>(node)) {
    for (const Stmt *child : node->children()) {
      const auto *operand = llvm::cast<Expr>(child);
      escape(operand);
      if (operand->isLValue())
        flow(nullptr, placesOf(operand));
    }
  } else if (const auto *assignment = dyn_cast<BinaryOperator>(node)) {
    const Targets targets = targetsOf(assignment->getRHS());
    const auto *member = dyn_cast<MemberExpr>(assignment->getLHS()->IgnoreParens());
    for (const Target &place : placesOf(assignment->getLHS()))
      if (!member || !place.object ||
          place.object == objectOf(llvm::cast<FieldDecl>(member->getMemberDecl())))
        flow(place.object, targets);
  }
}

void Pointers::flowThroughCast(const CastExpr *cast) {
  const QualType from = cast->getSubExpr()->getType()->getPointeeType();
  const QualType to = cast->getType()->getPointeeType();
  if (from.isNull())
    return;
  if (to.isNull())
    return escape(cast->getSubExpr());
  if (const auto *call = dyn_cast_or_null<CallExpr>(program.index.user(cast));
      call && calls.kindOf(call) == Calls::Kind::Library)
    return;
  const Targets targets = targetsOf(cast->getSubExpr());
  for (const Target &target : targets) {
    Objects held = pointerFieldsOf(from, /*followsPointers=*/false);
    if (mayHoldPointer(from))
      held.insert(target.object);
    for (const Object slot : target.object ? held : Objects())
      hasGrown |= slots[target.object].insert(slot).second;
  }
  Objects held = slotsOf(targets);
  const Objects expected = pointerFieldsOf(to, /*followsPointers=*/false);
  if (!held.empty() && (to->isIntegerType() || !llvm::set_is_subset(expected, held)))
    mix(held += expected);
}

/// Any of these may come to hold what another does.
void Pointers::mix(const Objects &holders) {
  for (const Object holder : holders) {
    flow(bytes, contents[holder]);
    flow(holder, contents[bytes]);
  }
}

void Pointers::escape(const Expr *value) {
  flow(nullptr, reachableFrom(value));
  share(value->IgnoreParenCasts()->getType());
}

/// Other files may set the pointers in any struct of a type that passes between them and this one.
void Pointers::share(QualType type) {
  for (const Object field : pointerFieldsOf(type, /*followsPointers=*/true))
    hasGrown |= escaped.insert(field).second;
}

void Pointers::flowThroughCall(const CallExpr *call) {
  const Calls::Functions callees = calls.calleesOf(call);
  const Calls::Kind kind = calls.kindOf(call);
  const bool mayLeaveFile = (kind == Calls::Kind::Foreign || kind == Calls::Kind::Unknown) &&
                            (callees.empty() || !calls.isWholeProgram());
  for (const auto &[i, argument] : llvm::enumerate(call->arguments())) {
    if (argument->getType()->isArithmeticType())
      continue;
    for (const FunctionDecl *callee : callees)
      flow(i < callee->getNumParams() ? callee->getParamDecl(i) : nullptr, targetsOf(argument));
    if (mayLeaveFile)
      escape(argument);
  }
  if (mayLeaveFile)
    share(call->getType());
  if (call->getNumArgs() < 3 || kind == Calls::Kind::Defined ||
      !(calleeName(call).contains("mem") || calleeName(call) == "bcopy"))
    return;
  const auto pointee = [](const Expr *side) {
    const Type *type = side->IgnoreParenCasts()->getType()->getPointeeOrArrayElementType();
    return QualType(type->getCanonicalTypeUnqualified());
  };
  // A copy between structs of one type leaves each pointer in its own field.
  const Expr *first = call->getArg(0), *second = call->getArg(1);
  if (!first->getType()->isPointerType() || !second->getType()->isPointerType() ||
      (pointee(first) == pointee(second) && pointee(first)->isRecordType()))
    return;
  for (const Expr *side : {first, second}) {
    const Targets targets = targetsOf(side);
    Objects holders = slotsOf(targets);
    holders += pointerFieldsOf(pointee(side), /*followsPointers=*/false);
    for (const Target &target : mayHoldPointer(pointee(side)) ? targets : Targets())
      holders.insert(target.object);
    mix(holders);
  }
}

/// What other files hold, they may store anywhere that they can reach.
void Pointers::flowFromOutside() {
  const Targets outside = {Target()};
  flow(nullptr, outside);
  llvm::SetVector<Object> reached(escaped.begin(), escaped.end());
  for (const FunctionDecl *function : calls.defined()) {
    if (!calls.hasUnknownCallers(function))
      continue;
    for (const ParmVarDecl *parameter : function->parameters()) {
      if (mayHoldPointer(parameter->getType()))
        flow(parameter, outside);
      if (!calls.isWholeProgram())
        share(parameter->getType());
    }
    for (const Target &result : contents[function])
      reached.insert(result.object);
    if (!calls.isWholeProgram())
      share(function->getReturnType());
  }
  for (const DeclaratorDecl *declaration : program.index.variablesAndFields())
    if (const auto *variable = dyn_cast<VarDecl>(declaration);
        variable && calls.isVisibleOutside(variable)) {
      reached.insert(variable->getCanonicalDecl());
      share(variable->getType());
    }
  reached.insert(nullptr);
  for (size_t next = 0; next < reached.size(); next++) {
    if (reached[next])
      reached.set_union(slotsOf({{reached[next]}}));
    for (const Target &target : contents[reached[next]])
      reached.insert(target.object);
    flow(reached[next], outside);
  }
  escaped.insert(reached.begin(), reached.end());
}

} // namespace penumbra
