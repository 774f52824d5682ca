// What goes around a whole nest. LoopLevels.cpp rewrites its loops.
#include "translator/lower/Loops.h"

#include "translator/check/Devices.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/lower/Exchanges.h"
#include "translator/lower/Rims.h"
#include "translator/safety/DefaultChecks.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;
using Role = Nest::Role;

NestLowering::NestLowering(Emitter &emitter, Accesses &accesses, Devices &devices, Checks *checks,
                           const Nest &nest)
    : emitter(emitter), program(emitter.program), accesses(accesses), devices(devices),
      checks(checks), nest(nest), construct(*nest.construct),
      directive(*construct.as<frontend::Loop>()), site(emitter.site(construct.at())),
      reductions(emitter, nest) {
  unsigned depth = 0;
  for (const Stmt *outer = construct.marker; (outer = program.index.enclosing<IfStmt>(outer));)
    depth += program.nests.count(program.begin(outer));
  depthSuffix = depth == 0 ? "" : formatted("_{0}", depth + 1);
  // All the nests of a region declare their variables in one block.
  if (deviceRegionAround(program, construct.marker))
    depthSuffix = "_" + emitter.uniqueName("nest");

  for (const Level &level : nest.levels)
    if (isCyclic(level))
      accesses.addCyclicLoop(nest, level, local(level, "_local"));
  for (const Stmt *node : program.index.below(construct.body))
    if (const auto *loop = dyn_cast<ForStmt>(node))
      planCollapse(loop);
  for (const Stmt *node : program.index.below(construct.body))
    if (const auto *loop = dyn_cast<ForStmt>(node); loop && checks)
      checks->allowRunChecks(loop, hasPlainRange(loop));
    else if (loop)
      accesses.defaultChecks->allowChecksAbove(loop, hasPlainRange(loop));
  if (checks && nest.on->isTemplate && !isMargin())
    checks->describeRanges(nest, {ownersCode(), nestTests(nullptr), blockRanges()});
}

std::string NestLowering::local(const std::string &wanted) const {
  return emitter.name(wanted + depthSuffix);
}

std::string NestLowering::local(const Level &level, StringRef suffix) const {
  const StringRef name = level.shape.variable->getName();
  unsigned namesakes = 0;
  if (deviceRegionAround(program, level.shape.loop))
    for (auto other = nest.levels.begin(); &*other != &level; ++other)
      namesakes += other->shape.variable->getName() == name;
  return local((name + suffix).str() + (namesakes > 0 ? std::to_string(namesakes + 1) : ""));
}

std::string NestLowering::owner(unsigned axis) const {
  return local(formatted("{0}_axis{1}", emitter.stem(*nest.on), axis));
}

const Level *NestLowering::levelOf(const ForStmt *loop) const {
  const auto found =
      llvm::find_if(nest.levels, [&](const Level &level) { return level.shape.loop == loop; });
  return found == nest.levels.end() ? nullptr : &*found;
}

/// The loop that is the whole body of `outer`, or null. On a device, a `loop` directive between
/// the two leaves no code.
static const ForStmt *tightlyNested(const Program &program, const ForStmt *outer) {
  const Stmt *body = outer->getBody();
  while (isa<CompoundStmt>(body) && cast<CompoundStmt>(body)->size() == 1)
    body = cast<CompoundStmt>(body)->body_front();
  if (const Construct *inner = program.constructAt(body);
      inner && deviceRegionAround(program, body))
    body = inner->body;
  return dyn_cast_or_null<ForStmt>(body);
}

std::vector<const ForStmt *> NestLowering::collapsedLoops(const ForStmt *head) const {
  const std::optional<OpenMPPragma> pragma = openMPLoopAbove(program, head);
  const auto change = emitter.pragmaChanges.find(pragma ? &pragma->pragma : nullptr);
  const bool collapses =
      pragma && (change == emitter.pragmaChanges.end() || !change->second.dropsCollapse);
  std::vector<const ForStmt *> loops = {head};
  while (collapses && loops.size() < pragma->collapsedLoops() &&
         tightlyNested(program, loops.back()))
    loops.push_back(tightlyNested(program, loops.back()));
  return loops;
}

const ForStmt *NestLowering::lastCollapsedWith(const ForStmt *loop) const {
  for (const ForStmt *head = loop; head; head = program.index.enclosing<ForStmt>(head))
    if (const std::vector<const ForStmt *> loops = collapsedLoops(head);
        loops.size() > 1 && llvm::is_contained(loops, loop))
      return loops.back();
  return loop;
}

/// Whether no header of the loops names the variable of another.
static bool isRectangular(const Program &program, ArrayRef<const ForStmt *> loops) {
  return llvm::none_of(loops, [&](const ForStmt *loop) {
    const auto isOthersVariable = [&](const DeclRefExpr *name) {
      return llvm::any_of(loops, [&](const ForStmt *other) {
        return other != loop && controlVariable(other) == variableOf(name);
      });
    };
    return llvm::any_of(
        std::array<const Stmt *, 3>{loop->getInit(), loop->getCond(), loop->getInc()},
        [&](const Stmt *part) { return program.index.any<DeclRefExpr>(part, isOthersVariable); });
  });
}

