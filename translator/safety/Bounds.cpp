// The check that this node stores each element that the program reads or writes.
#include "translator/analysis/Calls.h"
#include "translator/analysis/Layouts.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/Devices.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/check/Selections.h"
#include "translator/safety/DefaultChecks.h"

#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using namespace clang;

bool isOnTemplate(const Program &program, const Construct &construct) {
  if (const auto *task = construct.as<frontend::Task>())
    return construct.space(task->on.name).isTemplate;
  return construct.as<frontend::Loop>() ? program.nests.at(construct.at()).on->isTemplate
                                        : construct.as<frontend::Array>() != nullptr;
}

const Construct *stencilAround(const std::map<TokenIndex, Footprint> &footprints,
                               TokenIndex token) {
  const auto after = footprints.upper_bound(token);
  const Construct *last =
      after == footprints.begin() ? nullptr : std::prev(after)->second.construct;
  return last && last->tokens.contains(token) ? last : nullptr;
}

/// Whether the values of `index` for the first and the last value of `counter` bound all that it
/// takes in `loop`.
bool isMonotonic(const Program &program, const Effects &effects, const Expr *index,
                 const VarDecl *counter, const ForStmt *loop) {
  const auto isFixed = [&](const Expr *part) {
    return effects.isInvariant(part, loop) && usesIn(program, program.rangeOf(part)).empty();
  };
  index = index->IgnoreParenImpCasts();
  if (isFixed(index) || variableOf(index) == counter)
    return true;
  const auto *binary = dyn_cast<BinaryOperator>(index);
  if (!binary)
    return false;
  const bool commutes = binary->isAdditiveOp() || binary->getOpcode() == BO_Mul;
  const bool divides = binary->getOpcode() == BO_Div || binary->getOpcode() == BO_Shr;
  return ((commutes || divides) && isFixed(binary->getRHS()) &&
          isMonotonic(program, effects, binary->getLHS(), counter, loop)) ||
         (commutes && isFixed(binary->getLHS()) &&
          isMonotonic(program, effects, binary->getRHS(), counter, loop));
}

/// Whether a pointer, such as `u[i]` or `&u[i][j]`, can only move along later dimensions.
bool keepsSubscript(const Program &program, const ArrayAccess &access, unsigned dimension) {
  const Use *use = access.use;
  if (!use || dimension >= use->subscripts.size() || access.isPassedOut)
    return false;
  return dimension + 1 < use->subscripts.size() ||
         (use->subscripts.size() < use->array->rank() &&
          !isa_and_nonnull<UnaryOperator>(program.index.user(use->subscripts.back())));
}

/// Whether the access happens whenever its pointer has been made.
bool isSureToDereference(const Program &program, const Footprint &footprint,
                         const ArrayAccess &access) {
  const auto isOtherTarget = [&](const ArrayAccess &other) {
    return other.at == access.at && other.use != access.use;
  };
  const Expr *made = access.use->name;
  return llvm::none_of(footprint.accesses, isOtherTarget) &&
         program.index.function(made) == program.index.function(access.at) &&
         program.begin(made) < program.begin(access.at) && isSureToFollow(program, made, access.at);
}

/// What is done with `&element`, or null if its address is not taken.
const Stmt *userOfAddress(const Program &program, const Expr *element) {
  const auto *address = dyn_cast_or_null<UnaryOperator>(program.index.user(element));
  return address && address->getOpcode() == UO_AddrOf ? program.index.user(address) : nullptr;
}

/// The call to which the address of the element is an argument, or null.
const CallExpr *callGivenAddress(const Program &program, const Expr *element) {
  return dyn_cast_or_null<CallExpr>(userOfAddress(program, element));
}

/// The runtime itself notes what a `gmove` writes.
bool isInGmove(const Program &program, TokenIndex token) {
  const auto after = program.constructs.upper_bound(token);
  const Construct *last = after == program.constructs.begin() ? nullptr : &std::prev(after)->second;
  return last && last->as<frontend::Gmove>() && last->tokens.contains(token);
}

/// Whether the element's address is stored in a variable that outlives the stencil.
bool isAddressKept(const Program &program, const Expr *element, const Construct &stencil) {
  const auto *store = dyn_cast_or_null<BinaryOperator>(userOfAddress(program, element));
  if (!store || !store->isAssignmentOp())
    return false;
  const VarDecl *target = rootVariable(store->getLHS());
  return !(target && stencil.tokens.contains(program.tokens.indexOf(target->getLocation())));
}

} // namespace

bool mayBeCollapsed(const Program &program, const ForStmt *loop) {
  for (; loop; loop = program.index.enclosing<ForStmt>(loop))
    if (const auto pragma = openMPLoopAbove(program, loop); pragma && pragma->collapsedLoops() > 1)
      return true;
  return false;
}

