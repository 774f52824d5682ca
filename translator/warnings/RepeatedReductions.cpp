// -Wxmp-repeated-reduction: a `reduction` directive adds up a variable that already holds the total
// on every node, and so counts that once for each node.
#include "translator/warnings/Rules.h"

namespace penumbra {
namespace {

using namespace clang;
using frontend::Operator;

class RepeatedReduction {
public:
  RepeatedReduction(Review &review, const Construct &directive, const VarDecl *variable)
      : review(review), program(review.program), directive(directive), variable(variable) {}

  void judge() const {
    // The clause of an earlier loop in the same block.
    for (auto other = program.constructs.lower_bound(program.begin(directive.block));
         other->first < directive.at(); ++other)
      if (other->second.block == directive.block && sumsOverAllNodes(other->second) &&
          isOnlyAddedTo(directive.block, {other->second.tokens.end, directive.at()}))
        return warn(other->first, "this clause has already summed it; remove one of the two");

    // The directive itself, in the turn before.
    const Stmt *loop = program.index.parent(directive.block);
    if (isa_and_nonnull<ForStmt, WhileStmt, DoStmt>(loop) &&
        review.isDeclaredOutside(variable, loop) &&
        isOnlyAddedTo(loop, program.statementRange(loop)) &&
        llvm::any_of(storesBelow(program, loop, {variable}),
                     [&](const Expr *store) { return review.splitLevelAround(store); }))
      warn(program.begin(loop), "set it to 0 in each turn of this loop, or give the 'loop' "
                                "directive a 'reduction' clause instead");
  }

private:
  bool sumsOverAllNodes(const Construct &construct) const {
    const frontend::Reduced *item = reducedItem(construct, {variable});
    const auto nest = program.nests.find(construct.at());
    return item && item->kind == Operator::Sum && nest != program.nests.end() &&
           llvm::all_of(nest->second.axes,
                        [](const Nest::Axis &axis) { return axis.role == Nest::Role::Divides; });
  }

  bool isOnlyAddedTo(const Stmt *root, TokenRange range) const {
    return llvm::none_of(storesBelow(program, root, {variable}), [&](const Expr *store) {
      return range.contains(program.begin(store)) &&
             (reductionKindOf(program, store) != Operator::Sum || !program.nestAround(store));
    });
  }

  void warn(TokenIndex cause, const std::string &cure) const {
    review.diagnostics.warn(
        "xmp-repeated-reduction",
        {directive.at(),
         formatted("every node already has a total in '{0}', which this counts once for each node",
                   variable->getName()),
         "", std::pair(cause, cure)});
  }

  Review &review;
  const Program &program;
  const Construct &directive;
  const VarDecl *variable;
};

} // namespace

void warnAboutRepeatedReductions(Review &review) {
  for (const auto &[at, construct] : review.program.constructs) {
    const auto *reduction = construct.as<frontend::Reduction>();
    if (!reduction || reduction->on || review.program.nestAround(construct.marker))
      continue;
    for (const frontend::Reduced &item : reduction->items)
      if (const VarDecl *variable = variableOf(construct.selection(item.variable).base);
          item.kind == Operator::Sum && variable && variable->getType()->isArithmeticType() &&
          review.effects.isPrivate(variable))
        RepeatedReduction(review, construct, variable).judge();
  }
}

} // namespace penumbra
