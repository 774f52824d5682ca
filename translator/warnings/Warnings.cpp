#include "translator/warnings/Warnings.h"

#include "translator/warnings/Rules.h"

namespace penumbra {

using namespace clang;

bool Review::isDeclaredOutside(const VarDecl *variable, const Stmt *statement) const {
  return variable && (variable->hasGlobalStorage() ||
                      program.tokens.indexOf(variable->getLocation()) < program.begin(statement));
}

const Level *Review::splitLevelAround(const Stmt *node) const {
  const TokenIndex at = program.begin(node);
  for (const Nest *nest = program.nestAround(node); nest;
       nest = program.nestAround(nest->construct->marker))
    for (const Level &level : llvm::reverse(nest->levels))
      if (isSplit(*nest, level) && program.statementRange(level.shape.loop->getBody()).contains(at))
        return &level;
  return nullptr;
}

const Construct *Review::taskAround(const Stmt *node) const {
  while ((node = program.index.enclosing<IfStmt>(node)))
    if (const Construct *task = program.constructAt(node); task && task->as<frontend::Task>())
      return task;
  return nullptr;
}

bool Review::isOnFirstNode(const Stmt *node) const {
  const Construct *task = taskAround(node);
  if (!task)
    return false;
  const auto &subscripts = task->as<frontend::Task>()->on.subscripts;
  return subscripts && llvm::all_of(subscripts->items, [&](const frontend::Subscript &subscript) {
           return subscript.kind == frontend::Subscript::Kind::Index &&
                  program.constant(task->operand(*subscript.first)) == 0;
         });
}

bool Review::isUnderNodeTest(const Stmt *node) const {
  return llvm::any_of(guardsOf(program, node, nullptr),
                      [&](const Expr *guard) { return flow.dependsOnNode(guard); });
}

bool sizesTemplate(const Program &program, const IndexSpace &space, StringRef variable) {
  const auto mentions = [&](const Construct &construct) {
    for (TokenIndex token = construct.tokens.begin; token < construct.tokens.end; token++)
      if (program.tokens.isWord(token, variable))
        return true;
    return false;
  };
  return mentions(*space.declaredBy) ||
         (space.defersShape &&
          llvm::any_of(llvm::make_second_range(program.constructs), [&](const Construct &c) {
            return c.as<frontend::TemplateFix>() &&
                   &c.space(c.as<frontend::TemplateFix>()->target) == &space && mentions(c);
          }));
}

const char *spell(frontend::Operator kind) {
  static constexpr std::array names = {"+",        "*",       "&",      "|",   "^",
                                       "&&",       "||",      "max",    "min", "firstmax",
                                       "firstmin", "lastmax", "lastmin"};
  return names.at(static_cast<size_t>(kind));
}

void warnAboutProgram(const Program &program, const Effects &effects, Diagnostics &diagnostics) {
  Review review{program, effects, diagnostics, ValueFlow(program, effects)};
  if (!program.infersHalos) {
    warnAboutHalos(review);
    warnAboutInPlaceSweeps(review);
  }
  warnAboutLoopExits(review);
  warnAboutGlobalSizes(review);
  warnAboutReductionKinds(review);
  warnAboutRepeatedReductions(review);
  warnAboutCarriedValues(review); // before the next, which would ask for a reduction of them
  warnAboutPartialResults(review);
  warnAboutMissingBroadcasts(review);
  warnAboutRandomNumbers(review);
  warnAboutCollectivesInTasks(review);
}

} // namespace penumbra