std::optional<std::pair<int64_t, int64_t>> layersOf(const Program &program,
                                                    const Footprint &footprint,
                                                    const ArrayAccess &access, unsigned dimension) {
  const std::optional<Anchor> anchor = anchorOf(footprint, access, dimension);
  if (!anchor || anchor->isAssumed)
    return std::nullopt;
  const std::optional<Reach> expansion = expansionAt(program, *anchor);
  const std::optional<Distance> distance =
      distanceOf(footprint, access, dimension, anchor->index, Wrapping::Ignore);
  return expansion && distance ? std::optional(layersFor(distance->reach, *expansion))
                               : std::nullopt;
}

DefaultChecks::DefaultChecks(Emitter &emitter, const Decisions &decisions)
    : emitter(emitter), program(emitter.program), effects(emitter.effects), decisions(decisions),
      analysis(program, effects), readOnly(program, effects) {
  for (const auto &[at, construct] : program.constructs)
    if (isOnTemplate(program, construct) && !stencilAround(footprints, at))
      proveStored(footprints.emplace(at, footprintOf(program, effects, construct)).first->second);
  for (const Stmt *node : program.index.all())
    if (const auto *name = dyn_cast<DeclRefExpr>(node))
      if (const auto *function = dyn_cast<FunctionDecl>(name->getDecl()))
        mentionsOfFunctions.emplace(function->getCanonicalDecl(), name);
  for (const auto &[token, use] : program.uses) {
    if (use.subscripts.empty())
      continue;
    const ElementAccess access = accessOf(program, use.subscripts.back());
    const Construct *stencil = stencilAround(footprints, token);
    const Stmt *user = program.index.user(access.lvalue);
    const bool isAddress =
        !access.reads && !access.writes && !isa_and_nonnull<UnaryExprOrTypeTraitExpr>(user);
    if (stencil ? isAddressKept(program, access.lvalue, *stencil)
                : isPlainCode(use) && (access.writes || isAddress) && !isInGmove(program, token))
      exposed.insert(use.array);
  }
}

bool DefaultChecks::isPlainCode(const Use &use) {
  return !stencilAround(footprints, program.begin(use.name)) &&
         !isRunOnlyByStencils(program.index.function(use.name));
}

void DefaultChecks::proveStored(const Footprint &footprint) {
  for (const ArrayAccess &access : footprint.accesses)
    for (unsigned dimension = 0; dimension < access.array().rank(); dimension++) {
      if (!access.array().isDistributed(dimension) ||
          (access.isThroughPointer && !keepsSubscript(program, access, dimension)))
        continue;
      if (access.isThroughPointer && isSureToDereference(program, footprint, access))
        noteDereference(access, dimension);
      const GlobalArray::Dimension &along = access.array().dimensions[dimension];
      const auto layers = layersOf(program, footprint, access, dimension);
      proofs.try_emplace({access.use, dimension}, true).first->second &=
          layers && layers->first <= along.below.value_or(0) &&
          layers->second <= along.above.value_or(0);
    }
}

void DefaultChecks::noteDereference(const ArrayAccess &access, unsigned dimension) {
  const Expr *index = access.use->subscripts[dimension]->getIdx();
  const auto *loop = program.index.enclosing<ForStmt>(access.at);
  if (!loop || program.begin(loop) < program.begin(index)) {
    dereferenced[{access.use, dimension}] = nullptr;
    return;
  }
  if (effects.isInvariant(index, commonAncestor(program, index, access.at)) &&
      controlVariable(loop))
    dereferenced.try_emplace({access.use, dimension}, loop);
}

/// Whether the footprints have seen every call of the function.
bool DefaultChecks::isRunOnlyByStencils(const FunctionDecl *function) {
  if (!function)
    return false;
  function = function->getCanonicalDecl();
  if (const auto [known, isNew] = runsOnlyInStencils.try_emplace(function, false); !isNew)
    return known->second;
  const auto mentions = llvm::make_range(mentionsOfFunctions.equal_range(function));
  return runsOnlyInStencils[function] =
             !mentions.empty() && llvm::all_of(mentions, [&](const auto &mention) {
               const auto *call =
                   dyn_cast_or_null<CallExpr>(program.index.user(cast<Expr>(mention.second)));
               return call && call->getCallee()->IgnoreParenImpCasts() == mention.second &&
                      (stencilAround(footprints, program.begin(call)) ||
                       isRunOnlyByStencils(program.index.function(call)));
             });
}

bool DefaultChecks::isProved(const Use &use, unsigned dimension) {
  const auto proof = proofs.find({&use, dimension});
  return proof != proofs.end() && proof->second && !isPlainCode(use);
}

