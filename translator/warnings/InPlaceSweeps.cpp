// -Wxmp-in-place-sweep: `u[i] = u[i - 1] + ...` needs the value that the node below computes in
// this very loop, and its shadow has the one from before.
//
// The dependence test says what may happen, so it is asked only where it is exact: every iteration
// makes both accesses, a constant distance apart, in loops whose bounds and steps it knows.
#include "translator/analysis/Dependences.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/LoopShape.h"
#include "translator/warnings/Rules.h"

namespace penumbra {

using namespace clang;

static bool isExact(const Symbols &symbols, const Affine &form) {
  return llvm::all_of(form.terms, [&](const Affine::Term &term) {
    const Symbol &symbol = symbols[term.first];
    return symbol.remainder ? symbol.remainder->modulus.isConstant() &&
                                  isExact(symbols, symbol.remainder->dividend)
                            : symbol.kind != Symbol::Kind::Varying;
  });
}

/// Whether the loop is likely to cross from one block to the next.
static bool isLong(const Program &program, const Nest &nest, const Level &level) {
  const LoopShape &shape = level.shape;
  const Constant first = program.constant(shape.first),
                 bound = shape.bound ? program.constant(shape.bound) : 0;
  if (!first || !bound)
    return first || bound;
  const int64_t size = level.axis ? nest.on->dimensions[*level.axis].size.value_or(0) : 0;
  return std::abs(*bound - *first) > size / 2;
}

/// Whether the write is sure to replace the bytes of the element that are read. `c[i].level[1]`
/// does not replace `level[0]`.
static bool replaces(const Program &program, const Use &written, const Use &read) {
  const ElementAccess write = accessOf(program, written.subscripts.back());
  const ElementAccess load = accessOf(program, read.subscripts.back());
  const QualType type = write.lvalue->getType();
  return !load.writes && type->isConstantSizeType() &&
         program.context.getTypeSizeInChars(type).getQuantity() == write.size &&
         write.offset <= load.offset && load.offset + load.size <= write.offset + write.size;
}

static void judge(Review &review, const Nest &nest, const Level &level) {
  const Program &program = review.program;
  const Footprint &footprint = footprintOf(program, review.effects, *nest.construct);
  const auto isCertain = [&](const ArrayAccess &access) {
    const auto exact = [&](const Affine &form) { return isExact(footprint.symbols, form); };
    return access.array().shadow && !access.isInCallee && !access.isThroughPointer &&
           llvm::all_of(access.indices, exact) && llvm::all_of(access.facts, exact) &&
           !isConditional(program, access.use->name, nest.construct->body) &&
           !review.taskAround(access.at);
  };
  const auto readsEarlierIteration = [&](const ArrayAccess &read, const ArrayAccess &write) {
    return &read.array() == &write.array() && read.reads &&
           program.spell(read.name->name) == program.spell(write.name->name) &&
           llvm::equal(read.indices, write.indices,
                       [](const Affine &a, const Affine &b) { return (a - b).isConstant(); }) &&
           mayDepend(footprint, write, read, level.shape.loop, Order::SinkIsLater) &&
           isCertain(read) && isCertain(write) &&
           isa<ArraySubscriptExpr>(read.at->IgnoreParens()) &&
           replaces(program, *write.use, *read.use);
  };
  for (const ArrayAccess &write : footprint.accessesIn(level.shape.loop))
    for (const ArrayAccess &read : footprint.accessesIn(write.writes ? level.shape.loop : nullptr))
      if (readsEarlierIteration(read, write) && review.isFirst(nest.construct, &read.array()))
        review.diagnostics.warn(
            "xmp-in-place-sweep",
            {program.begin(read.use->name),
             formatted(
                 "this reads the element of '{0}' that an earlier iteration writes, but at the "
                 "edge of a node's block it gets the old value",
                 read.array().name()),
             "",
             std::pair(program.begin(write.at),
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
      if (!nest.construct->as<frontend::Loop>()->stale && isSplit(nest, level) &&
          isLong(program, nest, level) && constantStep(program, level.shape))
        judge(review, nest, level);
}

} // namespace penumbra
