#include "translator/lower/Checks.h"

#include "translator/analysis/Pointers.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/print/TokenPrinter.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using namespace clang;

constexpr size_t mostOrderedLoops = 4; // the parameters of xmprt_check_iteration

std::string flagsOf(const ElementAccess &access) {
  return access.reads && access.writes ? "XMPRT_READS | XMPRT_WRITES"
         : access.reads                ? "XMPRT_READS"
                                       : "XMPRT_WRITES";
}

bool isElement(const Use &use) { return use.subscripts.size() == use.array->rank(); }

std::vector<const Selection *> asyncOperands(const Program &program, const Construct &construct) {
  std::vector<const Selection *> operands;
  const auto *reduction = construct.as<frontend::Reduction>();
  const auto *bcast = construct.as<frontend::Bcast>();
  if ((reduction && reduction->async) || (bcast && bcast->async))
    for (const auto &[token, selection] : construct.selections)
      operands.push_back(&selection);
  if (const auto *gmove = construct.as<frontend::Gmove>(); gmove && gmove->async)
    operands = {&program.gmoves.at(construct.at()).left, &program.gmoves.at(construct.at()).right};
  return operands;
}

/// OpenMP prescribes the form of a loop's header and of an `atomic` statement; a gmove is replaced.
bool mayBeWrapped(const Program &program, const Stmt *node) {
  while (isa_and_nonnull<Expr, DeclStmt>(program.index.parent(node)))
    node = program.index.parent(node);
  const Stmt *parent = program.index.parent(node);
  const auto *loop = dyn_cast_or_null<ForStmt>(parent);
  const std::vector<const Pragma *> above = program.tokens.pragmasAbove(program.begin(node));
  const Construct *construct = parent ? program.constructAt(parent) : nullptr;
  return parent && !(loop && loop->getBody() != node) && !program.constructAt(node) &&
         !(construct && (construct->as<frontend::Gmove>() || construct->body != node)) &&
         (above.empty() || !llvm::is_contained(above.back()->words, "atomic"));
}

} // namespace

Checks::Checks(Emitter &emitter) : emitter(emitter), program(emitter.program) {
  emitter.need("XMPRT_NEEDS_CHECKS");
  for (const auto &[at, construct] : program.constructs)
    if (const auto *reflect = construct.as<frontend::Reflect>(); reflect && reflect->reduces)
      emitter.need("XMPRT_REDUCES_SHADOWS");
  for (const StringRef function : program.syntax.calledMpiFunctions.keys())
    if (function.contains_insensitive("recv") || function.contains_insensitive("probe") ||
        function.starts_with("MPI_Wait") || function.starts_with("MPI_Test"))
      emitter.need("XMPRT_RECEIVES_MESSAGES");
  for (const auto &[token, use] : program.uses)
    if (use.array->hasShadow() && isElement(use) && !program.nestAround(use.name))
      usedOutsideNests.insert(use.array);
  findOrderedNests();
}

void Checks::findOrderedNests() {
  for (const auto &[at, nest] : program.nests) {
    const std::vector<StencilAccess> stencil = stencilOf(program, emitter.effects, nest);
    llvm::DenseSet<const GlobalArray *> written;
    for (const StencilAccess &access : stencil)
      if (access.element.writes && access.use->array->hasShadow())
        written.insert(access.use->array);
    // Iterations compare by their indices only if all the accesses are in one loop's body.
    const Level &innermost = nest.levels.back();
    const TokenRange body = program.statementRange(innermost.shape.loop->getBody());
    bool readsNeighbours = false, isInOneBody = true;
    for (const StencilAccess &access : stencil)
      if (written.contains(access.use->array)) {
        readsNeighbours |= access.element.reads && !access.isOwnElement();
        isInOneBody &= body.contains(program.begin(access.use->name));
      }
    // No code may stand between loops that OpenMP collapses.
    const bool mayBeCollapsed =
        program.index.contains<ForStmt>(innermost.shape.loop->getBody()) &&
        program.index.any<ForStmt>(nest.construct->body, [&](const ForStmt *loop) {
          const std::optional<OpenMPPragma> pragma = openMPLoopAbove(program, loop);
          return pragma && pragma->collapsedLoops() > 1;
        });
    if (readsNeighbours && isInOneBody && !mayBeCollapsed &&
        !program.nestAround(nest.construct->marker) &&
        loopsDownTo(program, nest, innermost).size() <= mostOrderedLoops)
      orderedNests[&nest] = &innermost;
  }
}

