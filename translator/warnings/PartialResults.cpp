// -Wxmp-partial-result: a divided loop leaves each node its own part of a result, and the program
// goes on as if that were all of it.
#include "translator/analysis/Pointers.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/LoopShape.h"
#include "translator/warnings/Rules.h"

namespace penumbra {
namespace {

using namespace clang;
using frontend::Operator;

/// A store in a divided loop to a plain variable that outlives the loop.
struct Part {
  const Expr *store = nullptr;
  Place place;
  const Nest *nest = nullptr;
  const Level *level = nullptr;
  std::optional<Operator> kind;
  bool fillsArray = false; // at the loop's index, as if the array were aligned
};

bool mentions(const Program &program, const Stmt *root, const VarDecl *variable) {
  return program.index.any<DeclRefExpr>(
      root, [&](const DeclRefExpr *name) { return variableOf(name) == variable; });
}

std::optional<Part> partAt(const Review &review, const Nest &nest, const Expr *store) {
  const Program &program = review.program;
  const Expr *target = storeTarget(store);
  Part part{store, placeOf(target), &nest, review.splitLevelAround(store), {}};
  if (!part.level || program.nestAround(store) != &nest || globalArrayOf(program, target) ||
      !review.isDeclaredOutside(part.place.variable, part.level->shape.loop) ||
      reducedItem(*nest.construct, part.place) || review.flow.dependsOnNode(part.place.variable) ||
      program.coarrays.count(part.place.variable))
    return std::nullopt;
  part.kind = reductionKindOf(program, store);
  const ForStmt *loop = part.level->shape.loop;
  const bool picksBin = part.kind && program.index.any<Expr>(target, [&](const Expr *node) {
    const auto *binary = dyn_cast<BinaryOperator>(node);
    return program.useAt(node) ||
           (binary && llvm::is_contained({BO_Div, BO_Rem}, binary->getOpcode()));
  });
  part.fillsArray = mentions(program, target, part.level->shape.variable) && !picksBin;
  // In `list[count++] = i`, the count is meant to be the node's own.
  if (program.index.any<ArraySubscriptExpr>(loop, [&](const ArraySubscriptExpr *element) {
        return mentions(program, element->getIdx(), part.place.variable);
      }))
    return std::nullopt;
  const bool isTemporary = llvm::any_of(storesBelow(program, loop, part.place), [&](const Expr *s) {
    return !reductionKindOf(program, s) && !isConditional(program, s, loop);
  });
  if (!part.fillsArray && (isTemporary || (!part.kind && isa<ArraySubscriptExpr>(target))))
    return std::nullopt;
  return part;
}

/// Whether a read of a filled array runs over all of it, rather than over the node's own part.
bool readsAll(const Review &review, const Expr *lvalue, const Part &part) {
  const Program &program = review.program;
  if (lvalue->getType()->isArrayType() || lvalue->getType()->isPointerType())
    return true;
  if (const Level *level = review.splitLevelAround(lvalue);
      level && mentions(program, lvalue, level->shape.variable) && part.nest->axes.size() > 1)
    return false;
  // The subscript that the loop divides comes first in all but unusual programs.
  const Expr *index = nullptr;
  while (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue->IgnoreParenImpCasts())) {
    index = subscript->getIdx();
    lvalue = subscript->getBase();
  }
  if (const Constant at = index ? program.constant(index) : std::nullopt,
      size = part.nest->on->dimensions.front().size;
      at && size)
    return *at > *size / 2 && !program.nestAround(index) && review.isOnFirstNode(index);
  for (const ForStmt *loop = index ? program.index.enclosing<ForStmt>(index) : nullptr; loop;
       loop = program.index.enclosing<ForStmt>(loop))
    if (controlVariable(loop) && mentions(program, index, controlVariable(loop))) {
      const LoopShape *shape = review.effects.countedShape(loop);
      const Level *level = review.splitLevelAround(loop->getBody());
      const Construct *task = review.taskAround(index);
      return shape && !(level && level->shape.loop == loop) && program.constant(shape->first) &&
             !review.flow.dependsOnNode(shape->bound) && guardsOf(program, index, loop).empty() &&
             !(task && task->at() > program.begin(loop));
    }
  return false;
}

/// `total += row * weight` loses nothing if `row` is a partial sum and `total` is reduced.
bool completes(const Program &program, const Sink &sink, const Part &part) {
  const auto *store = cast<Expr>(sink.user);
  if (!part.kind || reductionKindOf(program, store) != part.kind)
    return !part.kind;
  const auto uses = llvm::count_if(program.index.below(store), [&](const Stmt *node) {
    return isa<DeclRefExpr>(node) && variableOf(cast<Expr>(node)) == placeOf(sink.read).variable;
  });
  const auto *call = program.index.enclosing<CallExpr>(sink.read);
  return part.kind != Operator::Sum || (uses == 1 && !call);
}

bool takesForWhole(const Review &review, const Sink &sink, const Part &part) {
  const Program &program = review.program;
  if (sink.kind == Sink::Kind::Output) {
    // A message may be about this node's part, and say so.
    const auto namesNode = [](const StringLiteral *text) {
      return llvm::any_of(std::array{"node", "rank", "local", "image"}, [&](const char *word) {
        return text->getBytes().contains_insensitive(word);
      });
    };
    return !review.flow.dependsOnNode(sink.user) &&
           !program.index.any<StringLiteral>(sink.user, namesNode) &&
           llvm::none_of(guardsOf(program, sink.user, nullptr),
                         [&](const Expr *guard) {
                           return mentions(program, guard, placeOf(sink.read).variable);
                         }) &&
           !program.nestAround(sink.user) &&
           (asCallOf(sink.user, "printf") || review.taskAround(sink.user) ||
            review.isUnderNodeTest(sink.user));
  }
  if (sink.kind == Sink::Kind::Verdict) // which one node gives for all
    return review.taskAround(sink.user) &&
           !review.flow.dependsOnNode(review.taskAround(sink.user)->marker);
  if (sink.kind == Sink::Kind::Control)
    return true;
  // `first = i` may be how a node learns its own range.
  if (const Expr *value = assignedValue(part.store);
      value && !part.fillsArray && variableOf(value) == part.level->shape.variable)
    return false;
  const Expr *target = storeTarget(sink.user);
  if (const GlobalArray *array = globalArrayOf(program, target)) // which may be reduced later
    return llvm::none_of(llvm::make_second_range(program.constructs),
                         [&](const Construct &c) { return reducedItem(c, placeOf(target)); }) &&
           !(review.effects.pointers().hasOtherAccessPaths(*array) &&
             !program.syntax.calledMpiFunctions.empty());
  return !part.nest->construct->tokens.contains(program.begin(sink.user)) ||
         !completes(program, sink, part);
}

void report(Review &review, const Part &part, const Sink &sink) {
  const Program &program = review.program;
  const Construct &construct = *part.nest->construct;
  const Expr *target = storeTarget(part.store);
  while (const auto *element = dyn_cast<ArraySubscriptExpr>(target))
    target = element->getBase()->IgnoreParenImpCasts();
  // A reduction names the pointer for the one object that it points to.
  const auto *pointee = dyn_cast<UnaryOperator>(target->IgnoreParens());
  const std::string name = program.spell(pointee ? pointee->getSubExpr() : target);
  const TokenIndex use = program.begin(sink.read);
  Mistake mistake{
      program.begin(part.store),
      formatted("each node computes only its own part of '{0}', but line {1} uses it as "
                "the whole",
                name, program.lineOf(use))};
  const std::string item = formatted("({0}:{1}{2})", spell(part.kind.value_or(Operator::Max)), name,
                                     target->getType()->isPointerType() ? "[0:n]" : "");
  if (part.fillsArray) {
    mistake.note = {program.tokens.indexOf(part.place.variable->getLocation()),
                    formatted("align '{0}' with '{1}' and read it in a 'loop' or by 'gmove'; or "
                              "remove the 'loop' directive, so that every node fills all of it",
                              name, part.nest->on->name)};
  } else if (program.index.any<MemberExpr>(target, std::mem_fn(&MemberExpr::isArrow))) {
    mistake.note = {construct.at(),
                    formatted("reduce a local variable, and then assign that to '{0}'", name)};
  } else if (construct.tokens.contains(use)) {
    const TokenIndex end = program.statementRange(part.level->shape.loop).end;
    const std::string line = "#pragma xmp reduction " + item;
    mistake.note = {end, "add '" + line + "' after the inner loop"};
    mistake.fix = lineAbove(end, line);
  } else {
    const TokenIndex last = construct.parsed->pragma->tokens.end - 1;
    mistake.note = {construct.at(), part.kind ? "add 'reduction" + item + "'"
                                              : "add a reduction, such as 'reduction" + item + "'"};
    if (part.kind && !target->getType()->isPointerType())
      mistake.fix = {{last, last + 1}, program.tokens.spelling(last) + " reduction" + item};
  }
  review.diagnostics.warn("xmp-partial-result", mistake);
}

} // namespace

