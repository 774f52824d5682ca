#include "translator/lower/Sums.h"

#include "translator/analysis/Pointers.h"
#include "translator/check/LoopExits.h"
#include "translator/check/LoopShape.h"
#include "translator/check/OpenMP.h"
#include "translator/check/Updates.h"

namespace penumbra {
namespace {

using namespace clang;

/// What both kinds know of the nest.
class NestSums : public ReproducibleSums {
public:
  NestSums(Emitter &emitter, const Nest &nest, std::vector<frontend::Reduced> items,
           std::string group)
      : emitter(emitter), program(emitter.program), nest(nest), construct(*nest.construct),
        items(std::move(items)), group(std::move(group)) {}

protected:
  /// Comes first in lowerTerms: the operands' own accesses are lowered by then.
  void describeVariables() {
    if (construct.as<frontend::Loop>()->acc || program.isDeviceCode(construct.marker))
      reject(construct.at(), "-fxmp-sums={0} is not implemented on a device",
             emitter.request.sums == Sums::Exact ? "exact" : "serial");
    emitter.include("xmprt/sums.h");
    variables.emplace(emitter, construct, items, /*mayCopy=*/true);
  }

  std::vector<OpenMPPragma> openMPPragmas() const {
    const TokenIndex first =
        std::min(construct.at(), startOfLoopPragmas(program, cast<ForStmt>(construct.body)));
    std::vector<OpenMPPragma> pragmas;
    for (const auto &[token, pragma] : program.tokens.pragmas)
      if (TokenRange{first, construct.tokens.end}.contains(token))
        if (std::optional<OpenMPPragma> openMP = OpenMPPragma::read(program, pragma))
          pragmas.push_back(*std::move(openMP));
    return pragmas;
  }

  Emitter &emitter;
  const Program &program;
  const Nest &nest;
  const Construct &construct;
  std::vector<frontend::Reduced> items;
  std::string group;
  std::optional<ReducedVariables> variables;
};

class ExactSums final : public NestSums {
public:
  using NestSums::NestSums;

  void lowerTerms() override {
    describeVariables();
    for (const frontend::Reduced &item : items) {
      const Selection &value = construct.selection(item.variable);
      // Several sections of one array share its sums.
      const auto earlier = llvm::find_if(accumulators, [&](const Accumulator &other) {
        return placeOf(other.value->base).overlaps(placeOf(value.base));
      });
      if (earlier != accumulators.end()) {
        addresses.push_back(earlier->name);
        continue;
      }
      const Accumulator &sum = accumulators.emplace_back(
          Accumulator{&value, emitter.uniqueName(item.variable.name.name.text + "_exact")});
      addresses.push_back(sum.name);
      if (!fitsDouble(value.element))
        reject(construct.parsed->token(item.variable.span),
               "-fxmp-sums=exact is not implemented for '{0}'", program.spell(value.element));
      const std::vector<const Expr *> updates = findUpdates(sum);
      for (const Expr *update : updates)
        lowerUpdate(sum, update);
      for (const OpenMPPragma &pragma : openMPPragmas())
        if (llvm::any_of(updates, [&](const Expr *update) {
              return pragma.region(program).contains(program.begin(update));
            }))
          lowerPragma(sum, pragma);
    }
  }

  std::string before() const override {
    std::string code = variables->declarations();
    for (const Accumulator &sum : accumulators)
      code += sum.isArray()
                  ? "xmprt_exact_array " + sum.name + "[1] = {{0}};\n"
                  : formatted("xmprt_exact_sum {0}[{1}];\n", sum.name, sum.isComplex() ? 2 : 1);
    return code + callRuntime("xmprt_begin_exact_sums") + "\n";
  }

  std::string after() const override { return callRuntime("xmprt_end_exact_sums"); }

private:
  struct Accumulator {
    const Selection *value;
    std::string name;

    bool isArray() const { return value->rank > 0; }
    bool isComplex() const { return value->element->isAnyComplexType(); }
  };

  static QualType realPartOf(QualType type) {
    const auto *complex = type->getAs<ComplexType>();
    return complex ? complex->getElementType() : type;
  }

