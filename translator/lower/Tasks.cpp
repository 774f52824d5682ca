// task and tasks. A cleanup attribute restores the executing set, so any jump may leave a task.
#include "translator/lower/Lower.h"
#include "translator/lower/Operands.h"

namespace penumbra {

/// The variable in which an enclosing `tasks` keeps this task's reference, or nothing.
static std::string evaluatedReference(Emitter &emitter, const Construct &task) {
  const SyntaxIndex &index = emitter.program.index;
  const Construct *outer = index.parent(task.marker) == task.block && index.parent(task.block)
                               ? emitter.program.constructAt(index.parent(task.block))
                               : nullptr;
  if (!outer || !outer->as<frontend::Tasks>())
    return "";
  return emitter.name(emitter.site(task.at()).substr(1) + "_on");
}

std::string openTask(Emitter &emitter, llvm::StringRef enter, const std::string &site,
                     const std::string &reference) {
  const std::string entered = emitter.uniqueName("xmp_in_task");
  return "{ " +
         formatted("const int {0} XMPRT_SCOPED(xmprt_leave_task) = {1};\nif ({0}) ", entered,
                   call(enter, {site, reference})) +
         "{";
}

void lowerTask(Emitter &emitter, const Construct &construct) {
  const frontend::Task &task = *construct.as<frontend::Task>();
  const std::string site = emitter.site(construct.at());
  const std::string evaluated = evaluatedReference(emitter, construct);
  const std::string on =
      evaluated.empty() ? referencePointer(emitter, construct, task.on) : "&" + evaluated;
  emitter.edits.replace(construct.at(),
                        emitter.comment(construct) + "\n" +
                            (task.nocomm ? "{ if (" + call("xmprt_is_member", {site, on}) + ") {"
                                         : openTask(emitter, "xmprt_enter_task", site, on)));
  emitter.edits.append(emitter.program.lastPrintedToken(construct.tokens), " } }");
}

void lowerTasks(Emitter &emitter, const Construct &construct) {
  const auto *block = llvm::cast<clang::CompoundStmt>(construct.body);
  for (const clang::Stmt *statement : block->body())
    if (const Construct *task = emitter.program.constructAt(statement))
      emitter.declareAtTop(
          block, formatted("const xmprt_ref {0} = {1};", evaluatedReference(emitter, *task),
                           referenceValue(emitter, *task, task->as<frontend::Task>()->on)));
}

} // namespace penumbra