std::string Checks::accessValue(const Use &use) {
  const ElementAccess access = accessOf(program, use.subscripts.back());
  const bool isAliased = emitter.effects.pointers().hasOtherAccessPaths(*use.array);
  return "&(xmprt_access){" + emitter.sharedSite(program.begin(use.name)) + ", {" +
         emitter.descriptor(*use.array) + ", " + emitter.pointer(*use.array, use.name) + "}, " +
         flagsOf(access) +
         formatted("{0}, {1}, {2}", isAliased ? " | XMPRT_HAS_ALIASES" : "", access.offset,
                   access.size) +
         "}";
}

bool Checks::hoist(const Use &use) {
  const auto *loop = program.index.enclosing<ForStmt>(use.name);
  const Nest *nest = loop ? program.nestAround(loop) : nullptr;
  if (!nest || orderedNests.contains(nest) || isa<MemberExpr>(use.name) ||
      !mayCheckAbove.lookup(loop) ||
      !program.statementRange(loop->getBody()).contains(program.begin(use.name)) ||
      isConditional(program, use.name, loop->getBody()) || emitter.effects.hasOpaqueCall(loop) ||
      !emitter.effects.isInvariant(cast<VarDecl>(use.array->declaration), loop))
    return false;
  // What one iteration writes to a shadow cell, the next may read.
  const ElementAccess access = accessOf(program, use.subscripts.back());
  for (const Use &other : usesIn(program, program.statementRange(loop)))
    if (other.array == use.array && isElement(other) && use.array->hasShadow() &&
        (access.writes || accessOf(program, other.subscripts.back()).writes) &&
        program.spell(other.subscripts.back()) != program.spell(use.subscripts.back()))
      return false;

  Run run{&use, std::nullopt, 0};
  for (const auto &[dimension, subscript] : llvm::enumerate(use.subscripts)) {
    if (emitter.edits.touches(program.rangeOf(subscript->getIdx())))
      return false; // it wraps round
    if (emitter.effects.isInvariant(subscript->getIdx(), loop) &&
        !program.index.any<DeclRefExpr>(
            subscript->getIdx(), [&](const DeclRefExpr *name) { return program.findArray(name); }))
      continue;
    const auto sum = asIndexPlusOffset(program, subscript->getIdx(), [&](const DeclRefExpr *name) {
      return variableOf(name) == controlVariable(loop);
    });
    if (run.dimension || !sum || !sum->offset)
      return false;
    run = {&use, dimension, *sum->offset};
  }
  runs[loop].push_back(run);
  return true;
}

std::string Checks::openElementCheck(const Use &use) {
  const ElementAccess access = accessOf(program, use.subscripts.back());
  if ((!access.reads && !access.writes) || hoist(use))
    return "";
  return "xmprt_check_element(" + accessValue(use) + ", (xmprt_index[]){";
}

std::string Checks::runChecks(const ForStmt *loop, const std::string &range) {
  llvm::SetVector<std::string, Strings, std::set<std::string>> calls;
  for (const Run &run : runs.lookup(loop)) {
    Strings indices;
    for (const auto &[dimension, subscript] : llvm::enumerate(run.use->subscripts))
      indices.push_back(
          run.dimension == dimension
              ? formatted("{0}.xmp_first + {1}", range, run.offset)
              : emitter.asIndex(
                    "(" + printTokens(program.tokens, {}, program.rangeOf(subscript->getIdx())) +
                        ")",
                    subscript->getIdx()->getType()));
    calls.insert(call("xmprt_check_run",
                      {accessValue(*run.use), arrayLiteral("xmprt_index", indices),
                       std::to_string(run.dimension.value_or(0)),
                       run.dimension ? call("xmprt_length", {range}) : "1", range + ".xmp_step"}));
  }
  if (calls.empty())
    return "";
  return "if (!xmprt_is_empty(" + range + ")) {\n" + llvm::join(calls, ";\n") + "; }\n";
}

std::string Checks::atStartOfIteration(const Nest &nest, const Level &level) const {
  if (orderedNests.lookup(&nest) != &level)
    return "";
  Strings order;
  for (const LoopShape &shape : loopsDownTo(program, nest, level))
    order.push_back(serialOrdinal(shape));
  order.resize(mostOrderedLoops, "0");
  return call("xmprt_check_iteration", order) + ";\n";
}