const ForStmt *DefaultChecks::loopToCheckAbove(const Use &use, unsigned dimension) const {
  const auto *loop = program.index.enclosing<ForStmt>(use.name);
  if (!loop || !controlVariable(loop) ||
      !program.statementRange(loop->getBody()).contains(program.begin(use.name)) ||
      use.array->completedBy()->scope.begin > program.begin(loop) ||
      use.array->axisOf(dimension)->isCyclic() || isSection(use.subscripts[dimension]) ||
      isConditional(program, use.name, loop->getBody()) ||
      program.index.any<CallExpr>(loop, neverReturns) ||
      !isMonotonic(program, effects, use.subscripts[dimension]->getIdx(), controlVariable(loop),
                   loop))
    return nullptr;
  return allowsChecksAbove(loop) ? loop : nullptr;
}

bool DefaultChecks::allowsChecksAbove(const ForStmt *loop) const {
  if (const auto inNest = loopsOfNests.find(loop); inNest != loopsOfNests.end())
    return inNest->second;
  const auto isPlain = [&](const Expr *part) {
    return part->getType()->isSignedIntegerType() && effects.isInvariant(part, loop);
  };
  const LoopShape *shape = effects.countedShape(loop);
  return shape && !effects.hasOpaqueCall(loop) && isPlain(shape->first) && isPlain(shape->bound) &&
         constantStep(program, *shape) && !mayBeCollapsed(program, loop);
}

bool DefaultChecks::mayWriteShadow(const Use &use, unsigned dimension) {
  const GlobalArray::Dimension &along = use.array->dimensions[dimension];
  const ElementAccess access = accessOf(program, use.subscripts.back());
  return use.array->shadow && use.subscripts.size() == use.array->rank() &&
         (along.hasFullShadow || !use.array->axisOf(dimension)->isCyclic()) &&
         (access.writes || callGivenAddress(program, access.lvalue)) && isPlainCode(use);
}

std::string DefaultChecks::openCheck(const Use &use, unsigned dimension) {
  return formatted("xmprt_stored{0}({1}, {2}, {3}, (xmprt_index)",
                   mayWriteShadow(use, dimension)             ? "_to_write"
                   : use.array->axisOf(dimension)->isCyclic() ? "_in_cycle"
                                                              : "",
                   emitter.sharedSite(program.begin(use.name)), emitter.descriptor(*use.array),
                   dimension);
}

// An address alone is no access: `f(&u[first], count)` is right on a node with nothing to do. Only
// the C library is known to go through it.
bool DefaultChecks::isTouched(const Use &use) const {
  if (use.subscripts.size() < use.array->rank())
    return false;
  const ElementAccess access = accessOf(program, use.subscripts.back());
  const auto assignment = program.assignments.find(program.index.user(use.subscripts.back()));
  // A transfer takes the address of its section, which may be empty.
  if (access.reads || access.writes)
    return assignment == program.assignments.end() || !assignment->second.isTransfer;
  const CallExpr *called = callGivenAddress(program, access.lvalue);
  if (!called)
    return false;
  const StringRef name = calleeName(called);
  const auto mayBeEmptyCount = [&](const Expr *argument) {
    return argument->getType()->isIntegerType() && program.constant(argument).value_or(0) <= 0;
  };
  return name.ends_with("scanf") ||
         (effects.calls().kindOf(called) == Calls::Kind::Library && !name.contains("xmp") &&
          !name.contains("prefetch") && !name.contains("printf") &&
          llvm::none_of(called->arguments(), mayBeEmptyCount));
}

std::string DefaultChecks::openSubscriptCheck(const Use &use, unsigned dimension) {
  const GlobalArray &array = *use.array;
  // Inference has proved its shadows wide enough, and moves the subscripts that wrap round.
  if (!array.isDistributed(dimension) ||
      (array.dimensions[dimension].hasFullShadow && !mayWriteShadow(use, dimension)) ||
      array.hasInferredShadow ||
      decisions.wrappedSubscripts.count(use.subscripts[dimension]) != 0 ||
      deviceRegionAround(program, use.name) || isProved(use, dimension))
    return "";
  const auto through = dereferenced.find({&use, dimension});
  if (through == dereferenced.end() && !isTouched(use))
    return mayWriteShadow(use, dimension) ? formatted("xmprt_may_write({0}, {1}, (xmprt_index)",
                                                      emitter.descriptor(array), dimension)
                                          : "";
  // A loop between the pointer and its use may be empty, so the test goes with that loop.
  const ForStmt *between = through == dereferenced.end() ? nullptr : through->second;
  if (between && !allowsChecksAbove(between))
    return "";
  const ForStmt *loop = between ? between : loopToCheckAbove(use, dimension);
  if (!loop)
    return openCheck(use, dimension);
  // Arrays with one layout store the same indices, so one test of a subscript serves them all.
  const std::string index = emitter.term(use.subscripts[dimension]->getIdx());
  hoisted[loop].insert(
      {formatted("{0} {1} {2} {3}", layoutKey(program, effects, array), dimension, index,
                 mayWriteShadow(use, dimension)),
       {use.subscripts[dimension]->getIdx(), openCheck(use, dimension) + index + ");"}});
  return "";
}

