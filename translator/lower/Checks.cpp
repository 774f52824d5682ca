#include "translator/lower/Checks.h"

#include "translator/analysis/Calls.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/print/TokenPrinter.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using namespace clang;

constexpr size_t mostOrderedLoops = 4; // the parameters of xmprt_check_iteration

bool isElement(const Use &use) { return use.subscripts.size() == use.array->rank(); }

/// Whether a nest may run inside this task or loop, where some owners of its shadow are absent.
bool mayHoldNest(const Program &program, const Calls &calls, const Construct &construct) {
  const auto holdsNest = [&](const Stmt *root) {
    return program.index.any<Stmt>(root, [&](const Stmt *node) {
      const Construct *inner = program.constructAt(node);
      const auto *call = dyn_cast<CallExpr>(node);
      return inner ? inner->as<frontend::Loop>() || inner->as<frontend::Array>()
                   : call && construct.as<frontend::Task>() &&
                         calls.kindOf(call) == Calls::Kind::Unknown;
    });
  };
  return (construct.as<frontend::Task>() || construct.as<frontend::Loop>()) &&
         (holdsNest(construct.body) ||
          llvm::any_of(calls.calledFrom(construct.body),
                       [&](const FunctionDecl *callee) { return holdsNest(callee->getBody()); }));
}

/// As the user wrote it, for a second evaluation.
std::string indexText(const Emitter &emitter, const ArraySubscriptExpr *subscript) {
  const Expr *index = subscript->getIdx();
  return emitter.asIndex(
      "(" + printTokens(emitter.program.tokens, {}, emitter.program.rangeOf(index)) + ")",
      index->getType());
}

/// An array of xmprt_nest_field.
class FieldList {
public:
  struct Uses {
    bool reads = false, readsUnboxed = false, writes = false;
  };

  Uses &operator[](const std::string &field) { return fields[field]; }
  size_t numberOf(const std::string &field) const { return fields.find(field) - fields.begin(); }
  bool empty() const { return fields.empty(); }

  /// `count, fields`
  std::string arguments() const {
    Strings values;
    for (const auto &[field, uses] : fields)
      values.push_back("{" + field + ", " + accessFlags(uses.reads, uses.writes) +
                       (uses.readsUnboxed ? " | XMPRT_READS_UNBOXED}" : "}"));
    return formatted("{0}, {1}", values.size(), arrayLiteral("xmprt_nest_field", values));
  }

private:
  llvm::MapVector<std::string, Uses, std::map<std::string, unsigned>> fields;
};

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
    else if (mayHoldNest(program, emitter.effects.calls(), construct))
      emitter.need("XMPRT_READS_OUTSIDE_NESTS");
  for (const auto &[token, use] : program.uses)
    if (use.array->hasShadow() && isElement(use) && !program.nestAround(use.name)) {
      usedOutsideNests.insert(use.array);
      if (accessOf(program, use.subscripts.back()).reads)
        emitter.need("XMPRT_READS_OUTSIDE_NESTS");
    }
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
  return "&(xmprt_access){" + emitter.sharedSite(program.begin(use.name)) + ", {" +
         emitter.descriptor(*use.array) + ", " + emitter.pointer(*use.array, use.name) + "}, " +
         describeAccess(emitter, use) + "}";
}

llvm::DenseSet<const Use *> Checks::ownElementsOf(const Construct &construct) const {
  llvm::DenseSet<const Use *> uses;
  if (const auto *loop = construct.as<frontend::Loop>(); loop && !loop->reshape)
    for (const StencilAccess &access :
         stencilOf(program, emitter.effects, program.nests.at(construct.at())))
      if (access.isOwnElement())
        uses.insert(access.use);
  return uses;
}

const CheckedBoxes *Checks::boxesOf(const Nest *nest) {
  if (auto ranges = nestRanges.extract(nest);
      ranges && !runsOnEveryThread(program, *nest->construct))
    boxes.try_emplace(nest, emitter, *nest, std::move(ranges.mapped()),
                      ownElementsOf(*nest->construct));
  const auto found = boxes.find(nest);
  return found == boxes.end() || found->second.empty() ? nullptr : &found->second;
}

std::string Checks::flagsOf(const Construct &construct) {
  std::string &name = flagNames[&construct];
  if (name.empty())
    name = emitter.uniqueName("xmp_nest");
  return name;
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
  if (!access.reads && !access.writes)
    return "";
  const Nest *nest = program.nestAround(use.name);
  if (const CheckedBoxes *boxed = boxesOf(nest); !boxed || !boxed->contains(use))
    return hoist(use) ? "" : "xmprt_check_element(" + accessValue(use) + ", (xmprt_index[]){";
  if (!orderedNests.contains(nest))
    return "";
  Strings indices;
  for (const ArraySubscriptExpr *subscript : use.subscripts)
    indices.push_back(indexText(emitter, subscript));
  emitter.edits.wrap(program.rangeOf(use.subscripts.front()->getIdx()),
                     formatted("((void)(({0} & XMPRT_ORDERED) && xmprt_check_element({1}, {2})), ",
                               flagsOf(*nest->construct), accessValue(use),
                               arrayLiteral("xmprt_index", indices)),
                     ")");
  return "";
}

