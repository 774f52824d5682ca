#include "translator/analysis/Calls.h"

#include "translator/analysis/Pointers.h"
#include "translator/check/OpenMP.h"

#include "clang/AST/Attr.h"
#include "clang/Basic/SourceManager.h"

namespace penumbra {

using namespace clang;

static bool isOurs(const FunctionDecl *function) {
  const StringRef name = function->getName();
  return name.starts_with("__xmp_") ||
         (!function->isDefined() && (name.starts_with("xmp_") || name.starts_with("xmpc_")));
}

static bool isFromSystem(const FunctionDecl *function) {
  const SourceManager &sources = function->getASTContext().getSourceManager();
  return function->getBuiltinID() || isOurs(function) ||
         sources.isInSystemHeader(function->getFirstDecl()->getLocation());
}

static bool isFunction(const Expr *argument) {
  return argument->IgnoreParenCasts()->getType()->isFunctionType() ||
         argument->getType()->isFunctionPointerType();
}

Calls::Calls(const Program &program, const Effects &effects) : program(program), effects(effects) {
  for (const Decl *declaration : program.context.getTranslationUnitDecl()->decls()) {
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    if (function && function->doesThisDeclarationHaveABody() && function->getBody())
      functions.insert(function);
    hasUnreadBody |= function && function->hasSkippedBody() && !isFromSystem(function);
    main = function && function->isMain() && function->isDefined() ? function : main;
  }
  for (const Stmt *node : program.index.all()) {
    const auto *name = dyn_cast<DeclRefExpr>(node);
    const auto *function = name ? dyn_cast<FunctionDecl>(name->getDecl()) : nullptr;
    if (!function)
      continue;
    const auto *call = dyn_cast_or_null<CallExpr>(program.index.user(name));
    const FunctionDecl *definition = function->getDefinition();
    hiddenFlow |= function->getName().contains("setjmp");
    isWhole &= isFromSystem(function) || functions.contains(definition);
    if (!functions.contains(definition))
      continue;
    if (!call || call->getDirectCallee() != function) {
      taken.insert(definition);
      continue;
    }
    callers[definition].push_back(call);
    callees[program.index.function(call)].insert(definition);
  }
  isWhole &= main && !hasUnreadBody;
  hiddenFlow |= llvm::any_of(program.index.variablesAndFields(),
                             [](const Decl *variable) { return variable->hasAttr<CleanupAttr>(); });
  for (const auto &[token, pragma] : program.tokens.pragmas)
    if (const auto openMP = OpenMPPragma::read(program, pragma); openMP && openMP->has("parallel"))
      parallelRegions.push_back(openMP->region(program));
}

Calls::Kind Calls::kindOf(const CallExpr *call) const {
  const FunctionDecl *callee = call->getDirectCallee();
  if (effects.definitionOf(call))
    return Kind::Defined;
  if (effects.isPure(call))
    return Kind::Pure;
  if (!callee || !isFromSystem(callee) || llvm::any_of(call->arguments(), isFunction) ||
      (callee->isNoReturn() && !taken.empty()))
    return Kind::Unknown;
  const bool keepsNothing = callee->getBuiltinID() || callee->getName() == "free" ||
                            (isOurs(callee) && callee->getName() != "xmp_array_laddr");
  return keepsNothing ? Kind::Library : Kind::Foreign;
}

bool neverReturns(const CallExpr *call) {
  return call->getDirectCallee() && call->getDirectCallee()->isNoReturn();
}

bool isOfOtherFile(const Program &program, const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  return callee && !callee->isDefined() && !callee->isImplicit() && !callee->getBuiltinID() &&
         !callee->getName().starts_with("__xmp") &&
         !program.context.getSourceManager().isInSystemHeader(
             callee->getFirstDecl()->getLocation());
}

ArrayRef<const CallExpr *> Calls::callsOf(const FunctionDecl *function) const {
  const auto found = callers.find(function);
  return found == callers.end() ? ArrayRef<const CallExpr *>() : ArrayRef(found->second);
}

bool Calls::hasUnknownCallers(const FunctionDecl *function) const {
  return hasUnreadBody || taken.contains(function) || function->hasAttr<ConstructorAttr>() ||
         function->hasAttr<DestructorAttr>() ||
         (!isWhole && !function->isMain() && function->isExternallyVisible());
}

// A body that names a global array is always read.
bool Calls::isVisibleOutside(const VarDecl *variable) const {
  return (!isWhole && variable->hasExternalFormalLinkage()) ||
         (hasUnreadBody && variable->isFileVarDecl() &&
          !program.arraysByDeclaration.contains(variable->getCanonicalDecl()));
}

Calls::Functions Calls::calleesOf(const CallExpr *call) const {
  Functions found;
  if (const FunctionDecl *definition = effects.definitionOf(call))
    found.insert(definition);
  for (const FunctionDecl *function : taken)
    if (!call->getDirectCallee() && function->getNumParams() == call->getNumArgs())
      found.insert(function);
  return found;
}

Calls::Functions Calls::mayBeReachedBy(const CallExpr *call) const {
  Functions found = calleesOf(call);
  if (kindOf(call) == Kind::Foreign || kindOf(call) == Kind::Unknown)
    found.set_union(effects.pointers().callbacks());
  for (size_t next = 0; next < found.size(); next++)
    for (const Stmt *node : program.index.below(found[next]->getBody()))
      if (const auto *inner = dyn_cast<CallExpr>(node))
        found.set_union(calleesOf(inner));
  return found;
}

Calls::Functions Calls::calledFrom(const Stmt *root) const {
  Functions found;
  for (const Stmt *node : program.index.below(root))
    if (const auto *call = dyn_cast<CallExpr>(node); call && effects.definitionOf(call))
      found.insert(effects.definitionOf(call));
  for (size_t next = 0; next < found.size(); next++)
    if (const auto more = callees.find(found[next]); more != callees.end())
      found.set_union(more->second);
  return found;
}

bool Calls::mayRunWithin(const Stmt *node, llvm::function_ref<bool(const Stmt *)> test) const {
  llvm::SetVector<const Stmt *> places;
  places.insert(node);
  for (size_t next = 0; next < places.size(); next++) {
    for (const Stmt *outer = places[next]; (outer = program.index.parent(outer));)
      if (test(outer))
        return true;
    for (const CallExpr *call : callsOf(program.index.function(places[next])))
      places.insert(call);
  }
  return false;
}

bool Calls::mayRunInThreads(const Stmt *node) const {
  const TokenIndex own = program.tokens.skipPragmas(program.begin(node));
  const auto isInRegion = [&](const Stmt *statement) {
    return llvm::any_of(parallelRegions, [&](TokenRange region) {
      return region.contains(program.begin(statement)) &&
             !(statement == node && program.tokens.skipPragmas(region.begin) == own);
    });
  };
  return !parallelRegions.empty() && (isInRegion(node) || mayRunWithin(node, isInRegion));
}

} // namespace penumbra
