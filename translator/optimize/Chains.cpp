#include "translator/optimize/Chains.h"

#include "translator/check/LoopShape.h"
#include "translator/optimize/Pieces.h"
#include "translator/tokens/Markers.h"

namespace penumbra {
namespace {

using namespace clang;

/// A loop of more turns is a time loop, whose turns are what the tuner compares.
constexpr int64_t mostTurns = 8;
constexpr int64_t mostSteps = 256;

/// What one statement would add to a chain.
struct Link {
  std::optional<Obstacle> obstacle;
  int64_t nests = 0, exchanges = 0;
  bool alwaysExchanges = false, mayJump = false;
  bool hasNestAfterExchange = false;
  /// Variables of the chain's own function.
  std::vector<const VarDecl *> stores, accumulators;

  bool hasWork() const { return nests + exchanges > 0; }

  void append(const Link &next, bool isSure = true) {
    obstacle = obstacle ? obstacle : next.obstacle;
    hasNestAfterExchange |= next.hasNestAfterExchange || (exchanges > 0 && next.nests > 0);
    nests = std::min(nests + next.nests, mostSteps + 1);
    exchanges = std::min(exchanges + next.exchanges, mostSteps + 1);
    alwaysExchanges |= next.alwaysExchanges && isSure && !mayJump;
    mayJump |= next.mayJump;
    llvm::append_range(stores, next.stores);
  }
};

bool spansAllNodes(const GlobalArray &array) {
  const IndexSpace &nodes = *array.with->onto;
  return llvm::any_of(nodes.declaredBy->as<frontend::Declarations>()->items, [&](const auto &item) {
    const auto *declared = std::get_if<frontend::Nodes>(&item);
    return declared && declared->name.text == nodes.name &&
           declared->source == frontend::Nodes::Source::Entire;
  });
}

/// Says of each statement what it would add to a chain.
class LinkFinder {
public:
  LinkFinder(const Survey &survey, const Decisions &decisions)
      : survey(survey), program(survey.program), decisions(decisions) {}

  std::map<TokenIndex, DivisibleNest> nests;

  Link linkOf(const Stmt *statement) { return visit(statement, statement); }

private:
  Link blocked(const Stmt *node, std::string reason) const {
    Link link;
    link.obstacle = {program.begin(node), std::move(reason)};
    return link;
  }

  /// `top` is the statement of the chain, or null in a callee.
  Link visit(const Stmt *node, const Stmt *top) {
    if (!node)
      return {};
    const Construct *construct = program.constructAt(node);
    if (construct && construct->as<frontend::Loop>())
      return visitNest(*construct, node == top);
    if (!isa<Expr>(node) || isa_and_nonnull<CompoundStmt>(program.index.parent(node)))
      for (const Pragma *pragma : program.tokens.pragmasAbove(program.begin(node)))
        if (program.openMP && !pragma->words.empty() && pragma->words[0] == "omp")
          return blocked(node, "an OpenMP directive stands outside the nests");
    if (construct)
      return visitDirective(*construct, node == top);

    Link link = visitItself(node, top);
    const bool isSure = !isa<IfStmt, SwitchStmt, AbstractConditionalOperator>(node) &&
                        !(isa<BinaryOperator>(node) && cast<BinaryOperator>(node)->isLogicalOp());
    Link inside;
    for (const Stmt *child : node->children())
      inside.append(visit(child, top), isSure);
    if (const auto *call = dyn_cast<CallExpr>(node))
      inside.append(visitCall(call));
    if (isa<ForStmt, WhileStmt, DoStmt>(node) && inside.hasWork())
      inside = repeated(node, inside);
    link.append(inside);
    link.mayJump |= isa<BreakStmt, ContinueStmt, ReturnStmt>(node);
    return link;
  }