  static bool fitsDouble(QualType type) {
    return realPartOf(type)->isSpecificBuiltinType(BuiltinType::Float) ||
           realPartOf(type)->isSpecificBuiltinType(BuiltinType::Double);
  }

  std::string callRuntime(StringRef function) const {
    return variables->callWith(function, {group, arrayLiteral("void *const", addresses)});
  }

  [[noreturn]] void rejectUnseen(const Accumulator &sum, TokenIndex at, StringRef reason) const {
    reject(at, "-fxmp-sums=exact cannot see the terms of '{0}': {1}",
           program.spell(sum.value->base), reason);
  }

  /// `s.m[i]` for its `s`.
  const Expr *lvalueAround(const Expr *name) const {
    const auto *outer = dyn_cast_or_null<Expr>(program.index.user(name));
    return outer && placeOf(outer).variable == placeOf(name).variable ? lvalueAround(outer) : name;
  }

  bool isUpdate(const Accumulator &sum, const Expr *store) const {
    const Expr *target = storeTarget(store);
    return placeOf(target).overlaps(placeOf(sum.value->base)) &&
           program.context.hasSameUnqualifiedType(target->getType(), sum.value->element) &&
           (sum.isArray() ||
            program.spell(target->IgnoreParens()) == program.spell(sum.value->base)) &&
           (isa<UnaryOperator>(store) ? isValueDiscarded(program, store)
                                      : termsOf(program, store).has_value());
  }

  bool isTargetOf(const Expr *update, const Expr *name) const {
    const TokenIndex at = program.begin(name);
    return program.rangeOf(update).contains(at) &&
           program.spell(lvalueAround(name)) ==
               program.spell(storeTarget(update)->IgnoreParens()) &&
           llvm::none_of(termsOf(program, update).value_or(std::vector<SumTerm>()),
                         [&](SumTerm term) { return program.rangeOf(term.value).contains(at); });
  }

  /// The stores that add to the variable. Nothing else in the nest may touch it.
  std::vector<const Expr *> findUpdates(const Accumulator &sum) const {
    const Place place = placeOf(sum.value->base);
    std::vector<const Expr *> updates;
    for (const Stmt *node : program.index.below(construct.body)) {
      const auto *name = dyn_cast<DeclRefExpr>(node);
      if (program.assignments.contains(node) && placeOf(storeTarget(node)).overlaps(place))
        rejectUnseen(sum, program.begin(node), "this is an array assignment; write a loop");
      if (storeTarget(node) && isUpdate(sum, cast<Expr>(node)))
        updates.push_back(cast<Expr>(node));
      else if (name && placeOf(lvalueAround(name)).overlaps(place) &&
               llvm::none_of(updates, [&](const Expr *update) { return isTargetOf(update, name); }))
        rejectUnseen(sum, program.begin(name),
                     "the nest may only add to it, in statements such as 'sum += term;'");
    }
    if (sum.isArray() || place.member || !emitter.effects.isPrivate(place.variable))
      requireNoOtherStores(sum, updates);
    return updates;
  }

  void requireNoOtherStores(const Accumulator &sum, ArrayRef<const Expr *> updates) const {
    const Pointers &pointers = emitter.effects.pointers();
    const Expr *base = sum.value->base;
    const bool isBehindPointer = sum.isArray() && base->getType()->isPointerType();
    // Only an element can be asked about what a pointer leads to.
    const Expr *stored = isBehindPointer && !updates.empty() ? storeTarget(updates[0]) : base;
    for (const Stmt *node : program.index.below(construct.body)) {
      const Expr *target = storeTarget(node);
      if (isa<CallExpr>(node) && pointers.mayChange(stored, node))
        rejectUnseen(sum, program.begin(node), "this call may change it; add to a local variable");
      if (target && !llvm::is_contained(updates, node) && target->getType()->isFloatingType() &&
          rootPointer(target) && !globalArrayOf(program, target) &&
          !reducedItem(construct, placeOf(target)) && pointers.mayAlias(stored, target))
        rejectUnseen(sum, program.begin(node), "this store may change it; add to a local variable");
    }
    if (isBehindPointer && updates.empty())
      rejectUnseen(sum, construct.at(), "no statement of the nest adds to it");
  }

