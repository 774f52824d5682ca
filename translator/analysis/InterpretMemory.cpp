// Variables, tables, pointers, and the elements of global arrays that they lead to.
#include "translator/analysis/Interpreter.h"
#include "translator/check/Selections.h"

#include "clang/Basic/SourceManager.h"
#include "llvm/Support/SaveAndRestore.h"

namespace penumbra {

using namespace clang;

/// In bytes; 0 if that is not constant.
static int64_t sizeOf(const Program &program, QualType type) {
  return !type->isIncompleteType() && type->isConstantSizeType()
             ? program.context.getTypeSizeInChars(type).getQuantity()
             : 0;
}

/// Whether its value is kept in the state.
bool Interpreter::isFollowed(const VarDecl *variable) const {
  const QualType type = variable->getType();
  return effects.isPrivate(variable) && !addressed.contains(variable) &&
         (!type->isArrayType() || type.isConstant(program.context));
}

/// Whether it begins and ends inside the stencil.
bool Interpreter::isOwn(const VarDecl *variable) const {
  return variable->hasLocalStorage() &&
         (variable->getParentFunctionOrMethod() != frames.front().function ||
          stencil.tokens.contains(program.tokens.indexOf(variable->getLocation())));
}

bool Interpreter::mayChange(const VarDecl *variable) const {
  return changed.contains(variable) ||
         (!effects.isPrivate(variable) && !variable->getType()->isFloatingType() &&
          effects.pointers().mayChange(variable, stencil.body));
}

/// Whether it has the same value whenever it is evaluated.
bool Interpreter::isStable(const Expr *expression) const {
  return !program.index.contains<CallExpr>(expression) &&
         llvm::all_of(effects.loads(expression), [&](const Expr *load) {
           const VarDecl *variable = variableOf(load);
           return (variable && effects.isImmutable(variable)) ||
                  (rootVariable(load) && load->getType().isConstQualified());
         });
}

/// Whether its name means this variable just above the stencil.
bool Interpreter::isNameable(const VarDecl *variable) const {
  if (frames.size() == 1 && !isOffRecord)
    return true; // the stencil itself names it
  const auto declares = [&](const Decl *declaration) {
    const auto *named = dyn_cast<NamedDecl>(declaration);
    return named && named->getDeclName() == variable->getDeclName();
  };
  for (const Stmt *node = stencil.marker; const Stmt *parent = program.index.parent(node);
       node = parent)
    for (const Stmt *earlier : parent->children()) {
      if (earlier == node)
        break;
      if (const auto *statement = dyn_cast_or_null<DeclStmt>(earlier))
        if (const auto *found = llvm::find_if(statement->decls(), declares);
            found != statement->decl_end())
          return (*found)->getCanonicalDecl() == variable;
    }
  const auto parameters = frames.front().function->parameters();
  if (const auto *found = llvm::find_if(parameters, declares); found != parameters.end())
    return *found == variable;
  return variable->isFileVarDecl() &&
         program.tokens.indexOf(variable->getLocation()) < stencil.at();
}

Interpreter::Value Interpreter::unknown(QualType type) {
  return type->isIntegerType() ? Value{symbols.add()} : Value();
}

/// `pointer` is the one that the text goes through.
Interpreter::Value Interpreter::invariant(std::string text, QualType type,
                                          const std::string &pointer) {
  if (type.isVolatileQualified())
    return {};
  // The text may be evaluated above the stencil, where the program would not have used the pointer.
  if (!pointer.empty() && type->isScalarType()) {
    text = formatted("({0} ? {1} : 0)", pointer, text);
    if (!invariants.contains(text) && llvm::is_contained(state.facts, Affine::of(Symbols::guard)))
      return {};
  }
  if (!type->isIntegerType())
    return {{}, {}, {}, text, type->isPointerType() ? text : pointer};
  const auto [known, isNew] = invariants.try_emplace(text);
  if (isNew)
    known->second = symbols.add({Symbol::Kind::Invariant, text});
  return {known->second};
}

Interpreter::Object Interpreter::locate(const Expr *lvalue) {
  lvalue = lvalue->IgnoreParens();
  if (const Use *use = program.useAt(lvalue))
    return locateArray(*use);
  if (const VarDecl *variable = variableOf(lvalue))
    return locateVariable(variable);
  if (const auto *member = dyn_cast<MemberExpr>(lvalue))
    return locateMember(member);
  if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(lvalue))
    return locateSubscript(subscript);
  if (const auto *literal = dyn_cast<CompoundLiteralExpr>(lvalue))
    return {Object::Kind::Own, evaluate(literal->getInitializer())};
  if (const auto *unary = dyn_cast<UnaryOperator>(lvalue)) {
    if (unary->getOpcode() == UO_Deref)
      return pointee(evaluate(unary->getSubExpr()));
    Object part = locate(unary->getSubExpr()); // __real__ and __imag__
    part.content = {};
    return part;
  }
  return {isa<StringLiteral, PredefinedExpr>(lvalue) ? Object::Kind::Own : Object::Kind::Other};
}

