// -Wxmp-loop-exit: a jump out of a divided loop, where the run cannot test that it does no harm.
#include "translator/warnings/Rules.h"

namespace penumbra {

using namespace clang;

void warnAboutLoopExits(Review &review) {
  const Program &program = review.program;
  for (const auto &[at, nest] : program.nests)
    for (const LoopExit &exit : exitsOf(program, nest)) {
      const ForStmt *loop = exit.level->shape.loop;
      // Where `j > i` holds on one node, it holds on all that come later.
      const auto readsData = [&](const Expr *guard) {
        return program.index.any<Expr>(guard, [&](const Expr *part) {
          return program.useAt(part) ||
                 (variableOf(part) && variableOf(part) != exit.level->shape.variable &&
                  !review.effects.isInvariant(variableOf(part), loop));
        });
      };
      if (!exit.isTestable && !exit.work.empty() &&
          llvm::any_of(guardsOf(program, exit.jump, loop), readsData) &&
          review.isFirst(nest.construct, loop))
        review.diagnostics.warn(
            "xmp-loop-exit",
            {program.begin(exit.jump),
             "this ends the divided loop on one node, but the others run their later iterations",
             "",
             std::pair(
                 program.begin(exit.work.front()),
                 "they still do this; find the last iteration first, by a 'min' reduction, and "
                 "make it the loop's bound")});
    }
}

} // namespace penumbra