// The first two indices are left alone: `&u[0]` or `&u[1]` may be a base for global subscripts.
void DefaultChecks::lowerAddress(const UnaryOperator *address) {
  const auto uses = usesIn(program, program.rangeOf(address));
  if (uses.empty() || program.hasDeviceDirectives)
    return;
  const Use &use = *uses.begin();
  const Stmt *user = program.index.user(address);
  if (use.subscripts.size() != use.array->rank() || use.array->hasInferredShadow ||
      accessOf(program, use.subscripts.back()).lvalue->IgnoreParens() !=
          address->getSubExpr()->IgnoreParens() ||
      !(isa<CallExpr, DeclStmt>(user) || storeTarget(user)) || !isPlainCode(use))
    return;
  for (const auto &[dimension, subscript] : llvm::enumerate(use.subscripts))
    if (const int64_t index = program.constant(subscript->getIdx()).value_or(0);
        use.array->isDistributed(dimension) && index > 1 &&
        index < use.array->dimensions[dimension].extent.value_or(INT64_MAX))
      emitter.edits.wrap(program.rangeOf(address),
                         formatted("XMPRT_STORED_OR_TRAP({0}, {1}, {2}, {3}, ",
                                   emitter.sharedSite(program.begin(address)),
                                   emitter.descriptor(*use.array), dimension, index),
                         ")");
}

/// Runs `code` with the loop's variable at its first value, and at its last.
std::string DefaultChecks::atBothEnds(const ForStmt *loop, const std::string &range,
                                      const std::string &code) {
  const VarDecl *variable = controlVariable(loop);
  const std::string name = variable->getName().str(), end = emitter.name("xmp_end_of_" + name);
  const std::string type = emitter.typeName(variable->getType().getUnqualifiedType(), name);
  return formatted("for (int {0} = xmprt_is_empty({1}) ? 2 : 0; {0} < 2; {0}++) ", end, range) +
         "{\n" +
         formatted("XMPRT_HIDING(const {0} {1} XMPRT_UNUSED = ({0})({2} ? xmprt_last({3}) : "
                   "{3}.xmp_first))\n",
                   type, name, end, range) +
         code + "}\n";
}

std::string DefaultChecks::checksAbove(const ForStmt *loop, const std::string &range,
                                       const std::string &outerRange) {
  if (!hoisted.contains(loop))
    return "";
  const auto *outer = outerRange.empty() ? nullptr : program.index.enclosing<ForStmt>(loop);
  std::string inEachRow, inFirstRow;
  for (const auto &[index, code] : llvm::make_second_range(hoisted[loop])) {
    const bool isBoundedByCorners =
        outer && (isMonotonic(program, effects, index, controlVariable(loop), outer) ||
                  isMonotonic(program, effects, index, controlVariable(outer), outer));
    (isBoundedByCorners ? inFirstRow : inEachRow) += code + "\n";
  }
  return (inEachRow.empty() ? "" : atBothEnds(loop, range, inEachRow)) +
         (inFirstRow.empty()
              ? ""
              : formatted("if (__builtin_expect((xmprt_index){0} == {1}.xmp_first, 0)) ",
                          controlVariable(outer)->getName(), outerRange) +
                    "{ " + atBothEnds(outer, outerRange, atBothEnds(loop, range, inFirstRow)) +
                    "}\n");
}

void DefaultChecks::lowerPlainLoop(const ForStmt *loop) {
  const std::string range = emitter.name(formatted("xmp_run{0}", program.begin(loop))),
                    rows = rowChecks(loop, range);
  if (!hoisted.contains(loop) && rows.empty())
    return;
  const LoopShape &shape = *effects.countedShape(loop);
  const int past = shape.includesBound ? (shape.countsDown ? -1 : 1) : 0;
  emitter.edits.wrap(
      {startOfLoopPragmas(program, loop),
       program.lastPrintedToken(program.statementRange(loop)) + 1},
      "{ " +
          formatted("const xmprt_range {0} = xmprt_make_range({1}, {2} + {3}L, {4});\n", range,
                    emitter.text(shape.first), emitter.term(shape.bound), past,
                    *constantStep(program, shape)) +
          checksAbove(loop, range) + rows,
      " }");
}

} // namespace penumbra
