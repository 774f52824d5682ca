// -Wxmp-reduction-in-task: a task that is there to print also holds a call such as `norm()`, whose
// reduction then covers the task's nodes alone.
//
// -Wxmp-loop-in-task: a task on one node holds a `loop` over the whole template.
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

static void judge(Review &review, const Nest &nest) {
  const Program &program = review.program;
  const Construct *task = review.taskAround(nest.construct->marker);
  const Level &level = nest.levels.front();
  if (!task || !review.isOnFirstNode(nest.construct->marker) || !nest.on->isTemplate ||
      !level.axis || !isSplit(nest, level) || !level.shape.isCanonical() ||
      nest.on->declaredBy->at() > task->at() || nest.on->onto->declaredBy->block ||
      task->as<frontend::Task>()->on.name.text != nest.on->onto->name)
    return;
  const Constant first = program.constant(level.shape.first),
                 bound = program.constant(level.shape.bound),
                 size = nest.on->dimensions[*level.axis].size;
  const VarDecl *limit = variableOf(level.shape.bound);
  if (first &&
      (bound && size ? std::abs(*bound - *first) > *size / 2 + 1
                     : limit && sizesTemplate(program, *nest.on, limit->getName())) &&
      review.isFirst(task, nest.on))
    review.diagnostics.warn(
        "xmp-loop-in-task",
        {nest.construct->at(),
         "only the task's node comes to this loop, so it runs only that node's iterations", "",
         std::pair(
             task->at(),
             "move the loop out of the task; to print a whole array, first copy it by 'gmove'")});
}

void warnAboutCollectivesInTasks(Review &review) {
  for (const auto &[at, nest] : review.program.nests)
    if (!nest.levels.empty())
      judge(review, nest);
  for (const auto &[at, construct] : review.program.constructs)
    if (construct.as<frontend::Task>())
      judge(review, construct);
}

} // namespace penumbra
