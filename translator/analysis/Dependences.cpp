#include "translator/analysis/Dependences.h"

#include "translator/analysis/Definitions.h"
#include "translator/analysis/Pointers.h"
#include "translator/check/LoopShape.h"
#include "translator/check/Selections.h"

namespace penumbra {
namespace {

using namespace clang;

/// The inequalities under which two executions, a source and a sink, touch one element. The sink
/// gets its own copy of each symbol that may differ between them.
class DependenceSystem {
public:
  /// The symbols before `firstCopied` are the same in both.
  DependenceSystem(const Symbols &symbols, SymbolId firstCopied)
      : symbols(symbols), count(symbols.count()), firstCopied(firstCopied) {}

  Affine atSink(const Affine &form) const {
    Affine copy{form.constant};
    for (const auto &[id, coefficient] : form.terms) {
      const bool isShared = id < firstCopied || symbols[id].kind == Symbol::Kind::Invariant;
      copy = copy + Affine::of(isShared ? id : id + count) * coefficient;
    }
    return copy;
  }

  /// Adds what is known of each symbol that is not yet `defined`. Each case of a choice is tried.
  bool hasSolution(Facts facts, std::set<SymbolId> defined = {},
                   std::vector<SymbolId> choices = {}) {
    for (size_t next = 0; next < facts.size(); next++) // NOLINT(modernize-loop-convert): it grows
      for (const auto &[id, coefficient] : decltype(Affine::terms)(facts[next].terms))
        if (id < 2 * count && defined.insert(id).second)
          define(id, facts, choices);
    if (isImpossible(facts))
      return false;
    if (choices.empty() || ++splits > mostSplits)
      return true;
    const SymbolId id = choices.back();
    choices.pop_back();
    return llvm::any_of(symbols[id % count].cases, [&](const Symbol::Case &one) {
      Facts chosen = facts;
      addEquality(chosen, Affine::of(id) - beside(id, one.value));
      for (const Affine &fact : one.facts)
        chosen.push_back(beside(id, fact));
      return hasSolution(std::move(chosen), defined, choices);
    });
  }

  static void addEquality(Facts &facts, const Affine &zero) {
    llvm::append_values(facts, zero, -zero);
  }

private:
  static constexpr int mostSplits = 64;

  /// The form, in the same execution as the symbol.
  Affine beside(SymbolId id, const Affine &form) const { return id < count ? form : atSink(form); }

  void define(SymbolId id, Facts &facts, std::vector<SymbolId> &choices) const {
    const Symbol &symbol = symbols[id % count];
    for (const Affine &fact : symbol.facts)
      facts.push_back(beside(id, fact));
    if (symbol.remainder && symbol.remainder->modulus.isConstant()) {
      const Affine multiple = Affine::of(id + 2 * count) * symbol.remainder->modulus.constant;
      addEquality(facts, beside(id, symbol.remainder->dividend) - multiple - Affine::of(id));
    }
    if (!symbol.cases.empty() && !symbol.limit)
      choices.push_back(id);
  }

