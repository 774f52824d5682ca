// -Wxmp-in-place-sweep: `u[i] = u[i - 1] + ...` needs the value that the node below computes in
// this very loop, and its shadow has the one from before.
//
// It knows this one pattern: every iteration makes both accesses, and they differ in one subscript.
// Red-black sweeps and updates from another time level do not match.
#include "translator/analysis/Stencils.h"
#include "translator/check/LoopShape.h"
#include "translator/warnings/Rules.h"

namespace penumbra {

using namespace clang;

/// Whether `index` takes the same values in each iteration of `level`.
static bool repeats(const Review &review, const Nest &nest, const Level &level, const Expr *index) {
  const Program &program = review.program;
  for (const auto *loop = program.index.enclosing<ForStmt>(index);
       loop && nest.construct->tokens.contains(program.begin(loop));
       loop = program.index.enclosing<ForStmt>(loop))
    if (const LoopShape *shape = review.effects.countedShape(loop);
        shape && shape->variable == variableOf(index))
      return review.effects.isInvariant(shape->first, level.shape.loop);
  return review.effects.isInvariant(index, level.shape.loop);
}

/// Whether the loop is likely to cross from one block to the next, and to get `distance` steps on.
static bool isLong(const Program &program, const Nest &nest, const Level &level, int64_t distance) {
  const LoopShape &shape = level.shape;
  const Constant first = program.constant(shape.first),
                 bound = shape.bound ? program.constant(shape.bound) : 0;
  if (!first || !bound)
    return first || bound;
  const int64_t size = level.axis ? nest.on->dimensions[*level.axis].size.value_or(0) : 0;
  return std::abs(*bound - *first) > std::max(distance, size / 2);
}

static bool readsEarlierIteration(const Review &review, const Nest &nest, const Level &level,
                                  const Use &read, const Use &written) {
  const Program &program = review.program;
  const auto isIndex = [&](const DeclRefExpr *name) {
    return variableOf(name) == level.shape.variable;
  };
  const int64_t step = constantStep(program, level.shape).value_or(0);
  bool isEarlier = false;
  for (unsigned i = 0; i < read.array->rank(); i++) {
    const Expr *from = read.subscripts[i]->getIdx(), *to = written.subscripts[i]->getIdx();
    const auto source = asIndexPlusOffset(program, from, isIndex),
               target = asIndexPlusOffset(program, to, isIndex);
    if (source && target && source->offset && target->offset && read.array->isDistributed(i))
      isEarlier = std::abs(step) == 1 && (*source->offset - *target->offset) * step < 0 &&
                  isLong(program, nest, level, std::abs(*source->offset - *target->offset));
    else if (program.spell(from) != program.spell(to) || !repeats(review, nest, level, to))
      return false;
  }
  return isEarlier;
}

static void judge(Review &review, const Nest &nest, const Level &level, const Expr *store) {
  const Program &program = review.program;
  const Use *written = program.useAt(storeTarget(store));
  if (!written || !written->array->shadow || written->subscripts.size() != written->array->rank() ||
      isConditional(program, store, nest.construct->body))
    return;
  for (const Use &read : usesIn(program, program.statementRange(level.shape.loop)))
    if (read.array == written->array && read.subscripts.size() == read.array->rank() &&
        program.spell(read.name) == program.spell(written->name) &&
        readsEarlierIteration(review, nest, level, read, *written) &&
        accessOf(program, read.subscripts.back()).reads &&
        !accessOf(program, read.subscripts.back()).writes &&
        !isConditional(program, read.name, nest.construct->body) &&
        review.isFirst(nest.construct, read.array))
      review.diagnostics.warn(
          "xmp-in-place-sweep",
          {program.begin(read.name),
           formatted("this reads the element of '{0}' that an earlier iteration writes, but at the "
                     "edge of a node's block it gets the old value",
                     read.array->name()),
           "",
           std::pair(program.begin(store),
                     "write to a second array, or sweep red and black points in turn; if the old "
                     "value will do, add 'stale' to the loop")});
}

void warnAboutInPlaceSweeps(Review &review) {
  const Program &program = review.program;
  // With messages of its own, a program can pass the new values along.
  if (program.syntax.calledMpiFunctions.contains("MPI_Recv") || !program.coarrays.empty())
    return;
  for (const auto &[at, nest] : program.nests)
    for (const Level &level : nest.levels)
      for (const Stmt *node :
           program.index.below(isSplit(nest, level) ? level.shape.loop : nullptr))
        if (storeTarget(node) && !review.taskAround(node) &&
            !nest.construct->as<frontend::Loop>()->stale)
          judge(review, nest, level, cast<Expr>(node));
}

} // namespace penumbra