  Link visitItself(const Stmt *node, const Stmt *top) const {
    if (isa<GotoStmt, IndirectGotoStmt, LabelStmt, AsmStmt, AtomicExpr, VAArgExpr>(node) ||
        (top && (isa<ReturnStmt>(node) ||
                 (isa<BreakStmt, ContinueStmt, SwitchCase>(node) && !hasTargetIn(node, top)))))
      return blocked(node, "control may leave or enter here");
    Link link;
    const auto *cast = dyn_cast<CastExpr>(node);
    const Expr *target = storeTarget(node);
    const Expr *lvalue =
        cast && cast->getCastKind() == CK_LValueToRValue ? cast->getSubExpr() : target;
    if (!lvalue)
      return link;
    if (lvalue->getType().isVolatileQualified())
      return blocked(node, "this is volatile");
    if (survey.pointers.arraysUnder(lvalue).any())
      return blocked(node, "this may touch a global array outside a 'loop'");
    const MemoryObject object = survey.effects.objectOf(lvalue);
    const auto *variable = dyn_cast_or_null<VarDecl>(object.declaration);
    if (target && (!variable || object.isPointee || !variable->hasLocalStorage()))
      return blocked(node, "this stores to memory that outlives it");
    if (target && top)
      link.stores.push_back(variable);
    return link;
  }

  bool hasTargetIn(const Stmt *jump, const Stmt *top) const {
    for (const Stmt *node = jump; node != top;) {
      node = program.index.parent(node);
      if (isa<SwitchStmt>(node) ? !isa<ContinueStmt>(jump)
                                : isa<ForStmt, WhileStmt, DoStmt>(node) && !isa<SwitchCase>(jump))
        return true;
    }
    return false;
  }

  Link repeated(const Stmt *loop, const Link &body) const {
    const auto found = isa<ForStmt>(loop) ? shapeOf(program, cast<ForStmt>(loop)) : Mistake();
    const auto *shape = std::get_if<LoopShape>(&found);
    const Constant first = shape ? program.constant(shape->first) : std::nullopt;
    const Constant bound = first ? program.constant(shape->bound) : std::nullopt;
    const __int128 turns =
        bound ? (__int128{*bound} - *first) * (shape->countsDown ? -1 : 1) + shape->includesBound
              : 0;
    Link link =
        turns < 1 || turns > mostTurns || std::abs(constantStep(program, *shape).value_or(0)) != 1
            ? blocked(loop, formatted("this loop does not have a constant count of at most {0}",
                                      mostTurns))
            : Link();
    for (int turn = 0; turn < (link.obstacle ? 1 : turns); turn++)
      link.append(body);
    return link;
  }

  Link visitCall(const CallExpr *call) {
    const StringRef name = calleeName(call);
    const FunctionDecl *callee = survey.effects.definitionOf(call);
    if (!callee) {
      const bool isInquiry =
          llvm::is_contained({"xmp_node_num", "xmpc_node_num", "xmp_num_nodes", "xmp_all_node_num",
                              "xmpc_all_node_num", "xmp_all_num_nodes"},
                             name);
      return isInquiry || survey.effects.isPure(call)
                 ? Link()
                 : blocked(call, name.empty() || name.starts_with("__xmp")
                                     ? "the effects of this are not known"
                                     : formatted("'{0}' may have effects", name));
    }
    const auto [known, isNew] =
        functions.try_emplace(callee, blocked(call, "this call is recursive"));
    if (isNew) {
      known->second = visit(callee->getBody(), nullptr);
      known->second.mayJump = false;
    }
    return known->second;
  }

  Link exchangeAt(const Construct &construct) const {
    Link link;
    const auto found = decisions.exchanges.find(construct.at());
    if (found == decisions.exchanges.end() || found->second.transfers.empty())
      return link;
    link.exchanges = 1;
    link.alwaysExchanges = found->second.onlyIfSplit.empty() &&
                           llvm::any_of(found->second.transfers, [](const Transfer &transfer) {
                             return !transfer.onceIn && spansAllNodes(*transfer.field.array);
                           });
    return link;
  }