void Checks::watchAsyncOperands() {
  llvm::DenseSet<const Decl *> watched;
  for (const auto &[at, construct] : program.constructs)
    for (const Selection *operand : asyncOperands(program, construct))
      if (!operand->array && declarationOf(operand->base))
        watched.insert(declarationOf(operand->base));
  for (const Stmt *node : llvm::reverse(program.index.all())) {
    const auto *name = dyn_cast<Expr>(node);
    if (!isa<DeclRefExpr, MemberExpr>(node) || !watched.contains(declarationOf(name)) ||
        program.findArray(name))
      continue;
    if (name->getType()->isPointerType()) {
      name = dyn_cast_or_null<Expr>(program.index.user(name));
      if (!isa_and_nonnull<ArraySubscriptExpr, UnaryOperator, MemberExpr>(name) ||
          !name->isLValue())
        continue;
    }
    const ElementAccess access = accessOf(program, name);
    if ((access.reads || access.writes) && !access.lvalue->refersToBitField() &&
        mayBeWrapped(program, name))
      emitter.edits.wrap(program.rangeOf(access.lvalue),
                         "XMPRT_WATCHED(" + emitter.sharedSite(program.begin(name)) + ", " +
                             flagsOf(access) + ", ",
                         ")");
  }
}

/// A function that the nest calls may read any array that it can name.
std::vector<const GlobalArray *> Checks::arraysReadByCallees(const Construct &construct) const {
  std::vector<const GlobalArray *> arrays;
  if (emitter.effects.hasOpaqueCall(construct.body))
    llvm::copy_if(usedOutsideNests, std::back_inserter(arrays), [&](const GlobalArray *array) {
      return array->isArrayObject() && isa<VarDecl>(array->declaration) &&
             !array->alignedBy->block && array->completedBy()->at() < construct.at();
    });
  return arrays;
}

std::string Checks::shadowCheck(const Construct &construct, const std::vector<const Use *> &uses,
                                const std::vector<const GlobalArray *> &others,
                                const std::string &flags) {
  llvm::SetVector<std::string, Strings, std::set<std::string>> fields;
  for (const Use *use : uses) {
    const auto *member = dyn_cast<MemberExpr>(use->name);
    const VarDecl *owner = member ? variableOf(member->getBase()) : nullptr;
    if (use->array->hasShadow() && use->array->completedBy()->scope.begin < construct.at() &&
        (!member || (owner && program.tokens.indexOf(owner->getLocation()) < construct.at())))
      fields.insert("{" + emitter.descriptor(*use->array) + ", " +
                    (member ? owner->getName().str() + (member->isArrow() ? "->" : ".") : "") +
                    emitter.pointerName(*use->array) + "}");
  }
  for (const GlobalArray *array : others)
    fields.insert("{" + emitter.descriptor(*array) + ", " + emitter.pointerName(*array) + "}");
  if (fields.empty())
    return "";
  const std::string count = std::to_string(fields.size());
  return call("xmprt_check_shadows", {emitter.site(construct.at()), count,
                                      arrayLiteral("xmprt_field", fields.takeVector()), flags}) +
         ";\n";
}

void Checks::surround(const Construct &construct, TokenRange whole) {
  const auto *loop = construct.as<frontend::Loop>();
  const Nest *nest = loop ? &program.nests.at(construct.at()) : nullptr;
  if (nest && !nest->on->isTemplate)
    return; // each iteration is a task, with an executing set of its own

  std::vector<const Use *> read, written;
  llvm::DenseSet<const Use *> ownElements;
  for (const StencilAccess &access : nest && !loop->reshape
                                         ? stencilOf(program, emitter.effects, *nest)
                                         : std::vector<StencilAccess>())
    if (access.isOwnElement())
      ownElements.insert(access.use);
  for (const Use &use : usesIn(program, program.statementRange(construct.body))) {
    const ElementAccess access =
        isElement(use) ? accessOf(program, use.subscripts.back()) : ElementAccess();
    if (access.reads && !ownElements.contains(&use))
      read.push_back(&use);
    if (access.writes)
      written.push_back(&use);
  }

  const bool leavesEarly = program.index.contains<ReturnStmt, GotoStmt>(construct.body);
  const bool isCollective =
      !construct.as<frontend::Task>() && !runsOnEveryThread(program, construct);
  const bool isOrdered = orderedNests.contains(nest) && isCollective && !leavesEarly;
  const std::string flags = std::string(loop && loop->reshape ? "XMPRT_RESHAPED" : "0") +
                            (isOrdered ? " | XMPRT_ORDERED" : "") +
                            (loop && loop->stale ? " | XMPRT_STALE" : "");
  std::string before, after;
  if (isCollective)
    before = shadowCheck(construct, read, arraysReadByCallees(construct), "0") +
             (isOrdered ? shadowCheck(construct, written, {}, flags) : "");
  if (isCollective && !leavesEarly)
    after = shadowCheck(construct, written, {}, flags);
  emitter.edits.wrap(
      whole,
      "{ " + before + "{ " +
          formatted("const unsigned {0} XMPRT_SCOPED(xmprt_leave_nest) = xmprt_enter_nest({1});\n",
                    emitter.uniqueName("xmp_nest"), flags),
      " }\n" + after + "}");
}

} // namespace penumbra
