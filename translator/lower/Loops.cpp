// What goes around a whole nest. LoopLevels.cpp rewrites its loops.
#include "translator/lower/Loops.h"

#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;
using Role = Nest::Role;

NestLowering::NestLowering(Emitter &emitter, Accesses &accesses, Checks *checks, const Nest &nest)
    : emitter(emitter), program(emitter.program), accesses(accesses), checks(checks), nest(nest),
      construct(*nest.construct), directive(*construct.as<frontend::Loop>()),
      site(emitter.site(construct.at())), reductions(emitter, nest) {
  unsigned depth = 0;
  for (const Stmt *outer = construct.marker; (outer = program.index.enclosing<IfStmt>(outer));)
    depth += program.nests.count(program.begin(outer));
  depthSuffix = depth == 0 ? "" : formatted("_{0}", depth + 1);

  for (const Level &level : nest.levels)
    if (isCyclic(level))
      accesses.addCyclicLoop(nest, level, local(level, "_local"));
  for (const Stmt *node : program.index.below(construct.body))
    if (const auto *loop = dyn_cast<ForStmt>(node))
      planCollapse(loop);
  for (const Stmt *node : program.index.below(checks ? construct.body : nullptr))
    if (const auto *loop = dyn_cast<ForStmt>(node))
      checks->allowRunChecks(loop, hasPlainRange(loop));
}

std::string NestLowering::local(const std::string &wanted) const {
  return emitter.name(wanted + depthSuffix);
}

std::string NestLowering::local(const Level &level, StringRef suffix) const {
  return local((level.shape.variable->getName() + suffix).str());
}

std::string NestLowering::owner(unsigned axis) const {
  return local(formatted("{0}_axis{1}", emitter.stem(*nest.on), axis));
}

const Level *NestLowering::levelOf(const ForStmt *loop) const {
  const auto found =
      llvm::find_if(nest.levels, [&](const Level &level) { return level.shape.loop == loop; });
  return found == nest.levels.end() ? nullptr : &*found;
}

/// The loop that is the whole body of `outer`, or null.
static const ForStmt *tightlyNested(const ForStmt *outer) {
  const Stmt *body = outer->getBody();
  while (isa<CompoundStmt>(body) && cast<CompoundStmt>(body)->size() == 1)
    body = cast<CompoundStmt>(body)->body_front();
  return dyn_cast<ForStmt>(body);
}

// Where code must stand between the loops, the threads divide the outer loop alone.
void NestLowering::planCollapse(const ForStmt *head) {
  const std::optional<OpenMPPragma> pragma = openMPLoopAbove(program, head);
  std::vector<const ForStmt *> loops = {head};
  while (pragma && loops.size() < pragma->collapsedLoops() && tightlyNested(loops.back()))
    loops.push_back(tightlyNested(loops.back()));

  const bool canStay = llvm::all_of(loops, [&](const ForStmt *loop) {
    const Level *level = levelOf(loop);
    if (!level)
      return true;
    const bool addsToBody = isCyclic(*level) || !level->testedAxes.empty() || level->entersTask;
    const auto usesOuterIndex = [&](const Expr *part) {
      return program.index.any<DeclRefExpr>(part, [&](const DeclRefExpr *name) {
        return llvm::any_of(
            loops, [&](const ForStmt *l) { return controlVariable(l) == variableOf(name); });
      });
    };
    const LoopShape &shape = level->shape;
    return !(addsToBody && loop != loops.back()) &&
           (loop == head ||
            !((isMargin() && isReshaped(*level)) ||
              llvm::any_of(std::array{shape.first, shape.bound, shape.step}, usesOuterIndex)));
  });
  for (const ForStmt *loop : llvm::drop_begin(loops)) {
    if (canStay) {
      collapsedInto[loop] = head;
      continue;
    }
    Emitter::PragmaChange &change = emitter.pragmaChanges[&pragma->pragma];
    change.dropsCollapse = true;
    const VarDecl *variable = controlVariable(loop);
    if (variable && !isa<DeclStmt>(loop->getInit()) &&
        !llvm::is_contained(pragma->pragma.words, variable->getName()))
      change.privates.push_back(variable->getName().str());
  }
}

