#include "translator/safety/CertainReads.h"

#include "translator/analysis/Dependences.h"
#include "translator/analysis/Stencils.h"
#include "translator/check/ElementTypes.h"
#include "translator/check/FunctionBodies.h"
#include "translator/check/LoopShape.h"

#include "llvm/ADT/Sequence.h"

namespace penumbra {
namespace {

using namespace clang;

std::optional<std::string> numberOf(int64_t value) {
  return llvm::isInt<32>(value) ? std::optional(std::to_string(value)) : std::nullopt;
}

/// One number within an element.
struct Part {
  QualType type;
  int64_t offset;
};

/// The numbers that an access reads. None for a struct, whose padding may differ, or for a member
/// whose place is not known.
std::vector<Part> partsOf(const Program &program, const ArrayAccess &access) {
  const ASTContext &context = program.context;
  const QualType type = access.at->getType();
  int64_t offset = 0;
  if (access.use->subscripts.size() == access.use->array->rank() && !access.isThroughPointer) {
    const ElementAccess element = accessOf(program, access.use->subscripts.back());
    if (element.lvalue->IgnoreParens() != access.at->IgnoreParens() ||
        element.lvalue->refersToBitField() ||
        context.getTypeSizeInChars(type).getQuantity() != element.size)
      return {};
    offset = element.offset;
  } else if (!context.hasSameUnqualifiedType(type, access.array().element)) {
    return {};
  }
  const auto *complex = type->getAs<ComplexType>();
  if (!complex)
    return type->isRealType() ? std::vector<Part>{{type, offset}} : std::vector<Part>();
  const QualType half = complex->getElementType();
  const Part real{half, offset};
  const Part imaginary{half, offset + context.getTypeSizeInChars(half).getQuantity()};
  const Stmt *user = program.index.user(access.at);
  if (const auto *called = dyn_cast_or_null<CallExpr>(user)) {
    if (calleeName(called).starts_with("creal"))
      return {real};
    if (calleeName(called).starts_with("cimag"))
      return {imaginary};
  }
  // A conversion or `__real__` may drop one half.
  const auto *binary = dyn_cast_or_null<BinaryOperator>(user);
  return binary && binary->getType()->isAnyComplexType() ? std::vector{real, imaginary}
                                                         : std::vector<Part>();
}

/// Such a callee may fill a shadow that it is given, as one that receives messages does.
bool isUnknown(const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  return !callee || !(callee->getBuiltinID() != 0 || callee->isNoReturn() ||
                      (callee->isDefined(callee) && callee->hasSkippedBody()));
}

/// Any other function may ignore its argument, as an upwind flux or `fmax` does.
bool keepsArgument(const CallExpr *call) {
  const StringRef name = calleeName(call);
  return name.starts_with("creal") || name.starts_with("cimag") || name.starts_with("fabs");
}

/// Whether the jump stands in `body`, or is a whole branch's end in an `if` that does. The rest of
/// `body` then runs just where the other branch's facts hold.
bool endsOneBranch(const Program &program, const Stmt *jump, const Stmt *body) {
  const Stmt *outer = program.index.parent(jump);
  if (outer != body && isa<CompoundStmt>(outer))
    outer = program.index.parent(outer);
  return outer == body || (isa<IfStmt>(outer) && program.index.parent(outer) == body);
}

/// As in `v[i] += x`, which keeps what was there.
bool isCompound(const Program &program, const Expr *target) {
  return isa_and_nonnull<CompoundAssignOperator>(program.index.user(target));
}

/// Whether they stand in the two branches of one `if`.
bool areAlternatives(const Program &program, const Stmt *first, const Stmt *later) {
  if (program.index.function(first) != program.index.function(later))
    return false;
  const auto *choice = dyn_cast<IfStmt>(commonAncestor(program, first, later));
  return choice && program.begin(first) >= program.begin(choice->getThen());
}

} // namespace

CertainReads::CertainReads(Emitter &emitter, const Footprint &footprint)
    : emitter(emitter), program(emitter.program), footprint(footprint),
      construct(*footprint.construct), hasExactFacts(hasOnlySimpleBranches(construct.body, 0)) {
  const auto mayFillShadow = [](const CallExpr *called) {
    return isUnknown(called) && llvm::any_of(called->arguments(), [](const Expr *argument) {
             return !argument->getType()->isArithmeticType();
           });
  };
  isRegular = !footprint.directive && !footprint.irregularity &&
              llvm::none_of(footprint.calls, mayFillShadow);
  const auto *loop = construct.as<frontend::Loop>();
  if (!loop)
    return;
  const Nest &nest = program.nests.at(construct.at());
  isRegular &= !loop->reshape;
  for (const auto &[axis, subscript] : llvm::zip_equal(nest.axes, loop->on.subscripts->items))
    isRegular &=
        axis.role == Nest::Role::Unrestricted ||
        (axis.role != Nest::Role::Varies && subscript.kind == frontend::Subscript::Kind::Index);
  for (const auto &[counted, counter] : footprint.counters)
    if (const std::optional<LoopShape> shape = shapeIn(program, nest, counted);
        shape && !shape->endsByWrapping && !(shape->mustMeetBound && shape->countsDown) &&
        constantStep(program, *shape))
      regularCounters.insert(counter);
}

/// An access's facts are all that decide whether it happens, unless paths have joined of which one
/// had lost a part by a jump.
bool CertainReads::hasOnlySimpleBranches(const Stmt *root, int depth) const {
  constexpr int deepestCall = 6;
  return depth <= deepestCall && llvm::all_of(program.index.below(root), [&](const Stmt *node) {
           if (const auto *called = dyn_cast<CallExpr>(node)) {
             const FunctionDecl *callee = emitter.effects.definitionOf(called);
             return !callee || hasOnlySimpleBranches(callee->getBody(), depth + 1);
           }
           if (isa<ReturnStmt>(node))
             return depth > 0 && endsOneBranch(program, node, root);
           if (const auto *loop =
                   isa<ContinueStmt>(node) ? program.index.enclosing<ForStmt>(node) : nullptr)
             return endsOneBranch(program, node, loop->getBody());
           return !isa<BreakStmt, ContinueStmt, GotoStmt, SwitchStmt, WhileStmt, DoStmt,
                       BinaryConditionalOperator>(node);
         });
}

bool CertainReads::variableReachesResult(const VarDecl *variable, const Stmt *at,
                                         Path &path) const {
  if (!variable->getType()->isScalarType() || !path.variables.insert(variable).second)
    return false;
  if (const auto *loop = construct.as<frontend::Loop>())
    for (const frontend::Reduced &item : loop->reductions)
      if (variableOf(construct.selection(item.variable).base) == variable)
        return construct.selection(item.variable).element->isFloatingType();
  const Stmt *scope = construct.tokens.contains(program.begin(at))
                          ? construct.body
                          : program.index.function(at)->getBody();
  // The next mention that assigns to the variable alone ends the value's life.
  for (const Stmt *node : program.index.below(scope)) {
    const auto *name = dyn_cast<DeclRefExpr>(node);
    if (!name || variableOf(name) != variable || program.begin(name) <= program.begin(at) ||
        areAlternatives(program, at, name))
      continue;
    const ElementAccess access = accessOf(program, name);
    if (access.writes && !access.reads && access.lvalue == name &&
        !program.index.any<DeclRefExpr>(program.index.user(name), [&](const DeclRefExpr *other) {
          return other != name && variableOf(other) == variable;
        }))
      return false;
    if (access.reads && isSureToFollow(program, at, name) && reachesResult(access.lvalue, path))
      return true;
  }
  return false;
}

bool CertainReads::isResult(const Expr *target, Path &path) const {
  const TokenIndex first = program.begin(target);
  for (const ArrayAccess &write : footprint.accesses)
    if (write.writes && write.at->IgnoreParens() == target->IgnoreParens())
      return llvm::none_of(footprint.accesses, [&](const ArrayAccess &later) {
        return &later > &write && later.at != write.at && later.writes &&
               !isCompound(program, later.at) && &later.array() == &write.array() &&
               !areAlternatives(program, write.at, later.at) && mayDepend(footprint, write, later);
      });
  for (const Stmt *node : program.index.below(target))
    if (const auto *name = dyn_cast<DeclRefExpr>(node); name && program.begin(name) == first)
      return variableOf(name) && variableReachesResult(variableOf(name), target, path);
  return false;
}

/// A weight may be zero just where a shadow is left unfilled, as downwind or at the corners. One
/// that is the same throughout the nest is tested in the run.
bool CertainReads::isKnownWeight(const Expr *factor, Path &path) const {
  if (Expr::EvalResult value;
      factor->EvaluateAsRValue(value, program.context) && !value.HasSideEffects)
    return value.Val.isInt() ? !value.Val.getInt().isZero()
                             : !value.Val.isFloat() || !value.Val.getFloat().isZero();
  const auto mayTrap = [](const BinaryOperator *op) {
    return op->getOpcode() == BO_Rem ||
           (op->getOpcode() == BO_Div && op->getType()->isIntegerType());
  };
  if (!factor->getType()->isRealType() || !construct.tokens.contains(program.begin(factor)) ||
      !emitter.effects.isInvariant(factor, construct.body) ||
      program.index.contains<CallExpr, UnaryExprOrTypeTraitExpr>(factor) ||
      program.index.any<BinaryOperator>(factor, mayTrap))
    return false;
  path.weights.push_back(factor);
  return true;
}

/// Whether the value goes into a global array or a floating-point reduction.
bool CertainReads::reachesResult(const Expr *value, Path &path) const {
  const Stmt *user = program.index.parent(value);
  if (const auto *binary = dyn_cast<BinaryOperator>(user)) {
    const BinaryOperatorKind kind = binary->getOpcode();
    if (llvm::is_contained({BO_Assign, BO_AddAssign, BO_SubAssign}, kind))
      return binary->getRHS() == value && isResult(binary->getLHS(), path);
    const Expr *other = binary->getLHS() == value ? binary->getRHS() : binary->getLHS();
    const bool isWeighted = kind == BO_Mul || (kind == BO_Div && binary->getRHS() == value);
    if (isWeighted ? !isKnownWeight(other, path) : !binary->isAdditiveOp() && kind != BO_Div)
      return false;
  }
  if (const auto *declarations = dyn_cast<DeclStmt>(user))
    return llvm::any_of(declarations->decls(), [&](const Decl *declaration) {
      const auto *variable = dyn_cast<VarDecl>(declaration);
      return variable && variable->getInit() == value &&
             variableReachesResult(variable, value, path);
    });
  if (isa<ReturnStmt>(user))
    return program.index.any<CallExpr>(construct.body, [&](const CallExpr *called) {
      return emitter.effects.definitionOf(called) == program.index.function(user) &&
             reachesResult(called, path);
    });
  const auto *choice = dyn_cast<ConditionalOperator>(user);
  const auto *unary = dyn_cast<UnaryOperator>(user);
  const auto *called = dyn_cast<CallExpr>(user);
  if (!isa<Expr>(user) || isa<InitListExpr, ArraySubscriptExpr>(user) ||
      (called && !keepsArgument(called)) || (choice && choice->getCond() == value) ||
      (unary && unary->getOpcode() == UO_LNot))
    return false;
  return reachesResult(cast<Expr>(user), path);
}

/// A pointer that may have several values gives a run of accesses, of which only one happens.
bool CertainReads::hasOneTarget(const ArrayAccess &access) const {
  const auto isTwin = [&](const ArrayAccess &other) { return other.at == access.at; };
  return !access.isThroughPointer || llvm::count_if(footprint.accesses, isTwin) == 1;
}

bool CertainReads::mayBeWrittenHere(const ArrayAccess &read) const {
  return llvm::any_of(footprint.accesses, [&](const ArrayAccess &other) {
    return other.writes && &other.array() == &read.array() &&
           program.spell(other.name->name) == program.spell(read.name->name) &&
           mayDepend(footprint, read, other);
  });
}

CertainReads::Entry CertainReads::listOf(const std::vector<Entry> &items) {
  if (llvm::is_contained(items, std::nullopt))
    return std::nullopt;
  const auto [known, isNew] = lists.try_emplace(items, std::to_string(table.size()));
  if (isNew) {
    table.push_back(std::to_string(items.size()));
    for (const Entry &item : items)
      table.push_back(item.value_or(""));
  }
  return known->second;
}

CertainReads::Entry CertainReads::valueOf(const std::string &text) {
  if (!llvm::is_contained(values, text))
    values.push_back(text);
  return listOf({"XMPRT_SYMBOL_VALUE", numberOf(llvm::find(values, text) - values.begin())});
}

/// A case with no facts is one of several that a table or a loop may give.
CertainReads::Entry CertainReads::choiceOf(const Symbol &symbol) {
  std::vector<Entry> items = {"XMPRT_SYMBOL_CHOICE"};
  for (auto [value, facts] : symbol.cases) {
    if (symbol.limit)
      facts = {value, -value + *symbol.limit};
    else if (facts.empty() || !hasExactFacts)
      return std::nullopt;
    if (const Entry form = formOf(value), condition = listOf(formsOf(facts)); form && condition)
      llvm::append_values(items, form, condition);
  }
  return items.size() > 1 ? listOf(items) : std::nullopt;
}

CertainReads::Entry CertainReads::symbolOf(SymbolId id) {
  if (const auto known = symbols.find(id); known != symbols.end())
    return known->second;
  const Symbol &symbol = footprint.symbols[id];
  Entry entry;
  if (symbol.kind == Symbol::Kind::Counter) {
    if (!construct.as<frontend::Loop>() || regularCounters.contains(id))
      entry = listOf({"XMPRT_SYMBOL_COUNTER", numberOf(id)});
  } else if (symbol.kind == Symbol::Kind::Invariant) {
    // Its C must not trap on a node where the nest is empty.
    if (!symbol.text.empty() && symbol.text.find('[') == std::string::npos)
      entry = valueOf(footprint.symbols.spell(Affine::of(id)));
  } else if (symbol.remainder) {
    entry = listOf({"XMPRT_SYMBOL_REMAINDER", formOf(symbol.remainder->dividend),
                    formOf(symbol.remainder->modulus)});
  } else {
    entry = choiceOf(symbol);
  }
  return symbols[id] = entry;
}

CertainReads::Entry CertainReads::formOf(const Affine &form, const std::vector<Entry> &moreTerms) {
  std::vector<Entry> items = {numberOf(form.constant)};
  for (const auto &[symbol, factor] : form.terms)
    llvm::append_values(items, symbolOf(symbol), numberOf(factor));
  llvm::append_range(items, moreTerms);
  return form.isSafeFromOverflow() ? listOf(items) : std::nullopt;
}

// A bare guard adds nothing to exact facts. An untold condition has no entry, nor then has its
// list.
std::vector<CertainReads::Entry> CertainReads::formsOf(const Facts &facts) {
  std::vector<Entry> forms;
  for (const Affine &fact : facts)
    if (fact != Affine::of(Symbols::guard))
      forms.push_back(formOf(fact));
  return forms;
}

CertainReads::Entry CertainReads::factsOf(const ArrayAccess &access) {
  std::vector<Entry> forms = formsOf(access.facts);
  Path path;
  reachesResult(access.at, path);
  for (const Expr *weight : path.weights)
    forms.push_back(formOf(
        Affine{-1},
        {valueOf(formatted("(__builtin_fabsl((long double)({0})) > 0)", program.spell(weight))),
         "1"}));
  for (const auto &[place, ownerIndex] : access.ownerIndices) {
    const auto &[space, axis] = place;
    if (space->dimensions[axis].isCyclic())
      return std::nullopt;
    const std::string own = formatted("{0}->axes[{1}].own_", emitter.descriptor(*space), axis);
    forms.push_back(formOf(ownerIndex.index, {valueOf(own + "first"), "-1"}));
    forms.push_back(formOf(-ownerIndex.index - 1, {valueOf(own + "end"), "1"}));
  }
  // The footprint may not know who computes an `array` statement.
  const bool hasAllOwners = construct.as<frontend::Loop>() ||
                            access.ownerIndices.size() == access.array().with->dimensions.size();
  return hasAllOwners ? listOf(forms) : std::nullopt;
}

CertainReads::Entry CertainReads::indicesOf(const ArrayAccess &access) {
  std::vector<Entry> forms;
  for (const Affine &index : access.indices)
    forms.push_back(formOf(index));
  return listOf(forms);
}

bool CertainReads::isCertain(const ArrayAccess &access) {
  Path path;
  return isRegular && access.reads && !access.writes && !access.isPassedOut &&
         (hasExactFacts ||
          (!access.isInCallee && !isConditional(program, access.at, construct.body))) &&
         !partsOf(program, access).empty() && hasOneTarget(access) &&
         reachesResult(access.at, path) && factsOf(access) && indicesOf(access) &&
         !mayBeWrittenHere(access);
}

void CertainReads::add(size_t array, const ArrayAccess &access) {
  std::map<SymbolId, Entry> counters;
  for (const Affine &fact : access.facts)
    for (const auto &[symbol, factor] : fact.terms)
      if (footprint.symbols[symbol].kind == Symbol::Kind::Counter)
        counters[symbol] = symbolOf(symbol);
  const auto outermostFirst = llvm::make_second_range(counters);
  for (const auto &[type, offset] : partsOf(program, access)) {
    const Entry read =
        listOf({std::to_string(array), runtimeTypeName(program.context, type), numberOf(offset),
                numberOf(program.context.getTypeSizeInChars(type).getQuantity()),
                listOf({outermostFirst.begin(), outermostFirst.end()}), factsOf(access),
                indicesOf(access)});
    if (read && !llvm::is_contained(reads, read))
      reads.push_back(read);
  }
}

std::string CertainReads::verification(const std::string &site) {
  const Entry listOfReads = listOf(reads);
  table[0] = listOfReads.value_or("");
  table[1] = std::to_string(values.size());
  const std::string name = emitter.name("xmp_reads");
  return "{\nstatic const int " + name + "[] = {" + commaSeparated(table) + "};\n" +
         call("xmprt_verify_shadows", {site, name, arrayLiteral("xmprt_index", values)}) + "; }\n";
}

} // namespace penumbra