Interpreter::Object Interpreter::locateVariable(const VarDecl *variable) {
  Object object{isOwn(variable) || isFollowed(variable) ? Object::Kind::Own : Object::Kind::Other};
  object.variable = isFollowed(variable) ? variable : nullptr;
  const QualType type = variable->getType();
  const bool isConstant = type.isConstant(program.context);
  if (const auto found = state.variables.find(variable); found != state.variables.end()) {
    object.content = found->second;
  } else if (isOwn(variable) || (!isConstant && mayChange(variable))) {
    object.content = unknown(type);
  } else if (const auto known = outerValues.find(variable); known != outerValues.end()) {
    object.content = known->second;
  } else {
    const Expr *initializer = variable->getAnyInitializer();
    outerValues[variable] =
        isNameable(variable) ? invariant(variable->getName().str(), type) : unknown(type);
    if (initializer && (isConstant || effects.isImmutable(variable)) &&
        (isConstant || !type->isAggregateType()) &&
        !program.context.getBaseElementType(type)->isFloatingType() && isStable(initializer)) {
      const llvm::SaveAndRestore elsewhere(state, {});
      const Value value = evaluateOffRecord(initializer);
      if (value.number ? symbols.isInvariant(*value.number) : !value.parts.empty())
        outerValues[variable] = value;
    }
    const std::optional<Affine> number = outerValues[variable].number;
    if (number && number->loneSymbol() &&
        symbols[*number->loneSymbol()].text == variable->getName())
      assumeAssignedValues(variable, *number);
    object.content = outerValues[variable];
  }
  return object;
}

/// A private variable that is only ever given bounded values has their bounds.
void Interpreter::assumeAssignedValues(const VarDecl *variable, const Affine &symbol) {
  constexpr size_t mostStores = 16;
  if (!effects.isPrivate(variable) || isa<ParmVarDecl>(variable) ||
      effects.storesTo(variable).size() > mostStores)
    return;
  std::vector<const Expr *> values;
  if (variable->getInit())
    values.push_back(variable->getInit());
  for (const Stmt *store : effects.storesTo(variable)) {
    const auto *assignment = dyn_cast_or_null<BinaryOperator>(store);
    if (!assignment || assignment->getOpcode() != BO_Assign)
      return;
    values.push_back(assignment->getRHS());
  }
  const llvm::SaveAndRestore atAnyTime(state, {});
  std::vector<Symbol::Case> cases;
  while (!values.empty()) {
    const Expr *value = values.back()->IgnoreParenImpCasts();
    values.pop_back();
    if (const auto *choice = dyn_cast<ConditionalOperator>(value)) {
      llvm::append_values(values, choice->getTrueExpr(), choice->getFalseExpr());
      continue;
    }
    const std::optional<Affine> form = evaluateOffRecord(value).number;
    const Facts facts = form ? symbols.completed({}, *form) : Facts();
    const std::optional<int64_t> least = form ? leastValue(*form, facts) : std::nullopt;
    const std::optional<int64_t> most = least ? greatestValue(*form, facts) : std::nullopt;
    if (!most)
      return;
    llvm::append_values(cases, Symbol::Case{{*least}, {}}, Symbol::Case{{*most}, {}});
  }
  if (cases.empty())
    return;
  const SymbolId range = *symbols.addChoice(std::move(cases)).loneSymbol();
  for (const Affine &fact : symbols[range].facts)
    symbols[*symbol.loneSymbol()].facts.push_back(fact.substituted(range, symbol));
}

