#include "translator/optimize/Chains.h"

#include "translator/analysis/Definitions.h"
#include "translator/optimize/StatementSummary.h"

namespace penumbra {
namespace {

using namespace clang;

/// A run of statements as it grows. Each time round, the variables of its function must start as
/// they did.
class ChainBuilder {
public:
  ChainBuilder(const FileAnalysis &analysis, const Stmt *first)
      : analysis(analysis), program(analysis.program),
        range{program.begin(first), program.begin(first)} {}

  std::optional<Obstacle> add(const Stmt *statement, const StatementSummary &summary) {
    if (summary.obstacle)
      return summary.obstacle;
    range.end = program.statementRange(statement).end;
    const auto conflict = [&](const char *pattern, const VarDecl *variable) {
      return Obstacle{program.begin(statement), formatted(pattern, variable->getName())};
    };
    const char *needed = "a nest's result in '{0}' is used or reset by the statements around it";
    for (const VarDecl *variable : summary.accumulators)
      if (isInside(variable) || named.contains(variable))
        return conflict(needed, variable);
    for (const Stmt *node : program.index.below(statement))
      if (const VarDecl *variable =
              isa<DeclRefExpr>(node) ? variableOf(cast<Expr>(node)) : nullptr) {
        if (accumulators.contains(variable))
          return conflict(needed, variable);
        named.insert(variable);
      }
    accumulators.insert(summary.accumulators.begin(), summary.accumulators.end());

    for (const DeclRefExpr *read : readsBelow(program, statement))
      if (!isSetBefore(program, read, range))
        inputs.insert(variableOf(read));
    // The nodes of a reduction are found above the chain.
    if (const Construct *nest = program.constructAt(statement);
        nest && !summary.accumulators.empty())
      for (const auto &[token, operand] : nest->operands)
        for (const DeclRefExpr *read : readsBelow(program, operand)) {
          const VarDecl *variable = variableOf(read);
          if (nest->tokens.contains(program.tokens.indexOf(variable->getLocation())))
            continue;
          if (isInside(variable))
            return conflict("the nodes of this reduction depend on '{0}'", variable);
          inputs.insert(variable);
        }
    all.append(summary);
    for (const VarDecl *variable : all.stores)
      if (!isInside(variable) && (inputs.contains(variable) || !isScratch(variable)))
        return conflict("this changes '{0}'", variable);
    if (all.nests + all.exchanges > mostChainSteps)
      return Obstacle{program.begin(statement),
                      formatted("a chain holds at most {0} nests and exchanges", mostChainSteps)};
    if (const auto *declarations = dyn_cast<DeclStmt>(statement))
      noteScopeOf(declarations);
    return std::nullopt;
  }

  /// The chain becomes a block, so what it declares must not be named after it.
  bool mayEndHere() const { return lastMention < range.end; }

private:
  bool isInside(const VarDecl *variable) const {
    return range.contains(program.tokens.indexOf(variable->getLocation()));
  }

  bool isScratch(const VarDecl *variable) const {
    return analysis.effects.isPrivate(variable) && variable->getType()->isScalarType() &&
           !program.arraysByDeclaration.contains(variable);
  }

  void noteScopeOf(const DeclStmt *declarations) {
    const TokenIndex end = program.statementRange(program.index.parent(declarations)).end;
    for (const Decl *declaration : declarations->decls()) {
      // Another name may hold on to an address, a type or a constant.
      const auto *variable = dyn_cast<VarDecl>(declaration);
      const bool isOnlyNamed =
          variable && analysis.effects.isPrivate(variable) && !variable->getType()->isArrayType();
      TokenIndex token = end - 1;
      while (isOnlyNamed && token >= range.end &&
             !program.tokens.isWord(token, variable->getName()))
        token--;
      lastMention = std::max(lastMention, token);
    }
  }

  const FileAnalysis &analysis;
  const Program &program;
  TokenRange range;
  StatementSummary all;
  llvm::DenseSet<const VarDecl *> named, accumulators,
      inputs; // the last are read before they are set
  TokenIndex lastMention = 0;
};

class ChainFinder {
public:
  ChainFinder(const FileAnalysis &analysis, Decisions &decisions)
      : analysis(analysis), program(analysis.program), decisions(decisions),
        summariser(analysis, decisions) {}

  void run() {
    for (const FunctionDecl *function : analysis.calls.defined())
      search(function->getBody());
    llvm::erase_if(decisions.chains, [&, all = decisions.chains](const Chain &chain) {
      llvm::SmallPtrSet<const FunctionDecl *, 8> passed;
      return isOnlyCalledInChains(program.index.function(chain.statements.front()), all, passed);
    });
    for (const Chain &chain : decisions.chains)
      announce(chain);
  }

private:
  using Statements = ArrayRef<const Stmt *>;

  void search(const Stmt *node) {
    if (!node || isa<Expr>(node) || analysis.footprintAround(program.begin(node)))
      return;
    if (const Construct *construct = program.constructAt(node);
        construct && construct->as<frontend::Loop>())
      return;
    const auto *block = dyn_cast<CompoundStmt>(node);
    if (!block) {
      for (const Stmt *child : node->children())
        if (child && !isa<CompoundStmt>(child) && standsAsStatement(child, node))
          searchAmong({child});
        else
          search(child);
      return;
    }
    searchAmong(std::vector<const Stmt *>(block->body_begin(), block->body_end()));
  }