  const Symbols &symbols;
  const SymbolId count, firstCopied;
  int splits = 0;
};

/// For any two accesses. Subscripts can be compared only if they start from the same name.
bool mayConflict(const Program &program, const Effects &effects, const Footprint &footprint,
                 const ArrayAccess &write, const ArrayAccess &other, const ForStmt *carrier) {
  const bool haveOneName = &write.array() == &other.array() &&
                           (!isa<MemberExpr>(write.name->name) ||
                            program.spell(write.name->name) == program.spell(other.name->name));
  if (!haveOneName)
    return effects.pointers().mayAlias(write.at, other.at);
  return !write.unproved.empty() || !other.unproved.empty() ||
         mayDepend(footprint, write, other, carrier);
}

/// With `backwardsIn`, only a sink in an earlier turn of that loop counts.
bool hasDependence(const Footprint &footprint, const ArrayAccess &source, const ArrayAccess &sink,
                   const ForStmt *carrier, Order order, const ForStmt *backwardsIn) {
  if (source.indices.size() != sink.indices.size())
    return true;
  if (source.member && sink.member && source.member != sink.member &&
      source.member->getParent() == sink.member->getParent())
    return false;
  DependenceSystem system(footprint.symbols, carrier ? footprint.loops.at(carrier).firstSymbol : 0);
  const Affine counter = carrier ? Affine::of(footprint.counters.at(carrier)) : Affine();
  const Affine distance = system.atSink(counter) - counter;
  Facts facts;
  for (const auto &[a, b] : llvm::zip_equal(source.indices, sink.indices)) {
    // `u[j]` and `u[j + 1]` in a loop inside that of j, or `u[i]` twice in that of i, need no isl.
    const Affine difference = system.atSink(b) - a;
    if (difference.isConstant() ? difference.constant != 0 : difference == distance)
      return false;
    DependenceSystem::addEquality(facts, difference);
  }
  llvm::append_range(facts, source.facts);
  for (const Affine &fact : sink.facts)
    facts.push_back(system.atSink(fact));
  const auto turnsAhead = [&](const ForStmt *loop) {
    const Affine turn = Affine::of(footprint.counters.at(loop));
    return (system.atSink(turn) - turn) * (footprint.loops.at(loop).countsDown ? -1 : 1);
  };
  if (backwardsIn)
    facts.push_back(-turnsAhead(backwardsIn) - 1);
  if (!carrier)
    return system.hasSolution(facts);
  const auto isPossibleIf = [&](const Affine &positive) {
    Facts ordered = facts;
    ordered.push_back(positive - 1);
    return system.hasSolution(ordered);
  };
  const Affine later = turnsAhead(carrier);
  return isPossibleIf(later) || (order == Order::Either && isPossibleIf(-later));
}

} // namespace

bool mayDepend(const Footprint &footprint, const ArrayAccess &source, const ArrayAccess &sink,
               const ForStmt *carrier, Order order) {
  return hasDependence(footprint, source, sink, carrier, order, nullptr);
}

bool mayDependBackwards(const Footprint &footprint, const ArrayAccess &source,
                        const ArrayAccess &sink, const ForStmt *carrier, const ForStmt *inner) {
  return hasDependence(footprint, source, sink, carrier, Order::SinkIsLater, inner);
}

bool carriesScalar(const Program &program, const ForStmt *loop, const VarDecl *variable) {
  const TokenRange body = program.statementRange(loop->getBody());
  return variable != controlVariable(loop) && findStore(program, loop->getBody(), variable) &&
         llvm::any_of(readsBelow(program, loop->getBody()), [&](const Expr *read) {
           return variableOf(read) == variable && !isSetBefore(program, read, body);
         });
}

Independence independenceOf(const Program &program, const Effects &effects,
                            const LoopShape &shape) {
  const Stmt *body = shape.loop->getBody();
  // The C compiler unrolls a short loop over neighbours, which leaves this one innermost.
  const auto isLong = [&](const ForStmt *inner) {
    const LoopShape *range = effects.countedShape(inner);
    return !range || !hasAtMostTurns(program, *range, 16);
  };
  if (program.index.any<ForStmt>(body, isLong) ||
      program.index.contains<WhileStmt, DoStmt, BreakStmt, GotoStmt, ReturnStmt, LabelStmt>(body) ||
      effects.hasOpaqueCall(shape.loop) || !effects.isInvariant(shape.bound, shape.loop) ||
      !effects.isPrivate(shape.variable) || hasSection(program, body))
    return Independence::Unknown;
  const Footprint &footprint =
      footprintOf(program, effects, *program.nestAround(shape.loop)->construct);
  const auto loop = footprint.loops.find(shape.loop);
  if (loop == footprint.loops.end())
    return Independence::Unknown;
  const ArrayRef<ArrayAccess> accesses = footprint.accessesIn(shape.loop);
  const ArrayRef<OtherAccess> others = ArrayRef(footprint.others)
                                           .take_front(loop->second.endOther)
                                           .drop_front(loop->second.firstOther);

  Independence result = Independence::Complete;
  for (const Stmt *node : program.index.below(body)) {
    const Expr *target = storeTarget(node);
    const VarDecl *scalar = target ? variableOf(target) : nullptr;
    const auto isStore = [&](const ArrayAccess &access) {
      return access.at->IgnoreParens() == target->IgnoreParens();
    };
    if (scalar ? !effects.isPrivate(scalar) || !scalar->getType()->isArithmeticType()
               : target &&
                     (target->getType().isVolatileQualified() || llvm::none_of(accesses, isStore)))
      return Independence::Unknown;
    if (scalar && program.tokens.indexOf(scalar->getLocation()) < program.begin(body))
      result = Independence::ThroughMemory;
  }
  for (const ArrayAccess &write : accesses) {
    const auto conflicts = [&](const ArrayAccess &other) {
      return mayConflict(program, effects, footprint, write, other, shape.loop);
    };
    const auto aliases = [&](const OtherAccess &other) {
      return effects.pointers().mayAlias(write.at, other.expression);
    };
    if (write.writes && (llvm::any_of(accesses, conflicts) || llvm::any_of(others, aliases)))
      return Independence::Unknown;
  }
  return result;
}

bool sidesMayOverlap(const Program &program, const Effects &effects,
                     const ArrayAssignment &assignment) {
  const Expr *left = assignment.statement->getLHS()->IgnoreParens();
  const Expr *right = assignment.statement->getRHS();
  const bool mayRepeatElements =
      left->HasSideEffects(program.context, false) ||
      program.index.any<ArraySubscriptExpr>(left, [&](const ArraySubscriptExpr *subscript) {
        return hasSection(program, subscript->getIdx());
      });
  // Only under `array` is there a footprint, which may show that two sections do not meet.
  const auto mayMeet = [&](const Expr *load) {
    if (!assignment.construct)
      return true;
    const Footprint &footprint = footprintOf(program, effects, *assignment.construct);
    const auto accessAt = [&](const Expr *lvalue) {
      return llvm::find_if(footprint.accesses, [&](const ArrayAccess &access) {
        return access.at->IgnoreParens() == lvalue;
      });
    };
    const auto write = accessAt(left), read = accessAt(load);
    return write == footprint.accesses.end() || read == footprint.accesses.end() ||
           write->isThroughPointer || read->isThroughPointer ||
           mayConflict(program, effects, footprint, *write, *read, nullptr);
  };
  return effects.hasOpaqueCall(right) || llvm::any_of(effects.loads(right), [&](const Expr *load) {
           return !variableOf(load) && effects.pointers().mayAlias(left, load) &&
                  (mayRepeatElements || program.spell(load) != program.spell(left)) &&
                  mayMeet(load);
         });
}

} // namespace penumbra