  /// The start of the call that adds one term, up to that term.
  std::string openAddition(const Accumulator &sum, const Expr *target, bool isSubtracted) const {
    std::string code = formatted("xmprt_exact_add{0}{1}({2}, ", sum.isComplex() ? "_complex" : "",
                                 sum.isArray() ? "_at" : "", sum.name);
    if (sum.isArray())
      code += formatted("&{0} - (const {1} *){2}, ", emitter.term(target),
                        emitter.typeName(sum.value->element.getUnqualifiedType(), ""),
                        emitter.term(sum.value->base));
    return code + (isSubtracted ? "-" : "") +
           (sum.isComplex() ? "(xmprt_complex)" : "(xmprt_double)");
  }

  /// The terms stay in their places, with whatever else is done to them.
  void lowerUpdate(const Accumulator &sum, const Expr *update) {
    const TokenRange whole = program.rangeOf(update);
    const Expr *target = storeTarget(update);
    if (const auto *step = dyn_cast<UnaryOperator>(update))
      return emitter.edits.replace(whole, openAddition(sum, target, step->isDecrementOp()) + "1)");

    std::vector<std::pair<TokenRange, std::string>> gaps;
    TokenIndex next = whole.begin;
    for (const auto [term, isSubtracted] :
         termsOf(program, update).value_or(std::vector<SumTerm>())) {
      const QualType type = term->getType()->isFloatingType() ? realPartOf(term->getType())
                                                              : realPartOf(sum.value->element);
      if (program.context.getFloatingTypeOrder(type, program.context.DoubleTy) > 0)
        reject(program.begin(term), "-fxmp-sums=exact is not implemented for a term of type '{0}'",
               program.spell(term->getType()));
      // C rounds an integer to the type in which it is added.
      const bool isConverted = !term->IgnoreImpCasts()->getType()->isFloatingType();
      gaps.emplace_back(TokenRange{next, program.begin(term)},
                        (gaps.empty() ? "(" : ")), ") + openAddition(sum, target, isSubtracted) +
                            (isConverted ? "(" + emitter.typeName(type, "") + ")(" : "("));
      next = program.rangeOf(term).end;
    }
    for (const auto &[range, text] : gaps)
      emitter.edits.replace(range, text);
    if (next < whole.end)
      emitter.edits.replace({next, whole.end}, ")))");
    else
      emitter.edits.append(whole.end - 1, ")))");
  }

  /// Each thread gets sums of its own, whatever the pragma says of the variable.
  void lowerPragma(const Accumulator &sum, const OpenMPPragma &pragma) {
    const StringRef name = placeOf(sum.value->base).variable->getName();
    const bool isParallel = pragma.has("parallel");
    Emitter::PragmaChange &change = emitter.pragmaChanges[&pragma.pragma];
    for (const OpenMPPragma::Clause &clause : pragma.clauses)
      if (llvm::is_contained({"task", "taskloop", "teams"}, clause.name) ||
          (clause.name == "loop" && !isParallel) ||
          (clause.name.ends_with("private") && llvm::is_contained(pragma.arguments(clause), name)))
        rejectUnseen(sum, pragma.pragma.tokens.begin,
                     formatted("OpenMP's '{0}' hides them", clause.name));
      else if (clause.name == "safelen" || clause.name == "simdlen")
        change.clauses[clause.begin] = "";

    change.isDropped = pragma.has("atomic");
    // A thread's terms go into its buffer one after another.
    if (pragma.has("simd") && !llvm::is_contained(change.added, "safelen(1)"))
      change.added.emplace_back("safelen(1)");
    if (isParallel && program.openMP)
      change.added.push_back("reduction(xmprt_exact : " + sum.name + ")");
  }

  std::deque<Accumulator> accumulators;
  Strings addresses; // for each item
};

class SerialSums final : public NestSums {
public:
  using NestSums::NestSums;

