#include "translator/check/Program.h"

#include "clang/Basic/SourceManager.h"

namespace penumbra {

using namespace clang;

/// The last of `candidates`, which are in order of declaration, whose scope holds `at`.
template <typename T, typename ScopeOf>
static T *innermost(const std::vector<T *> &candidates, TokenIndex at, ScopeOf scopeOf) {
  const auto end = llvm::partition_point(candidates, [&](T *c) { return scopeOf(*c).begin <= at; });
  const auto found = std::find_if(std::make_reverse_iterator(end), candidates.rend(),
                                  [&](T *c) { return scopeOf(*c).contains(at); });
  return found == candidates.rend() ? nullptr : *found;
}

IndexSpace *Program::findSpace(StringRef name, TokenIndex at) const {
  const auto found = spacesByName.find(name);
  if (found == spacesByName.end())
    return nullptr;
  return innermost(found->second, at, [](const IndexSpace &s) { return s.declaredBy->scope; });
}

GlobalArray *Program::findArray(const Decl *declaration, TokenIndex at) const {
  const auto found = arraysByDeclaration.find(declaration);
  if (found == arraysByDeclaration.end())
    return nullptr;
  return innermost(found->second, at, [](const GlobalArray &a) { return a.alignedBy->scope; });
}

GlobalArray *Program::findArray(const Expr *name) const {
  return findArray(declarationOf(name), tokens.indexOf(name->IgnoreParenImpCasts()->getExprLoc()));
}

const Use *Program::useAt(const Expr *expression) const {
  size_t count = 0;
  expression = expression->IgnoreParenImpCasts();
  for (; isa<ArraySubscriptExpr>(expression); count++)
    expression = cast<ArraySubscriptExpr>(expression)->getBase()->IgnoreParenImpCasts();
  const auto found = uses.find(tokens.indexOf(expression->getExprLoc()));
  const bool isMatch = found != uses.end() && found->second.name == expression &&
                       found->second.subscripts.size() == count;
  return isMatch ? &found->second : nullptr;
}

const Construct *Program::constructAt(const Stmt *node) const {
  if (!isa<IfStmt, CallExpr>(node))
    return nullptr;
  const auto found = constructs.find(begin(node));
  return found != constructs.end() && found->second.marker == node ? &found->second : nullptr;
}

const DeviceRegion *Program::deviceRegionAt(TokenIndex token) const {
  const auto after = deviceRegions.upper_bound(token);
  if (after == deviceRegions.begin() || !std::prev(after)->second.tokens.contains(token))
    return nullptr;
  return &std::prev(after)->second;
}

bool Program::isDeviceCode(const Stmt *statement) const {
  const auto next = deviceRegions.lower_bound(begin(statement));
  return deviceRegionAt(begin(statement)) ||
         (next != deviceRegions.end() && next->first < statementRange(statement).end);
}

const Nest *Program::nestAround(const Stmt *node) const {
  while ((node = index.enclosing<IfStmt>(node)))
    if (const auto found = nests.find(begin(node)); found != nests.end())
      return &found->second;
  return nullptr;
}

unsigned Program::lineOf(TokenIndex token) const {
  return context.getSourceManager().getPresumedLineNumber(tokens[token].getLocation());
}

TokenRange Program::statementRange(const Stmt *statement) const {
  if (const auto *block = dyn_cast<CompoundStmt>(statement))
    return tokens.rangeOf(block->getSourceRange());
  const Construct *construct = constructAt(statement);
  return construct ? construct->tokens
                   : TokenRange{begin(statement), tokens.endOfStatement(begin(statement))};
}

TokenIndex Program::lastPrintedToken(TokenRange range) const {
  const auto after = tokens.pragmas.lower_bound(range.end);
  const bool endsWithPragma =
      after != tokens.pragmas.begin() && std::prev(after)->second.tokens.end == range.end;
  return endsWithPragma ? std::prev(after)->first : range.end - 1;
}

std::string Program::spell(const Expr *expression) const {
  const TokenRange range = rangeOf(expression);
  std::string text;
  for (TokenIndex token = range.begin; token < range.end; token++)
    text += (token > range.begin && tokens[token].hasLeadingSpace() ? " " : "") +
            tokens.spelling(token);
  return text;
}

std::string Program::spell(QualType type) const {
  return type.getAsString(context.getPrintingPolicy());
}

Constant Program::constant(const Expr *expression) const {
  const std::optional<llvm::APSInt> value = expression->getIntegerConstantExpr(context);
  // Clang was told that such an array has extent 1, so its `sizeof` only looks constant.
  const auto isRunTimeSized = [&](const DeclRefExpr *name) {
    const GlobalArray *array = findArray(name);
    return array && array->hasRunTimeExtents();
  };
  if (!value || index.any<DeclRefExpr>(expression, isRunTimeSized))
    return std::nullopt;
  return value->tryExtValue();
}

bool Program::isAllZeros(const Expr *value) const {
  if (!value || isa<ImplicitValueInitExpr>(value))
    return true;
  if (const auto *list = dyn_cast<InitListExpr>(value))
    return llvm::all_of(list->inits(), [&](const Expr *item) { return isAllZeros(item); });
  if (const auto *text = dyn_cast<StringLiteral>(value->IgnoreParens()))
    return text->getLength() == 0;
  value = value->IgnoreParenCasts();
  const auto *real = dyn_cast<FloatingLiteral>(value);
  return real ? real->getValue().isZero()
              : value->getType()->isNullPtrType() || constant(value) == 0;
}

} // namespace penumbra