Interpreter::Object Interpreter::locateArray(const Use &use) {
  const VarDecl *variable = variableOf(use.name);
  const auto *member = dyn_cast<MemberExpr>(use.name);
  Object whole = member ? locateMember(member) : locateVariable(variable);
  const VarDecl *root = member ? variableOf(member->getBase()) : variable;
  const bool isSameAbove =
      root && !isOwn(root) && (!member || isNameable(root)) &&
      use.array->completedBy()->scope.contains(stencil.at()) &&
      program.tokens.indexOf(root->getLocation()) < stencil.at() &&
      (use.array->isArrayObject()
           ? !root->getType()->isPointerType() || !changed.contains(root)
           : !changed.contains(use.array->declaration) && !(member && changed.contains(root)));
  if (isSameAbove)
    whole.content = {{}, {{&use, &use}}};
  if (use.subscripts.empty())
    return whole;

  std::vector<Affine> indices;
  for (const ArraySubscriptExpr *subscript : use.subscripts)
    indices.push_back(subscriptValue(subscript));
  Object object{Object::Kind::Element};
  for (const Place &place : whole.content.places) {
    if (!place.indices.empty() || place.name->array->rank() != use.array->rank())
      return {};
    object.places.push_back({place.name, &use, indices});
  }
  return object.places.empty() ? Object() : object;
}

Interpreter::Object Interpreter::locateMember(const MemberExpr *member) {
  const Expr *base = member->getBase();
  Object object = member->isArrow()  ? pointee(evaluate(base))
                  : base->isLValue() ? locate(base)
                                     : Object{Object::Kind::Own, evaluate(base)};
  const auto *field = cast<FieldDecl>(member->getMemberDecl());
  const bool isApart = !field->getParent()->isUnion() && !field->isBitField();
  for (Place &place : object.places)
    if (!std::exchange(place.isInsideElement, true) && isApart)
      place.member = field;
  for (Place &place : object.places)
    std::tie(place.entry, place.entries, place.entrySize) =
        std::tuple(Affine(), 1, sizeOf(program, member->getType()));
  const Value whole = std::exchange(object.content, {});
  if (isApart && field->getFieldIndex() < whole.parts.size())
    object.content = whole.parts[field->getFieldIndex()];
  else if (!whole.text.empty() && !changed.contains(field) && field->getIdentifier() &&
           !member->getType()->isFloatingType() &&
           !effects.pointers().mayChange(member, stencil.body))
    object.content =
        invariant(whole.text + "." + field->getName().str(), member->getType(), whole.origin);
  return object;
}

Interpreter::Object Interpreter::locateSubscript(const ArraySubscriptExpr *subscript) {
  const Expr *base = subscript->getBase(), *array = base->IgnoreParenImpCasts();
  if (!array->getType()->isArrayType() || !array->isLValue()) {
    const Value pointer = evaluate(base);
    return pointee(advanced(pointer, base->getType(), subscriptValue(subscript)));
  }
  Object object = locate(array);
  const Affine index = subscriptValue(subscript);
  if (object.kind != Object::Kind::Element)
    return locateEntry(subscript, std::move(object), index);
  Value first = addressOf(object, array);
  if (!llvm::all_of(first.places, std::mem_fn(&Place::isInsideElement)))
    return pointee(advanced(first, base->getType(), index));
  for (Place &place : first.places)
    place.entry = place.entry + index;
  return pointee(first);
}