void warnAboutPartialResults(Review &review) {
  std::vector<Part> parts;
  for (const auto &[at, nest] : review.program.nests)
    for (const Stmt *node : review.program.index.below(nest.construct->body))
      if (const auto part =
              storeTarget(node) ? partAt(review, nest, cast<Expr>(node)) : std::nullopt)
        parts.push_back(*part);

  llvm::DenseSet<const VarDecl *> followedGlobals; // once, since a walk may cover the whole file
  for (const Part &part : parts) {
    const VarDecl *variable = part.place.variable;
    if (review.taskAround(part.store) || !review.isFirst(part.nest->construct, variable) ||
        (variable->hasGlobalStorage() && !followedGlobals.insert(variable).second))
      continue;
    const Trail trail = review.flow.follow(part.place, part.store, [&](const Expr *lvalue) {
      const Level *level = review.splitLevelAround(lvalue);
      return part.fillsArray ? readsAll(review, lvalue, part)
                             : llvm::none_of(parts, [&](const Part &other) {
                                 return other.level == level && other.place.overlaps(part.place);
                               });
    });
    const auto sink = llvm::find_if(
        trail.sinks, [&](const Sink &found) { return takesForWhole(review, found, part); });
    if (!trail.mayBeShared && sink != trail.sinks.end() &&
        (!part.fillsArray || review.isFirst(nullptr, variable)))
      report(review, part, *sink);
  }
}

} // namespace penumbra
