#include "translator/check/LoopExits.h"

#include "translator/check/LoopShape.h"
#include "translator/check/Updates.h"

namespace penumbra {
namespace {

using namespace clang;
using frontend::Operator;

/// The tokens that the jump passes over, from the end of `loop` on; nothing if it stays inside.
std::optional<TokenRange> skippedBy(const Program &program, const Stmt *jump, const ForStmt *loop) {
  const TokenRange range = program.statementRange(loop);
  TokenIndex to = range.end;
  if (const auto *exit = dyn_cast<BreakStmt>(jump); exit && targetOf(program, exit) == loop)
    return TokenRange{to, to};
  if (const auto *exit = dyn_cast<GotoStmt>(jump))
    to = program.begin(exit->getLabel()->getStmt());
  // The runtime already reports a node that leaves `main` while others wait.
  else if (isa<ReturnStmt>(jump) && !program.index.function(jump)->isMain())
    to = program.statementRange(program.index.function(jump)->getBody()).end;
  else
    return std::nullopt;
  return range.contains(to) ? std::nullopt : std::optional(TokenRange{range.end, to});
}

/// Whether more iterations change the result. Those of a search do not, as in `bad += u[i] < 0;
/// if (bad) break;`.
bool isWork(const Program &program, const Nest &nest, const Expr *node,
            ArrayRef<const Expr *> guards) {
  if (const auto *call = dyn_cast<CallExpr>(node))
    return call->getType()->isVoidType() && // as in `advance(&u[i])`
           program.index.any<UnaryOperator>(call, [&](const UnaryOperator *unary) {
             return unary->getOpcode() == UO_AddrOf && program.useAt(unary->getSubExpr());
           });
  const Expr *target = storeTarget(node);
  if (!target)
    return false;
  if (globalArrayOf(program, target))
    return true;
  const Place place = placeOf(target);
  const std::optional<Operator> kind = reductionKindOf(program, node);
  const bool isArithmetic = kind == Operator::Sum || kind == Operator::Product;
  const bool isSoughtFor = llvm::any_of(guards, [&](const Expr *guard) {
    return program.index.any<Expr>(guard,
                                   [&](const Expr *e) { return placeOf(e).overlaps(place); });
  });
  if (isSoughtFor && !(isArithmetic && target->getType()->isFloatingType()))
    return false;
  return (isArithmetic || kind == Operator::BitXor || kind >= Operator::Max) && place.variable &&
         program.tokens.indexOf(place.variable->getLocation()) < nest.construct->at() &&
         llvm::any_of(
             llvm::make_second_range(program.constructs),
             [&](const Construct &other) {
               return other.at() >= nest.construct->at() && reducedItem(other, place);
             });
}

/// Whether the program learns of the exit, as of an error, and may discard what the loop computed:
/// `{ failed = 1; break; }`, `return -1` or `goto cleanup`.
bool isReported(const Program &program, const Stmt *jump, const Stmt *branch, TokenRange skipped) {
  if (const auto *exit = dyn_cast<ReturnStmt>(jump);
      exit ? exit->getRetValue() && program.constant(exit->getRetValue()) : !skipped.empty())
    return true;
  return program.index.any<Expr>(branch, [&](const Expr *node) {
    const Expr *target = storeTarget(node), *value = assignedValue(node);
    return target && !globalArrayOf(program, target) && target->getType()->isIntegerType() &&
           (!value || program.constant(value));
  });
}

/// Whether every node that starts the nest can make one more reduction, at its end or at an exit.
bool canMeet(const Program &program, const Nest &nest) {
  const Construct &construct = *nest.construct;
  const TokenRange range = construct.tokens;
  const auto isInvariant = [](const Nest::Axis &axis) {
    return axis.role == Nest::Role::Invariant;
  };
  const auto next = program.tokens.pragmas.upper_bound(construct.at());
  return nest.on->isTemplate && !program.isDeviceCode(construct.marker) &&
         (next == program.tokens.pragmas.end() || next->first >= range.end) &&
         !program.nestAround(construct.marker) &&
         (isCollective(construct) || llvm::none_of(nest.axes, isInvariant));
}

} // namespace

bool isSplit(const Nest &nest, const Level &level) {
  const auto isDistributed = [&](unsigned axis) {
    const ArrayRef<IndexSpace::Dimension> dimensions = nest.on->dimensions;
    const auto before = llvm::count_if(dimensions.take_front(axis),
                                       std::mem_fn(&IndexSpace::Dimension::isDistributed));
    return dimensions[axis].isDistributed() && nest.on->onto &&
           nest.on->onto->dimensions[before].size != 1;
  };
  return (level.axis && isDistributed(*level.axis)) ||
         llvm::any_of(level.testedAxes, isDistributed);
}

std::vector<const Expr *> guardsOf(const Program &program, const Stmt *node, const Stmt *root) {
  std::vector<const Expr *> guards;
  for (const Stmt *outer = nullptr; node != root && (outer = program.index.parent(node));
       node = outer)
    if (const auto *guard = dyn_cast<IfStmt>(outer);
        guard && guard->getCond() != node && !program.constructAt(guard))
      guards.push_back(guard->getCond());
  return guards;
}

bool isCollective(const Construct &construct) {
  if (const auto *loop = construct.as<frontend::Loop>())
    return !loop->reductions.empty();
  if (const auto *gmove = construct.as<frontend::Gmove>())
    return gmove->mode == frontend::Gmove::Mode::Collective;
  return construct.as<frontend::Reflect>() || construct.as<frontend::Reduction>() ||
         construct.as<frontend::Bcast>() || construct.as<frontend::Barrier>();
}

std::vector<LoopExit> exitsOf(const Program &program, const Nest &nest) {
  const Construct &construct = *nest.construct;
  std::vector<LoopExit> exits;
  for (const Stmt *jump : program.index.jumpsBelow(construct.body)) {
    const auto level = llvm::find_if(nest.levels, [&](const Level &l) {
      return isSplit(nest, l) &&
             program.statementRange(l.shape.loop).contains(program.begin(jump)) &&
             skippedBy(program, jump, l.shape.loop);
    });
    if (level == nest.levels.end())
      continue;
    const ForStmt *loop = level->shape.loop;
    LoopExit exit{jump, &*level, {}};
    const std::vector<const Expr *> guards = guardsOf(program, jump, loop);
    // What stands with the jump under its last condition records the find.
    const Stmt *branch = guards.empty() ? loop : program.index.parent(jump);
    if (isa<IfStmt>(branch))
      branch = jump;
    const TokenRange skipped = skippedBy(program, jump, loop).value_or(TokenRange());
    for (const Stmt *node : program.index.below(
             isReported(program, jump, branch, skipped) ? nullptr : loop->getBody()))
      if (isa<Expr>(node) && isWork(program, nest, cast<Expr>(node), guards) &&
          !program.statementRange(branch).contains(program.begin(node)))
        exit.work.push_back(cast<Expr>(node));

    exit.skipsDirective = isa<ReturnStmt>(jump) && isCollective(construct);
    for (auto other = program.constructs.lower_bound(skipped.begin);
         other != program.constructs.end() && other->first < skipped.end; ++other)
      exit.skipsDirective |= isCollective(other->second) && other->second.block == construct.block;
    exit.leavesNest =
        loop == construct.body || !(isa<BreakStmt>(jump) || construct.tokens.contains(skipped.end));
    // `{ where = i; break; }` may be such a report too, so it must not end the run.
    const bool mayBeReported = program.index.any<Expr>(branch, [&](const Expr *node) {
      return assignedValue(node) && storeTarget(node)->getType()->isIntegerType();
    });
    exit.isTestable = canMeet(program, nest) && (!mayBeReported || exit.skipsDirective) &&
                      exit.leavesNest && nest.levels.front().shape.loop == construct.body;
    exits.push_back(std::move(exit));
  }
  if (llvm::all_of(exits, [](const LoopExit &e) { return e.work.empty() && !e.skipsDirective; }))
    exits.clear();
  return exits;
}

} // namespace penumbra