  void lowerTerms() override {
    describeVariables();
    hasRun = emitter.uniqueName("xmp_has_run");
    requireBlocksInOrder();
    requireTurnsAreReached();
    for (const OpenMPPragma &pragma : openMPPragmas())
      emitter.pragmaChanges[&pragma.pragma].isDropped = true;
  }

  void lowerLoop(const ForStmt *loop) override {
    std::string open = loop == construct.body ? hasRun + " = 1;\n" : "", close;
    for (const Level &level : nest.levels)
      if (level.shape.loop == loop && isSplit(nest, level)) {
        const Strings line = {group, std::to_string(*level.axis),
                              level.shape.countsDown ? "-1" : "1"};
        open += variables->callWith("xmprt_await_turn", line) + "\n";
        close = "\n" + variables->callWith("xmprt_pass_turn", line);
      }
    if (!open.empty())
      emitter.edits.wrap({startOfLoopPragmas(program, loop),
                          program.lastPrintedToken(program.statementRange(loop)) + 1},
                         "{ " + open, close + " }");
  }

  std::string before() const override {
    return variables->declarations() + "int " + hasRun + " = 0;\n";
  }

  std::string after() const override {
    return variables->callWith("xmprt_end_serial_sums", {group, hasRun});
  }

private:
  [[noreturn]] void rejectUnordered(TokenIndex at, StringRef reason) const {
    reject(at, "-fxmp-sums=serial cannot put the terms of '{0}' in order: {1}",
           program.spell(construct.selection(items.front().variable).base), reason);
  }

  void requireBlocksInOrder() const {
    if (!nest.on->isTemplate)
      rejectUnordered(construct.at(), "the loop is on a node array");
    if (construct.as<frontend::Loop>()->reshape)
      rejectUnordered(construct.at(), "the loop is expanded or a margin");
    for (const Level &level : nest.levels) {
      const TokenIndex at = program.begin(level.shape.loop);
      if (isSplit(nest, level) && !level.testedAxes.empty())
        rejectUnordered(at, "this loop's subscript is not of the form 'i + c'");
      if (isSplit(nest, level) && nest.on->dimensions[*level.axis].isCyclic())
        rejectUnordered(at, "this loop is cyclic");
    }
  }

  bool holdsSplitLoop(const Stmt *statement) const {
    return llvm::any_of(nest.levels, [&](const Level &level) {
      return isSplit(nest, level) && statement != level.shape.loop &&
             program.statementRange(statement).contains(program.begin(level.shape.loop));
    });
  }

  /// The loop that a `continue` belongs to.
  const Stmt *loopAround(const Stmt *node) const {
    const Stmt *parent = program.index.parent(node);
    return isa<ForStmt, WhileStmt, DoStmt>(parent) ? parent : loopAround(parent);
  }

  /// All the nodes that share a loop must arrive at its start and at its end.
  void requireTurnsAreReached() const {
    for (const Stmt *node : program.index.below(construct.body)) {
      const auto *exit = dyn_cast<BreakStmt>(node);
      if (program.constructAt(node))
        rejectUnordered(program.begin(node), "the nest holds another directive");
      if (isa<IfStmt, SwitchStmt, WhileStmt, DoStmt>(node) && holdsSplitLoop(node))
        rejectUnordered(program.begin(node), "a divided loop stands under this condition");
      if (isa<ReturnStmt, GotoStmt, IndirectGotoStmt>(node) ||
          (exit && holdsSplitLoop(targetOf(program, exit))) ||
          (isa<ContinueStmt>(node) && holdsSplitLoop(loopAround(node))))
        rejectUnordered(program.begin(node), "this jump may skip a node's turn");
    }
  }

  std::string hasRun;
};

} // namespace

std::unique_ptr<ReproducibleSums> makeReproducibleSums(Emitter &emitter, const Nest &nest,
                                                       std::vector<frontend::Reduced> items,
                                                       std::string group) {
  if (emitter.request.sums == Sums::Exact)
    return std::make_unique<ExactSums>(emitter, nest, std::move(items), std::move(group));
  return std::make_unique<SerialSums>(emitter, nest, std::move(items), std::move(group));
}

} // namespace penumbra