Interpreter::Object Interpreter::locateEntry(const ArraySubscriptExpr *subscript, Object table,
                                             const Affine &index) {
  const std::vector<Value> entries = std::exchange(table.content, {}).parts;
  if (entries.empty())
    return table;
  // The last entry also stands for those that the initialiser leaves out.
  const Facts facts = symbols.completed(state.facts, index);
  const auto clamped = [&](int64_t i) { return std::clamp<int64_t>(i, 0, entries.size() - 1); };
  const int64_t first = clamped(leastValue(index, facts).value_or(0));
  const int64_t last = clamped(greatestValue(index, facts).value_or(INT64_MAX));
  // A macro may look the same entry up twice.
  const VarDecl *variable = variableOf(subscript->getBase());
  const auto known = lookUps.find({variable, index, first, last});
  if (known != lookUps.end())
    return {table.kind, known->second, {}, table.variable};
  std::vector<Outcome> outcomes;
  for (int64_t i = first; i <= last; i++)
    outcomes.emplace_back(entries[i], Facts());
  const SymbolId firstNew = symbols.count();
  table.content = join(outcomes);
  if (variable && !isOwn(variable))
    lookUps[{variable, index, first, last}] = table.content;

  const std::optional<SymbolId> id =
      table.content.number && first < last ? table.content.number->loneSymbol() : std::nullopt;
  if (!id || *id < firstNew)
    return table;
  Symbol &entry = symbols[*id];
  entry.text = program.spell(subscript);
  for (const auto &[visible, value] : visibleIntegers())
    if (program.index.any<DeclRefExpr>(subscript, [visible = visible](const DeclRefExpr *name) {
          return variableOf(name) == visible;
        }))
      entry.bindings.emplace_back(visible, value);
  if (subscript->HasSideEffects(program.context) ||
      llvm::any_of(effects.loads(subscript), [&](const Expr *load) {
        return !load->getType().isConstQualified() &&
               !(variableOf(load) && isFollowed(variableOf(load)));
      }))
    entry.text.clear();
  return table;
}

Interpreter::Object Interpreter::pointee(const Value &pointer) {
  if (!pointer.places.empty())
    return {Object::Kind::Element, {}, pointer.places};
  if (pointer.pointsAtOwnVariable)
    return {Object::Kind::Own};
  const Value content{{}, {}, {}, "(*" + pointer.text + ")", pointer.text};
  return {
      Object::Kind::Other, pointer.text.empty() ? Value() : content, {}, nullptr, pointer.origin};
}

/// `decayed` is the object, if it is an array that stands for its first element.
Interpreter::Value Interpreter::addressOf(const Object &object, const Expr *decayed) {
  const bool decays = decayed != nullptr;
  if (decays && !object.content.places.empty())
    return object.content; // the bare name of a global array
  Value pointer{{}, object.places, {}, "", object.origin};
  pointer.pointsAtOwnVariable = object.kind == Object::Kind::Own && !object.variable;
  for (Place &place : pointer.places) {
    const GlobalArray &array = *place.name->array;
    const unsigned next = place.indices.size();
    place.isThroughPointer |= !decays || next < array.rank();
    if (decays && next == array.rank()) {
      const int64_t size = sizeOf(program, elementOf(decayed->getType()));
      const int64_t count = std::min(
          sizeOf(program, decayed->getType()) / std::max<int64_t>(size, 1), greatestCoefficient);
      place.entry = arithmetic(BO_Mul, place.entry, {count}, /*isUnsigned=*/false);
      place.entries *= count;
      place.entrySize = size;
      place.isInsideElement = true;
    }
    // A row starts with what the node stores of it.
    if (decays && next < array.rank())
      place.indices.push_back(array.isDistributed(next) || array.dimensions[next].below != 0
                                  ? symbols.add()
                                  : Affine());
  }
  return pointer;
}

void Interpreter::loseTrack(Place &place) {
  place.indices.resize(place.name->array->rank());
  std::generate(place.indices.begin(), place.indices.end(), [&] { return symbols.add(); });
  place.member = nullptr;
  place.unproved.clear();
  place.entries = 0;
  place.isInsideElement = place.isThroughPointer = true;
}

Interpreter::Value Interpreter::advanced(Value pointer, QualType type, const Affine &distance) {
  pointer.text.clear();
  unsigned depth = 0;
  QualType element = type->isPointerType() ? type->getPointeeType() : type;
  for (; element->isArrayType(); depth++)
    element = elementOf(element);
  for (Place &place : pointer.places) {
    const GlobalArray &array = *place.name->array;
    if (place.isInsideElement ||
        (!place.indices.empty() && place.indices.size() + depth == array.rank() &&
         program.context.hasSameUnqualifiedType(element, array.element)))
      advance(place, distance);
    else
      loseTrack(place);
  }
  return pointer;
}

