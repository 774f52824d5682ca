#include "translator/safety/CertainReads.h"

#include "translator/analysis/Stencils.h"
#include "translator/check/FunctionBodies.h"
#include "translator/check/LoopShape.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

namespace penumbra {
namespace {

using namespace clang;

std::string fold(StringRef function, const Strings &values) {
  std::string folded = values.front();
  for (const std::string &value : llvm::drop_begin(values))
    folded = call(function, {folded, value});
  return folded;
}

/// Whether the callee may fill a shadow behind the nest's back, as one that receives messages does.
bool isUnknown(const CallExpr *call) {
  const FunctionDecl *callee = call->getDirectCallee();
  return !callee || !(callee->getBuiltinID() != 0 || callee->isNoReturn() ||
                      (callee->isDefined(callee) && callee->hasSkippedBody()));
}

/// Whether the result may not depend on an argument, as that of an upwind flux does not.
bool mayIgnoreArgument(const Program &program, const CallExpr *call) {
  const TokenRange body = bodyTokens(program, call->getDirectCallee());
  return llvm::any_of(llvm::seq(body.begin, body.end), [&](TokenIndex token) {
    return program.tokens[token].isOneOf(tok::kw_if, tok::question, tok::kw_switch, tok::kw_for,
                                         tok::kw_while, tok::kw_void, tok::less, tok::greater,
                                         tok::lessequal, tok::greaterequal);
  });
}

/// Whether the jump stands in `body`, or is a whole branch's end in an `if` that does. The rest of
/// `body` then runs just where the other branch's facts hold.
bool endsOneBranch(const Program &program, const Stmt *jump, const Stmt *body) {
  const Stmt *outer = program.index.parent(jump);
  if (outer != body && isa<CompoundStmt>(outer))
    outer = program.index.parent(outer);
  return outer == body || (isa<IfStmt>(outer) && program.index.parent(outer) == body);
}

/// The innermost statement that holds both.
const Stmt *commonAncestor(const Program &program, const Stmt *first, const Stmt *later) {
  while (program.begin(later) > program.begin(first))
    later = program.index.parent(later);
  return later;
}

/// Whether control that passes `first` is sure to come to `later`.
bool isSureToFollow(const Program &program, const Stmt *first, const Stmt *later) {
  const Stmt *block = commonAncestor(program, first, later), *statement = later;
  if (!isa<CompoundStmt>(block))
    return isa<DeclStmt>(block) && !isConditional(program, later, block);
  while (program.index.parent(statement) != block)
    statement = program.index.parent(statement);
  const bool isReturned = isa<ReturnStmt>(statement);
  return !isConditional(program, later,
                        isReturned ? cast<ReturnStmt>(statement)->getRetValue() : statement) &&
         llvm::none_of(program.index.jumpsBelow(block), [&](const Stmt *jump) {
           return program.begin(first) < program.begin(jump) &&
                  program.begin(jump) < program.begin(statement);
         });
}

/// Whether they stand in the two branches of one `if`.
bool areAlternatives(const Program &program, const Stmt *first, const Stmt *later) {
  const auto *choice = dyn_cast<IfStmt>(commonAncestor(program, first, later));
  return choice && program.begin(first) >= program.begin(choice->getThen());
}

} // namespace

CertainReads::CertainReads(Emitter &emitter, const Footprint &footprint)
    : emitter(emitter), program(emitter.program), footprint(footprint), symbols(footprint.symbols),
      construct(*footprint.construct), hasExactFacts(hasOnlySimpleBranches(construct.body, 0)) {
  isRegular =
      !footprint.directive && !footprint.irregularity && llvm::none_of(footprint.calls, isUnknown);
  const frontend::Loop &loop = *construct.as<frontend::Loop>();
  const Nest &nest = program.nests.at(construct.at());
  isRegular &= !loop.reshape;
  for (const auto &[axis, subscript] : llvm::zip_equal(nest.axes, loop.on.subscripts->items))
    isRegular &=
        axis.role == Nest::Role::Unrestricted ||
        (axis.role != Nest::Role::Varies && subscript.kind == frontend::Subscript::Kind::Index);
  for (const auto &[counted, counter] : footprint.counters)
    if (const std::optional<LoopShape> shape = shapeIn(program, nest, counted);
        shape && !shape->endsByWrapping && !(shape->mustMeetBound && shape->countsDown) &&
        std::abs(constantStep(program, *shape).value_or(0)) == 1)
      unitCounters.insert(counter);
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
           return !isa<BreakStmt, ContinueStmt, GotoStmt, SwitchStmt, WhileStmt, DoStmt>(node);
         });
}

