#include "translator/optimize/StatementSummary.h"

#include "translator/check/LoopShape.h"

namespace penumbra {

using namespace clang;

/// A loop of more turns is a time loop, whose turns are what the tuner compares.
constexpr int64_t mostTurns = 8;

static bool spansAllNodes(const GlobalArray &array) {
  const IndexSpace &nodes = *array.with->onto;
  return llvm::any_of(nodes.declaredBy->as<frontend::Declarations>()->items, [&](const auto &item) {
    const auto *declared = std::get_if<frontend::Nodes>(&item);
    return declared && declared->name.text == nodes.name &&
           declared->source == frontend::Nodes::Source::Entire;
  });
}

void StatementSummary::append(const StatementSummary &next, bool isSure) {
  obstacle = obstacle ? obstacle : next.obstacle;
  hasNestAfterExchange |= next.hasNestAfterExchange || (exchanges > 0 && next.nests > 0);
  nests = std::min(nests + next.nests, mostChainSteps + 1);
  exchanges = std::min(exchanges + next.exchanges, mostChainSteps + 1);
  alwaysExchanges |= next.alwaysExchanges && isSure && !mayJump;
  mayJump |= next.mayJump;
  stores.insert(next.stores.begin(), next.stores.end());
}

StatementSummary StatementSummariser::blocked(const Stmt *node, std::string reason) const {
  StatementSummary summary;
  summary.obstacle = {program.begin(node), std::move(reason)};
  return summary;
}

StatementSummary StatementSummariser::visit(const Stmt *node, const Stmt *top) {
  if (!node)
    return {};
  const Construct *construct = program.constructAt(node);
  if (construct && construct->as<frontend::Loop>())
    return visitNest(*construct, top);
  if (!isa<Expr>(node) || isa_and_nonnull<CompoundStmt>(program.index.parent(node)))
    for (const Pragma *pragma : program.tokens.pragmasAbove(program.begin(node)))
      if (program.openMP && !pragma->words.empty() && pragma->words[0] == "omp")
        return blocked(node, "an OpenMP directive stands outside the nests");
  if (construct)
    return visitDirective(*construct, node == top);

  StatementSummary summary = visitItself(node, top);
  const bool isSure = !isa<IfStmt, SwitchStmt, AbstractConditionalOperator>(node) &&
                      !(isa<BinaryOperator>(node) && cast<BinaryOperator>(node)->isLogicalOp());
  StatementSummary inside;
  for (const Stmt *child : node->children())
    inside.append(visit(child, top), isSure);
  if (const auto *call = dyn_cast<CallExpr>(node))
    inside.append(visitCall(call));
  if (isa<ForStmt, WhileStmt, DoStmt>(node) && inside.hasWork())
    inside = repeated(node, inside);
  summary.append(inside);
  summary.mayJump |= isa<BreakStmt, ContinueStmt, ReturnStmt>(node);
  return summary;
}

StatementSummary StatementSummariser::visitItself(const Stmt *node, const Stmt *top) const {
  if (isa<GotoStmt, IndirectGotoStmt, LabelStmt, AsmStmt, AtomicExpr, VAArgExpr>(node) ||
      (top && (isa<ReturnStmt>(node) ||
               (isa<BreakStmt, ContinueStmt, SwitchCase>(node) && !hasTargetIn(node, top)))))
    return blocked(node, "control may leave or enter here");
  StatementSummary summary;
  const auto *cast = dyn_cast<CastExpr>(node);
  const Expr *target = storeTarget(node);
  const Expr *lvalue =
      cast && cast->getCastKind() == CK_LValueToRValue ? cast->getSubExpr() : target;
  if (!lvalue)
    return summary;
  if (lvalue->getType().isVolatileQualified())
    return blocked(node, "this is volatile");
  if (analysis.pointers.arraysUnder(lvalue).any())
    return blocked(node, "this may touch a global array outside a 'loop'");
  const VarDecl *variable = rootVariable(lvalue);
  if (target && (!variable || !variable->hasLocalStorage()))
    return blocked(node, "this stores to memory that outlives it");
  if (target && top)
    summary.stores.insert(variable);
  return summary;
}

bool StatementSummariser::hasTargetIn(const Stmt *jump, const Stmt *top) const {
  for (const Stmt *node = jump; node != top;) {
    node = program.index.parent(node);
    if (isa<SwitchStmt>(node) ? !isa<ContinueStmt>(jump)
                              : isa<ForStmt, WhileStmt, DoStmt>(node) && !isa<SwitchCase>(jump))
      return true;
  }
  return false;
}

StatementSummary StatementSummariser::repeated(const Stmt *loop,
                                               const StatementSummary &body) const {
  const LoopShape *shape =
      isa<ForStmt>(loop) ? analysis.effects.countedShape(cast<ForStmt>(loop)) : nullptr;
  const Constant first = shape ? program.constant(shape->first) : std::nullopt;
  const Constant bound = first ? program.constant(shape->bound) : std::nullopt;
  const __int128 turns =
      bound ? (__int128{*bound} - *first) * (shape->countsDown ? -1 : 1) + shape->includesBound : 0;
  StatementSummary summary =
      turns < 1 || turns > mostTurns || std::abs(constantStep(program, *shape).value_or(0)) != 1
          ? blocked(loop,
                    formatted("this loop does not have a constant count of at most {0}", mostTurns))
          : StatementSummary();
  for (int turn = 0; turn < (summary.obstacle ? 1 : turns); turn++)
    summary.append(body);
  return summary;
}

StatementSummary StatementSummariser::visitCall(const CallExpr *call) {
  const StringRef name = calleeName(call);
  const FunctionDecl *callee = analysis.effects.definitionOf(call);
  if (!callee) {
    const bool isInquiry =
        llvm::is_contained({"xmp_node_num", "xmpc_node_num", "xmp_num_nodes", "xmp_all_node_num",
                            "xmpc_all_node_num", "xmp_all_num_nodes"},
                           name);
    return isInquiry || analysis.effects.isPure(call)
               ? StatementSummary()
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

StatementSummary StatementSummariser::exchangeAt(const Construct &construct) const {
  StatementSummary summary;
  const auto found = decisions.exchanges.find(construct.at());
  if (found == decisions.exchanges.end() || found->second.updates.empty())
    return summary;
  summary.exchanges = 1;
  summary.alwaysExchanges = found->second.onlyIfSplit.empty() &&
                            llvm::any_of(found->second.updates, [](const HaloUpdate &update) {
                              return !update.onceIn && spansAllNodes(*update.field.array);
                            });
  return summary;
}

StatementSummary StatementSummariser::visitDirective(const Construct &construct, bool isTop) const {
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

StatementSummary StatementSummariser::visitNest(const Construct &construct, const Stmt *top) {
  const auto footprint = analysis.footprints.find(construct.at());
  if (footprint == analysis.footprints.end())
    return blocked(construct.marker, "this loop is not on a template");
  StatementSummary summary = exchangeAt(construct);
  StatementSummary itself;
  itself.nests = 1;
  const auto [known, isNew] = divisions.try_emplace(construct.at());
  if (isNew)
    known->second = divide(analysis, footprint->second);
  if (const auto *obstacle = std::get_if<Obstacle>(&known->second))
    itself.obstacle = *obstacle;
  else if (decisions.scatters.count(construct.at()) != 0)
    itself.obstacle = {construct.at(), "the nest adds to a shadow"};
  else if (analysis.calls.mayRunInThreads(construct.marker))
    itself.obstacle = {construct.at(), "the nest may be in a parallel region"};
  else
    summary.accumulators = std::get<DivisibleNest>(known->second).accumulators;
  for (const VarDecl *variable : footprint->second.outerStores)
    if (top && !llvm::is_contained(summary.accumulators, variable))
      itself.stores.insert(variable);
  if (construct.marker != top && !summary.accumulators.empty())
    itself.obstacle = {construct.at(),
                       formatted("the nest's result in '{0}' is needed as soon as it ends",
                                 summary.accumulators.front()->getName())};
  summary.append(itself);
  return summary;
}

} // namespace penumbra
