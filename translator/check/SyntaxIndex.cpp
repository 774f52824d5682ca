#include "translator/check/SyntaxIndex.h"

#include "clang/AST/RecursiveASTVisitor.h"

namespace penumbra {

using namespace clang;

class SyntaxIndex::Visitor : public RecursiveASTVisitor<Visitor> {
public:
  explicit Visitor(SyntaxIndex &index) : index(index) {}

  const FunctionDecl *function = nullptr;

  bool dataTraverseStmtPre(Stmt *node) {
    const Node entry{path.empty() ? nullptr : path.back(), function, index.preorder.size(), 0};
    // A size expression is reached through each type that holds it.
    if (!index.nodes.try_emplace(node, entry).second)
      return false;
    index.preorder.push_back(node);
    if (isa<BreakStmt, ContinueStmt, ReturnStmt, GotoStmt>(node))
      index.jumps.push_back(node);
    path.push_back(node);
    return true;
  }

  bool dataTraverseStmtPost(Stmt *node) {
    index.nodes[node].end = index.preorder.size();
    path.pop_back();
    return true;
  }

  /// A struct defined inside an expression, as in `offsetof(struct { ... }, m)`, has no statement.
  bool VisitRecordTypeLoc(RecordTypeLoc type) {
    const bool isInExpression = !path.empty() && isa<Expr>(path.back());
    return !isInExpression || !type.isDefinition() || TraverseDecl(type.getDecl());
  }

  bool VisitDeclaratorDecl(DeclaratorDecl *declaration) {
    if (isa<VarDecl, FieldDecl>(declaration))
      index.declarators.push_back(declaration);
    if (const auto *statement = path.empty() ? nullptr : dyn_cast<DeclStmt>(path.back()))
      index.declarationStatements[declaration] = statement;
    return true;
  }

private:
  SyntaxIndex &index;
  std::vector<const Stmt *> path;
};

SyntaxIndex::SyntaxIndex(ASTContext &context) {
  Visitor visitor(*this);
  for (Decl *declaration : context.getTranslationUnitDecl()->decls()) {
    visitor.function = dyn_cast<FunctionDecl>(declaration);
    visitor.TraverseDecl(declaration);
  }
}

ArrayRef<const Stmt *> SyntaxIndex::below(const Stmt *root) const {
  Node node = nodes.lookup(root);
  // Initialiser lists are indexed as written, without the conversions that Clang adds.
  if (const auto *expression = dyn_cast_or_null<Expr>(root); expression && node.end == 0)
    node = nodes.lookup(expression->IgnoreImplicit());
  return all().slice(node.begin, node.end - node.begin);
}

ArrayRef<const Stmt *> SyntaxIndex::jumpsBelow(const Stmt *root) const {
  const auto firstFrom = [&](size_t position) {
    return llvm::partition_point(
        ArrayRef(jumps), [&](const Stmt *jump) { return nodes.lookup(jump).begin < position; });
  };
  const Node node = nodes.lookup(root);
  return {firstFrom(node.begin), firstFrom(node.end)};
}

const Stmt *SyntaxIndex::user(const Expr *child) const {
  const Stmt *node = parent(child);
  while (isa_and_nonnull<ParenExpr, ImplicitCastExpr>(node))
    node = parent(node);
  return node;
}

const DeclaratorDecl *declarationOf(const Expr *expression) {
  expression = expression->IgnoreParenImpCasts();
  if (const auto *member = dyn_cast<MemberExpr>(expression))
    return dyn_cast<FieldDecl>(member->getMemberDecl());
  return variableOf(expression);
}

const VarDecl *variableOf(const Expr *expression) {
  const auto *reference = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  const auto *variable = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
  return variable ? variable->getCanonicalDecl() : nullptr;
}

StringRef calleeName(const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  return callee ? callee->getName() : "";
}

const CallExpr *asCallOf(const Stmt *node, StringRef name) {
  const auto *call = dyn_cast_or_null<CallExpr>(node);
  return call && calleeName(call) == name ? call : nullptr;
}

const Expr *storeTarget(const Stmt *node) {
  if (const auto *binary = dyn_cast<BinaryOperator>(node); binary && binary->isAssignmentOp())
    return binary->getLHS()->IgnoreParens();
  if (const auto *unary = dyn_cast<UnaryOperator>(node); unary && unary->isIncrementDecrementOp())
    return unary->getSubExpr()->IgnoreParens();
  return nullptr;
}

QualType writtenType(const Expr *expression) {
  if (const auto *parameter = dyn_cast_or_null<ParmVarDecl>(variableOf(expression)))
    return parameter->getOriginalType();
  return expression->IgnoreParenImpCasts()->getType();
}

} // namespace penumbra
