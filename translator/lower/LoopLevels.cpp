// Rewrites the loops of a nest, one at a time.
#include "translator/analysis/Calls.h"
#include "translator/analysis/Dependences.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/Devices.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/lower/Loops.h"
#include "translator/lower/Lower.h"

#include "translator/safety/DefaultChecks.h"
#include "llvm/ADT/StringExtras.h"

namespace penumbra {

using namespace clang;

std::string NestLowering::variableType(const LoopShape &shape) const {
  QualType type = shape.variable->getType().getUnqualifiedType();
  if (const auto *enumeration = type->getAs<EnumType>())
    type = enumeration->getDecl()->getIntegerType();
  return emitter.typeName(type, shape.variable->getName().str());
}

bool NestLowering::isCyclic(const Level &level) const {
  return level.axis && nest.on->dimensions[*level.axis].isCyclic();
}

// An inner loop along a `*` dimension that is known to stay inside keeps its constant bounds.
bool NestLowering::isDivided(const Level &level) const {
  if (!level.axis || (deviceRegionAround(program, level.shape.loop) && keepsItsBounds(nest, level)))
    return false;
  const IndexSpace::Dimension &along = nest.on->dimensions[*level.axis];
  const LoopShape &shape = level.shape;
  return along.isDistributed() || isReshaped(level) || !level.outer || !level.outer->axis ||
         !shape.isCanonical() || !along.lower || !along.size || !nest.axes[*level.axis].offset ||
         !program.constant(shape.first) || !program.constant(shape.bound) ||
         !constantStep(program, shape);
}

bool NestLowering::isReshaped(const Level &level) const {
  if (!directive.reshape || !level.axis)
    return false;
  const frontend::Width &width = directive.reshape->widths[*level.axis];
  return program.constant(construct.operand(*width.below)) != 0 ||
         (width.above && program.constant(construct.operand(*width.above)) != 0);
}

bool NestLowering::isMargin() const {
  return directive.reshape && directive.reshape->kind != frontend::Reshape::Kind::Expand;
}

bool NestLowering::isInnermostReshaped(const Level &level) const {
  for (const Level &inner : nest.levels)
    for (const Level *outer = inner.outer; outer && isReshaped(inner); outer = outer->outer)
      if (outer == &level)
        return false;
  return true;
}

/// The first value of the variable that the body does not see, if the steps meet it.
std::string NestLowering::serialEnd(const LoopShape &shape, const std::string &first) const {
  const Expr *bound = shape.bound;
  std::string end = bound ? emitter.index(bound) : "0";
  if (shape.endsByWrapping)
    return call("xmprt_end_by_wrapping", {first, end + (shape.includesBound ? " + 1L" : "")});
  if (bound && !bound->getType()->isIntegerType())
    end = call(shape.countsDown == shape.includesBound ? "xmprt_ceil" : "xmprt_floor",
               {"(long double)" + emitter.term(bound)});

  const int direction = shape.countsDown ? -1 : 1;
  // `i-- > 0` tests the value before the one that the body sees.
  const int shift = direction * (shape.includesBound +
                                 (shape.stepInCondition && shape.stepInCondition->isPostfix()));
  if (shift == 0 && shape.terms.empty() && !shape.negatesBound)
    return end;
  end = (shape.negatesBound ? "-(xmprt_index)" : "(xmprt_index)") + end;
  for (const auto &[value, isSubtracted] : shape.terms)
    end += (isSubtracted ? " - " : " + ") + emitter.index(value);
  return shift == 0 ? end : formatted("{0} {1} {2}", end, shift < 0 ? '-' : '+', std::abs(shift));
}

/// Whether the first test may compare a negative number as unsigned, as in `i = -1; i < size`. It
/// is then huge, and the serial loop never starts.
static bool mayStartNegative(const Program &program, const LoopShape &shape) {
  const auto *test = dyn_cast<BinaryOperator>(shape.loop->getCond()->IgnoreParenImpCasts());
  if (!test || shape.countsDown || shape.negatesBound ||
      !test->getLHS()->getType()->isUnsignedIntegerType())
    return false;
  return !shape.terms.empty() || (shape.variable->getType()->isSignedIntegerType() &&
                                  program.constant(shape.first).value_or(-1) < 0);
}

std::string NestLowering::serialRange(const LoopShape &shape, bool mayFail) const {
  std::string first = emitter.term(shape.first);
  if (shape.setsOtherVariables)
    first = shape.variable->getName();
  else if (!program.context.hasSameUnqualifiedType(shape.first->getType(),
                                                   shape.variable->getType()))
    first = "(" + variableType(shape) + ")" + first;
  first = emitter.asIndex(first, shape.variable->getType());

  const std::string end = serialEnd(shape, first);
  if (shape.stepInCondition)
    first = "(xmprt_index)" + first + (shape.countsDown ? " - 1" : " + 1");
  const Constant step = constantStep(program, shape);
  if (shape.mustMeetBound) {
    const QualType type = shape.variable->getType();
    const uint64_t bits = type->isUnsignedIntegerType() ? program.context.getIntWidth(type) : 0;
    return call("xmprt_until", {mayFail ? site : "0", first, end, std::to_string(*step),
                                std::to_string(bits < 64 ? bits : 0)});
  }
  const std::string range =
      step ? call("xmprt_make_range", {first, end, std::to_string(*step)})
           : call("xmprt_serial", {mayFail ? site : "0", first, end,
                                   shape.subtractsStep ? "-(xmprt_index)" + emitter.term(shape.step)
                                                       : emitter.index(shape.step),
                                   shape.countsDown ? "-1" : "1"});
  if (!mayStartNegative(program, shape))
    return range;
  std::string lowest = shape.stepInCondition && shape.stepInCondition->isPostfix() ? "1" : "0";
  for (const auto &[value, isSubtracted] : shape.terms)
    lowest += (isSubtracted ? " - " : " + ") + emitter.index(value);
  return call("xmprt_unless_below", {range, lowest});
}

/// A field of this node's range. A scalar reaches a device as an argument, but a struct as a copy.
std::string NestLowering::partField(const Level &level, StringRef field,
                                    Surroundings &around) const {
  const std::string value = formatted("{0}.xmp_{1}", local(level, "_mine"), field);
  if (!around.region || !around.onDevice.empty())
    return value;
  const std::string name = local(level, "_" + field.str());
  around.declarations += formatted("const xmprt_index {0} = {1};\n", name, value);
  return passedTo(around.region, name);
}

/// Gives the variable its serial value once the loop has run out, and returns what that adds to the
/// loop's condition.
std::string NestLowering::finalValue(const Level &level, Surroundings &around) const {
  const LoopShape &shape = level.shape;
  if (shape.declaresVariable || !emitter.effects.isReadOutsideItsLoops(shape.variable) ||
      collapsedInto.contains(shape.loop))
    return "";
  std::string value = call("xmprt_after", {local(level, "_all")});
  const bool breaks = hasOwnBreak(program, shape.loop);
  if (around.region && (shape.loop != around.region->statement || breaks)) {
    const auto *outer = program.index.enclosing<ForStmt>(shape.loop);
    if (openMPLoopAbove(program, shape.loop) ||
        (outer && lastCollapsedWith(outer) == lastCollapsedWith(shape.loop)))
      return ""; // the variable is private to the loop
    const std::string name = passedTo(around.region, local(level, "_after"));
    around.declarations +=
        formatted("const xmprt_index {0} = {1};\n", name, std::exchange(value, name));
  }
  const std::string assignment =
      formatted("{0} = ({1}){2}", shape.variable->getName(), variableType(shape), value);
  if (breaks)
    return " || (" + assignment + ", 0)";
  around.after += "\n" + assignment + ";";
  return "";
}

void NestLowering::lowerMarginLevel(const Level &level, const std::string &expanded,
                                    Surroundings &around) {
  const std::string plain = local(level, "_plain"), moved = local(level, "_expanded"),
                    mine = local(level, "_mine");
  around.declarations += formatted(", {0} = xmprt_block_part({1}, {2}), {3} = {4}", plain,
                                   owner(*level.axis), local(level, "_all"), moved, expanded);
  if (!isInnermostReshaped(level)) {
    around.declarations += formatted(", {0} = xmprt_hull({1}, {2});\n", mine, plain, moved);
    return;
  }
  // The first phase of peel_and_wait is the expanded space alone.
  const DeviceRegion *region =
      around.region && around.region->statement != level.shape.loop ? around.region : nullptr;
  const auto passed = [&](const std::string &name) { return passedTo(region, name); };
  Strings inPlain = {directive.reshape->async ? passed(local("xmp_phase")) : "1"},
          inExpanded = {"1"};
  for (const Level *outer = level.outer; outer; outer = outer->outer)
    if (isReshaped(*outer)) {
      const VarDecl *variable = outer->shape.variable;
      const std::string index = emitter.asIndex(variable->getName().str(), variable->getType());
      inPlain.push_back(call("xmprt_spans", {passed(local(*outer, "_plain")), index}));
      inExpanded.push_back(call("xmprt_spans", {passed(local(*outer, "_expanded")), index}));
    }
  const std::string piece = local(level, "_piece");
  around.declarations += ";\n";
  (region ? around.onDevice : around.declarations) +=
      formatted("for (int {0} = 0; {0} < 2; {0}++) ", piece) + "{\n" +
      formatted("const xmprt_range {0} = {1};\n", mine,
                call("xmprt_margin_piece", {passed(plain), llvm::join(inPlain, " && "),
                                            passed(moved), llvm::join(inExpanded, " && "), piece}));
  around.after += " }";
}

std::string NestLowering::blockPart(const Level &level, const std::string &all) const {
  if (!isReshaped(level))
    return call("xmprt_block_part", {owner(*level.axis), all});
  const frontend::Width &width = directive.reshape->widths[*level.axis];
  const std::string below = emitter.term(construct, *width.below);
  return call("xmprt_expanded_part",
              {owner(*level.axis), all, below, emitter.term(construct, width.above, below),
               width.unbound ? "1" : "0"});
}

/// A clause that sets other variables too runs before the range is computed, which may need them.
std::string NestLowering::takeFirstClause(const LoopShape &shape) {
  if (!shape.setsOtherVariables)
    return "";
  const Stmt *clause = shape.loop->getInit();
  const TokenRange range{program.begin(clause), program.statementRange(clause).end - 1};
  const std::string text = emitter.text(range);
  emitter.edits.replace(range, "");
  return text + ";\n";
}

void NestLowering::replaceBounds(const LoopShape &shape, const std::string &first,
                                 const std::string &end, const std::string &orElse) {
  const std::string type = variableType(shape), name = shape.variable->getName().str();
  if (shape.setsOtherVariables)
    emitter.edits.replace(program.begin(shape.loop->getInit()),
                          formatted("{0} = ({1}){2}", name, type, first));
  else
    emitter.edits.replace(program.rangeOf(shape.first), formatted("({0}){1}", type, first));

  // An unsigned variable that counts down to 0 ends at -1, which it cannot fall below.
  const bool mayWrap = shape.variable->getType()->isUnsignedIntegerOrEnumerationType() &&
                       constantStep(program, shape) == -1 && !shapeOf(program, shape.loop);
  const std::optional<llvm::APSInt> bound =
      shape.isCanonical() ? shape.bound->getIntegerConstantExpr(program.context) : std::nullopt;
  if (mayWrap && (!shape.isCanonical() || (bound && bound->isAllOnes())) &&
      (openMPLoopAbove(program, shape.loop) || collapsedInto.contains(shape.loop)))
    reject(program.begin(shape.loop->getCond()),
           "threads cannot share a loop whose unsigned variable passes below 0; make '{0}' signed",
           name);
  emitter.edits.replace(program.rangeOf(shape.loop->getCond()),
                        formatted("{0} {1} ({2}){3}{4}", name,
                                  mayWrap            ? "!="
                                  : shape.countsDown ? ">"
                                                     : "<",
                                  type, end, orElse));
  if (shape.stepInCondition)
    emitter.edits.prepend(program.tokens.indexOf(shape.loop->getRParenLoc()),
                          " " + name + (shape.countsDown ? "--" : "++"));
}

void NestLowering::lowerBlockLevel(const Level &level, Surroundings &around) {
  const std::string mine = local(level, "_mine"), all = local(level, "_all"),
                    piece = pieceOf(level.shape.loop), block = blockOf(level.shape.loop);
  if (isReshaped(level) && isMargin())
    lowerMarginLevel(level, blockPart(level, all), around);
  else if (piece.empty())
    around.declarations +=
        formatted(", {0} = {1};\n", mine, blockPart(level, block.empty() ? all : block));
  else
    around.declarations = formatted("const xmprt_range {0} = {1};\n", mine, piece);
  const std::string first = partField(level, "first", around),
                    end = partField(level, "end", around);
  replaceBounds(level.shape, first, end, piece.empty() ? finalValue(level, around) : "");
}

void NestLowering::lowerCyclicLevel(const Level &level, Surroundings &around) {
  const LoopShape &shape = level.shape;
  const std::string mine = local(level, "_mine"), counter = local(level, "_local"),
                    all = local(level, "_all");
  const std::string index = shape.variable->getName().str(), type = variableType(shape);
  const Constant width = nest.on->dimensions[*level.axis].width,
                 step = constantStep(program, shape);
  const bool isUnitStep = step == 1 || step == -1;
  const bool isRegular = isUnitStep || width == 1;
  const std::string turn = isRegular ? counter : local(level, "_try");
  around.declarations += formatted(
      ", {0} = {1};\n", mine,
      call(isRegular ? "xmprt_cyclic_part" : "xmprt_cyclic_tries", {owner(*level.axis), all}));

  const TokenRange header{program.tokens.indexOf(shape.loop->getLParenLoc()) + 1,
                          program.tokens.indexOf(shape.loop->getRParenLoc())};
  const std::string first = partField(level, "first", around),
                    end = partField(level, "end", around),
                    stride = isUnitStep ? std::to_string(*step) : partField(level, "step", around);
  emitter.edits.replace(header, formatted("xmprt_index {0} = {1}; {0} {2} {3}{4}; {0} += {5}", turn,
                                          first, shape.countsDown ? ">" : "<", end,
                                          finalValue(level, around), stride));

  // OpenMP now takes the counter for the loop's variable, so each thread needs an index of its own.
  const bool isThreaded =
      around.region || collapsedInto.contains(shape.loop) || openMPLoopAbove(program, shape.loop);
  if (isThreaded && !shape.declaresVariable &&
      !program.deviceRegionAt(program.tokens.indexOf(shape.variable->getLocation())))
    around.declarations += formatted("(void){0};\n", index);
  const std::string along = passedTo(around.region, owner(*level.axis));
  const std::string value =
      call("xmprt_cyclic_index", {along, std::to_string(width.value_or(0)), counter});
  if (!isRegular)
    around.bodyStart +=
        formatted("const xmprt_index {0} = {1}; if ({0} < 0) continue;\n", counter,
                  call("xmprt_try_position", {along, passedTo(around.region, all), turn}));
  const std::string assignment = formatted("{0} = ({1}){2}", index, type, value);
  around.bodyStart += shape.declaresVariable ? "const " + type + " " + assignment + ";"
                      : isThreaded ? call("XMPRT_HIDING", {"const " + type + " " + assignment})
                                   : assignment + ";";
  around.bodyStart += " (void)" + index + ";\n";
}

void NestLowering::lowerIterationTests(const Level &level, Surroundings &around) {
  for (const unsigned axis : level.testedAxes)
    around.bodyStart += "if (!" + membershipTest(axis, around.region) + ") continue;\n";
  around.bodyStart += reductions.atStartOfIteration(level);
  if (checks)
    around.bodyStart += checks->atStartOfIteration(nest, level);
  if (!level.entersTask)
    return;
  Strings subscripts;
  for (const auto &[use, subscript] : llvm::zip_equal(nest.axes, directive.on.subscripts->items))
    subscripts.push_back(use.role == Nest::Role::Unrestricted &&
                                 subscript.kind != frontend::Subscript::Kind::Own
                             ? "XMPRT_ALL"
                             : subscriptValue(emitter, construct, subscript));
  around.bodyStart +=
      openTask(emitter, "xmprt_enter_iteration", site,
               "&(xmprt_ref)" + referenceValue(emitter, construct, directive.on, subscripts)) +
      "\n";
  around.bodyEnd += " } }";
}

std::string NestLowering::independenceMark(const ForStmt *loop) const {
  const std::optional<LoopShape> shape = shapeIn(program, nest, loop);
  const Level *level = levelOf(loop);
  const auto isIgnored = [&](const Pragma *pragma) {
    return pragma->isXmp || (!program.openMP && !program.openMPSimd && !pragma->words.empty() &&
                             pragma->words[0] == "omp");
  };
  const bool hasOwnPragmas =
      startOfLoopPragmas(program, loop) != program.begin(loop) &&
      (program.hasDeviceDirectives ||
       !llvm::all_of(program.tokens.pragmasAbove(program.begin(loop)), isIgnored));
  // gcc cannot attach the mark to a condition that branches, and warns.
  const bool conditionBranches =
      program.index.contains<AbstractConditionalOperator>(loop->getCond()) ||
      program.index.any<BinaryOperator>(loop->getCond(), [](const BinaryOperator *op) {
        return op->isLogicalOp() || op->getOpcode() == BO_Div || op->getOpcode() == BO_Rem;
      });
  if (!shape || hasOwnPragmas || collapsedInto.contains(loop) ||
      (conditionBranches && !(level && isDivided(*level))) || reductions.hasLocations() ||
      (level && (level->entersTask || !level->testedAxes.empty())))
    return "";
  // Clang would vectorise this loop in place of unrolling those inside it.
  if (emitter.request.backEnd.isClang && program.index.contains<ForStmt>(loop->getBody()))
    return "";
  switch (independenceOf(program, emitter.effects, *shape)) {
  case Independence::Complete:
    return "XMPRT_INDEPENDENT ";
  case Independence::ThroughMemory:
    // The terms of an exact sum go through memory.
    return emitter.request.sums == Sums::Exact ? "" : "XMPRT_INDEPENDENT_BUT_FOR_SCALARS ";
  case Independence::Unknown:
    return "";
  }
  llvm_unreachable("unknown independence");
}

/// Whether the loop runs its body for each value of a range that can be named above it.
bool NestLowering::hasPlainRange(const ForStmt *loop) const {
  const std::optional<LoopShape> shape = shapeIn(program, nest, loop);
  const Level *level = levelOf(loop);
  return shape && !shape->setsOtherVariables && !collapsedInto.contains(loop) &&
         !(level && (isCyclic(*level) || level->entersTask || !level->testedAxes.empty())) &&
         ((level && isDivided(*level)) || llvm::all_of(shape->parts(), [&](const Expr *part) {
            return emitter.effects.isInvariant(part, loop);
          }));
}

llvm::DenseMap<const ForStmt *, std::string> NestLowering::blockRanges() const {
  llvm::DenseMap<const ForStmt *, std::string> ranges;
  for (const Stmt *node : program.index.below(construct.body)) {
    const auto *loop = dyn_cast<ForStmt>(node);
    const std::optional<LoopShape> shape = loop ? shapeIn(program, nest, loop) : std::nullopt;
    const Level *level = levelOf(loop);
    if (shape && !shape->setsOtherVariables &&
        !(level && (isCyclic(*level) || !level->testedAxes.empty())))
      ranges[loop] =
          level && isDivided(*level) ? blockPart(*level, serialRange(*shape)) : serialRange(*shape);
  }
  return ranges;
}

/// The range of the loop around this one, if one thread runs this one alike for each of its values.
std::string NestLowering::rangeOfRows(const ForStmt *loop) {
  const auto *outer = program.index.enclosing<ForStmt>(loop);
  const Level *level = levelOf(outer);
  const auto isSameInEachRow = [&](const Expr *part) {
    return emitter.effects.isInvariant(part, outer);
  };
  const std::optional<LoopShape> shape = shapeIn(program, nest, loop);
  const bool isRectangle =
      level && isDivided(*level) && hasPlainRange(outer) && shape &&
      (!pieceOf(loop).empty() || llvm::all_of(shape->parts(), isSameInEachRow)) &&
      !isConditional(program, loop, outer->getBody()) &&
      !program.index.any<CallExpr>(outer, neverReturns);
  return isRectangle && !isMargin() && !pipeline &&
                 !(program.openMP && runsInThreads(program, construct))
             ? local(*level, "_mine")
             : "";
}

std::string NestLowering::runChecks(const ForStmt *loop) {
  const auto checksOver = [&](const std::string &range) {
    return checks ? checks->runChecks(loop, range)
                  : accesses.defaultChecks->checksAbove(loop, range, rangeOfRows(loop));
  };
  if (const Level *level = levelOf(loop); level && isDivided(*level))
    return checksOver(local(*level, "_mine"));
  if (const std::string piece = pieceOf(loop); !piece.empty())
    return checksOver(piece);
  if (const std::string block = blockOf(loop); !block.empty())
    return checksOver(block);
  const std::string range = local("xmp_run"), code = checksOver(range);
  if (code.empty())
    return "";
  return formatted("const xmprt_range {0} = {1};\n{2}", range,
                   serialRange(*shapeIn(program, nest, loop)), code);
}

void NestLowering::placeOnDevice(const ForStmt *loop, Surroundings &around) {
  const DeviceRegion &region = *around.region;
  if (loop == construct.body && loop != region.statement) {
    Strings tests = nestTests(&region);
    if (!nestTests(nullptr).empty())
      tests.push_back(passedTo(&region, local("xmp_runs")));
    if (!tests.empty())
      around.bodyStart.insert(0, "if (!(" + llvm::join(tests, " && ") + ")) continue;\n");
  }
  const auto lastToken = [&](const ForStmt *of) {
    return program.lastPrintedToken(program.statementRange(of));
  };
  if (!around.bodyStart.empty()) {
    const ForStmt *last = lastCollapsedWith(loop);
    emitter.edits.appendInnermost(program.tokens.indexOf(last->getRParenLoc()),
                                  " { " + around.bodyStart);
    emitter.edits.append(lastToken(last), " }");
  }
  devices.surround(region, around.declarations, loop == region.statement ? around.after : "");
  if (loop != region.statement && !around.after.empty())
    emitter.edits.wrap({startOfLoopPragmas(program, loop), lastToken(loop) + 1},
                       "{ " + around.onDevice, around.after + " }");
}

void NestLowering::lowerLoop(const ForStmt *loop) {
  noteSerialRange(loop);
  Surroundings around;
  around.region = deviceRegionAround(program, loop);
  if (const Level *level = levelOf(loop)) {
    if (isDivided(*level)) {
      around.declarations = takeFirstClause(level->shape);
      around.declarations += formatted("const xmprt_range {0} = {1}", local(*level, "_all"),
                                       serialRange(level->shape));
      isCyclic(*level) ? lowerCyclicLevel(*level, around) : lowerBlockLevel(*level, around);
      if (!blockOf(loop).empty())
        around.declarations += formatted("(void){0};\n", local(*level, "_all"));
    }
    lowerIterationTests(*level, around);
  }
  lowerUndividedPiece(loop);
  if (const std::string block = blockOf(loop);
      !block.empty() && !(levelOf(loop) && isDivided(*levelOf(loop))))
    replaceBounds(pipeline->cut, block + ".xmp_first", block + ".xmp_end", "");
  if (around.region)
    return placeOnDevice(loop, around);
  if (!around.bodyStart.empty()) {
    emitter.edits.append(program.tokens.indexOf(loop->getRParenLoc()), " { " + around.bodyStart);
    emitter.edits.append(program.lastPrintedToken(program.statementRange(loop)),
                         around.bodyEnd + " }");
  }
  if (const std::string mark = independenceMark(loop); !mark.empty())
    emitter.edits.prepend(program.begin(loop), mark);
  reductions.lowerLoop(loop);

  if (const ForStmt *head = collapsedInto.lookup(loop)) {
    hoistedDeclarations[head].insert(0, around.declarations);
    return;
  }
  around.declarations += hoistedDeclarations.lookup(loop) + runChecks(loop);
  if (!around.declarations.empty())
    emitter.edits.wrap({startOfLoopPragmas(program, loop),
                        program.lastPrintedToken(program.statementRange(loop)) + 1},
                       "{ " + around.declarations, around.after + " }");
}

} // namespace penumbra
