#include "translator/analysis/Effects.h"

#include "translator/analysis/Footprint.h"
#include "translator/analysis/Pointers.h"
#include "translator/check/LoopShape.h"
#include "translator/tokens/Markers.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"

namespace penumbra {

using namespace clang;

/// Without the steps to a member or to an element of an array.
static const Expr *wholeObjectOf(const Expr *lvalue) {
  lvalue = lvalue->IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<MemberExpr>(lvalue); member && !member->isArrow())
    return wholeObjectOf(member->getBase());
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue);
      subscript && subscript->getBase()->IgnoreParenImpCasts()->getType()->isArrayType())
    return wholeObjectOf(subscript->getBase());
  return lvalue;
}

const VarDecl *rootVariable(const Expr *lvalue) { return variableOf(wholeObjectOf(lvalue)); }

const Expr *rootPointer(const Expr *lvalue) {
  lvalue = wholeObjectOf(lvalue);
  if (const auto *member = dyn_cast<MemberExpr>(lvalue))
    return member->getBase();
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue))
    return subscript->getBase();
  const auto *unary = dyn_cast<UnaryOperator>(lvalue);
  return unary && unary->getOpcode() == UO_Deref ? unary->getSubExpr() : nullptr;
}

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
      for (auto *escaped : {&addressTaken, &readOutsideLoops})
        escaped->insert(variable);
    if ((unary && unary->getOpcode() == UO_AddrOf) || isa_and_nonnull<AsmStmt>(user))
      addressTaken.insert(variable);
    const bool isDirectiveOperand = program.objectNames.contains(name) && !program.findArray(name);
    if (isDirectiveOperand || (user && storeTarget(user) == name))
      stored[variable].push_back(user);
    if (!isInsideItsLoop(program, name, variable))
      readOutsideLoops.insert(variable);
  }
}

Effects::~Effects() = default;

const Calls &Effects::calls() const {
  if (!knownCalls)
    knownCalls = std::make_unique<Calls>(program, *this);
  return *knownCalls;
}

const Pointers &Effects::pointers() const {
  if (!knownPointers)
    knownPointers = std::make_unique<Pointers>(program, *this);
  return *knownPointers;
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
  // Any call may wait for another thread or node, or for an async directive, that stores to it.
  return isPrivate(variable) || (!hasOpaqueCall(root) && !pointers().mayChange(variable, root));
}

bool Effects::isInvariant(const Expr *expression, const Stmt *root) const {
  return !expression || (!expression->HasSideEffects(program.context) &&
                         llvm::all_of(loads(expression), [&](const Expr *load) {
                           const VarDecl *variable = variableOf(load);
                           return variable && isInvariant(variable, root);
                         }));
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
