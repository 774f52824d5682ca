// -Wxmp-reduction-in-task: a task that is there to print also holds a call such as `norm()`, whose
// reduction then covers the task's nodes alone.
#include "translator/warnings/Rules.h"

#include "llvm/ADT/SetVector.h"

namespace penumbra {

using namespace clang;

/// A nest that the call runs, whose results are reduced, and whose template all nodes share.
static const Nest *reducedNestIn(const Review &review, const CallExpr *call) {
  const Program &program = review.program;
  llvm::SetVector<const Stmt *> roots;
  roots.insert(call);
  for (size_t i = 0; i < roots.size(); i++) {
    const Nest *last = nullptr;
    for (const Stmt *node : program.index.below(roots[i])) {
      if (const auto *inner = dyn_cast<CallExpr>(node); inner && review.effects.definitionOf(inner))
        roots.insert(review.effects.definitionOf(inner)->getBody());
      const Construct *construct = program.constructAt(node);
      if (!construct)
        continue;
      if (const auto nest = program.nests.find(construct->at()); nest != program.nests.end())
        last = &nest->second;
      if (last && !last->on->declaredBy->block && isSplit(*last, last->levels.front()) &&
          (construct->as<frontend::Reduction>() ||
           (construct == last->construct && isCollective(*construct))))
        return last;
    }
  }
  return nullptr;
}

static void judge(Review &review, const Construct &task) {
  const Program &program = review.program;
  const auto &subscripts = task.as<frontend::Task>()->on.subscripts;
  const auto isIndex = [](const frontend::Subscript &subscript) {
    return subscript.kind == frontend::Subscript::Kind::Index;
  };
  if (!subscripts || !llvm::all_of(subscripts->items, isIndex) ||
      !program.index.any<CallExpr>(task.body, isOutput))
    return;
  for (const Stmt *node : program.index.below(task.body)) {
    const auto *call = dyn_cast<CallExpr>(node);
    const Nest *nest =
        call && review.effects.definitionOf(call) ? reducedNestIn(review, call) : nullptr;
    if (nest)
      return review.diagnostics.warn(
          "xmp-reduction-in-task",
          {program.begin(call),
           formatted("only the task's node calls '{0}', so the reduction of the loop at line {1} "
                     "covers only that node's iterations",
                     calleeName(call), program.lineOf(nest->construct->at())),
           "", std::pair(task.at(), "call it above the task, and use the result inside")});
  }
}

void warnAboutCollectivesInTasks(Review &review) {
  for (const auto &[at, construct] : review.program.constructs)
    if (construct.as<frontend::Task>())
      judge(review, construct);
}

} // namespace penumbra