std::string NestLowering::ownersCode() const {
  std::string code;
  for (const auto &[axis, use] : llvm::enumerate(nest.axes)) {
    const frontend::Subscript &subscript = directive.on.subscripts->items[axis];
    const bool isUsed =
        use.role == Role::Divides
            ? llvm::any_of(
                  nest.levels,
                  [axis = axis, this](const Level &l) { return l.axis == axis && isDivided(l); })
            : use.role != Role::Unrestricted && subscript.kind == frontend::Subscript::Kind::Index;
    if (!nest.on->isTemplate || !isUsed)
      continue;
    std::string offset = std::to_string(use.offset.value_or(0));
    if (use.role == Role::Divides && !use.offset) {
      const TokenRange range = construct.parsed->tokens(*subscript.first);
      offset = emitter.text(TokenRange{range.begin, use.variable}) + "0L " +
               emitter.text(TokenRange{use.variable + 1, range.end});
    }
    code += formatted("const xmprt_owner {0} = xmprt_owner_of({1}, {2}, {3}, {4});\n", owner(axis),
                      site, emitter.descriptor(*nest.on), axis, offset);
  }
  return code;
}

/// Whether this node owns anything of one subscript of the template.
std::string NestLowering::membershipTest(unsigned axis) const {
  const frontend::Subscript &subscript = directive.on.subscripts->items[axis];
  if (subscript.kind == frontend::Subscript::Kind::Index)
    return call(nest.on->dimensions[axis].isCyclic() ? "xmprt_cyclic_owns" : "xmprt_block_owns",
                {owner(axis), emitter.text(construct.parsed->tokens(*subscript.first))});
  Strings subscripts(nest.axes.size(), "XMPRT_OWN");
  subscripts[axis] = subscriptValue(emitter, construct, subscript);
  return call("xmprt_is_member", {site, "&(xmprt_ref)" + referenceValue(emitter, construct,
                                                                        directive.on, subscripts)});
}

/// A node that skipped inner loops still gets the serial values of their variables, where those do
/// not depend on what the nest computes.
std::string NestLowering::finalValuesCode() const {
  if (program.index.contains<BreakStmt, ContinueStmt, GotoStmt>(construct.body))
    return "";
  std::string code;
  llvm::DenseMap<const Stmt *, std::string> isReached = {{construct.marker, ""}}; // the condition
  for (const Stmt *node : program.index.below(construct.body)) {
    const auto outer = isReached.find(program.index.parent(node));
    if (outer == isReached.end() || !isa<CompoundStmt, ForStmt>(node))
      continue;
    const std::string condition = outer->second;
    if (isa<CompoundStmt>(node)) {
      isReached[node] = condition;
      continue;
    }
    const auto found = serialRanges.find(node);
    if (found == serialRanges.end())
      continue;
    const auto &[shape, range] = found->second;
    isReached[node] = condition + "if (!" + call("xmprt_is_empty", {range}) + ") ";
    if (!shape.declaresVariable && emitter.effects.isReadOutsideItsLoops(shape.variable) &&
        program.tokens.indexOf(shape.variable->getLocation()) < construct.at())
      code +=
          formatted("\n{0}{1} = xmprt_after({2});", condition, shape.variable->getName(), range);
  }
  return code;
}

void NestLowering::lowerDirective(TokenRange whole) {
  std::string before = emitter.comment(construct) + "\n{ " + ownersCode() +
                       accesses.localsOf(construct.body) + reductions.before();
  std::string after;
  if (directive.reshape && directive.reshape->async) {
    const std::string phase = local("xmp_phase");
    before +=
        formatted("for (int {0} = 0; {0} < 2; {0}++) ", phase) + "{\n" +
        formatted("if ({0}) ", phase) + "{ " +
        call("xmprt_wait_async",
             {site, "1",
              arrayLiteral("xmprt_index", {emitter.term(construct, *directive.reshape->async)}),
              "0"}) +
        "; }\n";
    after = " }";
  }
  Strings tests;
  for (const auto &[axis, use] : llvm::enumerate(nest.axes))
    if (use.role == Role::Invariant && nest.on->isTemplate)
      tests.push_back(membershipTest(axis));
  if (isMargin() &&
      llvm::none_of(nest.levels, [&](const Level &level) { return isReshaped(level); }))
    tests.push_back(directive.reshape->async ? "!" + local("xmp_phase") : "0");
  if (!tests.empty()) {
    before += "if (" + llvm::join(tests, " && ") + ") {\n";
    after += " }";
  }
  emitter.edits.replace(construct.at(), "");
  emitter.edits.wrap(whole, llvm::StringRef(before).rtrim().str() + " ",
                     after + finalValuesCode() + reductions.after() + " }");
}

} // namespace penumbra