std::string Checks::runChecks(const ForStmt *loop, const std::string &range) {
  llvm::SetVector<std::string, Strings, std::set<std::string>> calls;
  for (const Run &run : runs.lookup(loop)) {
    Strings indices;
    for (const auto &[dimension, subscript] : llvm::enumerate(run.use->subscripts))
      indices.push_back(run.dimension == dimension
                            ? formatted("{0}.xmp_first + {1}", range, run.offset)
                            : indexText(emitter, subscript));
    calls.insert(call("xmprt_check_run",
                      {accessValue(*run.use), arrayLiteral("xmprt_index", indices),
                       std::to_string(run.dimension.value_or(0)),
                       run.dimension ? call("xmprt_length", {range}) : "1", range + ".xmp_step"}));
  }
  if (calls.empty())
    return "";
  return "if (!xmprt_is_empty(" + range + ")) {\n" + llvm::join(calls, ";\n") + "; }\n";
}

std::string Checks::atStartOfIteration(const Nest &nest, const Level &level) {
  if (orderedNests.lookup(&nest) != &level || !nest.on->isTemplate)
    return "";
  Strings order;
  for (const LoopShape &shape : loopsDownTo(program, nest, level))
    order.push_back(serialOrdinal(shape));
  order.resize(mostOrderedLoops, "0");
  return formatted("if ({0} & XMPRT_ORDERED) {1};\n", flagsOf(*nest.construct),
                   call("xmprt_check_iteration", order));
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
                             accessFlags(access.reads, access.writes) + ", ",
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

std::string Checks::fieldAbove(const Use &use, const Construct &construct) const {
  const auto *member = dyn_cast<MemberExpr>(use.name);
  const VarDecl *owner = member ? variableOf(member->getBase()) : nullptr;
  if (use.array->completedBy()->scope.begin >= construct.at() ||
      (member && !(owner && program.tokens.indexOf(owner->getLocation()) < construct.at())))
    return "";
  return "{" + emitter.descriptor(*use.array) + ", " +
         (member ? owner->getName().str() + (member->isArrow() ? "->" : ".") : "") +
         emitter.pointerName(*use.array) + "}";
}

void Checks::surround(const Construct &construct, TokenRange whole) {
  const auto *loop = construct.as<frontend::Loop>();
  const Nest *nest = loop ? &program.nests.at(construct.at()) : nullptr;
  // On a node array each iteration is a task, with an executing set of its own.
  const bool isOnNodes = nest && !nest->on->isTemplate;
  const bool isCollective =
      !isOnNodes && !construct.as<frontend::Task>() && !runsOnEveryThread(program, construct);
  const bool reachesEnd =
      isCollective && !program.index.contains<ReturnStmt, GotoStmt>(construct.body);
  const CheckedBoxes *boxed = boxesOf(nest);
  const llvm::DenseSet<const Use *> ownElements = ownElementsOf(construct);

  FieldList all, written;
  bool learns = false;
  for (const Use &use : usesIn(program, program.statementRange(construct.body))) {
    const ElementAccess access =
        isElement(use) ? accessOf(program, use.subscripts.back()) : ElementAccess();
    const std::string field = isCollective ? fieldAbove(use, construct) : "";
    const bool isBoxed = boxed && boxed->contains(use);
    const bool reads = use.array->hasShadow() && access.reads && !ownElements.contains(&use);
    const bool writes = use.array->hasShadow() && access.writes;
    if (reads && field.empty())
      emitter.need("XMPRT_READS_OUTSIDE_NESTS");
    if (field.empty() || !(isBoxed || reads || writes))
      continue;
    FieldList::Uses &uses = all[field];
    uses = {uses.reads || reads, uses.readsUnboxed || (reads && !isBoxed), uses.writes || writes};
    learns |= reads;
    if (writes && reachesEnd)
      written[field].writes = true;
  }
  if (isOnNodes)
    return;
  if (isCollective)
    for (const GlobalArray *array : arraysReadByCallees(construct))
      learns = all["{" + emitter.descriptor(*array) + ", " + emitter.pointerName(*array) + "}"]
                   .readsUnboxed = true;

  Strings flags;
  for (const auto &[isSet, flag] : {std::pair(loop && loop->reshape, "XMPRT_RESHAPED"),
                                    {orderedNests.contains(nest) && reachesEnd, "XMPRT_ORDERED"},
                                    {loop && loop->stale, "XMPRT_STALE"},
                                    {learns, "XMPRT_LEARNS"},
                                    {!written.empty(), "XMPRT_LEARNS_AFTER"}})
    if (isSet)
      flags.emplace_back(flag);
  const std::string site = emitter.site(construct.at()), table = emitter.name("xmp_boxes");
  std::string enter =
      call("xmprt_enter_nest", {site, flags.empty() ? "0" : llvm::join(flags, " | "),
                                all.arguments(), boxed ? "&" + table : "0"});
  if (boxed) {
    const auto numberOfField = [&](const Use &use) {
      return all.numberOf(fieldAbove(use, construct));
    };
    enter = "__extension__({ " + boxed->declare(table, numberOfField) + enter + "; })";
  }
  const std::string name = flagsOf(construct);
  emitter.edits.wrap(
      whole, "{ const unsigned " + name + " XMPRT_SCOPED(xmprt_leave_nest) = " + enter + ";\n",
      (written.empty() ? ""
                       : "\n" + call("xmprt_end_nest", {site, name, written.arguments()}) + ";") +
          " }");
}

} // namespace penumbra