// Where code must stand between the loops, the threads divide the outer loop alone. A device
// needs every loop's parallelism, so there the code moves into the innermost body if it can.
void NestLowering::planCollapse(const ForStmt *head) {
  const std::optional<OpenMPPragma> pragma = openMPLoopAbove(program, head);
  const std::vector<const ForStmt *> loops = collapsedLoops(head);
  const bool movesInward = deviceRegionAround(program, head) && isRectangular(program, loops);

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
    return !(addsToBody && loop != loops.back() && !movesInward) &&
           (loop == head || !(shape.setsOtherVariables || (isMargin() && isReshaped(*level)) ||
                              llvm::any_of(shape.parts(), usesOuterIndex)));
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
      offset = emitter.asIndex("(" + emitter.text(TokenRange{range.begin, use.variable}) + "0L " +
                                   emitter.text(TokenRange{use.variable + 1, range.end}) + ")",
                               construct.operand(*subscript.first)->getType());
    }
    std::string value =
        call("xmprt_owner_of", {site, emitter.descriptor(*nest.on), std::to_string(axis), offset});
    if (hasRim)
      value = call("xmprt_with_rim", {value, rimPointer(emitter)});
    code += formatted("const xmprt_owner {0} = {1};\n", owner(axis), value);
  }
  return code;
}

/// Whether this node owns anything of one subscript of the template.
std::string NestLowering::membershipTest(unsigned axis, const DeviceRegion *region) const {
  const frontend::Subscript &subscript = directive.on.subscripts->items[axis];
  if (subscript.kind == frontend::Subscript::Kind::Index)
    return call(formatted("xmprt_{0}_{1}",
                          nest.on->dimensions[axis].isCyclic() ? "cyclic" : "block",
                          region ? "holds" : "owns"),
                {passedTo(region, owner(axis)), emitter.term(construct, *subscript.first)});
  Strings subscripts(nest.axes.size(), "XMPRT_OWN");
  subscripts[axis] = subscriptValue(emitter, construct, subscript);
  return call("xmprt_is_member", {site, "&(xmprt_ref)" + referenceValue(emitter, construct,
                                                                        directive.on, subscripts)});
}

/// What decides whether this node runs the nest at all: the tests that vary in `region` and so run
/// there, or for null the others.
Strings NestLowering::nestTests(const DeviceRegion *region) const {
  const DeviceRegion *around = deviceRegionAround(program, construct.marker);
  Strings tests;
  for (const auto &[axis, use] : llvm::enumerate(nest.axes)) {
    const bool varies =
        around && findVarying(program, *around, construct, directive.on.subscripts->items[axis]);
    if (use.role == Role::Invariant && nest.on->isTemplate && varies == (region != nullptr))
      tests.push_back(membershipTest(axis, region));
  }
  if (!region && isMargin() &&
      llvm::none_of(nest.levels, [&](const Level &level) { return isReshaped(level); }))
    tests.push_back(directive.reshape->async ? "!" + local("xmp_phase") : "0");
  return tests;
}

std::string NestLowering::passedTo(const DeviceRegion *region, const std::string &name) const {
  return region ? devices.capture(*region, name) : name;
}

void NestLowering::lowerDirective(TokenRange whole) {
  const Strings tests = nestTests(nullptr);
  if (const DeviceRegion *region = deviceRegionAround(program, construct.marker)) {
    std::string code = ownersCode();
    if (!tests.empty())
      code += formatted("const int {0} = {1};\n", local("xmp_runs"), llvm::join(tests, " && "));
    return devices.surround(*region, code, "");
  }
  const auto [firstValues, finalValues] = finalValuesCode();
  std::string before = emitter.comment(construct) + "\n{ " + firstValues + ownersCode() +
                       accesses.localsOf(construct.body) + reductions.before();
  std::string after;
  const auto [beginRuns, endRuns] =
      accesses.defaultChecks
          ? accesses.defaultChecks->rerunCode(construct, reductions.variablesOfItsOwn())
          : std::pair<std::string, std::string>();
  before += beginRuns;
  if (directive.reshape && directive.reshape->async) {
    const std::string phase = local("xmp_phase");
    before += formatted("for (int {0} = 0; {0} < 2; {0}++) ", phase) + "{\n" +
              formatted("if ({0}) ", phase) + "{ " + waitForExchange(emitter, construct) + " }\n";
    after = " }";
  }
  if (pipeline) {
    before += "{ " + pipelineCode();
    after += " } }";
  }
  if (!tests.empty()) {
    before += "if (" + llvm::join(tests, " && ") + ") {\n";
    after += " }";
  }
  const std::string reductionCode = reductions.after(); // before a kernel takes the tokens
  emitter.edits.replace(construct.at(), "");
  if (kernel)
    lowerKernel();
  // A node that has no iterations waits in the reduction too.
  if (kernel && !directive.reductions.empty())
    after += "\nxmprt_empty_queue();";
  emitter.edits.wrap(whole, llvm::StringRef(before).rtrim().str() + " ",
                     after + endRuns + finalValues + reductionCode + " }");
}

} // namespace penumbra
