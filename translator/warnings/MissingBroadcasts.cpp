// -Wxmp-missing-bcast: all nodes use a value that only some have, because a task set it or because
// it came from the standard input, which `mpirun` gives to the first node alone.
#include "translator/warnings/Rules.h"

namespace penumbra {
namespace {

using namespace clang;

/// As the user wrote it.
std::string referenceOf(const Construct &task) {
  const StringRef text = task.parsed->pragma->text;
  return text.slice(text.find_insensitive(" on") + 3, text.find_last_of(")]") + 1).trim().str();
}

/// Whether the task leaves out some nodes, and the same ones on every node.
bool isNarrow(const Review &review, const Construct &task) {
  const frontend::Reference &on = task.as<frontend::Task>()->on;
  const auto isFixed = [&](const frontend::Subscript &subscript) {
    const Expr *index = subscript.kind == frontend::Subscript::Kind::Index
                            ? task.operand(*subscript.first)
                            : nullptr;
    return index && (task.space(on.name).isTemplate ? !review.flow.dependsOnNode(index)
                                                    : review.program.constant(index).has_value());
  };
  return on.subscripts && llvm::any_of(on.subscripts->items, isFixed) &&
         !review.program.nestAround(task.marker);
}

/// Whether a node that is outside every task may come to this read.
bool isReadByAll(const Review &review, const Expr *lvalue) {
  const Nest *nest = review.program.nestAround(lvalue);
  return !review.taskAround(lvalue) && !review.isUnderNodeTest(lvalue) &&
         !(nest && llvm::any_of(nest->axes, [](const Nest::Axis &axis) {
             return axis.role == Nest::Role::Invariant;
           }));
}

/// `task on t[n - 1]` sets it, and `task on p[0]` prints it.
bool isReadByFirstNodeInstead(const Review &review, const Construct *task, const Expr *lvalue) {
  const auto isLater = [&](const frontend::Subscript &subscript) {
    return subscript.kind == frontend::Subscript::Kind::Index &&
           review.program.constant(task->operand(*subscript.first)).value_or(2) > 1;
  };
  if (!task || !review.isOnFirstNode(lvalue))
    return false;
  const auto &subscripts = task->as<frontend::Task>()->on.subscripts;
  return subscripts && llvm::any_of(subscripts->items, isLater);
}

/// `task` is null for input that one node reads.
void judge(Review &review, const Construct *task, const Expr *source, Place place) {
  const Program &program = review.program;
  if (!place.variable || review.flow.dependsOnNode(place.variable) ||
      program.coarrays.count(place.variable) || program.arraysByDeclaration.count(place.variable))
    return;
  // Tasks on different nodes may each set their own.
  for (const Expr *store : storesBelow(program, program.index.function(source)->getBody(), place))
    if (const Construct *other = review.taskAround(store);
        task && other && referenceOf(*other) != referenceOf(*task))
      return;
  const auto counts = [&](const Expr *lvalue) {
    return isReadByAll(review, lvalue) || isReadByFirstNodeInstead(review, task, lvalue);
  };
  const Trail trail = review.flow.follow(place, source, counts);
  const auto sink = llvm::find_if(trail.sinks, [&](const Sink &found) {
    return found.kind >= Sink::Kind::Output ? isReadByFirstNodeInstead(review, task, found.read)
                                            : isReadByAll(review, found.read);
  });
  if (trail.mayBeShared || sink == trail.sinks.end() ||
      !review.isFirst(task, task ? nullptr : source))
    return;

  const Stmt *statement = task ? task->marker : source;
  while (!isa<CompoundStmt>(program.index.parent(statement)))
    statement = program.index.parent(statement);
  const TokenIndex end = program.statementRange(statement).end;
  const std::string name =
      place.variable->getName().str() + (place.variable->getType()->isPointerType() ? "[0:n]" : "");
  const std::string line =
      formatted("#pragma xmp bcast ({0}){1}", name, task ? " from " + referenceOf(*task) : "");
  review.diagnostics.warn(
      "xmp-missing-bcast",
      {program.begin(source),
       formatted(
           task ? "only the task's nodes get this value of '{0}', but line {1} uses it on others"
                : "only one node gets '{0}' from this input, but line {1} "
                  "uses it on all",
           place.variable->getName(), program.lineOf(program.begin(sink->read))),
       "", std::pair(end, "add '" + line + "' here"), lineAbove(end, line)});
}

bool isReadByOneNode(const Review &review, const CallExpr *call) {
  const Program &program = review.program;
  const auto *guard = program.index.enclosing<IfStmt>(call);
  const auto *test =
      guard && !guard->getElse() ? dyn_cast<BinaryOperator>(guard->getCond()) : nullptr;
  return calleeName(call) == "scanf" ||
         program.index.any<DeclRefExpr>(
             call, [](const DeclRefExpr *name) { return name->getDecl()->getName() == "stdin"; }) ||
         (test && test->getOpcode() == BO_EQ && program.constant(test->getRHS()) &&
          review.flow.dependsOnNode(test));
}

} // namespace

void warnAboutMissingBroadcasts(Review &review) {
  const Program &program = review.program;
  for (const Stmt *node : program.index.all()) {
    const auto *call = dyn_cast<CallExpr>(node);
    std::vector<Place> places = call ? inputsOf(call) : std::vector<Place>();
    // `mine = 1` marks the task's nodes on purpose.
    if (const Expr *value = assignedValue(node);
        storeTarget(node) && !globalArrayOf(program, storeTarget(node)) &&
        !(value ? value->getType()->isIntegerType() && program.constant(value).value_or(2) <= 1
                : isa<UnaryOperator>(node)))
      places.push_back(placeOf(storeTarget(node)));
    const Construct *task = places.empty() ? nullptr : review.taskAround(node);
    for (const Place place : places)
      if (task ? review.isDeclaredOutside(place.variable, task->body) && isNarrow(review, *task)
               : call && isReadByOneNode(review, call))
        judge(review, task, cast<Expr>(node), place);
  }
}

} // namespace penumbra
