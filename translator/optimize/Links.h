// What each statement would add to a chain, or why it cannot be in one.
#pragma once

#include "translator/optimize/Pieces.h"

namespace penumbra {

constexpr int64_t mostChainSteps = 256;

struct Link {
  std::optional<Obstacle> obstacle;
  int64_t nests = 0, exchanges = 0;
  bool alwaysExchanges = false, mayJump = false;
  bool hasNestAfterExchange = false;
  /// Variables of the chain's own function.
  std::set<const clang::VarDecl *> stores;
  std::vector<const clang::VarDecl *> accumulators;

  bool hasWork() const { return nests + exchanges > 0; }
  /// `isSure` says that `next` runs whenever control comes to it.
  void append(const Link &next, bool isSure = true);
};

class LinkFinder {
public:
  LinkFinder(const Survey &survey, const Decisions &decisions)
      : survey(survey), program(survey.program), decisions(decisions) {}

  Link linkOf(const clang::Stmt *statement) { return visit(statement, statement); }

  /// Of the nests met so far, by token.
  std::map<TokenIndex, std::variant<DivisibleNest, Obstacle>> divisions;

private:
  // `top` is the statement of the chain, or null in a callee.
  Link visit(const clang::Stmt *node, const clang::Stmt *top);
  Link visitItself(const clang::Stmt *node, const clang::Stmt *top) const;
  Link visitCall(const clang::CallExpr *call);
  Link visitDirective(const Construct &construct, bool isTop) const;
  Link visitNest(const Construct &construct, const clang::Stmt *top);
  Link repeated(const clang::Stmt *loop, const Link &body) const;
  Link exchangeAt(const Construct &construct) const;
  Link blocked(const clang::Stmt *node, std::string reason) const;
  bool hasTargetIn(const clang::Stmt *jump, const clang::Stmt *top) const;

  const Survey &survey;
  const Program &program;
  const Decisions &decisions;
  std::map<const clang::FunctionDecl *, Link> functions;
};

} // namespace penumbra
