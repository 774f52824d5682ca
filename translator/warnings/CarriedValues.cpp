// -Wxmp-carried-value: an iteration of a divided loop uses a scalar that the one before it left, as
// in `x[i] = position; position += dx;`. Each node starts from the value before the loop.
#include "translator/analysis/Stencils.h"
#include "translator/warnings/Rules.h"

namespace penumbra {

using namespace clang;

static void judge(Review &review, const Nest &nest, const ForStmt *loop, const Expr *store) {
  const Program &program = review.program;
  const VarDecl *variable = variableOf(storeTarget(store));
  if (!review.isDeclaredOutside(variable, loop) || !variable->getType()->isArithmeticType() ||
      review.flow.dependsOnNode(variable))
    return;
  // A store that an iteration may pass by could be the one that starts each node off rightly.
  const auto isRegular = [&](const Expr *other) {
    const std::optional<frontend::Operator> kind = reductionKindOf(program, other);
    return kind || (!isConditional(program, other, loop) &&
                    program.index.enclosing<ForStmt>(other) == loop);
  };
  if (!llvm::all_of(storesBelow(program, loop, {variable}), isRegular))
    return;
  // Kahan's correction comes from the running sum, so each node rightly has its own.
  if (program.index.any<DeclRefExpr>(assignedValue(store),
                                     [&](const DeclRefExpr *name) {
                                       return reducedItem(*nest.construct, placeOf(name)) &&
                                              variableOf(name) != variable;
                                     }) &&
      !reductionKindOf(program, store))
    return;
  const Trail trail = review.flow.follow(
      {variable}, loop->getCond()->IgnoreParens(), [](const Expr *) { return true; }, loop);
  const auto sink = llvm::find_if(trail.sinks, [&](const Sink &found) {
    return found.kind == Sink::Kind::Element ||
           (found.kind == Sink::Kind::Reduction && !reducedItem(*nest.construct, {variable}));
  });
  if (trail.mayBeShared || sink == trail.sinks.end() || !review.isFirst(nest.construct, variable))
    return;
  review.diagnostics.warn(
      "xmp-carried-value",
      {program.begin(sink->read),
       formatted("'{0}' is carried from one iteration to the next, but each node runs only its own",
                 variable->getName()),
       "",
       std::pair(program.begin(store), formatted("compute '{0}' from the loop's variable instead",
                                                 variable->getName()))});
}

void warnAboutCarriedValues(Review &review) {
  const Program &program = review.program;
  for (const auto &[at, nest] : program.nests)
    for (const Level &level : nest.levels)
      for (const Stmt *node :
           program.index.below(isSplit(nest, level) ? level.shape.loop->getBody() : nullptr))
        if (storeTarget(node))
          judge(review, nest, level.shape.loop, cast<Expr>(node));
}

} // namespace penumbra