  static bool standsAsStatement(const Stmt *child, const Stmt *parent) {
    if (const auto *loop = dyn_cast<ForStmt>(parent))
      return child == loop->getBody();
    if (const auto *loop = dyn_cast<WhileStmt>(parent))
      return child == loop->getBody();
    const auto *choice = dyn_cast<IfStmt>(parent);
    return choice && child != choice->getCond();
  }

  /// The tuner needs several runs to compare.
  bool isRepeated(const Stmt *statement) const {
    const auto repeats = [&](const Stmt *outer) {
      return isa<ForStmt, WhileStmt, DoStmt>(outer) ||
             (!program.index.parent(outer) &&
              analysis.calls.hasUnknownCallers(program.index.function(outer)));
    };
    return analysis.calls.mayRunWithin(statement, repeats);
  }

  void searchAmong(const std::vector<const Stmt *> &statements) {
    if (statements.empty())
      return;
    const size_t known = decisions.chains.size();
    if (isRepeated(statements.front())) {
      for (const Stmt *statement : statements)
        summaries[statement] = summariser.summaryOf(statement);
      split(statements);
    }
    llvm::SmallPtrSet<const Stmt *, 8> chained;
    for (const Chain &chain : llvm::drop_begin(decisions.chains, known))
      chained.insert(chain.statements.begin(), chain.statements.end());
    for (const Stmt *statement : statements)
      if (!chained.contains(statement))
        search(statement);
  }

  /// Makes chains of the longest runs that hold no obstacle.
  void split(Statements statements) {
    const auto hasWork = [&](const Stmt *statement) { return summaries[statement].hasWork(); };
    while (!(statements = statements.drop_until(hasWork)).empty()) {
      ChainBuilder builder(analysis, statements.front());
      size_t count = 0;
      std::optional<Obstacle> obstacle;
      for (size_t next = 0; next < statements.size() && !obstacle; next++) {
        obstacle = builder.add(statements[next], summaries[statements[next]]);
        count = !obstacle && hasWork(statements[next]) && builder.mayEndHere() ? next + 1 : count;
      }
      add(statements.take_front(count));
      statements = statements.drop_front(std::max<size_t>(count, 1));
      if (obstacle && (count == 0 || llvm::any_of(statements, hasWork)))
        decisions.remarks.insert(
            {obstacle->token,
             "nests are not tiled or overlapped across this: " + obstacle->reason});
    }
  }

  TokenRange rangeOf(Statements statements) const {
    return {program.begin(statements.front()), program.statementRange(statements.back()).end};
  }

  void add(Statements statements) {
    StatementSummary all;
    Chain chain{statements.vec(), {}};
    for (const Stmt *statement : statements) {
      all.append(summaries[statement]);
      const Construct *construct = program.constructAt(statement);
      if (const auto *loop = construct ? construct->as<frontend::Loop>() : nullptr;
          loop && !loop->reductions.empty())
        chain.reductions.push_back(&program.nests.at(construct->at()));
    }
    chain.isCollective = all.alwaysExchanges;
    chain.hasSeveralNests = all.nests > 1;
    if (chain.hasSeveralNests || (all.hasNestAfterExchange && all.alwaysExchanges))
      decisions.chains.push_back(std::move(chain));
  }

  bool isOnlyCalledInChains(const FunctionDecl *function, const std::vector<Chain> &chains,
                            llvm::SmallPtrSetImpl<const FunctionDecl *> &passed) const {
    if (!passed.insert(function).second)
      return true;
    return !function->isMain() && !analysis.calls.hasUnknownCallers(function) &&
           llvm::all_of(analysis.calls.callsOf(function), [&](const CallExpr *call) {
             return llvm::any_of(chains,
                                 [&](const Chain &chain) {
                                   return rangeOf(chain.statements).contains(program.begin(call));
                                 }) ||
                    isOnlyCalledInChains(program.index.function(call), chains, passed);
           });
  }

  void announce(const Chain &chain) {
    std::vector<TokenRange> ranges = {rangeOf(chain.statements)};
    StatementSummary all;
    for (const Stmt *statement : chain.statements) {
      all.append(summaries[statement]);
      for (const FunctionDecl *callee : analysis.calls.calledFrom(statement))
        ranges.push_back(program.statementRange(callee->getBody()));
    }
    for (const TokenRange range : ranges)
      for (auto nest = summariser.divisions.lower_bound(range.begin);
           nest != summariser.divisions.end() && nest->first < range.end; ++nest)
        if (const auto *divisible = std::get_if<DivisibleNest>(&nest->second))
          decisions.chainedNests.emplace(nest->first, divisible->description);
    const bool mayOverlap = chain.isCollective && all.hasNestAfterExchange;
    decisions.remarks.insert(
        {ranges[0].begin,
         formatted("{0} and {1}, up to line {2}, are {3} where that measures faster",
                   counted(all.nests, "nest"), counted(all.exchanges, "exchange"),
                   program.lineOf(ranges[0].end - 1),
                   all.nests < 2 ? "overlapped"
                   : mayOverlap  ? "tiled and overlapped"
                                 : "tiled")});
  }

  const FileAnalysis &analysis;
  const Program &program;
  Decisions &decisions;
  StatementSummariser summariser;
  std::map<const Stmt *, StatementSummary> summaries;
};

} // namespace

void findChains(const FileAnalysis &analysis, Decisions &decisions) {
  ChainFinder(analysis, decisions).run();
}

} // namespace penumbra
