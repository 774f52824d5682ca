#include "translator/safety/ReadOnly.h"

#include "translator/analysis/Calls.h"

#include "clang/AST/Attr.h"

namespace penumbra {

using namespace clang;

bool ReadOnlyFunctions::includesCalleeOf(const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee(), *definition = effects.definitionOf(call);
  return effects.isPure(call) || (callee && callee->hasAttr<PureAttr>()) ||
         (definition && includes(definition));
}

std::vector<const FunctionDecl *> ReadOnlyFunctions::exported() {
  std::vector<const FunctionDecl *> functions;
  for (const FunctionDecl *function : effects.calls().defined())
    if (function->isExternallyVisible() && !function->isInlined() && !function->isWeak() &&
        !function->isMain() && !function->getReturnType()->isVoidType() && includes(function))
      functions.push_back(function);
  return functions;
}

// A function that calls itself is left out.
bool ReadOnlyFunctions::includes(const FunctionDecl *function) {
  if (const auto [entry, isNew] = known.try_emplace(function, false); !isNew)
    return entry->second;
  const bool isReadOnly = llvm::all_of(program.index.below(function->getBody()),
                                       [&](const Stmt *node) { return isHarmless(node); });
  return known[function] = isReadOnly;
}

bool ReadOnlyFunctions::isHarmless(const Stmt *node) {
  if (const Construct *construct = program.constructAt(node))
    return construct->as<frontend::Declarations>() != nullptr;
  if (const auto *called = dyn_cast<CallExpr>(node))
    return includesCalleeOf(called);
  if (const auto *declarations = dyn_cast<DeclStmt>(node))
    return llvm::none_of(declarations->decls(),
                         [](const Decl *declared) { return declared->hasAttr<CleanupAttr>(); });
  const auto *expression = dyn_cast<Expr>(node);
  if (isa<AsmStmt, AtomicExpr, VAArgExpr>(node) ||
      (expression && expression->getType().isVolatileQualified()))
    return false;
  const Expr *target = storeTarget(node);
  return !target || (rootVariable(target) && rootVariable(target)->hasLocalStorage());
}

} // namespace penumbra
