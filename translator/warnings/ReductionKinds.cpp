// -Wxmp-reduction-kind: the loop takes a maximum, say, and its reduction adds.
#include "translator/warnings/Rules.h"

namespace penumbra {

using namespace clang;
using frontend::Operator;

/// The bitwise and logical kinds often stand in for one another, and for sums, on flags.
static bool isArithmetic(Operator kind) {
  return kind <= Operator::Product || kind >= Operator::Max;
}

static void judge(Review &review, const Nest &nest, const Expr *store) {
  const Program &program = review.program;
  const Place place = placeOf(storeTarget(store));
  const std::optional<Operator> kind = reductionKindOf(program, store);
  if (!kind || !isArithmetic(*kind) || !review.splitLevelAround(store) ||
      !review.isDeclaredOutside(place.variable, nest.construct->body) ||
      globalArrayOf(program, storeTarget(store)) ||
      llvm::any_of(storesBelow(program, nest.construct->body, place),
                   [&](const Expr *other) { return reductionKindOf(program, other) != kind; }))
    return;
  const Construct *reducer = nest.construct;
  if (!reducedItem(*reducer, place)) {
    const Stmt *body = program.index.function(store)->getBody();
    if (!program.index.any<CallExpr>(body, [&](const CallExpr *marker) {
          return program.constructAt(marker) && reducedItem(*program.constructAt(marker), place);
        }))
      return;
    reducer = review.flow.follow(place, store, [](const Expr *) { return false; }).sharedBy;
  }
  const frontend::Reduced *item = reducer ? reducedItem(*reducer, place) : nullptr;
  if (!item || !isArithmetic(item->kind) || withoutLocations(item->kind) == *kind ||
      !placeOf(reducer->selection(item->variable).base).overlaps(place))
    return;
  // The greatest or least count of any node is a fair thing to ask for.
  if (*kind == Operator::Sum && item->kind >= Operator::Max &&
      (store->getType()->isIntegerType() || reducer != nest.construct))
    return;
  if (!review.isFirst(reducer, place.variable))
    return;
  const std::string name = item->variable.name.name.text;
  const TokenIndex variable = reducer->parsed->token(item->variable.span);
  Mistake mistake{program.begin(store),
                  formatted("the loop combines '{0}' by '{1}', but its reduction by '{2}'", name,
                            spell(*kind), spell(item->kind)),
                  "",
                  std::pair(variable, formatted("write 'reduction({0}:{1})'", spell(*kind), name))};
  const bool isAlone =
      program.tokens[variable - 1].is(tok::colon) &&
      program.tokens[reducer->parsed->token(item->variable.span.end)].is(tok::r_paren);
  if (isAlone)
    mistake.fix = {{variable - 2, variable - 1}, spell(*kind)};
  review.diagnostics.warn("xmp-reduction-kind", mistake);
}

void warnAboutReductionKinds(Review &review) {
  for (const auto &[at, nest] : review.program.nests)
    for (const Stmt *node : review.program.index.below(nest.construct->body))
      if (storeTarget(node))
        judge(review, nest, cast<Expr>(node));
}

} // namespace penumbra