bool CertainReads::variableReachesResult(const VarDecl *variable, const Stmt *at,
                                         llvm::DenseSet<const VarDecl *> &seen) const {
  if (!seen.insert(variable).second)
    return false;
  for (const frontend::Reduced &item : construct.as<frontend::Loop>()->reductions)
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
    if (access.reads && isSureToFollow(program, at, name) && reachesResult(access.lvalue, seen))
      return true;
  }
  return false;
}

bool CertainReads::isResult(const Expr *target, llvm::DenseSet<const VarDecl *> &seen) const {
  const TokenIndex first = program.begin(target);
  if (const auto uses = usesIn(program, program.rangeOf(target));
      !uses.empty() && program.begin((*uses.begin()).name) == first)
    return true;
  for (const Stmt *node : program.index.below(target))
    if (const auto *name = dyn_cast<DeclRefExpr>(node); name && program.begin(name) == first)
      return variableOf(name) && variableReachesResult(variableOf(name), target, seen);
  return false;
}

/// Whether the value goes into a global array or a floating-point reduction.
bool CertainReads::reachesResult(const Expr *value, llvm::DenseSet<const VarDecl *> &seen) const {
  const Stmt *user = program.index.parent(value);
  if (const auto *binary = dyn_cast<BinaryOperator>(user)) {
    if (binary->isAssignmentOp())
      return binary->getRHS() == value && isResult(binary->getLHS(), seen);
    // A table of weights may have zeros just where a shadow is left unfilled, as at the corners.
    const Expr *other = binary->getLHS() == value ? binary->getRHS() : binary->getLHS();
    const auto isEntryOfTable = [&](const ArraySubscriptExpr *entry) {
      return usesIn(program, program.rangeOf(entry)).empty();
    };
    if (binary->getOpcode() == BO_Mul &&
        (program.constant(other) == 0 ||
         program.index.any<ArraySubscriptExpr>(other, isEntryOfTable)))
      return false;
    if (binary->isComparisonOp() || binary->isLogicalOp() || binary->isCommaOp())
      return false;
  }
  if (const auto *declarations = dyn_cast<DeclStmt>(user))
    return llvm::any_of(declarations->decls(), [&](const Decl *declaration) {
      const auto *variable = dyn_cast<VarDecl>(declaration);
      return variable && variable->getInit() == value &&
             variableReachesResult(variable, value, seen);
    });
  if (isa<ReturnStmt>(user))
    return program.index.any<CallExpr>(construct.body, [&](const CallExpr *called) {
      return emitter.effects.definitionOf(called) == program.index.function(user) &&
             reachesResult(called, seen);
    });
  const auto *choice = dyn_cast<ConditionalOperator>(user);
  const auto *unary = dyn_cast<UnaryOperator>(user);
  const auto *called = dyn_cast<CallExpr>(user);
  if (!isa<Expr>(user) || (called && mayIgnoreArgument(program, called)) ||
      (choice && choice->getCond() == value) || (unary && unary->getOpcode() == UO_LNot))
    return false;
  return reachesResult(cast<Expr>(user), seen);
}

/// Whether it has C that cannot trap on a node where the nest is empty.
bool CertainReads::isSpellable(const Affine &form) const {
  return symbols.isInvariant(form) && llvm::all_of(form.terms, [&](const Affine::Term &term) {
           const std::string &text = symbols[term.first].text;
           return !text.empty() && text.find_first_of("/%[") == std::string::npos;
         });
}