/// Moves it along its row, or along its array inside an element.
void Interpreter::advance(Place &place, const Affine &distance) {
  const GlobalArray &array = *place.name->array;
  const unsigned last = place.indices.size() - 1;
  Affine &index = place.isInsideElement ? place.entry : place.indices.back();
  index = index + distance;
  if (distance == Affine())
    return;
  UnprovedBound bound{index, std::nullopt, place.entries};
  std::optional<Affine> end = Affine{place.entries};
  int64_t first = 0;
  if (!place.isInsideElement) {
    if (array.isDistributed(last) && (last > 0 || array.axisOf(last)->isCyclic()))
      return loseTrack(place);
    if (last == 0)
      return;
    bound.dimension = last;
    first = -array.dimensions[last].below.value_or(0);
    if ((end = extentOf(array, last)))
      end = *end + array.dimensions[last].above.value_or(0);
  }
  Facts facts = symbols.completed(state.facts, index);
  if (end && !end->isConstant())
    facts.push_back(*end - 1);
  if (end && proves(facts, index - first) && proves(facts, *end - index - 1))
    return;
  if (proves(facts, -index + first - 1) || (end && proves(facts, index - *end)) ||
      (place.isInsideElement && place.entries <= 1))
    return loseTrack(place);
  place.unproved.push_back(std::move(bound));
  place.isThroughPointer = true;
}

/// As a vector or a struct, one load may take several elements.
Interpreter::Value Interpreter::reinterpreted(Value pointer, QualType type) {
  const QualType loaded = program.context.getBaseElementType(type->getPointeeType());
  for (Place &place : pointer.places)
    if (!place.indices.empty() && !loaded->isIncompleteType() && !loaded->isFunctionType() &&
        (place.isInsideElement || program.context.getTypeSize(loaded) >
                                      program.context.getTypeSize(place.name->array->element)))
      loseTrack(place);
  return pointer;
}

/// Whether the variables in an extent are still as they were when the array was declared.
bool Interpreter::keepsItsValue(const Expr *size, const GlobalArray &array) const {
  const DeclStmt *statement = program.index.statementOf(array.declaration);
  const auto *scope = statement ? program.index.enclosing<CompoundStmt>(statement)
                                : cast<CompoundStmt>(frames.front().function->getBody());
  const TokenIndex declared = program.tokens.indexOf(array.declaration->getLocation());
  return !size->HasSideEffects(program.context) &&
         llvm::all_of(effects.loads(size), [&](const Expr *load) {
           const VarDecl *variable = variableOf(load);
           return llvm::none_of(scope->body(), [&](const Stmt *later) {
             return program.begin(later) > declared &&
                    (variable ? effects.pointers().mayChange(variable, later)
                              : effects.pointers().mayChange(load, later));
           });
         });
}

std::optional<Affine> Interpreter::extentOf(const GlobalArray &array, unsigned dimension) {
  if (const Constant extent = array.dimensions[dimension].extent; extent.value_or(0) > 0)
    return Affine{*extent}.isSafeFromOverflow() ? std::optional(Affine{*extent}) : std::nullopt;
  QualType type = writtenType(array.named);
  for (unsigned i = 0; i < dimension; i++)
    type = elementOf(type);
  const VariableArrayType *variableLength = program.context.getAsVariableArrayType(type);
  if (!variableLength || !variableLength->getSizeExpr() ||
      !keepsItsValue(variableLength->getSizeExpr(), array))
    return std::nullopt;
  const llvm::SaveAndRestore above(state, {});
  const std::optional<Affine> extent = evaluateOffRecord(variableLength->getSizeExpr()).number;
  return extent && symbols.isInvariant(*extent) ? extent : std::nullopt;
}

Affine Interpreter::subscriptValue(const ArraySubscriptExpr *subscript) {
  if (!isSection(subscript))
    return number(subscript->getIdx());
  return sections.contains(subscript) ? sections.lookup(subscript) : symbols.add();
}

