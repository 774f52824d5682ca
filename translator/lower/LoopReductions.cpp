#include "translator/lower/LoopReductions.h"

#include "translator/check/LoopExits.h"
#include "translator/check/LoopShape.h"
#include "translator/check/Updates.h"
#include "translator/lower/Devices.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;
using frontend::Operator;

LoopReductions::LoopReductions(Emitter &emitter, const Nest &nest)
    : emitter(emitter), nest(nest), construct(*nest.construct),
      directive(*construct.as<frontend::Loop>()) {
  if (!directive.reductions.empty())
    group = emitter.uniqueName("xmp_group");
  std::vector<frontend::Reduced> summed;
  for (const frontend::Reduced &item : directive.reductions)
    (emitter.request.sums != Sums::Fast && isFloatingSum(construct, item) ? summed : items)
        .push_back(item);
  if (!summed.empty())
    sums = makeReproducibleSums(emitter, nest, std::move(summed), "&" + group);

  for (const frontend::Reduced &item : items) {
    if (item.locations.empty())
      continue;
    const std::string name = item.variable.name.name.text;
    Tracker tracker{
        &item, emitter.uniqueName(name + "_when"), emitter.uniqueName(name + "_stored"), {}};
    tracker.copies.emplace_back(construct.selection(item.variable).base,
                                emitter.uniqueName(name + "_seen"));
    for (const frontend::Variable &location : item.locations)
      tracker.copies.emplace_back(construct.selection(location).base,
                                  emitter.uniqueName(location.name.name.text + "_seen"));
    trackers.push_back(std::move(tracker));
  }
  if (!hasLocations())
    return;
  now = emitter.uniqueName("xmp_iteration");
  for (const Level &level : nest.levels)
    depth = std::max(depth, loopsDownTo(emitter.program, nest, level).size());
}

void LoopReductions::lowerTerms() {
  if (sums)
    sums->lowerTerms();
}

void LoopReductions::lowerLoop(const ForStmt *loop) {
  if (sums)
    sums->lowerLoop(loop);
}

void LoopReductions::markLocationStores() {
  const Program &program = emitter.program;
  for (const Tracker &tracker : trackers)
    for (const Stmt *node : program.index.below(construct.body)) {
      const auto *store = dyn_cast<BinaryOperator>(node);
      if (!store || store->getOpcode() != BO_Assign)
        continue;
      const Expr *target = store->getLHS()->IgnoreParens();
      if (const auto *element = dyn_cast<ArraySubscriptExpr>(target))
        target = element->getBase()->IgnoreParenImpCasts();
      const auto isTarget = [&](const Expr *other) {
        return declarationOf(other) && declarationOf(other) == declarationOf(target) &&
               program.spell(other) == program.spell(target);
      };
      // `at = better ? i : at` is no store unless it changes something.
      if (llvm::any_of(llvm::make_first_range(llvm::drop_begin(tracker.copies)), isTarget) &&
          !program.index.any<Expr>(store->getRHS(), isTarget))
        emitter.edits.wrap(program.rangeOf(store), "(" + tracker.isStored + " = 1, ", ")");
    }
}

void LoopReductions::testExits() {
  const Program &program = emitter.program;
  const std::vector<LoopExit> exits = exitsOf(program, nest);
  if (llvm::none_of(exits, [](const LoopExit &exit) {
        return exit.isTestable && (exit.skipsDirective || !exit.work.empty());
      }))
    return;
  emitter.include("xmprt/guards.h");
  stopped = emitter.uniqueName("xmp_stopped");
  worked = emitter.uniqueName("xmp_worked");
  const std::string ordinal = serialOrdinal(nest.levels.front().shape);
  llvm::DenseSet<const Expr *> marked;
  for (const LoopExit &exit : exits) {
    std::string code;
    if (exit.isTestable && !exit.work.empty()) {
      code = formatted("{0} = {1}; ", stopped, ordinal);
      for (const Expr *work : exit.work)
        if (marked.insert(work).second)
          emitter.edits.wrap(program.rangeOf(work), formatted("({0} = {1}, ", worked, ordinal),
                             ")");
    }
    if (exit.leavesNest && !isa<BreakStmt>(exit.jump))
      code += exitTest(exit.skipsDirective);
    emitter.edits.wrap(program.statementRange(exit.jump), "{ " + code, " }");
  }
}

std::string LoopReductions::exitTest(bool skipsDirective) const {
  return call("xmprt_test_exits", {emitter.site(construct.at()), "&(xmprt_ref)" + groupReference(),
                                   nest.levels.front().shape.countsDown ? "-1" : "1", stopped,
                                   worked, skipsDirective ? "1" : "0"}) +
         "; ";
}

std::string LoopReductions::noteChanges() const {
  std::string code;
  for (const Tracker &tracker : trackers) {
    Strings tests = {tracker.isStored};
    for (const auto &[variable, copy] : tracker.copies)
      tests.push_back(
          formatted("xmprt_has_changed(&{0}, &{1}, sizeof {0})", copy, emitter.term(variable)));
    code += "if (" + llvm::join(tests, " | ") + ") { " +
            formatted("__builtin_memcpy({0}, {1}, sizeof {1}); {2} = 0;", tracker.when, now,
                      tracker.isStored) +
            " }\n";
  }
  return code;
}