  Link visitDirective(const Construct &construct, bool isTop) const {
    const auto *reflect = construct.as<frontend::Reflect>();
    if (reflect && !reflect->async && decisions.exchanges.count(construct.at()) != 0) {
      const bool hasPlainWidths = llvm::all_of(construct.operands, [&](const auto &operand) {
        return mayBeRepeated(program, operand.second);
      });
      return hasPlainWidths ? exchangeAt(construct)
                            : blocked(construct.marker, "its widths may change");
    }
    const auto hasNoStorage = [](const auto &entry) { return !entry.second->isArrayObject(); };
    if (construct.as<frontend::Declarations>() && !isTop &&
        llvm::all_of(construct.arrays, hasNoStorage))
      return {};
    return blocked(construct.marker, formatted("this is {0} '{1}' directive",
                                               reflect && reflect->async ? "an async" : "a",
                                               construct.parsed->directive.name));
  }

  Link visitNest(const Construct &construct, bool isTop) {
    const auto footprint = survey.footprints.find(construct.at());
    if (footprint == survey.footprints.end())
      return blocked(construct.marker, "this loop is not on a template");
    Link link = exchangeAt(construct);
    Link itself;
    itself.nests = 1;
    auto division = divide(survey, footprint->second);
    if (auto *obstacle = std::get_if<Obstacle>(&division))
      itself.obstacle = std::move(*obstacle);
    else if (decisions.scatters.count(construct.at()) != 0)
      itself.obstacle = {construct.at(), "the nest adds to a shadow"};
    else if (survey.calls.mayRunInThreads(construct.marker))
      itself.obstacle = {construct.at(), "the nest may be in a parallel region"};
    else
      link.accumulators =
          (nests[construct.at()] = std::get<DivisibleNest>(std::move(division))).accumulators;
    if (!isTop && !link.accumulators.empty())
      itself.obstacle = {construct.at(),
                         formatted("the nest's result in '{0}' is needed as soon as it ends",
                                   link.accumulators.front()->getName())};
    link.append(itself);
    return link;
  }

  const Survey &survey;
  const Program &program;
  const Decisions &decisions;
  std::map<const FunctionDecl *, Link> functions;
};

class ChainFinder {
public:
  ChainFinder(const Survey &survey, Decisions &decisions)
      : survey(survey), program(survey.program), decisions(decisions), finder(survey, decisions) {}

  void run() {
    for (const FunctionDecl *function : survey.calls.defined())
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
    if (!node || isa<Expr>(node) || survey.footprintAround(program.begin(node)))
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
              survey.calls.hasUnknownCallers(program.index.function(outer)));
    };
    return survey.calls.mayRunWithin(statement, repeats);
  }