void Interpreter::evaluateSections(const ArrayAssignment &assignment) {
  std::vector<Affine> counters;
  for (const ArrayAssignment::Section &section : assignment.sections) {
    const auto &[isTriplet, first, length, step, inside] = section.subscript;
    // The sides of a put or a get may differ in shape.
    if (assignment.isTransfer || counters.size() < assignment.rank) {
      counters.push_back(symbols.add({Symbol::Kind::Counter}));
      state.facts.push_back(counters.back());
    }
    const Affine counter = assignment.isTransfer ? counters.back() : counters[section.position];
    if (length)
      state.facts.push_back(number(length) - counter - 1);
    sections[section.expression] =
        (first ? number(first) : Affine()) +
        arithmetic(BO_Mul, counter, step ? number(step) : Affine{1}, /*isUnsigned=*/false);
    const auto [root, dimension] = rootOf(section.expression);
    if (const GlobalArray *array = length ? nullptr : program.findArray(root))
      if (const std::optional<Affine> extent = extentOf(*array, dimension))
        state.facts.push_back(*extent - sections[section.expression] - 1);
  }
  if (assignment.construct)
    setOwnerIndicesOfSections(assignment, counters);
}

/// The owner of the left side computes it; if that is no global array, the template says who does.
void Interpreter::setOwnerIndicesOfSections(const ArrayAssignment &assignment,
                                            const std::vector<Affine> &counters) {
  const llvm::SaveAndRestore offRecord(isOffRecord, true);
  const Object left = locate(assignment.statement->getLHS());
  if (left.places.size() == 1) {
    const GlobalArray &array = *left.places.front().name->array;
    for (const auto &[d, index] : llvm::enumerate(left.places.front().indices))
      if (const Constant offset =
              d < array.rank() && array.axisOf(d) ? constantOffset(array, d) : std::nullopt)
        state.ownerIndices[{array.with, *array.dimensions[d].axis}] = {index + *offset};

    return;
  }
  const Construct &construct = *assignment.construct;
  const frontend::Reference &on = construct.as<frontend::Array>()->on;
  const IndexSpace &space = construct.space(on.name);
  const frontend::Subscript all{frontend::Subscript::Kind::Triplet, {}, {}, {}, {}};
  auto counter = counters.begin();
  for (const auto &[axis, along] : llvm::enumerate(space.dimensions)) {
    const frontend::Subscript &subscript = on.subscripts ? on.subscripts->items[axis] : all;
    const auto part = [&](const std::optional<frontend::Expr> &span, Constant absent) {
      return span ? number(construct.operand(*span)) : absent ? Affine{*absent} : symbols.add();
    };
    if (subscript.kind == frontend::Subscript::Kind::Own)
      continue;
    Affine index = part(subscript.first, along.lower);
    if (subscript.kind == frontend::Subscript::Kind::Triplet && counter != counters.end())
      index = index + arithmetic(BO_Mul, *counter++, part(subscript.step, 1), false);
    state.ownerIndices[{&space, axis}] = {index};
  }
}

Interpreter::Value Interpreter::load(const Expr *lvalue, const Object &object) {
  record(lvalue, object, /*reads=*/true, /*writes=*/false);
  Value value = object.content;
  value.isUnset = false;
  if (lvalue->getType()->isIntegerType() && !value.number)
    value.number = symbols.add();
  return value;
}

void Interpreter::store(const Expr *lvalue, const Object &object, Value value) {
  record(lvalue, object, /*reads=*/false, /*writes=*/true);
  const VarDecl *variable = object.variable;
  if (!variable)
    return;
  if (!isOffRecord && !isOwn(variable) && !llvm::is_contained(footprint.outerStores, variable))
    footprint.outerStores.push_back(variable);
  if (!lvalue->getType()->isIntegerType() || !value.number)
    value.number = unknown(lvalue->getType()).number;
  Value &whole = state.variables[variable];
  const auto *member = dyn_cast<MemberExpr>(lvalue->IgnoreParens());
  const auto *field = member ? cast<FieldDecl>(member->getMemberDecl()) : nullptr;
  if (!field || variableOf(member->getBase()) != variable || field->getParent()->isUnion() ||
      field->isBitField()) {
    whole = variableOf(lvalue) ? std::move(value) : Value();
    return;
  }
  whole = {{}, {}, std::move(whole.parts)};
  whole.parts.resize(std::max<size_t>(whole.parts.size(), field->getFieldIndex() + 1));
  whole.parts[field->getFieldIndex()] = std::move(value);
}