/// Adds `form >= least`, if that bounds one counter or none. `least` is C, or empty for 0.
bool CertainReads::addFact(const Affine &form, const std::string &least, Domain &domain) const {
  const auto addOnce = [](Strings &list, const std::string &text) {
    if (!llvm::is_contained(list, text))
      list.push_back(text);
  };
  if (isSpellable(form)) {
    addOnce(domain.conditions, symbols.spell(form) + " >= " + (least.empty() ? "0" : least));
    return true;
  }
  for (const auto &[counter, factor] : form.terms)
    if (const Affine rest = form.substituted(counter, {});
        unitCounters.contains(counter) && std::abs(factor) == 1 && isSpellable(rest)) {
      Bounds &bounds = domain.counters[counter];
      addOnce(factor > 0 ? bounds.lower : bounds.upper,
              symbols.spell(rest * -factor) +
                  (least.empty() ? "" : (factor > 0 ? " + " : " - ") + least));
      return true;
    }
  return false;
}

std::optional<CertainReads::Domain> CertainReads::domainOf(const ArrayAccess &access) const {
  Domain domain;
  // Both branches of an earlier choice on data leave a guard behind.
  bool isAlwaysMade = !access.isInCallee && !isConditional(program, access.at, construct.body);
  for (const auto *loop = program.index.enclosing<ForStmt>(access.at);
       loop && construct.tokens.contains(program.begin(loop));
       loop = program.index.enclosing<ForStmt>(loop))
    isAlwaysMade &= footprint.counters.contains(loop);
  for (const Affine &fact : access.facts)
    if (!(isAlwaysMade && fact == Affine::of(Symbols::guard)) && !addFact(fact, "", domain))
      return std::nullopt;
  for (const auto &[place, ownerIndex] : access.ownerIndices) {
    const auto &[space, axis] = place;
    const std::string own = formatted("{0}->axes[{1}].own_", emitter.descriptor(*space), axis);
    if (space->dimensions[axis].isCyclic() || !addFact(ownerIndex.index, own + "first", domain) ||
        !addFact(-ownerIndex.index - 1, "-" + own + "end", domain))
      return std::nullopt;
  }
  return domain;
}

std::optional<CertainRead> CertainReads::describe(const ArrayAccess &access) const {
  llvm::DenseSet<const VarDecl *> seen;
  if (!isRegular || !access.reads || access.writes || access.isThroughPointer ||
      (!hasExactFacts &&
       (access.isInCallee || isConditional(program, access.at, construct.body))) ||
      !reachesResult(access.at, seen))
    return std::nullopt;
  std::optional<Domain> domain = domainOf(access);
  if (!domain)
    return std::nullopt;

  std::map<SymbolId, Span> unused;
  for (const auto &[counter, bounds] : domain->counters) {
    if (bounds.lower.empty() || bounds.upper.empty())
      return std::nullopt;
    unused[counter] = {fold("xmprt_max", bounds.lower), fold("xmprt_min", bounds.upper)};
  }
  CertainRead read;
  for (const Affine &index : access.indices) {
    Affine rest = index - index.constant;
    Span span;
    // A counter in two subscripts would make a diagonal, not a box.
    for (const auto &[symbol, factor] : index.terms)
      if (const auto counter =
              std::abs(factor) == 1 ? unused.extract(symbol) : decltype(unused)::node_type()) {
        const auto &[first, last] = counter.mapped();
        span.first += factor > 0 ? " + " + first : " - (" + last + ")";
        span.second += factor > 0 ? " + " + last : " - (" + first + ")";
        rest = rest.substituted(symbol, {});
        // Two empty spans could add up to one that is not.
        if (llvm::count_if(index.terms, [&](const Affine::Term &term) {
              return domain->counters.count(term.first) != 0;
            }) > 1)
          domain->conditions.push_back(first + " <= " + last);
      }
    if (!isSpellable(rest) || !llvm::isInt<32>(index.constant))
      return std::nullopt;
    const std::string start = symbols.spell(rest);
    read.indices.push_back({{start + span.first, start + span.second}, index.constant});
  }
  for (const auto &[counter, span] : unused)
    domain->conditions.push_back(span.first + " <= " + span.second);
  read.condition = domain->conditions.empty() ? "1" : llvm::join(domain->conditions, " && ");
  return read;
}

} // namespace penumbra