std::string LoopReductions::atStartOfIteration(const Level &level) const {
  if (!hasLocations())
    return "";
  std::string code = noteChanges();
  const std::vector<LoopShape> shapes = loopsDownTo(emitter.program, nest, level);
  for (size_t i = 0; i < depth; i++)
    code += formatted("{0}[{1}] = {2}; ", now, i,
                      i >= shapes.size() ? "XMPRT_NONE" : serialOrdinal(shapes[i]));
  return code + "\n";
}

/// Whether `subscript` uses the variable of a distributed loop around this nest. Only the owners of
/// that iteration arrive here, so no others can be waited for.
static bool followsOuterLoop(const Program &program, const Nest &nest, unsigned axis) {
  const Construct &construct = *nest.construct;
  const frontend::Subscript &subscript = construct.as<frontend::Loop>()->on.subscripts->items[axis];
  if (!subscript.first)
    return false;
  for (const Stmt *marker = construct.marker; (marker = program.index.enclosing<IfStmt>(marker));) {
    const auto outer = program.nests.find(program.begin(marker));
    if (outer == program.nests.end())
      continue;
    for (const Level &level : outer->second.levels)
      if (program.index.any<DeclRefExpr>(
              construct.operand(*subscript.first),
              [&](const DeclRefExpr *name) { return variableOf(name) == level.shape.variable; }))
        return true;
  }
  return false;
}

std::string LoopReductions::groupReference() const {
  Strings subscripts;
  for (const auto &[axis, use] : llvm::enumerate(nest.axes)) {
    const frontend::Subscript &subscript = directive.on.subscripts->items[axis];
    if (use.role == Nest::Role::Divides || use.role == Nest::Role::Varies)
      subscripts.emplace_back("XMPRT_LOOP");
    else if (use.role == Nest::Role::Unrestricted || followsOuterLoop(emitter.program, nest, axis))
      subscripts.emplace_back("XMPRT_OWN");
    else
      subscripts.push_back(subscriptValue(emitter, construct, subscript));
  }
  return referenceValue(emitter, construct, directive.on, subscripts);
}

std::string LoopReductions::before() {
  std::string code, snapshots;
  if (!stopped.empty())
    code = formatted("xmprt_index {0} = XMPRT_NONE, {1} = XMPRT_NONE;\n", stopped, worked);
  if (directive.reductions.empty())
    return code;
  code += formatted("const xmprt_ref {0} = {1};\n", group, groupReference());
  if (sums)
    code += sums->before();
  if (items.empty())
    return code;
  Strings orders(items.size(), "0, 0");
  if (hasLocations())
    code += formatted("xmprt_index {0}[{1}] = ", now, depth) + "{XMPRT_NONE};\n";
  for (const Tracker &tracker : trackers) {
    code += formatted("xmprt_index {0}[{1}] = ", tracker.when, depth) + "{XMPRT_NONE}; " +
            formatted("int {0} = 0;\n", tracker.isStored);
    orders[tracker.item - items.data()] = formatted("{0}, {1}", depth, tracker.when);
    for (const auto &[variable, copy] : tracker.copies) {
      code += formatted("char {0}[sizeof {1}];\n", copy, emitter.term(variable));
      snapshots +=
          formatted("__builtin_memcpy({0}, &{1}, sizeof {0});\n", copy, emitter.term(variable));
    }
  }
  const bool needsStart = hasLocations() || llvm::any_of(items, [](const frontend::Reduced &item) {
                            return item.kind == Operator::Sum || item.kind == Operator::Product ||
                                   item.kind == Operator::BitXor;
                          });
  if (sharing && !needsStart)
    return code + "(void)" + group + ";\n";
  variables.emplace(emitter, construct, items, !directive.acc, orders);
  code += variables->declarations();
  if (needsStart)
    code +=
        (directive.acc
             ? variables->callWith("xmprt_device_begin_loop_reduction",
                                   {"&" + group, deviceTable(emitter, emitter.request.accelerator)})
             : variables->callWith("xmprt_begin_loop_reduction", {"&" + group})) +
        "\n";
  return code + snapshots;
}

Strings LoopReductions::variablesOfItsOwn() const {
  Strings names = {stopped, worked, now};
  for (const Tracker &tracker : trackers) {
    llvm::append_values(names, tracker.when, tracker.isStored);
    llvm::append_range(names, llvm::make_second_range(tracker.copies));
  }
  llvm::erase(names, "");
  return names;
}

std::string LoopReductions::after() const {
  std::string code = stopped.empty() ? "" : "\n" + exitTest(false);
  if (sharing) {
    code += "\n" + sharedReductionCode(emitter, *sharing, "end_loop_reduction", {"&" + group});
  } else if (variables) {
    Strings rest = {"&" + group};
    const std::string end = hostOrDeviceCall(emitter, "end_loop_reduction", directive.acc, rest);
    code += "\n" + noteChanges() + variables->callWith(end, rest);
  } else if (sums && emitter.request.checks) {
    // With nothing to reduce, this only has the nodes meet.
    code += "\n" +
            call("xmprt_checked_end_loop_reduction",
                 {emitter.site(construct.at()), "0", "0", "&" + group}) +
            ";";
  }
  return sums ? code + "\n" + sums->after() : code;
}

} // namespace penumbra
