#include "translator/analysis/Effects.h"

#include "translator/check/LoopShape.h"
#include "translator/tokens/Markers.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetVector.h"

namespace penumbra {

using namespace clang;

static bool isInsideItsLoop(const Program &program, const Stmt *node, const VarDecl *variable) {
  while (const auto *loop = program.index.enclosing<ForStmt>(node)) {
    if (controlVariable(loop) == variable)
      return true;
    node = loop;
  }
  return false;
}

Effects::Effects(const Program &program) : program(program) {
  for (const Stmt *node : program.index.all()) {
    const auto *name = dyn_cast<DeclRefExpr>(node);
    const VarDecl *variable = name ? variableOf(name) : nullptr;
    if (!variable)
      continue;
    const Stmt *user = program.index.user(name);
    const auto *unary = dyn_cast_or_null<UnaryOperator>(user);
    if (program.syntax.namesInNestedFunctions.contains(variable->getName()))
      for (auto *escaped : {&addressTaken, &addressKept, &readOutsideLoops})
        escaped->insert(variable);
    if ((unary && unary->getOpcode() == UO_AddrOf) || isa_and_nonnull<AsmStmt>(user))
      addressTaken.insert(variable);
    if (unary && unary->getOpcode() == UO_AddrOf &&
        !isa_and_nonnull<CallExpr>(program.index.user(unary)))
      addressKept.insert(variable);
    const bool isDirectiveOperand = program.objectNames.contains(name) && !program.findArray(name);
    if (isDirectiveOperand || (user && storeTarget(user) == name))
      stored[variable].push_back(user);
    if (!isInsideItsLoop(program, name, variable))
      readOutsideLoops.insert(variable);
  }
}

bool Effects::isPrivate(const VarDecl *variable) const {
  return variable->hasLocalStorage() && !addressTaken.contains(variable) &&
         !variable->getType().isVolatileQualified();
}

bool Effects::isImmutable(const VarDecl *variable) const {
  return isPrivate(variable) && !stored.contains(variable);
}

const FunctionDecl *Effects::definitionOf(const CallExpr *call) const {
  const FunctionDecl *callee = call->getDirectCallee();
  const FunctionDecl *definition = callee ? callee->getDefinition() : nullptr;
  return definition && definition->getBody() && !definition->isWeak() &&
                 !program.context.getSourceManager().isInSystemHeader(definition->getLocation())
             ? definition
             : nullptr;
}

bool Effects::isPure(const CallExpr *call) const {
  const FunctionDecl *callee = call->getDirectCallee();
  if (!callee)
    return false;
  const Builtin::Context &builtins = program.context.BuiltinInfo;
  const unsigned builtin = callee->getBuiltinID();
  return callee->hasAttr<ConstAttr>() || callee->getName() == sectionMarker ||
         callee->getName().starts_with("__tg_") ||
         (builtin &&
          (builtins.isConst(builtin) || builtins.isConstWithoutErrnoAndExceptions(builtin) ||
           builtins.isConstWithoutExceptions(builtin)));
}

bool Effects::hasOpaqueCall(const Stmt *root) const {
  return program.index.contains<AsmStmt, AtomicExpr>(root) ||
         program.index.any<CallExpr>(root, [&](const CallExpr *call) { return !isPure(call); });
}

bool Effects::isInvariant(const VarDecl *variable, const Stmt *root) const {
  if (program.tokens.indexOf(variable->getLocation()) >= program.begin(root) ||
      variable->getType().isVolatileQualified())
    return false;
  if (isImmutable(variable) || variable->getType().isConstQualified())
    return true;
  if (findStore(program, root, variable))
    return false;
  return isPrivate(variable) || (!addressTaken.contains(variable) && !hasOpaqueCall(root));
}

bool Effects::isInvariant(const Expr *expression, const Stmt *root) const {
  return !expression || (!expression->HasSideEffects(program.context) &&
                         llvm::all_of(loads(expression), [&](const Expr *load) {
                           const VarDecl *variable = variableOf(load);
                           return variable && isInvariant(variable, root);
                         }));
}

bool Effects::isSeenToChange(const VarDecl *variable, const Stmt *root) const {
  const auto takesAddress = [&](const UnaryOperator *unary) {
    return unary->getOpcode() == UO_AddrOf && variableOf(unary->getSubExpr()) == variable;
  };
  const auto isIndirect = [&](const CallExpr *call) {
    return variable->hasGlobalStorage() && !call->getDirectCallee();
  };
  if (isImmutable(variable) || variable->getType().isConstQualified())
    return false;
  if (addressKept.contains(variable))
    return true;
  llvm::SmallSetVector<const Stmt *, 8> bodies;
  bodies.insert(root);
  for (size_t i = 0; i < bodies.size(); i++) {
    if (findStore(program, bodies[i], variable) ||
        program.index.any<UnaryOperator>(bodies[i], takesAddress) ||
        program.index.any<CallExpr>(bodies[i], isIndirect))
      return true;
    for (const Stmt *node : program.index.below(variable->hasGlobalStorage() ? bodies[i] : nullptr))
      if (const auto *call = dyn_cast<CallExpr>(node); call && definitionOf(call))
        bodies.insert(definitionOf(call)->getBody());
  }
  return false;
}

ArrayRef<const Stmt *> Effects::storesTo(const VarDecl *variable) const {
  const auto found = stored.find(variable);
  return found == stored.end() ? ArrayRef<const Stmt *>() : ArrayRef(found->second);
}

bool Effects::isReadOutsideItsLoops(const VarDecl *variable) const {
  return variable->hasGlobalStorage() || readOutsideLoops.contains(variable);
}

const LoopShape *Effects::countedShape(const ForStmt *loop) const {
  const auto [known, isNew] = shapes.try_emplace(loop);
  if (isNew)
    known->second = shapeOf(program, loop);
  return known->second ? &*known->second : nullptr;
}

MemoryObject Effects::objectOf(const Expr *lvalue) const {
  while (true) {
    lvalue = lvalue->IgnoreParenImpCasts();
    if (const Use *use = program.useAt(lvalue); use && !use->subscripts.empty())
      return {use->array->declaration, !use->array->isArrayObject()};
    const Expr *base = nullptr;
    if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue))
      base = subscript->getBase();
    else if (const auto *member = dyn_cast<MemberExpr>(lvalue))
      base = member->getBase();
    else if (const auto *unary = dyn_cast<UnaryOperator>(lvalue);
             unary && unary->getOpcode() == UO_Deref)
      base = unary->getSubExpr();
    else
      return {variableOf(lvalue), false};
    if (base->IgnoreParenImpCasts()->getType()->isPointerType())
      return {variableOf(base), true};
    lvalue = base;
  }
}

