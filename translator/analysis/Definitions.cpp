#include "translator/analysis/Definitions.h"

namespace penumbra {

using namespace clang;

/// Whether the statement is sure to assign the variable.
static bool assigns(const Stmt *statement, const VarDecl *variable) {
  if (const auto *expression = dyn_cast_or_null<Expr>(statement)) {
    const auto *binary = dyn_cast<BinaryOperator>(expression->IgnoreParenImpCasts());
    return binary && !binary->isLogicalOp() &&
           ((binary->getOpcode() == BO_Assign && variableOf(binary->getLHS()) == variable) ||
            assigns(binary->getLHS(), variable) || assigns(binary->getRHS(), variable));
  }
  if (const auto *declarations = dyn_cast_or_null<DeclStmt>(statement))
    return llvm::is_contained(declarations->decls(), variable);
  if (const auto *choice = dyn_cast_or_null<IfStmt>(statement))
    return assigns(choice->getThen(), variable) && assigns(choice->getElse(), variable);
  if (const auto *loop = dyn_cast_or_null<ForStmt>(statement))
    return assigns(loop->getInit(), variable);
  const auto *block = dyn_cast_or_null<CompoundStmt>(statement);
  return block && llvm::any_of(block->body(), [&](const Stmt *s) { return assigns(s, variable); });
}

std::vector<const DeclRefExpr *> readsBelow(const Program &program, const Stmt *root) {
  std::vector<const DeclRefExpr *> reads;
  for (const Stmt *node : program.index.below(root)) {
    const auto *name = dyn_cast<DeclRefExpr>(node);
    if (!name || !variableOf(name))
      continue;
    const auto *user = dyn_cast_or_null<BinaryOperator>(program.index.user(name));
    if (!user || user->getOpcode() != BO_Assign || user->getLHS()->IgnoreParens() != name)
      reads.push_back(name);
  }
  return reads;
}

bool isSetBefore(const Program &program, const Expr *read, TokenRange within, TokenRange avoided) {
  const VarDecl *variable = variableOf(read);
  const auto holdsAvoided = [&](const Stmt *statement) {
    return !avoided.empty() && program.statementRange(statement).contains(avoided.begin);
  };
  for (const Stmt *node = read; const Stmt *parent = program.index.parent(node); node = parent) {
    if (isa<SwitchCase, LabelStmt>(node) ||
        (isa<ForStmt, WhileStmt, DoStmt>(parent) && holdsAvoided(parent)))
      return false;
    if (const auto *loop = dyn_cast<ForStmt>(parent);
        loop && node != loop->getInit() && assigns(loop->getInit(), variable))
      return within.contains(program.begin(loop));
    const auto *block = dyn_cast<CompoundStmt>(parent);
    if (!block)
      continue;
    const auto earlier = llvm::make_range(block->body_begin(), llvm::find(block->body(), node));
    for (const Stmt *statement : llvm::reverse(earlier)) {
      if (!within.contains(program.begin(statement)) || holdsAvoided(statement) ||
          isa<SwitchCase, LabelStmt>(statement))
        return false;
      if (assigns(statement, variable))
        return true;
    }
  }
  return false;
}

} // namespace penumbra
