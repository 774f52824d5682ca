// Clang's tree as flat lists, from one traversal. It reports facts and decides nothing.
#pragma once

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/AST/Stmt.h"

namespace penumbra {

class SyntaxIndex {
public:
  explicit SyntaxIndex(clang::ASTContext &context);

  /// Every statement and expression, parents first. Those inside types are here too, as in
  /// `typeof(a[i])` and `double v[n]`.
  llvm::ArrayRef<const clang::Stmt *> all() const { return preorder; }
  /// `root` and everything below it, parents first.
  llvm::ArrayRef<const clang::Stmt *> below(const clang::Stmt *root) const;
  /// The `break`, `continue`, `return` and `goto` statements among those, without a search.
  llvm::ArrayRef<const clang::Stmt *> jumpsBelow(const clang::Stmt *root) const;
  llvm::ArrayRef<const clang::DeclaratorDecl *> variablesAndFields() const { return declarators; }

  const clang::Stmt *parent(const clang::Stmt *child) const { return nodes.lookup(child).parent; }
  /// The nearest ancestor that is no parenthesis or implicit conversion.
  const clang::Stmt *user(const clang::Expr *child) const;
  const clang::FunctionDecl *function(const clang::Stmt *inside) const {
    return nodes.lookup(inside).function;
  }
  /// Null at file scope and for a parameter.
  const clang::DeclStmt *statementOf(const clang::Decl *declaration) const {
    return declarationStatements.lookup(declaration);
  }

  template <typename T>
  const T *enclosing(const clang::Stmt *child) const {
    do
      child = parent(child);
    while (child && !llvm::isa<T>(child));
    return llvm::cast_or_null<T>(child);
  }

  /// Whether some T at or below `root` satisfies `test`.
  template <typename T, typename Test>
  bool any(const clang::Stmt *root, Test test) const {
    return llvm::any_of(below(root), [&](const clang::Stmt *node) {
      const auto *typed = llvm::dyn_cast<T>(node);
      return typed && test(typed);
    });
  }
  template <typename... Ts>
  bool contains(const clang::Stmt *root) const {
    return llvm::any_of(below(root), llvm::IsaPred<Ts...>);
  }

private:
  class Visitor;
  struct Node {
    const clang::Stmt *parent = nullptr;
    const clang::FunctionDecl *function = nullptr;
    size_t begin = 0, end = 0; // in `preorder`
  };

  std::vector<const clang::Stmt *> preorder, jumps;
  std::vector<const clang::DeclaratorDecl *> declarators;
  llvm::DenseMap<const clang::Stmt *, Node> nodes;
  llvm::DenseMap<const clang::Decl *, const clang::DeclStmt *> declarationStatements;
};

/// The variable or member that `expression` names, as its first declaration, or null.
const clang::DeclaratorDecl *declarationOf(const clang::Expr *expression);
const clang::VarDecl *variableOf(const clang::Expr *expression);

/// Empty for a call through a pointer.
llvm::StringRef calleeName(const clang::CallExpr *call);
/// `node` as a call of `name`, or null.
const clang::CallExpr *asCallOf(const clang::Stmt *node, llvm::StringRef name);

/// What an assignment, `++` or `--` stores to, or null.
const clang::Expr *storeTarget(const clang::Stmt *node);

/// The type of `expression` before any decay; for a parameter, as it was written.
clang::QualType writtenType(const clang::Expr *expression);

} // namespace penumbra
