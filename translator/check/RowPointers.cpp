// `row = u[i]` points at the stored part of the row, which starts with its shadow. So `row[j]` is
// not `u[i][j]`, and a loop over j that is laid out for the whole row is a mistake.
#include "translator/check/Check.h"
#include "translator/check/LoopShape.h"

namespace penumbra {
namespace {

using namespace clang;

/// Whether `index` is the variable of a loop that leaves out as much at the row's start as at its
/// end, as `j = 0; j < N` and `j = 1; j < N - 1` do.
bool runsOverWholeRow(const Program &program, const Expr *index, int64_t extent) {
  for (const Stmt *node = index; (node = program.index.enclosing<ForStmt>(node));) {
    const auto *loop = cast<ForStmt>(node);
    if (!variableOf(index) || controlVariable(loop) != variableOf(index))
      continue;
    const std::optional<LoopShape> shape = shapeOf(program, loop);
    const Constant first = shape ? program.constant(shape->first) : Constant(),
                   bound = shape ? program.constant(shape->bound) : Constant();
    return first && bound && !shape->countsDown && *first + *bound + shape->includesBound == extent;
  }
  return false;
}

void checkRowPointer(const Program &program, const VarDecl *pointer) {
  const Use *row = program.useAt(pointer->getInit()->IgnoreParenImpCasts());
  if (!row || row->subscripts.empty() || row->subscripts.size() + 1 != row->array->rank())
    return;
  const GlobalArray::Dimension &along = row->array->dimensions.back();
  const Stmt *scope = program.index.parent(program.index.statementOf(pointer));
  if (!along.extent || along.below.value_or(0) == 0 || findStore(program, scope, pointer))
    return;
  for (const Stmt *node : program.index.below(scope))
    if (const auto *element = dyn_cast<ArraySubscriptExpr>(node);
        element && variableOf(element->getBase()) == pointer &&
        runsOverWholeRow(program, element->getIdx(), *along.extent))
      reject(program.begin(element),
             "'{0}' points at the shadow before the row, so '{1}' is not that element of '{2}'; "
             "initialise it with '&{3}[0]'",
             pointer->getName(), program.spell(element), row->array->name(),
             program.spell(row->subscripts.back()));
}

} // namespace

void checkRowPointers(const Program &program, Diagnostics &diagnostics) {
  for (const DeclaratorDecl *declaration : program.index.variablesAndFields())
    if (const auto *variable = dyn_cast<VarDecl>(declaration);
        variable && variable->hasInit() && program.index.statementOf(variable))
      diagnostics.attempt([&] { checkRowPointer(program, variable); });
}

} // namespace penumbra
