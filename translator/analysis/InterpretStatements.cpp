// Control flow, and the directives that say which node runs it.
#include "translator/analysis/Interpreter.h"
#include "translator/check/LoopShape.h"

namespace penumbra {

using namespace clang;

/// The lower bound or the size of the template's axis along an array's dimension. That of a
/// deferred template is known if the file fixes it, and always to one constant.
static Constant alongAxis(const Program &program, const GlobalArray &array, unsigned dimension,
                          Constant IndexSpace::Dimension::*part) {
  const IndexSpace::Dimension *axis = array.axisOf(dimension);
  if (!axis || !array.with->defersShape)
    return axis ? axis->*part : std::nullopt;
  std::set<Constant> values;
  for (const auto &[at, construct] : program.constructs)
    if (const auto *fix = construct.as<frontend::TemplateFix>();
        fix && &construct.space(fix->target) == array.with)
      values.insert(construct.fixedShape[*array.dimensions[dimension].axis].*part);
  return values.size() == 1 ? *values.begin() : std::nullopt;
}

/// The objects that the runtime stores to on behalf of a directive.
static std::vector<const Expr *> resultsOf(const Construct &construct) {
  std::vector<const Expr *> results;
  if (const auto *lock = construct.as<frontend::Lock>())
    for (const std::optional<frontend::Expr> &result : {lock->acquired, lock->status})
      if (result)
        results.push_back(construct.operand(*result));
  if (construct.as<frontend::Reduction>() || construct.as<frontend::Bcast>())
    for (const auto &[token, selection] : construct.selections)
      if (!selection.array)
        results.push_back(selection.base);
  if (const Expr *target = construct.as<frontend::Gmove>() ? storeTarget(construct.body) : nullptr)
    results.push_back(target);
  return results;
}

const Footprint &footprintOf(const Program &program, const Effects &effects,
                             const Construct &stencil) {
  std::unique_ptr<Footprint> &known = effects.footprints[&stencil];
  if (!known)
    known = std::make_unique<Footprint>(Interpreter(program, effects, stencil).run());
  return *known;
}

Interpreter::Interpreter(const Program &program, const Effects &effects, const Construct &stencil)
    : program(program), effects(effects), stencil(stencil), symbols(footprint.symbols),
      frames({{program.index.function(stencil.marker)}}) {
  footprint.construct = &stencil;
}

Footprint Interpreter::run() {
  llvm::DenseSet<const Stmt *> seen;
  findChanges(stencil.body, seen);
  assumeEnclosingLoops();
  walkConstruct(stencil);
  describeArrays();
  return std::move(footprint);
}

void Interpreter::noteChange(const Expr *target) {
  changed.insert(rootVariable(target));
  changed.insert(declarationOf(target));
  if (const RecordDecl *record = target->getType()->getAsRecordDecl())
    changed.insert(record->field_begin(), record->field_end());
}

void Interpreter::findChanges(const Stmt *root, llvm::DenseSet<const Stmt *> &seen) {
  if (!root || !seen.insert(root).second)
    return;
  for (const Stmt *node : program.index.below(root)) {
    const auto *unary = dyn_cast<UnaryOperator>(node);
    const auto *cast = dyn_cast<CastExpr>(node);
    const Expr *target = storeTarget(node);
    if (unary && unary->getOpcode() == UO_AddrOf)
      addressed.insert(rootVariable(target = unary->getSubExpr()));
    // An array member lends its struct an address.
    if (cast && cast->getCastKind() == CK_ArrayToPointerDecay && !variableOf(cast) &&
        !cast->getSubExpr()->getType().isConstQualified())
      addressed.insert(rootVariable(cast));
    if (target)
      noteChange(target);
    if (const Construct *construct = program.constructAt(node))
      for (const Expr *result : resultsOf(*construct))
        noteChange(result);

    if (const auto *declarations = dyn_cast<DeclStmt>(node))
      for (const Decl *declaration : declarations->decls())
        if (isa<VarDecl>(declaration) && llvm::cast<VarDecl>(declaration)->hasLocalStorage())
          changed.insert(declaration);
    if (const auto *call = dyn_cast<CallExpr>(node); call && call->getDirectCallee())
      findChanges(call->getDirectCallee()->getBody(), seen);
  }
}

/// The variable of a loop around the stencil is an invariant with bounds.
void Interpreter::assumeEnclosingLoops() {
  for (const Stmt *node = stencil.marker; (node = program.index.enclosing<ForStmt>(node));) {
    const LoopShape *shape = effects.countedShape(cast<ForStmt>(node));
    if (!shape || !effects.isPrivate(shape->variable))
      continue;
    const Constant first = program.constant(shape->first), bound = program.constant(shape->bound);
    if (!first || !bound || !Affine{*first}.isSafeFromOverflow() ||
        !Affine{*bound}.isSafeFromOverflow())
      continue;
    const Affine variable = locateVariable(shape->variable).content.number.value_or(symbols.add());
    const int direction = shape->countsDown ? -1 : 1;
    state.facts.push_back((variable - *first) * direction);
    state.facts.push_back((variable - *bound) * -direction - (shape->includesBound ? 0 : 1));
  }
}

Constant Interpreter::constantOffset(const GlobalArray &array, unsigned dimension) const {
  if (array.dimensions[dimension].offset || array.align->dimensions[dimension].offset)
    return array.dimensions[dimension].offset;
  return alongAxis(program, array, dimension, &IndexSpace::Dimension::lower); // aligned by `:`
}

void Interpreter::describeArrays() {
  state = {};
  llvm::SmallPtrSet<const GlobalArray *, 16> seen;
  for (const ArrayAccess &access : footprint.accesses) {
    const GlobalArray &array = access.array();
    for (unsigned d = seen.insert(&array).second ? 0 : array.rank(); d < array.rank(); d++) {
      if (const std::optional<Affine> extent = extentOf(array, d))
        footprint.extents[{&array, d}] = *extent;
      if (const Constant offset = constantOffset(array, d))
        footprint.offsets[{&array, d}] = {*offset};
      else if (const std::optional<frontend::Expr> &written = array.align->dimensions[d].offset)
        footprint.offsets[{&array, d}] =
            evaluateOffRecord(array.alignedBy->operand(*written)).number.value_or(symbols.add());
      if (const Constant size = alongAxis(program, array, d, &IndexSpace::Dimension::size);
          size > 0 && Affine{*size}.isSafeFromOverflow())
        footprint.templateSizes[{&array, d}] = {*size};
    }
  }
}

void Interpreter::walk(const Stmt *statement) {
  if (!statement)
    return;
  if (const auto *label = dyn_cast<LabelStmt>(statement)) {
    arriveAt(label);
    return walk(label->getSubStmt());
  }
  if (const auto *label = dyn_cast<SwitchCase>(statement)) {
    state = merge(std::move(state), switches.back().onEntry);
    return walk(label->getSubStmt());
  }
  if (!state.isReached && !program.index.contains<LabelStmt, SwitchCase>(statement))
    return;

  if (const Construct *construct = program.constructAt(statement)) {
    if (!construct->as<frontend::Declarations>() && !footprint.directive)
      footprint.directive = statement;
    walkConstruct(*construct);
  } else if (const auto *expression = dyn_cast<Expr>(statement)) {
    evaluate(expression);
  } else if (const auto *block = dyn_cast<CompoundStmt>(statement)) {
    walkBlock(block);
  } else if (const auto *declarations = dyn_cast<DeclStmt>(statement)) {
    walkDeclarations(declarations);
  } else if (const auto *choice = dyn_cast<IfStmt>(statement)) {
    walkIf(choice);
  } else if (const auto *loop = dyn_cast<ForStmt>(statement)) {
    walkFor(loop);
  } else if (const auto *loop = dyn_cast<WhileStmt>(statement)) {
    walkRepeatedly(loop, loop->getCond(), loop->getBody(), nullptr);
  } else if (const auto *loop = dyn_cast<DoStmt>(statement)) {
    walkRepeatedly(loop, nullptr, loop->getBody(), loop->getCond());
  } else if (const auto *choice = dyn_cast<SwitchStmt>(statement)) {
    walkSwitch(choice);
  } else if (const auto *attributed = dyn_cast<AttributedStmt>(statement)) {
    walk(attributed->getSubStmt());
  } else if (const auto *assembly = dyn_cast<AsmStmt>(statement)) {
    walkAssembly(assembly);
  } else if (!isa<NullStmt>(statement)) {
    walkJump(statement);
  }
}

/// A `goto` may come from anywhere in the enclosing loop, whose variables alone are sure to be as
/// they were.
void Interpreter::arriveAt(const LabelStmt *label) {
  llvm::SmallPtrSet<const VarDecl *, 4> counters;
  for (const Stmt *loop = label; (loop = program.index.enclosing<ForStmt>(loop));)
    if (footprint.counters.contains(cast<ForStmt>(loop)))
      counters.insert(controlVariable(cast<ForStmt>(loop)));
  state.isReached = true;
  state.facts = {Affine::of(Symbols::guard)};
  for (auto &[variable, value] : state.variables)
    if (!effects.isImmutable(variable) && !counters.contains(variable))
      value = unknown(variable->getType());
}

void Interpreter::walkAssembly(const AsmStmt *assembly) {
  for (const Expr *input : assembly->inputs())
    if (Value value = evaluate(input); input->getType()->isPointerType())
      passToUnknown(nullptr, input, std::move(value), {});
  for (const Expr *output : assembly->outputs()) {
    const Object object = locate(output);
    load(output, object);
    store(output, object, {});
  }
  if (!footprint.irregularity)
    footprint.irregularity = assembly;
}

void Interpreter::walkJump(const Stmt *jump) {
  const auto *exit = dyn_cast<ReturnStmt>(jump);
  if (exit) {
    Value result = exit->getRetValue() ? evaluate(exit->getRetValue()) : Value();
    frames.back().results.emplace_back(std::move(result), state.facts);
  }
  if (isa<BreakStmt>(jump) && !switches.empty() &&
      targetOf(program, cast<BreakStmt>(jump)) == switches.back().statement)
    switches.back().afterBreaks = merge(std::move(switches.back().afterBreaks), state);
  const bool isOrdinary = isa<BreakStmt, ContinueStmt>(jump) || (exit && frames.size() > 1);
  if (!isOrdinary && !footprint.irregularity)
    footprint.irregularity = jump;
  state.isReached = false;
}

void Interpreter::walkConstruct(const Construct &construct) {
  if (construct.as<frontend::Lock>() || construct.as<frontend::Signal>())
    for (const auto &[token, operand] : construct.operands)
      if (!program.objectNames.contains(operand))
        evaluate(operand);
  for (const Expr *result : resultsOf(construct))
    if (const VarDecl *variable = rootVariable(result); state.variables.count(variable))
      state.variables[variable] = unknown(variable->getType());
  if (construct.as<frontend::Gmove>() || !construct.body)
    return;

  const auto ownerIndices = state.ownerIndices;
  if (const auto *loop = construct.as<frontend::Loop>()) {
    nests.push_back(&program.nests.at(construct.at()));
    for (const auto &[axis, use] : llvm::enumerate(nests.back()->axes))
      if (use.role == Nest::Role::Invariant)
        setOwnerIndex(construct, loop->on, axis, nullptr);
    walk(construct.body);
    nests.pop_back();
  } else if (const auto *task = construct.as<frontend::Task>()) {
    for (size_t axis = 0; task->on.subscripts && axis < task->on.subscripts->items.size(); axis++)
      setOwnerIndex(construct, task->on, axis, nullptr);
    const State skipped = state;
    walk(construct.body);
    state = merge(std::move(state), skipped);
  } else {
    walk(construct.body);
  }
  state.ownerIndices = ownerIndices;
}

void Interpreter::setOwnerIndex(const Construct &construct, const frontend::Reference &on,
                                unsigned axis, const Level *level) {
  const frontend::Subscript &subscript = on.subscripts->items[axis];
  const IndexSpace &space = construct.space(on.name);
  if (!space.isTemplate || subscript.kind != frontend::Subscript::Kind::Index)
    return;
  // The directive's names for the loops' variables are stand-ins.
  const Expr *operand = construct.operand(*subscript.first);
  for (const Stmt *node : program.index.below(operand))
    if (const VarDecl *standIn = isa<DeclRefExpr>(node) ? variableOf(cast<Expr>(node)) : nullptr)
      for (const Level *outer = level; outer; outer = outer->outer)
        if (standIn->getName() == outer->shape.variable->getName())
          state.variables[standIn] = {Affine::of(footprint.counters.at(outer->shape.loop))};
  const Affine index = evaluateOffRecord(operand).number.value_or(symbols.add());
  const Nest *nest = construct.as<frontend::Loop>() ? nests.back() : nullptr;
  state.ownerIndices[{&space, axis}] = {index, nest, level};
  for (auto entry = state.variables.begin(); entry != state.variables.end();)
    entry = entry->first->getLocation() == program.tokens[construct.at()].getLocation()
                ? state.variables.erase(entry)
                : std::next(entry);

  const IndexSpace::Dimension &along = space.dimensions[axis];
  if (level && !construct.as<frontend::Loop>()->reshape && along.lower &&
      Affine{*along.lower}.isSafeFromOverflow())
    state.facts.push_back(index - *along.lower);
}

void Interpreter::walkBlock(const CompoundStmt *block) {
  for (const Stmt *statement : block->body())
    walk(statement);
  for (const Stmt *statement : block->body())
    if (const auto *declarations = dyn_cast<DeclStmt>(statement))
      for (const Decl *declaration : declarations->decls())
        state.variables.erase(dyn_cast<VarDecl>(declaration));
}

void Interpreter::walkDeclarations(const DeclStmt *declarations) {
  for (const Decl *declaration : declarations->decls()) {
    if (const auto *name = dyn_cast<TypedefNameDecl>(declaration))
      evaluateSizes(name->getUnderlyingType());
    const auto *variable = dyn_cast<VarDecl>(declaration);
    if (!variable || !variable->hasLocalStorage())
      continue;
    evaluateSizes(variable->getType());
    Value value = variable->getInit() ? evaluate(variable->getInit()) : Value();
    value.isUnset = !variable->getInit();
    if (!isFollowed(variable) || (variable->getType()->isIntegerType() && !value.number))
      value.number = unknown(variable->getType()).number;
    state.variables[variable] = isFollowed(variable) ? std::move(value) : Value();
  }
}

void Interpreter::walkIf(const IfStmt *choice) {
  auto [ifTrue, ifFalse] = test(choice->getCond());
  state = std::move(ifTrue);
  walk(choice->getThen());
  const State afterTrue = std::exchange(state, std::move(ifFalse));
  walk(choice->getElse());
  state = merge(std::move(state), afterTrue);
}

void Interpreter::walkSwitch(const SwitchStmt *choice) {
  evaluate(choice->getCond());
  const State onEntry = assuming(BO_EQ, std::nullopt);
  switches.push_back({choice, onEntry, onEntry});
  for (const SwitchCase *label = choice->getSwitchCaseList(); label;
       label = label->getNextSwitchCase())
    switches.back().afterBreaks.isReached &= !isa<DefaultStmt>(label);
  state.isReached = false;
  walk(choice->getBody());
  state = merge(std::move(state), switches.back().afterBreaks);
  switches.pop_back();
}

void Interpreter::walkFor(const ForStmt *loop) {
  const Level *level = nullptr;
  for (const Nest *nest : llvm::ArrayRef(nests).take_back())
    for (const Level &candidate : nest->levels)
      level = candidate.shape.loop == loop ? &candidate : level;
  const LoopShape *shape = level ? &level->shape : effects.countedShape(loop);
  walk(loop->getInit());
  if (shape && (level || isFollowed(shape->variable)))
    walkCountedLoop(*shape, level);
  else
    walkRepeatedly(loop, loop->getCond(), loop->getBody(), loop->getInc());
  if (const auto *declarations = dyn_cast_or_null<DeclStmt>(loop->getInit()))
    for (const Decl *declaration : declarations->decls())
      state.variables.erase(dyn_cast<VarDecl>(declaration));
}

void Interpreter::walkCountedLoop(const LoopShape &shape, const Level *level) {
  const int direction = shape.countsDown ? -1 : 1;
  Affine first = isFollowed(shape.variable)
                     ? state.variables[shape.variable].number.value_or(symbols.add())
                     : evaluateOffRecord(shape.first).number.value_or(symbols.add());
  Footprint::Loop added{symbols.count(), shape.countsDown};
  state.variables[shape.variable] = unknown(shape.variable->getType());
  forget(shape.loop->getBody());
  const State after = state;
  // Counting down, an unsigned variable takes its largest value for -1.
  const bool isBoundUnknown =
      shape.endsByWrapping || (shape.mustMeetBound && shape.countsDown && shape.bound &&
                               shape.variable->getType()->isUnsignedIntegerType());
  Affine bound = isBoundUnknown ? symbols.add() : shape.bound ? number(shape.bound) : Affine{0};
  bound = shape.negatesBound ? -bound : bound;
  for (const auto &[term, isSubtracted] : shape.terms)
    bound = isSubtracted ? bound - number(term) : bound + number(term);
  if (shape.stepInCondition) {
    first = first + Affine{direction};
    bound = bound + Affine{shape.stepInCondition->isPostfix() ? direction : 0};
  }
  const Affine step = shape.step ? number(shape.step) : Affine{1};
  const Affine counter = symbols.add({Symbol::Kind::Counter});
  footprint.counters[shape.loop] = *counter.loneSymbol();
  state.variables[shape.variable] = {counter};

  const auto *directive = level ? nests.back()->construct->as<frontend::Loop>() : nullptr;
  const bool isUnbound = directive && directive->reshape && level->axis &&
                         directive->reshape->widths[*level->axis].unbound;
  if (!isUnbound) {
    state.facts.push_back((counter - first) * direction);
    state.facts.push_back((bound - counter) * direction - (shape.includesBound ? 0 : 1));
  }
  if (step.isConstant() && std::abs(step.constant) > 1) {
    const Affine offStep = arithmetic(BO_Rem, (counter - first) * direction,
                                      {std::abs(step.constant)}, /*isUnsigned=*/false);
    llvm::append_range(state.facts, Facts{offStep, -offStep});
  }
  if (level && level->axis)
    setOwnerIndex(*nests.back()->construct, directive->on, *level->axis, level);
  for (const unsigned axis : level ? level->testedAxes : std::vector<unsigned>())
    setOwnerIndex(*nests.back()->construct, directive->on, axis, level);
  added.firstAccess = footprint.accesses.size();
  added.firstOther = footprint.others.size();
  walk(shape.loop->getBody());
  added.endAccess = footprint.accesses.size();
  added.endOther = footprint.others.size();
  footprint.loops[shape.loop] = added;
  state = after;
}

void Interpreter::walkRepeatedly(const Stmt *whole, const Expr *condition, const Stmt *body,
                                 const Expr *increment) {
  forget(whole);
  const State atAnyTime = state;
  if (condition)
    state = test(condition).first;
  walk(body);
  // What was known at the top of this turn says nothing of its end, or of the time after the loop.
  state = atAnyTime;
  forget(whole);
  walk(increment);
  state = atAnyTime;
  forget(whole);
}

/// Gives each variable that `root` stores to a value that covers all it may have while that runs.
void Interpreter::forget(const Stmt *root) {
  std::map<const VarDecl *, std::vector<const Stmt *>> stores;
  for (const Stmt *node : program.index.below(root)) {
    const Expr *target = storeTarget(node);
    const auto *name = dyn_cast<DeclRefExpr>(node);
    if (name && program.objectNames.contains(name) && !program.findArray(name))
      target = name;
    if (const VarDecl *variable = target ? rootVariable(target) : nullptr;
        state.variables.count(variable))
      stores[variable].push_back(node);
  }
  const State before = state;
  for (const auto &[variable, places] : stores)
    state.variables[variable] = unknown(variable->getType());

  std::map<const VarDecl *, Value> values;
  for (const auto &[variable, places] : stores) {
    std::vector<Outcome> outcomes = {{before.variables.at(variable), {}}};
    for (const Stmt *place : places) {
      const auto *assignment = dyn_cast<BinaryOperator>(place);
      const bool isPlain = assignment && assignment->getOpcode() == BO_Assign &&
                           variableOf(assignment->getLHS()) &&
                           variable->getType()->isIntegerType() && isFollowed(variable);
      outcomes.emplace_back(isPlain ? evaluateOffRecord(assignment->getRHS()) : Value(), Facts());
    }
    const Value joined = join(outcomes);
    values[variable] = joined.number ? joined : unknown(variable->getType());
  }
  for (auto &[variable, value] : values)
    state.variables[variable] = std::move(value);
}

Interpreter::State Interpreter::merge(State a, const State &b) {
  if (!a.isReached || !b.isReached)
    return a.isReached ? a : b;
  const auto [restOfA, restOfB] =
      std::mismatch(a.facts.begin(), a.facts.end(), b.facts.begin(), b.facts.end());
  const Facts onlyA(restOfA, a.facts.end()), onlyB(restOfB, b.facts.end());
  a.facts.erase(restOfA, a.facts.end());
  for (auto entry = a.variables.begin(); entry != a.variables.end();) {
    const auto other = b.variables.find(entry->first);
    if (other != b.variables.end())
      entry->second = join({{entry->second, onlyA}, {other->second, onlyB}});
    entry = other == b.variables.end() ? a.variables.erase(entry) : std::next(entry);
  }
  return a;
}

Interpreter::Value Interpreter::join(const std::vector<Outcome> &outcomes) {
  std::vector<Outcome> set;
  llvm::copy_if(outcomes, std::back_inserter(set),
                [](const Outcome &outcome) { return !outcome.first.isUnset; });
  if (set.size() < 2)
    return !set.empty() ? set.front().first : outcomes.empty() ? Value() : outcomes.front().first;
  const Value &first = set.front().first;
  const auto all = [&](auto test) { return llvm::all_of(llvm::make_first_range(set), test); };

  Value joined;
  joined.pointsAtOwnVariable = all([](const Value &v) { return v.pointsAtOwnVariable; });
  if (all([&](const Value &v) { return v.text == first.text; }))
    joined.text = first.text;
  if (all([&](const Value &v) { return v.origin == first.origin; }))
    joined.origin = first.origin;
  if (all([&](const Value &v) { return v.number == first.number; })) {
    joined.number = first.number;
  } else if (all([](const Value &v) { return v.number.has_value(); })) {
    std::vector<Symbol::Case> cases;
    for (const auto &[value, facts] : set)
      cases.push_back({*value.number, facts});
    joined.number = symbols.addChoice(std::move(cases));
  }
  if (all([](const Value &v) { return !v.places.empty(); }))
    for (const auto &[value, facts] : set)
      for (const Place &place : value.places)
        if (llvm::none_of(joined.places, [&](const Place &known) {
              return known.use == place.use && known.name == place.name &&
                     known.indices == place.indices && known.member == place.member &&
                     known.entry == place.entry && place.unproved.empty();
            }))
          joined.places.push_back(place);
  if (!all([&](const Value &v) { return v.parts.size() == first.parts.size(); }))
    return joined;
  for (size_t i = 0; i < first.parts.size(); i++) {
    std::vector<Outcome> parts;
    for (const auto &[value, facts] : set)
      parts.emplace_back(value.parts[i], facts);
    joined.parts.push_back(join(parts));
  }
  return joined;
}

} // namespace penumbra