  void searchAmong(const std::vector<const Stmt *> &statements) {
    if (statements.empty())
      return;
    const size_t known = decisions.chains.size();
    if (isRepeated(statements.front())) {
      for (const Stmt *statement : statements)
        links[statement] = finder.linkOf(statement);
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
    while (!statements.empty()) {
      statements = statements.drop_until([&](const Stmt *s) { return links[s].hasWork(); });
      size_t count = 0;
      std::optional<Obstacle> obstacle;
      for (size_t next = 1; next <= statements.size() && !obstacle; next++) {
        const Link &link = links[statements[next - 1]];
        obstacle = link.hasWork() && !link.obstacle ? conflictIn(statements.take_front(next))
                                                    : link.obstacle;
        count = link.hasWork() && !obstacle ? next : count;
      }
      add(statements.take_front(count));
      const Statements rest =
          statements.drop_front(std::min<size_t>(statements.size(), std::max<size_t>(count, 1)));
      const auto mayHoldWork = [&](const Stmt *s) { return links[s].hasWork(); };
      if (obstacle && (count == 0 || llvm::any_of(rest, mayHoldWork)))
        decisions.remarks.insert(
            {obstacle->token,
             "nests are not tiled or overlapped across this: " + obstacle->reason});
      statements = rest;
    }
  }

  TokenRange rangeOf(Statements statements) const {
    return {program.begin(statements.front()), program.statementRange(statements.back()).end};
  }

  /// Each time round, the variables of the chain's function must start as they did.
  std::optional<Obstacle> conflictIn(Statements statements) {
    const TokenRange range = rangeOf(statements);
    const auto isInside = [&](const VarDecl *variable) {
      return range.contains(program.tokens.indexOf(variable->getLocation()));
    };
    const auto names = [&](const Stmt *root, const VarDecl *variable) {
      return program.index.any<DeclRefExpr>(
          root, [&](const DeclRefExpr *name) { return name->getDecl() == variable; });
    };
    Link all;
    for (const Stmt *statement : statements) {
      const Link &link = links[statement];
      all.append(link);
      const auto conflict = [&](const char *pattern, const VarDecl *variable) {
        return Obstacle{program.begin(statement), formatted(pattern, variable->getName())};
      };
      for (const VarDecl *variable : link.accumulators)
        if (isInside(variable) || llvm::any_of(statements, [&](const Stmt *other) {
              return other != statement && names(other, variable);
            }))
          return conflict("the nest's result in '{0}' is needed, or reset, nearby", variable);
      for (const VarDecl *variable : link.stores)
        if (!isInside(variable) && !isSetAfresh(variable, statements))
          return conflict("this changes '{0}'", variable);
      if (const auto *declarations = dyn_cast<DeclStmt>(statement))
        for (const Decl *declaration : declarations->decls())
          if (isNamedAfter(declaration, statement, range.end))
            return Obstacle{program.begin(statement), "what this declares is used further on"};
    }
    if (all.nests + all.exchanges > mostSteps)
      return Obstacle{program.begin(statements.back()),
                      formatted("a chain holds at most {0} nests and exchanges", mostSteps)};
    return std::nullopt;
  }

  bool isSetAfresh(const VarDecl *variable, Statements statements) const {
    return survey.effects.isPrivate(variable) && variable->getType()->isScalarType() &&
           !program.arraysByDeclaration.contains(variable) &&
           llvm::all_of(statements, [&](const Stmt *statement) {
             return llvm::all_of(readsOf(program, variable, statement), [&](const Expr *read) {
               return isSetBefore(program, read, rangeOf(statements));
             });
           });
  }

  bool isNamedAfter(const Decl *declaration, const Stmt *statement, TokenIndex from) const {
    const auto *variable = dyn_cast<VarDecl>(declaration);
    const TokenIndex end = program.statementRange(program.index.parent(statement)).end;
    for (TokenIndex token = from; variable && token < end; token++)
      if (program.tokens.isWord(token, variable->getName()))
        return true;
    return !variable;
  }

  void add(Statements statements) {
    Link all;
    Chain chain{statements.vec(), {}};
    for (const Stmt *statement : statements) {
      all.append(links[statement]);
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
    return !function->isMain() && !survey.calls.hasUnknownCallers(function) &&
           llvm::all_of(survey.calls.callsOf(function), [&](const CallExpr *call) {
             return llvm::any_of(chains,
                                 [&](const Chain &chain) {
                                   return rangeOf(chain.statements).contains(program.begin(call));
                                 }) ||
                    isOnlyCalledInChains(program.index.function(call), chains, passed);
           });
  }

  void announce(const Chain &chain) {
    std::vector<TokenRange> ranges = {rangeOf(chain.statements)};
    Link all;
    for (const Stmt *statement : chain.statements) {
      all.append(links[statement]);
      for (const FunctionDecl *callee : survey.calls.calledFrom(statement))
        ranges.push_back(program.statementRange(callee->getBody()));
    }
    for (const TokenRange range : ranges)
      for (auto nest = finder.nests.lower_bound(range.begin);
           nest != finder.nests.end() && nest->first < range.end; ++nest)
        decisions.chainedNests.emplace(nest->first, nest->second.description);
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

  const Survey &survey;
  const Program &program;
  Decisions &decisions;
  LinkFinder finder;
  std::map<const Stmt *, Link> links;
};

} // namespace

void findChains(const Survey &survey, Decisions &decisions) {
  ChainFinder(survey, decisions).run();
}

} // namespace penumbra