bool Effects::areDisjoint(MemoryObject a, MemoryObject b) const {
  if (!a.declaration || !b.declaration || a.declaration == b.declaration)
    return false;
  const auto isParameter = [&](MemoryObject object) {
    const auto *parameter = dyn_cast<ParmVarDecl>(object.declaration);
    return parameter && isImmutable(parameter);
  };
  // `restrict` allows pointers derived from the restricted one, which no parameter is.
  const auto excludes = [&](MemoryObject pointer, MemoryObject other) {
    return pointer.isPointee && pointer.declaration->getType().isRestrictQualified() &&
           isParameter(pointer) && (!other.isPointee || isParameter(other));
  };
  return (!a.isPointee && !b.isPointee) || excludes(a, b) || excludes(b, a);
}

std::vector<const Expr *> Effects::loads(const Stmt *root) const {
  std::vector<const Expr *> lvalues;
  for (const Stmt *node : program.index.below(root)) {
    const auto *lvalue = dyn_cast<Expr>(node);
    if (!lvalue || !lvalue->isLValue() || isa<ParenExpr>(lvalue) ||
        lvalue->getType()->isArrayType())
      continue;
    // Whatever is not merely a step towards another lvalue or an address counts as loaded.
    const Stmt *user = program.index.user(lvalue);
    const auto *member = dyn_cast_or_null<MemberExpr>(user);
    const auto *unary = dyn_cast_or_null<UnaryOperator>(user);
    if (!(member && !member->isArrow()) && !(unary && unary->getOpcode() == UO_AddrOf))
      lvalues.push_back(lvalue);
  }
  return lvalues;
}

} // namespace penumbra