void Interpreter::record(const Expr *at, const Object &object, bool reads, bool writes) {
  if (isOffRecord)
    return;
  if (object.kind == Object::Kind::Other)
    footprint.others.push_back({at, /*isArgument=*/false, reads, writes, object.origin});
  for (Place place : object.places) {
    if (place.indices.size() != place.name->array->rank())
      loseTrack(place);
    const bool isPlain = llvm::all_of(place.indices, [&](const Affine &index) {
      return index.loneSymbol() && symbols[*index.loneSymbol()].kind == Symbol::Kind::Counter;
    });
    footprint.accesses.push_back({place.name, place.use, at, place.indices, state.facts,
                                  state.ownerIndices, isPlain ? Bindings() : visibleIntegers(),
                                  place.member, reads, writes, place.isThroughPointer,
                                  frames.size() > 1, place.isPassedOut, place.unproved});
  }
}

/// For the C library's functions of memory: the size. A product of unknown sizes is unknown.
std::optional<Affine> Interpreter::bytesGiven(const CallExpr *call, ArrayRef<Value> arguments) {
  StringRef name = calleeName(call);
  name.consume_front("__builtin_");
  if (!llvm::is_contained({"memcpy", "memmove", "memset", "memcmp", "memchr", "fread", "fwrite",
                           "strncmp", "strncpy", "strnlen"},
                          name))
    return std::nullopt;
  Affine bytes{1};
  for (const auto &[argument, value] : llvm::zip_equal(call->arguments(), arguments))
    if (program.context.hasSameType(argument->getType(), program.context.getSizeType()))
      bytes = arithmetic(BO_Mul, bytes, value.number.value_or(symbols.add()), /*isUnsigned=*/true);
  return bytes;
}

/// As `frexp`, `scanf` and their kin do with a pointer to a number.
static bool touchesOneObject(const Effects &effects, const CallExpr *call, QualType pointee) {
  const StringRef name = calleeName(call);
  return !pointee.isNull() && pointee->isScalarType() && !pointee->isAnyCharacterType() &&
         !name.contains("wcs") && !name.contains("wmem") &&
         (effects.calls().kindOf(call) == Calls::Kind::Library ||
          llvm::is_contained({"sincos", "sincosf", "sincosl", "lgamma_r", "rand_r"}, name)) &&
         !name.starts_with("xmp");
}

/// A function that is not followed may go anywhere in the array, unless it is known how far it
/// goes. `call` is null for assembly.
void Interpreter::passToUnknown(const CallExpr *call, const Expr *argument, Value pointer,
                                ArrayRef<Value> arguments) {
  const QualType pointee = argument->getType()->getPointeeType();
  const bool writes = pointee.isNull() || !pointee.isConstQualified();
  if (pointer.places.empty() && !pointer.pointsAtOwnVariable && !isOffRecord)
    footprint.others.push_back(
        {argument, /*isArgument=*/true, /*reads=*/true, writes, pointer.origin});
  const std::optional<Affine> bytes = call ? bytesGiven(call, arguments) : std::nullopt;
  const llvm::SaveAndRestore unchanged(state.facts);
  for (Place &place : pointer.places) {
    const GlobalArray &array = *place.name->array;
    const int64_t size = place.isInsideElement ? place.entrySize : sizeOf(program, array.element);
    if (!bytes && call && touchesOneObject(effects, call, pointee))
      continue;
    if (!bytes || place.indices.empty() || size == 0 || size > greatestCoefficient) {
      loseTrack(place);
      place.isPassedOut = !bytes;
      continue;
    }
    while (place.indices.size() < array.rank())
      place.indices.push_back(array.isDistributed(place.indices.size()) ? symbols.add() : Affine());
    if (bytes->isConstant() && bytes->constant <= size)
      continue;
    const Affine element = symbols.add();
    llvm::append_range(state.facts, Facts{element, *bytes - element * size - 1});
    advance(place, element);
  }
  record(argument, {Object::Kind::Element, {}, pointer.places}, /*reads=*/true, writes);
}

Bindings Interpreter::visibleIntegers() const {
  Bindings visible;
  for (const auto &[variable, value] : state.variables) {
    const auto hides = [&, variable = variable](const auto &other) {
      return other.first != variable && other.first->getName() == variable->getName();
    };
    if (value.number && !value.isUnset && llvm::none_of(state.variables, hides))
      visible.emplace_back(variable, *value.number);
  }
  llvm::sort(visible,
             [](const auto &a, const auto &b) { return a.first->getName() < b.first->getName(); });
  return visible;
}

} // namespace penumbra
