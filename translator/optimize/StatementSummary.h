// What each statement would add to a chain, or why it cannot be in one.
#pragma once

#include "translator/optimize/Pieces.h"

namespace penumbra {

constexpr int64_t mostChainSteps = 256;

/// The nests, exchanges and stores of one statement, or of several in a row.
struct StatementSummary {
  std::optional<Obstacle> obstacle;
  int64_t nests = 0, exchanges = 0;
  bool alwaysExchanges = false, mayJump = false;
  bool hasNestAfterExchange = false;
  /// Variables of the chain's own function.
  std::set<const clang::VarDecl *> stores;
  std::vector<const clang::VarDecl *> accumulators;

  bool hasWork() const { return nests + exchanges > 0; }
  /// `isSure` says that `next` runs whenever control comes to it.
  void append(const StatementSummary &next, bool isSure = true);
};

class StatementSummariser {
public:
  StatementSummariser(const FileAnalysis &analysis, const Decisions &decisions)
      : analysis(analysis), program(analysis.program), decisions(decisions) {}

  StatementSummary summaryOf(const clang::Stmt *statement) { return visit(statement, statement); }

  /// Of the nests met so far, by token.
  std::map<TokenIndex, std::variant<DivisibleNest, Obstacle>> divisions;

private:
  // `top` is the statement of the chain, or null in a callee.
  StatementSummary visit(const clang::Stmt *node, const clang::Stmt *top);
  StatementSummary visitItself(const clang::Stmt *node, const clang::Stmt *top) const;
  StatementSummary visitCall(const clang::CallExpr *call);
  StatementSummary visitDirective(const Construct &construct, bool isTop) const;
  StatementSummary visitNest(const Construct &construct, const clang::Stmt *top);
  StatementSummary repeated(const clang::Stmt *loop, const StatementSummary &body) const;
  StatementSummary exchangeAt(const Construct &construct) const;
  StatementSummary blocked(const clang::Stmt *node, std::string reason) const;
  bool hasTargetIn(const clang::Stmt *jump, const clang::Stmt *top) const;

  const FileAnalysis &analysis;
  const Program &program;
  const Decisions &decisions;
  std::map<const clang::FunctionDecl *, StatementSummary> functions;
};

} // namespace penumbra
